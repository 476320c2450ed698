"""What every estimator and every named method must do."""

import doctest
import inspect
import re
from ast import literal_eval

import numpy as np
import pytest
from cohorts import TABLE_METHODS, blobs, clinic, wdbc
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import tumorlab
from tumorlab import estimators
from tumorlab.methods import MethodClassifier

# These take square pictures, estimators, or a structured y. Each has tests of its own.
APART = ("ImageNetwork", "DempsterShafer", "Cox", "SurvivalBoosting", "SurvivalForest")
PLAIN = [name for name in estimators.__all__ if name not in APART]
ESTIMATORS = [getattr(estimators, name)() for name in PLAIN]
NAMED = [MethodClassifier(name, effort="quick") for name in ("auto", "spdtrs-pnn")]


@parametrize_with_checks(ESTIMATORS + NAMED)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", estimators.__all__)
def test_a_docstring_has_the_signatures_parameters_and_examples_that_run(name):
    estimator = getattr(estimators, name)
    section = inspect.getdoc(estimator).partition("Parameters\n----------\n")[2].split("\n\n")[0]
    entries = re.findall(r"^(\w+) : .+?(?:, default=(.+))?\n    \S", section, re.MULTILINE)
    documented = [
        (key, literal_eval(text) if text else inspect.Parameter.empty) for key, text in entries
    ]
    assert documented == [
        (p.name, p.default) for p in inspect.signature(estimator).parameters.values()
    ]
    for example in doctest.DocTestFinder(recurse=False).find(estimator, globs={}):
        assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", TABLE_METHODS)
def test_a_method_learns_and_its_saved_model_scores_the_same(method, n_classes, tmp_path):
    frame, new = clinic(150), clinic(200, seed=1)
    if n_classes == 3:
        frame.loc[(frame.diagnosis == "benign") & (frame.index % 2 == 0), "diagnosis"] = "normal"
    run = tumorlab.train(
        frame, target="diagnosis", method=method, effort="quick", no_validation=True, out=tmp_path
    )
    scores, saved = run.predict(new), tumorlab.load(tmp_path / "model.tumorlab")
    assert roc_auc_score(new.diagnosis == "malignant", scores.p_malignant) > 0.75
    np.testing.assert_allclose(scores.filter(like="p_").sum(axis=1), 1)
    assert saved.predict(new).equals(scores)
    for row in (0, 7, 199):
        alone = saved.predict(new.iloc[[row]])
        assert alone.p_malignant.item() == pytest.approx(scores.p_malignant[row], abs=1e-9)


@pytest.mark.parametrize("method", TABLE_METHODS)
def test_a_method_copes_with_constant_and_nearly_empty_columns(method):
    y = np.arange(14) % 2
    X = np.column_stack(
        [np.full(14, 0.5), np.where(np.arange(14) == 0, 1, np.nan), y * 0 + np.arange(14) // 13]
    )
    probabilities = MethodClassifier(method, effort="quick").fit(X, y).predict_proba(X)
    assert np.isfinite(probabilities).all()


@pytest.mark.parametrize(("n", "n_columns", "n_classes"), [(200, 6, 2), (200, 6, 4), (40, 300, 2)])
@pytest.mark.parametrize("C", [0.01, 10.0])
def test_logistic_regression_is_scikit_learns(n, n_columns, n_classes, C):
    X, y = blobs(n, n_columns, n_classes)
    expected = (
        LogisticRegression(alpha=1 / C, tol=1e-10, max_iter=10_000).fit(X, y).predict_proba(X)
    )
    np.testing.assert_allclose(
        estimators.Logistic(C=C).fit(X, y).predict_proba(X), expected, atol=1e-3
    )


def test_preparation_imputes_and_scales_from_the_training_rows():
    X = wdbc()[0]
    incomplete = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    expected = scale(np.where(np.isnan(incomplete), np.nanmedian(incomplete, axis=0), incomplete))
    preparer = estimators.Preparer(mark_gaps=False).fit(incomplete)
    np.testing.assert_allclose(
        preparer.transform(incomplete[:9]), expected[:9], rtol=0.05, atol=0.1
    )
