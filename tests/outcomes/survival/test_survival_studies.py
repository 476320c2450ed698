"""Time to event from a file to a report, new patients and another cohort."""

import json
import re
import shutil
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import followed
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from pictures import picture, save

import tumorlab
from tumorlab import InputError
from tumorlab.results import Results

STUDY = {"target": "status", "time": "months", "effort": "quick"}
NEW = followed(500, seed=1)
METRICS = {"auroc", "c_index", "harrell_c", "brier", "ipa", "oe_ratio", "calibration_slope"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("survival") / "run"


@pytest.fixture(scope="module")
def run(folder):
    return tumorlab.train(followed(600), **STUDY, method="cox", horizon=["5y", 24], out=folder)


def text_of(folder):
    page = re.sub(
        r"<style>.*?</style>", "", (folder / "report.html").read_text("utf-8"), flags=re.S
    )
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_the_results_follow_from_the_predictions(run, folder):
    results, scores = json.loads((folder / "results.json").read_text("utf-8")), run.predictions
    assert set(results["methods"]["cox"]["metrics"]) == METRICS
    assert [(each["name"], set(each["metrics"])) for each in results["by_horizon"]] == [
        ("5y", METRICS),
        ("24", METRICS),
    ]
    assert results["n_events"] == followed(600).status.sum() == scores.event.sum()
    assert Results.from_dict(results).to_dict() == results
    expected = concordance_index(
        scores.time.clip(upper=60.01), -scores.risk_5y, scores.event * (scores.time <= 60)
    )
    assert run.metrics["harrell_c"].value == pytest.approx(expected, abs=1e-3)
    assert expected > 0.64


def test_the_report_speaks_of_time_and_holds_no_patient(run, folder):
    text = text_of(folder)
    for words in (
        "Median follow-up",
        "Kaplan-Meier",
        "by 5 years",
        "By 24 months",
        "Proportional hazards",
        "Riley",
    ):
        assert words in text
    assert not re.search(r"\b(nan|None|inf|ensitivity|P0-\d+)\b", text + str(run))
    assert {
        "risk_groups",
        "auroc_over_time",
        "brier_over_time",
        "calibration_2",
        "decision_curve_2",
    } <= set(run.figures)
    assert run.tables["at_risk"]["0"].sum() == 600


def test_risks_rise_with_time_and_do_not_depend_on_other_rows(run, folder):
    scores = tumorlab.predict(folder, NEW.drop(columns=["status", "months"]))
    assert list(scores) == ["patient_id", "risk_5y", "risk_24", "risk_group", "flags"]
    assert scores.equals(run.predict(NEW))
    assert scores.iloc[[3]].equals(run.predict(NEW.iloc[[3]]))
    by_group = scores.groupby("risk_group").risk_5y
    assert (
        by_group.max().low
        <= by_group.min().intermediate
        <= by_group.max().intermediate
        <= by_group.min().high
    )
    risks = run.predict(NEW, horizon=[1, 12, 24, 30, "5y", 80]).filter(regex=r"^risk_\d")
    assert (risks.diff(axis=1).iloc[:, 1:] >= 0).all().all()
    assert risks.risk_24.equals(scores.risk_24)
    with pytest.raises(InputError, match="at most"):
        run.predict(NEW, horizon="30y")
    assert run.predict(NEW.head(1).assign(age=999)).risk_group.item() == "refer"
    assert run.predict(NEW, explain=True).reason_1.isin(["size", "grade"]).mean() > 0.9


def test_an_unpenalised_cox_model_is_lifelines():
    frame = followed(500).drop(columns="patient_id")
    run = tumorlab.train(
        frame, **STUDY, method="cox", set={"penalty": 0}, horizon=36, no_validation=True
    )
    old, new = (each.assign(grade=each.grade == "high") for each in (frame, NEW))
    peer = CoxPHFitter().fit(old, "months", "status")
    expected = 1 - peer.predict_survival_function(new, [36]).to_numpy()[0]
    assert run.predict(NEW).risk_36.to_numpy() == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("method", ["auto", "cox"])
def test_competing_events_lower_the_risk_to_its_true_value(method):
    frame = followed(2500, signal=0, competing=2)
    run = tumorlab.train(
        frame, **STUDY, positive=1, censored=0, method=method, horizon=60, no_validation=True
    )
    truth, ignoring = (1 - np.exp(-3 * 60 / 90)) / 3, 1 - np.exp(-60 / 90)
    assert abs(run.predict(NEW).risk_60.mean() - truth) < 0.025 < ignoring - truth - 0.1


def test_random_times_score_at_chance():
    rng, aurocs = np.random.default_rng(0), []
    for seed in range(4):
        noise = pd.DataFrame(rng.normal(size=(150, 60))).add_prefix("gene_")
        run = tumorlab.train(followed(150, seed, signal=0).join(noise), **STUDY)
        aurocs.append(run.metrics["auroc"].value)
    assert abs(np.mean(aurocs) - 0.5) < 0.06


def test_another_cohort_may_be_coded_and_timed_otherwise(run, tmp_path):
    plain = tumorlab.evaluate(run, NEW, out=tmp_path)
    assert "Shift since development" in text_of(tmp_path)
    assert plain.metrics["oe_ratio"].low < 1 < plain.metrics["oe_ratio"].high
    other = NEW.drop(columns="months").assign(status=NEW.status + 1, fu_years=NEW.months / 12)
    with pytest.raises(InputError, match="`positive`"):
        tumorlab.evaluate(run, other, time="fu_years")
    again = tumorlab.evaluate(run, other, time="fu_years", positive=2)
    assert again.metrics["brier"].value == pytest.approx(plain.metrics["brier"].value, abs=1e-3)
    with pytest.raises(InputError, match="another unit"):
        tumorlab.evaluate(run, NEW.drop(columns="months").assign(time=NEW.months * 30), time="time")
    with pytest.raises(InputError, match="another unit"):
        tumorlab.evaluate(
            run, NEW.drop(columns="months").assign(time=NEW.months * 4.3), time="time"
        )
    renamed = tumorlab.evaluate(run, NEW.rename(columns={"months": "time"}), time="time")
    assert any("taken to be in months" in str(each.message) for each in renamed.findings)
    with pytest.raises(InputError, match="coded otherwise"):
        tumorlab.evaluate(
            tumorlab.train(followed(signal=2), **STUDY, method="cox"),
            (strong := followed(2000, 2, signal=2)).assign(status=1 - strong.status),
            horizon=100,
        )
    short = NEW.assign(months=NEW.months.clip(upper=40), status=NEW.status * (NEW.months <= 40))
    with pytest.raises(InputError, match="does not reach the horizon 5y"):
        tumorlab.evaluate(run, short)
    assert tumorlab.evaluate(run, short, horizon="3y").metrics["auroc"].value > 0.65
    assert "training data" in str(tumorlab.evaluate(run, followed(600)).findings[0].message)


def test_sites_subgroups_a_holdout_a_score_and_rival_methods(tmp_path):
    frame = followed(700, competing=0.4).assign(centre=["a", "b"] * 350, wave=[1, 1, 1, 1, 2] * 140)
    frame["score"] = np.log(frame["size"]) + np.random.default_rng(0).normal(size=700)
    asked = {"site": "centre", "subgroup": "grade", "holdout": "wave=2", "compare": "score"}
    methods = ["cox", "survival-forest", "survival-boosting"]
    run = tumorlab.train(
        frame, **STUDY, **asked, positive=1, censored=0, method=methods, out=tmp_path
    )
    results = run.typed_results
    assert results.compared[0].difference.low > 0
    assert all(level.metrics["auroc"].value > 0.6 for level in results.sites.left_out.levels)
    assert results.holdout.metrics["c_index"].value > 0.6
    assert len(run.tables["methods"]) == 3 and len(run.tables["subgroups"]) == 2
    assert "Aalen-Johansen" in text_of(tmp_path)


def test_a_cohort_in_which_everyone_has_the_event():
    frame = followed(500).query("status == 1")
    run = tumorlab.train(frame, **STUDY, positive=1, method="cox")
    assert run.results["n_events"] == len(frame) and run.metrics["auroc"].is_defined


@pytest.mark.parametrize(
    "option", [{"method": "logistic"}, {"sensitivity": 0.9}, {"prevalence": 0.1}]
)
def test_options_for_classes_are_refused(option):
    with pytest.raises(InputError, match="time to event"):
        tumorlab.train(NEW, **STUDY, **option)


def test_images(tmp_path):
    frame = followed(90, signal=3)
    for i, grade in enumerate(frame.grade):
        save(tmp_path / f"{i}.png", picture(i, 1.0 if grade == "high" else 3.0))
    frame = frame[["patient_id", "status", "months"]].assign(scan=[f"{i}.png" for i in range(90)])
    frame.to_csv(tmp_path / "t.csv", index=False)
    run = tumorlab.train(
        tmp_path / "t.csv", **STUDY, image="scan", encoder="none", out=tmp_path / "run"
    )
    assert run.metrics["c_index"].low > 0.5
    assert "event-free at" in (tmp_path / "run/contact_sheet.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("file", "options", "n_events", "later"),
    [
        (
            "metabric",
            {"target": "OS_STATUS", "time": "OS_MONTHS"},
            1144,
            {"VITAL_STATUS", "RFS_STATUS", "RFS_MONTHS", "COHORT"},
        ),
        (
            "gbcs_dates",
            {"target": "censdead", "time": "diagdateb,deathdate"},
            171,
            {"survtime", "recdate", "rectime", "censrec"},
        ),
        (
            "mgus2",
            {"target": "event", "time": "etime", "positive": 1, "censored": 0},
            115,
            {"ptime", "pstat", "futime", "death"},
        ),
    ],
)
def test_real_cohorts_from_their_raw_files(shared, file, options, n_events, later):
    run = tumorlab.train(shared / f"survival/{file}.csv", **options, method="cox", effort="quick")
    assert run.results["n_events"] == n_events
    assert not later & set(run.results["features"])
    assert 0.6 < run.metrics["c_index"].value < 0.78


def test_the_tutorial(shared, command):
    shutil.copy(shared / "survival/rotterdam.csv", ".")
    page = (Path(__file__).parents[3] / "docs/tutorials/survival.md").read_text("utf-8")
    first, *lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    assert "--time dtime" in command(first.removeprefix("tumorlab")).err
    for line in lines:
        finished = command(line.removeprefix("tumorlab"))
        assert finished.status == 0, (line, finished.err)
    results = json.loads(Path("run/results.json").read_text("utf-8"))
    assert (results["n_rows"], results["n_events"]) == (2982, 1272)
    assert not {"rtime", "recur", "year", "pid"} & set(results["features"])
    assert 0.72 < results["methods"]["auto"]["metrics"]["auroc"]["value"] < 0.8


@pytest.mark.parametrize("typed", ["12,36", "1,826", "2,5y"])
def test_a_horizon_with_a_comma_is_not_guessed(typed):
    with pytest.raises(InputError, match="one time or several"):
        tumorlab.train(followed(200), **STUDY, method="cox", horizon=typed)
