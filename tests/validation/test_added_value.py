"""--base, the regression beside `auto`, and Riley's count of parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import regression_studies
import statsmodels.formula.api as smf
from cohorts import blobs, clinic, followed, numbers
from heterogeneity_simulation import of_classes
from lifelines import CoxPHFitter, KaplanMeierFitter
from scipy.special import expit
from scipy.stats import chi2
from sklearn.metrics import log_loss, roc_auc_score

import tumorlab
from tumorlab.report import comparisons
from tumorlab.report.wording import reporter_of
from tumorlab.results import Results
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.sample_size import max_r_squared, riley

FRAME = clinic(500).drop(columns="marker").assign(wave=np.arange(500) // 350)
QUICK = {"method": "regression", "effort": "quick"}
GAIN, UNSURE, LOSS = (Estimate(x, x - 0.02, x + 0.02) for x in (0.03, 0.01, -0.03))


def said(run):
    return " ".join(str(run).split())


def benefit(risks, is_case, threshold):
    return np.mean((risks >= threshold) * np.where(is_case, 1, -threshold / (1 - threshold)))


@pytest.fixture(scope="module")
def runs():
    """The study, and one of the base columns alone, which has the same folds."""
    study = {"target": "diagnosis", "holdout": "wave=1", **QUICK}
    whole = tumorlab.train(FRAME, base="size,margin", compare="size", **study)
    return whole, tumorlab.train(FRAME, predictors="size,margin", **study)


def test_the_test_is_statsmodels(runs):
    frame = FRAME[FRAME.wave == 0].assign(y=lambda f: (f.diagnosis == "malignant") * 1)
    full, base = (smf.logit(f"y ~ size + margin{x}", frame).fit(disp=0) for x in ("+ age", ""))
    found = runs[0].results["added_value"]
    assert found["lr_p"] == pytest.approx(chi2.sf(2 * (full.llf - base.llf), 1), rel=1e-5)
    assert (found["added_columns"], runs[0].results["features"][1]) == (["age"], "size")
    assert "'age' adds information to 'size' and 'margin'" in said(runs[0])


@pytest.mark.parametrize("is_holdout", [False, True])
def test_the_differences_are_those_of_two_studies(runs, is_holdout):
    frame, results = FRAME[FRAME.wave == is_holdout], runs[0].typed_results
    found, y = (results.holdout if is_holdout else results).added_value, frame.diagnosis != "benign"
    tables = (run.predict(frame) if is_holdout else run.predictions for run in runs)
    ours, theirs = (table.p_malignant.to_numpy() for table in tables)
    folds = np.zeros(len(y)) if is_holdout else runs[0].predictions.fold.to_numpy()

    def within_folds(y, risks):
        return np.mean([roc_auc_score(y[folds == k], risks[folds == k]) for k in set(folds)])

    for name, naive in (("auroc", within_folds), ("log_loss", log_loss)):
        assert getattr(found, name).value == pytest.approx(
            naive(y, ours) - naive(y, theirs), abs=1e-4
        )
    assert [b.threshold for b in found.net_benefit if b.is_main] == [results.model.rule.cutoff]
    assert len(found.net_benefit) == 5 and (found.lr_p is None) == is_holdout
    for each in found.net_benefit:
        gain = benefit(ours, y, each.threshold) - benefit(theirs, y, each.threshold)
        assert each.difference.value == pytest.approx(gain)


def test_both_models_are_on_the_plots_and_in_the_file(runs, tmp_path):
    run = runs[0]
    for name in ("roc", "calibration", "decision_curve", "holdout_roc", "holdout_calibration"):
        assert "base" in run.figures[name]._repr_svg_().lower().replace("baseline", "")
    run.save(tmp_path)
    opening, rest = (tmp_path / "report.html").read_text("utf-8").split("<nav>")
    assert "adds information" in opening and "Added value was measured" in rest
    assert run.results["holdout"]["added_value"]["lr_p"] is None
    assert Results.from_dict(run.results).added_value == run.typed_results.added_value


@pytest.mark.parametrize(
    ("p", "auroc", "words"),
    [
        (0.008, UNSURE, ["adds information", "p = 0.008", "is uncertain"]),
        (0.008, GAIN, ["adds information", "That helps"]),
        (0.008, LOSS, ["adds information", "does worse"]),
        (0.4, UNSURE, ["is not shown to add"]),
        (0.4, GAIN, ["improves on", "the test does not show it"]),
        (None, UNSURE, ["is not shown to add", "no likelihood-ratio test"]),
    ],
)
def test_the_sentence_keeps_information_apart_from_its_size(runs, p, auroc, words):
    results = runs[0].typed_results
    found = replace(results.added_value, lr_p=p, auroc=auroc, log_loss=auroc.map(np.negative))
    sentence = comparisons.describe_added_value(reporter_of(replace(results, added_value=found)))[0]
    assert all(word in sentence for word in words)
    assert ("not shown" in sentence) == ("is not shown to add" in words)


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_the_error_of_net_benefit_is_that_of_repeated_samples(prevalence):
    values, arms, groups = [], [], np.repeat(np.arange(300), 2)
    for rng in map(np.random.default_rng, range(300)):
        y = (rng.random(300) < 0.4)[groups] * 1
        whole = of_classes(expit(rng.normal(size=300)[groups] + 2 * y - 2)[None], y, groups)
        own = replace(whole, prevalence=prevalence).event(np.ones(600, bool)).benefit(0.2)
        values.append(own.value)
        arms.append(Clusters(groups).spread(own)[0] ** 0.5)
    assert np.mean(arms) == pytest.approx(np.std(values), rel=0.12)


def test_time_to_event_against_lifelines():
    frame = followed(500).drop(columns="patient_id")
    study = {"target": "status", "time": "months", "horizon": 60, **QUICK}
    run = tumorlab.train(frame, base="age,size", **study)
    found, coded = run.typed_results.added_value, pd.get_dummies(frame, drop_first=True)
    fits = [
        CoxPHFitter().fit(f, "months", "status") for f in (coded, coded.drop(columns="grade_low"))
    ]
    ratio = 2 * (fits[0].log_likelihood_ - fits[1].log_likelihood_)
    assert found.lr_statistic == pytest.approx(ratio, rel=1e-5) and found.c_index.value > 0

    risks, is_case = run.predictions.risk_60.to_numpy(), (frame.months <= 60) & (frame.status == 1)
    stayed = KaplanMeierFitter().fit(frame.months, frame.status == 0)
    weights = (is_case | (frame.months > 60)) / stayed.predict(
        frame.months.clip(0, 60.05) - 0.05
    ).values
    naive = log_loss(is_case, risks, sample_weight=weights)
    assert found.model["log_loss"].value == pytest.approx(naive, rel=2e-3)
    for each in found.net_benefit:
        treated, t = frame[risks >= each.threshold], each.threshold
        risk = 1 - KaplanMeierFitter().fit(treated.months, treated.status).predict(60)
        assert each.model == pytest.approx(len(treated) / 500 * (risk - t) / (1 - t))
    for name in ("roc", "calibration_1", "decision_curve_1"):
        assert "base" in run.figures[name]._repr_svg_().lower().replace("baseline", "")


def test_several_classes_and_a_holdout_of_one(tmp_path):
    X, y = blobs(240, 3, 3)
    several = tumorlab.train(numbers(X, y), target="cancer", base="x0", **QUICK, out=tmp_path / "a")
    found = several.typed_results.added_value
    assert found.auroc.low > 0 and found.lr_df == 4 and not found.net_benefit
    frame = FRAME[(FRAME.wave == 0) | (FRAME.diagnosis == "benign")]
    one = tumorlab.train(
        frame, target="diagnosis", base="age", holdout="wave=1", **QUICK, out=tmp_path / "b"
    )
    assert not one.typed_results.holdout.added_value.auroc.is_defined


@pytest.mark.parametrize("is_linear", [True, False])
def test_the_summary_says_whether_complexity_bought_anything(is_linear):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    y = rng.random(200) < expit(2 * X[:, 0] if is_linear else 3 * X[:, 0] ** 2 - 2)
    run = tumorlab.train(numbers(X, y * 1), target="cancer", effort="quick")
    assert ("bought something" in said(run)) != is_linear
    assert ("can be printed, use `method='regression'`" in said(run)) == is_linear
    assert "2 parameters or more" in said(run)


def test_rileys_criteria_count_terms_and_ignore_the_result():
    sizes = [
        tumorlab.train(
            frame, target="diagnosis", formula="rcs(age, 4) + size * margin", effort="quick"
        ).results["sample_size"]
        for frame in (FRAME, FRAME.assign(diagnosis=FRAME.diagnosis.to_numpy()[::-1]))
    ]
    assert sizes[0] == sizes[1] and not sizes[0]["is_lower_bound"]
    assert sizes[0]["required"] == riley(3 + 3, 0.15 * max_r_squared(0.4), 0.4).required
    panel = tumorlab.train(numbers(*blobs(n_columns=9)), target="cancer", max_features=2, **QUICK)
    assert panel.results["sample_size"]["n_parameters"] == 9


def test_a_marker_that_only_shows_the_batch_adds_no_information():
    rng, site = np.random.default_rng(3), np.arange(600) % 2
    frame = pd.DataFrame({"age": rng.normal(size=600), "assay": rng.normal(1.5 * site)})
    frame["cancer"] = (rng.logistic(size=600) < frame.age + 2 * site - 1) * 1
    study = {"target": "cancer", "formula": "age + assay", "base": "age", "effort": "quick"}
    assert tumorlab.train(frame, **study).results["added_value"]["lr_p"] < 1e-4
    frame["hospital"] = np.where(site, "north", "south")
    found = tumorlab.train(frame, **study).results["added_value"]
    small, whole = (
        smf.logit(f"cancer ~ age + hospital{more}", frame).fit(disp=0).llf
        for more in ("", "+ assay")
    )
    assert found["lr_statistic"] == pytest.approx(2 * (whole - small), abs=1e-6)
    assert found["lr_p"] > 0.05


def test_a_coarse_base_keeps_its_own_auroc():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"grade": rng.choice(list("abc"), 300), "noise": rng.normal(size=300)})
    rank = frame.grade.map({"a": 0, "b": 1, "c": 2})
    frame["cancer"] = (rng.logistic(size=300) < 1.3 * rank - 2) * 1
    results = tumorlab.train(frame, formula="cancer ~ grade + noise", base="grade").results
    true, pooled = roc_auc_score(frame.cancer, rank), results["methods"]["base"]["metrics"]["auroc"]
    assert pooled["value"] < true - 0.015
    assert results["added_value"]["base"]["auroc"]["value"] == pytest.approx(true, abs=0.005)


def test_a_marker_gets_no_credit_for_standing_in_for_a_missing_base_column():
    rng = np.random.default_rng(0)
    known = rng.normal(size=1500)
    frame = pd.DataFrame({"known": known, "marker": rng.normal(known, 0.5)})
    frame["cancer"] = (rng.logistic(size=1500) < 2 * known) * 1
    frame.loc[rng.random(1500) < 0.4, "known"] = np.nan
    study = {"target": "cancer", "method": "regression", "base": "known", "effort": "quick"}
    results = tumorlab.train(frame, **study).results
    assert results["methods"]["base"]["difference"]["auroc"]["high"] < 0
    assert abs(results["added_value"]["auroc"]["value"]) < 0.01
    assert results["added_value"]["n_complete_rows"] == frame.known.notna().sum()


def test_each_competing_cause_is_tested():
    frame = regression_studies.followed(600, competing=True)
    run = regression_studies.cox(frame, "age + psa", base="psa", no_validation=False)
    for cause, key in ((1, "lr_p"), (2, "lr_p_competing")):
        small, whole = (
            smf.phreg(f"months ~ psa{more}", frame, 1 * (frame.status == cause), ties="efron")
            .fit()
            .llf
            for more in ("", "+ age")
        )
        assert run.results["added_value"][key] == pytest.approx(
            chi2.sf(2 * (whole - small), 1), rel=1e-4
        )
