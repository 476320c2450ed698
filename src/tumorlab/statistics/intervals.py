"""A value with its 95% interval, and the intervals of a proportion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tumorlab.io.records import Measure
from tumorlab.runtime.arrays import Floats, Ints

Z = 1.959963984540054

# A link function and its inverse.
type Scale = tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval.

    Attributes
    ----------
    value, low, high : float
        All three are NaN where the measure is undefined.
    """

    value: Measure
    low: Measure
    high: Measure

    @property
    def is_defined(self) -> bool:
        return not np.isnan(self.value)

    @classmethod
    def spanning(cls, value: float, *limits: float) -> Estimate:
        if not np.isfinite([value, *limits]).all():
            return UNDEFINED
        return cls(float(value), float(min(value, *limits)), float(max(value, *limits)))

    @classmethod
    def normal(cls, value: float, variance: float) -> Estimate:
        half = Z * np.sqrt(max(variance, 0))
        return cls.spanning(value, value - half, value + half)

    @classmethod
    def from_resamples(cls, value: float, resampled: Floats) -> Estimate:
        defined = resampled[np.isfinite(resampled)]
        return (
            cls.spanning(value, *np.quantile(defined, [0.025, 0.975]))
            if len(defined)
            else UNDEFINED
        )

    @classmethod
    def of_hits(cls, hits: np.ndarray, groups: Ints, weights: np.ndarray) -> Estimate:
        """Wilson's interval for the weighted share of `hits`, which are repeats by rows."""
        rows = np.flatnonzero(np.atleast_2d(weights).any(axis=0))
        if not len(rows):
            return UNDEFINED
        hits, groups = hits.take(rows, axis=1), groups[rows]
        weights = np.broadcast_to(weights.take(rows, axis=-1), hits.shape)
        share = float((weights * hits).sum() / weights.sum())
        size = effective_size(hits, share, groups, weights)
        return cls.spanning(share, *wilson_interval(share, size))

    @property
    def numbers(self) -> Floats:
        return np.array([self.value, self.low, self.high], float)

    def map(self, function: Callable[[Floats], Floats]) -> Estimate:
        return self.spanning(*function(self.numbers))

    def widened(self, factor: float) -> Estimate:
        return self.map(lambda numbers: numbers[0] + factor * (numbers - numbers[0]))

    def clipped(self, least: float, most: float) -> Estimate:
        return self.map(lambda numbers: numbers.clip(least, most))


UNDEFINED = Estimate(np.nan, np.nan, np.nan)


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * np.sqrt(max(share * (1 - share), 0) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))


def kish_size(weights: Floats) -> float:
    """How many units of equal weight tell as much as these."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def effective_size(hits: np.ndarray, share: float, groups: Ints, weights: Floats) -> float:
    """How many independent rows would give the share the same variance (Korn and Graubard 1998).

    It is held between what a group's rows tell if they are all alike, and if they are independent.
    """
    n_repeats, totals = len(hits), np.array([np.bincount(groups, own) for own in weights])
    fewest, most = (kish_size(each) / n_repeats for each in (totals, weights))
    if fewest >= most * (1 - 1e-9):
        return most
    errors = np.array([np.bincount(groups, own) for own in weights * (hits - share)])
    variance = n_repeats * np.square(errors).sum() / weights.sum() ** 2
    if variance < 1e-20 or fewest <= 1:
        return fewest
    return float(np.clip(share * (1 - share) / variance * (1 - 1 / fewest), fewest, most))


def combined(parts: Sequence[Estimate], correlations: Floats) -> Estimate:
    """The sum of estimates, with limits recovered from theirs (Zou and Donner 2008)."""
    values, lows, highs = np.array([part.numbers for part in parts]).T
    below, above = (
        np.sqrt(np.maximum(arms @ correlations @ arms, 0))
        for arms in (values - lows, highs - values)
    )
    return Estimate.spanning(values.sum(), values.sum() - below, values.sum() + above)
