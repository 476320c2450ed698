"""Which values are missing tells how patients were tested, and is learnt from only when asked."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tumorlab.estimators import CopulaImputer, PanelSelector
from tumorlab.methods import MethodClassifier
from tumorlab.resampling.dataset import hot_deck


def unevenly_tested(seed, n=1300):
    rng = np.random.default_rng(seed)
    y, X = rng.integers(2, size=n), rng.lognormal(size=(n, 8))
    return np.where(rng.random(X.shape) < np.where(y, 0.05, 0.4)[:, None], np.nan, X), y


@pytest.mark.parametrize("method", ["auto", "logistic", "gradient-boosting", "pca-svm"])
def test_uneven_gaps_score_as_noise_unless_they_are_asked_for(method):
    def auroc(seed, **fixed):
        X, y = unevenly_tested(seed)
        model = MethodClassifier(method, effort="quick", fixed=fixed).fit(X[:300], y[:300])
        return roc_auc_score(y[300:], model.predict_proba(X[300:])[:, 1])

    assert np.mean([auroc(seed) for seed in range(5)]) < 0.57
    assert auroc(0, mark_gaps=True) > 0.8


def test_a_panel_is_not_chosen_for_its_gaps():
    X, y = unevenly_tested(0)
    X = np.column_stack([X, np.random.default_rng(1).normal(0.4 * y)])
    assert PanelSelector(max_features=1).fit(X, y).selected_ == [8]
    assert PanelSelector(max_features=1, mark_gaps=True).fit(X, y).selected_ != [8]


def test_a_gap_is_filled_from_its_own_column():
    X = np.column_stack([unevenly_tested(0)[0][:, :3], np.full(1300, np.nan)])
    filled, is_known = hot_deck(X, seed=0), ~np.isnan(X)
    np.testing.assert_array_equal(filled[is_known], X[is_known])
    assert all(np.isin(filled[:, j], X[:, j]).all() for j in range(3))
    assert np.isnan(filled[:, 3]).all()


def test_an_imputed_value_is_the_conditional_mean_of_normal_columns():
    covariance = 0.7 + 0.3 * np.eye(4)
    X = np.random.default_rng(0).multivariate_normal(np.zeros(4), covariance, 20_000)
    new = np.array([[np.nan, np.nan, 1.0, 0.5], [np.nan, -1.0, -0.4, 0.2], [0.1, 0.2, 0.3, 0.4]])
    expected = new.copy()
    for row, gaps in zip(expected, np.isnan(new), strict=True):
        slopes = np.linalg.solve(covariance[~gaps][:, ~gaps], covariance[~gaps][:, gaps])
        row[gaps] = row[~gaps] @ slopes
    np.testing.assert_allclose(CopulaImputer().fit(X).transform(new), expected, atol=0.05)
