"""From hazards to the risk of an event by each of several times, as log odds."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.compose import Committee

# The log hazard of a period in which nothing happens, and of one that nobody outlives.
MIN_LOG_HAZARD, MAX_LOG_HAZARD = -30.0, 6.0
MIN_CHANCE = 1e-300


@dataclass(frozen=True, eq=False)
class Incidence(FittedStep, kind="incidence"):
    """Takes the log of each period's hazard, cause after cause, and gives the first cause's
    cumulative incidence at each period's end.

    Those who enter a period event-free leave it at the sum of the hazards, and the causes share
    them in proportion.
    """

    n_causes: int

    @override
    def __call__(self, X: Floats) -> Floats:
        # NumPy is slow along a short last axis, so the rows go last.
        hazards = np.exp(np.clip(X.T, MIN_LOG_HAZARD, MAX_LOG_HAZARD, order="C"))
        own, *others = hazards.reshape(self.n_causes, X.shape[1] // self.n_causes, len(X))
        total = sum(others, own)
        spared = np.exp(-total.cumsum(axis=0))
        if others:
            leaving = -np.expm1(-total) / total
            leaving[1:] *= spared[:-1]
            risks = (leaving * own).cumsum(axis=0)
            spared += (leaving * (total - own)).cumsum(axis=0)
        else:
            risks = -np.expm1(-total.cumsum(axis=0))
        return _never_falling(np.log(risks / np.maximum(spared, MIN_CHANCE)).T)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.n_causes in (1, 2) and n_inputs % self.n_causes == 0, "causes")
        return n_inputs // self.n_causes


@dataclass(frozen=True, eq=False)
class IncidenceBlend(Committee, kind="incidence_blend"):
    """A weighted sum of the members' log odds, each held within `reach` of zero."""

    bias: Floats
    reach: float

    @override
    def combine(self, scores: list[Floats]) -> Floats:
        members = zip(self.weights, scores, strict=True)
        held = (weight * np.clip(own, -self.reach, self.reach) for weight, own in members)
        return _never_falling(sum(held, self.bias))

    @override
    def check(self, n_inputs: int) -> int:
        require(self.bias.shape == (super().check(n_inputs),) and self.reach > 0, "blend")
        return len(self.bias)


def _never_falling(scores: Floats) -> Floats:
    return np.maximum.accumulate(scores, axis=1)
