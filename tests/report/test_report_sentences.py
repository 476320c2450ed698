"""Each sentence of the report and the summary agrees with its table."""

import re
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from cohorts import blobs, clinic, metric, numbers
from scipy.stats import binomtest
from test_report import text_of, train

import tumorlab
from tumorlab.exhibits.cells import percent, with_interval
from tumorlab.methods.catalogue import method_named
from tumorlab.methods.settings import FitSettings
from tumorlab.options import TrainOptions
from tumorlab.report import wording
from tumorlab.report.opening import describe_missing
from tumorlab.statistics.intervals import Estimate
from tumorlab.validation.baseline import predictors_of
from tumorlab.validation.fold import CVConfig


def said(run):
    return " ".join(str(run).split())


def table(folder, name):
    return pd.read_csv(folder / f"tables/{name}.csv", index_col=0)


def figures(pattern, text):
    return [float(found) for found in re.search(pattern.replace("#", r"([\d.]*\d)"), text).groups()]


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_the_sentences_agree_with_the_tables(prevalence, tmp_path):
    run = train(clinic(500), "diagnosis", prevalence=prevalence, miss_rate=0.05, out=tmp_path)
    text, values = text_of(tmp_path), table(tmp_path, "performance").Value
    share = prevalence or 0.4
    rates = values[["Sensitivity", "Specificity"]].tolist()
    assert figures("it finds #% .*? clears #%", text) == pytest.approx(
        np.multiply(rates, 100), abs=0.051
    )
    answered, referring = table(tmp_path, "per_1000").to_numpy()
    assert figures("The model finds #, misses # and raises #", text) == answered[:3].tolist()
    assert figures("it refers #, finds #, misses #", text) == referring[[4, 0, 1]].tolist()
    expected = 1000 * share * rates[0], 1000 * (1 - share) * rates[1]
    assert answered[[0, 3]] == pytest.approx(expected, abs=1)
    assert (answered[0] + answered[3]) / 1000 == pytest.approx(values.Accuracy, abs=0.002)
    assert referring[4] / 1000 == pytest.approx(values["Referred as unclear"], abs=0.002)
    assert figures("when the risk is # or more.*? prevalence of #%", text) == [share, 100 * share]

    # The counts are the sample's, so only without --prevalence may a sentence speak of them.
    counts = table(tmp_path, "referral")
    if prevalence:
        [referred] = figures(r"At a prevalence of 2.0%, #% \S+ to \S+ would be referred", text)
        assert referred == pytest.approx(referring[4] / 10, abs=0.2)
        assert "such patients" not in text
        assert re.search(r"Accuracy [^A-Z]* at a prevalence of 2.0%", said(run))
    else:
        assert figures("Here #%", text) == pytest.approx([counts.Referred.sum() / 5], abs=0.051)

    first, last = figures("at thresholds from # to #", text)
    curves = run.results["by_class"][0]["curves"]
    benefits = table(tmp_path, "cutoffs")["Net benefit per 1,000"] / 1000
    assert benefits.loc[first:last].size > 2
    for cutoff, benefit in benefits.loc[first:last].items():
        assert benefit > max(0, share - (1 - share) * cutoff / (1 - cutoff))
        on_curve = np.interp(cutoff, curves["cutoffs"], curves["net_benefit"])
        assert on_curve == pytest.approx(benefit, abs=1e-6)
    assert np.interp(share, curves["cutoffs"], curves["sensitivity"]) == pytest.approx(
        rates[0], abs=1e-6
    )


def test_importance_does_not_depend_on_the_prevalence(clinic_run):
    shifted = train(clinic(), "diagnosis", prevalence=0.02).results["importance"]
    for name, rise in clinic_run.results["importance"].items():
        assert shifted[name] == pytest.approx(rise, abs=1e-6)


def test_referral_leads_only_when_a_miss_rate_is_given(tmp_path):
    for name, options in {"plain": {}, "asked": {"miss_rate": 0.05}}.items():
        run = train(clinic(40), "diagnosis", out=tmp_path / name, **options)
        opening = text_of(tmp_path / name).split("Patients Audit")[0]
        assert ["refer" in text.lower() for text in (said(run), opening)] == [bool(options)] * 2
        assert run.results["settings"]["miss_rate"] == 0.05
        assert metric(run, "referred")["value"] > 0


def test_evaluate_says_when_risks_are_miscalibrated():
    run, new = train(clinic(1000), "diagnosis"), clinic(1000, seed=1)
    assert "miscalibrated" not in said(tumorlab.evaluate(run, new))
    fewer_cases = new[(new.diagnosis == "benign") | (new.index % 5 == 0)]
    assert "miscalibrated in this cohort. The predicted risks are too high" in said(
        tumorlab.evaluate(run, fewer_cases)
    )


@pytest.mark.parametrize(
    ("n_classes", "kept", "name", "prevalence"),
    [(2, 0, "specificity", None), (2, 1, "sensitivity", 0.02), (3, 1, "sensitivity", None)],
)
def test_patients_of_one_class_show_one_rate(
    n_classes, kept, name, prevalence, tmp_path, monkeypatch
):
    frame = numbers(*blobs(300, n_classes=n_classes), sex=["f", "m"] * 150)
    is_held = (frame.cancer == kept) & (frame.index < 100)
    run = train(
        frame.assign(wave=is_held.astype(int)),
        holdout="wave=1",
        prevalence=prevalence,
        out=tmp_path / "run",
    )
    assert "It holds one class" in said(run)

    module = import_module("tumorlab.workflows.evaluate")
    whole, rows = module.audit_new_study, is_held.to_numpy()
    monkeypatch.setattr(module, "audit_new_study", lambda *given: whole(*given).only(rows))
    evaluation = tumorlab.evaluate(run, frame, prevalence=prevalence, out=tmp_path / "new")
    hits = run.predict(frame[is_held]).prediction == kept
    expected = hits.mean(), *binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
    for part in (run.results["holdout"], evaluation.results):
        metrics = part["methods"]["logistic"]["metrics"]
        assert list(metrics[name].values()) == pytest.approx(expected)
        assert [metrics[other]["value"] for other in ("auroc", "ppv", "npv")] == [None] * 3
    for text in (said(evaluation), text_of(tmp_path / "new")):
        assert f"shows only the model's {name}: {hits.mean():.1%}" in text
        assert not re.search(r"\b(nan|None|inf)\b", text)


def test_rounding_never_puts_a_figure_on_its_limit_or_a_share_at_nothing():
    nearly_all = Estimate(0.99962, 0.9993, 0.99981)
    assert with_interval(nearly_all, "npv") == "99.96% (99.93% to 99.98%)"
    assert with_interval(Estimate(1, 0.9, 1), "npv") == "100.0% (90.0% to 100.0%)"
    assert [percent(p) for p in (0, 0.0004, 0.002, 0.4, 0.99987)] == [
        *("0.0%", "0.04%", "0.2%", "40.0%", "99.987%")
    ]


def test_patients_who_are_copies_count_once(clinic_run):
    results, cohort, whole = clinic_run.typed_results, clinic_run.cohort, clinic_run.scored.assessor
    assert "80 independent groups" in wording.describe_cohort(replace(results, n_groups=80))
    assert "independent" not in wording.describe_cohort(replace(results, n_groups=159))
    groups = np.unique(cohort.groups // 8 * 2 + cohort.y, return_inverse=True)[1]
    joined = replace(whole, predictions=replace(whole.predictions, groups=groups))
    config = CVConfig([method_named("logistic")], cohort.dataset, FitSettings.of(TrainOptions()))
    size = joined.assess_development(predictors_of(cohort, [], config)).sample_size
    assert size.n_independent == groups.max() + 1 <= 40


def test_the_report_says_whether_gaps_were_learnt_from(clinic_run):
    results = clinic_run.typed_results
    marked = replace(results, settings=replace(results.settings, set={"mark_gaps": True}))
    assert "could not learn" in describe_missing(results)
    assert "could learn" in describe_missing(marked)
