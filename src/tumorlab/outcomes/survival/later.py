"""Columns that were recorded during follow-up: other endpoints, their times, and responses."""

import re
from collections.abc import Mapping

import numpy as np

from tumorlab.io import names
from tumorlab.io.columns import Column
from tumorlab.outcomes.survival.elapsed import (
    clock_readings,
    rank_correlations,
    splits_time,
    time_ranks,
)
from tumorlab.resampling.follow_up import CENSORED, EVENT, FollowUp
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly

MAX_ROWS, MAX_CELLS = 5000, 10_000_000
MAX_STATUSES = 4
# Two times are the same, up to their units, where their log ratio is this near its commonest.
SAME = 0.015
DURING_TREATMENT = re.compile(
    r"\b(respon\w+|bor|recist|remission|toxicit\w+|cycles|salvage|subsequent|cause|discontinu\w+)\b"
)
# Found at diagnosis, it marks only some of those who have the event.
SPREAD = re.compile(r"\b(l?rr|lr|dm|mets?|metasta\w+|distant|locoregional)\b")


def known_later(columns: Mapping[str, Column], rows: Ints, follow_up: FollowUp) -> list[str]:
    """`follow_up` is that of the analysed `rows`."""
    judged = spread_evenly(
        len(rows), int(np.clip(MAX_CELLS // max(len(columns), 1), 200, MAX_ROWS))
    )
    values = {name: column.values.numbers[rows[judged]] for name, column in columns.items()}
    follow_up = follow_up.only(judged)
    numbers = [name for name, column in columns.items() if column.type.kind == "number"]
    times = _other_times({name: values[name] for name in numbers}, follow_up)
    others = {name: values[name] for name in numbers if name not in times}
    later = [*times, *clock_readings(others, follow_up)]
    order, residuals, ranked = list(columns), martingale_residuals(follow_up), time_ranks(follow_up)
    for j, name in enumerate(order):
        if name in later:
            continue
        levels = _levels(values[name])
        is_split = any(splits_time(level, ranked) for level in levels)
        if is_split or _is_as_named(name, values[name], levels, follow_up, residuals):
            later.append(name)
        elif levels and len(levels) <= MAX_STATUSES:
            is_beside = any(other in times for other in order[max(j - 1, 0) : j + 2])
            ends = [(differs, 0.7) for differs in times.values()]
            ends += [(follow_up.cause == k, 0.4) for k in (EVENT, CENSORED) if is_beside]
            if any(_youden(level, end) > least for level in levels for end, least in ends):
                later.append(name)
    return later


def _is_as_named(
    name: str, values: Floats, levels: list[Mask], follow_up: FollowUp, residuals: Floats
) -> bool:
    """Whether its name suggests a response or a spread, and its values bear that out."""
    if names.is_beforehand(name):
        return False
    if names.mentions(name, DURING_TREATMENT) and _goes_with(levels or [values], residuals):
        return True
    return names.mentions(name, SPREAD) and any(
        _youden(level, follow_up.cause == EVENT) > 0.4 for level in levels
    )


def martingale_residuals(follow_up: FollowUp) -> Floats:
    """Each row's event, less what Nelson and Aalen's hazard expects in its time at risk."""
    _, places, counts = np.unique(follow_up.time, return_inverse=True, return_counts=True)
    is_event = follow_up.cause == EVENT
    return is_event - np.cumsum(np.bincount(places, is_event) / counts[::-1].cumsum()[::-1])[places]


def _other_times(values: dict[str, Floats], follow_up: FollowUp) -> dict[str, Mask]:
    """Each, with the rows where it differs from the follow-up.

    Nothing that is known at the start can tell when a patient will be censored, or all but fix
    the time of an event. Another endpoint's time equals this one's wherever neither came, and
    keeps to one side of it.
    """
    if not values:
        return {}
    X, time = np.column_stack(list(values.values())), follow_up.time
    overall = rank_correlations(X, time)
    is_censored = follow_up.cause == CENSORED
    of_censored = rank_correlations(X[is_censored], time[is_censored])
    is_foretold = (np.abs(overall) > 0.9) | (
        np.abs(of_censored) > max(0.75, 5 / max(is_censored.sum(), 1) ** 0.5)
    )
    found = {}
    for name, correlation, foretells in zip(values, overall, is_foretold, strict=True):
        own, is_known = values[name], (values[name] > 0) & (time > 0)
        if (
            not (foretells or correlation > 0.15)
            or len(np.unique(own[is_known])) <= 2 * MAX_STATUSES
        ):
            continue
        x, t = np.log(own[is_known]), np.log(time[is_known])
        strangers = x - np.random.default_rng(0).permutation(t)
        ratio, n_same = _commonest(x - t)
        is_same = n_same > max(0.1 * len(x), 10 + 3 * _commonest(strangers)[1])
        is_bounded = any(
            (side * (x - t) > 0).mean() <= 0.01
            and (side * strangers > 0).sum() > 15 + 0.08 * len(x)
            for side in (1, -1)
        )
        if is_same or is_bounded or (foretells and "age" not in names.words_of(name)):
            found[name] = np.zeros(len(time), bool)
            found[name][is_known] = is_same & (np.abs(x - t - ratio) > 2 * SAME)
    return found


def _commonest(ratios: Floats) -> tuple[float, int]:
    ordered = np.sort(ratios)
    counts = np.searchsorted(ordered, ordered + 2 * SAME, side="right") - np.arange(len(ordered))
    return float(ordered[counts.argmax() + counts.max() // 2]), int(counts.max())


def _levels(values: Floats) -> list[Mask]:
    """The rows with each value of a column that has few."""
    distinct = np.unique(values[~np.isnan(values)])
    return [values == value for value in distinct] if len(distinct) <= 2 * MAX_STATUSES else []


def _youden(is_level: Mask, is_end: Mask) -> float:
    """Less two standard errors, so that a small table shows nothing by chance."""
    sizes = np.array([is_end.sum(), (~is_end).sum()])
    if sizes.min() < 5:
        return 0
    rates = np.array([is_level[is_end].mean(), is_level[~is_end].mean()])
    return float(abs(rates[0] - rates[1]) - 2 * np.sqrt((rates * (1 - rates) / sizes).sum()))


def _goes_with(columns: list[Floats] | list[Mask], residuals: Floats) -> bool:
    correlations = rank_correlations(np.column_stack(columns).astype(float), residuals)
    return bool(np.abs(correlations).max() * len(residuals) ** 0.5 > 2.5)
