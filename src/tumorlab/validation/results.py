"""The content of `results.json`, from which the summary and the report are written."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tumorlab.io.cohort import Cohort
from tumorlab.statistics.metrics import Performance, measure
from tumorlab.validation.nested import Validation

Results = dict[str, Any]
HEADLINE = ("auroc", "accuracy", "sensitivity", "specificity", "log_loss")


def validation_results(
    cohort: Cohort, validation: Validation, seed: int, prevalence: float | None
) -> tuple[Results, dict[str, Results]]:
    """The design of the validation, and each method's results."""
    performances = {name: measure(a, seed, prevalence) for name, a in validation.answers.items()}
    saved = next(iter(performances.values()))
    methods: dict[str, Results] = {}
    for name, performance in performances.items():
        answers, shares = validation.answers[name], validation.selected[name]
        methods[name] = {"metrics": _estimates(performance, tuple(performance.values))}
        if performance is not saved:
            methods[name]["difference"] = {m: asdict(performance.minus(saved, m)) for m in HEADLINE}
        if cohort.n_patients < len(cohort.y):
            by_patient = answers.per_patient(cohort.patients)
            if len(np.unique(by_patient.y)) == answers.n_classes:
                methods[name]["per_patient"] = _estimates(measure(by_patient, seed), HEADLINE)
        if (shares < 1).any():
            ranked = [j for j in np.argsort(-shares, kind="stable") if shares[j] > 0]
            methods[name]["selection"] = {
                cohort.predictors[j].name: float(shares[j]) for j in ranked
            }
    design = {"repeats": len(validation.folds), "folds": int(validation.folds.max()) + 1}
    return design, methods


def _estimates(performance: Performance, names: tuple[str, ...]) -> Results:
    return {name: asdict(performance.estimate(name)) for name in names}
