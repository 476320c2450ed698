"""The content of `results.json`, from which the summary and the report are written."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tumorlab.io.cohort import Cohort
from tumorlab.io.text import spelled
from tumorlab.resampling.splits import groups_by_class
from tumorlab.statistics.metrics import Performance, measure
from tumorlab.validation.nested import Validation

Results = dict[str, Any]
COMPARED = ("auroc", "accuracy", "sensitivity", "specificity", "log_loss")
PER_PATIENT = ("auroc", "accuracy", "sensitivity", "specificity", "log_loss")


def cohort_results(cohort: Cohort) -> Results:
    n_patients = groups_by_class(cohort.y, cohort.patients)
    return {
        "n_rows": len(cohort.y),
        "n_patients": cohort.n_patients,
        "positive": cohort.positive,
        "features": list(cohort.features),
        "findings": [asdict(f) | {"columns": list(f.columns)} for f in cohort.findings],
        "target": cohort.target,
        "patient_column": cohort.patient_column,
        "n_rows_read": cohort.n_rows_read,
        "classes": [
            {"label": spelled(label), "n_rows": int(n_rows), "n_patients": int(n)}
            for label, n_rows, n in zip(
                cohort.classes, np.bincount(cohort.y), n_patients, strict=True
            )
        ],
    }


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
            methods[name]["difference"] = {m: asdict(performance.minus(saved, m)) for m in COMPARED}
        if cohort.n_patients < len(cohort.y):
            by_patient = answers.per_patient(cohort.patients)
            if len(np.unique(by_patient.y)) == answers.n_classes:
                methods[name]["per_patient"] = _estimates(measure(by_patient, seed), PER_PATIENT)
        if (shares < 1).any():
            ranked = [j for j in np.argsort(-shares, kind="stable") if shares[j] > 0]
            methods[name]["selection"] = {
                cohort.predictors[j].name: float(shares[j]) for j in ranked
            }
    design = {"repeats": len(validation.folds), "folds": int(validation.folds.max()) + 1}
    return design, methods


def _estimates(performance: Performance, names: tuple[str, ...]) -> Results:
    return {name: asdict(performance.estimate(name)) for name in names}
