import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from tumorlab.statistics.intervals import wilson_interval
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.ranking import Ranking, auroc


def answers_for(n=200, n_classes=2, signal=1.0, copies=1):
    rng = np.random.default_rng(0)
    y = rng.choice(n_classes, n, p=softmax(-np.arange(n_classes) / 2))
    p = softmax(rng.normal(signal * np.eye(n_classes)[y]).round(1), axis=1)
    rows = np.repeat(np.arange(n), copies)
    predicted = p.argmax(axis=1)[None, rows]
    return CVPredictions(
        p[None, rows], predicted, predicted, np.full(predicted.shape, 0.5), y[rows], rows
    )


def test_the_auroc_of_a_graded_marker_is_procs():
    poor, good = [2, 12, 1, 8, 18], [37, 20, 3, 8, 4]
    grades = np.repeat(np.tile(np.arange(1.0, 6), 2), poor + good)
    assert auroc(grades, np.arange(113) < 41) == pytest.approx(0.823678861788618, abs=1e-14)


def test_resampled_aurocs_are_scikit_learns_with_weights():
    rng = np.random.default_rng(0)
    groups, is_case = rng.integers(40, size=200), rng.random(200) < 0.3
    scores, counts = rng.normal(is_case).round(1), rng.poisson(1, (40, 6)).astype(np.float32)
    expected = [metrics.roc_auc_score(is_case, scores, sample_weight=c[groups]) for c in counts.T]
    np.testing.assert_allclose(Ranking(scores, is_case, groups).auroc(counts), expected, rtol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_measures_are_scikit_learns(n_classes):
    answers = answers_for(n_classes=n_classes)
    y, p, called = answers.y, answers.probabilities[0], answers.predicted[0]
    average = "binary" if n_classes == 2 else "macro"
    classes = answers.reported_classes
    expected = {
        "auroc": np.mean([metrics.roc_auc_score(y == k, p[:, k]) for k in classes]),
        "accuracy": metrics.accuracy_score(y, called),
        "sensitivity": metrics.recall_score(y, called, average=average),
        "specificity": np.mean([metrics.recall_score(y != k, called != k) for k in classes]),
        "ppv": metrics.precision_score(y, called, average=average),
        "npv": np.mean([metrics.precision_score(y != k, called != k) for k in classes]),
        "f1": metrics.f1_score(y, called, average=average),
        "mcc": metrics.matthews_corrcoef(y, called),
        "kappa": metrics.cohen_kappa_score(y, called),
        "log_loss": metrics.log_loss(y, p),
        "brier": np.mean([metrics.brier_score_loss(y == k, p[:, k]) for k in classes]),
    }
    values = measure(answers, seed=0).values
    assert {name: values[name] for name in expected} == pytest.approx(expected)


def test_predictive_values_follow_the_given_prevalence():
    values = measure(answers_for(), seed=0, prevalence=0.02).values
    found, alarms = 0.02 * values["sensitivity"], 0.98 * (1 - values["specificity"])
    assert values["ppv"] == pytest.approx(found / (found + alarms))


def test_repeating_each_patients_row_does_not_narrow_the_interval():
    once, tenfold = (measure(answers_for(copies=n), seed=0).estimate("auroc") for n in (1, 10))
    assert tenfold.high - tenfold.low == pytest.approx(once.high - once.low, rel=0.02)


def test_a_perfect_score_on_few_patients_still_has_an_interval():
    performance = measure(answers_for(n=20, signal=30), seed=0)
    for name in ("auroc", "sensitivity", "specificity"):
        estimate = performance.estimate(name)
        assert estimate.low < 0.95 < estimate.value == estimate.high == 1


def test_wilsons_interval_is_newcombes_example():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
