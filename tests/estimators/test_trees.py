import lightgbm
import numpy as np
import pytest
from cohorts import blobs, wdbc
from scipy.special import logit
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.tree import DecisionTreeClassifier

from tumorlab.estimators import GradientBoosting, KeyFeatures, RandomForest
from tumorlab.estimators.forest import grow_forest
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.trees import Forest
from tumorlab.solvers.growing import TreeParams


def curved(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 8))
    return X, (X[:, 0] * X[:, 1] + np.abs(X[:, 2]) + rng.logistic(0, 0.3, n) > 0.8).astype(int)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_tree_with_every_cut_is_scikit_learns(n_classes, seed):
    X, y = blobs(600, n_classes=n_classes, shift=1, seed=seed)
    X[:, 0], X[:, 1] = np.exp(3 * X[:, 0]), X[:, 1].round(1)
    table, gains = grow_forest(Dataset.of(X, y), 1, False, TreeParams(600, 3, 25, 5, 0), seed=0)
    theirs = DecisionTreeClassifier(max_depth=3, min_samples_leaf=25).fit(X, y)
    np.testing.assert_allclose(
        np.exp(Forest(*table, floor=1e-9)(X)), theirs.predict_proba(X), atol=1e-6
    )
    np.testing.assert_allclose(gains / gains.sum(), theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize(
    ("n_cuts", "peer"), [(0, RandomForestClassifier), (1, ExtraTreesClassifier)]
)
def test_forests_are_as_accurate_as_scikit_learns(n_cuts, peer):
    (X, y), (new, truth) = curved(800, 0), curved(3000, 1)
    models = (
        RandomForest(n_cuts=n_cuts),
        peer(200, max_features=3, min_samples_leaf=2, random_state=0),
    )
    ours, theirs = (brier_score_loss(truth, m.fit(X, y).predict_proba(new)[:, 1]) for m in models)
    assert ours < 1.03 * theirs


def test_boosting_is_as_accurate_as_lightgbm():
    (X, y), (new, truth) = curved(1500, 0), curved(3000, 1)
    peer = lightgbm.LGBMClassifier(
        n_estimators=300, learning_rate=0.05, max_depth=3, reg_lambda=3, verbose=-1, n_jobs=1
    )
    ours, theirs = (
        log_loss(truth, m.fit(X, y).predict_proba(new))
        for m in (GradientBoosting(column_share=1, n_cuts=0), peer)
    )
    assert ours < 1.02 * theirs


@pytest.mark.parametrize("n_cuts", [0, 2])
def test_a_stage_of_a_long_run_is_the_short_run(n_cuts):
    X, y = blobs(n_classes=3)
    short, _ = GradientBoosting.fit_steps(
        [GradientBoosting(n_trees=n, n_cuts=n_cuts) for n in (20, 60)], Dataset.of(X, y)
    )
    assert short.check(5) == 3
    np.testing.assert_array_equal(
        short(X), GradientBoosting(n_trees=20, n_cuts=n_cuts).fit(X, y).scorer_(X)
    )


def test_the_vote_agrees_with_a_loop_over_scikit_learns_trees():
    X, y = wdbc()
    draws = (np.random.default_rng(seed).choice(569, 170, replace=False) for seed in range(400))
    expected = np.mean(
        [
            DecisionTreeClassifier(random_state=i).fit(X[r], y[r]).feature_importances_
            for i, r in enumerate(draws)
        ],
        axis=0,
    )
    vote = KeyFeatures().fit(X, y)
    np.testing.assert_allclose(vote.importances_, expected, atol=0.04)
    # The paper's first four: worst concave points, perimeter and radius, and mean concave points.
    assert {27, 22, 20, 7} <= set(vote.selected_)
    assert set(KeyFeatures(others=True).fit(X, y).selected_) == set(range(30)) - set(vote.selected_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_boosting_a_long_table_is_as_good_as_lightgbm(n_classes):
    X, y = make_classification(9001, 12, n_informative=8, n_classes=n_classes, random_state=0)
    X[:, 0], X[:, 1], X[:, 2] = X[:, 0].round(), 7, np.exp(3 * X[:, 2])
    settings = {"max_depth": 4, "learning_rate": 0.1}
    ours = GradientBoosting(n_trees=150, **settings)
    theirs = lightgbm.LGBMClassifier(
        n_estimators=150, reg_lambda=3, verbose=-1, n_jobs=1, **settings
    )
    own, other = (
        log_loss(y[5001:], m.fit(X[:5001], y[:5001]).predict_proba(X[5001:]))
        for m in (ours, theirs)
    )
    assert own < 1.08 * other


def test_a_binned_stump_is_the_newton_step_at_the_best_cut():
    X = np.random.default_rng(0).integers(10, size=(4096, 3)).astype(float)
    y = (X[:, 1] > 6).astype(int)
    stump = GradientBoosting(n_trees=1, max_depth=1, learning_rate=1, ridge=1e-6).fit(X, y)
    share, risks = y.mean(), stump.predict_proba(np.array([[0, 6.49, 0], [0, 6.51, 0]]))[:, 1]
    expected = logit(share) + (np.array([0, 1]) - share) / (share * (1 - share))
    np.testing.assert_allclose(logit(risks), expected, atol=2e-3)
