"""The main job: audit, validate, fit, report."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.holdout import Holdout
from tumorlab.auditing.subsets import leak_warnings
from tumorlab.io.output import check_output_folder
from tumorlab.methods.catalogue import methods_of
from tumorlab.methods.declaration import Method
from tumorlab.methods.settings import FitSettings
from tumorlab.options import TrainOptions
from tumorlab.options.declaration import takes
from tumorlab.outcomes.base import Assessor
from tumorlab.results import HoldoutResults
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.validation.added_value import validated_added_value, with_base_model
from tumorlab.validation.baseline import baseline, predictors_of
from tumorlab.validation.checkpoints import resuming
from tumorlab.validation.drivers import drivers_in, validated_drivers
from tumorlab.validation.evaluation_columns import EvaluationColumns, read_evaluation_columns
from tumorlab.validation.external import external_results
from tumorlab.validation.fold import CVConfig
from tumorlab.validation.importance import importance_of
from tumorlab.validation.results import assessor_of
from tumorlab.validation.samples import with_samples
from tumorlab.validation.strata import leave_sites_out, stratified_results
from tumorlab.workflows.cohorts import training_cohorts
from tumorlab.workflows.fitting import train_cohort
from tumorlab.workflows.points import points_results
from tumorlab.workflows.prediction_table import PredictionTable
from tumorlab.workflows.provenance import command_for
from tumorlab.workflows.reading import read_cases
from tumorlab.workflows.run import RUN_ENTRIES, Run
from tumorlab.workflows.specification import specified, with_left_side


@takes(TrainOptions)
def train(data: Any, options: TrainOptions) -> Run:
    """Audit the data, estimate performance on unseen patients, and fit a model.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A table, or a folder of images.

    Returns
    -------
    Run
        The model, its results, tables and figures.
    """
    return run_study(data, options)


def run_study(data: Any, options: TrainOptions, command: str | None = None) -> Run:
    out, methods = options.out_path, methods_of(options)
    if out:
        check_output_folder(out, RUN_ENTRIES, [data, *options.with_], overwrite=options.overwrite)
    # Without `out` nothing is written, and so no fold is kept to resume from.
    with using_cores(options.jobs), resuming(options.within) if out else nullcontext():
        with using_scheduler(options.scheduler):
            run = _study(data, options, methods)
        # No command can name an estimator that was made in Python.
        if all(method.is_storable for method in methods):
            run = run.adding(command=command or command_for("train", {"DATA": data}, options))
        if out:
            run.save(out, overwrite=options.overwrite)
    return run


def _study(data: Any, options: TrainOptions, methods: list[Method]) -> Run:
    table = read_cases(data, options := with_left_side(options))
    options = specified(table, options)
    everyone, cohort, holdout = training_cohorts(table, options, methods)
    if options.no_validation:
        run = train_cohort(cohort, options)[0]
        return run.adding(drivers=drivers_in(run.model, run.cohort))
    cohort.outcome.check_options(options)
    # Read for everyone at once, so that the holdout has the same bands.
    everyones = read_evaluation_columns(table, everyone, options)
    columns = everyones.only(np.isin(everyone.rows, cohort.rows))
    columns.check_comparable(cohort)
    # The cohort has the genes, and the folds need the memory.
    table = replace(table, cells={n: c for n, c in table.cells.items() if n not in cohort.genes})
    run, validation = train_cohort(cohort, options, wants_importance=True)
    assert validation is not None
    cohort, importance = run.cohort, importance_of(validation.losses)
    whole = assessor_of(cohort, validation.predictions[run.model.method], options)
    config = CVConfig(methods[:1], cohort.dataset, FitSettings.of(options, cohort.outcome))
    found = stratified_results(cohort, whole, columns)
    if columns.site:
        left_out = leave_sites_out(cohort, columns.site, config, options)
        found["sites"] = replace(found["sites"], left_out=left_out)
    cutoff = run.model.rule.cutoff
    run = run.adding(
        **found,
        added_value=validated_added_value(cohort, whole, validation, config, cutoff, options),
        assessment=whole.assess_development(
            predictors_of(cohort, list(importance), config, run.typed_results.model.equation)
        ),
        importance=importance,
        points=points_results(run.model, cohort, validation.by_points, whole, options),
        drivers=validated_drivers(importance, cohort, config, validation.folds[0], options),
        baseline=baseline(
            cohort, columns.site, list(importance), holdout.cohort if holdout else None
        ),
    )
    scored = PredictionTable.of(data, table, cohort, whole, validation.folds)
    run = replace(run, scored=scored, encoder=options.encoder)
    if signature := run.typed_results.signature:
        signature, samples = with_samples(signature, cohort, whole.predictions, table)
        run = replace(run, samples=samples).adding(signature=signature)
    if holdout is None:
        return run
    columns = everyones.only(np.isin(everyone.rows, holdout.cohort.rows))
    return _with_holdout(
        run, holdout, columns, partial(PredictionTable.of, data, table), config, options
    )


def _with_holdout(
    run: Run,
    holdout: Holdout,
    columns: EvaluationColumns,
    tabled: Callable[[Cohort, Assessor], PredictionTable],
    config: CVConfig,
    options: TrainOptions,
) -> Run:
    model, cohort = run.model, holdout.cohort.with_predictors(run.model.predictors)
    is_impossible = model.plausible.outliers(cohort.X)[1]
    predictions = model.rule.apply(model.scorer, cohort.X).referring(is_impossible)
    part, whole = external_results(model, cohort, predictions, columns, options)
    if added := run.typed_results.added_value:
        candidates = holdout.cohort.with_predictors(run.cohort.predictors)
        part = with_base_model(part, candidates, whole, added, config, model.rule.cutoff, options)
    return replace(run, held_out=tabled(cohort, whole)).adding(
        holdout=HoldoutResults(
            **vars(part), entries=list(holdout.entries), n_overlapping=holdout.n_overlapping
        ),
        findings=[*leak_warnings(cohort, "the holdout"), *run.findings],
    )
