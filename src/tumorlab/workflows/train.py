"""The main job: audit, validate, fit, report."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from tumorlab.auditing.batches import with_batches
from tumorlab.auditing.patients import is_none
from tumorlab.auditing.results import finding_record
from tumorlab.errors import InputError, Option
from tumorlab.io.cohort import Cohort
from tumorlab.io.findings import Finding
from tumorlab.io.output import check_output_folder
from tumorlab.io.table import Table
from tumorlab.methods.catalogue import methods_of
from tumorlab.methods.settings import FitSettings
from tumorlab.options import Progress, TrainOptions
from tumorlab.options.declaration import takes
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.scoring.decision import judge
from tumorlab.validation.assessment import Assessment
from tumorlab.validation.baseline import baseline, size_for_development
from tumorlab.validation.checkpoints import resuming
from tumorlab.validation.drivers import drivers_in, validated_drivers
from tumorlab.validation.evaluation_columns import EvaluationColumns, read_evaluation_columns
from tumorlab.validation.external import external_results, frozen_predictions
from tumorlab.validation.fold import CVConfig
from tumorlab.validation.holdout import Holdout, holdout_values, set_aside
from tumorlab.validation.importance import importance_of
from tumorlab.validation.leaks import leak_warnings, leaks_in
from tumorlab.validation.results import Results, head_count
from tumorlab.validation.strata import leave_sites_out, side_results
from tumorlab.workflows.audit import cohort_of, read_cases
from tumorlab.workflows.fitting import train_cohort
from tumorlab.workflows.prediction_table import PredictionTable, labels_of
from tumorlab.workflows.provenance import command_for
from tumorlab.workflows.run import RUN_ENTRIES, Run

SIDE_REASONS = {
    "site": "names the site, which a model would learn in place of the disease",
    "holdout": "marks the holdout, and says nothing about a new patient",
    "comparator": "is the score that the model is compared with",
}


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
    out = options.out_path
    methods_of(options)
    if out:
        check_output_folder(out, RUN_ENTRIES, [data], overwrite=options.overwrite)
    # Without `out` nothing is written, and so no fold is kept to resume from.
    checkpoints = resuming(options.within) if out else nullcontext()
    with using_cores(options.jobs), checkpoints:
        with using_scheduler(options.scheduler):
            run = _study(read_cases(data, options), options, options.progress)
        run.results["command"] = command or command_for("train", {"DATA": data}, options)
        if out:
            run.save(out, overwrite=options.overwrite)
    return run


def _study(table: Table, options: TrainOptions, progress: Progress) -> Run:
    everyone = _audited(table, options, progress)
    cohort, holdout = everyone, None
    if options.holdout:
        cohort, holdout = set_aside(table, everyone, options.holdout)
        # The holdout's rows can hide a leak in the others from the audit of the whole file.
        if leaks := leaks_in(cohort, {table.require(name, "keep") for name in options.keep}):
            leaks = [replace(f, message=f"Outside the holdout, {f.message}") for f in leaks]
            everyone = _audited(table, options, progress, leaks)
            cohort, holdout = set_aside(table, everyone, options.holdout)
        cohort = with_batches(cohort)
        holdout = replace(holdout, cohort=with_batches(holdout.cohort))
    if stop := next((finding for finding in cohort.findings if finding.stops), None):
        raise InputError(f"{table.source}: {stop.message}")
    if options.no_validation:
        run = train_cohort(cohort, options, progress)
        run.results["drivers"] = drivers_in(run.model, run.cohort)
        return run
    # Read for everyone at once, so that the holdout has the same bands.
    all_sides = read_evaluation_columns(table, everyone, options)
    sides = all_sides.only(np.isin(everyone.rows, cohort.rows)) if holdout else all_sides
    sides.check_comparable(cohort)
    run = train_cohort(cohort, options, progress, wants_importance=True)
    run.results.update(_assessment(run, sides, holdout, options, progress))
    assert run.scored is not None
    run = replace(
        run, scored=replace(run.scored, labels=labels_of(table, cohort), encoder=options.encoder)
    )
    if holdout is None:
        return run
    return _with_holdout(
        run, table, holdout, all_sides.only(np.isin(everyone.rows, holdout.cohort.rows)), options
    )


def _audited(
    table: Table, options: TrainOptions, progress: Progress, leaks: Sequence[Finding] = ()
) -> Cohort:
    """The columns that the study is judged by are not predictors, unless --keep names them."""
    has_site = options.site is not None and not is_none(options.site, table)
    roles = (
        dict.fromkeys(holdout_values(table, options.holdout), "holdout")
        | {table.require(name, "compare"): "comparator" for name in options.compare}
        | ({table.require(options.site, "site"): "site"} if has_site else {})
    )
    spared = {table.find(name) for name in (*options.keep, options.target or table.target or "")}
    roles = {name: role for name, role in roles.items() if name not in spared}
    leaking = [name for finding in leaks for name in finding.columns]
    without = replace(options, drop=(*options.drop, *roles, *leaking))
    cohort = cohort_of(table, without, progress, methods_of(options), options.site)
    findings = [
        Finding(
            role,
            (name,),
            "dropped",
            t"{name!r} {SIDE_REASONS[role]}. It is left out; {Option('keep')} overrules that.",
        )
        for name, role in roles.items()
    ]
    return replace(cohort, findings=(*findings, *leaks, *cohort.findings))


def _assessment(
    run: Run,
    sides: EvaluationColumns,
    holdout: Holdout | None,
    options: TrainOptions,
    progress: Progress,
) -> Results:
    assert run.validation is not None
    cohort, saved = run.cohort, run.model.method
    whole = Assessment(cohort, run.validation.predictions[saved], options.seed, options.prevalence)
    found = whole.results() | side_results(whole, sides)
    plan = CVConfig(methods_of(options)[:1], Dataset.of_cohort(cohort), FitSettings.of(options))
    if sides.site:
        found["sites"]["left_out"] = leave_sites_out(whole, sides.site, plan, progress)
    importance, folds = importance_of(run.validation.losses), run.validation.folds[0]
    by_class = [
        each.get("metrics", run.results["methods"][saved]["metrics"]) for each in found["by_class"]
    ]
    return {
        "sample_size": size_for_development(cohort, [metrics["auroc"] for metrics in by_class]),
        "importance": {name: asdict(estimate) for name, estimate in importance.items()},
        "drivers": validated_drivers(importance, cohort, plan, folds, options.seed, progress),
        "baseline": baseline(
            cohort, sides.site, list(importance), holdout.cohort if holdout else None
        ),
    } | found


def _with_holdout(
    run: Run, table: Table, holdout: Holdout, sides: EvaluationColumns, options: TrainOptions
) -> Run:
    model, cohort = run.model, holdout.cohort
    place = {kind.name: j for j, kind in enumerate(cohort.predictors)}
    X = cohort.X.take([place[kind.name] for kind in model.predictors], axis=1)
    cohort = replace(cohort, predictors=model.predictors, X=X)
    scored = judge(model.scorer, model.rule, X).referring(model.plausible.judge(X)[1])
    predictions = frozen_predictions(model, cohort, scored)
    whole = Assessment(cohort, predictions, options.seed, options.prevalence)
    run.results["holdout"] = (
        {"entries": list(holdout.entries), "n_overlapping": holdout.n_overlapping}
        | head_count(cohort)
        | external_results(model, whole, sides)
    )
    run.results["findings"][:0] = map(finding_record, leak_warnings(cohort, "the holdout"))
    return replace(
        run, held_out=PredictionTable(cohort, predictions, labels=labels_of(table, cohort))
    )
