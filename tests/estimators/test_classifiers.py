import numpy as np
import pytest
from cohorts import blobs
from scipy.optimize import approx_fprime
from scipy.signal import correlate
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from tumorlab.estimators import (
    KNN,
    LVQ,
    PNN,
    BackPropagation,
    ConvolutionalNetwork,
    ElasticNetClassifier,
)
from tumorlab.estimators.lvq import move_prototypes
from tumorlab.estimators.networks import loss_gradients
from tumorlab.resampling.combining import fuse
from tumorlab.resampling.dataset import Dataset


def checkerboard(n, seed):
    X = np.random.default_rng(seed).normal(size=(n, 2))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def test_knn_counts_scikit_learns_neighbours():
    (X, y), (new, _) = blobs(1500, n_classes=3), blobs(300, seed=1)
    votes = 10 * KNeighborsClassifier(10).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(KNN(k=10).fit(X, y).predict_proba(new), (votes + 1 / 3) / 11)


def test_knn_breaks_ties_alike_alone_and_in_a_batch():
    X, y = blobs(900, 3)
    X = X.round() * 0.3
    knn = KNN().fit(X, y)
    alone = [knn.predict_proba(row[None])[0] for row in X[:60]]
    np.testing.assert_array_equal(alone, knn.predict_proba(X)[:60])


def test_the_compact_pnn_keeps_its_auroc_on_a_tenth_of_the_rows_and_stores_none():
    (X, y), (new, truth) = blobs(4000, shift=1), blobs(8000, shift=1, seed=1)
    full, compact = PNN().fit(X, y), PNN(pattern_share=0.1).fit(X, y)
    aurocs = [roc_auc_score(truth, network.predict_proba(new)[:, 1]) for network in (full, compact)]
    assert aurocs[0] - aurocs[1] < 0.002
    assert (len(compact.scorer_.points) <= 400, compact.scorer_.weights.sum()) == (True, 4000)
    assert cdist(compact.scorer_.points, X).min() > 0


def test_lvq1_follows_kohonens_rule():
    X, y = blobs(50)
    points, labels, visits = X[:4].copy(), np.array([0, 0, 1, 1]), np.arange(100) % 50
    expected = points.copy()
    for step, i in enumerate(visits):
        winner = cdist(X[[i]], expected).argmin()
        sign = 1 if labels[winner] == y[i] else -1
        expected[winner] += sign * 0.1 * (1 - step / 100) * (X[i] - expected[winner])
    move_prototypes(points, labels, X, y, visits, 0.1, False)
    np.testing.assert_allclose(points, expected)


def test_glvq_moves_down_the_slope_of_its_cost():
    X, y = blobs(1)[0], np.array([0])
    start = blobs(2, seed=1)[0]

    def cost(flat):
        right, wrong = cdist(X, flat.reshape(2, 5), "sqeuclidean")[0]
        return 1 / (1 + np.exp(-4 * (right - wrong) / (right + wrong)))

    moved = start.copy()
    move_prototypes(moved, np.array([0, 1]), X, y, np.array([0]), 0.1, True)
    assert cdist([(moved - start).ravel()], [-approx_fprime(start.ravel(), cost)], "cosine") < 1e-6


@pytest.mark.parametrize(
    "model", [LVQ(), LVQ(rule="glvq"), BackPropagation(), ConvolutionalNetwork()]
)
def test_a_boundary_that_is_not_linear_is_learnt(model):
    assert model.fit(*checkerboard(600, 0)).score(*checkerboard(1000, 1)) > 0.87


def test_back_propagation_is_as_accurate_as_scikit_learns():
    (X, y), (new, truth) = blobs(400, n_classes=3), blobs(3000, n_classes=3, seed=1)
    peer = MLPClassifier(10, "logistic", alpha=0.3, solver="lbfgs", max_iter=2000, random_state=0)
    ours, theirs = (
        log_loss(truth, m.fit(X, y).predict_proba(new)) for m in (BackPropagation(), peer)
    )
    assert ours < 1.03 * theirs


def test_the_network_has_the_papers_layers_and_descends_the_papers_loss():
    X, y = blobs(12, 7, n_classes=3)
    network = ConvolutionalNetwork(n_steps=3).fit(X, y).scorer_
    weighted = network.parts[::2]
    assert [layer.weights.shape for layer in weighted] == [(3, 16), (80, 128), (128, 128), (128, 3)]
    first = weighted[0]
    np.testing.assert_allclose(
        first(X)[0, ::16], correlate(X[0], first.weights[:, 0], "valid") + first.bias[0]
    )

    def loss():
        p = softmax(network(X), axis=1)
        second, top = np.sort(p, axis=1)[:, -2:].T
        return 0.6 * log_loss(y, p) + 0.4 * np.mean(((top - second) ** 2 - 1) ** 2)

    arrays = [array for layer in weighted for array in (layer.weights, layer.bias)]
    for array, gradient in zip(
        arrays, loss_gradients(network.parts, X, np.eye(3)[y], 0.6), strict=True
    ):
        entry, before = np.abs(gradient).argmax(), loss()
        array.flat[entry] += 1e-7
        assert (loss() - before) / 1e-7 == pytest.approx(gradient.flat[entry], rel=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_elastic_net_is_scikit_learns(n_classes):
    X, y = blobs(225, 20, n_classes)
    peer = LogisticRegression(
        alpha=0.5 * 15, l1_ratio=0.7, solver="saga", tol=1e-9, max_iter=20_000
    ).fit(X, y)
    ours = ElasticNetClassifier(penalty=0.5, l1_ratio=0.7).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=5e-3)
    assert (ours.scorer_.weights == 0).all(axis=1).sum() == pytest.approx(
        (peer.coef_ == 0).all(axis=0).sum(), abs=1
    )


def test_fusion_weights_sum_to_one_and_favour_the_better_member():
    X, y = blobs(1000)
    good, poor, noise = (
        np.column_stack([0 * y, s]) for s in (X[:, 1] - X[:, 0], X[:, 1] + 2 * X[:, 2], X[:, 3])
    )
    weights = fuse(
        [good, poor, noise], Dataset(X, y, np.arange(1000), 2, np.zeros(X.shape[1], int))
    ).weights
    assert weights.sum() == pytest.approx(1)
    assert weights[0] > 0.8 > 0.1 > weights[2]
