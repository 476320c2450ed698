"""Simulated tables, and short ways to ask about them."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from tumorlab.methods.catalogue import METHODS
from tumorlab.options import DataOptions
from tumorlab.workflows import cohorts, reading

TABLE_METHODS = [
    name
    for name, method in METHODS.items()
    if "pixels" not in method.blocks and "classes" in method.outcomes
]


def clinic(n=160, seed=0):
    """Numbers, a skewed marker with gaps, a category and an identifier."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) < 0.4 * n)
    return pd.DataFrame(
        {
            "patient_id": [f"{i:03}" for i in range(n)],
            "age": rng.normal(58 + 6 * y, 9).round(),
            "size": np.abs(rng.normal(14 + 6 * y, 4)).round(1),
            "marker": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(6 + y, 1).round(2)),
            "margin": np.where(rng.random(n) < 0.2 + 0.5 * y, "spiculated", "smooth"),
            "diagnosis": np.where(y, "malignant", "benign"),
        }
    )


def numbers(X, y, **more):
    return pd.DataFrame(X).add_prefix("x").assign(cancer=y, **more)


def visits(n_patients=60, rows_each=4, n_columns=8, signal=0.0, seed=0):
    """Each patient's rows are nearly the same."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_patients) % 2)
    who = rng.permutation(np.repeat(np.arange(n_patients), rows_each))
    X = rng.normal(signal * y[:, None], 1, (n_patients, n_columns))[who]
    return numbers(X + rng.normal(0, 0.05, X.shape), y[who], patient=who)


def blobs(n=150, n_columns=5, n_classes=2, shift=1.5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % n_classes)
    return rng.normal(size=(n, n_columns)) + shift * np.eye(n_classes, n_columns)[y], y


def wdbc():
    X, is_benign = load_breast_cancer(return_X_y=True)
    return X, 1 - is_benign


def cohort_of(data, target="diagnosis", **options):
    options = DataOptions(target=target, **options)
    return cohorts.cohort_of(reading.read_cases(data, options), options)


def column(cohort, name):
    return cohort.X[:, [predictor.name for predictor in cohort.predictors].index(name)]


def found(cohort, kind):
    """The columns that findings of this kind name."""
    return {name for finding in cohort.findings if finding.kind == kind for name in finding.columns}


def message(cohort, kind):
    return next(finding.message for finding in cohort.findings if finding.kind == kind)


def metric(run, name="auroc", method=None):
    return run.results["methods"][method or run.results["saved_method"]]["metrics"][name]


def followed(n=400, seed=0, signal=1.0, competing=0.0):
    """Months to death or last contact. `status` is 0, 1, or 2 for another cause."""
    rng = np.random.default_rng(seed)
    age, size = rng.normal(60, 10, n).round(), rng.lognormal(3, 0.4, n).round(1)
    grade = rng.choice(["low", "high"], n)
    hazard = np.exp(signal * (1.5 * np.log(size / 20) + 0.8 * (grade == "high") - 0.4)) / 90
    other = rng.exponential(90 / competing, n) if competing else np.full(n, np.inf)
    ends = np.array([rng.uniform(24, 150, n), rng.exponential(1 / hazard), other])
    return pd.DataFrame(
        {
            "patient_id": [f"P{seed}-{i:04}" for i in range(n)],
            "age": age,
            "size": size,
            "grade": grade,
            "status": ends.argmin(axis=0),
            "months": ends.min(axis=0).round(1) + 0.1,
        }
    )
