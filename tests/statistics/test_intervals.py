"""Intervals hold the saved model's true value, and are not much wider than that needs."""

import numpy as np
import pytest
from cohorts import blobs, numbers
from coverage_simulation import DESIGNS, simulate
from scipy.special import expit, ndtr
from scipy.stats import binomtest

import tumorlab
from tumorlab.runtime.parallel import using_cores
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.predictions import CVPredictions


def frozen(scores, y, groups=None):
    """The answers of one fixed model, which calls a positive score a case."""
    risks, called = expit(scores)[None], (scores > 0).astype(int)[None]
    groups = np.arange(len(y)) if groups is None else groups
    return CVPredictions(
        np.stack([1 - risks, risks], 2), called, called, 0 * risks + 0.5, y, groups
    )


def test_cross_validated_intervals_hold_where_delongs_and_wilsons_do_not():
    small = [design for design in DESIGNS if design[0] <= 120 and design[4] == 8]
    with using_cores(1):
        runs = simulate("logistic", range(3), small)
    by_measure = runs.groupby("measure")
    # With 72 runs, a true 95% falls below 87% once in 300 times.
    assert by_measure.held.mean().min() > 0.87
    assert runs.plain.mean() < 0.92 < runs.held.mean()
    # DeLong's interval has no width at an AUROC of 1.
    is_comparable = (runs.measure != "auroc") | (runs["best AUROC"] < 0.9)
    assert runs.ratio[is_comparable].max() <= 1.5


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("shift", [0, 1.5, 4])
def test_every_figure_lies_strictly_inside_its_interval(n_classes, shift):
    frame = numbers(*blobs(90, n_classes=n_classes, shift=shift), sex=["f", "m"] * 45)
    run = tumorlab.train(frame, target="cancer", method="logistic")
    found = list(estimates_in(run.results | {"importance": {}}))
    assert len(found) > 30
    for value, low, high in found:
        assert low < value < high or (round(value, 9) in (0, 1) and low <= value <= high)


def estimates_in(results):
    if isinstance(results, dict) and results.keys() == {"value", "low", "high"}:
        if results["value"] is not None:
            yield results["value"], results["low"], results["high"] or np.inf
    elif isinstance(results, dict | list):
        for each in results.values() if isinstance(results, dict) else results:
            yield from estimates_in(each)


def test_the_textbook_intervals_are_scipys_and_ours_are_at_most_half_as_wide_again(clinic_run):
    saved, scores = clinic_run.results["methods"]["logistic"], clinic_run.predictions
    is_right = scores.outcome == scores.prediction
    for name, among in {
        "sensitivity": scores.outcome == "malignant",
        "specificity": scores.outcome == "benign",
        "ppv": scores.prediction == "malignant",
        "npv": scores.prediction == "benign",
        "accuracy": scores.row > 0,
    }.items():
        low, high = binomtest(is_right[among].sum(), among.sum()).proportion_ci(method="wilson")
        ours, textbook = saved["metrics"][name], saved["textbook_intervals"][name]
        assert [textbook["low"], textbook["high"]] == pytest.approx([low, high])
        assert 1.2 < (ours["high"] - ours["low"]) / (high - low) < 1.5


@pytest.mark.parametrize("rows_each", [1, 4])
def test_a_frozen_models_intervals_hold_its_true_values(rows_each):
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(80), rows_each)
    y = (who < 25).astype(int)
    truth = {"auroc": ndtr(1.5 / 2**0.5), "sensitivity": ndtr(0.75), "specificity": ndtr(0.75)}
    held = []
    for _ in range(400):
        noise = 0.8 * rng.normal(size=80)[who] + 0.6 * rng.normal(size=len(who))
        performance = measure(frozen(1.5 * y - 0.75 + noise, y, who), 0)
        held.append([(e := performance.estimate(m)).low < truth[m] < e.high for m in truth])
    assert np.abs(np.mean(held, axis=0) - 0.955).max() < 0.035


def test_a_frozen_models_two_by_two_table_has_wilsons_intervals():
    counts = [24, 91, 81, 554]
    performance = measure(
        frozen(np.repeat([1.0, 1, -1, -1], counts), np.repeat([1, 0] * 2, counts)), 0
    )
    shares = {
        "sensitivity": (24, 105),
        "specificity": (554, 645),
        "ppv": (24, 115),
        "npv": (554, 635),
    }
    for name, (hits, n) in shares.items():
        expected = hits / n, *binomtest(hits, n).proportion_ci(method="wilson")
        assert performance.estimate(name).numbers == pytest.approx(expected)
    ratio, error = (24 / 105) / (91 / 645), np.sqrt(1 / 24 - 1 / 105 + 1 / 91 - 1 / 645)
    by_logarithms = ratio * np.exp(np.array([0, -1.96, 1.96]) * error)
    assert performance.estimate("lr_positive").numbers == pytest.approx(by_logarithms, rel=0.06)


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_no_share_of_a_faultless_sample_has_an_interval_of_zero_width(prevalence):
    y = np.arange(60) // 30
    performance = measure(frozen(6.0 * y - 3, y, np.arange(60) // 5), 0, prevalence)
    for name in set(performance.names) - {"log_loss", "brier", "lr_positive"}:
        estimate = performance.estimate(name)
        assert estimate.high - estimate.low > 0.005, name
    # Six patients are six, however many rows they have.
    assert performance.estimate("sensitivity").low == pytest.approx(6 / (6 + 1.96**2), abs=1e-4)
    same = performance.minus(performance, "auroc")
    assert same.low < -0.1 < 0.1 < same.high


def test_independent_rows_of_many_patients_count_as_rows():
    hits = np.random.default_rng(0).random((1, 4000)) < 0.7
    grouped, alone = (
        Estimate.of_hits(hits, np.arange(4000) // size, np.ones(4000)) for size in (8, 1)
    )
    assert grouped.high - grouped.low == pytest.approx(alone.high - alone.low, rel=0.1)
