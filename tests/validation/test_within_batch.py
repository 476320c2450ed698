"""A batch that is tied to the outcome earns a model nothing, and costs a true marker nothing."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from cohorts import metric, numbers
from scipy.special import ndtr
from sklearn.metrics import recall_score, roc_auc_score

import tumorlab
from tumorlab.auditing.cohort import Batches
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.predictions import CVPredictions


def batched(n=400, n_classes=2, signal=0.0, seed=0):
    """Four markers shift with a batch that is the outcome's own 85% of the time."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    batch = np.where(rng.random(n) < 0.85, y, (y + rng.integers(1, n_classes, n)) % n_classes)
    X = rng.normal(size=(n, 6))
    X[:, :4] += 2 * np.tile(np.eye(n_classes), 2)[batch, :4]
    X[:, 5] += signal * y
    return numbers(X, y), batch


@pytest.fixture
def train(monkeypatch):
    """Trains as if the audit had found these batches."""
    module = import_module("tumorlab.workflows.cohorts")
    audited = module.cohort_of

    def trained(frame, batch, **options):
        def cohort_of(*arguments):
            cohort = audited(*arguments)
            return replace(cohort, batches=Batches("plate", batch[cohort.rows]))

        monkeypatch.setattr(module, "cohort_of", cohort_of)
        return tumorlab.train(frame, target="cancer", method="logistic", **options)

    return trained


@pytest.mark.parametrize("n_classes", [2, 3])
def test_noise_that_shifts_with_the_batch_scores_at_chance(train, n_classes):
    runs = [train(*batched(600, n_classes, seed=seed), effort="quick") for seed in range(4)]
    for run in runs:
        assert metric(run)["low"] < 0.5 < metric(run)["high"]
        assert run.results["methods"]["logistic"]["pooled"]["auroc"]["low"] > 0.75
    auroc, sensitivity, specificity = (
        np.mean([metric(run, name)["value"] for run in runs])
        for name in ("auroc", "sensitivity", "specificity")
    )
    assert [auroc, sensitivity + specificity] == pytest.approx([0.5, 1], abs=0.05)


def test_a_true_marker_keeps_its_auroc_which_leads_the_summary_and_the_page(train, tmp_path):
    run = train(*batched(1500, signal=1.5), effort="quick", out=tmp_path)
    new, batch = batched(20_000, signal=1.5, seed=1)
    risks = run.predict(new).p_1
    true = np.mean([roc_auc_score(new.cancer[batch == b], risks[batch == b]) for b in (0, 1)])
    assert 0.75 < metric(run)["low"] < true < metric(run)["high"]
    roc = run.results["by_class"][0]["curves"]["roc"]
    assert np.trapezoid(roc, dx=1 / 400) == pytest.approx(metric(run)["value"], abs=0.003)
    pooled = run.results["methods"]["logistic"]["pooled"]["auroc"]["value"]
    for text in (" ".join(str(run).split()), (tmp_path / "report.html").read_text("utf-8")):
        assert text.index("within each level of") < text.index(f"{pooled:.3f}")
        assert "inflated" in text


def test_the_figures_are_a_naive_standardisation_of_the_predictions(train):
    frame, batch = batched(signal=1)
    # A third plate holds cases alone, and so tells nothing.
    batch[1:80:2] = 2
    run = train(frame, batch, effort="quick", prevalence=0.05)
    scores = run.predictions.assign(batch=batch).query("batch < 2")
    sizes = pd.crosstab(scores.batch, scores.outcome)
    mix = sizes[0] * sizes[1] / sizes.sum(axis=1)
    by_batch = [
        (
            roc_auc_score(own.outcome, own.p_1),
            *recall_score(own.outcome, own.prediction, average=None),
        )
        for _, own in scores.groupby("batch")
    ]
    auroc, specificity, sensitivity = np.average(by_batch, axis=0, weights=mix)
    ppv = 0.05 * sensitivity / (0.05 * sensitivity + 0.95 * (1 - specificity))
    found = [metric(run, name)["value"] for name in ("auroc", "specificity", "sensitivity", "ppv")]
    assert found == pytest.approx([auroc, specificity, sensitivity, ppv])
    table = np.array(run.results["confusion"]["predicted"])
    assert np.diag(table) / table.sum(axis=1) == pytest.approx([specificity, sensitivity])
    assert run.results["methods"]["logistic"]["within"]["n_rows"] == 360


def test_within_batch_intervals_hold_a_frozen_models_true_values():
    rng, y, held = np.random.default_rng(0), np.arange(200) % 2, []
    for _ in range(300):
        batch = np.where(rng.random(200) < 0.85, y, 1 - y)
        # A rate is standardised to the sample's own mix of batches.
        mix = np.bincount(batch, y) * np.bincount(batch, 1 - y) / np.bincount(batch)
        truth = {"auroc": ndtr(0.5**0.5), "sensitivity": np.average(ndtr([-0.5, 1.5]), weights=mix)}
        scores = rng.normal(y + 2 * batch - 1.5)
        answers = replace(CVPredictions.blank(1, 2, y, np.arange(200)), batches=batch)
        answers.probabilities[0, :, 1], answers.predicted[0] = ndtr(scores / 3), scores > 0
        found = {name: measure(answers, 0).estimate(name) for name in truth}
        held.append([found[name].low < truth[name] < found[name].high for name in truth])
    assert np.mean(held, axis=0).min() > 0.92


def test_every_section_takes_batches(train, tmp_path):
    frame, batch = batched(signal=1.5)
    frame = frame.assign(sex=np.where(np.arange(400) % 3, "f", "m"), wave=np.arange(400) // 300)
    run = train(
        frame.assign(patient=np.arange(400) // 4 * 2 + frame.cancer, unit=batch),
        batch,
        effort="quick",
        site="unit",
        holdout="wave=1",
        compare="x0",
        out=tmp_path,
    )
    # x0 shows only the batch.
    assert run.results["compared"][0]["score"]["low"] < 0.5
    holdout = run.results["holdout"]["methods"]["logistic"]
    assert holdout["metrics"]["auroc"]["value"] < holdout["pooled"]["auroc"]["value"]


def test_batches_that_each_lack_a_class_are_refused(train):
    frame, _ = batched(60)
    with pytest.raises(tumorlab.InputError, match="no level of 'plate' holds every class"):
        train(frame, frame.cancer.to_numpy(), effort="quick")
