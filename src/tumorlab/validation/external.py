"""Assessing a frozen model on patients from elsewhere: a holdout, or another cohort."""

from dataclasses import replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import InputError, counted
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Finding
from tumorlab.io.table import Table
from tumorlab.model.model import Model
from tumorlab.options import StudyOptions
from tumorlab.outcomes.base import Assessor, Targets
from tumorlab.results import Part
from tumorlab.runtime.arrays import Mask
from tumorlab.scoring.decision import Predictions
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.evaluation_columns import EvaluationColumns
from tumorlab.validation.overlap import Overlap
from tumorlab.validation.results import assessor_of, method_results
from tumorlab.validation.shift import overlap_with, shift_results
from tumorlab.validation.strata import stratified_results

UPDATED_ON = "the data that the model was updated on"


def external_results(
    model: Model,
    cohort: Cohort,
    predictions: Predictions,
    columns: EvaluationColumns,
    options: StudyOptions,
) -> tuple[Part, Assessor]:
    """The cohort's predictors are the model's."""
    whole = assessor_of(
        cohort, CVPredictions.of(cohort.dataset, [(0, slice(None), predictions)]), options
    )
    part: Part = Part(
        methods={model.method: method_results(cohort, whole)},
        assessment=whole.assess_frozen(),
        shift=shift_results(model, cohort),
        **cohort.head_count(),
        **stratified_results(cohort, whole, columns),
    )
    return part, whole


def without_training_rows(model: Model, cohort: Cohort) -> tuple[Cohort, int | None]:
    """The patients whom the model surely has not seen, and about how many rows it has."""
    n_rows = 0
    for then in model.fitted_on:
        if overlap := overlap_with(then, cohort):
            data = "the model's training data" if then is model.summary else UPDATED_ON
            cohort, n_rows = _without(overlap, cohort, data), n_rows + overlap.n_rows
    return cohort, n_rows or None


def _without(overlap: Overlap, cohort: Cohort, data: str) -> Cohort:
    is_new = ~np.isin(cohort.groups, cohort.groups[overlap.suspects])
    shared = f"about {overlap.n_rows:,} of its {len(is_new):,} rows are in both"
    if n_distinct(cohort.patients[is_new]) < MIN_SHOWN:
        message = (
            f"This cohort looks like {data}: {shared}. The results are too "
            "good, and are no external validation. Evaluate on patients whom the model has not "
            "seen."
        )
        finding = Finding("training_data", (), "reported", message)
    else:
        message = (
            f"Part of this cohort looks like {data}: {shared}. Every patient "
            f"who may be one of those was left out ({counted((~is_new).sum(), 'row')}), and the "
            f"results are for the other {counted(is_new.sum(), 'row')}. To lose no new patient, "
            "remove the training patients from the file."
        )
        finding, cohort = Finding("training_data", (), "excluded", message), cohort.only(is_new)
    return replace(cohort, findings=(finding, *cohort.findings))


def without_unscored(targets: Targets, is_unscored: Mask, lack: str, table: Table) -> Targets:
    """`lack` says what is wrong with those rows, and runs on into their number."""
    is_lost = is_unscored & (targets.y >= 0)
    if not is_lost.any():
        return targets
    n_rows, rows = len(targets.rows), np.flatnonzero(is_lost)
    if n_rows - len(rows) < MIN_SHOWN:
        raise InputError(
            f"{lack} {len(rows):,} of the {counted(n_rows, 'row')} of {table.source}, which leaves "
            f"too few. Complete them ({table.name_rows(rows)}).",
            "too_few",
        )
    message = (
        f"{lack} {len(rows):,} of {counted(n_rows, 'row')} ({len(rows) / n_rows:.0%}), which were "
        "left out. If the gaps depend on the outcome, the results do not hold for all the patients."
    )
    finding = Finding("missing_score", (), "excluded", message)
    return replace(
        targets, y=np.where(is_lost, -1, targets.y), findings=(*targets.findings, finding)
    )
