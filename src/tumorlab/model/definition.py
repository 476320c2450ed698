"""A published equation, written down in TOML, as a model."""

import numpy as np

from tumorlab.errors import InputError, format_value, listing
from tumorlab.formulas.stated import read_term
from tumorlab.io.schema import ColumnType
from tumorlab.io.text import key_of
from tumorlab.io.toml import Section
from tumorlab.model.model import Model
from tumorlab.outcomes import read_stated
from tumorlab.results import CountsAndMetrics, Origin
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.terms import Expression, Terms

KEYS = ("source", "outcome", "cutoff", "columns", "terms")
OF_A_COLUMN = ("levels", "unit", "range", "missing")


def model_of(file: Section, versions: dict[str, str]) -> Model:
    stated = read_stated(file, KEYS)
    if not 0 < (cutoff := _cutoff(file)) < 1:
        raise file.fault(f"'cutoff' is a risk between 0 and 1, not {cutoff:g}.")
    columns = file.section("columns")
    kinds = {name: _column(name, columns.section(name)) for name in columns.entries}
    fills = {n: _fill(kinds[n], own) for n in kinds if "missing" in (own := columns.section(n))}
    weights = [_weights(part.section("terms"), kinds, fills) for part in stated.parts]
    terms = tuple(dict.fromkeys(term for own in weights for term in own))
    used = {name for term in terms for name in term.columns}
    if idle := [name for name in kinds if name not in used]:
        raise columns.fault(f"no term uses {listing(idle)}. Add its term, or remove the column.")
    if both := [name for name in stated.outcome.columns if name in kinds]:
        raise columns.fault(f"{listing(both)} is the outcome, and so no predictor.")
    matrix = np.array([[each.get(term, 0.0) for each in weights] for term in terms])
    linear = (
        Terms(tuple(kinds), terms, np.zeros(len(terms))),
        Affine(matrix, np.zeros(len(weights))),
    )
    return Model(
        method="equation",
        outcome=stated.outcome,
        predictors=tuple(kinds.values()),
        identifiers=(),
        prevalence=(),
        rule=stated.outcome.rule_at(cutoff),
        scorer=Chain((*linear, *stated.steps)),
        versions=versions,
        validation=CountsAndMetrics(n_rows=0, n_patients=0, metrics=None),
        summary=None,
        origin=Origin("equation", file.text("source") if "source" in file else ""),
    )


def _cutoff(file: Section) -> float:
    if "cutoff" not in file:
        raise file.fault(
            "'cutoff' is needed: the risk from which a patient counts as positive or high. If the "
            "paper names none, give the share of its patients who had the outcome."
        )
    return file.number("cutoff")


def _column(name: str, column: Section) -> ColumnType:
    column.allow(OF_A_COLUMN)
    if "levels" in column:
        column.allow(("levels", "missing"))
        levels = tuple(map(format_value, column.labels("levels")))
        if len(set(map(key_of, levels))) < max(len(levels), 2):
            raise column.fault("'levels' takes every category once, the reference among them.")
        return ColumnType(name, "category", levels)
    unit = key_of(column.text("unit")) if "unit" in column else ""
    if "range" not in column:
        return ColumnType(name, "number", unit=unit)
    ends = column.numbers("range")
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise column.fault("'range' takes the lowest value and the highest, as in [18, 90].")
    return ColumnType(name, "number", unit=unit, low=ends[0], high=ends[1])


def _fill(kind: ColumnType, column: Section) -> float:
    """What stands in for a missing value."""
    if kind.levels:
        if (level := format_value(column.label("missing"))) not in kind.levels:
            raise column.fault(
                f"'missing' is the level that a gap counts as: {listing(kind.levels)}."
            )
        return float(kind.levels.index(level))
    value = column.number("missing")
    if kind.low is not None and kind.high is not None and not kind.low <= value <= kind.high:
        raise column.fault("'missing' is the value that a gap counts as, and so within 'range'.")
    return value


def _weights(
    terms: Section, kinds: dict[str, ColumnType], fills: dict[str, float]
) -> dict[Expression, float]:
    weights: dict[Expression, float] = {}
    for text in terms.entries:
        values = terms.numbers(text)
        try:
            own = read_term(text, kinds, fills)
        except InputError as error:
            cause = str(error).partition(": ")[2].partition(", or read it as numbers")[0]
            raise terms.fault(f"{text!r} cannot be used: {cause.removesuffix('.')}.") from error
        if len(own) != len(values):
            raise terms.fault(f"{text!r} takes a coefficient for each of {listing(own, 12)}.")
        if twice := [term for term in own if term in weights]:
            raise terms.fault(f"{listing(twice)} has two coefficients.")
        weights |= zip(own, values, strict=True)
    if not weights:
        raise terms.fault("there is no term.")
    return weights
