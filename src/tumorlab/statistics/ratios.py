"""Odds and hazard ratios between two values of a predictor, as rms's summary gives them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.terms import Expression
from tumorlab.statistics.intervals import Z
from tumorlab.statistics.printed import PrintedModel, Variable, settings_of
from tumorlab.statistics.quantities import factors_of, rewritten, threshold_of
from tumorlab.statistics.summaries import Uncertainty

MAX_SETTINGS = 6
LOGARITHMS = ("log", "log2", "log10", "log1p")
LINEAR = {"column", "number", "+", "-", "*", "/"}
# One unit is a sensible step where the quartiles lie about this many apart.
MIN_UNITS, MAX_UNITS = 0.75, 30

# The value to start from, and each value to go to under its words.
type Steps = tuple[float, dict[str, float]]
type StepsOf = Callable[[PrintedModel, Variable, dict[str, float]], Steps]


@dataclass(frozen=True)
class Ratio:
    """The logarithm of one `step` of a predictor, `where` those that interact with it are fixed.

    A reference level has no `log`.
    """

    name: str
    step: str
    where: str
    log: float | None = None
    limits: tuple[float, float] | None = None


def ratios_of(model: PrintedModel, k: int, uncertainty: Uncertainty | None) -> Iterator[Ratio]:
    """Those of the linear predictor number `k`."""
    for view, variable in model.views():
        name, parts = variable.name, _parts(view, variable)
        for fixed, where in settings_of(view.partners([name]), MAX_SETTINGS):
            for part, steps_of in parts:
                start, steps = steps_of(part, variable, fixed)
                design = part.design({name: [start, *steps.values()]} | fixed)
                for step, contrast in zip(steps, design[1:] - design[0], strict=True):
                    if variable.levels and not contrast.any():
                        yield Ratio(name, step, where)
                    elif np.isfinite(log := float(contrast @ model.weights[k])):
                        limits = _limits(log, contrast, uncertainty) if uncertainty else None
                        yield Ratio(name, step, where, log, limits)


def _parts(model: PrintedModel, variable: Variable) -> list[tuple[PrintedModel, StepsOf]]:
    """A number's slope and its jumps at thresholds have ratios apart, unless a term mixes them."""
    name, zero = variable.name, Expression("number")
    if not variable.thresholds or variable.pair:
        return [(model, _steps)]

    def without_jump(node: Expression) -> Expression | None:
        return None if threshold_of(node, name) is None else zero

    rests = [rewritten(term, without_jump) for term in model.terms]
    jumps = [rest != term for rest, term in zip(rests, model.terms, strict=True)]
    slopes = [any((n.op, n.name) == ("column", name) for n in rest.nodes()) for rest in rests]
    if any(np.logical_and(jumps, slopes)):
        return [(model, _steps)]
    return [
        (
            replace(
                model, terms=[t if own else zero for t, own in zip(model.terms, marks, strict=True)]
            ),
            steps_of,
        )
        for marks, steps_of in ((slopes, _steps), (jumps, _bands))
        if any(marks)
    ]


def reference_of(model: PrintedModel, variable: Variable) -> float:
    """The first category that has no term of its own."""
    coded = {term.value for term in model.terms if (term.op, term.name) == ("level", variable.name)}
    return next((code for code in variable.steps if code not in coded), 0.0)


def _steps(model: PrintedModel, variable: Variable, fixed: dict[str, float]) -> Steps:
    name, spelled = variable.name, variable.spelled
    if variable.levels:
        start = reference_of(model, variable)
        codes = sorted(variable.steps, key=lambda code: code != start)
        return start, {spelled(code): code for code in codes}
    # Past a cap, both quartiles can have the same effect.
    choices = [ends for ends in (variable.quartiles, variable.span) if ends[0] < ends[1]]
    moving = [ends for ends in choices if np.ptp(model.design({name: ends} | fixed), axis=0).any()]
    low, high = (*moving, *choices, variable.limits)[0]
    factors = (factor for term in model.terms for factor in factors_of(term))
    own = {each for each in factors if name in each.columns and each.op != "missing"}
    if len(own) == 1 and not variable.pair:
        [factor] = own
        if doubling := _doubling(factor, high):
            return high, doubling
        is_line = factor.op == "column" and variable.kind == "number" and len(variable.steps) != 2
        if is_line and MIN_UNITS <= high - low <= MAX_UNITS:
            return low, {f"per 1 {variable.unit or 'unit'}": low + 1}
    has_jump = any(threshold_of(n, name) is not None for each in own for n in each.nodes())
    outer = [value for value in variable.settings if has_jump and not low <= value <= high]
    return low, {f"{spelled(to)} vs {spelled(low)}": to for to in sorted({high, *outer})}


def _doubling(factor: Expression, start: float) -> dict[str, float]:
    """The step that doubles what a logarithm is taken of, if that is a line in one column."""
    if factor.op not in LOGARITHMS or len(factor.columns) > 1:
        return {}
    [inner], [name] = factor.args, factor.columns
    if factor.op == "log1p":
        inner = Expression("+", (inner, Expression("number", value=1.0)))
    offset, here, further = inner({name: start * np.arange(3.0)}).tolist()
    is_line = {node.op for node in inner.nodes()} <= LINEAR and np.isfinite(offset)
    if not (is_line and here > 0 and here != offset and np.isclose(further - here, here - offset)):
        return {}
    return {"per doubling" + f" of {inner}" * bool(offset): start * (1 + here / (here - offset))}


def _bands(model: PrintedModel, variable: Variable, fixed: dict[str, float]) -> Steps:
    """Each stretch in which no term changes, against the one in which they are all zero."""
    cuts, (lowest, highest) = variable.thresholds, variable.limits
    # Each threshold is a piece, and so is each open interval beside one.
    pieces = [(a, b) for a, b in pairwise([-np.inf, *np.repeat(cuts, 2).tolist(), np.inf])]
    pieces = [(a, b) for a, b in pieces if not (variable.is_whole and b - a == 1 and a % 1 == 0)]
    values = np.clip(pieces, cuts[0] - 2, cuts[-1] + 2).mean(axis=1).tolist()
    design = np.nan_to_num(model.design({variable.name: values} | fixed))
    keys = list(map(tuple, design - model.design({variable.name: values[0]} | fixed)))
    bands: dict[tuple[float, ...], list[tuple[bool, str, int]]] = {}
    for key, run in groupby(range(len(pieces)), keys.__getitem__):
        first, *_, last = [*run] * 2
        (start, after), (before, end) = pieces[first], pieces[last]
        is_seen = start < highest and end > lowest
        words = _in_words(variable, start, end, start == after, before == end)
        bands.setdefault(key, []).append((is_seen, words, first))
    found = {
        " or ".join([words for is_seen, words, _ in runs if is_seen] or [runs[0][1]]): runs[0][2]
        for runs in bands.values()
    }
    reference = min(found, key=lambda words: np.count_nonzero(design[found[words]]))
    steps = {
        f"{words} vs {reference}": values[j] for words, j in found.items() if words != reference
    }
    return values[found[reference]], steps


def _in_words(variable: Variable, start: float, end: float, has_start: bool, has_end: bool) -> str:
    if start == end:
        return variable.spelled(start)
    if start == -np.inf:
        return (
            "any" if end == np.inf else ("up to " if has_end else "under ") + variable.spelled(end)
        )
    lower = "over " * (not has_start) + variable.spelled(start)
    if end == np.inf:
        return lower + " or more" * has_start
    return f"{lower} to {'under ' * (not has_end)}{variable.spelled(end)}"


def _limits(log: float, contrast: Floats, uncertainty: Uncertainty) -> tuple[float, float]:
    """A lone coefficient keeps its own limits, which may be those of a profile likelihood."""
    [used] = np.nonzero(contrast)
    if len(used) == 1:
        j = used[0] - len(contrast)
        ends = contrast[j] * np.array([-uncertainty.below[j], uncertainty.above[j]])
        return log + float(ends.min()), log + float(ends.max())
    [half] = half_widths(contrast[None], uncertainty).tolist()
    return log - half, log + half


def half_widths(contrasts: Floats, uncertainty: Uncertainty) -> Floats:
    """Those of Wald's 95% intervals. The intercept has no part in a contrast."""
    n = contrasts.shape[1]
    covariance = np.array(uncertainty.covariance)[-n:, -n:]
    return Z * np.sqrt(np.maximum(((contrasts @ covariance) * contrasts).sum(axis=1), 0))
