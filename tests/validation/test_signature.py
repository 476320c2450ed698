"""What is reported of a model of thousands of genes."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from log_expression import alike, followed, log_expression, with_sheet
from scipy.stats import ttest_ind
from sklearn.decomposition import PCA

import tumorlab
from tumorlab.report.signature import describe_signature
from tumorlab.resampling.dataset import Dataset
from tumorlab.results import Results
from tumorlab.validation.leading import strengths_in

N = 120
UP, DOWN = ["GENE3", "GENE4"], ["GENE5"]


@pytest.fixture(scope="module")
def frame():
    generator, X = np.random.default_rng(1), log_expression(N)
    tumour, batch = np.arange(N) % 2, np.arange(N) // 40
    X[:, 3:6] += np.outer(tumour, [1.8, 1.8, -1.8])
    return with_sheet(
        X + alike(batch, 0.6),
        tissue=np.where(tumour, "tumour", "normal"),
        age=generator.integers(40, 80, N),
        batch=[f"Batch {k}" for k in batch],
    )


def train(frame, **options):
    options = {"target": "tissue", "positive": "tumour", "method": "logistic"} | options
    return tumorlab.train(frame, effort="quick", **options)


@pytest.fixture(scope="module")
def run(frame):
    return train(frame)


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    run.save(folder := tmp_path_factory.mktemp("signature") / "run")
    return folder


def said(run):
    return " ".join(run.summary().split())


@pytest.mark.parametrize("seed", range(3))
def test_strengths_are_squared_correlations_in_each_fits_own_rows(seed):
    generator = np.random.default_rng(seed)
    X, y = generator.normal(50, 3, (40, 9)), generator.integers(2, size=40)
    X[generator.random(X.shape) < 0.1] = np.nan
    trainings = list(generator.random((3, 40)) < 0.7)
    X[trainings[0], 2] = 7
    for rows, found in zip(trainings, strengths_in(Dataset.of(X, y), trainings), strict=True):
        own = pd.DataFrame(X[rows])
        filled = own.fillna(own.mean()).loc[:, own.nunique() > 1]
        expected = filled.corrwith(pd.Series(y[rows])).reindex(range(9), fill_value=0) ** 2
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_the_true_genes_lead_every_fold_in_their_directions(run):
    first = run.typed_results.signature.markers[:3]
    assert {m.name: (m.label, m.is_higher, m.n_chosen) for m in first} == {
        name: ("tumour", name in UP, 5) for name in UP + DOWN
    }
    assert set(re.findall(r"GENE\d+", said(run).partition("leading ones")[2])) == set(UP + DOWN)


def test_the_p_values_are_bonferronis(frame, run):
    for marker in run.typed_results.signature.markers:
        p = ttest_ind(*(part for _, part in frame.groupby("tissue")[marker.name])).pvalue
        assert marker.p == pytest.approx(min(600 * p, 1), rel=1e-4)


def test_a_short_signature_is_proposed_and_does_as_the_curve_says(frame, run):
    sizes = {size.n_predictors: size.auroc.value for size in run.typed_results.signature.sizes}
    assert sizes[3] > sizes[1] + 0.05
    assert "max_features=3" in said(run)
    short = train(frame, max_features=3)
    assert sorted(short.results["features"]) == UP + DOWN
    assert short.metrics["auroc"].value == pytest.approx(sizes[3], abs=0.03)
    assert "max_features" not in said(short)
    assert set(UP + DOWN) <= set(short.results["importance"])


def test_in_noise_the_curve_stays_at_chance_and_the_summary_says_so():
    tissue = np.where(np.arange(N) % 2, "tumour", "normal")
    runs = [train(with_sheet(log_expression(N, seed=seed), tissue=tissue)) for seed in range(3)]
    aurocs = [size.auroc.value for run in runs for size in run.typed_results.signature.sizes]
    assert abs(np.mean(aurocs) - 0.5) < 0.08
    assert "may be noise" in said(runs[0])
    assert "max_features" not in said(runs[0])


def test_the_genes_are_shuffled_as_one_and_a_column_of_the_sheet_is_still_named(frame, run):
    assert set(run.results["importance"]) == {"age", "all 600 measurements"}
    assert not run.typed_results.drivers.shares
    X = log_expression(N)
    smoker = np.random.default_rng(0).random(N) < np.where(frame.tissue == "tumour", 0.93, 0.07)
    other = train(with_sheet(X, tissue=frame.tissue, smoker=smoker * 1))
    assert list(other.typed_results.drivers.shares) == ["smoker"]


def test_the_first_table_describes_the_sheet_and_the_sample_size_fits_a_search(run, folder):
    assert run.tables["baseline"].Predictor.tolist() == ["age"]
    assert "a search among 600 measurements" in said(run)
    assert "Riley's minimum" not in (folder / "report.html").read_text().replace("&#39;", "'")
    assert not (folder / "tables" / "sample_size.csv").exists()


def test_the_heat_map_holds_means_of_five_and_the_local_page_each_sample(frame, run, folder):
    heat_map = run.typed_results.signature.heat_map
    assert heat_map.sizes == {"normal": 12, "tumour": 12}
    values = (frame.GENE3 - frame.GENE3.mean()) / frame.GENE3.std(ddof=0)
    ordered = values.iloc[np.lexsort((run.predictions.p_tumour, frame.tissue))].to_numpy()
    row = heat_map.names.index("GENE3")
    np.testing.assert_allclose(heat_map.values[row], ordered.reshape(24, 5).mean(1), atol=0.051)
    np.testing.assert_allclose(run.samples.heat_map.values[row], ordered)
    assert "each patient" in (folder / "samples.html").read_text()
    assert "the picture is no evidence" in (folder / "report.html").read_text()


def test_a_patients_many_rows_count_once_in_the_pictures(frame):
    patients = np.where(frame.batch == "Batch 0", np.arange(N) % 4, np.arange(N))
    signature = train(frame.assign(patient_id=patients)).typed_results.signature
    assert signature.heat_map.sizes == {"normal": 8, "tumour": 8}
    assert [c.label for c in signature.components.clouds["batch"]] == ["Batch 1", "Batch 2"]


def test_the_components_show_the_batches(frame, run):
    genes = frame.filter(like="GENE")
    oracle = PCA(2, svd_solver="full").fit((genes - genes.mean()) / genes.std())
    components = run.typed_results.signature.components
    np.testing.assert_allclose(components.shares, oracle.explained_variance_ratio_, atol=0.002)
    apart = {
        c: np.ptp([own.centre for own in clouds], 0).max()
        for c, clouds in components.clouds.items()
    }
    assert apart["batch"] > 10 * apart["tissue"]


def test_the_results_file_holds_the_signature(run, folder):
    read = Results.from_dict(json.loads((folder / "results.json").read_text()))
    assert read.signature.markers == run.typed_results.signature.markers
    assert read.signature.heat_map == run.typed_results.signature.heat_map


def test_a_time_to_event(tmp_path):
    X = log_expression(200)
    run = tumorlab.train(
        with_sheet(X, **followed(X[:, 3] - X[:, 5])),
        target="died",
        time="months",
        method="cox",
        effort="quick",
        out=tmp_path / "run",
    )
    signature = run.typed_results.signature
    first = {m.name: (m.label, m.is_higher) for m in signature.markers[:2]}
    assert first == {"GENE3": ("event", True), "GENE5": ("event", False)}
    assert signature.sizes[1].auroc.low > 0.7
    assert (tmp_path / "run" / "figures" / "heat_map.png").exists()
    assert "'GENE5' (higher values, lower hazard)" in said(run)
    early, late = (label.split()[0] for label in list(signature.heat_map.sizes)[:2])
    assert (early, late) == ("event", "event-free")
    results = replace(
        run.typed_results, signature=replace(signature, markers=signature.markers[:1])
    )
    assert re.search("leading one is 'GENE3'.* It led in", describe_signature(results)[0])


def test_without_validation_the_leading_genes_are_still_named(frame):
    run = train(frame, no_validation=True)
    assert {m.name for m in run.typed_results.signature.markers[:3]} == set(UP + DOWN)
    assert "The leading ones are" in said(run) and "folds" not in said(run)


def test_a_narrow_table_has_none(clinic_run):
    assert clinic_run.typed_results.signature is None
    assert clinic_run.samples is None
