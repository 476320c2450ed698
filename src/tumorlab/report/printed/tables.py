"""The tables of a linear model's coefficients, ratios, tests and points."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from tumorlab.exhibits.cells import METRIC_NAMES, Cell, count, shown, with_interval
from tumorlab.exhibits.table import Table, Tables
from tumorlab.report.printed.equation import baseline_table, equation_tables
from tumorlab.report.wording import reporter_of
from tumorlab.results import ModelResults, PointsResults, Results
from tumorlab.statistics.points import Item
from tumorlab.statistics.printed import PrintedModel, Variable
from tumorlab.statistics.ratios import Ratio, ratios_of
from tumorlab.statistics.summaries import Inference, Uncertainty

N_COEFFICIENTS_SHOWN = 60
PARTS = {"all": "All its terms", "non-linear": "Non-linearity", "interactions": "Interactions"}
COMPARED = ("auroc", "c_index", "log_loss", "brier", "ipa", "oe_ratio", "calibration_slope")


def printed_tables(results: Results) -> Tables:
    if not (model := results.model.equation):
        return
    yield from equation_tables(model)
    if updated := results.updated_equation:
        yield "updated_baseline", baseline_table(updated, "The updated baseline.")
    yield "coefficients", _coefficients(results.model, model)
    yield "ratios", _ratios(model, results.model.inference, reporter_of(results).doubts_on_ratios())
    if inference := results.model.inference:
        yield "predictor_tests", _tests(model, inference)
    if results.points:
        yield from _points(results, results.points, model)


def uncertainty_of(inference: Inference | None, k: int) -> Uncertainty | None:
    return next(iter(inference.uncertainties[k:]), None) if inference else None


def ratio_cell(ratio: Ratio) -> Cell:
    if ratio.log is None:
        return Cell("1 (reference)", 1.0)
    logs = np.clip([ratio.log, *(ratio.limits or ())], -700, 700)
    value, *limits = values = np.exp(logs).tolist()
    # Enough places to tell the ratio, its limits and 1 apart.
    places = next((n for n in (2, 3) if len({round(x, n) for x in [1, *values]}) > len(values)), 3)
    places = max(places, 3 * (np.abs(logs).max() < 0.05))
    texts = [_ratio_text(x, places) for x in values]
    if not limits:
        return Cell(texts[0], value)
    return Cell("{} ({} to {})".format(*texts), value, low=limits[0], high=limits[1])


def _ratio_text(ratio: float, places: int) -> str:
    if ratio < 0.001:
        return "<0.001"
    if ratio > 10_000:
        return ">10,000"
    return f"{ratio:,.{3 if ratio < 0.1 else places if ratio < 100 else 0}f}"


def _plain(value: float, n_digits: int) -> Cell:
    """With no exponent, unless its zeros could not be counted."""
    if value and not 1e-9 <= abs(value) < 1e12:
        return shown(value, f".{n_digits}g")
    return Cell(np.format_float_positional(value, n_digits, fractional=False, trim="-"), value)


def _risk_cell(risk: float) -> Cell:
    if risk < 0.001:
        return Cell("<0.1%", risk)
    return Cell(">99.9%" if risk > 0.999 else f"{risk:.1%}", risk)


def p_cell(p: float | None) -> Cell:
    if p is None:
        return Cell("–", None)
    return Cell("<0.001" if p < 0.001 else f"{p:.3f}", p)


def _without_blanks(caption: str, header: Sequence[str], rows: list[list[str]], most: int) -> Table:
    """A column in which no row has anything is left out."""
    used = [j for j in range(len(header)) if any(row[j] not in ("", "–") for row in rows)]
    return Table(caption, [header[j] for j in used], [[row[j] for j in used] for row in rows], most)


def _coefficients(about: ModelResults, model: PrintedModel) -> Table:
    n_intercepts = len(about.coefficients) // len(model.weights) - len(model.if_missing)
    # The table of what to enter has these, unless the model is wide.
    fills = cycle([None] * n_intercepts + ([None] if model.is_whole else model.if_missing))
    rows: list[list[str]] = [
        [
            *(each.term, each.outcome, _plain(each.estimate, model.n_digits)),
            Cell("–", None) if each.se is None else _plain(each.se, 3),
            p_cell(each.p),
            Cell("–", None) if fill is None else shown(fill, ".6g"),
        ]
        for each, fill in zip(about.coefficients, fills, strict=False)
    ]
    caption = "Coefficients, with no term centred."
    if any(node.op == "rcs" for term in model.terms for node in term.nodes()):
        caption += " Primes number the bends of a spline."
    n_shown = N_COEFFICIENTS_SHOWN
    if not model.is_whole:
        ranks = {term: rank for rank, term in enumerate(["intercept", *map(str, model.terms)])}
        rows.sort(key=lambda row: ranks.get(row[0], len(ranks)))
        n_shown = sum(row[0] in ranks for row in rows)
        caption += " Those that move the risk most come first."
    header = ["Term", "Outcome", "Coefficient", "Standard error", "p", "Term if missing"]
    return _without_blanks(caption, header, rows, n_shown)


def _ratios(model: PrintedModel, inference: Inference | None, doubts: list[str]) -> Table:
    subjects = model.link.subjects
    rows: list[list[str]] = [
        [ratio.name, ratio.step, ratio.where, subject * (len(subjects) > 1), ratio_cell(ratio)]
        for k, subject in enumerate(subjects)
        for ratio in ratios_of(model, k, uncertainty_of(inference, k))
    ]
    header = ["Predictor", "Comparison", "Where", "Outcome", model.link.ratio]
    caption = " ".join([describe_ratios(model, inference), *doubts])
    return _without_blanks(caption, header, rows, 60)


def describe_ratios(model: PrintedModel, inference: Inference | None, k: int | None = None) -> str:
    subjects = model.link.subjects
    about = f" of {subjects[k or 0]}" * (k is not None or len(subjects) == 1)
    return (
        f"{model.link.ratio}s{about}{', with 95% intervals' * bool(inference)}"
        f"{', for the largest terms' * (not model.is_whole)}."
    )


def _tests(model: PrintedModel, inference: Inference) -> Table:
    overall = inference.overall
    rows = [
        [
            each.column,
            PARTS[each.part],
            shown(each.statistic, ".2f"),
            count(each.df),
            p_cell(each.p),
        ]
        for each in inference.tests
    ]
    figures = shown(overall.statistic, ".2f"), count(overall.df), p_cell(overall.p)
    rows.append(["The whole model", overall.test[0].upper() + overall.test[1:], *figures])
    about = f" for {model.link.subjects[0]}" * (model.link.has_one_event and len(model.weights) > 1)
    caption = f"Tests of each predictor{about}, given the others."
    return Table(caption, ["Predictor", "Test of", "Chi-square", "df", "p"], rows)


def _points(results: Results, points: PointsResults, model: PrintedModel) -> Tables:
    variables, score = {each.name: each for each in model.variables}, points.score
    rows = [
        [item.name, band, count(n)]
        for item in sorted(score.items, key=lambda item: list(variables).index(item.name))
        for band, n in zip(
            [*_bands(item, variables[item.name]), "missing"],
            [*item.points, item.if_missing],
            strict=True,
        )
    ]
    header = ["Predictor", "Value", "Points"]
    yield "points", Table("The points score.", header, rows, len(rows))
    rows = [
        [count(total), *map(_risk_cell, risks)]
        for total, risks in enumerate(points.risks, score.usual[0])
    ]
    header = ["Total points", *model.link.headings]
    yield "points_risks", Table("The risk for each total.", header, rows, len(rows))
    rows = [
        [
            METRIC_NAMES[name],
            *(with_interval(metrics[name], name) for metrics in (results.metrics, points.metrics)),
            with_interval(points.difference[name], name, signed=True)
            if name in points.difference
            else "",
        ]
        for name in COMPARED
        if name in points.metrics
    ]
    caption = "The points score on unseen patients, with 95% intervals. Differences are paired."
    header = ["Measure", "Equation", "Points score", "Score minus equation"]
    yield "points_performance", Table(caption, header, rows)


def _bands(item: Item, variable: Variable) -> Iterator[str]:
    if variable.levels:
        yield from variable.levels
        return
    if variable.pair and len(item.points) == 2:
        yield from map(variable.spelled, variable.pair)
        return
    spelled, (lowest, highest) = variable.spelled, variable.limits
    for start, end in zip([None, *item.cuts], [*item.cuts, None], strict=True):
        if start is None:
            is_lone = end is not None and variable.is_whole and end - 1 == lowest
            yield "any" if end is None else spelled(lowest) if is_lone else f"under {spelled(end)}"
        elif end is None:
            yield spelled(start) + " or more" * (start < highest)
        elif variable.is_whole:
            yield " to ".join(dict.fromkeys(map(spelled, (start, end - 1))))
        else:
            yield f"{spelled(start)} to under {spelled(end)}"
