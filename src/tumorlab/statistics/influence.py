"""Intervals from influence functions, with a patient as the unit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.statistics.intervals import UNDEFINED, Estimate

# Beyond this, a limit on the log scale says no more than that there is none.
MAX_LOG_ARM = 10


@dataclass(frozen=True, eq=False)
class Linearised:
    """A statistic in each repeat, and how far each row moves it. `influence` is repeats by rows."""

    values: Floats
    influence: Floats

    @classmethod
    def mean_of(cls, values: Floats) -> Linearised:
        means = values.mean(axis=1)
        return cls(means, (values - means[:, None]) / values.shape[1])

    @property
    def value(self) -> float:
        return float(self.values.mean())

    def __sub__(self, other: Linearised) -> Linearised:
        return Linearised(self.values - other.values, self.influence - other.influence)

    def __truediv__(self, other: Linearised) -> Linearised:
        ratios = self.values / other.values
        influence = (self.influence - ratios[:, None] * other.influence) / other.values[:, None]
        return Linearised(ratios, influence)


class Clusters:
    """The independent patients. `widening` multiplies every standard error.

    Repeats use the same patients again, so a variance is the mean of theirs. Where a few patients
    make up most of it, it is itself uncertain, and Student's t at Satterthwaite's degrees of
    freedom takes the place of the normal.
    """

    def __init__(self, groups: Ints, widening: float = 1.0) -> None:
        is_present = np.bincount(groups) > 0
        self.groups, self.n = (is_present.cumsum() - 1)[groups], int(is_present.sum())
        self.widening, self.is_cross_validated = widening, widening > 1

    def sums(self, values: np.ndarray) -> Floats:
        """The last axis runs over rows, and then over patients."""
        sums = [np.bincount(self.groups, own) for own in values.reshape(-1, len(self.groups))]
        return np.reshape(sums, (*values.shape[:-1], self.n))

    def spread(self, statistic: Linearised) -> tuple[float, float]:
        """The variance for a fixed model, and how many of its standard errors an interval spans."""
        squares = np.square(self.sums(statistic.influence))
        total, df = float(squares.sum(axis=1).mean()), max(self.n - 1, 1.0)
        if total > 1e-100 and (unevenness := self.n * np.var(squares / total)) > 0:
            df = min(df, 2 / min(unevenness, 1))
        return total * self.n / max(self.n - 1, 1), self.widening * float(stdtrit(df, 0.975))

    def arm(self, statistic: Linearised) -> float:
        variance, multiple = self.spread(statistic)
        return multiple * variance**0.5 if self.n > 1 else np.nan

    def linear(self, statistic: Linearised | None) -> Estimate:
        if statistic is None:
            return UNDEFINED
        value, arm = statistic.value, self.arm(statistic)
        return Estimate.spanning(value, value - arm, value + arm)

    def positive(self, statistic: Linearised | None) -> Estimate:
        """On the log scale."""
        if statistic is None:
            return UNDEFINED
        value = statistic.value
        arm = min(self.arm(statistic) / value, MAX_LOG_ARM) if value > 0 else 0
        return Estimate.spanning(value, value * np.exp(-arm), value * np.exp(arm))

    def share(self, statistic: Linearised | None) -> Estimate:
        """On the logit scale."""
        if statistic is None:
            return UNDEFINED
        value = float(np.clip(statistic.value, 0, 1))
        arm = self.arm(statistic) / max(value * (1 - value), 1e-12)
        return Estimate.spanning(value, *expit(logit(value) + np.array([-arm, arm])))
