"""The papers' protocols give the figures that independent runs of them gave."""

import json
from pathlib import Path

import numpy as np
import pytest
from cohorts import TABLE_METHODS, clinic, wdbc
from sklearn.preprocessing import scale

import tumorlab
from tumorlab.estimators import PNN, KeyFeatures
from tumorlab.workflows.reproduce.pclda import within_whiskers

REDUCT = np.array([21, 27, 22, 29, 20, 25, 2, 18, 5, 8, 11, 6]) - 1


@pytest.mark.parametrize(("prepare", "expected"), [(scale, 0.960), (np.asarray, 0.929)])
def test_the_pnn_on_the_published_reduct(prepare, expected):
    X, y = wdbc()
    X, rng, accuracies = prepare(X[:, REDUCT]), np.random.default_rng(0), []
    for _ in range(100):
        drawn = [
            rng.choice(np.flatnonzero(y == k), n, replace=False) for k, n in enumerate((250, 150))
        ]
        own = np.isin(np.arange(569), np.concatenate(drawn))
        accuracies.append(PNN(spread=0.75).fit(X[own], y[own]).score(X[~own], y[~own]))
    assert np.mean(accuracies) == pytest.approx(expected, abs=0.006)


def test_the_outlier_rule_would_remove_over_half_of_wdbcs_cancers():
    X, y = wdbc()
    assert 0.3 < within_whiskers(X)[y == 1].mean() < 0.5


def test_every_named_method_separates_wdbc_in_one_run():
    methods = tumorlab.demo(method=TABLE_METHODS, effort="quick").results["methods"]
    assert len(methods) == len(TABLE_METHODS) >= 30
    assert {name for name, m in methods.items() if m["metrics"]["auroc"]["value"] <= 0.95} == set()


def test_a_step_that_methods_share_is_fitted_once(monkeypatch):
    fits, fit_step = [], KeyFeatures._fit_path
    monkeypatch.setattr(KeyFeatures, "_fit_path", lambda *given: fits.append(1) or fit_step(*given))
    tumorlab.train(
        clinic(), target="diagnosis", method=["dual-fusion", "triple-fusion"], effort="quick"
    )
    # Five outer folds and the saved model, each with three inner folds and a refit.
    assert len(fits) == 6 * 4


def reproduced(command, words):
    finished = command(f"reproduce {words} --effort quick --out paper")
    assert finished.status == 0, finished.err
    return json.loads(Path("paper/results.json").read_text("utf-8"))["lines"], Path(
        "paper/report.html"
    ).read_text("utf-8")


def test_reproduce_spdtrs_pnn(command):
    lines, page = reproduced(command, "spdtrs-pnn")
    assert page.count("21 27 22 29 20 25 2 18 5 8 11 6") == 2
    assert page.count("22 28 19 5 15 18 25 27 10 9 29 2 7 26 20") == 2
    assert [line["protocol"]["value"] for line in lines[:2]] == pytest.approx(
        [0.960, 0.994], abs=0.008
    )


def test_reproduce_fusion(command):
    lines, _ = reproduced(command, "fusion")
    assert [lines[i]["protocol"]["value"] for i in (0, 2)] == pytest.approx(
        [0.939, 0.963], abs=0.015
    )


def test_reproduce_pclda_shows_what_a_derived_outcome_is_worth(command):
    lines, page = reproduced(command, "pclda")
    assert "simulated" in page
    assert "keeps &#39;dre_result&#39; and &#39;psa_result&#39;" in page
    assert lines[0]["protocol"]["value"] > lines[0]["leak_proof"]["high"] + 0.05


@pytest.mark.parametrize("paper", ["spdtrs-pnn", "fusion", "pclda"])
def test_reproduce_takes_the_users_table(command, paper):
    clinic().rename(columns={"diagnosis": "dx"}).to_csv("t.csv", index=False)
    assert "--target" in command(f"reproduce {paper} --data t.csv --out paper").err
    lines, page = reproduced(command, f"{paper} --data t.csv --target dx")
    assert "Our figures are for t.csv" in page
    assert 0.7 < lines[0]["leak_proof"]["value"] < 0.95
