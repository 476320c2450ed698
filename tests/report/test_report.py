"""What the report says, and what it must not hold."""

import base64
import html
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from cohorts import blobs, clinic, cohort_of, metric, numbers, visits
from pictures import slides
from PIL import Image
from sklearn.metrics import average_precision_score, confusion_matrix

import tumorlab
from tumorlab.methods.catalogue import methods_of
from tumorlab.methods.settings import FitSettings
from tumorlab.options import TrainOptions
from tumorlab.outcomes.classes.sentences import describe_1000
from tumorlab.report.heterogeneity import describe_subgroups
from tumorlab.report.methods_text import methods_paragraph
from tumorlab.report.wording import reporter_of
from tumorlab.validation.baseline import baseline, predictors_of
from tumorlab.validation.fold import CVConfig
from tumorlab.validation.importance import importance_of
from tumorlab.validation.shift import shift_results
from tumorlab.workflows.fitting import train_cohort

ODD = {"size": "<script>size</script> $a$", "marker": "=cmd|x", "age": "年龄 _{", "unit": "a&b"}


def train(frame, target="cancer", method="logistic", **options):
    return tumorlab.train(frame, target=target, method=method, effort="quick", **options)


def text_of(folder):
    page = (folder / "report.html").read_text("utf-8")
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Every option at once, on a file with odd names and one patient's name in a category."""
    folder = tmp_path_factory.mktemp("study")
    frame = clinic(300).assign(
        patient_id=[f"MRN{i}X" for i in range(7000, 7300)],
        unit=["North", "_South", "$Ea$t"] * 100,
        wave=np.arange(300) // 100,
        size=lambda f: f["size"].mask(f.index == 9) + f.index / 1e4,
        margin=lambda f: f.margin.mask(f.index == 5, "Mrs Rare"),
        diagnosis=lambda f: f.diagnosis.mask(f.index < 2),
    )
    frame.rename(columns=ODD).to_csv(folder / "it's; here.csv", index=False, encoding="utf-8-sig")
    run = train(
        folder / "it's; here.csv",
        "diagnosis",
        ["logistic", "knn"],
        site=ODD["unit"],
        holdout="wave=2",
        compare=ODD["marker"],
        subgroup=["margin", ODD["age"]],
        sensitivity=0.9,
        set={"C": 0.5},
        out=folder / "run",
    )
    return run, folder / "run"


def test_every_output_is_there(study):
    _, folder = study
    plots = "roc precision_recall calibration decision_curve cutoffs importance subgroups sites"
    for name in plots.split():
        assert (folder / f"figures/{name}.svg").exists()
        with Image.open(folder / f"figures/{name}.png") as picture:
            assert round(picture.info["dpi"][0]) == 300
    tables = (
        "flow baseline baseline_by_source missing folds performance confusion calibration cutoffs "
        "referral per_1000 methods compared importance subgroups sites sites_left_out sample_size "
        "holdout_performance shift recalibration tripod_ai"
    )
    text = text_of(folder)
    for name in tables.split():
        table = pd.read_csv(folder / f"tables/{name}.csv")
        assert " ".join(str(table.iloc[-1, 0]).lstrip("'").split()) in text, name
        if name != "tripod_ai":
            assert table.iloc[:, 1:].select_dtypes(exclude="number").empty, name


def test_a_csv_table_holds_the_numbers_of_the_results(study):
    run, folder = study
    for name, row, estimate in (
        ("performance", 1, metric(run, "sensitivity")),
        ("calibration", 0, run.results["by_class"][0]["calibration"]["intercept"]),
    ):
        table = pd.read_csv(folder / f"tables/{name}.csv")
        found = table.loc[row, ["Value", "Value low", "Value high"]].tolist()
        assert found == pytest.approx(list(estimate.values()))
    assert estimate["low"] < 0


def test_the_flow_accounts_for_every_row(study):
    rows = pd.read_csv(study[1] / "tables/flow.csv").set_index("Step").Rows
    steps = ["Read", "Excluded: no outcome", "Analysed in development", "Held out"]
    assert rows[steps].tolist() == [300, 2, 198, 100]


def test_what_is_shared_holds_no_patient_and_needs_no_network(study):
    _, folder = study
    shared = [folder / "report.html", folder / "results.json", *folder.glob("*/*.[cs][sv][vg]")]
    for file in shared:
        assert not re.search(r"MRN\d+X|Mrs Rare", file.read_text("utf-8")), file.name
    assert "MRN7" in (folder / "misclassified.csv").read_text()
    links = re.findall(r'(?:src|href)="([^"]*)"', (folder / "report.html").read_text("utf-8"))
    assert all(link.startswith(("data:image/svg+xml", "#")) for link in links)


def test_names_stay_text_in_the_page_the_plots_and_the_tables(study):
    _, folder = study
    page = (folder / "report.html").read_text("utf-8")
    assert "<script" not in page
    plots = [base64.b64decode(found) for found in re.findall(r"base64,([^\"]+)", page)]
    labels = {text.strip() for plot in plots for text in ElementTree.fromstring(plot).itertext()}
    assert {ODD["size"], ODD["age"], "$Ea$t", "_South"} <= labels
    assert pd.read_csv(folder / "tables/compared.csv").iloc[0, 0] == "'=cmd|x"


def test_the_command_repeats_the_run(study, command):
    run, folder = study
    assert run.results["command"] in text_of(folder)
    assert command("", *shlex.split(run.results["command"])[1:]).status == 0
    repeated = json.loads(Path("repeat/results.json").read_text("utf-8"))
    assert repeated == json.loads((folder / "results.json").read_text("utf-8"))


def paragraph_of(run):
    return methods_paragraph(run.typed_results, run.typed_results.baseline)


def test_the_methods_paragraph_says_what_was_run_and_no_more(study, clinic_run):
    full, references = paragraph_of(study[0])
    plain, _ = paragraph_of(clinic_run)
    for phrase in ("sensitivity of 90%", "held out", "left out in turn", "“knn”", "C = 0.5"):
        assert phrase in full
        assert phrase not in plain
    assert re.findall(r"\[(\d+)\]", full) == [str(n + 1) for n in range(len(references))]


def test_the_misclassified_file_lists_each_error_worst_first(study):
    run, folder = study
    errors, scores = pd.read_csv(folder / "misclassified.csv"), run.predictions
    assert sorted(errors.row) == scores.row[scores.outcome != scores.prediction].tolist()
    assert errors.p_malignant.where(
        errors.outcome == "malignant", errors.p_benign
    ).is_monotonic_increasing


def test_counts_and_curves_can_be_recomputed_from_the_predictions(clinic_run):
    results, scores = clinic_run.results, clinic_run.predictions
    is_case, entry = scores.outcome == "malignant", results["by_class"][0]
    counts = confusion_matrix(scores.outcome, scores.prediction)
    assert results["confusion"]["predicted"] == counts.tolist()
    assert np.abs(results["per_1000"]["predicted"] - counts / 0.16).max() < 1
    assert np.sum(results["per_1000"]["decided"]) == 1000
    assert entry["average_precision"] == pytest.approx(
        average_precision_score(is_case, scores.p_malignant)
    )
    for row in results["cutoffs"]:
        called, odds = scores.p_malignant >= row["cutoff"], row["cutoff"] / (1 - row["cutoff"])
        benefit = (called & is_case).mean() - (called & ~is_case).mean() * odds
        assert [row["net_benefit"], row["ppv"]] == pytest.approx([benefit, is_case[called].mean()])


def test_the_baseline_is_pandas(clinic_run):
    frame, described = clinic(), clinic_run.results["baseline"]
    by_name = {each["name"]: each for each in described["by_outcome"]["predictors"]}
    cases = frame[frame.diagnosis == "malignant"]
    assert by_name["marker"]["quartiles"][1] == pytest.approx(
        cases.marker.quantile([0.25, 0.5, 0.75]).tolist()
    )
    assert by_name["margin"]["levels"]["smooth"][1] == [
        (cases.margin == "smooth").sum(),
        len(cases),
    ]
    assert described["missing"] == {"marker": frame.marker.isna().sum()}


def test_a_given_prevalence_sets_the_thousand_patients_and_the_calibration():
    results = train(clinic(600), "diagnosis", prevalence=0.02).results
    assert np.sum(results["per_1000"]["predicted"], axis=1).tolist() == [980, 20]
    ratio = results["by_class"][0]["calibration"]["observed_over_expected"]
    assert ratio["low"] < 1 < ratio["high"]


def test_a_rare_miss_is_not_rounded_to_none_and_a_failing_subgroup_is_named():
    X, y = blobs(2000, shift=2)
    sex = np.where(np.arange(2000) % 4, "female", "male")
    X[sex == "male"] = blobs(500, shift=2, seed=1)[0][0]
    X[sex == "male"] += np.random.default_rng(0).normal(0, 0.01, (500, 5))
    results = train(numbers(X, y, sex=sex), prevalence=0.002, drop="sex").typed_results
    assert "misses under 1" in describe_1000(results)[0]
    [failing] = describe_subgroups(reporter_of(results))
    assert "discrimination differs" in failing and "differs by 'sex'" in failing
    [alike] = describe_subgroups(reporter_of(train(numbers(*blobs(2000), sex=sex)).typed_results))
    assert "differs" not in alike


def test_noise_is_called_no_better_than_chance_and_too_small(tmp_path):
    train(numbers(*blobs(80, shift=0)), out=tmp_path)
    opening = text_of(tmp_path).split("Flow of participants")[0]
    assert "no better than chance" in opening
    assert "too small" in opening


def test_the_sample_size_counts_patients_and_parameters(clinic_run):
    size = train(visits(60, signal=1)).results["sample_size"]
    assert (size["n_parameters"], size["prevalence"], size["is_enough"]) == (8, 0.5, False)
    assert clinic_run.results["sample_size"]["n_parameters"] == 4


def test_importance_is_held_out():
    X, y = blobs(300, shift=2)
    # Nearest neighbours lean on every column for their own training rows.
    importance = train(numbers(X, y), method="knn").results["importance"]
    assert {name for name, rise in importance.items() if rise["low"] > 0.02} == {"x0", "x1"}


def test_a_wide_tables_markers_are_found_and_their_selection_is_reported(tmp_path):
    run = train(numbers(*blobs(120, n_columns=500, shift=2)), max_features=4, out=tmp_path)
    saved = run.results["methods"]["logistic"]
    assert set(list(run.results["importance"])[:2]) == {"x0", "x1"}
    assert saved["selection"]["x0"] == 1
    assert 1 / 3 <= saved["selection_overlap"] < 0.8
    assert "leading measurements" in text_of(tmp_path)


def test_several_classes_get_each_class_against_the_rest(tmp_path):
    run = train(numbers(*blobs(n_classes=3), sex=["f", "m"] * 75), out=tmp_path)
    aurocs = [entry["metrics"]["auroc"]["value"] for entry in run.results["by_class"]]
    assert np.mean(aurocs) == pytest.approx(metric(run)["value"])
    assert "Each class against the rest" in text_of(tmp_path)
    assert "cancer = 2" in text_of(tmp_path)


@pytest.mark.parametrize(
    "frame",
    [
        numbers(*blobs(10, shift=30)),
        numbers(np.arange(40.0)[:, None] % 2, np.arange(40) // 20, z=np.arange(40) % 7 / 7),
    ],
    ids=["faultless", "coarse"],
)
def test_extreme_samples_get_a_page(frame, tmp_path):
    train(frame, keep=list(frame.columns.drop("cancer")), out=tmp_path)
    assert not re.search(r"\b(nan|None|inf)\b", text_of(tmp_path))


def test_the_audit_of_a_folder_speaks_of_images_and_counts_no_predictor(command):
    slides(Path("slides"), n_patients=6)
    assert "The model reads the images." in " ".join(
        command("audit slides --patient none").out.split()
    )


def test_a_block_of_image_measurements_is_one_predictor():
    cohort = cohort_of(numbers(*blobs(n_columns=100)).rename(columns={"x99": "age"}), "cancer")
    predictors = [p if p.name == "age" else replace(p, block="texture") for p in cohort.predictors]
    cohort = replace(cohort, predictors=tuple(predictors))
    options = TrainOptions(method="logistic", effort="quick")
    run, validation = train_cohort(cohort, options, wants_importance=True)
    both = ["image: texture", "age"]
    assert list(importance_of(validation.losses)) == both
    assert baseline(cohort, None, []).n_predictors == 2
    config = CVConfig(methods_of(options), cohort.dataset, FitSettings.of(options))
    assert predictors_of(cohort, both, config).n_parameters == 2
    moved = cohort.X + [bool(p.block) for p in predictors]
    assert [c.name for c in shift_results(run.model, replace(cohort, X=moved)).columns] == both
    assert {p.low for p in run.model.predictors if p.block} == {None}
