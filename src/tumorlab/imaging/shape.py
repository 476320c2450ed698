"""The size and form of an outline."""

import cv2
import numpy as np

from tumorlab.imaging.roi import ImageROI
from tumorlab.io.imaging import Outline

N_EDGE_POINTS = 128
# Waves for each turn of the edge: lobes, then finer and finer spikes.
WAVE_BANDS = ((2, 3), (3, 5), (5, 9), (9, 17), (17, 33))


def shape(roi: ImageROI, outline: Outline) -> dict[str, float]:
    """A circle drawn around a lesion has only a size. A mask's form is its largest piece's."""
    size = {"log_area": float(np.log(np.count_nonzero(roi.whole_mask)))} if outline else {}
    if outline != "mask":
        return size
    mask = roi.inside.view(np.uint8)
    pieces = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    edge = max(pieces, key=lambda piece: (cv2.contourArea(piece), len(piece)))
    hull = cv2.convexHull(edge)
    # Adding one keeps a line of pixels finite.
    area, hull_area = (cv2.contourArea(curve) + 1 for curve in (edge, hull))
    length, hull_length = (cv2.arcLength(curve, True) + 1 for curve in (edge, hull))
    moments = cv2.moments(mask, True)
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    spread = spread / moments["m00"] + np.eye(2) / 12
    narrow, wide = np.linalg.eigvalsh(spread)
    return size | {
        "log_pieces": np.log(len(pieces)),
        "circularity": 4 * np.pi * area / length**2,
        "solidity": area / hull_area,
        "log_concavity": np.log(1.005 - min(area / hull_area, 1)),
        "convexity": hull_length / length,
        "elongation": np.sqrt(narrow / wide),
        "log_height_to_width": np.log(spread[1, 1] / spread[0, 0]) / 2,
        "ellipse_fill": moments["m00"] / (4 * np.pi * np.sqrt(narrow * wide)),
        **_waviness(edge[:, 0], np.sqrt(area / np.pi)),
    }


def _waviness(edge: np.ndarray, radius: float) -> dict[str, float]:
    points = np.append(edge, edge[:1], axis=0) @ np.array([1, 1j])
    along = np.append(0, np.abs(np.diff(points)).cumsum())
    even = np.interp(np.linspace(0, along[-1], N_EDGE_POINTS, endpoint=False), along, points)
    power = np.abs(np.fft.fft(even, norm="forward") / radius) ** 2
    both_ways = power + np.roll(power[::-1], 1)
    return {f"log_waves{low}": np.log(both_ways[low:high].sum() + 1e-6) for low, high in WAVE_BANDS}
