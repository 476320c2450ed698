"""A frozen model at another cut-off."""

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, followed
from lifelines import KaplanMeierFitter

import tumorlab

COX = {"target": "status", "time": "months", "horizon": 36, "method": "cox", "effort": "quick"}


@pytest.fixture(scope="module")
def cox():
    return tumorlab.train(followed(), **COX).model


def test_predictions_follow_the_cutoff_and_no_missed_case_is_added(clinic_run):
    new = clinic(400, seed=1)
    own, strict = clinic_run.predict(new), clinic_run.predict(new, cutoff=0.95)
    assert strict.p_malignant.equals(own.p_malignant)
    assert (strict.prediction == "malignant").equals(strict.p_malignant >= 0.95)
    assert ((strict.decision == strict.prediction) | (strict.decision == "refer")).all()
    # A risk that the new cut-off calls benign is referred wherever cancer is still plausible.
    assert (strict.prediction == "benign").sum() > (own.prediction == "benign").sum()
    assert (strict.decision == "benign").equals(own.decision == "benign")


def test_an_evaluation_follows_the_cutoff_and_says_whose_it_is(clinic_run):
    new = clinic(300, seed=1)
    run = tumorlab.evaluate(clinic_run, new, cutoff=0.1)
    risks = clinic_run.predict(new).p_malignant[new.diagnosis == "malignant"]
    assert run.metrics["sensitivity"].value == pytest.approx((risks >= 0.1).mean())
    assert run.results["model"]["cutoff"] == run.results["settings"]["cutoff"] == 0.1
    assert "given for this evaluation" in " ".join(run.summary().split())
    assert "sensitivity" not in run.results["development"]["metrics"]
    assert "model's own" in " ".join(tumorlab.evaluate(clinic_run, new).summary().split())


@pytest.mark.parametrize("horizon", [36, 41.3])
def test_a_threshold_makes_two_groups_at_the_first_horizon(cox, horizon):
    scores = cox.predict(followed(seed=1), cutoff=0.3, horizon=[horizon, 12])
    expected = np.where(scores[f"risk_{horizon}"] >= 0.3, "high", "low")
    assert scores.risk_group.tolist() == expected.tolist()
    assert set(expected) == {"high", "low"}


def test_a_thresholds_measures_are_kaplan_meiers(cox):
    new = followed(seed=1)
    metrics = tumorlab.evaluate(cox, new, cutoff=0.3).metrics
    is_high = cox.predict(new).risk_36 >= 0.3
    high, low = (
        1 - KaplanMeierFitter().fit(part.months, part.status).predict(36)
        for part in (new[is_high], new[~is_high])
    )
    found, missed = is_high.mean() * high, (1 - is_high.mean()) * low
    assert metrics["ppv"].value == pytest.approx(high)
    assert metrics["npv"].value == pytest.approx(1 - low)
    assert metrics["sensitivity"].value == pytest.approx(found / (found + missed))
    benefit = found - (is_high.mean() - found) * 0.3 / 0.7
    assert metrics["net_benefit"].value == pytest.approx(benefit)
    assert 0.03 < metrics["net_benefit"].high - metrics["net_benefit"].low < 0.15


def test_training_keeps_a_threshold_in_the_model(tmp_path):
    run = tumorlab.train(followed(), cutoff=0.3, **COX)
    run.model.save(tmp_path / "model.tumorlab")
    assert set(tumorlab.predict(tmp_path, followed(seed=1)).risk_group) == {"low", "high"}
    assert 0.5 < run.metrics["sensitivity"].value < 0.95


def test_the_command_line_takes_it(clinic_run, command):
    clinic_run.model.save("model.tumorlab")
    clinic(seed=1).to_csv("new.csv", index=False)
    assert command("predict model.tumorlab new.csv --cutoff 0.9 --out s.csv").status == 0
    scores = pd.read_csv("s.csv")
    assert (scores.prediction == "malignant").equals(scores.p_malignant >= 0.9)
    assert command("predict model.tumorlab new.csv --cutoff 10 --out t.csv").status == 2
