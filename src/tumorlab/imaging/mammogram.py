"""ML-DSTnet's clean-up of a mammogram, and what its two networks are given."""

from dataclasses import dataclass

import cv2
import numpy as np

from tumorlab.imaging.glcm import FEATURES, Levels, glcm_features
from tumorlab.imaging.planes import grey_of, quantise, resized, scaled, usual_range
from tumorlab.imaging.roi import LONGEST_SIDE, ImageROI
from tumorlab.imaging.texture import N_LEVELS
from tumorlab.runtime.arrays import Floats, Mask

# Film is darker than this share of the picture's range.
FILM_SHARE = 0.1
DIAMOND = (np.abs(np.mgrid[-3:4, -3:4]).sum(axis=0) <= 3).astype(np.uint8)
DISTANCES = (1, 2, 4)
NETWORK_SIDE = 128


@dataclass(frozen=True)
class Cleaned:
    """`tissue` is the outline where there is one, and otherwise the breast."""

    equalised: Levels
    tissue: Mask


def equalise(grey: np.ndarray) -> Levels:
    """Each 16-bit level becomes 255 times the share of pixels at or below it."""
    shares = np.bincount(grey.ravel()).cumsum() / grey.size
    return np.round(255 * shares).astype(np.uint8)[grey]


def find_breast(grey: np.ndarray) -> Mask:
    """The largest piece left by a threshold and an erosion. Labels and tape are smaller."""
    low, high = usual_range(grey)
    eroded = cv2.erode((grey > low + FILM_SHARE * (high - low)).view(np.uint8), DIAMOND)
    n_labels, labels, stats, _ = cv2.connectedComponentsWithStats(eroded)
    if n_labels == 1:
        return np.ones(grey.shape, bool)
    return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()


def clean_up(scene: ImageROI) -> Cleaned:
    """A 3x3 median filter, equalisation, and a crop to the outline or the breast."""
    filtered = cv2.medianBlur(np.ascontiguousarray(grey_of(scene.pixels)), 3)
    if scene.outline is None:
        filtered = scaled(filtered, min(1, LONGEST_SIDE / max(filtered.shape)))
        breast = find_breast(filtered)
        window = ImageROI(filtered, breast).window(1.0)
        return Cleaned((equalise(filtered) * breast)[window], breast[window])
    window = scene.window(1.0)
    return Cleaned(equalise(filtered)[window], scene.outline[window])


def cleaned_texture(scene: ImageROI) -> dict[str, float]:
    cleaned = clean_up(scene)
    levels = quantise(cleaned.equalised.astype(np.float32), 0.0, 256.0, N_LEVELS) * cleaned.tissue
    return {
        f"{name}_d{distance}": value
        for distance in DISTANCES
        for name, value in zip(FEATURES, glcm_features(levels, N_LEVELS, distance), strict=True)
    }


def network_pixels(scene: ImageROI) -> Floats:
    square = resized(np.ascontiguousarray(clean_up(scene).equalised), NETWORK_SIDE, NETWORK_SIDE)
    return square.ravel() / 255
