"""Traits of the files, not of the patients, that give the class away."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tumorlab.auditing.association import measure_association
from tumorlab.io.findings import Finding
from tumorlab.io.images.header import Header
from tumorlab.io.images.image import format_size
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import class_counts_by_group
from tumorlab.runtime.arrays import Ints, Mask

MIN_AUROC = 0.7
MAX_CHANCE = 0.002


def find_shortcuts(
    headers: Sequence[Header], is_colour: Mask, y: Ints, patients: Ints
) -> Iterator[Finding]:
    areas = np.array([prod(header.shape) for header in headers])
    traits: dict[str, list[ArrayLike]] = {
        "size": [
            [format_size(header.shape) for header in headers],
            np.searchsorted(np.quantile(areas, [0.25, 0.5, 0.75]), areas),
        ],
        "format": [[header.format for header in headers], is_colour],
        "scanner": [[header.scanner for header in headers]],
    }
    # One image for each patient and class, since a patient's images share their traits.
    rows = np.unique(patients * (y.max() + 1) + y, return_index=True)[1]
    for trait, readings in traits.items():
        auroc = max(_auroc_past_chance(np.array(values)[rows], y[rows]) for values in readings)
        if auroc >= MIN_AUROC:
            message = (
                f"The images' {trait} gives the class away (AUROC {auroc:.2f} alone). A model can "
                "learn how the classes were collected in place of the disease, and the estimate "
                "would then be too good. Use images acquired and saved alike for every class."
            )
            yield Finding(f"image_{trait}", (), "reported", message)


def _auroc_past_chance(values: np.ndarray, y: Ints) -> float:
    codes = np.unique(values, return_inverse=True)[1]
    counts = class_counts_by_group(y, codes)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(y)
    freedom = max((counts.shape[0] - 1) * (counts.shape[1] - 1), 1)
    if special.chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) > MAX_CHANCE:
        return 0.5
    X, n_levels = codes[:, None].astype(float), codes.max(keepdims=True) + 1
    dataset = Dataset(X, y, np.arange(len(y)), counts.shape[1], n_levels)
    return float(measure_association(dataset).strength[0])
