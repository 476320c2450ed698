"""Validating a frozen model on another cohort."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from tumorlab.assays.reading import match_genes
from tumorlab.auditing.batches import with_batches
from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.columns import audit_new_study
from tumorlab.auditing.images import with_images
from tumorlab.auditing.quality import traits_in
from tumorlab.auditing.subsets import leak_warnings
from tumorlab.errors import InputError, counted
from tumorlab.io.columns import missing_codes
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import imaging_of
from tumorlab.io.imaging import Imaging
from tumorlab.io.output import check_output_folder
from tumorlab.io.table import Table
from tumorlab.model.file import model_and_file
from tumorlab.model.model import Model
from tumorlab.model.printing import printed
from tumorlab.model.scores import Scores
from tumorlab.options import EvaluateOptions, silent
from tumorlab.options.declaration import takes
from tumorlab.results import CountsAndMetrics
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.statistics.bootstrap import resamples_for
from tumorlab.statistics.metrics import CORE, FROM_THE_CUTOFF, RATIOS
from tumorlab.validation.baseline import baseline
from tumorlab.validation.drivers import drivers_in
from tumorlab.validation.evaluation_columns import read_evaluation_columns
from tumorlab.validation.external import external_results, without_training_rows, without_unscored
from tumorlab.validation.updating import updated
from tumorlab.workflows.prediction_table import PredictionTable
from tumorlab.workflows.provenance import command_for, results_of
from tumorlab.workflows.reading import read_study, with_keys, without_keys
from tumorlab.workflows.run import REPORT_ENTRIES, UPDATE_ENTRIES, Run, refuse_other_models

AT_CUTOFF = (
    *CORE[1:],
    *FROM_THE_CUTOFF,
    *RATIOS,
    "referred",
    "missed",
    "accuracy_of_decided",
    "net_benefit",
)


@takes(EvaluateOptions)
def evaluate(model: str | PathLike[str] | Model | Run, data: Any, options: EvaluateOptions) -> Run:
    """Validate a frozen model on another cohort.

    The outcome's column and labels are those of the training data, unless `target` and `positive`
    say otherwise. Nothing is fitted, unless `update` asks for a recalibrated copy.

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
    frozen, file = model_and_file(model)
    if out := options.out_path:
        entries = UPDATE_ENTRIES if options.update else REPORT_ENTRIES
        check_output_folder(out, entries, [file, data, *options.with_], overwrite=options.overwrite)
        if options.update:
            refuse_other_models(out, frozen)
    command = command_for("evaluate", {"MODEL": model, "DATA": data}, options)
    with using_cores(options.jobs):
        with using_scheduler(options.scheduler):
            run = _evaluated(frozen, data, options, command)
        if out:
            run.save(out, overwrite=options.overwrite)
    return run


def _evaluated(model: Model, data: Any, options: EvaluateOptions, command: str) -> Run:
    model.outcome.check_options(options)
    model = model.as_asked(options) if options.cutoff else model
    table = model.read(data, options, [options.target or model.target])
    options = replace(options, target=options.target or table.target or model.target)
    cohort, scores = _scored_cohort(model, table, options)
    cohort, n_in_common = without_training_rows(model, cohort)
    cohort = with_batches(cohort)
    columns = read_evaluation_columns(table, cohort, options)
    columns.check_comparable(cohort)
    predictions = scores.predictions.only(cohort.rows)
    part, whole = external_results(model, cohort, predictions, columns, options)
    model.outcome.check_reading(
        part.metrics["auroc"], predictions.probabilities, cohort.dataset, options, table.source
    )
    findings = [*leak_warnings(cohort, "this cohort"), *cohort.findings]
    findings.sort(key=lambda finding: finding.kind != "training_data")
    part = replace(part, shift=part.shift and replace(part.shift, n_rows_in_common=n_in_common))
    results = replace(
        results_of(model, replace(cohort, findings=tuple(findings)), options),
        **vars(part),
        command=command,
        development=_development(model, options),
        origin=model.origin,
        resamples=resamples_for(int(cohort.groups.max()) + 1),
        drivers=drivers_in(model, cohort),
        baseline=baseline(cohort, columns.site, []),
    )
    scored = PredictionTable.of(data, table, cohort, whole)
    run = Run(model, results, cohort, scored, encoder=options.encoder)
    if not options.update:
        return run
    new, update = updated(model, cohort, whole, options)
    return replace(run, updated_model=new).adding(
        update=update, updated_equation=printed(new, cohort)
    )


def _development(model: Model, options: EvaluateOptions) -> CountsAndMetrics:
    """Figures at the model's own cut-off must not stand beside those at another."""
    then = model.development
    if then.metrics and options.cutoff:
        return replace(then, metrics={n: m for n, m in then.metrics.items() if n not in AT_CUTOFF})
    return then


def _scored_cohort(model: Model, table: Table, options: EvaluateOptions) -> tuple[Cohort, Scores]:
    """A model of lesions is assessed on outlined lesions alone."""
    targets, trained = model.outcome.read_again(table, options), model.imaging
    imaging = trained and imaging_of(table, options, trained)
    if imaging and trained and not trained.outline:
        imaging = Imaging(imaging.image)
    genes = match_genes(model.assay.genes, table).values() if model.assay else ()
    study = read_study(table, targets, imaging, options, genes)
    study = replace(study, assayed=model.assay.genes if model.assay else ())
    if trained and trained.outline and not (study.images and study.images.imaging.outline):
        raise InputError(
            f"The model scores outlined lesions, and too many rows of {table.source} have no "
            f"{trained.outline}. Complete them, or remove those rows.",
            "bad_values",
        )
    scores = _with_missing_codes(model, table, options).score_table(
        table, options, options.progress
    )
    is_unscored = np.isnan(scores.predictions.probabilities[:, 0])
    lack = "The equation needs a value that is missing, unreadable or impossible in"
    study = replace(study, targets=without_unscored(study.targets, is_unscored, lack, table))
    cohort = audit_new_study(
        study, model.predictors, scores.inputs.X, model.identifiers, without_keys(table, options)
    )
    if images := study.images:
        from tumorlab.imaging.measure import FeatureConfig, measure_cases

        # They were cached in scoring, so no image is decoded again.
        seen = measure_cases(images.cases, FeatureConfig((), images.imaging.outline), silent)
        cohort = with_images(cohort, images, seen.fingerprints)
    cohort = cohort.noting(*(f for f in scores.inputs.findings if f not in table.findings))
    traits = traits_in(table, cohort.rows, model.assay, options.decimal) if model.assay else {}
    cohort = replace(cohort, assay=model.assay, traits=traits)
    if n_flagged := sum(bool(scores.inputs.flags[row]) for row in cohort.rows):
        usual = "training data" if model.summary else "equation's patients"
        message = (
            f"{counted(n_flagged, 'row')} had a value that was missing, unreadable or unlike the "
            f"{usual}. All were scored; predict's flags name each value."
        )
        cohort = cohort.noting(Finding("flagged_rows", (), "reported", message))
    named = tuple(scores.inputs.identifiers)
    cohort = replace(cohort, features=tuple(model.features), identifiers=named)
    return with_keys(table, cohort), scores


def _with_missing_codes(model: Model, table: Table, options: EvaluateOptions) -> Model:
    if not options.missing:
        return model
    codes = missing_codes(table, options)
    predictors = tuple(
        replace(
            kind, missing=(*kind.missing, *codes[None], *codes.get(table.find(kind.name) or "", ()))
        )
        for kind in model.predictors
    )
    assay = model.assay and replace(model.assay, missing=model.assay.missing + codes[None])
    return replace(model, predictors=predictors, assay=assay)
