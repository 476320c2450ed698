"""The estimate is honest: noise scores at chance, and would not if a leak were put back."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, metric, numbers, visits
from sklearn.metrics import log_loss, recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

import tumorlab
from tumorlab.estimators import SPDTRS
from tumorlab.methods import MethodClassifier

# About three standard errors above 0.5 for these sizes.
CHANCE = 0.64


def noise(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(120, 3000)), rng.permutation(np.arange(120) % 2)


def auroc_of(frame, method, **options):
    return metric(tumorlab.train(frame, target="cancer", method=method, effort="quick", **options))[
        "value"
    ]


@pytest.mark.parametrize("method", ["spdtrs-pnn", "auto"])
def test_wide_noise_scores_at_chance(method):
    assert auroc_of(numbers(*noise(0)), method) < CHANCE


def test_wide_noise_does_not_when_columns_are_selected_before_the_folds():
    X, y = noise(0)
    assert auroc_of(numbers(SPDTRS().fit_transform(X, y), y), "pnn") > CHANCE


@pytest.mark.parametrize("method", ["pnn", "auto"])
def test_patients_with_near_identical_rows_score_at_chance(method):
    assert auroc_of(visits(120), method) < CHANCE


@pytest.mark.parametrize("method", ["pnn", "auto"])
def test_they_do_not_when_a_patients_rows_are_split(method):
    frame = visits(120)
    X, folds = frame.filter(like="x"), StratifiedKFold(3, shuffle=True, random_state=0)
    model = MethodClassifier(method, effort="quick")
    assert cross_val_score(model, X, frame.cancer, cv=folds, scoring="roc_auc").mean() > 0.9


def test_inner_folds_keep_patients_whole_too():
    run = tumorlab.train(visits(120), target="cancer", method="pnn", no_validation=True)
    # Calibration on leaky inner folds would be sure of itself.
    assert run.predict(visits(120, seed=1)).p_1.std() < 0.2


def test_exact_copies_without_any_identifier_score_at_chance():
    frame = visits(120, rows_each=1).drop(columns="patient")
    assert auroc_of(pd.concat([frame] * 3), "pnn") < CHANCE


def test_a_patients_score_does_not_depend_on_their_own_outcome(monkeypatch):
    from tumorlab.validation import nested

    monkeypatch.setattr(nested, "assign_folds", lambda y, *_: np.arange(len(y)) % 5)
    frame = clinic()
    flipped = frame.assign(diagnosis=frame.diagnosis.mask(frame.index % 10 == 0, "malignant"))
    before, after = (
        tumorlab.train(f, target="diagnosis", effort="quick").predictions for f in (frame, flipped)
    )
    answers = ["p_malignant", "prediction", "decision"]
    assert before[before.fold == 1][answers].equals(after[after.fold == 1][answers])
    assert not before[before.fold == 2][answers].equals(after[after.fold == 2][answers])


def test_results_can_be_recomputed_from_the_predictions():
    run = tumorlab.train(visits(signal=0.6), target="cancer", method="logistic")
    predictions = run.predictions
    assert predictions.groupby(["repeat", "patient"]).fold.nunique().max() == 1
    assert predictions.groupby("row").repeat.nunique().tolist() == [3] * 240
    by_repeat = [
        (
            roc_auc_score(r.outcome, r.p_1),
            log_loss(r.outcome, r.p_1),
            recall_score(r.outcome, r.prediction),
        )
        for _, r in predictions.groupby("repeat")
    ]
    reported = [metric(run, name)["value"] for name in ("auroc", "log_loss", "sensitivity")]
    np.testing.assert_allclose(reported, np.mean(by_repeat, axis=0))
    patients = predictions.groupby(["repeat", "patient"])[["outcome", "p_1"]].mean()
    expected = np.mean([roc_auc_score(r.outcome, r.p_1) for _, r in patients.groupby("repeat")])
    assert run.results["methods"]["logistic"]["per_patient"]["auroc"]["value"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("options", [{"effort": "quick"}, {"no_validation": True}])
def test_results_do_not_depend_on_the_number_of_jobs(options, tmp_path):
    for jobs in (1, 4):
        tumorlab.train(clinic(), target="diagnosis", jobs=jobs, out=tmp_path / str(jobs), **options)
    for file in (tmp_path / "1").glob("*.*"):
        assert file.read_bytes() == (tmp_path / "4" / file.name).read_bytes(), file.name


def test_the_seed_changes_the_folds_and_the_callers_random_state_is_left_alone():
    def global_state():
        return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002

    before = global_state()
    runs = [tumorlab.train(clinic(), target="diagnosis", effort="quick", seed=s) for s in (0, 1)]
    assert not runs[0].predictions.fold.equals(runs[1].predictions.fold)
    assert global_state() == before


def test_methods_are_compared_on_the_same_folds_and_leave_each_other_unchanged():
    both = tumorlab.train(clinic(), target="diagnosis", method=["pnn", "logistic"], effort="quick")
    alone = tumorlab.train(clinic(), target="diagnosis", method="logistic", effort="quick")
    other = both.results["methods"]["logistic"]
    assert (both.model.method, other["metrics"]) == (
        "pnn",
        alone.results["methods"]["logistic"]["metrics"],
    )
    difference, own = other["difference"]["auroc"], other["metrics"]["auroc"]
    assert difference["value"] == pytest.approx(own["value"] - metric(both)["value"])
    assert difference["high"] - difference["low"] < own["high"] - own["low"]


def test_the_smallest_cohort_allowed_gives_finite_results():
    run = tumorlab.train(visits(10, rows_each=2, signal=1), target="cancer")
    assert np.isfinite(run.predictions.p_1).all()
    assert metric(run)["low"] < metric(run)["high"]
