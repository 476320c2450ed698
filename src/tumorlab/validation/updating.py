"""Recalibrating a frozen model to another cohort, and how the result does on unseen patients."""

from dataclasses import replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import InputError, Option
from tumorlab.model.coefficients import coefficients_of
from tumorlab.model.model import Model
from tumorlab.options import EvaluateOptions
from tumorlab.outcomes.base import Assessor, Recalibrator
from tumorlab.resampling.splits import MIN_PATIENTS, assign_folds
from tumorlab.results import Counts, CountsAndMetrics, Update, UpdateResults
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.compose import Chain, steps_of
from tumorlab.scoring.decision import Rule
from tumorlab.statistics.counting import patients_by_level
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.results import assessor_of, method_results
from tumorlab.validation.shift import imprint_of

N_FOLDS = 5


def updated(
    model: Model, cohort: Cohort, frozen: Assessor, options: EvaluateOptions
) -> tuple[Model, UpdateResults]:
    """The cohort's predictors are the model's, and `frozen` assesses the model as it was."""
    assert options.update
    if any(f.kind == "training_data" and f.action == "reported" for f in cohort.findings):
        raise InputError(
            t"{cohort.source} looks like patients that the model was fitted on, so no estimate of "
            t"an update there would be honest. Give new patients, or drop {Option('update')}.",
            "bad_values",
        )
    has_slope, everyone = options.update == "slope", np.ones(len(cohort.y), bool)
    fitter = cohort.outcome.recalibrator(model.scorer, cohort.dataset, model.prevalence, options)
    step, lines = fitter.fit(everyone, has_slope=has_slope)
    if flat := [line for line in lines if not line.slope > 0]:
        raise InputError(
            t"In {cohort.source}, the calibration slope is {flat[0].slope:.2f} "
            t"({flat[0].of.lower()}), so a new slope would turn the model's ranking round. Give "
            t"{Option('update', 'intercept')}, or train a new model.",
            "bad_values",
        )
    folds = _folds(cohort, options.seed)
    predictions, held_out = _cross_validated(fitter, model.rule, cohort, folds, has_slope)
    whole = assessor_of(cohort, predictions, options)
    found = method_results(cohort, whole)
    update = Update(
        n_rows=len(cohort.y),
        n_patients=cohort.n_patients,
        metrics=found.metrics | cohort.outcome.calibration_of(whole),
        kind=options.update,
        folds=int(folds.max()) + 1,
        lines=lines,
    )
    counts = {name: getattr(model.development, name) for name in ("n_rows", "n_patients")}
    new = replace(
        model,
        outcome=model.outcome.at_horizons(options),
        scorer=Chain((*steps_of(fitter.head), *steps_of(step))),
        rule=fitter.rule(model.rule, step, held_out, everyone),
        prevalence=fitter.prevalence(everyone)
        or tuple(cohort.dataset.one_hot().mean(axis=0).tolist()),
        validation=CountsAndMetrics(
            n_rows=update.n_rows, n_patients=update.n_patients, metrics=found.metrics
        ),
        origin=replace(
            model.origin, development=Counts(**counts), updates=(*model.origin.updates, update)
        ),
        imprints=(*model.imprints, imprint_of(cohort)),
    )
    return new, UpdateResults(
        **vars(update),
        rule=new.rule,
        coefficients=coefficients_of(new),
        prevalence=fitter.prevalence(everyone),
        before=cohort.outcome.calibration_of(frozen),
    )


def _folds(cohort: Cohort, seed: int) -> Ints:
    """A class of too few patients, such as the censored, is dealt out with the commonest."""
    sizes = patients_by_level(cohort.y, cohort.groups, len(cohort.classes))
    strata = np.where(sizes[cohort.y] >= MIN_PATIENTS, cohort.y, sizes.argmax())
    return assign_folds(np.unique(strata, return_inverse=True)[1], cohort.groups, N_FOLDS, seed)


def _cross_validated(
    fitter: Recalibrator, old: Rule, cohort: Cohort, folds: Ints, has_slope: bool
) -> tuple[CVPredictions, Floats]:
    """Each fold's line and rule are fitted on the others. Gives the held-out scores too."""
    parts, held_out = [], np.empty((len(folds), old.n_scores))
    for is_held in (folds == fold for fold in range(folds.max() + 1)):
        step = fitter.fit(~is_held, has_slope=has_slope)[0]
        scores = step(fitter.scores)
        rule = fitter.rule(old, step, scores[~is_held], ~is_held)
        parts.append((0, is_held, rule.apply(step, fitter.scores[is_held])))
        held_out[is_held] = scores[is_held]
    return CVPredictions.of(cohort.dataset, parts, len(parts)), held_out
