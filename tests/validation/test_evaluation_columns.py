"""--holdout, --site, --subgroup and --compare."""

import numpy as np
import pandas as pd
import pytest
from cohorts import blobs, clinic, metric, numbers, visits
from sklearn.metrics import recall_score, roc_auc_score

import tumorlab
from tumorlab import InputError

WARDS = clinic(300).assign(wave=np.arange(300) // 100 + 2019, unit=np.array(list("ABC") * 100))


def train(frame, target="diagnosis", **options):
    return tumorlab.train(frame, target=target, method="logistic", effort="quick", **options)


def test_a_holdout_is_as_if_it_were_another_file(tmp_path):
    frame = WARDS.assign(margin=WARDS.margin.mask((WARDS.wave == 2021) & (WARDS.age > 60), "round"))
    run = train(frame, holdout="wave=2021", drop="unit", out=tmp_path)
    later = frame[frame.wave == 2021]
    alone = train(frame[frame.wave < 2021], drop=["wave", "unit"])
    assert run.predict(later).equals(alone.predict(later))
    assert (run.results["n_rows"], metric(run)) == (200, metric(alone))
    holdout = run.results["holdout"]["methods"]["logistic"]["metrics"]
    assert holdout == tumorlab.evaluate(alone, later).results["methods"]["logistic"]["metrics"]
    assert pd.read_csv(tmp_path / "holdout_predictions.csv").row.tolist() == [*range(201, 301)]


def test_a_patient_in_the_holdout_is_not_fitted_on_at_all():
    frame = visits(100).assign(period=np.where(np.arange(400) < 40, "late", "early"))
    run = train(frame, "cancer", holdout={"period": "late"})
    returning = set(frame.patient[:40])
    assert not returning & set(run.predictions.patient.astype(int))
    assert run.results["holdout"]["n_overlapping"] == 4 * len(returning) - 40
    assert "holdout_overlap" in {f["kind"] for f in run.results["findings"]}


@pytest.mark.parametrize("leak", ["value", "gap"])
def test_a_holdout_cannot_hide_a_leak_in_the_development_rows(leak):
    is_case, noise = WARDS.diagnosis == "malignant", np.random.default_rng(0).normal(size=300)
    early = np.where(is_case, noise + 20, noise if leak == "value" else np.nan)
    frame = WARDS.assign(assay=np.where(WARDS.wave == 2019, early, noise))
    assert "assay" in tumorlab.audit(frame, target="diagnosis")["features"]
    later = {"wave": [2020, 2021]}
    run, clean = train(frame, holdout=later), train(WARDS, holdout=later)
    assert (metric(run), run.results["holdout"]) == (metric(clean), clean.results["holdout"])
    assert "Outside the holdout, 'assay'" in repr(run)
    assert "assay" in train(frame, holdout=later, keep="assay").model.features


def test_a_leak_in_the_holdout_alone_changes_no_model_and_heads_the_report(tmp_path):
    is_leaking = (WARDS.wave == 2021) & (WARDS.diagnosis == "malignant")
    frame = WARDS.assign(size=WARDS["size"] + 60 * is_leaking)
    run, clean = train(frame, holdout="wave=2021", out=tmp_path), train(WARDS, holdout="wave=2021")
    assert run.predictions.equals(clean.predictions)
    warning = 'class="warning">In the holdout, the outcome can be read from &#39;size&#39;'
    assert warning in (tmp_path / "report.html").read_text("utf-8")
    assert "leak_in_test_data" not in {f["kind"] for f in clean.results["findings"]}


def test_the_outcomes_and_values_of_a_few_patients_are_not_told():
    frame = visits(60, rows_each=8, signal=1).assign(
        sex=lambda f: np.where(f.patient == 1, None, np.where(f.patient % 2, "f", "m")),
        period=lambda f: np.where(f.patient == 0, "late", "early"),
    )
    results = train(frame, "cancer", holdout="period=late").results
    assert results["subgroups"][0]["levels"][-1] == {
        "label": "(missing)",
        "n_rows": 8,
        "n_patients": 1,
        "metrics": None,
    }
    assert not any("means" in column for column in results["holdout"]["shift"]["columns"])


def test_a_holdout_of_one_class_still_gives_its_sensitivity(tmp_path):
    frame = clinic().assign(
        arm=lambda f: np.where((f.diagnosis == "malignant") & (f.index < 40), "x", "y")
    )
    holdout = train(frame, holdout="arm=x", prevalence=0.1, out=tmp_path).results["holdout"]
    metrics = holdout["methods"]["logistic"]["metrics"]
    assert metrics["auroc"]["value"] is metrics["specificity"]["value"] is None
    assert metrics["sensitivity"]["value"] > 0.5


def test_columns_that_judge_the_study_are_not_predictors_unless_kept():
    options = {"site": "unit", "holdout": "wave=2021", "compare": "marker"}
    assert train(WARDS, **options).model.features == ["age", "margin", "size"]
    assert "marker" in train(WARDS, keep="marker", **options).model.features


def test_leaving_a_site_out_exposes_a_marker_that_works_only_where_it_was_learnt():
    rng = np.random.default_rng(0)
    unit, y = np.arange(450) % 3, rng.integers(2, size=450)
    X = rng.normal(size=(450, 3)) + 2.5 * np.eye(3)[unit] * (2 * y[:, None] - 1)
    run = train(numbers(X, y, unit=unit), "cancer", site="unit")
    sites = run.results["sites"]
    assert min(level["metrics"]["auroc"]["value"] for level in sites["levels"]) > 0.9
    assert sites["left_out"]["pooled"]["metrics"]["auroc"]["value"] < 0.75


def test_a_patient_seen_at_two_sites_is_left_out_with_either():
    frame = visits(200, rows_each=2).assign(unit=np.random.default_rng(0).integers(4, size=400))
    run = tumorlab.train(
        frame, target="cancer", method="pnn", set="spread=0.3", effort="quick", site="unit"
    )
    assert run.results["sites"]["left_out"]["pooled"]["metrics"]["auroc"]["value"] < 0.62


def test_a_site_that_holds_every_case_cannot_be_left_out(tmp_path):
    frame = clinic().assign(
        unit=lambda f: np.where((f.diagnosis == "benign") & (f.index < 60), "A", "B")
    )
    first, second = train(frame, site="unit", out=tmp_path).results["sites"]["left_out"]["levels"]
    assert first["metrics"]["specificity"]["value"] > 0.5
    assert first["metrics"]["auroc"]["value"] is second["metrics"] is None


def test_subgroups_can_be_recomputed_from_the_predictions():
    run = train(WARDS, subgroup=["unit", "marker"])
    by_unit, by_marker = run.results["subgroups"]
    for level, (label, part) in zip(
        by_unit["levels"], run.predictions.groupby(WARDS.unit), strict=True
    ):
        found = [level["metrics"][m]["value"] for m in ("auroc", "sensitivity")]
        sensitivity = recall_score(part.outcome, part.prediction, pos_label="malignant")
        assert level["label"] == label
        assert found == pytest.approx([roc_auc_score(part.outcome, part.p_malignant), sensitivity])
    lowest, *_, gaps = by_marker["levels"]
    assert lowest["n_rows"] == (WARDS.marker < float(lowest["label"].split()[-1])).sum()
    assert (gaps["label"], gaps["n_rows"]) == ("(missing)", WARDS.marker.isna().sum())


def test_age_is_a_subgroup_unasked():
    assert [each["column"] for each in train(clinic()).results["subgroups"]] == ["age"]


def test_a_score_is_compared_on_the_rows_that_have_it_whichever_way_it_runs():
    run = train(WARDS.assign(falling=-WARDS.marker), compare=["marker", "falling"])
    rising, falling = run.results["compared"]
    known = run.predictions[WARDS.marker.notna()]
    ours, theirs = (
        roc_auc_score(known.outcome, s) for s in (known.p_malignant, WARDS.marker.dropna())
    )
    assert (rising["n_rows"], rising["is_reversed"], falling["is_reversed"]) == (
        len(known),
        False,
        True,
    )
    for each in (rising, falling):
        found = [each[name]["value"] for name in ("model", "score", "difference")]
        assert found == pytest.approx([ours, theirs, ours - theirs])


def test_the_comparison_is_paired(clinic_run):
    new = clinic(300, seed=1)
    nearly = clinic_run.predict(new).p_malignant + np.random.default_rng(0).normal(0, 0.01, 300)
    [found] = tumorlab.evaluate(clinic_run, new.assign(old=nearly), compare="old").results[
        "compared"
    ]
    paired, alone = (found[name]["high"] - found[name]["low"] for name in ("difference", "score"))
    assert paired < alone / 4


@pytest.mark.parametrize(
    "grades", [["2", "4a", "4b", "10"], ["low", "Moderate", "high", "very high"]]
)
def test_grades_are_ranked_by_their_meaning(grades):
    ranks = pd.qcut(WARDS["size"], 4, labels=False)
    [found] = train(WARDS.assign(read=np.array(grades)[ranks]), compare="read").results["compared"]
    assert found["score"]["value"] == pytest.approx(roc_auc_score(WARDS.diagnosis, ranks))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"holdout": "wave"}, "COL=VALUE"),
        ({"holdout": "year=2021"}, "no column 'year' for `holdout`"),
        ({"holdout": "wave=2030"}, "no analysed row"),
        ({"holdout": "diagnosis=benign"}, "is the outcome"),
        ({"holdout": ["unit=A", "unit=B", "unit=C"]}, "leaves none"),
        ({"holdout": "few=no"}, "outside the holdout"),
        ({"site": "centre"}, "no column 'centre' for `site`"),
        ({"site": "diagnosis"}, "is the outcome"),
        ({"site": "patient_id"}, "300 different values"),
        ({"subgroup": "name"}, "300 different values"),
        ({"compare": "margin"}, "no known order"),
        ({"compare": "stage"}, "both classes"),
        ({"compare": "age", "no_validation": True}, "needs validation"),
    ],
)
def test_bad_options_are_refused_by_name(options, cause):
    frame = WARDS.assign(
        name="n" + WARDS.patient_id,
        stage=WARDS.age.where(WARDS.diagnosis == "malignant"),
        few=np.where(WARDS.index < 6, "yes", "no"),
    )
    with pytest.raises(InputError, match=cause):
        train(frame, **options)


def test_compare_needs_two_classes():
    with pytest.raises(InputError, match="two classes"):
        train(numbers(*blobs(n_classes=3)), "cancer", compare="x0")
