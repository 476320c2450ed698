"""From a method's scores to risks over time, and to a risk group."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.outcomes.survival.horizons import RISK_GROUPS
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import require
from tumorlab.scoring.decision import Rule


@dataclass(frozen=True)
class RiskGroups(Rule, kind="time to event"):
    """A score is the log odds of the event by one of `n_times` times.

    A row's group is the number of `group_cuts` that its risk at the time `group_time` reaches.
    """

    n_times: int
    group_time: int
    group_cuts: tuple[float, ...]

    def __post_init__(self) -> None:
        require(self.cutoff is None and 0 <= self.group_time < self.n_times, "rule")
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
        return (probabilities[:, self.group_time, None] >= self.group_cuts).sum(axis=1)

    @override
    def decide(self, probabilities: Floats) -> Ints:
        return self.predict(probabilities)

    @override
    def log_odds(self, scores: Floats, predicted: Ints) -> Floats:
        return scores[:, self.group_time]
