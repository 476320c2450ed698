import tracemalloc

import numpy as np
import pytest
from cohorts import blobs, visits, wdbc
from scipy.optimize import check_grad, minimize
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from scipy.stats import entropy, skew
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import scale

from tumorlab.estimators import NCA, NRS, PCLDA, SNE, SPE, PanelSelector, Unskewer
from tumorlab.estimators.embeddings import neighbour_loss
from tumorlab.estimators.nca import expected_hits
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.placement import neighbour_probabilities


def test_nrs_gives_the_published_ranking():
    X, y = wdbc()
    nrs = NRS(n_components=15).fit(X.round(3), y)
    assert (nrs.selected_ + 1).tolist() == [22, 28, 19, 5, 15, 18, 25, 27, 10, 9, 29, 2, 7, 26, 20]
    assert nrs.changes_[nrs.selected_].tolist() == [
        37,
        22,
        -16,
        -14,
        13,
        -8,
        -6,
        -6,
        -5,
        4,
        4,
        -3,
        -3,
        -3,
        2,
    ]
    assert (nrs.count_, NRS(region="positive").fit(X.round(3), y).count_) == (487, 150)


@pytest.mark.parametrize("region", ["union", "positive"])
@pytest.mark.parametrize("n", [60, 700])
def test_nrs_counts_are_those_of_the_definition(region, n):
    X, y = blobs(n, n_classes=3, shift=3)

    def count(X):
        near = (np.abs(X[:, None] - X) <= X.std(axis=0, ddof=1) / 1.5).all(axis=2)
        is_pure = ~(near & (y[:, None] != y)).any(axis=1)
        return near[is_pure].any(axis=0).sum() if region == "union" else is_pure.sum()

    nrs = NRS(tightness=1.5, region=region).fit(X, y)
    assert nrs.count_ == count(X)
    assert (nrs.count_ - nrs.changes_).tolist() == [
        count(np.delete(X, j, axis=1)) for j in range(5)
    ]


def soft_neighbours(Z):
    return softmax(np.where(np.eye(len(Z)), -np.inf, -cdist(Z, Z, "sqeuclidean")), axis=1)


def naive_hits(Z, y):
    return (soft_neighbours(Z) * (y[:, None] == y)).sum()


def test_ncas_objective_and_gradient_are_those_of_the_definition():
    X, y = blobs(300, n_classes=3)
    axes = np.random.default_rng(0).normal(size=(5, 2))
    hits, gradient = expected_hits(axes, Dataset.of(X, y))
    assert hits == pytest.approx(naive_hits(X @ axes, y))
    assert (
        check_grad(
            lambda a: naive_hits(X @ a.reshape(5, 2), y), lambda _: gradient.ravel(), axes.ravel()
        )
        < 1e-3
    )


def test_nca_reaches_scikit_learns_objective():
    X, y = blobs(400, 8, shift=1)
    models = NCA(n_components=3), NeighborhoodComponentsAnalysis(3, init="pca")
    ours, theirs = (naive_hits(model.fit_transform(X, y), y) for model in models)
    assert ours > 0.98 * theirs


def test_nca_does_not_learn_from_a_patients_own_rows():
    frame = visits(100)
    X, y = frame.filter(like="x"), frame.cancer
    assert (
        NCA(max_iter=3).fit(X, y, frame.patient).objective_
        < 0.8
        < 0.95
        < NCA(max_iter=3).fit(X, y).objective_
    )


@pytest.mark.parametrize(
    "reducer", [NCA(max_iter=1), NRS(), SNE(n_landmarks=200), SPE(n_landmarks=200)]
)
def test_no_matrix_of_all_pairs_is_held(reducer):
    X, y = blobs(5000)
    reducer.fit_transform(X[:50], y[:50])
    tracemalloc.start()
    reducer.fit_transform(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 5000 * 8 / 4


def test_neighbour_probabilities_have_the_perplexity_asked():
    X = scale(wdbc()[0])
    p = neighbour_probabilities(cdist(X[:100], X[100:], "sqeuclidean"), 30.0)
    np.testing.assert_allclose(np.exp(entropy(p, axis=1)), 30, rtol=1e-4)


def test_snes_loss_and_gradient_are_those_of_the_definition():
    wanted, start = soft_neighbours(blobs(40)[0]), blobs(40, 2, seed=1)[0]

    def naive(flat):
        return -(wanted * np.log(soft_neighbours(flat.reshape(40, 2)) + np.eye(40))).sum()

    loss, gradient = neighbour_loss(start, wanted)
    assert loss == pytest.approx(naive(start))
    assert check_grad(naive, lambda _: gradient.ravel(), start.ravel()) < 1e-3


def test_sne_places_a_new_row_at_its_least_divergence():
    X, new = blobs(200)[0], blobs(10, seed=1)[0]
    sne = SNE(n_components=3).fit(X)
    positions = sne.scorer_.positions
    wanted = neighbour_probabilities(cdist(new, X, "sqeuclidean"), 30.0)
    for p, placed in zip(wanted, sne.transform(new), strict=True):

        def divergence(z, p=p):
            return entropy(p, softmax(-((positions - z) ** 2).sum(axis=1)) + 1e-300)

        assert divergence(placed) < minimize(divergence, p @ positions).fun + 0.02


def test_spe_unrolls_an_arc_that_no_projection_can_and_places_new_rows_on_it():
    angles = np.random.default_rng(0).uniform(0, 4.5, 360)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    spe = SPE(n_components=1, near_share=0.3).fit(X[:300])
    ours, projected = (
        abs(np.corrcoef(z[:, 0], angles[300:])[0, 1])
        for z in (spe.transform(X[300:]), PCA(1).fit_transform(X[300:]))
    )
    assert ours > 0.995 > projected


def test_spe_keeps_the_distances_of_a_flat_sheet():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2)) @ rng.normal(size=(2, 6))
    placed = SPE(n_components=2).fit(X[:200]).transform(X[200:])
    assert np.abs(pdist(placed) - pdist(X[200:])).mean() < 0.01 * pdist(X[200:]).mean()


def test_pclda_is_scikit_learns_pca_beside_its_lda():
    X, y = blobs(300, 12, n_classes=3)
    expected = np.hstack(
        [PCA(10).fit_transform(X), LinearDiscriminantAnalysis().fit_transform(X, y)]
    )
    np.testing.assert_allclose(
        np.abs(PCLDA().fit_transform(X, y)), np.abs(expected), rtol=0.01, atol=1e-6
    )


def test_unskewing_straightens_a_lognormal_marker_and_leaves_a_normal_one():
    normal = np.random.default_rng(0).normal(size=500)
    out = Unskewer().fit_transform(
        scale(np.column_stack([np.exp(normal), -np.exp(normal), normal]))
    )
    assert np.abs(skew(out)).max() < 0.3
    assert np.abs(np.corrcoef(out.T, normal)[-1]).min() > 0.985


def test_the_panel_passes_over_a_copy_and_finds_a_u_shape():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 30))
    X[:, 1] = X[:, 0] + rng.normal(0, 0.1, 600)
    y = 2 * X[:, 0] + 0.8 * X[:, 5] + 1.5 * np.abs(X[:, 9]) + rng.logistic(size=600) > 1
    assert sorted(np.maximum(PanelSelector(max_features=3).fit(X, y).selected_, 1)) == [1, 5, 9]
