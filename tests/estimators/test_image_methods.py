"""UDLM, Dempster's rule and the convolutional network, against naive versions."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from cohorts import blobs, clinic
from image_peers import plain_udlm
from pictures import picture
from sklearn import linear_model
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, log_loss

import tumorlab
from tumorlab.estimators import (
    PNN,
    UDLM,
    DempsterShafer,
    ImageNetwork,
    RidgeClassifier,
    UDLMClassifier,
)
from tumorlab.estimators.image_network import as_fitted_step, build_network
from tumorlab.scoring.columns import Select
from tumorlab.scoring.decision import REFER, DecisionRule
from tumorlab.scoring.evidence import Evidence, dempster
from tumorlab.solvers.swarm import swarm_centres


@pytest.mark.parametrize("n_centres", [2, 5])
def test_the_swarm_takes_the_steps_of_a_plain_version(n_centres):
    X = blobs(300, 4, 3)[0]
    starts = np.random.default_rng(1).normal(size=(12, n_centres, 4))
    ours, plain = (
        search(X, starts, 15, np.random.default_rng(0)) for search in (swarm_centres, plain_udlm)
    )
    np.testing.assert_allclose(ours, plain, atol=1e-9)


def test_one_centre_is_the_geometric_median_and_not_the_mean():
    X = np.random.default_rng(0).exponential(size=(200, 3)) ** 2
    median = X.mean(axis=0)
    for _ in range(200):
        median = np.average(X, axis=0, weights=1 / np.linalg.norm(X - median, axis=1))
    np.testing.assert_allclose(UDLM(1).fit(X).cluster_centers_[0], median, atol=0.01)


@pytest.mark.parametrize(("k", "n_columns"), [(2, 4), (2, 30), (4, 10), (7, 20), (2, 900)])
def test_udlm_finds_clear_clusters_and_training_labels_name_them(k, n_columns):
    generator = np.random.default_rng(k)
    y = generator.integers(k, size=300)
    X = 4 * generator.normal(size=(k, n_columns))[y] + generator.normal(size=(300, n_columns))
    assert adjusted_rand_score(y, UDLM(k).fit_predict(X)) > 0.97
    renamed = (y + 1) % k
    assert UDLMClassifier().fit(X[:200], renamed[:200]).score(X[200:], renamed[200:]) > 0.97


def test_dempsters_rule_on_the_worked_example():
    joined = dempster([np.array([[0.6, 0.3, 0.1]]), np.array([[0.7, 0.1, 0.2]])])
    assert [*joined.belief[0], *joined.ignorance] == pytest.approx(np.array([61, 10, 2]) / 73)
    assert joined.conflict == pytest.approx(0.27)
    assert joined.plausibility[0] == pytest.approx(np.array([63, 12]) / 73)
    assert joined.probabilities[0] == pytest.approx(np.array([62, 11]) / 73)


@pytest.mark.parametrize(("n_sources", "n_classes"), [(2, 2), (3, 2), (2, 4), (4, 3)])
def test_dempsters_rule_is_the_sum_over_intersections(n_sources, n_classes):
    masses = np.random.default_rng(0).dirichlet(np.ones(n_classes + 1), n_sources)
    sets, total = [*({k} for k in range(n_classes)), set(range(n_classes))], np.zeros(n_classes + 1)
    for chosen in product(range(n_classes + 1), repeat=n_sources):
        if common := set.intersection(*(sets[k] for k in chosen)):
            total[sets.index(common)] += masses[range(n_sources), chosen].prod()
    joined = dempster(list(masses[:, None]))
    np.testing.assert_allclose([*joined.belief[0], *joined.ignorance], total / total.sum())
    assert joined.conflict == pytest.approx(1 - total.sum())


def test_total_conflict_gives_total_ignorance():
    joined = dempster([np.array([[1.0, 0, 0]]), np.array([[0.0, 1, 0]])])
    assert (joined.conflict, joined.ignorance, *joined.probabilities[0]) == (1, 1, 0.5, 0.5)


def test_high_conflict_is_referred_however_clear_the_risk():
    sources = Select(np.array([0, 1])), Select(np.array([2, 3]))
    scorer, rule = Evidence(sources, np.array([0.999, 0.9])), DecisionRule(0.5, (0.5, 0.5), (0, 0))
    predictions = rule.apply(scorer, np.array([[0.0, 9, 0, 9], [0, 9, 9, 0]]), ["no", "yes"])
    assert (predictions.probabilities[:, 1] > 0.95).all()
    assert list(predictions.decided) == [1, REFER]
    assert predictions.details["conflict"] == pytest.approx([0, 0.9], abs=0.01)


def test_the_rule_joins_any_estimators_and_discounts_a_useless_one():
    X, y = blobs(900, 4, 3)
    labels = np.array(["a", "b", "c"])[y]
    members = [LogisticRegression(), PNN(), DummyClassifier(strategy="stratified", random_state=0)]
    joined = DempsterShafer(members).fit(X[:500], labels[:500], groups=np.arange(500) // 2)
    assert joined.reliabilities_[2] < 0.25 < joined.reliabilities_[:2].min()
    alone = LogisticRegression().fit(X[:500], labels[:500])
    ours, theirs = (log_loss(labels[500:], m.predict_proba(X[500:])) for m in (joined, alone))
    assert ours < 1.15 * theirs


def test_the_network_has_twenty_layers_and_numpy_scores_as_pytorch_does():
    import torch

    generator = np.random.default_rng(0)
    network, X = build_network(32, 3, generator), generator.random((5, 32 * 32))
    pictures = torch.tensor(X, dtype=torch.float32).reshape(5, 1, 32, 32)
    torch.nn.init.normal_(network[-1].weight)
    network(pictures)
    expected = network.eval()(pictures).detach().numpy()
    np.testing.assert_allclose(as_fitted_step(network, 32)(X), expected, atol=1e-3)
    # Flattening is no layer; the input, the softmax and the output are.
    assert len(network) - 1 + 3 == 20


def test_the_network_learns_and_repeats_itself():
    y = np.arange(80) % 2
    X = np.array([picture(i, 2 - y[i], (32, 32)).ravel() / 255 for i in range(80)])
    first, again = (ImageNetwork(n_epochs=20).fit(X[:50], y[:50]) for _ in range(2))
    assert first.score(X[50:], y[50:]) > 0.9
    np.testing.assert_array_equal(first.predict_proba(X), again.predict_proba(X))


def test_a_method_that_reads_pictures_refuses_a_table():
    with pytest.raises(tumorlab.InputError, match="needs a folder of images"):
        tumorlab.train(clinic(), target="diagnosis", method="ml-dstnet")


@pytest.mark.parametrize(("paper", "published"), [("bcicm", 0.84), ("ml-dstnet", 0.991)])
def test_reproduce_sets_three_figures_side_by_side(command, paper, published):
    finished = command(f"reproduce {paper} --effort quick --out paper")
    assert finished.status == 0, finished.err
    first = json.loads(Path("paper/results.json").read_text("utf-8"))["lines"][0]
    assert first["published"] == published
    assert first["protocol"]["value"] > 0.5
    assert first["leak_proof"]["low"] < first["leak_proof"]["high"]
    assert "simulated" in Path("paper/report.html").read_text("utf-8")


@pytest.mark.parametrize("n_columns", [5, 200])
def test_ridge_is_scikit_learns_with_a_patients_rows_weighted_down(n_columns):
    X, y = blobs(60, n_columns, 3)
    patients = np.minimum(np.arange(60), 40)
    weights = np.where(patients == 40, 2 / 21, 1)
    theirs = linear_model.Ridge(alpha=2).fit(X, np.eye(3)[y], weights).predict(X)
    ours = RidgeClassifier(penalty=2).fit(X, y, patients).scorer_(X)
    assert [np.corrcoef(ours[:, k], theirs[:, k])[0, 1] for k in range(3)] == pytest.approx([1] * 3)


def test_too_many_images_for_the_network_are_refused_before_any_is_opened():
    absent = clinic(10_001).assign(scan="absent.png")
    with pytest.raises(tumorlab.InputError, match=r"limit of 10,000.*method='auto'"):
        tumorlab.train(absent, target="diagnosis", image="scan", method="cnn")
