"""What gets e-mailed, the default model and the report, holds no patient."""

import zipfile
from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, found, metric

import tumorlab
import tumorlab.estimators
from tumorlab.io.disclosure import POOLED, coarse_quantiles, coarse_range, moments
from tumorlab.scoring.columns import AsinhScale, Bend, Encode

N = 160


def fit(frame, **options):
    options = {"method": "logistic", "no_validation": True, "effort": "quick"} | options
    return tumorlab.train(frame, target="diagnosis", **options)


def sparse(usual, *others):
    return [*others, *[usual] * (N - len(others))]


def levels(run, name):
    return next(kind.levels for kind in run.model.predictors if kind.name == name)


def steps(node, kind):
    if isinstance(node, kind):
        yield node
    elif is_dataclass(node) or isinstance(node, tuple):
        children = (getattr(node, f.name) for f in fields(node)) if is_dataclass(node) else node
        for child in children:
            yield from steps(child, kind)


def test_no_rare_text_is_in_the_model_or_the_report(tmp_path):
    frame = clinic().assign(
        remark=sparse("none", "ask Ms Okafor"),
        job=sparse("clerk", "astronaut", "bishop", *["judge"] * 4, *["nurse"] * 40),
        tested=sparse(np.nan, 731.0625, 12.5, 14.5, 15.5),
    )
    run = fit(frame, no_validation=False, out=tmp_path)
    assert levels(run, "job") == ("clerk", "nurse", POOLED)
    assert found(run.cohort, "rare_categories") == {"job"}
    assert not {"remark", "tested"} & set(run.results["features"])
    text = zipfile.Path(tmp_path / "model.tumorlab", "manifest.json").read_text("utf-8")
    for path in (tmp_path / "results.json", tmp_path / "report.html", *tmp_path.glob("tables/*")):
        text += path.read_text("utf-8")
    assert "nurse" in text
    assert [w for w in ("Okafor", "astronaut", "bishop", 'judge"', "731.06") if w in text] == []


def test_patients_are_counted_and_not_rows():
    frame = clinic().assign(
        job=sparse("clerk", *["bishop"] * 8, *["nurse"] * 40), tested=sparse(np.nan, *range(8))
    )
    apart = fit(frame)
    assert "bishop" in levels(apart, "job") and "tested" in apart.model.features
    together = fit(frame.assign(patient_id=np.arange(N) // 8), patient="patient_id")
    assert levels(together, "job") == ("clerk", "nurse")
    assert found(together.cohort, "few_values") == {"tested"}


def carriers(usual, variants):
    frame = clinic().sort_values("diagnosis", ascending=False, ignore_index=True)
    return frame.assign(braf=sparse(usual, *variants))


def test_a_rare_yes_keeps_its_name_and_its_effect():
    frame = carriers("no", ["yes"] * 4)
    scores = fit(frame, set="C=10").predict(frame.iloc[[99] * 2].assign(braf=["no", "yes"]))
    assert scores.p_malignant.diff().iloc[1] > 0
    assert not scores["flags"].str.contains("braf").any()


def test_rare_variants_are_learnt_together_and_read_so_by_predict():
    frame = carriers("wild type", ["V600E", "V600E", "V600K", "G469A", "K601E"])
    run = fit(frame, set="C=10")
    assert levels(run, "braf") == ("wild type", POOLED)
    scores = run.predict(frame.iloc[[99] * 4].assign(braf=["wild type", None, "V600E", POOLED]))
    usual, unknown, variant, pooled = scores.p_malignant
    assert usual < unknown < variant == pooled
    assert "braf" in scores["flags"].iloc[2]


def test_a_holdout_is_coded_as_predict_would_code_it():
    frame = carriers("wild type", ["V600E", "V600K", "G469A", *["K601E"] * 6])
    frame["late"] = (frame.braf == "K601E") | (frame.index % 3 == 0) & (frame.index > 2)
    run = fit(frame, holdout="late=True", no_validation=False)
    assert levels(run, "braf") == ("wild type", POOLED)
    expected = run.predict(frame[frame.late]).p_malignant
    assert run.held_out.to_frame().p_malignant.tolist() == pytest.approx(expected.tolist())
    assert metric(run)["value"] > 0.7


def test_the_codes_of_a_rare_value_label_go_too(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = clinic().assign(job=sparse(1.0, 3.0, *[2.0] * 40))
    labels = {"job": {1: "clerk", 2: "nurse", 3: "bishop"}}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    [job] = [kind for kind in fit(tmp_path / "t.sav").model.predictors if kind.name == "job"]
    assert job.aliases == {"1": "clerk", "2": "nurse"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((35, 84), (34, 86)),
        ((30, 90), (25, 95)),
        ((0.47, 4417.25), (0.4, 4600)),
        ((-3.21, -0.013), (-3.4, -0.01)),
        ((0, 17), (0, 18)),
        ((0, 1), (0, 1)),
        ((1, 10), (1, 10)),
        ((7.31, 7.46), (7.3, 7.47)),
        ((12.3, 12.3), (10, 15)),
    ],
)
def test_a_range_is_rounded_outward(values, expected):
    X = np.array([[*values, np.nan]], float).T
    assert tuple(end[0] for end in coarse_range(X)) == expected


def test_a_coarse_range_holds_the_values_and_little_more():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(30, 2000)) + rng.normal(0, 5, 2000)) * 10.0 ** rng.integers(-9, 9, 2000)
    (low, high), least, most = coarse_range(X), X.min(axis=0), X.max(axis=0)
    assert ((low < least) & (most < high) & (high - low <= 1.2001 * (most - least))).all()


def test_totals_are_rounded_only_where_one_patient_makes_them():
    X = np.array([np.random.default_rng(0).normal(size=N), sparse(0, 4417.25)]).T
    means, deviations = moments(X)
    assert (means[0], deviations[0]) == pytest.approx((X[:, 0].mean(), X[:, 0].std()))
    assert (means[1], deviations[1]) == (30, 350)


def test_quantiles_are_near_numpys_and_none_of_the_values():
    X = np.random.default_rng(0).lognormal(size=(101, 50))
    X[:20, ::2] = np.nan
    rounded = coarse_quantiles(np.sort(X, axis=0), (0.2, 0.5))
    assert rounded == pytest.approx(np.nanquantile(X, (0.2, 0.5), axis=0), abs=0.051)
    assert not np.isin(rounded, X).any()


def test_no_range_median_anchor_or_knot_is_a_patients_value():
    rng = np.random.default_rng(0)
    X = rng.lognormal(3, 1, (201, 4)) * [1, -1, 1, 1]
    y = np.log(X[:, 2]) + rng.normal(0, 0.7, 201) > 3
    frame = pd.DataFrame(X).add_prefix("x").assign(diagnosis=y)
    model = fit(frame, method="auto").model
    ranges = [(kind.low, kind.high) for kind in model.predictors]
    assert not np.isin([*np.ravel(ranges), *model.summary.typical], X).any()
    for learner, kind, name in (
        (tumorlab.estimators.Unskewer(), AsinhScale, "anchor"),
        (tumorlab.estimators.Splines(), Bend, "knots"),
    ):
        [step] = steps(learner.fit(X).scorer_, kind)
        assert np.abs(getattr(step, name)[:, None] - X.ravel()).min() > 1e-6


def test_no_step_of_the_default_model_gives_back_a_value():
    rng = np.random.default_rng(0)
    frame = clinic(161).assign(titre=[4417.25, *[0] * 160], level=rng.lognormal(3, 1, 161))
    model = fit(frame, method="auto", keep="titre").model
    titre, level = (model.features.index(name) for name in ("titre", "level"))
    totals = [(model.summary.means[titre], model.summary.deviations[titre])]
    for step in steps(model.scorer, Encode):
        totals += zip(*(a[step.sources == titre] for a in (step.centre, step.scale)), strict=True)
        assert not np.isin(step.fill[step.sources == level], frame.level).any()
    assert len(totals) > 1
    assert np.abs(np.array(totals) * [161, 161 / np.sqrt(160)] - 4417.25).min() > 5
