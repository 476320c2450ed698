"""Brightness and colour, and how a lesion stands out from the tissue around it."""

import cv2
import numpy as np

from tumorlab.imaging.planes import sample_of
from tumorlab.imaging.roi import ImageROI
from tumorlab.imaging.texture import COLOUR_AXES

PERCENTILES = (5, 25, 50, 75, 95)
# Below any step between 16-bit levels; keeps ratios finite in a flat region.
TINY = 1e-6


def intensity(roi: ImageROI) -> dict[str, float]:
    features: dict[str, float] = {}
    for axis in ("grey", *COLOUR_AXES):
        plane = roi.planes.get(axis)
        if plane is None:
            summary = NO_COLOUR
        else:
            summary = _summary(plane if roi.mask is None else plane[roi.inside])
        features |= {f"{axis}_{name}": value for name, value in summary.items()}
    return features if roi.mask is None else features | _contrasts(roi) | _edge(roi)


def _summary(values: np.ndarray) -> dict[str, float]:
    ordered = sample_of(values).astype(np.float64)
    mean, deviation = ordered.mean(), ordered.std()
    standard = (ordered - mean) / deviation if deviation > TINY else ordered * 0
    squares = standard * standard
    return {
        "mean": mean,
        "deviation": deviation,
        "skew": (squares * standard).mean(),
        "log_kurtosis": np.log1p((squares * squares).mean()),
    } | {f"p{p}": ordered[(len(ordered) - 1) * p // 100] for p in PERCENTILES}


NO_COLOUR = _summary(np.zeros(1))


def _contrasts(roi: ImageROI) -> dict[str, float]:
    """Zones against the lesion's own mean, in units of the view's standard deviation."""
    grey = roi.planes["grey"]
    own, unit = grey[roi.inside].mean(), grey.std() + TINY
    rows, columns = np.nonzero(roi.inside)
    down = np.arange(grey.shape[0])[:, None] - rows.mean()
    across = np.abs(np.arange(grey.shape[1]) - columns.mean())
    zones = {
        "core": roi.inside & ~roi.margin,
        "rim": roi.margin & ~roi.inside,
        "around": roi.around,
        "above": roi.around & (-down > across),
        "below": roi.around & (down > across),
        "beside": roi.around & (np.abs(down) <= across),
    }
    features = {"relative_deviation": grey[roi.inside].std() / unit}
    for name, zone in zones.items():
        values = grey[zone] if zone.any() else own
        features[f"{name}_contrast"] = (values.mean() - own) / unit
        features[f"{name}_deviation"] = values.std() / unit
    return {name: float(value) for name, value in features.items()}


def _edge(roi: ImageROI) -> dict[str, float]:
    """How sharp the margin is, and how far its slopes run across it. Spicules run along it."""
    grey = roi.planes["grey"]
    features: dict[str, float] = {}
    outward = _slopes(roi.distance, 2.0)
    for scale, blur in (("fine", 1.0), ("broad", roi.band_width / 2)):
        slopes = _slopes(grey, blur) * blur / (grey.std() + TINY)
        steepness = np.hypot(*slopes)
        crossing = (slopes * outward).sum(axis=0)
        for name, zone in (("margin", roi.margin), ("around", roi.around)):
            total, n_pixels = steepness[zone].sum() + TINY, max(np.count_nonzero(zone), 1)
            features |= {
                f"{name}_steepness_{scale}": total / n_pixels,
                f"{name}_outward_{scale}": crossing[zone].sum() / total,
                f"{name}_crossing_{scale}": np.abs(crossing[zone]).sum() / total,
            }
    return features


def _slopes(plane: np.ndarray, blur: float) -> np.ndarray:
    smooth = cv2.GaussianBlur(plane, (0, 0), blur)
    return np.stack([cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (0, 1)])
