"""New risks over time for a model whose hazards cannot be reached."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.incidence import MAX_LOG_HAZARD, MIN_LOG_HAZARD


def log_cumulative_hazards(log_odds: Floats) -> Floats:
    """The complementary log-log of each risk."""
    return np.log(np.logaddexp(0, np.maximum(log_odds, MIN_LOG_HAZARD)))


@dataclass(frozen=True, eq=False)
class HazardLine(FittedStep, kind="hazard_line"):
    """Takes and gives the log odds of the event by each time.

    Between the two, the log cumulative hazard is multiplied by `slope` and moved by `bias`.
    """

    slope: float
    bias: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        logs = self.slope * log_cumulative_hazards(X) + self.bias
        hazards = np.exp(np.clip(logs, MIN_LOG_HAZARD, MAX_LOG_HAZARD))
        return np.maximum.accumulate(np.log(np.expm1(hazards)), axis=1)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.bias.shape == (n_inputs,) and self.slope > 0, "line")
        return n_inputs
