"""Riley's minimum sample size for developing a model of a binary outcome, or of time to event."""

import math
from dataclasses import dataclass

from tumorlab.errors import InputError

SHRINKAGE = 0.9
MAX_OPTIMISM = 0.05
RISK_MARGIN = 0.05
# Riley's share of the greatest possible R², for when nothing better is known.
CAUTIOUS_FIT = 0.15
EVENTS_TO_VALIDATE = 100


@dataclass(frozen=True)
class RileyCriteria:
    """The patients that each criterion needs, and the largest of the three."""

    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int
    required: int
    events_per_parameter: float


def riley(n_parameters: int, r_squared: float, prevalence: float) -> RileyCriteria:
    """`r_squared` is the Cox-Snell R² that the model is expected to reach."""
    most = max_r_squared(prevalence)
    if not 0 < r_squared <= most or r_squared >= SHRINKAGE:
        raise InputError(
            f"At a prevalence of {prevalence:.1%}, a Cox-Snell R² lies above 0 and at most at "
            f"{most:.3f}, so {r_squared:.3f} is impossible."
        )
    for_overall_risk = (1.96 / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence)
    return _criteria(n_parameters, r_squared, most, for_overall_risk, prevalence)


def riley_for_events(
    n_parameters: int, r_squared: float, rate: float, mean_follow_up: float, horizon: float
) -> RileyCriteria:
    """For events that come at a constant `rate`. `r_squared` is above 0 and below `SHRINKAGE`."""
    events, event_free = rate * mean_follow_up, math.exp(-rate * horizon)
    for_overall_risk = 0.0
    if event_free > RISK_MARGIN:
        # The rate's error that would raise the risk at the horizon by the margin.
        margin = -math.log(1 - RISK_MARGIN / event_free) / horizon
        for_overall_risk = (1.96 / margin) ** 2 * rate / mean_follow_up
    most = max_r_squared_for_events(events)
    return _criteria(n_parameters, r_squared, most, for_overall_risk, events)


def _criteria(
    n_parameters: int, r_squared: float, most: float, for_overall_risk: float, events: float
) -> RileyCriteria:
    def keeping(shrinkage: float) -> int:
        return math.ceil(n_parameters / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage)))

    sizes = (
        keeping(SHRINKAGE),
        keeping(r_squared / (r_squared + MAX_OPTIMISM * most)),
        math.ceil(for_overall_risk),
    )
    return RileyCriteria(*sizes, max(sizes), max(sizes) * events / n_parameters)


def max_r_squared(prevalence: float) -> float:
    return 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2


def max_r_squared_for_events(events_per_patient: float) -> float:
    return 1 - math.exp(2 * events_per_patient * (math.log(events_per_patient) - 1))
