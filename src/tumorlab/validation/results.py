"""Each method's results, and the design of the validation that gave them."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.matrix import measured_in
from tumorlab.errors import InputError
from tumorlab.model.summary import feature_groups
from tumorlab.options import StudyOptions
from tumorlab.outcomes.base import Assessor
from tumorlab.results import Design, MethodResults, Partition, WithinBatches
from tumorlab.runtime.arrays import Ints
from tumorlab.statistics.bootstrap import resamples_for
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.nested import Validation

# A model that uses more of a matrix has selected nothing worth listing.
MAX_SELECTED = 200


def assessor_of(cohort: Cohort, predictions: CVPredictions, options: StudyOptions) -> Assessor:
    """The predictions are assessed free of any batch that is tied to the cohort's outcome."""
    if cohort.batches and predictions.has_contrast:
        predictions = replace(predictions, batches=cohort.batches.codes)
        if not predictions.weights.any():
            raise InputError(
                f"Among the rows of {cohort.source} that test the model, no level of "
                f"{cohort.batches.column!r} holds every class of {cohort.outcome.target!r}, so its "
                "effect cannot be told from the outcome's. Add such patients, or analyse classes "
                "that share a level.",
                "confounded",
                [cohort.batches.column],
            )
    prevalence = options.prevalence if predictions.has_contrast else None
    assessor = cohort.outcome.assessor()
    return assessor(cohort.outcome, predictions, cohort.patients, options.seed, prevalence)


def method_results(cohort: Cohort, own: Assessor, saved: Assessor | None = None) -> MethodResults:
    results = own.method_results(saved)
    if not cohort.batches or own.predictions.batches is None:
        return results
    counts = cohort.head_count(own.predictions.weights > 0)
    return replace(results, within=WithinBatches(column=cohort.batches.column, **counts))


def validated_methods(
    cohort: Cohort, validation: Validation, options: StudyOptions
) -> dict[str, MethodResults]:
    assessors = {n: assessor_of(cohort, p, options) for n, p in validation.predictions.items()}
    saved = next(iter(assessors.values()))
    return {
        name: _with_selection(
            method_results(cohort, own, None if own is saved else saved),
            cohort,
            validation.used[name],
        )
        for name, own in assessors.items()
    }


def design_of(cohort: Cohort, validation: Validation, inner_folds: int) -> Design:
    partitions = [
        Partition(repeat=repeat + 1, fold=fold + 1, **cohort.head_count(folds == fold))
        for repeat, folds in enumerate(validation.folds)
        for fold in range(folds.max() + 1)
    ]
    widening = next(iter(validation.predictions.values())).widening
    sizes = len(validation.folds), int(validation.folds.max()) + 1, inner_folds
    return Design(*sizes, widening, resamples_for(int(cohort.groups.max()) + 1), partitions)


def _with_selection(results: MethodResults, cohort: Cohort, used: list[Ints]) -> MethodResults:
    """Where folds leave predictors out: how often each is chosen, and how alike the choices are."""
    features = feature_groups(cohort.predictors)
    feature_of = np.empty(len(cohort.predictors), np.int64)
    for u, columns in enumerate(features.values()):
        feature_of[columns] = u
    chosen = np.array([np.bincount(feature_of[each], minlength=len(features)) > 0 for each in used])
    if chosen.all() or (len(measured_in(cohort)) and chosen.sum(axis=1).mean() > MAX_SELECTED):
        return results
    names, shares = list(features), chosen.mean(axis=0)
    ranked = [u for u in np.argsort(-shares, kind="stable") if shares[u] > 0]
    overlaps = [(a & b).sum() / max((a | b).sum(), 1) for a, b in combinations(chosen, 2)]
    selection = {names[u]: float(shares[u]) for u in ranked}
    return replace(results, selection=selection, selection_overlap=float(np.mean(overlaps)))
