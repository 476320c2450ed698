import tracemalloc

import numpy as np
import pytest
from cohorts import blobs, visits
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.neighbors import KernelDensity

from tumorlab.estimators import PNN
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.compiled import exp2
from tumorlab.solvers.spread import spread_ladder


def naive_loss(X, y, groups, spread):
    exponents = np.where(
        groups[:, None] == groups, -np.inf, -np.log(2) * cdist(X, X) ** 2 / spread**2
    )
    p = softmax([logsumexp(exponents[:, y == k], axis=1) for k in np.unique(y)], axis=0)
    return -np.log(p[y, np.arange(len(y))] + 1 / (10 * len(y))).mean()


def test_the_vectorised_exponential_is_exact_to_ten_digits():
    powers = -np.random.default_rng(0).exponential(30, 2000)
    np.testing.assert_allclose([exp2(power) for power in powers], np.exp2(powers), rtol=1e-10)


@pytest.mark.parametrize(("n", "n_classes"), [(90, 3), (2500, 2)])
def test_probabilities_are_bayes_rule_on_scikit_learns_densities(n, n_classes):
    (X, y), (queries, _) = blobs(n, n_classes=n_classes), blobs(300, seed=1)
    y[:10] = 0
    bandwidth = 0.75 / np.sqrt(2 * np.log(2))
    densities = [
        KernelDensity(bandwidth=bandwidth).fit(X[y == k]).score_samples(queries)
        + np.log((y == k).mean())
        for k in range(n_classes)
    ]
    expected = softmax(densities, axis=0).T
    np.testing.assert_allclose(
        PNN(spread=0.75).fit(X, y).predict_proba(queries), expected, atol=1e-7
    )


def test_a_far_row_and_a_narrow_spread_give_the_nearest_class():
    X, y = blobs()
    X = 1e4 + 100 * X
    far = np.array([[9e6] * 5, [-3e5] * 5])
    probabilities = PNN(spread=0.1).fit(X, y).predict_proba(far)
    np.testing.assert_array_equal(probabilities, np.eye(2)[y[cdist(far, X).argmin(axis=1)]])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_one_pass_scores_every_spread_as_a_pass_each_would(n_classes):
    X, y = blobs(n_classes=n_classes)
    groups = np.random.default_rng(0).integers(60, size=len(y))
    spreads, losses = spread_ladder(Dataset.of(X, y, groups))
    np.testing.assert_allclose(losses, [naive_loss(X, y, groups, s) for s in spreads], rtol=1e-5)


def test_the_spread_found_is_as_good_as_a_fine_search():
    X, y = blobs(300)
    alone = np.arange(300)
    best = min(naive_loss(X, y, alone, spread) for spread in np.geomspace(0.2, 4, 80))
    assert naive_loss(X, y, alone, PNN().fit(X, y).spread_) < best + 0.002


def test_a_patients_own_rows_do_not_shrink_the_spread():
    frame = visits(signal=0.5)
    X, y = frame.filter(like="x"), frame.cancer
    assert PNN().fit(X, y, groups=frame.patient).spread_ > 2 * PNN().fit(X, y).spread_


def test_memory_does_not_grow_with_queries_times_rows():
    X, y = blobs(6000)
    network = PNN(spread=1).fit(X, y)
    network.predict_proba(X[:5])
    tracemalloc.start()
    network.predict_proba(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 6000 * 8 / 4
