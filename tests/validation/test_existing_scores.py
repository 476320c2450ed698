"""An existing score as a risk, and as a predictor or none."""

import numpy as np
import pytest
from cohorts import clinic, followed
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import tumorlab
from tumorlab.validation.existing_scores import fitted_risks, risk_scale

SHARES = np.linspace(0.02, 0.6, 50)


@pytest.mark.parametrize(
    ("name", "unit", "scores", "scale"),
    [
        ("ERSPC", "", SHARES, 1),
        ("ERSPC risk", "%", 100 * SHARES, 100),
        ("stroma (%)", "", 100 * SHARES, 0),
        ("risk", "", 100 * SHARES, 100),
        ("predicted_risk", "", SHARES / 20, 1),
        ("risk", "%", SHARES, 0),
        ("psa", "", 100 * SHARES, 0),
        ("psa_density", "", SHARES, 0),
        ("Ki67 %", "", 100 * SHARES, 0),
        ("troponin", "", SHARES / 20, 0),
        ("risk_score", "", np.arange(30.0), 0),
        ("risk", "", np.arange(1.0, 6), 0),
        ("high_risk", "", np.array([0.0, 1]), 0),
        ("risk", "", SHARES - 0.1, 0),
    ],
)
def test_a_marker_is_not_taken_for_a_risk(name, unit, scores, scale):
    assert risk_scale(name, unit, scores, 0.3) == scale


def test_a_skewed_marker_gets_its_true_risk_and_noise_gets_no_credit():
    rng, ones = np.random.default_rng(0), np.ones(5000)
    z = rng.normal(size=5000)
    y = rng.random(5000) < expit(-1 - 1.2 * z)
    risks = fitted_risks(np.exp(2 * z), y, ones, np.arange(5000), 0)
    assert np.abs(risks - expit(-1 - 1.2 * z)).mean() < 0.015
    who = np.repeat(np.arange(30), 4)
    y = who % 2 == 1
    noise = (fitted_risks(rng.normal(size=30)[who], y, ones[:120], who, k) for k in range(40))
    assert np.mean([roc_auc_score(y, each) for each in noise]) < 0.53


@pytest.fixture(scope="module")
def study():
    frame = clinic(300)
    frame["old_risk"] = expit((frame["size"] - 14) / 3).round(3)
    named = {"compare": ["old_risk", "marker", "age"], "predictors": "age,size,margin"}
    return frame, tumorlab.train(
        frame, target="diagnosis", method="logistic", effort="quick", **named
    )


def test_a_risk_is_drawn_as_it_is(study):
    frame, run = study
    stated, y = run.typed_results.compared[0], frame.diagnosis == "malignant"
    curves = stated.score_curves
    for t in (0.2, 0.5):
        treated = frame.old_risk >= t
        naive = (treated & y).mean() - (treated & ~y).mean() * t / (1 - t)
        assert curves.net_benefit[curves.cutoffs.index(t)] == pytest.approx(naive, abs=1e-6)
    assert stated.is_risk and np.mean(np.subtract(curves.risks, curves.observed)) > 0.1


def test_each_score_is_on_the_plots_of_its_own_rows(study, tmp_path):
    run = study[1]
    for name in ("calibration", "decision_curve"):
        everyone, fewer = (run.figures[n]._repr_svg_() for n in (name, f"compared_2_{name}"))
        assert "old_risk" in everyone and "marker" not in everyone and "marker" in fewer
    run.save(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "“old_risk” is taken as a risk" in page and "“marker” was turned into a risk" in page


def test_a_score_that_is_named_as_a_predictor_stays_one(study):
    run = study[1]
    text = " ".join(str(run).split())
    assert run.results["features"] == ["age", "size", "margin"]
    assert "The model uses 'age' too" in text
    assert "does not use 'marker'; to make it a predictor too, use `keep='marker'`" in text


def test_a_marker_of_time_to_event_is_calibrated_despite_censoring_and_competing_events():
    frame = followed(2000, competing=0.5)
    outcome = {"target": "status", "time": "months", "positive": 1, "censored": 0, "horizon": 72}
    run = tumorlab.train(frame, **outcome, method="cox", effort="quick", compare="size")
    curves = run.typed_results.compared[0].score_curves
    assert np.abs(np.subtract(curves.risks, curves.observed))[5:-5].max() < 0.03
    assert "size" in run.figures["decision_curve_1"]._repr_svg_()
