"""The times at which a risk is given."""

from dataclasses import dataclass

import numpy as np

from tumorlab.runtime.arrays import Floats

RISK_GROUPS = ("low", "intermediate", "high")


@dataclass(frozen=True)
class Horizon:
    """`name` is as the user typed it, and `time` is in the follow-up column's unit."""

    name: str
    time: float


def risks_at(time: float, times: tuple[float, ...], risks: Floats) -> Floats:
    """The last axis of `risks` is by `times`. Between two of those, a risk rises evenly."""
    k = int(np.searchsorted(times, time))
    start, before = (times[k - 1], risks[..., k - 1]) if k else (0, 0)
    return risks[..., k] - (times[k] - time) / (times[k] - start) * (risks[..., k] - before)
