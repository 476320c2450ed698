"""A region's texture, at several scales."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from tumorlab.imaging.glcm import glcm_features
from tumorlab.imaging.patterns import binary_patterns, coarseness
from tumorlab.imaging.planes import Plane, quantise, scaled, usual_range
from tumorlab.imaging.roi import ImageROI
from tumorlab.runtime.arrays import Mask

N_LEVELS = 32
SHRINKINGS = (1, 2, 4)
COLOUR_AXES = ("redgreen", "blueyellow")
# Energy, contrast, inverse difference moment and correlation; the paper's Table 1 has entropy.
BCICM_FEATURES = ("energy", "contrast", "inv_diff_mom", "corr", "joint_entr")
# Brightness is stretched to each picture's own range, but the strength of a colour is evidence.
COLOUR_RANGE = (-0.4, 0.4)
NO_COLOUR = np.zeros((2, 2), np.float32)


def texture(roi: ImageROI) -> dict[str, float]:
    zones = {"": roi.inside} | ({} if roi.mask is None else {"margin_": roi.margin})
    features: dict[str, float] = {}
    for zone, mask in zones.items():
        for scale, fine, inside, coarse in _scales(roi.planes["grey"], mask):
            own = glcm_features(coarse, N_LEVELS)
            own |= {f"pattern{k}": share for k, share in enumerate(binary_patterns(fine, inside))}
            own["coarseness"] = coarseness(fine, inside)
            features |= {f"{zone}{name}_{scale}": value for name, value in own.items()}
    for axis in COLOUR_AXES:
        plane = roi.planes.get(axis)
        features |= _no_colour(axis) if plane is None else _colour(axis, plane, roi.inside)
    return features


def _colour(axis: str, plane: Plane, mask: Mask) -> dict[str, float]:
    return {
        f"{axis}_{name}_{scale}": value
        for scale, *_, coarse in _scales(plane, mask, COLOUR_RANGE)
        for name, value in glcm_features(coarse, N_LEVELS).items()
    }


@cache
def _no_colour(axis: str) -> dict[str, float]:
    return _colour(axis, NO_COLOUR, NO_COLOUR == 0)


def bcicm_texture(roi: ImageROI) -> dict[str, float]:
    features: dict[str, float] = {}
    for scale, fine, inside, coarse in _scales(roi.planes["grey"], roi.inside):
        own = glcm_features(coarse, N_LEVELS)
        features |= {f"{name}_{scale}": own[name] for name in BCICM_FEATURES}
        features[f"coarseness_{scale}"] = coarseness(fine, inside)
    return features


def _scales(
    plane: Plane, mask: Mask, fixed: tuple[float, float] | None = None
) -> Iterator[tuple[str, np.ndarray, Mask, np.ndarray]]:
    """Each scale's name, its 255 levels, its mask, and its 32 levels with 0 outside the mask."""
    low, high = fixed or usual_range(plane)
    for shrinking in SHRINKINGS:
        if shrinking > 1:
            plane, mask = scaled(plane, 0.5), scaled(mask, 0.5)
        fine, coarse = (quantise(plane, low, high, n) for n in (255, N_LEVELS))
        yield f"x{shrinking}", fine, mask, coarse * mask
