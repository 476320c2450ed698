"""Public tables as their users have them. Counts are those of their publishers."""

import pytest
from cohorts import cohort_of, metric

import tumorlab

TABLES = [
    ("wdbc.data", "column_2", None, 569, 569, {"column_1"}),
    ("wdbc_kaggle_data.csv", "diagnosis", None, 569, 569, {"id"}),
    ("breast-cancer-wisconsin.data", "column_11", 4, 699, 645, {"column_1"}),
    ("breast_cancer_wisconsin.sas7bdat", "class", None, 699, 645, {"sample_id"}),
    ("pancreas_urine.csv", "diagnosis", 3, 590, 590,
     {"sample_id", "patient_cohort", "sample_origin", "stage", "benign_sample_diagnosis"}),
    ("ovarian markers.xlsx", "TYPE", 0, 349, 349, {"SUBJECT_ID"}),
    ("Thyroid_Diff.csv", "Recurred", None, 383, 383, {"Response"}),
    ("isic2020_train.csv", "target", None, 33_126, 2056,
     {"image_name", "patient_id", "diagnosis", "benign_malignant"}),
    ("psa2b.csv", "d", None, 683, 141, {"id", "t"}),
    ("df_cancer_dx.csv", "cancer", None, 750, 750, {"patientid"}),
    ("mammographic_masses.data", "column_6", None, 961, 961, set()),
    ("prostate_h2o.csv", "CAPSULE", None, 380, 380, {"ID"}),
    ("melanoma.dta", "status", 1, 7775, 7775,
     {"id", "surv_mm", "surv_yy", "exit", "dx", "yydx", "year8594"}),
    ("oral_cancer.sav", "TRT", None, 25, 25, {"ID"}),
]  # fmt: skip


@pytest.mark.parametrize(("file", "target", "positive", "n_rows", "n_patients", "left_out"), TABLES)
def test_each_table_trains_without_its_leaks(
    shared, file, target, positive, n_rows, n_patients, left_out
):
    path, time = shared / "tables" / file, "none" if file == "melanoma.dta" else None
    run = tumorlab.train(path, target=target, positive=positive, time=time, no_validation=True)
    findings = run.results["findings"]
    assert (run.results["n_rows"], run.results["n_patients"]) == (n_rows, n_patients)
    assert {c for f in findings if f["action"] == "dropped" for c in f["columns"]} == left_out
    assert len(run.predict(path)) == n_rows


def test_markers_stored_as_text_stay_numbers(shared):
    cohort = cohort_of(shared / "tables/ovarian markers.xlsx", "TYPE", positive=0)
    assert {predictor.kind for predictor in cohort.predictors} == {"number"}


def test_the_two_thyroid_files_give_the_same_result(shared):
    files = sorted(shared.glob("tables/Thyroid*.csv"))
    first, second = (tumorlab.train(f, target="Recurred", effort="quick").results for f in files)
    assert first | {"command": ""} == second | {"command": ""}


def test_the_first_papers_method_on_the_real_file(shared):
    run = tumorlab.train(
        shared / "tables/wdbc_kaggle_data.csv", target="diagnosis", method="spdtrs-pnn"
    )
    assert 0.975 < metric(run)["value"] < 0.995
