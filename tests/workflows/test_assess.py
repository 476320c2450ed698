"""An existing risk or marker, with no model."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import clinic, followed
from lifelines import KaplanMeierFitter
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import tumorlab


def scored(n=500, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(-1, 1.2, n)
    y = (rng.random(n) < expit(x)) * 1
    return pd.DataFrame({"cancer": y, "x": x, "sex": rng.choice(["f", "m"], n)})


DATA = scored()
RISK = expit(1.5 * DATA.x + 1).round(4)


def assess(name, values, **options):
    return tumorlab.assess(DATA.assign(**{name: values}), target="cancer", score=name, **options)


def test_a_risk_is_judged_as_given_and_writes_what_evaluate_does(clinic_run, tmp_path):
    run = assess("risk", RISK, cutoff=0.2, compare="x", out=tmp_path)
    assert run.predictions.p_1.tolist() == RISK.tolist()
    assert run.metrics["brier"].value == pytest.approx(np.mean((RISK - DATA.cancer) ** 2))
    assert run.metrics["sensitivity"].value == pytest.approx((RISK[DATA.cancer == 1] >= 0.2).mean())
    slope = sm.Logit(DATA.cancer, sm.add_constant(logit(RISK))).fit(disp=0).params.iloc[1]
    assert run.results["by_class"][0]["calibration"]["slope"]["value"] == pytest.approx(slope)
    frozen = tumorlab.evaluate(clinic_run, clinic(seed=1))
    assert frozen.results.keys() - run.results.keys() == {"shift", "drivers"}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "too high on average" in page
    assert not [w for w in ("0 patients)", "on 0 patients", "Shift since", "Referral") if w in page]
    assert not (tmp_path / "model.tumorlab").exists()
    with pytest.raises(tumorlab.InputError, match="no model"):
        run.predict(DATA.assign(risk=0.5))


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("risk", 100 * RISK, {"cutoff": 20}),
        ("PCPT risk", [f"{100 * p:.2f}%" for p in RISK], {"cutoff": "20%"}),
        ("nomogram", 100 * RISK, {"scale": "percent", "cutoff": 0.2}),
        ("p_healthy", 1 - RISK, {"direction": "lower", "cutoff": 0.2}),
        ("nomogram", RISK, {"cutoff": 0.2}),
    ],
)
def test_a_risk_may_be_written_in_other_ways(name, values, options):
    run = assess(name, values, **options)
    assert np.allclose(run.predictions.p_1, RISK, atol=1e-12)
    assert run.results["model"]["cutoff"] == 0.2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("psa", np.exp(DATA.x + 2).round(1)),
        ("psa_density", RISK),
        ("percent_positive", 100 * RISK),
        ("risk_score", (40 * RISK).round()),
        ("risk", np.ceil(5 * RISK)),
        ("test", (RISK > 0.4) * 1),
        ("log_odds", DATA.x * 1e-14),
    ],
)
def test_a_marker_gets_its_own_auroc_and_no_calibration(name, values):
    run = assess(name, values)
    assert run.metrics["auroc"].value == pytest.approx(
        roc_auc_score(DATA.cancer, values), abs=1e-12
    )
    assert not (run.metrics["brier"].is_defined or run.metrics["log_loss"].is_defined)
    assert "by_class" not in run.results
    [strata] = run.results["subgroups"]
    assert {s["metrics"]["observed_over_expected"]["value"] for s in strata["levels"]} == {None}
    called = values >= run.results["model"]["cutoff"]
    assert run.predictions.prediction.tolist() == (called * 1).tolist()


def test_cutoffs_are_in_the_markers_units_and_low_may_mean_ill():
    albumin = (40 - 4 * DATA.x).round()
    run = assess("albumin", albumin, direction="lower", cutoff=42)
    assert run.metrics["auroc"].value == pytest.approx(roc_auc_score(DATA.cancer, -albumin))
    assert run.metrics["specificity"].value == pytest.approx(
        (albumin[DATA.cancer == 0] > 42).mean()
    )
    assert len(run.results["cutoffs"]) > 5
    for row in run.results["cutoffs"]:
        ppv = DATA.cancer[albumin <= row["cutoff"]].mean()
        assert row["metrics"]["ppv"]["value"] == pytest.approx(ppv)


def test_ordered_categories_are_ranked_by_their_meaning():
    grades = pd.cut(DATA.x, [-9, -1.5, 0, 9], labels=["low", "intermediate", "high"])
    run = assess("grade", grades.astype(str), cutoff="High")
    assert run.metrics["auroc"].value == pytest.approx(roc_auc_score(DATA.cancer, grades.cat.codes))
    assert run.predictions.score.tolist() == grades.tolist()
    assert run.predictions.prediction.tolist() == ((grades == "high") * 1).tolist()


@pytest.mark.parametrize(
    ("name", "values", "options", "remedy"),
    [
        ("albumin", 40 - 4 * DATA.x, {}, "direction"),
        ("risk", 1 - RISK, {}, "direction"),
        ("survival_probability", RISK, {}, "direction"),
        ("troponin", RISK / 20, {}, "scale"),
        ("risk_percent", RISK, {}, "scale"),
        ("risk", RISK.mask(RISK > 0.9, 100 * RISK), {}, "scale"),
        ("psa", 30 * RISK, {"scale": "risk"}, "scale"),
        ("psa", 30 * RISK + 2, {"cutoff": 0.2}, "cutoff"),
        ("risk", RISK, {"cutoff": 20}, "cutoff"),
        ("colour", np.where(RISK > 0.5, "red", "blue"), {}, "score"),
    ],
)
def test_what_could_be_misread_is_asked(name, values, options, remedy):
    with pytest.raises(tumorlab.InputError) as raised:
        assess(name, values, **options)
    assert remedy in [option.name for option in raised.value.options]


def test_gaps_are_left_out_and_counted_and_certain_risks_are_told():
    risks = RISK.round(1).mask(np.arange(500) < 40)
    run = assess("risk", risks)
    found = {finding.kind: finding.message for finding in run.findings}
    assert (run.results["n_rows"], run.results["n_rows_read"]) == (460, 500)
    assert "40 of 500 rows" in found["missing_score"]
    assert f"{risks.isin([0, 1]).sum()} rows" in found["certain_risks"]
    assert run.predictions.p_1.equals(risks.dropna())


def test_a_file_sorted_by_its_score_joins_no_patients():
    frame = DATA.assign(risk=RISK.round(2)).sort_values("risk")
    assert tumorlab.assess(frame, target="cancer", score="risk").results["n_groups"] == 500


def test_a_risk_over_time_needs_its_horizon_and_equals_the_models_evaluation():
    study = {"target": "status", "time": "months"}
    model = tumorlab.train(followed(), horizon=36, method="cox", no_validation=True, **study).model
    new = followed(seed=1)
    new["risk"] = model.predict(new).risk_36
    for horizons in ((), (36, 60)):
        with pytest.raises(tumorlab.InputError, match="by one time"):
            tumorlab.assess(new, score="risk", horizon=horizons, **study)
    run = tumorlab.assess(new, score="risk", horizon="3y", cutoff=0.3, **study)
    frozen = tumorlab.evaluate(model, new, cutoff=0.3)
    assert run.metrics.keys() == frozen.metrics.keys()
    for name, estimate in frozen.metrics.items():
        assert run.metrics[name].numbers == pytest.approx(estimate.numbers), name
    assert "calibration_1" in run.figures


def test_a_marker_over_time_on_the_command_line(command):
    (frame := followed()).to_csv("t.csv", index=False)
    words = "--target status --time months --score size --horizon 36 --cutoff 25 --subgroup grade"
    finished = command(f"assess t.csv {words} --out run")
    assert finished.status == 0, finished.err
    metrics = json.loads(Path("run/results.json").read_text("utf-8"))["methods"]["size"]["metrics"]
    large = frame[frame["size"] >= 25]
    observed = 1 - KaplanMeierFitter().fit(large.months, large.status).predict(36)
    assert metrics["ppv"]["value"] == pytest.approx(observed)
    assert {metrics[m]["value"] for m in ("oe_ratio", "brier", "net_benefit")} == {None}
    assert pd.read_csv("run/predictions.csv").score.equals(frame["size"])


def test_stages_in_roman_numerals_are_in_order():
    stages = pd.cut(DATA.x, [-9, -2, -1, 0, 1, 9], labels=["I", "IIB", "III", "IVA", "IVB"])
    auroc = assess("stage", stages.astype(str)).metrics["auroc"].value
    assert auroc == pytest.approx(roc_auc_score(DATA.cancer, stages.cat.codes))


@pytest.mark.parametrize("study", [{"time": "none"}, {"time": "months", "horizon": 36}])
def test_no_site_subgroup_or_comparison_gives_a_marker_a_calibration(study):
    frame = followed(600).assign(site=np.arange(600) % 3)
    more = {"site": "site", "subgroup": "grade", "compare": "age"}
    run = tumorlab.assess(frame, target="status", score="size", **study, **more)
    calibration = r'"\w*(slope|_ratio|expected|brier|benefit)\w*": (\[|\{(?!"value": null))'
    assert not re.search(calibration, json.dumps(run.results))
    assert not [name for name in run.figures if re.search("calibration|decision|slope|ratio", name)]
    assert "Sites" in run._repr_html_()
