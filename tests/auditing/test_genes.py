"""The audit of a matrix and its sample sheet."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort_of, found
from log_expression import alike, followed, log_expression, with_sheet

import tumorlab

CANCER = np.arange(80) % 2


def audit(frame, target="cancer", **options):
    results = tumorlab.audit(frame, target=target, **options)
    results["kinds"] = [finding["kind"] for finding in results["findings"]]
    results["dropped"] = {
        c for f in results["findings"] if f["action"] == "dropped" for c in f["columns"]
    }
    return results


def message(results, kind):
    [text] = [f["message"] for f in results["findings"] if f["kind"] == kind]
    return text


NAMES = ["SITE", "DATE", "ID1", "OS9", "TIME", "CASE", "PID", "DEATH", "BATCH", "MARCH1"]


@pytest.mark.parametrize("kind", ["logarithms", "counts", "mutations"])
def test_no_rule_reads_the_name_of_a_matrixs_gene(kind):
    X, generator = log_expression(80), np.random.default_rng(3)
    X = {"counts": generator.poisson(2**X), "mutations": (X > 8) * 1}.get(kind, X)
    samples = [f"S{i}" for i in range(80)]
    names = [f"GENE{j}" for j in range(600)]
    names[::60] = NAMES
    matrix = pd.DataFrame(X.T, columns=samples).assign(gene=names)[["gene", *samples]]
    sheet = pd.DataFrame({"sample": samples, "cancer": CANCER})
    assert set(NAMES) <= set(audit(matrix, with_=[sheet])["features"])


def test_nor_among_the_genes_of_one_table():
    frame = with_sheet(log_expression(80), cancer=CANCER, batch=np.arange(80) // 20)
    frame = frame.rename(columns={f"GENE{50 * j + 9}": name for j, name in enumerate(NAMES)})
    results = audit(frame)
    assert set(NAMES) <= set(results["features"])
    assert results["dropped"] == {"batch"}


def test_a_time_among_the_genes_is_told_by_its_values():
    frame = with_sheet(log_expression(80), cancer=CANCER).rename(columns={"GENE300": "TIME"})
    frame["TIME"] = np.random.default_rng(0).exponential(30, 80)
    assert audit(frame)["dropped"] == {"TIME"}


def test_strong_genes_stay_and_the_sheets_copies_of_the_outcome_go():
    X = log_expression(80)
    X[:, :40] += 9 * CANCER[:, None]
    X[:, 300] = CANCER
    grade = np.where(CANCER, np.where(np.arange(80) % 4 == 1, "II", "III"), "0 ")
    frame = with_sheet(X, cancer=CANCER, code=grade, score=CANCER + X[:, 99] / 100)
    results = audit(frame)
    assert results["dropped"] == {"code", "score", "GENE300"}
    assert "40 genes" in message(results, "strong_marker")
    assert "GENE300" in audit(frame, keep=["GENE300"])["features"]


def test_a_lone_perfect_gene_stays():
    X = log_expression(80)
    X[:, 7] += 9 * CANCER
    assert "GENE7" in audit(with_sheet(X, cancer=CANCER))["features"]


def test_what_is_found_in_hundreds_of_genes_is_said_once():
    X = log_expression(80, 1500)
    X[:, 100:400] = 0
    X[3:, 400:500] = np.nan
    X[5, 500:900] = np.inf
    results = audit(with_sheet(X, cancer=CANCER))
    assert len(results["findings"]) < 12
    assert "300 genes" in message(results, "constant")
    assert "100 genes" in message(results, "few_values")
    assert len(results["features"]) == 1400


def test_many_columns_left_out_for_one_reason_share_a_finding():
    dates = {f"visit_{k}_date": pd.date_range(f"20{10 + k}-01-01", periods=80) for k in range(12)}
    results = audit(with_sheet(log_expression(80, 3), cancer=CANCER, **dates))
    assert results["dropped"] == set(dates)
    assert results["kinds"].count("date") == 3


def test_an_archives_bookkeeping_is_left_out_and_its_characteristics_stay():
    generator, tissue = np.random.default_rng(0), np.where(CANCER, "tumor", "non-tumor")
    bookkeeping = {
        "title": [f"{each} replicate {i % 3}" for i, each in enumerate(tissue)],
        "status": generator.choice(["Public on Dec 01 2010", "Public on Mar 3 2012"], 80),
        "description": generator.choice(["good RNA", "repeated"], 80),
        "contact_city": generator.choice(["Lyon", "Graz"], 80),
        "organism_ch1": "Homo sapiens",
        "channel_count": 1,
    }
    sex = generator.choice(["female", "male"], 80)
    results = audit(
        with_sheet(log_expression(80), tissue=tissue, sex=sex, **bookkeeping),
        "tissue",
        positive="tumor",
    )
    assert results["dropped"] == set(bookkeeping)
    assert "sex" in results["features"]


def test_a_category_that_spells_the_class_is_left_out_of_a_sample_too_small_to_prove_it():
    tissue = np.where(CANCER[:12], "tumor", "non-tumor")
    told = [f"{each} {'ABC'[i % 3]}" for i, each in enumerate(tissue)]
    frame = with_sheet(log_expression(12, 3), tissue=tissue, kind=told, other=sorted(told))
    assert found(cohort_of(frame, "tissue", positive="tumor"), "spells_outcome") == {"kind"}


@pytest.mark.parametrize("column", ["Individual", "sample"])
@pytest.mark.parametrize("form", ["03-{}{}", "P{}_{}"])
def test_a_tumour_and_the_tissue_beside_it_are_one_patients(column, form):
    labels = [form.format(100 + 7 * (i // 2), "NT"[i % 2]) for i in range(24)]
    results = audit(with_sheet(log_expression(24), cancer=CANCER[:24], **{column: labels}))
    assert (results["patient_column"], results["n_patients"]) == (column, 12)


def test_two_sites_that_number_their_own_patients_are_not_paired():
    labels = [f"{100 + i // 2}{'AB'[i % 2]}" for i in range(80)]
    cancer = np.random.default_rng(0).permutation(CANCER)
    assert audit(with_sheet(log_expression(80), cancer=cancer, patient=labels))["n_groups"] == 80


@pytest.mark.parametrize("n_each", [2, 3, 4, 8])
@pytest.mark.parametrize("is_timed", [False, True])
def test_replicates_stay_together_across_subtypes_and_batches(n_each, is_timed):
    generator = np.random.default_rng(n_each)
    patients = generator.permutation(120) // n_each
    X = log_expression(120) + alike(patients, 1.5) + alike(patients % 3, 1, seed=5)
    X += alike(np.arange(120) // 30, 0.5, seed=6)
    outcome = followed(np.zeros(120)) if is_timed else {"cancer": CANCER}
    frame = with_sheet(X, **{name: values[patients] for name, values in outcome.items()})
    cohort = cohort_of(frame, "died", time="months") if is_timed else cohort_of(frame, "cancer")
    assert len(set(zip(patients, cohort.groups, strict=True))) == 120 // n_each
    assert cohort.groups.max() + 1 > 0.8 * 120 / n_each


def test_one_pair_of_replicates_is_found():
    patients = np.append(np.arange(79), 11)
    frame = with_sheet(log_expression(80) + alike(patients, 1.2), cancer=CANCER)
    assert audit(frame)["n_groups"] == 79


@pytest.mark.parametrize("size", [0.7, 1.5, 3])
@pytest.mark.parametrize(("n_each", "is_tied"), [(6, False), (12, False), (30, False), (20, True)])
def test_samples_of_one_batch_or_subtype_are_not_joined(n_each, is_tied, size):
    sets = np.arange(120) // n_each
    cancer = sets % 2 if is_tied else np.random.default_rng(0).integers(2, size=120)
    results = audit(with_sheet(log_expression(120) + alike(sets, size), cancer=cancer))
    assert results["n_groups"] == 120
    assert "possible_relatives" not in results["kinds"]


@pytest.mark.parametrize("is_tied", [False, True])
@pytest.mark.parametrize("is_timed", [False, True])
@pytest.mark.parametrize("trait", ["sequencing depth", "overall intensity", "share of zeros"])
def test_a_trait_of_whole_samples_is_reported_if_it_goes_with_the_outcome(trait, is_timed, is_tied):
    generator, X = np.random.default_rng(4), log_expression(80)
    scores = generator.normal(size=80)
    own = (scores if is_tied else generator.normal(size=80))[:, None]
    X = {
        "sequencing depth": generator.poisson(2 ** (X + own / 2)),
        "overall intensity": X + own / 2,
        "share of zeros": X * (generator.random(X.shape) > 0.1 + own / 40),
    }[trait]
    if is_timed:
        results = audit(with_sheet(X, **followed(1.5 * scores)), "died", time="months")
    else:
        results = audit(with_sheet(X, cancer=(scores > 0) * 1))
    # Thinning cures depth.
    is_left = is_tied and trait != "sequencing depth"
    assert ("sample_quality" in results["kinds"]) == is_left
    assert not is_left or trait in message(results, "sample_quality")


def test_a_batch_on_the_sheet_that_goes_with_the_outcome_is_reported():
    plate = np.where(np.arange(80) % 10 < 8, CANCER, 1 - CANCER) + 1
    results = audit(with_sheet(log_expression(80), cancer=CANCER, plate=plate))
    assert "'plate'" in message(results, "batch")


def test_the_matrix_is_made_once():
    def peak(n_genes):
        cancer, stage = np.arange(400) % 2, ["I", "II"] * 3 + ["III"] * 392 + ["IV", "0"]
        frame = with_sheet(log_expression(400, n_genes), cancer=cancer, copy=cancer, kind=stage)
        tracemalloc.start()
        try:
            assert audit(frame)["dropped"] == {"copy"}
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # So that no import is traced.
    audit(with_sheet(log_expression(80), cancer=CANCER))
    assert peak(7000) - peak(4000) < 2.2 * 8 * 400 * 3000


def test_the_liver_series(shared):
    classes = ["Liver Non-Tumor Tissue", "Liver Tumor Tissue"]
    series = shared / "omics" / "GSE14520-GPL571_series_matrix.txt.gz"
    results = audit(series, "Tissue", classes=classes, positive=classes[1])
    assert (results["patient_column"], results["n_patients"]) == ("Individual", 22)
    assert len(results["features"]) == 22_268
    assert len(results["findings"]) < 15


def test_the_melanoma_biopsies(shared):
    counts, sheet = (
        shared / "omics" / f"GSE91061_{n}" for n in ("raw_counts.csv.gz", "samples.csv")
    )
    results = audit(counts, "Response", with_=[sheet])
    assert results["n_patients"] == 61
    assert {"BOR", "PatientID", "Cohort"} <= results["dropped"]
