"""How a normalised sample compares with the training samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tumorlab.assays.assay import Reference
from tumorlab.io.disclosure import coarse, coarse_quantiles, moments
from tumorlab.runtime.arrays import Floats, Mask

N_QUANTILES = 9
MIN_HALVED = 12
LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9, 0.97)


def reference_of(X: Floats) -> Reference:
    """From normalised samples by expressed genes.

    A sample is nearer to totals that it is part of, so each half is set against the other.
    """
    halves = (X[::2], X[1::2]) if len(X) >= MIN_HALVED else (X, X)
    figures = [each for a, b in (halves, halves[::-1]) for each in _figures(_totals(a), b)]
    usual, greatest = np.quantile(figures or [(0, 0, 0)], [0.5, 0.99], axis=0).round(3).tolist()
    return replace(
        _totals(X), shifts=greatest[0], distances=(usual[1], greatest[1]), agreement=usual[2]
    )


def _totals(X: Floats) -> Reference:
    shares, parts = (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES, []
    for start in range(0, X.shape[1], 4096):
        block = X[:, start : start + 4096].astype(np.float64)
        parts.append([*moments(block), *coarse_quantiles(np.sort(block, axis=0), shares)])
    means, deviations, *quantiles = np.hstack(parts)
    rounded = coarse(np.where(np.isnan(quantiles), means, quantiles), deviations / 10)
    return Reference(means, deviations, rounded, 0, (0, 0), 0)


def _figures(reference: Reference, X: Floats) -> Iterator[tuple[float, float, float]]:
    own = Comparison(reference, np.ones(X.shape[1], bool))
    for sample in X:
        if (is_known := ~np.isnan(sample)).mean() > 0.2:
            own, values = own.of(is_known), sample[is_known].astype(np.float64)
            yield own.shift(levels_of(values)), own.distance(values), own.agreement(values)


def levels_of(values: Floats) -> Floats:
    return np.quantile(values, LEVELS)


def mid_ranks(values: Floats) -> Floats:
    """From 0 to 1."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[places] / len(values)


class Comparison:
    """The reference, in the genes that a sample has."""

    def __init__(self, reference: Reference, is_known: Mask) -> None:
        self.reference, self.is_known = reference, is_known
        self.means, self.deviations = reference.means[is_known], reference.deviations[is_known]
        self.pooled = np.sort(reference.quantiles[:, is_known], axis=None)
        self.levels = self.pooled[(np.array(LEVELS) * len(self.pooled)).astype(np.int64)]
        self.ranks = mid_ranks(self.means) - 0.5
        # A gene that hardly varies would make any rounding look like a distance.
        self.units = np.maximum(self.deviations, self.deviations.mean() / 4 + 1e-12)
        self.is_steady = self.deviations <= np.median(self.deviations)

    def of(self, is_known: Mask) -> Comparison:
        is_same = np.array_equal(is_known, self.is_known)
        return self if is_same else Comparison(self.reference, is_known)

    def shift(self, levels: Floats) -> float:
        """How far these quantiles lie from the reference's, as a share of its width."""
        return float(np.abs(levels - self.levels).mean() / (np.ptp(self.levels) + 1e-12))

    def distance(self, values: Floats) -> float:
        """In a typical steady gene's deviations. Biology moves some genes, and a platform all."""
        return float(np.median((np.abs(values - self.means) / self.units)[self.is_steady]))

    def agreement(self, values: Floats) -> float:
        """Spearman's correlation with the means, which no change of scale alters."""
        ranks = mid_ranks(values) - 0.5
        size = np.sqrt(np.square(ranks).sum() * np.square(self.ranks).sum())
        return float((ranks * self.ranks).sum() / (size + 1e-12))

    def by_rank(self, values: Floats) -> Floats:
        return self.pooled[(mid_ranks(values) * len(self.pooled)).astype(np.int64)]
