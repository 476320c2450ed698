"""Studies whose outcome and predictors are in different files."""

import shlex

import numpy as np
import pandas as pd
import pytest

import tumorlab
from tumorlab import InputError

QUICK = {"target": "cancer", "method": "logistic", "effort": "quick"}


def cohort(seed):
    rng = np.random.default_rng(seed)
    ids, y = rng.permutation(900)[:70] + 100, np.arange(70) % 2
    values = rng.normal(8, 1, (30, 70)) + y * (np.arange(30) < 3)[:, None]
    matrix = pd.DataFrame(values.round(3), [f"G{i}" for i in range(30)], [f"X{i}" for i in ids])
    return pd.DataFrame({"tube": ids, "cancer": y}, index=np.arange(70) * 2), matrix


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, (sheet, matrix) = tmp_path_factory.mktemp("several"), cohort(0)
    sheet[:-7].to_csv(folder / "sheet.csv", index=False)
    matrix.iloc[:, 6:].to_csv(folder / "the matrix.csv.gz")
    return folder


@pytest.fixture(scope="module")
def run(folder):
    return tumorlab.train(folder / "sheet.csv", with_=folder / "the matrix.csv.gz", **QUICK)


def test_only_matched_rows_are_trained_on_and_the_flow_counts_the_rest(run):
    assert run.model.features == sorted(f"G{i}" for i in range(30))
    assert set(run.predictions.row) == set(range(7, 64))
    flow = run.tables["flow"]
    steps = dict(zip(flow.iloc[:, 0], flow.iloc[:, 1], strict=True))
    assert (steps["Read"], steps["Analysed"]) == (63, 57)
    assert steps["Excluded: no match in the matrix.csv.gz"] == 6
    assert steps["Not used: in the matrix.csv.gz only"] == 7


def test_patients_without_laboratory_values_stay_and_the_flow_counts_each_file():
    rng = np.random.default_rng(0)
    ids = [f"P{7 * i}" for i in range(104)]
    clinic = pd.DataFrame({"mrn": ids[:100], "age": rng.normal(60, 9, 100)})
    labs = pd.DataFrame({"patient": ids[30:], "ldh": rng.normal(200, 30, 74)})
    outcomes = pd.DataFrame({"mrn": ids[10:95], "cancer": np.arange(85) % 2})
    for files, lab, outcome in ([labs, outcomes], 2, 3), ([outcomes, labs], 3, 2):
        run = tumorlab.train(clinic, with_=files, **QUICK)
        flow = run.tables["flow"]
        steps = {step: n for step, n in flow.iloc[:, :2].to_numpy() if "=" not in step}
        assert steps == {
            "Read": 100,
            f"Excluded: no match in data frame {outcome}": 15,
            "Analysed": 85,
            f"Included with gaps: no match in data frame {lab}": 20,
            f"Not used: in data frame {lab} only": 4,
        }
        assert run.results["n_patients"] == 85
    assert (
        tumorlab.evaluate(run, clinic.assign(age=clinic.age + 1), with_=files).results["n_rows"]
        == 85
    )


def test_the_command_that_repeats_it_names_the_file(run, folder):
    words = shlex.split(run.results["command"])
    assert words[words.index("--with") + 1] == str(folder / "the matrix.csv.gz")


def test_the_study_is_the_same_with_the_matrix_first_and_from_frames(run):
    sheet, matrix = cohort(0)
    other = tumorlab.train(matrix.iloc[:, 6:], with_=sheet[:-7], **QUICK)
    assert other.metrics["auroc"].value == run.metrics["auroc"].value


def test_predict_turns_a_matrix_and_a_sample_scores_alone_as_in_a_batch(run, tmp_path):
    matrix = cohort(1)[1]
    expected = run.predict(matrix.T).p_1.to_numpy()
    matrix[::-1].to_csv(tmp_path / "all.csv")
    matrix.iloc[:, [5]].to_csv(tmp_path / "one.csv")
    for data in (tmp_path / "all.csv", matrix):
        scores = tumorlab.predict(run, data)
        assert list(scores["sample"]) == list(matrix)
        np.testing.assert_allclose(scores.p_1, expected)
    np.testing.assert_allclose(tumorlab.predict(run, tmp_path / "one.csv").p_1, expected[5])


def test_predict_keeps_every_row_in_order_and_refers_those_without_a_match(run):
    sheet, matrix = cohort(1)
    scores = tumorlab.predict(run, sheet, with_=matrix.iloc[:, :2:-1])
    assert list(scores.index) == list(sheet.index)
    assert list(scores.tube) == list(sheet.tube)
    assert list(scores["flags"][:3]) == ["no match in data frame 2"] * 3
    assert set(scores.decision[:3]) == {"refer"}
    np.testing.assert_allclose(scores.p_1[3:], run.predict(matrix.T).p_1[3:])


def test_evaluate_leaves_out_rows_without_a_match_and_keeps_a_frames_index(run):
    sheet, matrix = cohort(1)
    evaluated = tumorlab.evaluate(run, sheet, with_=matrix.iloc[:, 10:])
    assert list(evaluated.predictions.index) == list(sheet.index[10:])
    assert (evaluated.results["n_rows_read"], evaluated.results["n_rows"]) == (70, 60)
    with pytest.raises(InputError, match="add its sample sheet with `with_`"):
        tumorlab.evaluate(run, matrix)


def test_a_time_to_event_is_joined_too():
    sheet, matrix = cohort(2)
    sheet["months"] = np.random.default_rng(0).exponential(30, 70).round(1) + 1
    found = tumorlab.audit(matrix, with_=sheet, target="cancer", time="months")
    assert (found["n_rows"], set(found["features"])) == (70, set(matrix.index))


def test_the_key_cannot_be_kept():
    sheet, matrix = cohort(0)
    with pytest.raises(InputError, match="cannot make it a predictor"):
        tumorlab.audit(sheet, with_=matrix, target="cancer", keep="tube")


def test_a_joined_file_is_never_overwritten(run, folder):
    sheet, matrix = folder / "sheet.csv", folder / "the matrix.csv.gz"
    options, before = {"with_": [sheet], "out": sheet, "overwrite": True}, sheet.read_bytes()
    with pytest.raises(InputError, match="would replace an input"):
        tumorlab.predict(run, matrix, **options)
    with pytest.raises(InputError, match="would replace an input"):
        tumorlab.audit(matrix, target="cancer", **options)
    assert sheet.read_bytes() == before


def test_cluster_names_the_rows_that_matched():
    sheet, matrix = cohort(0)
    found = tumorlab.cluster(sheet, with_=matrix.iloc[:, 4:], target="cancer")
    assert found.tube.equals(sheet.tube[4:])


def test_assess_takes_its_marker_from_another_file():
    sheet, matrix = cohort(0)
    run = tumorlab.assess(sheet, with_=matrix.iloc[:, 4:], target="cancer", score="G0")
    assert (run.results["n_rows_read"], run.results["n_rows"]) == (70, 66)
