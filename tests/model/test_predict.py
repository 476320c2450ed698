import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from cohorts import blobs, clinic, numbers

import tumorlab
from tumorlab import InputError

NEW = clinic(30, seed=1)


def test_columns_are_matched_by_name_and_extras_ignored(clinic_run):
    shuffled = NEW.iloc[:, ::-1].drop(columns=["patient_id", "diagnosis"]).assign(extra="x")
    expected = clinic_run.predict(NEW).drop(columns="patient_id")
    assert clinic_run.predict(shuffled.rename(columns=str.upper)).equals(expected)


def test_absent_predictors_are_all_named_with_near_matches(clinic_run):
    with pytest.raises(InputError, match=r"2 columns.*'age' and 'marker' \(did you mean 'markr'"):
        clinic_run.predict(NEW.drop(columns="age").rename(columns={"marker": "markr"}))


def test_rows_keep_their_order_and_index(clinic_run):
    scores = clinic_run.predict(NEW.iloc[[9, 2, 2, 5]].set_axis([107, 3, 3, 55]))
    assert scores.index.tolist() == [107, 3, 3, 55]
    assert scores.patient_id.tolist() == ["009", "002", "002", "005"]
    np.testing.assert_allclose(
        scores.p_malignant, clinic_run.predict(NEW).p_malignant[[9, 2, 2, 5]]
    )


def test_the_prediction_follows_from_the_probability_and_the_cutoff(clinic_run):
    scores = clinic_run.predict(clinic(400, seed=2))
    cutoff = clinic_run.results["model"]["cutoff"]
    assert (scores.prediction == "malignant").equals(scores.p_malignant >= cutoff)
    assert ((scores.decision == scores.prediction) | (scores.decision == "refer")).all()


def test_flags_name_each_doubtful_cell_and_other_rows_are_untouched(clinic_run):
    rows = pd.DataFrame(
        [
            ["60", 15, 500, "SMOOTH "],
            ["60", 15, 500, "Spiculted"],
            ["600", 15, None, "smooth"],
            ["sixty", -4, 500, "smooth"],
            [None, None, None, None],
        ],
        columns=["age", "size", "marker", "margin"],
    )
    scores = clinic_run.predict(rows)
    assert scores["flags"][:4].tolist() == [
        "",
        "margin: unseen category 'Spiculted'",
        "age: far above the training range; marker: missing",
        "age: unreadable number 'sixty'; size: far below the training range",
    ]
    assert scores.decision[4] == "refer"
    assert scores.p_malignant[0] == clinic_run.predict(rows[:1]).p_malignant[0]


def test_stored_types_are_used_and_not_guessed_again(tmp_path):
    frame = clinic().assign(margin=lambda f: np.where(f.margin == "smooth", "3", "4a"))
    run = tumorlab.train(frame, target="diagnosis", method="logistic", no_validation=True)
    all_numbers = frame[frame.margin == "3"].assign(margin=3.0)
    all_numbers.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    expected = run.predict(frame).p_malignant[all_numbers.index]
    np.testing.assert_allclose(run.predict(tmp_path / "new.csv").p_malignant, expected)


def test_missing_codes_carry_over_to_new_patients():
    run = tumorlab.train(
        clinic(), target="diagnosis", method="logistic", missing=999, no_validation=True
    )
    assert run.predict(NEW.assign(age=999)).equals(run.predict(NEW.assign(age=np.nan)))


def test_odd_column_names_survive_the_model_file_and_stay_text_in_the_report(tmp_path):
    names = {"age": "年龄", "size": "size<2cm $a$", "marker": "CA-125 [U/mL]", "margin": 0}
    frame = clinic().rename(columns=names | {"diagnosis": "<b>dx</b>"})
    frame.to_csv(tmp_path / "t.csv", index=False)
    tumorlab.train(
        tmp_path / "t.csv",
        target="<b>dx</b>",
        method="spdtrs-pnn",
        effort="quick",
        out=tmp_path / "run",
    )
    assert set(tumorlab.load(tmp_path / "run").features) == set(map(str, names.values()))
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert "&lt;b&gt;dx" in page
    assert "<b>" not in page


def test_identifiers_are_written_as_typed_and_never_as_formulas(clinic_run, tmp_path):
    clinic_run.model.save(tmp_path / "m.tumorlab")
    NEW[:4].assign(patient_id=["007", "=1+1", "-12", "1e5"]).to_csv(
        tmp_path / "new.csv", index=False
    )
    tumorlab.predict(tmp_path / "m.tumorlab", tmp_path / "new.csv", out=tmp_path / "scores.csv")
    written = pd.read_csv(tmp_path / "scores.csv", dtype=str)
    assert written.patient_id.tolist() == ["007", "'=1+1", "-12", "1e5"]


def rewritten(model, path, manifest=lambda m: m, array=lambda a: a):
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "manifest.json", json.dumps(manifest(json.loads(entries.pop("manifest.json"))))
        )
        for name, content in entries.items():
            with archive.open(name, "w") as entry:
                np.save(entry, array(np.load(io.BytesIO(content), allow_pickle=False)))
    return path


def test_the_model_file_is_json_and_plain_arrays(clinic_run, tmp_path):
    model = tumorlab.load(rewritten(clinic_run.model, tmp_path / "m"))
    assert model.predict(NEW).equals(clinic_run.predict(NEW))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"manifest": lambda m: m | {"format_version": 99}}, "newer"),
        ({"manifest": lambda m: m | {"classes": ["a", "b", "c"]}}, "damaged"),
        ({"manifest": lambda m: m | {"scorer": {"kind": "os.system"}}}, "damaged"),
        ({"manifest": lambda m: m | {"target": 5}}, "damaged"),
        ({"array": lambda a: a + 1000 if a.dtype.kind == "i" else a}, "damaged"),
        ({"array": lambda a: a * np.nan if a.dtype.kind == "f" else a}, "damaged"),
        ({"array": lambda a: a[:-1]}, "damaged"),
        ({"array": lambda a: a.astype(object)}, "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(clinic_run, damage, cause, tmp_path):
    with pytest.raises(InputError, match=f"m.tumorlab .*{cause}"):
        tumorlab.load(rewritten(clinic_run.model, tmp_path / "m.tumorlab", **damage))


def test_a_truncated_model_is_refused(clinic_run, tmp_path):
    clinic_run.model.save(tmp_path / "m")
    (tmp_path / "m").write_bytes((tmp_path / "m").read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged"):
        tumorlab.load(tmp_path / "m")


def test_explain_names_the_column_and_what_a_typical_value_would_change(clinic_run):
    training = clinic()
    typical = {name: training[name].median() for name in ("age", "size", "marker")}
    typical["margin"] = training.margin.mode()[0]
    rows = pd.DataFrame([typical | {"size": 30, "age": 50}, typical | {"age": 50}, typical])
    scores = clinic_run.predict(rows, explain=True)
    odds = scores.p_malignant / scores.p_benign
    assert scores.reason_1.tolist() == ["size", "age", ""]
    assert scores.reason_2.tolist() == ["age", "", ""]
    assert scores.odds_ratio_1.tolist() == pytest.approx(
        [odds[0] / odds[1], odds[1] / odds[2], 1], rel=1e-4
    )


def test_explain_changes_no_score_and_does_not_depend_on_other_rows(clinic_run, command):
    plain, explained = clinic_run.predict(NEW), clinic_run.predict(NEW, explain=True)
    assert explained[plain.columns].equals(plain)
    assert clinic_run.predict(NEW[7:8], explain=True).equals(explained[7:8])
    clinic_run.model.save("m.tumorlab")
    NEW.to_csv("new.csv", index=False)
    assert command("predict m.tumorlab new.csv --explain --out s.csv").status == 0
    assert pd.read_csv("s.csv").reason_1.tolist() == explained.reason_1.tolist()


def test_explain_speaks_of_the_predicted_class_and_finds_markers_in_a_wide_table():
    X, y = blobs(150, n_columns=300, n_classes=3, shift=2.5)
    run = tumorlab.train(numbers(X, y), target="cancer", method="logistic", no_validation=True)
    scores = run.predict(numbers(X, y), explain=True)
    assert (scores.reason_1 == "x" + scores.prediction.astype(str)).mean() > 0.75
    assert (scores.odds_ratio_1 > 1).mean() > 0.9


def test_a_unit_that_differs_by_little_is_refused_where_most_values_leave_the_range():
    frame = clinic().assign(hb=np.random.default_rng(0).normal(13.5, 1.2, 160).round(1))
    run = tumorlab.train(frame, target="diagnosis", method="logistic", no_validation=True)
    assert len(run.predict(frame.assign(hb=frame.hb - 2))) == 160
    with pytest.raises(tumorlab.InputError, match=r"other units.*'hb'"):
        run.predict(frame.assign(hb=frame.hb * 0.62))
