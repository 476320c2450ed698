"""What the report needs to print a linear model, with no patient's value in it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.io.disclosure import MIN_SHOWN, coarse, coarse_range
from tumorlab.io.schema import ColumnType
from tumorlab.model.equation import Equation, equation_of
from tumorlab.model.gene_inputs import describe_genes
from tumorlab.model.model import Model
from tumorlab.runtime.arrays import Floats, known_mean, spread_evenly
from tumorlab.scoring.terms import Expression
from tumorlab.statistics.printed import MAX_TERMS_PRINTED, PrintedModel, Variable, two_values
from tumorlab.statistics.quantities import quantities_in, rewritten, thresholds_in

# A wider model keeps only the predictors of its largest terms.
MAX_TERMS, N_LARGEST = 300, 30
MAX_CELLS = 2_000_000
# A term is centred where zero lies this many of its ranges away, as for a year.
FAR_FROM_ZERO = 2


def printable(model: Model) -> Equation | None:
    """Nobody can enter an image's features, and an assessed score is no model."""
    is_apart = model.imaging or model.origin.is_score
    return None if is_apart else equation_of(model.scorer, model.predictors)


def printed(model: Model, cohort: Cohort) -> PrintedModel | None:
    """The horizons, the typical values and the quartiles are the cohort's."""
    equation = printable(model)
    if not (equation and equation.terms):
        return None
    places = {kind.name: j for j, kind in enumerate(cohort.predictors)}
    rows = spread_evenly(len(cohort.X), max(MAX_CELLS // len(model.predictors), 100))
    X = cohort.X[np.ix_(rows, [places[kind.name] for kind in model.predictors])]
    columns = dict(
        zip((k.heading for k in model.predictors), np.ascontiguousarray(X.T), strict=True)
    )
    values = np.array([term(columns) + np.zeros(len(X)) for term in equation.terms]).T
    values[~np.isfinite(values)] = np.nan
    middles = known_mean(values)
    values = np.where(np.isnan(values), middles, values)
    widths, centres = np.ptp(values, axis=0), np.zeros(len(middles))
    read = [set(term.columns) for term in equation.terms]
    if len(read) > MAX_TERMS:
        sizes = values.std(axis=0) * np.abs(equation.weights).max(axis=1)
        order = np.argsort(-sizes, kind="stable").tolist()
        names = {name for j in order[:N_LARGEST] for name in read[j]}
    else:
        order, names = list(range(len(read))), set().union(*read)
    if len(read) <= MAX_TERMS_PRINTED:
        is_far = (np.abs(values).min(axis=0) > FAR_FROM_ZERO * widths) & (widths > 0)
        centres[is_far] = coarse(middles, 5 * widths)[is_far]
    constants, link = equation.linked(cohort.outcome, centres, middles)
    if link is None:
        return None
    kept = [j for j in order if not read[j].isdisjoint(names)]
    in_order = dict.fromkeys(name for j in kept for name in equation.terms[j].columns)
    kinds = {kind.heading: kind.as_printed for kind in model.predictors}
    named = {kind.heading: kind.name for kind in model.predictors}
    missing: dict[str, Floats] = defaultdict(lambda: np.full((), np.nan))
    fills = [float(term(missing)) for term in equation.terms]
    largest = np.abs((values - centres)[:, :, None] * equation.weights).max()
    terms = [equation.terms[j] for j in kept]
    return PrintedModel(
        link,
        [
            _with_steps(
                _variable(kinds[name], columns[name]), cohort.X[:, places[named[name]]], terms
            )
            for name in in_order
        ],
        terms,
        centres[kept].tolist(),
        equation.weights[kept].T.tolist(),
        constants.tolist(),
        [fill if np.isfinite(fill) else None for fill in fills],
        6 + int(np.log10(max(largest, *np.abs(constants), 1))),
        [_quantity(each, columns, terms) for each in quantities_in(terms)],
        describe_genes(model.assay),
    )


def _quantity(
    quantity: Expression, columns: dict[str, Floats], terms: Sequence[Expression]
) -> Variable:
    values, leaf = quantity(columns), Expression("column", name=str(quantity))
    is_missing = np.isnan([columns[name] for name in quantity.columns]).any(axis=0)
    values = values[np.isfinite(values) & ~is_missing]
    terms = [rewritten(term, {quantity: leaf}.get) for term in terms]
    return _with_steps(_variable(ColumnType(leaf.name, "number"), values), values, terms)


def _with_steps(variable: Variable, values: Floats, terms: Sequence[Expression]) -> Variable:
    if variable.levels:
        return variable
    if variable.kind == "number" and (pair := two_values(values)):
        commonest = max(pair, key=lambda value: (values == value).sum())
        variable = replace(variable, typical=commonest, quartiles=pair, span=pair, pair=pair)
    return replace(variable, thresholds=thresholds_in(terms, variable.name))


def _variable(kind: ColumnType, values: Floats) -> Variable:
    values = np.sort(values[~np.isnan(values)])
    if kind.levels:
        commonest = np.bincount(values.astype(np.int64), minlength=1).argmax()
        return Variable(kind.name, kind.kind, float(commonest), kind.levels)
    limits = _limits(kind, values)
    is_whole = not (values % 1).any() and len(values) >= MIN_SHOWN
    if len(values) < 2 * MIN_SHOWN:
        found = np.linspace(*limits, 5)
    else:
        share = np.clip(MIN_SHOWN / len(values), 0.01, 0.25)
        found = np.quantile(values, (share, 0.25, 0.5, 0.75, 1 - share))
        # A rare value is still one end of a short scale.
        if is_whole and (found[0] == found[-1] or limits[1] - limits[0] == 1):
            found[[0, -1]] = limits
    spread = np.full(5, found[3] - found[1] or found[4] - found[0])
    # The low end of a skewed marker keeps a digit.
    found = coarse(found, np.minimum(spread, 10 * found) if limits[0] >= 0 else spread)
    found = np.clip(found.round() if is_whole else found, *limits)
    if is_whole:
        found = np.clip(found.round(), np.ceil(limits[0]), np.floor(limits[1]))
    low, first, middle, third, high = found.tolist()
    span = (low, high) if low < high else limits
    return Variable(
        kind.name, kind.kind, middle, (), kind.unit, (first, third), span, limits, is_whole
    )


def _limits(kind: ColumnType, values: Floats) -> tuple[float, float]:
    if kind.low is not None and kind.high is not None:
        return kind.low, kind.high
    ends: Sequence[Floats] = coarse_range(values[:, None]) if len(values) else [np.zeros(1)] * 2
    return float(ends[0][0]), float(ends[1][0])
