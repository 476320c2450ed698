"""From hazards to the risk of an event by each of several times, as log odds."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.compose import Committee

# The log hazard of a period in which nothing happens, and of one that nobody outlives.
MIN_LOG_HAZARD, MAX_LOG_HAZARD = -30.0, 6.0
MIN_CHANCE, MAX_JUMP = 1e-300, 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Incidence(FittedStep, kind="incidence"):
    """Takes the log of each period's hazard, cause after cause, and gives the first cause's
    cumulative incidence at each period's end.

    A lone cause's risk is 1 - exp(-cumulative hazard). Two take the product-limit form: a period's
    hazard falls in `n_jumps` even jumps (causes by periods), and the causes share those who leave
    in proportion.
    """

    n_jumps: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        # NumPy is slow along a short last axis, so the rows go last.
        hazards = np.exp(np.clip(X.T, MIN_LOG_HAZARD, MAX_LOG_HAZARD, order="C"))
        if len(self.n_jumps) == 1:
            logs = -hazards.cumsum(axis=0)
            risks, spared = -np.expm1(logs), np.exp(logs)
        else:
            n_jumps = self.n_jumps[:, :, None]
            jumps = hazards.reshape(*self.n_jumps.shape, len(X)) / n_jumps
            own, other = -n_jumps * np.log1p(-np.minimum(jumps, MAX_JUMP))
            total = own + other
            event_free, leaving = np.exp(-total.cumsum(axis=0)), -np.expm1(-total) / total
            leaving[1:] *= event_free[:-1]
            risks = (leaving * own).cumsum(axis=0)
            spared = event_free + (leaving * other).cumsum(axis=0)
        return _never_falling(np.log(risks / np.maximum(spared, MIN_CHANCE)).T)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.n_jumps.shape in ((1, n_inputs), (2, n_inputs / 2)), "causes")
        require(((self.n_jumps >= 1) & (self.n_jumps < 1e12)).all(), "jumps")
        return self.n_jumps.shape[1]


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
