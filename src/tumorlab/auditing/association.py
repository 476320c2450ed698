"""How well each column, on its own, separates each class from the rest."""

from dataclasses import dataclass

import numpy as np

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask, count_values
from tumorlab.statistics.ranking import midranks

# A column of numbers with no more values than this may be a code, and is also read as one.
MAX_CODE_VALUES = 12


@dataclass(frozen=True)
class Association:
    """`auroc`, `n_in` and `n_out` are columns by classes, over each column's filled rows."""

    auroc: Floats
    n_in: Floats
    n_out: Floats
    n_values: Ints
    is_discrete: Mask

    @property
    def strength(self) -> Floats:
        return self.auroc.max(axis=1)


def measure_association(dataset: Dataset) -> Association:
    X, classes = dataset.X, dataset.one_hot()
    is_filled = ~np.isnan(X)
    n_in = is_filled.T @ classes
    n_out = n_in.sum(axis=1, keepdims=True) - n_in
    n_values, is_category = count_values(X), dataset.n_levels > 0
    rank_sums = (midranks(X) * is_filled).T @ classes
    auroc = (rank_sums - n_in * (n_in + 1) / 2) / np.maximum(n_in * n_out, 1)
    auroc = np.where((n_in * n_out > 0) & ~is_category[:, None], np.maximum(auroc, 1 - auroc), 0.5)
    is_discrete = is_category | (n_values <= np.minimum(MAX_CODE_VALUES, is_filled.sum(axis=0) / 4))
    for j in np.flatnonzero(is_discrete & (is_category | (n_values > 2))):
        auroc[j] = np.maximum(auroc[j], _by_level(X[is_filled[:, j], j], dataset, is_filled[:, j]))
    return Association(auroc, n_in, n_out, n_values, is_discrete)


def _by_level(values: Floats, dataset: Dataset, rows: Mask) -> Floats:
    """The AUROC of each level's class rate. A level seen once proves nothing, and is set aside."""
    codes, n_classes = np.unique(values, return_inverse=True)[1], dataset.n_classes
    size = (codes.max(initial=0) + 1) * n_classes
    counts = np.bincount(codes * n_classes + dataset.y[rows], minlength=size).reshape(-1, n_classes)
    counts = counts[counts.sum(axis=1) > 1]
    if counts.sum() <= max(len(values) / 2, 2.5 * len(counts)):
        return np.full(n_classes, 0.5)
    order = np.argsort(counts / counts.sum(axis=1, keepdims=True), axis=0)
    inside = np.take_along_axis(counts, order, axis=0)
    outside = counts.sum(axis=1)[order] - inside
    pairs = inside.sum(axis=0) * outside.sum(axis=0)
    wins = (inside * (outside.cumsum(axis=0) - outside / 2)).sum(axis=0)
    return np.where(pairs > 0, wins / np.maximum(pairs, 1), 0.5)
