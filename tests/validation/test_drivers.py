"""The summary names what carries the model, since a reader may know a leak that no audit does."""

import numpy as np
import pytest
from cohorts import clinic, metric

import tumorlab

QUICK = {"target": "diagnosis", "method": "logistic", "effort": "quick"}


def with_hidden_leak(seed):
    frame = clinic(300, seed)
    shift = 2.5 * (frame.diagnosis == "malignant")
    return frame.assign(v9=np.random.default_rng(seed + 9).normal(shift))


def test_a_dominant_column_is_named_with_the_auroc_of_a_study_without_it(tmp_path):
    run = tumorlab.train(with_hidden_leak(0), **QUICK, out=tmp_path)
    without = metric(tumorlab.train(with_hidden_leak(0), **QUICK, drop="v9"))["value"]
    assert run.results["drivers"]["without"]["auroc"]["value"] == pytest.approx(without)
    assert f"Without 'v9', the AUROC is {without:.3f}" in " ".join(str(run).split())
    assert "Without &#39;v9&#39;" in (tmp_path / "report.html").read_text().split("<nav>")[0]


def test_columns_that_share_the_work_are_named_and_none_dominates():
    drivers = tumorlab.train(clinic(600), **QUICK).results["drivers"]
    assert "without" not in drivers
    assert {"size", "margin"} <= drivers["shares"].keys()


def test_they_are_named_without_validation_and_in_another_cohort():
    run = tumorlab.train(with_hidden_leak(0), **QUICK, no_validation=True)
    for each in (run, tumorlab.evaluate(run, with_hidden_leak(1))):
        assert "relies most on 'v9'" in str(each)
