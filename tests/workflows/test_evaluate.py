"""A frozen model on another cohort."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import blobs, clinic, metric, numbers, visits
from freeze_models import FOLDER, patients
from pictures import lesions, save, slides
from sklearn.metrics import accuracy_score, log_loss, recall_score, roc_auc_score

import tumorlab
from tumorlab import InputError
from tumorlab.io.schema import ColumnType
from tumorlab.options import DataOptions, EvaluateOptions
from tumorlab.resampling.dataset import Dataset
from tumorlab.validation.overlap import _hashes, _numbers, find_overlap
from tumorlab.validation.shift import summarise

NEW = clinic(400, seed=1)


def kinds(evaluation):
    return {finding["kind"] for finding in evaluation.results["findings"]}


def fit(frame, target="cancer", **options):
    return tumorlab.train(
        frame, target=target, no_validation=True, **{"method": "logistic"} | options
    )


def test_the_metrics_are_those_of_predicts_scores(clinic_run):
    evaluation, scores = tumorlab.evaluate(clinic_run, NEW), clinic_run.predict(NEW)
    expected = {
        "auroc": roc_auc_score(NEW.diagnosis, scores.p_malignant),
        "log_loss": log_loss(NEW.diagnosis, scores.p_malignant),
        "accuracy": accuracy_score(NEW.diagnosis, scores.prediction),
        "sensitivity": recall_score(NEW.diagnosis, scores.prediction, pos_label="malignant"),
        "referred": (scores.decision == "refer").mean(),
    }
    assert {name: metric(evaluation, name)["value"] for name in expected} == pytest.approx(expected)
    assert evaluation.predictions.p_malignant.tolist() == scores.p_malignant.tolist()
    assert "training_data" not in kinds(evaluation)


def test_the_command_writes_a_report_and_leaves_the_model_alone(clinic_run, command):
    clinic_run.model.save("m.tumorlab")
    before = Path("m.tumorlab").read_bytes()
    NEW.assign(diagnosis=NEW.diagnosis.mask(NEW.index < 3)).to_csv("new cohort.csv", index=False)
    assert command("evaluate m.tumorlab --out a --subgroup margin", "new cohort.csv").status == 0
    results = json.loads(Path("a/results.json").read_text("utf-8"))
    assert (results["n_rows"], results["n_patients"], results["positive"]) == (
        397,
        397,
        "malignant",
    )
    assert "Shift since development" in Path("a/report.html").read_text("utf-8")
    assert Path("m.tumorlab").read_bytes() == before
    assert command("", *shlex.split(results["command"])[1:]).status == 0
    assert Path("repeat/results.json").read_bytes() == Path("a/results.json").read_bytes()
    assert "--overwrite" in command("evaluate m.tumorlab --out a", "new cohort.csv").err


def test_a_runs_own_report_is_never_replaced(tmp_path):
    fit(clinic(), "diagnosis", out=tmp_path)
    with pytest.raises(InputError, match="holds a model"):
        tumorlab.evaluate(tmp_path, NEW, out=tmp_path, overwrite=True)
    with pytest.raises(InputError, match="holds a model"):
        tumorlab.evaluate(tmp_path, NEW).save(tmp_path, overwrite=True)


def test_a_column_that_gives_the_outcome_away_in_the_new_cohort_is_named(clinic_run):
    leaking = NEW.assign(marker=NEW.marker.where(NEW.diagnosis == "malignant"))
    evaluation = tumorlab.evaluate(clinic_run, leaking)
    assert "the outcome can be read from 'marker'" in " ".join(repr(evaluation).split())
    assert "leak_in_test_data" not in kinds(tumorlab.evaluate(clinic_run, NEW))


def test_the_patient_column_that_training_was_told_of_still_groups_rows():
    frame = numbers(*blobs(400), rat=np.random.default_rng(0).permutation(400) % 15)
    run = fit(frame[:200], patient="rat")
    assert tumorlab.evaluate(run, frame[200:]).results["n_patients"] == 15


def test_results_per_patient_are_weighted_to_the_prevalence_too():
    run, new = fit(visits(signal=0.4)), visits(seed=1)
    results = tumorlab.evaluate(run, new, prevalence=0.05).results
    found = {m: e["value"] for m, e in results["methods"]["logistic"]["per_patient"].items()}
    assert found["sensitivity"] != found["specificity"]
    expected = 0.05 * found["sensitivity"] + 0.95 * found["specificity"]
    assert found["accuracy"] == pytest.approx(expected)


def test_the_shift_of_each_column(clinic_run):
    moved = NEW.assign(size=NEW["size"] * 0.6, margin=NEW.margin.mask(NEW.index < 200, "round"))
    columns = tumorlab.evaluate(clinic_run, moved).results["shift"]["columns"]
    low = next(kind.low for kind in clinic_run.model.predictors if kind.name == "size")
    size, old, new = columns[0], clinic()["size"], moved["size"]
    expected = (new.mean() - old.mean()) / np.sqrt((new.var(ddof=0) + old.var(ddof=0)) / 2)
    assert (size["name"], size["difference"]) == ("size", pytest.approx(expected))
    assert size["outside_range"] == (new < low).mean() > 0
    assert next(c["missing"] for c in columns if c["name"] == "margin") == [0, 0.5]


def test_recalibration_finds_a_change_of_prevalence(clinic_run):
    rare = clinic(6000, seed=2)
    rare = rare[(rare.diagnosis == "benign") | (rare.index % 8 == 0)]
    results = tumorlab.evaluate(clinic_run, rare).results
    none, intercept, _ = results["recalibration"][0]["updates"]
    assert intercept["intercept"] == pytest.approx(np.log(1 / 8), abs=0.4)
    assert none["observed_over_expected"]["high"] < 0.5
    assert intercept["observed_over_expected"]["value"] == pytest.approx(1, abs=0.02)
    assert intercept["log_loss"] < 0.7 * none["log_loss"]


@pytest.mark.parametrize(
    "cohort",
    [clinic(), clinic().round({"marker": 0}), clinic().sample(20, random_state=0)],
    ids=["the same", "rounded", "a part"],
)
def test_the_training_data_is_recognised(clinic_run, cohort):
    evaluation = tumorlab.evaluate(clinic_run, cohort)
    assert evaluation.results["findings"][0]["kind"] == "training_data"
    assert evaluation.results["n_rows"] == len(cohort)
    assert "are no external validation" in " ".join(repr(evaluation).split())


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_training_patients_among_new_ones_are_left_out(tmp_path, suffix):
    rng = np.random.default_rng(0)
    frame = numbers(rng.normal(size=(400, 30)).round(3), rng.integers(2, size=400))
    run = fit(frame[:200], method="knn", set="k=1")
    mixed = frame[140:].sample(frac=1, random_state=0).iloc[:, ::-1]
    if suffix == "csv":
        mixed.to_csv(tmp_path / "t.csv", index=False)
    else:
        mixed.astype("float32").to_parquet(tmp_path / "t.parquet", index=False)
    evaluation = tumorlab.evaluate(run, tmp_path / f"t.{suffix}", out=tmp_path / "out")
    judged = mixed.index[evaluation.predictions.row - 1]
    assert judged.min() >= 200 and len(judged) > 160
    assert metric(evaluation)["low"] < 0.5
    assert evaluation.results["findings"][0]["kind"] == "training_data"
    assert evaluation.results["shift"]["n_rows_in_common"] == pytest.approx(60, abs=15)


def test_a_training_patients_later_visit_is_left_out_too():
    frame = visits(120, rows_each=2, signal=0.5)
    run = fit(frame[frame.patient < 60].drop_duplicates("patient"))
    judged = tumorlab.evaluate(run, frame).predictions.patient.astype(int)
    assert judged.min() >= 60


def test_a_model_of_format_1_still_knows_its_training_data():
    model = tumorlab.load(FOLDER / "format-1" / "logistic.tumorlab")
    assert "training_data" in kinds(tumorlab.evaluate(model, patients(60, 0)))

    def counters(frame):
        X = model.score_table(model.read(frame, DataOptions()), DataOptions()).inputs.X
        numbers = _numbers(np.unique(_hashes(X, model.predictors)))
        return np.bincount((numbers >> 1) % (len(X) // 4), 1 - 2 * (numbers & 1)).astype(int)

    assert counters(patients(60, 0)).tolist() == model.summary.sketch.tolist()
    # Counters tell of a part only in a larger cohort than the saved one.
    larger = replace(model, summary=replace(model.summary, sketch=counters(patients(400, 2))))
    assert "training_data" in kinds(tumorlab.evaluate(larger, patients(400, 2)[:200]))
    assert "training_data" not in kinds(tumorlab.evaluate(larger, patients(200, 3)))


def overlap(old, new):
    predictors = [ColumnType(str(j), "number") for j in range(old.shape[1])]
    summary = summarise(Dataset.of(old, np.arange(len(old)) % 2), predictors, np.arange(1))
    return find_overlap(new, np.arange(len(new)), predictors, summary)


@pytest.mark.parametrize("n_levels", [2, 5, 12, 30, 10**6])
@pytest.mark.parametrize(("n_old", "n_new"), [(400, 400), (60, 3000), (3000, 60)])
def test_strangers_are_not_taken_for_it_however_coarse_the_columns(n_levels, n_old, n_new):
    rng = np.random.default_rng(0)
    for _ in range(30):
        X = rng.integers(n_levels, size=(n_old + n_new, 3)).astype(float)
        assert overlap(X[:n_old], X[n_old:]) is None


def test_nor_are_controls_who_are_more_alike_than_the_whole():
    rng = np.random.default_rng(0)
    for _ in range(30):
        cancers, controls = rng.integers(10, size=(300, 6)), rng.integers(3, size=(600, 6))
        assert overlap(np.vstack([cancers, controls[:300]]) * 1.0, controls[300:] * 1.0) is None


def test_one_patient_cannot_be_recognised():
    X = np.random.default_rng(0).normal(size=(4200, 3))
    assert overlap(X[:200], X[:1]) is None
    assert overlap(X[:200], X).suspects[200:].mean() == pytest.approx(1 / 8, abs=0.02)


def relabelled(n, labels, seed=0):
    X, y = blobs(n, n_classes=len(labels), seed=seed)
    return numbers(X, np.array(labels)[y])


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ((0, 1), (1, 2)),
        ((1, 2), (0, 1)),
        ((1, 2), (2, 4)),
        ((0, 1), (-1, 1)),
        ((0, 1), (1, 2, 0)),
        ((0, 1), (1, 0)),
        ((0, 1, 2), (1, 2, 3)),
        (("N", "C"), ("C", "T")),
        (("benign", "malignant"), ("normal", "malignant")),
    ],
    ids=str,
)
def test_labels_that_are_not_the_models_are_asked_about(then, now):
    run, new = fit(relabelled(150, then), positive=then[1]), relabelled(300, now, seed=1)
    with pytest.raises(InputError, match="`positive`"):
        tumorlab.evaluate(run, new)
    assert metric(tumorlab.evaluate(run, new, positive=now[1]))["value"] > 0.75


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ((0, 1, 2), (1, 2, 3)),
        (("benign", "normal", "malignant"), ("benign", "normal", "carcinoma")),
        (("ductal", "lobular", "mixed"), ("ductal", "lobular", "mixed", "lobullar")),
    ],
    ids=str,
)
def test_so_they_are_with_several_classes(then, now):
    with pytest.raises(InputError, match="`classes`"):
        tumorlab.evaluate(fit(relabelled(150, then)), relabelled(300, now, seed=1))


def test_a_misspelt_label_is_evaluated_with_its_class(clinic_run):
    slips = NEW.diagnosis.where(NEW.index % 4 > 0, NEW.diagnosis.str.replace("ant", "ent"))
    found = metric(tumorlab.evaluate(clinic_run, NEW.assign(diagnosis=slips)))
    assert found == metric(tumorlab.evaluate(clinic_run, NEW))


@pytest.mark.parametrize(
    ("label", "positive", "k"),
    [("malignant", None, 1), ("benign", None, 0), ("C50", "C50", 1), ("D24", "C50", 0)],
)
def test_a_cohort_of_one_class_is_read_as_that_class(clinic_run, label, positive, k):
    options = EvaluateOptions(target="diagnosis", positive=positive)
    table = clinic_run.model.read(NEW.assign(diagnosis=label), options)
    assert set(clinic_run.model.outcome.read_again(table, options).y) == {k}


def test_one_class_under_a_strange_label_is_asked_about(clinic_run):
    for label, options in (("C50", {}), ("malignant", {"positive": "malignent"})):
        with pytest.raises(InputError, match="`positive`"):
            tumorlab.evaluate(clinic_run, NEW.assign(diagnosis=label), **options)


@pytest.mark.parametrize(
    ("label", "name"), [("malignant", "sensitivity"), ("benign", "specificity")]
)
def test_a_cohort_of_one_class_gets_the_figure_that_it_can(clinic_run, tmp_path, label, name):
    cohort = NEW[NEW.diagnosis == label]
    evaluation = tumorlab.evaluate(clinic_run, cohort, out=tmp_path)
    expected = (clinic_run.predict(cohort).prediction == label).mean()
    assert metric(evaluation, name)["value"] == pytest.approx(expected)
    assert metric(evaluation)["value"] is None
    assert f"{expected:.1%}" in repr(evaluation)


def test_other_labels_need_to_be_named(clinic_run):
    coded = NEW.drop(columns="diagnosis").assign(dx=np.where(NEW.diagnosis == "benign", 1, 0))
    with pytest.raises(InputError, match="no column 'diagnosis'"):
        tumorlab.evaluate(clinic_run, coded)
    with pytest.raises(InputError, match=r"predicts 'malignant'.*`positive`"):
        tumorlab.evaluate(clinic_run, coded, target="dx")
    named = tumorlab.evaluate(clinic_run, coded, target="dx", positive=0)
    assert metric(named) == metric(tumorlab.evaluate(clinic_run, NEW))


def test_the_models_own_positive_class_is_kept():
    X, y = blobs(400)
    evaluation = tumorlab.evaluate(
        fit(numbers(X[:200], y[:200]), positive=0), numbers(X[200:], y[200:])
    )
    assert evaluation.results["positive"] == 0
    assert metric(evaluation)["value"] > 0.85


@pytest.mark.parametrize(
    ("options", "n_rows"),
    [({"classes": "benign,malignant"}, 200), ({"positive": "malignant"}, 300), ({}, 300)],
)
def test_classes_are_chosen_or_pooled_as_in_training(options, n_rows):
    labels = ("benign", "malignant", "normal")
    run, new = fit(relabelled(150, labels), **options), relabelled(300, labels, seed=1)
    evaluation = tumorlab.evaluate(run, new)
    assert evaluation.results["n_rows"] == n_rows
    if options:
        assert tumorlab.evaluate(run, new, positive="malignant").results["n_rows"] == n_rows
    assert metric(evaluation)["value"] > 0.8


def test_a_cohort_may_lack_one_of_several_classes(tmp_path):
    run, new = fit(numbers(*blobs(n_classes=3))), numbers(*blobs(300, n_classes=3, seed=1))
    new = new[new.cancer != 1]
    evaluation, scores = tumorlab.evaluate(run, new, out=tmp_path), run.predict(new)
    expected = np.mean([roc_auc_score(new.cancer == k, scores[f"p_{k}"]) for k in (0, 2)])
    assert metric(evaluation)["value"] == pytest.approx(expected)
    assert [c["n_rows"] for c in evaluation.results["classes"]] == [100, 0, 100]


def test_a_cohort_may_lack_the_last_class(tmp_path):
    new = numbers(*blobs(300, n_classes=3, seed=1)).query("cancer < 2")
    evaluation = tumorlab.evaluate(fit(numbers(*blobs(n_classes=3))), new, out=tmp_path)
    assert [c["n_rows"] for c in evaluation.results["classes"]] == [100, 100, 0]


def test_patients_are_found_and_widen_the_intervals():
    run, new = fit(visits(signal=0.5)), visits(signal=0.5, seed=1)
    by_patient, by_row = (
        tumorlab.evaluate(run, f) for f in (new, visits(240, 1, signal=0.5, seed=2))
    )
    assert (by_patient.results["n_patients"], by_row.results["n_patients"]) == (60, 240)
    wide, narrow = (metric(e)["high"] - metric(e)["low"] for e in (by_patient, by_row))
    assert wide > 1.7 * narrow


def test_the_new_cohorts_missing_codes_are_read(clinic_run):
    coded = tumorlab.evaluate(clinic_run, NEW.fillna({"marker": -9}), missing="marker=-9")
    assert metric(coded) == metric(tumorlab.evaluate(clinic_run, NEW))


def test_a_tiny_cohort_is_judged_without_showing_its_values(clinic_run, tmp_path):
    three = NEW.groupby("diagnosis").head(2)[:3].assign(size=[31.7, 31.7, 31.7])
    evaluation = tumorlab.evaluate(clinic_run, three, out=tmp_path)
    assert metric(evaluation)["low"] < 0.5
    for file in ("report.html", "results.json"):
        text = (tmp_path / file).read_text("utf-8")
        assert "31.7 (" not in text
        assert " 31.7" not in text


def test_a_model_of_lesions_is_judged_on_other_scans(tmp_path):
    options = {"target": "diagnosis", "image": "scan", "mask": "outline", "encoder": "none"}
    old, new = lesions(tmp_path / "old"), lesions(tmp_path / "new", seed=1)
    run = tumorlab.train(old, effort="quick", out=tmp_path / "run", **options)
    pd.read_csv(new).assign(outline=lambda f: f.outline.mask(f.index == 0)).to_csv(new, index=False)
    evaluation = tumorlab.evaluate(run, new, out=tmp_path / "external")
    assert evaluation.results["n_rows"] == 29
    assert metric(evaluation)["value"] > 0.9
    assert "training_data" in kinds(tumorlab.evaluate(run, old)) - kinds(evaluation)
    for folder in (tmp_path / "run", tmp_path / "external"):
        assert "data:image/jpeg" in (folder / "contact_sheet.html").read_text("utf-8")
        for name in ("report.html", "results.json"):
            assert not re.search(
                r"s\d+\.png|\bW0\d\d\b(?![+/=])|image/jpeg", (folder / name).read_text("utf-8")
            )
    reasons = set(run.predict(new, explain=True).reason_1)
    assert reasons <= {"age", "image: shape", "image: texture", "image: intensity"}
    pd.read_csv(new).assign(outline="").to_csv(new, index=False)
    with pytest.raises(InputError, match="have no mask"):
        tumorlab.evaluate(run, new)


def test_a_folder_of_images_is_judged_by_patient_and_a_strange_image_is_flagged(tmp_path):
    pattern = {"patient_pattern": r"P\d+"}
    run = tumorlab.train(slides(tmp_path / "a"), encoder="none", no_validation=True, **pattern)
    results = tumorlab.evaluate(run, slides(tmp_path / "b", n_each=3), **pattern).results
    assert (results["n_rows"], results["n_patients"]) == (48, 16)
    save(
        tmp_path / "a/benign/chequers.png",
        (np.indices((64, 80)).sum(axis=0) % 2 * 255).astype(np.uint8),
    )
    scores = run.predict(tmp_path / "a")
    assert scores.file[scores["flags"].str.contains("unlike")].tolist() == ["benign/chequers.png"]
