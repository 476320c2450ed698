"""The measures at one time, against lifelines and against their definitions."""

import numpy as np
import pandas as pd
import pytest
from follow_ups import agreement, awkward, uncensored_before
from lifelines import CoxPHFitter, KaplanMeierFitter
from scipy.optimize import least_squares
from scipy.stats import t as student

from tumorlab.resampling.censoring import LifeTable, aalen_johansen
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.statistics import survival_calibration
from tumorlab.statistics.calibration import spline_terms
from tumorlab.statistics.discrimination import Batches
from tumorlab.statistics.influence import Clusters, Linearised
from tumorlab.statistics.intervals import Z, wilson_interval
from tumorlab.statistics.survival_calibration import cloglog, inverse_cloglog
from tumorlab.statistics.thresholds import RATES
from tumorlab.statistics.time_dependent import Status, median_follow_up


def by_definition(follow_up, horizon):
    """Who is a case, and each row's weight, at a horizon that is nobody's time."""
    time, cause = follow_up.time, follow_up.cause
    chances = np.array([uncensored_before(follow_up, min(t, horizon)) for t in time])
    return (cause == 1) & (time < horizon), ((cause > 0) | (time > horizon)) / chances


def single(n):
    return Clusters(np.arange(n))


@pytest.mark.parametrize("n_causes", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_the_auc_and_the_brier_score_follow_their_definitions(seed, n_causes):
    risks, follow_up = awkward(seed, 100, n_causes)
    is_case, weights = by_definition(follow_up, 5.5)
    pairs, batches = np.outer(weights * is_case, weights * ~is_case), Batches(follow_up, None)
    area = (pairs * agreement(risks)).sum() / pairs.sum()
    assert batches.auroc(risks[None], 5.5).share.value == pytest.approx(area)
    assert np.trapezoid(batches.roc(risks[None], 5.5), RATES) == pytest.approx(area, abs=0.002)
    brier = Status(LifeTable(follow_up), 5.5).brier(risks[None])
    assert brier.value == pytest.approx(np.mean(weights * (is_case - risks) ** 2))


@pytest.mark.parametrize("horizon", [0, 4, 5.5, 7])
@pytest.mark.parametrize("n_causes", [1, 2])
def test_a_rows_influence_is_the_derivative_in_its_weight(n_causes, horizon):
    risks, follow_up = awkward(1, 80, n_causes)
    # The study closes at 7.
    follow_up = FollowUp(follow_up.time.clip(0, 7), follow_up.cause * (follow_up.time <= 7))
    status = Status(LifeTable(follow_up), horizon)

    def measures(weights):
        undone = LifeTable(follow_up, weights).censoring_weights([horizon])[:, 0]
        brier = np.average(undone * (status.is_case - risks) ** 2, weights=weights)
        incidence = aalen_johansen(follow_up, [horizon], weights)[0]
        return np.array([incidence, brier, brier / (incidence * (1 - incidence))])

    whole = measures(np.ones(80))
    slopes = np.array([measures(1 + 1e-6 * row) - whole for row in np.eye(80)]).T / 1e-6
    brier = status.brier(risks[None])
    found = status.incidence, brier, brier / status.brier_of_average
    np.testing.assert_allclose([each.value for each in found], whole)
    np.testing.assert_allclose([each.influence[0] for each in found], slopes, atol=1e-5)


def test_the_observed_risk_and_the_median_follow_up_are_those_of_lifelines():
    generator = np.random.default_rng(0)
    follow_up = FollowUp(generator.exponential(size=2000), generator.integers(2, size=2000))
    fitted = KaplanMeierFitter().fit(follow_up.time, follow_up.cause)
    expected = 1 - np.array([fitted.predict(1), *fitted.confidence_interval_.asof(1)[::-1]])
    observed = Status(LifeTable(follow_up), 1).observed(single(2000))
    np.testing.assert_allclose(observed.numbers, expected, atol=5e-4)
    reverse = KaplanMeierFitter().fit(follow_up.time, 1 - follow_up.cause)
    assert median_follow_up(follow_up) == reverse.median_survival_time_


def test_a_median_follow_up_may_not_be_reached():
    assert np.isnan(median_follow_up(FollowUp(np.arange(4.0), np.array([0, 1, 2, 1]))))


def test_with_no_event_the_observed_risk_still_has_an_upper_limit():
    status = Status(LifeTable(FollowUp(np.repeat([1.0, 3], 20), np.zeros(40, int))), 2)
    assert status.observed(single(40)).numbers == pytest.approx([0, *wilson_interval(0, 20)])


def test_batches_count_by_their_pairs_over_their_rows():
    parts = [awkward(0, 50), awkward(1, 150)]
    areas, shares = [], []
    for risks, follow_up in parts:
        is_case, weights = by_definition(follow_up, 3.5)
        areas.append(Batches(follow_up, None).auroc(risks[None], 3.5).share.value)
        shares.append((weights @ is_case) * (weights @ ~is_case) / len(risks))
    both = FollowUp.of(np.vstack([follow_up.y_extra for _, follow_up in parts]))
    risks = np.concatenate([parts[0][0] + 5, parts[1][0]])[None]
    batches, expected = (
        Batches(both, np.repeat([7, 2], [50, 150])),
        np.average(areas, weights=shares),
    )
    assert batches.auroc(risks, 3.5).share.value == pytest.approx(expected)
    assert np.trapezoid(batches.roc(risks, 3.5), RATES) == pytest.approx(expected, abs=0.002)


def test_the_interval_of_an_even_mean_is_students_and_an_outlier_widens_it_further():
    values = np.tile([0.0, 1], 10)
    estimate = single(20).linear(Linearised.mean_of(values[None]))
    error = values.std(ddof=1) / 20**0.5
    assert (estimate.low, estimate.high) == pytest.approx(student.interval(0.95, 19, 0.5, error))
    values[0] = 50
    assert single(20).spread(Linearised.mean_of(values[None]))[1] > student.ppf(0.975, 3)


def untied(n_causes, n=400):
    risks, follow_up = awkward(2, n, n_causes)
    generator = np.random.default_rng(0)
    time = follow_up.time + generator.uniform(size=n)
    return risks + generator.uniform(-0.05, 0.05, n), FollowUp(time, follow_up.cause)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_slope_and_the_curve_are_those_of_lifelines():
    risks, follow_up = untied(1)
    status, x = Status(LifeTable(follow_up), 5), cloglog(risks)
    frame = pd.DataFrame({"x": x, "time": follow_up.time.clip(0, 5), "event": status.is_case})
    fitted = CoxPHFitter().fit(frame, "time", "event", robust=True)
    slope = survival_calibration.slope(status, risks[None], single(400))
    assert slope.value == pytest.approx(fitted.params_["x"], abs=1e-5)
    assert slope.high - slope.value == pytest.approx(Z * fitted.standard_errors_["x"], rel=0.02)

    frame["bend"] = spline_terms(x, np.quantile(x, [0.1, 0.5, 0.9]))[2]
    fitted = CoxPHFitter().fit(frame, "time", "event")
    observed = 1 - fitted.predict_survival_function(frame, [5]).to_numpy()[0]
    curve = survival_calibration.smooth_curve(status, risks[None], single(400), 0)
    assert curve.errors["ici"].value == pytest.approx(np.abs(observed - risks).mean(), abs=2e-4)
    on_curve = np.interp(risks, curve.risks, curve.observed)
    np.testing.assert_allclose(on_curve, observed, atol=0.003)


def test_with_competing_events_the_slope_is_fitted_to_the_jackknifes_pseudo_values():
    risks, follow_up = untied(2)
    others = [aalen_johansen(follow_up.only(np.arange(400) != i), [5])[0] for i in range(400)]
    pseudo = 400 * aalen_johansen(follow_up, [5])[0] - 399 * np.array(others)
    fitted = least_squares(lambda b: pseudo - inverse_cloglog(b[0] + b[1] * cloglog(risks)), [0, 1])
    slope = survival_calibration.slope(Status(LifeTable(follow_up), 5), risks[None], single(400))
    assert slope.value == pytest.approx(fitted.x[1], abs=0.002)


@pytest.mark.parametrize("n_causes", [1, 2])
def test_the_curves_band_is_as_wide_as_the_bootstraps(n_causes):
    risks, follow_up = untied(n_causes)

    def at_a_half(rows):
        status = Status(LifeTable(follow_up.only(rows)), 5)
        curve = survival_calibration.smooth_curve(status, risks[None, rows], single(400), 0)
        return [np.interp(0.5, curve.risks, y) for y in (curve.observed, curve.low, curve.high)]

    resamples = np.random.default_rng(0).integers(400, size=(100, 400))
    error, (_, low, high) = np.std([at_a_half(r)[0] for r in resamples]), at_a_half(np.arange(400))
    assert high - low == pytest.approx(2 * Z * error, rel=0.2)


@pytest.mark.parametrize("later", [0, 2])
def test_risks_that_separate_the_cases_have_no_slope(later):
    follow_up = FollowUp(np.arange(1.0, 21), np.repeat([1, later, 0], [8, 2, 10]))
    status, risks = Status(LifeTable(follow_up), 10.5), np.linspace(0.9, 0.1, 20)[None]
    assert not survival_calibration.slope(status, risks, single(20)).is_defined
