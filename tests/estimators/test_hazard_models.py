"""The estimators of a time to event, against other libraries and known hazards."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, NelsonAalenFitter
from lifelines.utils import concordance_index
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tumorlab.estimators import Cox, SurvivalBoosting, SurvivalForest
from tumorlab.estimators.cox import RidgeHazards, SparseHazards
from tumorlab.methods import MethodSurvival
from tumorlab.resampling.censoring import aalen_johansen
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.scoring.incidence import Incidence
from tumorlab.solvers.cox import fit_cox

PUBLIC = [Cox(), SurvivalForest(), SurvivalBoosting(), MethodSurvival(effort="quick")]
ALL = [*PUBLIC, RidgeHazards(drift=0.5), SparseHazards(penalty=0.3)]
each = pytest.mark.parametrize("estimator", ALL, ids=lambda e: type(e).__name__)


def records(cause, time):
    return np.rec.fromarrays([cause, time], names="cause,time")


def hazards(X, competing):
    return 0.1 * np.exp(0.8 * X[:, 0]), competing * np.exp(0.8 * X[:, 1])


def cohort(n=400, n_columns=4, competing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, n_columns))
    own, other = hazards(X, competing)
    time, last_seen = rng.exponential(1 / (own + other)), rng.uniform(0, 30, n)
    cause = np.where(rng.random(n) * (own + other) < own, 1, 2) * (time < last_seen)
    return X, records(cause if competing else cause > 0, np.minimum(time, last_seen))


@each
@pytest.mark.parametrize("competing", [0.0, 0.15])
def test_risks_are_near_the_true_incidence(estimator, competing):
    new, times = cohort(seed=1)[0], np.array([2, 5, 10])
    own, other = (hazard[:, None] for hazard in hazards(new, competing))
    truth = own / (own + other) * -np.expm1(-(own + other) * times)
    risks = clone(estimator).fit(*cohort(2000, competing=competing)).predict_risk(new, times)
    assert np.abs(risks - truth).mean() < 0.05
    assert_allclose(risks.mean(axis=0), truth.mean(axis=0), atol=0.025)


@pytest.mark.parametrize("estimator", ALL[1:], ids=lambda e: type(e).__name__)
@pytest.mark.parametrize("competing", [0.0, 0.15])
def test_coarse_times_do_not_bias_the_mean_risk(estimator, competing):
    X, y = cohort(2000, competing=competing)
    y.time = np.ceil(y.time / 5)
    expected = aalen_johansen(FollowUp(y.time, y.cause.astype(int)), [1, 2])
    risks = clone(estimator).fit(X, y).predict_risk(X, [1, 2])
    assert_allclose(risks.mean(axis=0), expected, atol=0.03)


@pytest.mark.parametrize("penalty", [0, 40])
def test_cox_gives_lifelines_risks(penalty):
    X, y = cohort()
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    frame = pd.DataFrame(X).assign(time=y.time, event=y.cause)
    theirs = CoxPHFitter(penalizer=penalty / len(X)).fit(frame, "time", "event")
    times = np.sort(y.time)[[50, 300]]
    ours = Cox(penalty=penalty).fit(X, y, times=times)
    assert_allclose(ours.coef_, theirs.params_, atol=1e-4)
    expected = theirs.predict_survival_function(frame, times).T
    assert_allclose(ours.predict_survival_function(X, times), expected, atol=1e-4)
    assert ours.score(X, y) == pytest.approx(concordance_index(y.time, -X @ ours.coef_, y.cause))


def test_a_wide_cox_model_is_the_one_fitted_on_all_columns():
    X, y = cohort(40, 150)
    expected = fit_cox(X, y.time, y.cause, penalty=30).coefficients
    assert_allclose(Cox(penalty=30).fit(X, y).coef_, expected, atol=1e-4)


def test_competing_cox_models_give_the_product_limit_incidence():
    X, y = cohort(1000, competing=0.1)
    times, fits = np.sort(y.time[y.time <= 5]), [fit_cox(X, y.time, y.cause == k) for k in (1, 2)]
    own, other = (
        np.outer(np.exp(X @ fit.coefficients), np.diff(fit.baseline(times), prepend=0))
        for fit in fits
    )
    expected = (np.cumprod(1 - own - other, axis=1) / (1 - own - other) * own).sum(axis=1)
    assert_allclose(
        Cox(penalty=0).fit(X, y, times=[5]).predict_risk(X, [5])[:, 0], expected, atol=3e-3
    )


def test_the_ridge_model_is_a_poisson_regression_on_periods():
    X, y = cohort(300)
    clock = NelsonAalenFitter().fit(y.time, y.cause).predict
    ends = np.quantile(y.time[y.cause], np.arange(1, 7) / 6, method="inverted_cdf")
    pieces = [
        (
            # So wide a column is as good as unpenalised.
            np.column_stack([X, np.tile(100 * np.eye(6)[k], (300, 1))]),
            y.cause & (start < y.time) & (y.time <= end),
            clock(np.clip(y.time, start, end)).to_numpy() - clock(start),
        )
        for k, (start, end) in enumerate(zip([0, *ends], ends, strict=False))
    ]
    design, events, exposure = map(np.concatenate, zip(*pieces, strict=True))
    seen = exposure > 0
    theirs = PoissonRegressor(
        alpha=50 / exposure.sum(), solver="newton-cholesky", tol=1e-10, fit_intercept=False
    )
    theirs.fit(design[seen], events[seen] / exposure[seen], exposure[seen])
    ours = RidgeHazards(C=1 / 50).fit(X, y).scorer_.parts[0].parts[0].weights[:, 0]
    assert_allclose(ours, theirs.coef_[:4], atol=1e-3)


def test_the_sparse_model_keeps_the_column_that_matters():
    weights = SparseHazards(penalty=4).fit(*cohort(400, 30)).scorer_.parts[0].parts[0].weights
    assert np.flatnonzero(weights).tolist() == [0]


def test_a_forest_that_cannot_split_is_nelson_aalen():
    X, y = cohort()
    forest = SurvivalForest(min_leaf=400).fit(X, y)
    expected = NelsonAalenFitter().fit(y.time, y.cause).predict(forest.times_)
    assert_allclose(forest.predict_survival_function(X)[0], np.exp(-expected), atol=1e-5)


@pytest.mark.parametrize("model", [RidgeHazards(drift=0.5), SurvivalForest(), SurvivalBoosting()])
def test_curves_can_cross(model):
    rng = np.random.default_rng(0)
    is_wearing = np.arange(1000) % 2
    y = records(np.ones(1000, bool), rng.weibull(np.where(is_wearing, 3, 0.7)))
    steady, wearing = model.fit(is_wearing[:, None], y).predict_risk([[0], [1]], [0.4, 1.5])
    assert wearing[0] < steady[0] - 0.2
    assert wearing[1] > steady[1] + 0.1


AWKWARD = {
    "no censoring": (np.ones(30, int), np.arange(1.0, 31)),
    "one event": (np.arange(30) == 4, np.arange(1.0, 31)),
    "one competing event": (np.append(2, np.arange(29) % 2), np.arange(1.0, 31)),
    "separated causes": (1 + (np.arange(30) > 15), np.arange(1.0, 31)),
    "one time": (np.arange(30) % 3, np.full(30, 2.0)),
    "zeros": (np.arange(30) % 2, 1.0 * (np.arange(30) > 20)),
    "all zero": (np.arange(30) % 2, np.zeros(30)),
}


@pytest.mark.parametrize("estimator", [*ALL, Cox(penalty=0)], ids=lambda e: type(e).__name__)
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("slope", [0, 1])
def test_awkward_follow_up_gives_finite_rising_scores(estimator, case, slope):
    X = np.column_stack([slope * np.arange(30.0), np.ones(30)])
    fitted = clone(estimator).fit(X, records(*AWKWARD[case]))
    scores = fitted.scorer_(np.vstack([X, [[1e9, 0], [-1e9, 0]]]))
    assert fitted.scorer_.check(2) == len(fitted.times_)
    assert np.isfinite(scores).all()
    assert (np.diff(scores) >= 0).all()


@pytest.mark.parametrize("estimator", PUBLIC, ids=lambda e: type(e).__name__)
def test_it_works_in_a_pipeline_and_pickles(estimator):
    X, y = cohort(200)
    pipeline = make_pipeline(StandardScaler(), clone(estimator)).fit(X, y)
    assert pipeline.score(*cohort(seed=1)) > 0.65
    assert_allclose(pickle.loads(pickle.dumps(pipeline)).predict(X[:1]), pipeline.predict(X)[:1])


def test_a_grid_search_finds_the_better_depth():
    X, y = cohort(600)
    X[:, 0] *= np.sign(X[:, 1])
    search = GridSearchCV(SurvivalBoosting(), {"max_depth": [1, 4]}, cv=3).fit(X, y)
    assert search.best_params_ == {"max_depth": 4}


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (np.ones(3), "structured array"),
        (np.rec.fromarrays([np.ones(3), np.ones(3, bool)]), "and then a time"),
        (records([1, 1, 0], [1, -1, 2]), "not negative"),
        (records([1, 1, 0], [1, np.nan, 2]), "finite"),
        (records([0, 2, 0], [1, 1, 2]), "needs an event"),
        (records([1, 0], [1, 2]), "inconsistent numbers"),
    ],
)
def test_a_wrong_y_is_refused(y, words):
    with pytest.raises(ValueError, match=words):
        Cox().fit(np.eye(3), y)


def test_no_risk_is_given_past_the_follow_up():
    X, y = cohort()
    with pytest.raises(ValueError, match="where follow-up ends, not 99"):
        Cox().fit(X, y).predict_risk(X, [1, 99])


def test_a_damaged_step_is_refused():
    for n_jumps in np.ones(6), np.ones((3, 2)), np.ones((2, 4)), np.zeros((2, 3)):
        with pytest.raises(ValueError, match="inconsistent"):
            Incidence(n_jumps).check(6)


@pytest.mark.parametrize("model", [Cox(), SurvivalForest(n_trees=5), SurvivalBoosting(n_trees=5)])
def test_memory_does_not_grow_with_rows_times_events(model):
    X, y = cohort(200_000)
    model.fit(X[:100], y[:100])
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(X)
