"""Odds and hazard ratios between two values of a predictor, as rms's summary gives them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.intervals import Z
from tumorlab.statistics.printed import PrintedModel, Variable, settings_of
from tumorlab.statistics.summaries import Uncertainty

MAX_SETTINGS = 6
LOGARITHMS = {(log, "column") for log in ("log", "log2", "log10")}
# One unit is a sensible step where the quartiles lie about this many apart.
MIN_UNITS, MAX_UNITS = 0.75, 30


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
    for variable in model.variables:
        name = variable.name
        for fixed, where in settings_of(model.partners([name]), MAX_SETTINGS):
            start, steps = _steps(model, variable)
            design = model.design({name: [start, *steps.values()]} | fixed)
            for step, contrast in zip(steps, design[1:] - design[0], strict=True):
                if variable.levels and not contrast.any():
                    yield Ratio(name, step, where)
                elif np.isfinite(log := float(contrast @ model.weights[k])):
                    limits = _limits(log, contrast, uncertainty) if uncertainty else None
                    yield Ratio(name, step, where, log, limits)


def reference_of(model: PrintedModel, variable: Variable) -> float:
    """The first category that has no term of its own."""
    coded = {term.value for term in model.terms if (term.op, term.name) == ("level", variable.name)}
    return next((code for code in variable.steps if code not in coded), 0.0)


def _steps(model: PrintedModel, variable: Variable) -> tuple[float, dict[str, float]]:
    """The value to start from, and each value to go to under its words."""
    if variable.levels:
        start = reference_of(model, variable)
        codes = sorted(variable.steps, key=lambda code: code != start)
        return start, {variable.spelled(code): code for code in codes}
    low, high = next(
        (ends for ends in (variable.quartiles, variable.span) if ends[0] < ends[1]), variable.limits
    )
    factors = [term for term in model.terms if variable.name in term.columns]
    while any(factor.op == ":" for factor in factors):
        factors = [part for f in factors for part in (f.args if f.op == ":" else [f])]
    own = {
        tuple(node.op for node in factor.nodes())
        for factor in factors
        if variable.name in factor.columns and factor.op != "missing"
    }
    if len(own) == 1 and own <= LOGARITHMS and high > 0:
        return high, {"per doubling": 2 * high}
    is_line = own == {("column",)} and variable.kind == "number" and len(variable.steps) != 2
    if is_line and MIN_UNITS <= high - low <= MAX_UNITS:
        return low, {f"per 1 {variable.unit or 'unit'}": low + 1}
    return low, {f"{variable.spelled(high)} vs {variable.spelled(low)}": high}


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
