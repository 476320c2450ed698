"""Validating a frozen model on another cohort."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from tumorlab.auditing.batches import with_batches
from tumorlab.auditing.results import cohort_results, finding_record
from tumorlab.errors import InputError, Option, counted, format_value
from tumorlab.io.cohort import Cohort
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Finding
from tumorlab.io.output import check_output_folder
from tumorlab.model.file import load, model_path
from tumorlab.model.model import Model
from tumorlab.options import EvaluateOptions, Progress, StudyOptions
from tumorlab.options.declaration import takes
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.scoring.decision import Predictions
from tumorlab.statistics.bootstrap import resamples_for
from tumorlab.statistics.counting import n_distinct
from tumorlab.validation.assessment import Assessment
from tumorlab.validation.baseline import baseline
from tumorlab.validation.drivers import drivers_in
from tumorlab.validation.evaluation_columns import read_evaluation_columns
from tumorlab.validation.external import external_results, frozen_predictions
from tumorlab.validation.leaks import leak_warnings
from tumorlab.validation.new_cohort import cohort_for, images_for, with_missing_codes
from tumorlab.validation.new_outcome import outcome_for, refuse_inverted
from tumorlab.validation.results import Results
from tumorlab.validation.shift import overlap_with
from tumorlab.workflows.prediction_table import PredictionTable, labels_of
from tumorlab.workflows.provenance import command_for, model_results, versions
from tumorlab.workflows.run import REPORT_ENTRIES, Evaluation, Run


@takes(EvaluateOptions)
def evaluate(
    model: str | PathLike[str] | Model | Run, data: Any, options: EvaluateOptions
) -> Evaluation:
    """Validate a frozen model on another cohort, and fit nothing.

    The outcome's column and labels are those of the training data, unless `target` and `positive`
    say otherwise.

    Parameters
    ----------
    model : path, Model or Run
        A model, its file, or its run.
    data : path or pandas.DataFrame
        A table, or a folder of images.

    Returns
    -------
    Run
        The results, tables and figures.
    """
    if out := options.out_path:
        file = None if isinstance(model, Model | Run) else model_path(model)
        check_output_folder(out, REPORT_ENTRIES, [file, data], overwrite=options.overwrite)
    frozen = model.model if isinstance(model, Run) else model
    with using_cores(options.jobs):
        with using_scheduler(options.scheduler):
            evaluation = _evaluated(
                frozen if isinstance(frozen, Model) else load(frozen),
                data,
                options,
                options.progress,
            )
        evaluation.results["command"] = command_for(
            "evaluate", {"MODEL": model, "DATA": data}, options
        )
        if out:
            evaluation.save(out, overwrite=options.overwrite)
    return evaluation


def _evaluated(model: Model, data: Any, options: StudyOptions, progress: Progress) -> Evaluation:
    if len(model.classes) > 2 and (options.prevalence is not None or options.positive is not None):
        raise InputError(
            t"{Option('prevalence')} and {Option('positive')} need two classes, and the model has "
            t"{len(model.classes)}."
        )
    if options.patient_pattern and not model.imaging:
        raise InputError(t"{Option('patient_pattern')} is for images, and this model takes none.")
    table = model.read(data, options, [options.target or model.target])
    options = replace(options, target=options.target or table.target or model.target)
    outcome = outcome_for(model, table, options)
    outcome, images = images_for(model, table, outcome, options)
    scores = with_missing_codes(model, table, options).score_table(table, options, progress)
    cohort = cohort_for(model, table, outcome, scores, images, options)
    cohort, n_in_common = _without_training_rows(model, cohort)
    cohort = with_batches(cohort)
    sides, v, rows = (
        read_evaluation_columns(table, cohort, options),
        scores.predictions,
        cohort.rows,
    )
    sides.check_comparable(cohort)
    predictions = Predictions(v.probabilities[rows], v.predicted[rows], v.decided[rows], {})
    whole = Assessment(
        cohort, frozen_predictions(model, cohort, predictions), options.seed, options.prevalence
    )
    results: Results = _cohort_results(cohort) | {
        "saved_method": model.method,
        "development": model.validation,
        "model": model_results(model),
        "settings": {"seed": options.seed, "prevalence": options.prevalence},
        "resamples": resamples_for(int(cohort.groups.max()) + 1),
        "versions": versions(),
        "drivers": drivers_in(model, cohort),
        "baseline": baseline(cohort, sides.site, []),
    }
    results |= external_results(model, whole, sides)
    refuse_inverted(model, results, options, table.source)
    results["shift"]["n_rows_in_common"] = n_in_common
    results["findings"][:0] = map(finding_record, leak_warnings(cohort, "this cohort"))
    results["findings"].sort(key=lambda finding: finding["kind"] != "training_data")
    return Evaluation(
        model,
        results,
        PredictionTable(
            cohort, whole.predictions, labels=labels_of(table, cohort), encoder=options.encoder
        ),
    )


def _without_training_rows(model: Model, cohort: Cohort) -> tuple[Cohort, int | None]:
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


def _cohort_results(cohort: Cohort) -> Results:
    """The audit's keys, for a cohort that may lack the model's last classes."""
    n_present = cohort.y.max() + 1
    results = cohort_results(replace(cohort, classes=cohort.classes[:n_present]))
    absent = [
        {"label": format_value(c), "n_rows": 0, "n_patients": 0} for c in cohort.classes[n_present:]
    ]
    return results | {"positive": cohort.positive, "classes": results["classes"] + absent}
