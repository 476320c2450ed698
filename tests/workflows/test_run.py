"""What a person finds in Python: the names, a run's parts, and their own estimators."""

import json
from dataclasses import FrozenInstanceError
from html import unescape

import numpy as np
import pandas as pd
import pytest
from cohorts import blobs, clinic, numbers, visits
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import tumorlab
from tumorlab.results import Results

QUICK = {"target": "diagnosis", "method": "logistic", "effort": "quick"}


def test_dir_lists_what_is_public(clinic_run):
    assert {"train", "predict", "load", "Run", "Model", "InputError"} <= set(dir(tumorlab))
    assert all(getattr(tumorlab, name).__doc__ for name in tumorlab.__all__)
    assert isinstance(clinic_run, tumorlab.Run) and isinstance(clinic_run.model, tumorlab.Model)
    assert isinstance(tumorlab.evaluate(clinic_run, clinic(seed=1)), tumorlab.Run)


def test_a_run_holds_what_its_folder_does(tmp_path):
    frame = clinic(300).assign(wave=[1, 1, 2] * 100)
    run = tumorlab.train(frame, **QUICK, holdout={"wave": 2}, compare="size", out=tmp_path)
    assert run.results == json.loads((tmp_path / "results.json").read_text("utf-8"))
    assert set(run.tables) == {path.stem for path in tmp_path.glob("tables/*")}
    for name in ("performance", "cutoffs", "holdout_calibration"):
        written = pd.read_csv(tmp_path / f"tables/{name}.csv")
        pd.testing.assert_frame_equal(run.tables[name], written, check_dtype=False)
    assert set(run.figures) == {path.stem for path in tmp_path.glob("figures/*")}
    assert isinstance(run.figures["roc"], Figure)
    assert run.figures["roc"].axes[0].get_ylabel() == "Sensitivity"
    assert (tmp_path / "report.html").read_text("utf-8") in unescape(run._repr_html_())
    assert "--" not in str(run) + json.dumps(run.results["findings"])

    typed = run.typed_results
    assert Results.from_dict(run.results).to_dict() == run.results
    assert (
        typed.holdout.metrics["auroc"].low
        == (run.results["holdout"]["methods"]["logistic"]["metrics"]["auroc"]["low"])
    )
    with pytest.raises(FrozenInstanceError):
        typed.n_rows = 0


def test_a_name_in_a_notebook_stays_text():
    name = '"></iframe><script>'
    run = tumorlab.train(clinic().rename(columns={"age": name}), **QUICK)
    assert run._repr_html_().count("<") == 2


def test_predictions_keep_the_frames_index():
    frame = clinic().sample(frac=1, random_state=0).set_index("patient_id", drop=False)
    frame.loc[frame.index[[0, 7]], "diagnosis"] = None
    run = tumorlab.train(frame, **QUICK | {"effort": "normal"})
    new = frame.assign(size=frame["size"] + 0.05, age=frame.age + 1).iloc[:90]
    for each in (run, tumorlab.evaluate(run, new)):
        scores = each.predictions
        assert (scores.index == scores.patient).all()
        assert (frame.diagnosis[scores.index] == scores.outcome).all()


def test_without_validation_there_is_no_report():
    run = tumorlab.train(clinic(), **QUICK, no_validation=True)
    assert (run.tables, run.figures, run.metrics, run._repr_html_()) == ({}, {}, {}, None)


def test_estimators_run_on_the_same_folds(clinic_run, tmp_path):
    rivals = [LogisticRegression(), LogisticRegression(fit_intercept=False), LinearSVC()]
    run = tumorlab.train(clinic(), **QUICK | {"method": ["logistic", *rivals]}, out=tmp_path)
    methods = run.typed_results.methods
    assert list(methods) == [
        "logistic",
        "LogisticRegression",
        "LogisticRegression (2)",
        "LinearSVC",
    ]
    assert run.predictions.equals(clinic_run.predictions)
    assert all(abs(each.difference["auroc"].value) < 0.03 for each in [*methods.values()][1:])
    assert not hasattr(rivals[0], "coef_")
    assert tumorlab.load(tmp_path).method == "logistic"


def test_an_estimator_ranks_as_it_does_by_hand(tmp_path):
    X, y = blobs(200)
    forest, frame = RandomForestClassifier(10), numbers(X, y)
    options = {"target": "cancer", "effort": "quick"}
    run = tumorlab.train(frame, method=LogisticRegression(), **options, out=tmp_path)
    for _, fold in run.predictions.groupby("fold"):
        rest = np.setdiff1d(np.arange(200), fold.index)
        scaled = (X - X[rest].mean(axis=0)) / X[rest].std(axis=0)
        risks = LogisticRegression().fit(scaled[rest], y[rest]).predict_proba(scaled[fold.index])
        assert roc_auc_score(fold.outcome, fold.p_1) == roc_auc_score(fold.outcome, risks[:, 1])
    assert len(run.predict(frame)) == 200
    assert "is not saved" in " ".join(str(run).split())
    assert (tmp_path / "report.html").exists() and not (tmp_path / "model.tumorlab").exists()
    with pytest.raises(tumorlab.InputError, match="holds no code"):
        run.model.save(tmp_path / "model.tumorlab")
    first, second = (tumorlab.train(frame, method=forest, **options, jobs=n) for n in (1, 2))
    assert first.predictions.equals(second.predictions)


def test_an_estimator_cannot_memorise_a_patient():
    frame, nearest = visits(120), KNeighborsClassifier(1)
    run = tumorlab.train(frame, target="cancer", method=nearest, effort="quick")
    assert run.metrics["auroc"].value < 0.65
    X, y = frame.filter(regex="^x"), frame.cancer
    assert nearest.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.85


@pytest.mark.parametrize("method", [LinearRegression(), LogisticRegression, 3])
def test_what_is_no_classifier_is_refused(method):
    with pytest.raises(tumorlab.InputError, match="scikit-learn classifier"):
        tumorlab.train(clinic(), target="diagnosis", method=method)


def test_estimators_can_be_named_and_can_search_by_patient():
    search = GridSearchCV(LinearSVC(), {"tol": [1e-3, 1e-4]}, cv=GroupKFold(3))
    run = tumorlab.train(clinic(), **QUICK | {"method": {"ours": "logistic", "mine": search}})
    assert run.tables["methods"].Method.tolist() == ["logistic", "mine"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": ["logistic", MultinomialNB()]}, "MultinomialNB could not be fitted"),
        ({"method": LogisticRegression(class_weight={0: 1, 1: 3})}, "class_weight by label"),
        ({"patient": clinic().patient_id}, "not this Series"),
        ({"holdout": clinic().age > 70}, "not this Series"),
        ({"drop": {"age": True}}, "not this dict"),
        ({"encoder": False}, "not this bool"),
        ({"out": 3}, "takes a path"),
        ({"progress": True}, "takes a function"),
        ({"groups": "patient_id"}, "Did you mean `patient`"),
        ({"target": "size"}, "of the data frame"),
    ],
)
def test_a_newcomers_mistake_is_named(options, words):
    with pytest.raises(tumorlab.InputError, match=words):
        tumorlab.train(clinic(), **QUICK | options)


def test_arguments_in_the_wrong_place_are_named(clinic_run):
    with pytest.raises(tumorlab.InputError, match="only 'data' by position"):
        tumorlab.train(clinic(), "diagnosis")
    with pytest.raises(tumorlab.InputError, match="model comes first"):
        tumorlab.predict(clinic(), clinic_run)
    assert tumorlab.predict(clinic_run, clinic()).equals(clinic_run.predict(clinic()))


def test_missing_codes_as_a_mapping():
    frame = clinic()
    run = tumorlab.train(frame, **QUICK, missing={"age": [60, 61]})
    assert run.results["baseline"]["missing"]["age"] == frame.age.isin([60, 61]).sum() > 0


def test_a_model_replaces_only_a_model(clinic_run, tmp_path):
    (tmp_path / "data.csv").write_text("mine")
    with pytest.raises(tumorlab.InputError, match="is no model"):
        clinic_run.model.save(tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "mine"
    for _ in range(2):
        clinic_run.model.save(tmp_path / "m.tumorlab")


def test_clusters_and_the_holdout_keep_the_frames_index():
    frame = clinic(300).assign(wave=[1, 1, 2] * 100).set_index("patient_id")
    assert tumorlab.cluster(frame[50:110], target="diagnosis").index.equals(frame.index[50:110])
    run = tumorlab.train(frame, **QUICK, holdout="wave=2")
    assert run.holdout_predictions.index.equals(frame.index[frame.wave == 2])
