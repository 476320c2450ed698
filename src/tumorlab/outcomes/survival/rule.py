"""From a method's scores to risks over time, and to a risk group."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, override

import numpy as np

from tumorlab.outcomes.survival.horizons import RISK_GROUPS, risks_at
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import require
from tumorlab.scoring.decision import Rule


@dataclass(frozen=True)
class RiskGroups(Rule, kind="time to event"):
    """A score is the log odds of the event by one of `n_times` times.

    A row's group is the number of `group_cuts` that its risk at the time `group_time` reaches.
    A `horizon` that is none of the `times` takes its place. A `cutoff` is both cuts, and so leaves
    two groups, low and high.
    """

    n_times: int
    group_time: int
    group_cuts: tuple[float, ...]
    horizon: float | None = None
    times: tuple[float, ...] = ()

    @classmethod
    def at(cls, times: tuple[float, ...], horizon: float, cutoff: float | None) -> Self:
        rule = cls(cutoff, len(times), bisect_left(times, horizon), (cutoff or 0,) * 2)
        return rule if horizon in times else replace(rule, horizon=horizon, times=times)

    @classmethod
    def in_thirds(cls, times: tuple[float, ...], horizon: float, probabilities: Floats) -> Self:
        cuts = np.quantile(risks_at(horizon, times, probabilities), [1 / 3, 2 / 3])
        return replace(
            cls.at(times, horizon, None), group_cuts=tuple(float(f"{cut:.3g}") for cut in cuts)
        )

    def __post_init__(self) -> None:
        require(0 <= self.group_time < self.n_times, "rule")
        require(self.cutoff is None or set(self.group_cuts) == {self.cutoff}, "cut-off")
        if self.horizon is not None:
            is_rising = all(a < b for a, b in pairwise((0, *self.times)))
            require(is_rising and len(self.times) == self.n_times, "times")
            require(0 < self.horizon <= self.times[-1], "horizon")
        require(len(self.group_cuts) == len(RISK_GROUPS) - 1, "risk groups")

    @property
    @override
    def n_scores(self) -> int:
        return self.n_times

    @override
    def probabilities(self, scores: Floats) -> Floats:
        return np.maximum.accumulate(np.exp(-np.logaddexp(0, -scores)), axis=1)

    @override
    def predict(self, probabilities: Floats) -> Ints:
        risks = probabilities[:, self.group_time]
        if self.horizon is not None:
            risks = risks_at(self.horizon, self.times, probabilities).round(12)
        return (risks[:, None] >= self.group_cuts).sum(axis=1)

    @override
    def decide(self, probabilities: Floats) -> Ints:
        return self.predict(probabilities)

    @override
    def log_odds(self, scores: Floats, predicted: Ints) -> Floats:
        return scores[:, self.group_time]
