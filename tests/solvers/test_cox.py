import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose

from tumorlab.solvers.cox import fit_cox

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:lifelines")

NAMES = ["a", "b", "c"]


def cohort(n=300, *, tied=True):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3)) + np.array([0, 5, -2])
    time = rng.exponential(10 / np.exp((X - X.mean(0)) @ [0.7, -0.4, 0]))
    frame = pd.DataFrame(X, columns=NAMES).assign(
        time=np.floor(time) if tied else time, event=rng.random(n) < 0.7
    )
    return frame, (X, frame["time"].to_numpy(), frame["event"].to_numpy())


def oracle(frame, **options):
    return CoxPHFitter().fit(frame, "time", "event", fit_options={"precision": 1e-12}, **options)


@pytest.mark.parametrize("extra", [None, "strata", "weights"])
def test_tied_fit_matches_lifelines(extra):
    frame, arrays = cohort()
    values = np.arange(len(frame)) % 3 + 1
    options = {"strata": {"strata": ["z"]}, "weights": {"weights_col": "z"}, None: {}}[extra]
    theirs = oracle(frame.assign(z=values) if extra else frame, **options)
    ours = fit_cox(*arrays, **({extra: values} if extra else {}))
    assert_allclose(ours.coefficients, theirs.params_, atol=1e-5)
    assert_allclose(np.linalg.inv(ours.information), theirs.variance_matrix_, atol=1e-6)
    assert ours.log_likelihood == pytest.approx(theirs.log_likelihood_)


def test_residuals_and_baseline_match_lifelines():
    frame, arrays = cohort(tied=False)
    theirs, ours = oracle(frame, robust=True), fit_cox(*arrays)
    influences = ours.score_residuals() @ np.linalg.inv(ours.information)
    assert_allclose(np.linalg.norm(influences, axis=0), theirs.standard_errors_, rtol=1e-4)
    expected = theirs.compute_residuals(frame, "schoenfeld").sort_index()
    assert_allclose(ours.schoenfeld_residuals(), expected, atol=1e-4)
    curve = theirs.predict_cumulative_hazard(frame[NAMES][:1] * 0)[0]
    assert_allclose(ours.baseline(curve.index), curve, rtol=1e-4)


def test_tied_baseline_by_hand():
    fit = fit_cox(np.empty((4, 0)), np.array([1.0, 1, 1, 2]), np.array([1, 1, 0, 1]))
    assert_allclose(fit.baseline([0.5, 1, 3]), [0, 1 / 4 + 1 / 3, 1 / 4 + 1 / 3 + 1])


def test_tied_score_residuals_predict_the_effect_of_a_weight():
    _, arrays = cohort()
    fit, row = fit_cox(*arrays), np.flatnonzero(~arrays[2])[0]
    nudged = fit_cox(*arrays, weights=1 + 0.01 * (np.arange(300) == row))
    influence = np.linalg.solve(fit.information, fit.score_residuals()[row])
    assert_allclose((nudged.coefficients - fit.coefficients) / 0.01, influence, rtol=0.02)
    assert_allclose(fit.score_residuals().sum(axis=0), 0, atol=1e-5)


def test_offset_and_penalty():
    _, (X, *outcome) = cohort()
    plain, shrunk = fit_cox(X, *outcome), fit_cox(X, *outcome, penalty=50)
    moved = fit_cox(X, *outcome, offset=X[:, 0])
    assert_allclose(moved.coefficients, plain.coefficients - [1, 0, 0], atol=1e-6)
    assert_allclose(shrunk.score_residuals().sum(axis=0), 50 * shrunk.coefficients, atol=1e-5)


def test_constant_and_repeated_columns_change_no_score():
    _, (X, *outcome) = cohort()
    wider = np.column_stack([X, X[:, 0] * 1e6, np.full(len(X), 0.1)])
    plain, fit = fit_cox(X, *outcome), fit_cox(wider, *outcome)
    assert_allclose(wider @ fit.coefficients, X @ plain.coefficients, atol=1e-6)


@pytest.mark.parametrize("x", [np.arange(200.0), np.arange(200) // 100])
def test_separation_stays_finite(x):
    fit = fit_cox(x[:, None], np.arange(200.0), np.ones(200, bool))
    assert -100 < fit.coefficients[0] < -1
    for values in fit.information, fit.score_residuals(), fit.baseline([0, 199]):
        assert np.isfinite(values).all()


def test_no_event_gives_no_effect():
    _, (X, time, is_event) = cohort()
    fit = fit_cox(X, time, is_event & False)
    assert not fit.coefficients.any()
    assert not fit.baseline([5]).any()
    assert fit.schoenfeld_residuals().shape == (0, 3)


def test_published_coefficients(shared):
    frame = pd.read_csv(shared / "survival/mclernon_rotterdam5.csv")
    sizes = [frame["csize"] == "20-50", frame["csize"] == ">50"]
    X = np.column_stack([*sizes, frame[["nodes2", "nodes3", "grade3"]]])
    fit = fit_cox(X, frame["ryear"].to_numpy(), frame["rfs"].to_numpy())
    assert_allclose(fit.coefficients, [0.34184, 0.57355, 0.30397, -0.81117, 0.36171], atol=1e-5)
    errors = np.sqrt(np.diag(np.linalg.inv(fit.information)))
    assert_allclose(errors, [0.06542, 0.09248, 0.02810, 0.10461, 0.07133], atol=1e-5)
    assert np.exp(-fit.baseline([5])) == pytest.approx(0.803806, abs=1e-6)
