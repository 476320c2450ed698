"""Means of small clusters, to stand in for rows."""

import numpy as np

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.neighbours import nearest

N_ROUNDS = 6


def _k_means(
    X: Floats, n_clusters: int, generator: np.random.Generator, min_size: int
) -> tuple[Floats, Ints]:
    """k-means from random rows, with each mean's count.

    A cluster of under `min_size` rows is given up to its neighbours, so that no mean is a patient.
    """
    centres = X[generator.choice(len(X), min(n_clusters, len(X)), replace=False)]
    for round_ in range(N_ROUNDS + 1):
        owners = nearest(centres, X, 1)[:, 0]
        counts = np.bincount(owners, minlength=len(centres))
        sums = np.zeros_like(centres)
        np.add.at(sums, owners, X)
        is_kept = counts >= min(min_size if round_ >= N_ROUNDS - 1 else 1, int(counts.max()))
        centres, counts = sums[is_kept] / counts[is_kept, None], counts[is_kept]
    return centres, counts


def class_means(
    dataset: Dataset, n_clusters: Ints, seed: int, min_size: int
) -> tuple[Floats, Ints, Ints]:
    """Each class's cluster means in turn, their counts, and where each class starts."""
    generator = np.random.default_rng(seed)
    tables = (dataset.X[dataset.y == k] for k in range(dataset.n_classes))
    by_class = [_k_means(X, n_clusters[k], generator, min_size) for k, X in enumerate(tables)]
    centres, counts = zip(*by_class, strict=True)
    return np.concatenate(centres), np.concatenate(counts), np.cumsum([0, *map(len, counts)])
