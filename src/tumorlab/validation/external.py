"""Assessing a frozen model on patients from elsewhere: a holdout, or another cohort."""

from dataclasses import replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import counted
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Finding
from tumorlab.model.model import Model
from tumorlab.options import StudyOptions
from tumorlab.outcomes.base import Assessor
from tumorlab.results import Part
from tumorlab.scoring.decision import Predictions
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.evaluation_columns import EvaluationColumns
from tumorlab.validation.results import assessor_of, method_results
from tumorlab.validation.shift import overlap_with, shift_results
from tumorlab.validation.strata import stratified_results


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
    overlap = overlap_with(model, cohort)
    if overlap is None:
        return cohort, None
    is_new = ~np.isin(cohort.groups, cohort.groups[overlap.suspects])
    shared = f"about {overlap.n_rows:,} of its {len(is_new):,} rows are in both"
    if n_distinct(cohort.patients[is_new]) < MIN_SHOWN:
        message = (
            f"This cohort looks like the model's training data: {shared}. The results are too "
            "good, and are no external validation. Evaluate on patients whom the model has not "
            "seen."
        )
        finding = Finding("training_data", (), "reported", message)
    else:
        message = (
            f"Part of this cohort looks like the model's training data: {shared}. Every patient "
            f"who may be one of those was left out ({counted((~is_new).sum(), 'row')}), and the "
            f"results are for the other {counted(is_new.sum(), 'row')}. To lose no new patient, "
            "remove the training patients from the file."
        )
        finding, cohort = Finding("training_data", (), "excluded", message), cohort.only(is_new)
    return replace(cohort, findings=(finding, *cohort.findings)), overlap.n_rows
