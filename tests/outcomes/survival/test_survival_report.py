"""What the report of a time to event says and draws."""

import json
import re
from dataclasses import replace
from html import unescape

import pytest
from cohorts import followed

import tumorlab
from tumorlab.outcomes.survival import sentences
from tumorlab.report.page import Report
from tumorlab.results import Results
from tumorlab.statistics.intervals import Estimate


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "run"
    data = followed(400, competing=0.5)
    data["status"] = data.status.map({0: "Living", 1: "Died of disease", 2: "Died otherwise"})
    statuses = {"positive": "Died of disease", "censored": "Living"}
    study = {"target": "status", "time": "months", "method": "cox", "effort": "quick"}
    tumorlab.train(data, **study, **statuses, horizon="5y", out=out)
    return Results.from_dict(json.loads((out / "results.json").read_text("utf-8")))


@pytest.fixture(scope="module")
def report(results):
    return Report(results)


@pytest.fixture(scope="module")
def text(report):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", report.page())).split())


def with_metrics(results, **limits):
    metrics = results.metrics | {
        name: Estimate.spanning((low + high) / 2, low, high) for name, (low, high) in limits.items()
    }
    return replace(results, methods={"cox": replace(results.saved, metrics=metrics)})


def test_the_title_and_the_methods_name_each_cause(text):
    assert "Predicting the time until “status” is “Died of disease”" in text
    assert "The event was “Died of disease” in “status”." in text
    assert "Patients with “Living” were censored" in text
    assert "“Died otherwise” was a competing event." in text


def test_counts_say_that_they_go_beyond_the_horizon(report):
    assert "Events in all follow-up" in report.tables["risk_groups"].header
    assert "With event in all follow-up" in report.tables["subgroups"].header


def test_no_wording_of_classes_remains(text):
    assert not re.findall(r"cut-off|Rows of|misclassified cases|smallest class", text)


def test_risk_runs_from_blue_to_vermilion(report):
    [axes] = report.gallery.pictures["risk_groups"].figure.axes
    assert [line.get_color() for line in axes.lines] == ["#0072B2", "#E69F00", "#D55E00"]
    assert axes.get_xlabel() == "Months of follow-up"


def test_the_verdict_gives_unos_c_where_it_alone_beats_chance(results):
    mixed = sentences.verdict(with_metrics(results, auroc=(0.48, 0.7), c_index=(0.55, 0.69)))
    assert "mixed" in mixed and "0.620 (0.550 to 0.690)" in mixed
    neither = sentences.verdict(with_metrics(results, auroc=(0.48, 0.7), c_index=(0.49, 0.69)))
    assert "no better than chance" in neither and "Uno" not in neither


def test_no_benefit_is_claimed_where_the_ranking_may_be_chance(results):
    sound, facts = results.assessment.by_horizon[0], results.outcome
    assert "net benefit is above" in sentences.describe_benefit(sound, facts)
    unsure = replace(sound, metrics=with_metrics(results, auroc=(0.48, 0.7)).metrics)
    assert "no net benefit is established" in sentences.describe_benefit(unsure, facts)
