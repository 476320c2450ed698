import numpy as np
import pytest
from cohorts import numbers
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

import tumorlab
from tumorlab import InputError
from tumorlab.resampling.calibration import fit_blend
from tumorlab.resampling.cutoffs import conformal_threshold
from tumorlab.resampling.splits import assign_folds
from tumorlab.scoring.decision import REFER, DecisionRule


def two_class(logit):
    return np.column_stack([np.zeros_like(logit), logit])


@pytest.mark.parametrize("seed", range(40))
def test_uneven_patients_stay_whole_and_every_fold_holds_every_class(seed):
    rng = np.random.default_rng(seed)
    n_classes, n_patients = rng.integers(2, 5), rng.integers(25, 80)
    own = np.append(np.repeat(np.arange(n_classes), 5), np.zeros(n_patients, int))
    groups = np.repeat(
        np.arange(len(own)), np.ceil(rng.pareto(1, len(own)).clip(0.1, 300)).astype(int)
    )
    y = np.where(rng.random(len(groups)) < 0.3 * (seed % 2), 0, own[groups])
    y[np.unique(groups, return_index=True)[1]] = own
    folds = assign_folds(y, groups, 5, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(own)
    assert len(set(zip(y, folds, strict=True))) == n_classes * (folds.max() + 1)
    assert folds.max() == 4


def test_folds_are_stratified_and_differ_between_seeds():
    y = (np.arange(103) < 21).astype(int)
    first, second = (assign_folds(y, np.arange(103), 5, seed) for seed in (0, 1))
    assert np.ptp(np.bincount(first[y == 1])) <= 1
    assert np.ptp(np.bincount(first)) <= 2
    assert len(set(zip(first, second, strict=True))) > 15


def test_the_fold_count_is_lowered_to_what_the_rarest_class_allows():
    groups = np.repeat(np.arange(12), 4)
    assert assign_folds((groups < 2).astype(int), groups, 5, 0).max() == 1
    with pytest.raises(InputError, match="1 patient"):
        assign_folds((groups < 1).astype(int), groups, 5, 0)


def test_calibration_without_a_prior_is_platts():
    rng = np.random.default_rng(0)
    logit = rng.normal(size=2000)
    y = (rng.random(2000) < expit(1.7 * logit - 0.8)).astype(int)
    fitted = fit_blend([two_class(logit)], y, np.arange(2000), slope_spread=1e4)
    platt = LogisticRegression(alpha=1e-9, tol=1e-10).fit(logit[:, None], y)
    np.testing.assert_allclose(
        [fitted.weights[0], fitted.bias[1]], [platt.coef_[0, 0], platt.intercept_[0]], rtol=5e-3
    )


def test_blend_weights_leave_equal_only_as_events_allow():
    def share_of_the_good_member(n):
        rng = np.random.default_rng(0)
        good, noise = rng.normal(size=(2, n))
        y = (rng.random(n) < expit(good)).astype(int)
        fitted = fit_blend(
            [two_class(good), two_class(noise)], y, np.arange(n), share_spread=0.1, slope_spread=0.1
        )
        return fitted.weights[0] / fitted.weights.sum()

    assert share_of_the_good_member(30) < 0.65
    assert share_of_the_good_member(10_000) > 0.93


def test_calibration_never_reverses_a_ranking():
    logit = np.linspace(-2, 2, 200)
    assert fit_blend([two_class(logit)], (logit < 0).astype(int), np.arange(200)).weights[0] > 0


def markers(n, n_cases, shift, seed):
    y = (np.arange(n) < n_cases).astype(int)
    return numbers(np.random.default_rng(seed).normal(shift * y[:, None], 1, (n, 4)), y)


@pytest.mark.parametrize(("prevalence", "cutoff"), [(None, 0.1), (0.003, 0.003)])
def test_the_cutoff_is_the_prevalence_and_no_other_does_better(prevalence, cutoff):
    options = {"target": "cancer", "method": "logistic", "no_validation": True}
    run = tumorlab.train(markers(1000, 100, 0.7, 0), prevalence=prevalence, **options)
    assert run.model.rule.cutoff == pytest.approx(cutoff)
    new = markers(40_000, 20_000, 0.7, 1)
    scores = run.predict(new)
    false, true, _ = roc_curve(new.cancer, scores.p_1)
    alarms, found = scores.prediction.groupby(new.cancer).mean()
    assert found - alarms > (true - false).max() - 0.01


def test_risks_that_collapse_on_noise_still_lie_on_both_sides_of_the_cutoff():
    options = {"target": "cancer", "method": "logistic", "no_validation": True}
    new = markers(2000, 0, 0, 99)
    # Six cases do not divide among five inner folds, whose levels then differ.
    runs = (tumorlab.train(markers(60, 6, 0, seed), **options) for seed in range(12))
    called = [run.predict(new).prediction.mean() for run in runs]
    assert 0.25 < min(called) <= max(called) < 0.65


@pytest.mark.parametrize(
    ("n", "rank", "rate"), [(19, 1, 0.05), (39, 2, 0.05), (100, 5, 0.05), (9, 1, 0.1)]
)
def test_the_floor_is_the_conformal_order_statistic(n, rank, rate):
    probability = np.random.default_rng(0).random(n)
    assert conformal_threshold(probability, np.arange(n), 0.05) == (
        np.sort(probability)[rank - 1],
        rate,
    )


def test_a_patients_repeated_rows_do_not_raise_the_floor():
    probability = np.random.default_rng(0).random(30)
    repeated = conformal_threshold(np.repeat(probability, 10), np.repeat(np.arange(30), 10), 0.05)
    assert repeated == conformal_threshold(probability, np.arange(30), 0.05)


def test_a_case_is_decided_only_when_the_predicted_class_alone_is_plausible():
    risk = np.array([0.05, 0.2, 0.3, 0.45, 0.9])
    probabilities = np.column_stack([1 - risk, risk])
    overlapping = DecisionRule(0.3, conformal_thresholds=(0.5, 0.1), miss_rates=(0.05, 0.05))
    assert overlapping.predict(probabilities).tolist() == [0, 0, 1, 1, 1]
    assert overlapping.decide(probabilities).tolist() == [0, REFER, REFER, REFER, 1]
    apart = DecisionRule(0.1, conformal_thresholds=(0.75, 0.8), miss_rates=(0.05, 0.05))
    assert apart.decide(probabilities).tolist() == [0, REFER, REFER, REFER, 1]
