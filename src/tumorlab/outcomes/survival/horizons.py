"""The times at which a risk is given."""

import decimal
import math
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tumorlab.errors import InputError, Option, counted, format_value
from tumorlab.io.units import UNITS
from tumorlab.resampling.follow_up import EVENT, FollowUp
from tumorlab.runtime.arrays import Floats

RISK_GROUPS = ("low", "intermediate", "high")
DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
USUAL = ("5y", "3y", "2y", "1y", "10y", "6m", "15y", "20y", "90d", "30d")
MIN_AT_RISK, MIN_EVENTS = 10, 5
N_TIMES = 14


@dataclass(frozen=True)
class Horizon:
    """`name` is as the user typed it, and `time` is in the follow-up column's unit."""

    name: str
    time: float

    def in_words(self, unit: str | None) -> str:
        """For a sentence: "5 years", "60 months" or "time 1826"."""
        number = self.name.rstrip(string.ascii_letters + " ") or self.name
        unit = unit_named(self.name.removeprefix(number).strip().lower()) or unit
        return f"{number} {unit.removesuffix('s' * (number == '1'))}" if unit else f"time {number}"


def risks_at(time: float, times: tuple[float, ...], risks: Floats) -> Floats:
    """The last axis of `risks` is by `times`. Between two of those, a risk rises evenly."""
    k = int(np.searchsorted(times, time))
    if time < times[0] and len(times) > 2:
        # Early hazards are rarely flat, so the power of time that leads on from there leads back.
        first, third = (np.maximum(risks[..., j], 1e-300) for j in (0, 2))
        power = np.clip(np.log(third / first) / np.log(times[2] / times[0]), 0.3, 4)
        return risks[..., 0] * (time / times[0]) ** power
    start, before = (times[k - 1], risks[..., k - 1]) if k else (0, 0)
    return risks[..., k] - (times[k] - time) / (times[k] - start) * (risks[..., k] - before)


def parse_horizon(text: str, unit: str | None, column: str) -> Horizon:
    """`unit` is that of the follow-up, if it is known."""
    name = text.strip()
    if "," in name:
        raise InputError(
            t"The {Option('horizon')} {text!r} may be one time or several. Write a decimal as 2.5, "
            t"and give each time on its own.",
            "ambiguous",
            values=[text],
        )
    found = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\+?\d+)?) ?([^\W\d]*)", name.lower())
    own = found and unit_named(found[2])
    number = float(found[1]) if found else 0
    if not found or (found[2] and not own) or not 0 < number < np.inf:
        raise InputError(
            t"{Option('horizon')} takes a time above zero, such as 60 or 5y, not {text!r}.",
            values=[text],
        )
    if own and not unit:
        raise InputError(
            t"Nothing says which unit {column!r} is in, so {text!r} cannot be converted to it. "
            t"Give {Option('horizon')} as a plain number in that unit, or end the column's name "
            t"with days, months or years.",
            "ambiguous",
            [column],
            [text],
        )
    return Horizon(
        name, float(f"{number * DAYS[own] / DAYS[unit]:.12g}") if own and unit else number
    )


def unit_named(word: str) -> str | None:
    base, days = UNITS.get({"m": "month", "mm": "", "w": "week"}.get(word, word), ("", 0))
    return next((unit for unit in DAYS if base == "day" and DAYS[unit] == days), None)


def last_supported(follow_up: FollowUp, share: float = 0) -> float:
    """The latest time at which enough rows, and this share of them, are still followed."""
    n = len(follow_up.time)
    needed = max(min(MIN_AT_RISK, math.ceil(n / 10)), math.ceil(share * n))
    return float(np.partition(follow_up.time, n - needed)[n - needed])


def check_support(horizon: Horizon, follow_up: FollowUp, where: str, min_events: int) -> None:
    last, n_events = last_supported(follow_up), _n_events(follow_up, horizon.time)
    if horizon.time > last:
        n = np.count_nonzero(follow_up.time >= horizon.time)
        raise InputError(
            t"Follow-up{where} does not reach the horizon {horizon.name}: it lasts that long in "
            t"{n:,} of {len(follow_up.time):,} rows. Give a {Option('horizon')} of at most "
            t"{_rounded_down(last):g}, in the follow-up's unit.",
            "too_few",
            values=[horizon.name],
        )
    if n_events < min_events:
        raise InputError(
            t"By the horizon {horizon.name}, only {counted(n_events, 'row')}{where} had the "
            t"event, and a risk needs {min_events}. Give a later {Option('horizon')}; follow-up "
            t"supports up to {_rounded_down(last):g}, in its own unit.",
            "too_few",
            values=[horizon.name],
        )


def default_horizon(follow_ups: Sequence[FollowUp], unit: str | None) -> Horizon:
    """The most usual round time by which some have had the event, and many are still followed."""
    own = follow_ups[0]
    events = own.time[own.cause == EVENT]
    middle = max(float(np.median(events)), float(own.time[own.time > 0].min()))
    decade = 10.0 ** np.floor(np.log10(middle))
    numbers = [float(f"{m * decade * 10.0**k:.3g}") for k in (-2, -1, 0, 1) for m in (1, 2, 3, 5)]
    numbers.sort(key=lambda number: abs(np.log(number / middle)))
    candidates = [parse_horizon(name, unit, "") for name in USUAL] if unit else []
    candidates += [Horizon(format_value(number), number) for number in numbers]
    for share, min_events in ((0.2, max(2 * MIN_EVENTS, len(events) / 4)), (0, MIN_EVENTS)):
        last = min(last_supported(each, share) for each in follow_ups)
        for horizon in candidates:
            if horizon.time <= last and _n_events(own, horizon.time) >= min_events:
                return horizon
    last = _rounded_down(min(map(last_supported, follow_ups)))
    return Horizon(format_value(last), last)


def grid_for(follow_up: FollowUp, horizons: Sequence[Horizon]) -> tuple[float, ...]:
    """The horizons, and round times with like numbers of events between them."""
    last, wanted = last_supported(follow_up, 0.05), {horizon.time for horizon in horizons}
    events = follow_up.time[(follow_up.cause == EVENT) & (follow_up.time <= last)]
    steps = np.quantile(events, np.arange(1, N_TIMES) / N_TIMES) if len(events) else []
    times = {_rounded_down(time) for time in (*steps, last)} - {0}
    # One just beside a horizon would add nothing.
    return tuple(sorted(wanted | {t for t in times if all(abs(t / h - 1) > 0.03 for h in wanted)}))


def _n_events(follow_up: FollowUp, time: float) -> int:
    return int(np.count_nonzero((follow_up.cause == EVENT) & (follow_up.time <= time)))


def _rounded_down(time: float) -> float:
    """To two digits, so that it is no patient's own."""
    return float(decimal.Context(2, decimal.ROUND_DOWN).create_decimal(f"{time:.12g}"))
