"""Each method's part of `results.json`, from which the summary and the report are written."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import combinations
from typing import Any

import numpy as np

from tumorlab.errors import InputError
from tumorlab.io.cohort import Cohort
from tumorlab.model.summary import feature_groups
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.statistics.bootstrap import resamples_for
from tumorlab.statistics.counting import n_distinct, patients_by_level
from tumorlab.statistics.metrics import CORE, Performance, measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.ranking import StratifiedRanking
from tumorlab.validation.nested import Validation

type Results = dict[str, Any]
# Where curves are read: false positive rates for the ROC curve, and recalls for precision.
RATES = np.linspace(0, 1, 401)
HEADLINE = ("auroc", "accuracy", "sensitivity", "specificity", "log_loss")


def validation_results(
    cohort: Cohort, validation: Validation, seed: int, prevalence: float | None
) -> tuple[Results, dict[str, Results]]:
    """The design of the validation, and each method's results."""
    performances = {
        name: measure(within_batches(cohort, predictions), seed, prevalence)
        for name, predictions in validation.predictions.items()
    }
    saved = next(iter(performances.values()))
    methods: dict[str, Results] = {}
    for name, performance in performances.items():
        methods[name] = method_results(cohort, performance)
        if performance is not saved:
            methods[name]["difference"] = {m: asdict(performance.minus(saved, m)) for m in HEADLINE}
            if len(cohort.classes) == 2:
                methods[name]["roc"] = mean_roc(performance.predictions, 1)
        methods[name] |= _selection(cohort, validation.used[name])
    design = {
        "repeats": len(validation.folds),
        "folds": int(validation.folds.max()) + 1,
        "widening": saved.predictions.widening,
        "resamples": resamples_for(int(cohort.groups.max()) + 1),
        "partitions": [
            {"repeat": repeat + 1, "fold": fold + 1} | head_count(cohort, folds == fold)
            for repeat, folds in enumerate(validation.folds)
            for fold in range(folds.max() + 1)
        ],
    }
    return design, methods


def within_batches(cohort: Cohort, predictions: CVPredictions) -> CVPredictions:
    """The cohort's answers, to be judged free of any batch that is tied to its outcome."""
    if cohort.batches is None or not predictions.has_contrast:
        return predictions
    predictions = replace(predictions, batches=cohort.batches.codes)
    if not predictions.weights.any():
        raise InputError(
            f"Among the rows of {cohort.source} that test the model, no level of "
            f"{cohort.batches.column!r} holds every class of {cohort.target!r}, so its effect "
            "cannot be told from the outcome's. Add such patients, or analyse classes that share "
            "a level."
        )
    return predictions


def method_results(cohort: Cohort, performance: Performance) -> Results:
    predictions = performance.predictions
    textbook = {name: performance.textbook(name) for name in performance.names}
    found = {
        "metrics": estimates(performance, performance.names),
        "textbook_intervals": {name: asdict(each) for name, each in textbook.items() if each},
    }
    if cohort.batches and predictions.batches is not None:
        pooled = replace(performance, predictions=replace(predictions, batches=None))
        found["within"] = {"column": cohort.batches.column} | head_count(
            cohort, predictions.weights > 0
        )
        found["pooled"] = estimates(pooled, CORE)
    if cohort.n_patients < len(cohort.y):
        by_patient = predictions.per_patient(cohort.patients)
        if by_patient.has_contrast and by_patient.weights.any():
            found["per_patient"] = estimates(replace(performance, predictions=by_patient), HEADLINE)
    return found


def estimates(performance: Performance, names: Iterable[str]) -> Results:
    return {name: asdict(performance.estimate(name)) for name in names}


def head_count(cohort: Cohort, rows: np.ndarray | slice = slice(None)) -> Results:
    y, patients, n_classes = cohort.y[rows], cohort.patients[rows], len(cohort.classes)
    return {
        "n_rows": len(y),
        "n_patients": n_distinct(patients),
        "rows_by_class": np.bincount(y, minlength=n_classes).tolist(),
        "patients_by_class": patients_by_level(y, patients, n_classes).tolist(),
    }


def _selection(cohort: Cohort, used: list[Ints]) -> Results:
    """Where folds leave predictors out: how often each is chosen, and how alike the choices are."""
    units = feature_groups(cohort.predictors)
    unit_of = np.empty(len(cohort.predictors), np.int64)
    for u, columns in enumerate(units.values()):
        unit_of[columns] = u
    chosen = np.array([np.bincount(unit_of[each], minlength=len(units)) > 0 for each in used])
    if chosen.all():
        return {}
    names, shares = list(units), chosen.mean(axis=0)
    ranked = [u for u in np.argsort(-shares, kind="stable") if shares[u] > 0]
    overlaps = [(a & b).sum() / max((a | b).sum(), 1) for a, b in combinations(chosen, 2)]
    return {
        "selection": {names[u]: float(shares[u]) for u in ranked},
        "selection_overlap": float(np.mean(overlaps)),
    }


def mean_roc(predictions: CVPredictions, k: int) -> list[float]:
    """Sensitivity for class k at each false positive rate in RATES, averaged over the repeats."""
    by_row = predictions.y == k, predictions.groups, predictions.weights
    rankings = (
        StratifiedRanking(p[:, k], *by_row, predictions.strata) for p in predictions.probabilities
    )
    return listed(np.mean([ranking.sensitivities(RATES) for ranking in rankings], axis=0))


def listed(values: Floats | list[float]) -> list[float]:
    return np.round(values, 6).tolist()
