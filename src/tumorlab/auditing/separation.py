"""Predictors that separate the outcomes, so that a regression has no finite estimate for them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import Option, format_value, listing
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Finding
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.printed import PrintedModel
from tumorlab.statistics.summaries import Inference


def separation(
    cohort: Cohort, model: PrintedModel | None, inference: Inference | None
) -> list[Finding]:
    """The likelihood says whether there is any. The levels that lack an outcome say where."""
    if not (model and inference and any(each.runaway for each in inference.uncertainties)):
        return []
    columns = {kind.name: cohort.X[:, j] for j, kind in enumerate(cohort.predictors)}
    is_needed = np.bincount(cohort.y, minlength=len(cohort.classes)) >= MIN_SHOWN
    is_needed[: model.link.n_idle_classes] = False
    lacking: dict[int, list[str]] = defaultdict(list)
    named: list[str] = []
    for words, names, rows in _groups(model, columns):
        if n_distinct(cohort.patients[rows]) >= MIN_SHOWN:
            is_absent = np.bincount(cohort.y[rows], minlength=len(is_needed)) == 0
            for k in np.flatnonzero(is_needed & is_absent).tolist():
                lacking[k].append(words)
                named += names
    runaway = [j for each in inference.uncertainties for j in each.runaway if model.is_whole]
    others = list(
        dict.fromkeys(n for j in runaway for n in model.terms[j].columns if n not in named)
    )
    causes = [
        f"the outcome is never {format_value(cohort.classes[k])!r} in "
        + listing(own, 8, quote=False)
        for k, own in lacking.items()
    ]
    if others:
        causes.append(f"some patients' outcome follows without error from {listing(others, 8)}")
    effect = (
        "rest on Firth's correction, and can even point the wrong way"
        if any(each.is_firth for each in inference.uncertainties)
        else "mean nothing"
    )
    message = (
        t"There is separation: {'; '.join(causes) or 'the predictors give some outcomes exactly'}. "
        t"These have no finite estimate, so their ratios and points {effect}. Check that they are "
        t"known beforehand. Then join a level to its neighbour, use fewer terms, or shrink them "
        t"with {Option('method', model.link.penalised)}."
    )
    return [Finding("separation", tuple(dict.fromkeys(named + others)), "reported", message)]


def _groups(
    model: PrintedModel, columns: Mapping[str, Floats]
) -> Iterator[tuple[str, tuple[str, ...], Mask]]:
    """Each set of rows that has a coefficient to itself, with its words and its columns."""
    coded = {term.name for term in model.terms if term.op in ("level", "column")}
    for each in model.variables:
        if each.name in coded and (each.levels or each.pair):
            for value in each.steps:
                rows = columns[each.name] == value
                yield f"{each.name} = {each.spelled(value)}", (each.name,), rows
    for term in (term for term in model.terms if term.args):
        is_known = ~np.isnan([columns[name] for name in term.columns]).any(axis=0)
        if np.isin((values := term(columns))[is_known], (0, 1)).all():
            yield str(term), term.columns, is_known & (values == 1)
            yield f"those without {term}", term.columns, is_known & (values == 0)
