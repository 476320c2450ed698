"""Where everything lies on a nomogram, in points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tumorlab.io.disclosure import coarse, step_beyond
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.statistics.printed import (
    PrintedModel,
    Variable,
    beyond,
    n_settings,
    settings_of,
    telling_risks,
)

MAX_AXES, MAX_SETTINGS, MAX_LEVELS = 24, 9, 15
N_GRID = 801
# In points.
FLAT = 1e-9
RANKS = ((1, 9), (2, 3), (5, 5))
RISKS = (50, 10, 90, 20, 80, 30, 70, 40, 60, 5, 95, 1, 99, 2, 98, 0.1, 99.9, 0.5, 99.5)
FINER_RISKS = (25, 75, 15, 85, 35, 45, 55, 65, 3, 0.2, 0.05, 0.02, 0.01)


@dataclass(frozen=True)
class Tick:
    """`room` is how far off the next of its rank lies. One that `is_needed` is always drawn."""

    label: str
    at: float
    room: float = np.inf
    is_needed: bool = False


@dataclass(frozen=True)
class Axis:
    """An effect that turns back has a line of ticks for each fold. The best ticks come first."""

    name: str
    where: str
    folds: list[list[Tick]]


@dataclass(frozen=True)
class Nomogram:
    """A linear predictor is `origin` plus `unit` for each point, of which there can be `most`."""

    axes: list[Axis]
    origin: float
    unit: float
    most: float


def why_no_nomogram(model: PrintedModel) -> str:
    """Empty where there is one."""
    if not model.link.has_one_event:
        return "one total cannot give the risks of several classes"
    if not model.is_whole or len(model.variables) > MAX_AXES:
        return f"it would have more than {MAX_AXES} axes"
    sizes = [n_settings(others) for _, *others in _groups(model)]
    if sum(sizes) > MAX_AXES or max(sizes) > MAX_SETTINGS:
        return "its interactions would need too many axes"
    if max(len(each.levels) for each in model.variables) > MAX_LEVELS:
        return f"an axis would have more than {MAX_LEVELS} categories"
    return ""


def _groups(model: PrintedModel) -> Iterator[list[Variable]]:
    """The predictors that interactions join. The first has the most values, and gets the axes."""
    seen: set[str] = set()
    for variable in model.variables:
        if variable.name not in seen:
            group = [variable]
            while more := model.partners([each.name for each in group]):
                group += more
            seen |= {each.name for each in group}
            yield sorted(group, key=lambda each: -(len(each.steps) or np.inf))


def _telling(model: PrintedModel) -> tuple[float, float]:
    return telling_risks(model.link.risks(model.typical_patient()).mean())


def _trimmed(model: PrintedModel, variable: Variable) -> Variable:
    """Less any tail that settles the risk, though every other predictor leans the other way."""

    def shifts(own: Variable, values: Floats) -> Floats:
        effects = model.effects({own.name: np.append(own.typical, values)})
        return np.nan_to_num(effects[1:] - effects[0])

    values, ends = variable.across(N_GRID), _telling(model)
    linear, first = (
        model.typical_patient() + shifts(variable, values),
        np.eye(len(model.weights))[0],
    )
    others = [shifts(v, np.array(v.settings))[:, 0] for v in model.variables if v != variable]
    is_low = beyond(model.link.risks(linear + first * sum(map(np.max, others))), ends)[0]
    is_high = beyond(model.link.risks(linear + first * sum(map(np.min, others))), ends)[1]
    if not (is_low | is_high).any():
        return variable
    kept = np.append(values[~(is_low | is_high)], variable.quartiles)
    inner = np.array([kept.min(), kept.max()])
    rounded = step_beyond(inner, np.array([-0.1, 0.1]) * np.ptp(inner)).clip(values[0], values[-1])
    return replace(
        variable, span=tuple((rounded.round() if variable.is_whole else rounded).tolist())
    )


def nomogram_of(model: PrintedModel, k: int) -> Nomogram | None:
    """That of the linear predictor number `k`, unless no predictor moves it."""
    lines, origin, ranges = [], model.constants[k], []
    for first, *others in _groups(model):
        variable = first if others or first.steps else _trimmed(model, first)
        values = np.array(variable.steps or variable.across(N_GRID))
        settings = list(settings_of(others, MAX_SETTINGS))
        effects = np.array([model.effects({variable.name: values} | f)[:, k] for f, _ in settings])
        if np.isnan(effects).all(axis=1).any():
            return None
        lowest = float(np.nanmin(effects))
        lines += [(variable, values, fixed, where, lowest) for fixed, where in settings]
        origin += lowest
        ranges.append(float(np.nanmax(effects)) - lowest)
    if not (unit := max(ranges) / 100) > 1e-12:
        return None

    def axis(
        variable: Variable, values: Floats, fixed: dict[str, float], where: str, lowest: float
    ) -> Axis:
        def points(at: Floats) -> Floats:
            return (model.effects({variable.name: at} | fixed)[:, k] - lowest) / unit

        return Axis(variable.name, where, list(_folds(variable, values, points)))

    return Nomogram([axis(*line) for line in lines], origin, unit, sum(ranges) / unit)


def _folds(
    variable: Variable, values: Floats, points: Callable[[Floats], Floats]
) -> Iterator[list[Tick]]:
    is_known = np.isfinite(at := points(values))
    values, at = values[is_known], at[is_known]
    if variable.steps:
        yield [
            Tick(variable.spelled(v), x, is_needed=True) for v, x in zip(values, at, strict=True)
        ]
        return
    is_moving = np.abs(np.diff(at)) > FLAT
    moving, flats = np.flatnonzero(is_moving), list(_flats(variable, values, ~is_moving, points))
    if flats and not (is_moving[1:] & is_moving[:-1]).any():
        yield flats
        return
    turns = moving[1:][np.diff(np.sign(np.diff(at)[moving])) != 0]
    # A turn is labelled with a round number, and the tick stands where that number does.
    sizes = values[turns] if variable.is_skewed else np.full(len(turns), np.ptp(values) * 0.3)
    rounded = coarse(values[turns], sizes).round(0 if variable.is_whole else 15)
    ends = np.unique([values[0], *rounded.clip(values[0], values[-1]), values[-1]])
    for start, end in pairwise(ends.tolist() * (1 + (len(ends) == 1))):
        marks, steps = _round_values(variable, start, end)
        before, own, after = (points(marks + way * steps) for way in (-1, 0, 1))
        rooms = np.fmax(np.abs(own - before), np.abs(after - own))
        outer = zip((start, end), points(np.array([start, end])), strict=True)
        ticks = [Tick(variable.spelled(v), x, is_needed=True) for v, x in outer]
        ticks += map(Tick, map(variable.spelled, marks), own, rooms, strict=True)
        low, high = sorted(tick.at for tick in ticks[:2])
        within = [flat for flat in flats if low - FLAT <= flat.at <= high + FLAT]
        yield within + [
            tick
            for tick in ticks
            if np.isfinite(tick.at) and all(abs(tick.at - flat.at) > FLAT for flat in within)
        ]


def _flats(
    variable: Variable, values: Floats, is_flat: Mask, points: Callable[[Floats], Floats]
) -> Iterator[Tick]:
    """A tick for each stretch in which nothing changes, as past a threshold or a cap."""
    for first, last in np.flatnonzero(np.diff(is_flat, prepend=False, append=False)).reshape(-1, 2):
        [level], words = points(values[[first]]), []
        for inner, outer, signs in ((first, first - 1, ">≥"), (last, last + 1, "<≤")):
            if 0 <= outer < len(values):
                pair = values[[inner, outer]]
                for _ in range(30):
                    is_off = not abs(points(pair.mean(keepdims=True))[0] - level) <= FLAT
                    pair[int(is_off)] = pair.mean()
                edge = float(f"{pair[0]:.6g}") if abs(pair[0]) > 1e-8 * np.ptp(values) else 0.0
                is_inside = abs(points(np.array([edge]))[0] - level) <= FLAT
                words.append(f"{signs[int(is_inside)]} {variable.spelled(edge)}")
        yield Tick(" and ".join(words) or "any", level, is_needed=True)


def _round_values(variable: Variable, start: float, end: float) -> tuple[Floats, Floats]:
    """Those between the ends, the roundest first, each with the step that it is a multiple of."""
    found: dict[float, float] = {}
    if variable.kind == "date":
        first, last = np.array([start, end]).astype("M8[D]").astype("M8[M]").astype(int)
        for n in (120, 60, 12, 6, 1):
            months = np.arange(first // n * n, last + 1, n).astype("M8[M]")
            found = dict.fromkeys(months.astype("M8[D]").astype(float), 30.4 * n) | found
    else:
        decade = 10 ** np.floor(np.log10(end - start or 1))
        if variable.is_skewed:
            # A power of ten ranks above all else, and then twice and five times that.
            powers = range(int(np.floor(np.log10(start))), int(np.log10(end)) + 1)
            found = {float(f"{m}e{k}"): rank * 10.0**k for m, rank in RANKS for k in powers}
        for step in decade * np.array([10, 5, 1, 0.5, 0.1, 0.05, 0.01, 0.005, 0.001]):
            # The finest steps serve only a logarithm, which needs them beside its start.
            multiples = np.arange(np.ceil(start / step), end / step)[
                : 100 if step > decade / 20 else 10
            ]
            if step >= 1 or not variable.is_whole:
                found = {float(f"{m * step:.12g}"): step for m in multiples} | found
    inside = [v for v in found if start < v < end]
    inside.sort(key=lambda v: (-round(found[v] / (v if variable.is_skewed else 1), 12), v))
    return np.array(inside), np.array([found[v] for v in inside])


def telling_totals(model: PrintedModel, nomogram: Nomogram) -> Floats:
    """A fine grid of the totals, less those whose risk is all but certain or negligible."""
    totals = np.linspace(0, nomogram.most, 4001)
    risks = model.link.risks((nomogram.origin + nomogram.unit * totals)[:, None])
    n_low, n_high = (int(own.sum()) for own in beyond(risks, _telling(model)))
    kept = totals[max(n_low - 1, 0) : len(totals) - n_high + 1]
    return np.linspace(kept[0], kept[-1], len(totals)) if len(kept) > 2 else totals


def risk_axes(model: PrintedModel, nomogram: Nomogram) -> Iterator[Axis]:
    """For a model with one linear predictor. The ticks are in total points, from end to end."""
    totals, (lowest, highest) = telling_totals(model, nomogram), _telling(model)
    risks = model.link.risks((nomogram.origin + nomogram.unit * totals)[:, None])
    for heading, own in zip(model.link.headings, 100 * risks.T, strict=True):
        low, high = own[[0, -1]].clip(100 * lowest, 100 * highest)
        # Each end is the nearest round risk, however narrow the range.
        sizes = np.minimum([min(low, 100 - low), min(high, 100 - high)], (high - low) / 2) / 5
        steps = 10 ** np.floor(np.log10(np.maximum(sizes, 1e-6)) + 1e-9)
        ends = np.array([np.ceil(low / steps[0] - 1e-9), np.floor(high / steps[1] + 1e-9)]) * steps
        needed = [float(f"{end:.9g}") for end in ends]
        wanted = [risk for risk in (*RISKS, *FINER_RISKS) if needed[0] < risk < needed[1]]
        fine = [float(f"{x:.2g}") for x in np.linspace(low, high, 7)]
        wanted += [risk for risk in fine if needed[0] < risk < needed[1] and len(wanted) < 4]
        ticks = [
            Tick(f"{risk:g}%", float(np.interp(risk, own, totals)), is_needed=risk in needed)
            for risk in dict.fromkeys(needed + wanted)
            if own[0] <= risk <= own[-1]
        ]
        yield Axis(heading, "", [ticks])
