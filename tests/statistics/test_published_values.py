"""Sample size, calibration, net benefit and DeLong's variance, against published values."""

import numpy as np
import pytest
from scipy.special import expit, logit, ndtri
from sklearn.linear_model import LogisticRegression

from tumorlab import InputError
from tumorlab.statistics import calibration
from tumorlab.statistics.auroc_interval import auroc_estimates
from tumorlab.statistics.calibration import Risks
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.sample_size import max_r_squared, riley
from tumorlab.statistics.thresholds import net_benefit, positive_rates, whole_numbers

THRESHOLDS = np.array([0.05, 0.1, 0.2, 0.3])


@pytest.mark.parametrize(
    ("given", "sizes", "events_per_parameter"),
    [
        ((24, 0.288, 0.174), (623, 662, 221, 662), 4.80),
        ((24, 0.55, 0.174), (255, 532, 221, 532), 3.86),
        ((36, 0.288, 0.174), (934, 992, 221, 992), 4.79),
        ((24, 0.288, 0.25), (623, 590, 289, 623), 6.49),
    ],
)
def test_rileys_sample_sizes_are_pmsampsizes(given, sizes, events_per_parameter):
    found = riley(*given)
    assert (
        found.for_shrinkage,
        found.for_optimism,
        found.for_overall_risk,
        found.required,
    ) == sizes
    assert found.events_per_parameter == pytest.approx(events_per_parameter, abs=0.005)


def test_an_impossible_r_squared_is_refused():
    assert max_r_squared(0.174) == pytest.approx(0.603209, abs=1e-6)
    for r_squared in (0.61, 0.9, 0):
        with pytest.raises(InputError, match="impossible"):
            riley(24, r_squared, 0.174)


def test_net_benefit_is_dcurves():
    counts = [24, 91, 81, 554]
    history, cancer = np.repeat([1.0, 1, 0, 0], counts), np.repeat([True, False] * 2, counts)
    found, alarms = positive_rates(history[None], cancer, np.ones(750), THRESHOLDS)
    assert net_benefit(found, alarms, 0.14, THRESHOLDS) == pytest.approx(
        [0.0256140351, 0.0185185185, 0.0016666667, -0.02], abs=1e-10
    )
    assert net_benefit(1, 1, 0.14, THRESHOLDS) == pytest.approx(
        [0.0947368421, 0.0444444444, -0.075, -0.2285714286], abs=1e-10
    )


def test_net_benefit_of_the_tutorials_marker(shared):
    data = np.genfromtxt(shared / "tables/df_cancer_dx.csv", delimiter=",", names=True)
    found, alarms = positive_rates(
        data["cancerpredmarker"][None], data["cancer"] == 1, np.ones(750), THRESHOLDS
    )
    assert net_benefit(found, alarms, 0.14, THRESHOLDS) == pytest.approx(
        [0.1055438596, 0.0874074074, 0.0673333333, 0.0546666667], abs=1e-10
    )


def test_a_risk_equal_to_the_cutoff_is_positive():
    found, alarms = positive_rates(
        np.array([[0, 0.2, 1]]), np.array([0, 1, 1]) == 1, np.ones(3), [0, 0.2, 0.21]
    )
    assert (found.tolist(), alarms.tolist()) == ([1, 1, 0.5], [1, 0, 0])


def test_rounded_counts_keep_their_total():
    for shares in np.random.default_rng(0).dirichlet(np.ones(6), 200):
        counts = whole_numbers(shares, 1000)
        assert counts.sum() == 1000
        assert np.abs(counts - 1000 * shares).max() < 1


def test_delongs_variance_is_procs_and_copies_of_a_patient_leave_it_alone():
    poor, good = [2, 12, 1, 8, 18], [37, 20, 3, 8, 4]
    grades = np.repeat(np.tile(np.arange(1.0, 6), 2), poor + good)
    for copies in (1, 3):
        who = np.tile(np.arange(113), copies)
        answers = CVPredictions.blank(1, 2, (who < 41).astype(int), who)
        answers.probabilities[0, :, 1] = grades[who] / 6
        area, error = 0.823678861788618, ndtri(0.975) * 0.00146991470882363**0.5
        assert auroc_estimates(answers)[1].numbers == pytest.approx(
            [area, area - error, area + error], abs=1e-11
        )


def risks_of(risks, is_case):
    return Risks(risks, is_case, np.arange(len(risks)), np.ones(len(risks)))


def miscalibrated(n, seed):
    """The true log odds are half the stated ones, less 0.5."""
    rng = np.random.default_rng(seed)
    stated = rng.normal(0, 2, n)
    return risks_of(expit(stated), rng.random(n) < expit(stated / 2 - 0.5))


def test_a_logistic_model_is_calibrated_on_its_own_training_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = rng.random(300) < expit(X[:, 0] - 1)
    fitted = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12).fit(X, y)
    risks = risks_of(fitted.predict_proba(X)[:, 1], y)
    assert calibration.intercept(risks).value == pytest.approx(0, abs=1e-6)
    assert calibration.line(risks)[1].value == pytest.approx(1, abs=1e-6)
    assert calibration.observed_over_expected(risks).value == pytest.approx(1, abs=1e-6)


def test_the_slope_is_scikit_learns_and_the_intercept_holds_it_at_one():
    risks = miscalibrated(500, 0)
    fitted = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12)
    fitted.fit(logit(risks.risks)[:, None], risks.is_case)
    together = [estimate.value for estimate in calibration.line(risks)]
    assert together == pytest.approx([fitted.intercept_[0], fitted.coef_[0, 0]], abs=1e-5)
    alone = calibration.intercept(risks).value
    assert expit(alone + logit(risks.risks)).mean() == pytest.approx(risks.is_case.mean())


def test_the_calibration_errors_are_the_true_ones_in_a_large_sample():
    risks = miscalibrated(50_000, 0)
    gaps = np.abs(expit(risks.log_odds / 2 - 0.5) - risks.risks)
    errors = calibration.smooth_curve(risks, 0).errors
    found = [errors[name].value for name in ("ici", "e50", "e90", "emax")]
    assert found == pytest.approx([gaps.mean(), *np.quantile(gaps, [0.5, 0.9, 1])], abs=0.012)


def test_the_slopes_interval_holds_the_true_slope():
    slopes = [calibration.line(miscalibrated(300, seed))[1] for seed in range(300)]
    assert 0.92 < np.mean([slope.low < 0.5 < slope.high for slope in slopes]) < 0.98


def test_separated_classes_have_a_curve_and_no_slope():
    risks = risks_of(np.repeat([0.0, 0.1, 0.8, 1.0], 5), np.arange(20) >= 10)
    assert not calibration.line(risks)[1].is_defined
    assert np.isfinite(calibration.smooth_curve(risks, 0).observed).all()
