"""Simulated images, which stand in where the user has no copy of an image paper's data."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from tumorlab.runtime.arrays import Floats

SIDE = 128


def simulate_slides(effort: str, folder: Path) -> Path:
    """Each patient has a grain of their own, and cancers tend to a finer one."""
    generator = np.random.default_rng(0)
    for patient in range(24):
        is_cancer = patient % 2
        grain = np.exp(generator.normal(0.9 - 0.35 * is_cancer, 0.25))
        for field in range(4 if effort == "quick" else 10):
            name = f"SOB_{'BM'[is_cancer]}_X-00-{patient}-100-{field:03}.png"
            slide = 0.6 + 0.12 * _grains(generator, grain * generator.normal(1, 0.03))
            _save(slide, folder / ("benign", "malignant")[is_cancer] / name)
    return folder


def simulate_mammograms(effort: str, folder: Path) -> Path:
    """A half disc of tissue, with no mass, a smooth one, or a spiky one."""
    generator = np.random.default_rng(0)
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE
    for number in range(60 if effort == "quick" else 120):
        kind = ("normal", "benign", "malignant")[number % 3]
        offset = x - generator.uniform(0.2, 0.4) + 1j * (y - generator.uniform(0.35, 0.65))
        edge = 0.1 * (1 + 0.6 * (kind == "malignant") * np.cos(9 * np.angle(offset)))
        mass = gaussian_filter(1.0 * (np.abs(offset) < edge), 1) * (kind != "normal")
        tissue = 0.45 + 0.06 * _grains(generator, 3) + 0.3 * mass
        is_breast = np.hypot(x / 1.5, y - 0.5) < 0.48
        _save(tissue * is_breast, folder / kind / f"mdb{number + 1:03}.png")
    return folder


def _grains(generator: np.random.Generator, size: float) -> Floats:
    noise = gaussian_filter(generator.normal(size=(SIDE, SIDE)), size)
    return noise / noise.std()


def _save(picture: Floats, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    Image.fromarray((255 * picture.clip(0, 1)).astype(np.uint8)).save(path)
