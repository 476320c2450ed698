"""The times, statuses and baselines of a published Cox equation."""

from itertools import pairwise

import numpy as np

from tumorlab.errors import format_value, listing
from tumorlab.io.text import key_of
from tumorlab.io.toml import Section
from tumorlab.outcomes.survival.horizons import DAYS, unit_named
from tumorlab.outcomes.survival.status import Statuses
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.incidence import MIN_LOG_HAZARD, Incidence
from tumorlab.scoring.linear import Affine

OF_A_CAUSE = ("survival", "centre")
KEYS = (*OF_A_CAUSE, "time", "unit", "times", "horizon", "event", "censored", "competing")
# An equation's hazards are smooth, which is to fall in very many jumps.
N_JUMPS = 1e9


def stated_unit(file: Section) -> str:
    if not (unit := unit_named(file.text("unit").lower())):
        raise file.fault(f"'unit' is that of 'times', and must be one of {listing(DAYS)}.")
    return unit


def stated_times(file: Section) -> tuple[tuple[float, ...], list[float]]:
    """The times of the baseline, and those that risks are given by, with the cut-off's first."""
    times = tuple(file.numbers("times"))
    if not all(a < b for a, b in pairwise((0, *times))):
        raise file.fault("'times' must be above zero, and rise.")
    horizons = file.numbers("horizon") if "horizon" in file or times[1:] else list(times)
    if not set(horizons) <= set(times):
        raise file.fault("each 'horizon' must be among the 'times'.")
    return times, list(dict.fromkeys(horizons))


def stated_statuses(file: Section, competing: Section | None) -> Statuses:
    """With none, each cohort's are understood as in training, or asked for."""
    if not ("event" in file or "censored" in file):
        return Statuses(("event",), ("censored",), ("competing event",) * bool(competing))
    labels = [
        file.labels("event"),
        file.labels("censored"),
        competing.labels("event") if competing else [],
    ]
    keys = [key_of(label) for own in labels for label in own]
    if len(set(keys)) < len(keys):
        raise file.fault(
            "a status cannot be both an 'event' and 'censored', or two kinds of event."
        )
    return Statuses(*(tuple(map(format_value, own)) for own in labels))


def baseline_steps(causes: list[Section], n_times: int) -> tuple[FittedStep, ...]:
    """From each cause's linear predictor to the log odds of the event by each time."""
    logs = np.concatenate([_log_hazards(cause, n_times) for cause in causes])
    spread = np.kron(np.eye(len(causes)), np.ones(n_times)).astype(float)
    return Affine(spread, logs), Incidence(np.full((len(causes), n_times), N_JUMPS))


def _log_hazards(cause: Section, n_times: int) -> Floats:
    survival = cause.numbers("survival")
    if len(survival) != n_times:
        raise cause.fault(f"'survival' needs a value for each of the {n_times} 'times'.")
    if not (all(a >= b for a, b in pairwise((1, *survival))) and 0 < survival[-1] < 1):
        raise cause.fault(
            "'survival' is the baseline chance of no event, so it lies between 0 and 1 and never "
            "rises. From a cumulative hazard H it is exp(-H), and from a risk R it is 1 - R."
        )
    hazards = np.diff(-np.log(survival), prepend=0)
    centre = cause.number("centre") if "centre" in cause else 0
    return np.log(np.maximum(hazards, np.exp(2 * MIN_LOG_HAZARD))) - centre
