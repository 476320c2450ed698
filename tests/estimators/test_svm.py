"""The solver reaches libsvm's optimum, through each of its paths."""

import numpy as np
import pytest
from cohorts import blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from tumorlab.estimators import SVM
from tumorlab.methods import MethodClassifier, inner
from tumorlab.resampling.dataset import Dataset
from tumorlab.solvers import kernel_sums


def dual_objective(points, coef, gamma):
    return np.abs(coef).sum() - coef @ rbf_kernel(points, gamma=gamma) @ coef / 2


def assert_solves_as_libsvm(ours, X, y):
    theirs = SVC(C=ours.C, gamma=ours.gamma).fit(X, y)
    coef = ours.machine_.weights[:, 0]
    assert abs(coef.sum()) < 1e-6 * ours.C
    assert np.abs(coef).max() <= ours.C
    expected = dual_objective(theirs.support_vectors_, theirs.dual_coef_[0], ours.gamma)
    assert dual_objective(ours.machine_.points, coef, ours.gamma) == pytest.approx(
        expected, rel=1e-5
    )
    np.testing.assert_allclose(ours.margins(X)[:, 0], theirs.decision_function(X), atol=0.02)


@pytest.mark.parametrize("n", [40, 500, 2500])
@pytest.mark.parametrize(("C", "gamma"), [(0.1, 0.05), (1, 0.3), (100, 1)])
def test_objective_and_margins_are_libsvms(n, C, gamma):
    X, y = blobs(n, shift=1)
    assert_solves_as_libsvm(SVM(C=C, gamma=gamma).fit(X, y), X, y)


@pytest.mark.parametrize("cache_bytes", [200_000, 2**29])
def test_blocks_from_blas_with_any_cache_and_duplicate_rows(cache_bytes, monkeypatch):
    monkeypatch.setattr(kernel_sums, "MAX_DIRECT_COLUMNS", 0)
    monkeypatch.setattr(kernel_sums, "CACHE_BYTES", cache_bytes)
    X, y = blobs(2000, shift=1)
    X = X.round()
    assert_solves_as_libsvm(SVM(C=10, gamma=0.5).fit(X, y), X, y)


@pytest.mark.parametrize(("kernel", "coef0"), [("linear", 0), ("poly", 1), ("sigmoid", 0)])
def test_other_kernels_give_libsvms_margins(kernel, coef0):
    X, y = blobs(900)
    expected = SVC(kernel=kernel, gamma=0.01, coef0=coef0).fit(X, y).decision_function(X)
    np.testing.assert_allclose(
        SVM(kernel=kernel, gamma=0.01).fit(X, y).margins(X)[:, 0], expected, atol=0.02
    )


def test_several_classes_are_fitted_one_against_one():
    X, y = blobs(400, n_classes=4)
    ours, theirs = SVM(gamma=0.2).fit(X, y), SVC(gamma=0.2, decision_function_shape="ovo").fit(X, y)
    np.testing.assert_allclose(ours.margins(X), -theirs.decision_function(X), atol=0.01)
    assert (ours.predict(X) == theirs.predict(X)).mean() > 0.97


def test_warm_starts_along_the_grid_and_from_another_fold_reach_the_same_optimum():
    X, y = blobs(1500, shift=1)
    path = [SVM(C=C, gamma=0.5) for C in (0.3, 3, 30)]
    SVM.fit_steps(path, Dataset.of(X, y))
    resumed = SVM(C=3, gamma=0.5)
    resumed.start = path[1].row_state_[400:]
    for learner in path:
        assert_solves_as_libsvm(learner, X, y)
    assert_solves_as_libsvm(resumed.fit(X[400:], y[400:]), X[400:], y[400:])


def test_a_method_resumed_across_folds_scores_as_one_started_cold(monkeypatch):
    X, y = blobs(900, n_classes=3)
    cold = MethodClassifier("svm", effort="quick").fit(X, y).predict_proba(X)
    monkeypatch.setattr(inner, "MIN_ROWS_TO_RESUME", 0)
    warm = MethodClassifier("svm", effort="quick").fit(X, y).predict_proba(X)
    assert 0 < np.abs(warm - cold).max() < 0.01
