"""ML-DSTnet's clean-up of a mammogram, and what its two networks are given."""

import cv2
import numpy as np

from tumorlab.imaging.glcm import Levels, glcm_features
from tumorlab.imaging.planes import grey_of, quantise, resized, scaled, usual_range
from tumorlab.imaging.roi import MAX_SIDE, ImageROI
from tumorlab.imaging.texture import N_LEVELS
from tumorlab.io.images.image import IntensityImage
from tumorlab.runtime.arrays import Floats, Mask

# Film is darker than this share of the picture's range.
FILM_SHARE = 0.1
DIAMOND = (np.abs(np.mgrid[-3:4, -3:4]).sum(axis=0) <= 3).astype(np.uint8)
DISTANCES = (1, 2, 4)
NETWORK_SIDE = 128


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


def clean_up(roi: ImageROI) -> tuple[Levels, Mask]:
    """A 3x3 median filter, equalisation, and a crop to the tissue: the mask, or else the breast."""
    filtered = cv2.medianBlur(np.ascontiguousarray(grey_of(roi.image.array)), 3)
    if roi.mask is None:
        filtered = scaled(filtered, min(1, MAX_SIDE / max(filtered.shape)))
        breast = find_breast(filtered)
        window = ImageROI(IntensityImage(filtered), breast).window(1.0)
        return (equalise(filtered) * breast)[window], breast[window]
    window = roi.window(1.0)
    return equalise(filtered)[window], roi.mask[window]


def cleaned_texture(roi: ImageROI) -> dict[str, float]:
    equalised, tissue = clean_up(roi)
    levels = quantise(equalised.astype(np.float32), 0.0, 256.0, N_LEVELS) * tissue
    return {
        f"{name}_d{distance}": value
        for distance in DISTANCES
        for name, value in glcm_features(levels, N_LEVELS, distance).items()
    }


def network_pixels(roi: ImageROI) -> Floats:
    equalised, _ = clean_up(roi)
    return resized(np.ascontiguousarray(equalised), NETWORK_SIDE, NETWORK_SIDE).ravel() / 255
