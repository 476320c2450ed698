"""Means of small clusters, to stand in for rows."""

import numpy as np

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.neighbours import nearest

N_ROUNDS = 6


def cluster_means(
    X: Floats, n_clusters: int, generator: np.random.Generator, fewest: int
) -> tuple[Floats, Ints]:
    """k-means from random rows, with each mean's count.

    A cluster of under `fewest` rows is given up to its neighbours, so that no mean is a patient.
    """
    centres = X[generator.choice(len(X), min(n_clusters, len(X)), replace=False)]
    for round_ in range(N_ROUNDS + 1):
        owners = nearest(centres, X, 1)[:, 0]
        counts = np.bincount(owners, minlength=len(centres))
        sums = np.zeros_like(centres)
        np.add.at(sums, owners, X)
        is_kept = counts >= min(fewest if round_ >= N_ROUNDS - 1 else 1, int(counts.max()))
        centres, counts = sums[is_kept] / counts[is_kept, None], counts[is_kept]
    return centres, counts


def class_means(
    dataset: Dataset, n_clusters: Ints, seed: int, fewest: int
) -> tuple[Floats, Ints, Ints]:
    """Each class's cluster means in turn, their counts, and where each class starts."""
    generator = np.random.default_rng(seed)
    by_class = [
        cluster_means(dataset.X[dataset.y == k], n, generator, fewest)
        for k, n in enumerate(n_clusters)
    ]
    centres, counts = zip(*by_class, strict=True)
    return np.concatenate(centres), np.concatenate(counts), np.cumsum([0, *map(len, counts)])
