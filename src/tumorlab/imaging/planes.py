"""Small steps on one picture that several kinds of feature share."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tumorlab.imaging.glcm import Levels
from tumorlab.runtime.arrays import Mask
from tumorlab.runtime.compiled import kernel

type Plane = NDArray[np.float32]
MAX_SAMPLED = 2**16
# Images are spread over the cores, so each keeps to one.
cv2.setNumThreads(0)


def resized(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    if pixels.shape[:2] == (height, width):
        return pixels
    is_shrunk = height * width < pixels.shape[0] * pixels.shape[1]
    how = cv2.INTER_AREA if is_shrunk else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=how)


def scaled(pixels: np.ndarray, factor: float) -> np.ndarray:
    """A mask keeps its pixels that are at least half covered, or else the most covered ones."""
    height, width = (max(1, round(side * factor)) for side in pixels.shape[:2])
    if pixels.dtype != bool or factor == 1:
        return resized(pixels, height, width)
    cover = resized(pixels.view(np.uint8) * np.uint8(255), height, width)
    return cover > min(127, int(cover.max()) // 2)


def grey_of(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def sample_of(values: np.ndarray) -> np.ndarray:
    """Sorted, and thinned where there are many. The step is odd, so it misses no column."""
    flat = values.ravel()
    return np.sort(flat[:: (len(flat) // MAX_SAMPLED) | 1])


def usual_range(values: np.ndarray) -> tuple[float, float]:
    """All but the darkest and the brightest 0.5%, so that a burnt-in mark does not set it."""
    ordered = sample_of(values)
    low, high = ordered[len(ordered) // 200], ordered[-1 - len(ordered) // 200]
    return (float(low), float(high)) if high > low else (float(values.min()), float(values.max()))


@kernel
def quantise(plane: Plane, low: float, high: float, n_levels: int) -> Levels:
    """Levels from 1 to `n_levels`, in equal bins from `low` to `high`."""
    levels = np.empty(plane.shape, np.uint8)
    start, gain = np.float32(low), np.float32(n_levels / (high - low) if high > low else 0)
    # Keeps a value on a bin's edge in one bin, however it was rounded.
    nudge, top = np.float32(1.001), np.float32(n_levels)
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            level = (plane[y, x] - start) * gain + nudge
            levels[y, x] = np.int32(min(max(level, np.float32(1)), top))
    return levels


def signed_distance(mask: Mask) -> Plane:
    """Pixels from the mask's edge: negative inside."""
    inside, outside = (
        cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for part in (mask, ~mask)
    )
    return np.clip(outside - inside, -sum(mask.shape), sum(mask.shape)).astype(np.float32)
