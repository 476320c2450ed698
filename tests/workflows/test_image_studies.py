"""From images to a cohort, a model and scores."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort_of
from pictures import disc, lesions, picture, save, save_dicom, slides, tiny_encoder
from PIL import Image
from sklearn.metrics import roc_auc_score

import tumorlab
from tumorlab import InputError
from tumorlab.model.image_inputs import feature_config
from tumorlab.runtime import extras
from tumorlab.validation.occlusion import region_effects

QUICK = {"effort": "quick", "encoder": "none"}
BY_NAME = {"patient_pattern": r"P\d+"}
MASKED = {"target": "diagnosis", "image": "scan", "mask": "outline"}


def findings(results):
    return {finding["kind"]: finding for finding in results["findings"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return slides(tmp_path_factory.mktemp("slides"))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return lesions(tmp_path_factory.mktemp("lesions"))


@pytest.mark.parametrize(
    "layout",
    [
        "{kind}/P{n}_{view}.png",
        "{kind}/P{n}/{view}.png",
        "P{n}/{kind}/{view}.png",
        "data/all/{split}/{kind}/P{n}-{view}.png",
        "{zoom}/{kind}/P{n} view {view}.png",
        "cancer centre {split}/{kind}/W{n}_{view}.png",
        "{kind}/W{n}/IM{view}.png",
        "{kind}/{view}_W{n}.png",
        "{kind}/W{n}/visit {view}/series/1.png",
    ],
)
def test_classes_are_found_and_the_proposed_pattern_finds_the_patients(tmp_path, layout):
    for n in range(12):
        for view in range(5):
            kind, split, zoom = ("benign", "Malignant")[n % 2], ("train", "test")[n > 8], 40 + view
            name = layout.format(kind=kind, n=n, view=view, split=split, zoom=f"{zoom}X")
            save(tmp_path / name, picture(10 * n + view))
    with pytest.raises(InputError, match="`patient='none'`") as stopped:
        tumorlab.audit(tmp_path)
    pattern = stopped.value.options[0].value
    results = tumorlab.audit(tmp_path, patient_pattern=pattern)
    assert (results["n_rows"], results["n_patients"], results["positive"]) == (60, 12, "Malignant")
    assert tumorlab.audit(tmp_path, patient="none")["n_patients"] == 60


@pytest.mark.parametrize(
    "paths",
    [
        ("cancer_centre/benign", "cancer_centre/malignant", "general/benign", "general/malignant"),
        ("benign", "malignant", "extra/benign", "extra/malignant"),
        ("train_set/glioma", "train_set/meningioma", "Test Data/glioma", "fold 2/meningioma"),
        tuple(f"class_{n}" for n in range(9)),
        ("case 1/0", "case 1/1", "case 2/0", "case 2/1"),
        ("a/class0_benign", "a/class1_malignant", "b/class0_benign", "b/class1_malignant"),
    ],
)
def test_the_class_is_the_folder_that_names_an_outcome(tmp_path, paths):
    for n, path in enumerate(paths):
        save(tmp_path / path / f"{n}.png", picture(n))
    table = tumorlab.features(tmp_path)
    assert list(table["class"]) == [Path(file).parent.name for file in table.file]


def test_patients_folders_are_no_classes(tmp_path):
    for n in range(10):
        save(tmp_path / "benign" / f"W{n}" / "a.png", picture(n))
    for path, says in ((tmp_path, "only one class, 'benign'"), (tmp_path / "benign", "Nothing")):
        with pytest.raises(InputError, match=f"{says}.*sub-folder"):
            tumorlab.audit(path, patient="none")


def test_an_image_outside_the_classes_folders_is_named(tmp_path):
    save(slides(tmp_path, n_each=1) / "cover.png", picture())
    found = findings(tumorlab.audit(tmp_path, patient="none"))
    assert found["missing_outcome"]["files"] == ["cover.png"]


@pytest.mark.posix
def test_a_linked_folder_is_read_and_a_loop_is_not(tmp_path):
    save(tmp_path / "all" / "a.png", picture())
    (tmp_path / "benign").symlink_to(tmp_path / "all")
    (tmp_path / "all" / "loop").symlink_to(tmp_path)
    assert list(tumorlab.features(tmp_path).file) == ["all/a.png", "benign/a.png"]


def listed(folder, name, write=save, *, is_paired=False):
    """Ten patients with three views each, in a table that has no patient column."""
    rows = []
    for n, view in np.ndindex(10, 3):
        path = name.format(n=n, view=view, row=3 * n + view)
        write(folder / path, picture(3 * n + view))
        rows.append({"image_id": f"I{len(rows)}", "scan": path, "y": (n + view * is_paired) % 2})
    pd.DataFrame(rows).to_csv(folder / "t.csv", index=False)
    return tumorlab.audit(folder / "t.csv", target="y", image="scan")["n_patients"]


@pytest.mark.parametrize(
    ("name", "is_paired", "n_patients"),
    [
        ("scans/W{n}/{view}.png", False, 10),
        ("scans/W{n}/visit{view}/{row}.png", False, 10),
        ("view{view}_W{n}.png", False, 10),
        ("scans/patient {n}/{row}.png", True, 10),
        ("scans/view{view}/{row}.png", False, 30),
        ("scans/img_{row}.png", False, 30),
    ],
)
def test_a_tables_paths_show_its_patients(tmp_path, name, is_paired, n_patients):
    assert listed(tmp_path, name, is_paired=is_paired) == n_patients


@pytest.mark.parametrize(
    ("name", "tags", "n_patients"),
    [
        ("{row}.dcm", lambda row: {"PatientID": f"ANON{row // 3 + 1}"}, 10),
        ("{row}.dcm", lambda row: {"PatientID": "Anonymous", "PatientName": f"W^{row // 3}"}, 10),
        ("{row}.dcm", lambda row: {"PatientID": f"W{row // 3}" if row else ""}, 11),
        ("{row}.dcm", lambda row: {"PatientID": f"Mass_P_{row // 3:05}_LEFT_CC_{row}"}, 10),
        ("W{n}/{row}.dcm", lambda row: {"PatientID": f"drawn afresh {row}"}, 10),
    ],
)
def test_odd_dicom_patient_tags_still_keep_patients_together(tmp_path, name, tags, n_patients):
    def write(path, pixels):
        save_dicom(path, pixels, **tags(int(path.stem)))

    assert listed(tmp_path, name, write) == n_patients


def test_a_pattern_must_match_every_file(folder):
    with pytest.raises(InputError, match="no patient in 12 paths"):
        tumorlab.audit(folder, patient_pattern=r"P0\d")
    with pytest.raises(InputError, match="not a regular expression"):
        tumorlab.audit(folder, patient_pattern="(")


def test_breakhis_slides_of_one_case_are_one_patient_also_in_a_table(tmp_path):
    names = []
    for n in range(24):
        kind = ("benign", "malignant")[n // 12]
        name = f"SOB_{kind[0].upper()}_DC-14-{900 + n // 2}{('AB', 'CD')[n % 2]}-40-001.png"
        names.append(save(tmp_path / "breast" / kind / "SOB" / "x" / "40X" / name, picture(n)))
    assert tumorlab.audit(tmp_path)["n_patients"] == 12
    frame = pd.DataFrame({"id": range(24), "path": map(str, names), "y": np.arange(24) // 12})
    assert tumorlab.audit(frame, target="y", image="path")["n_patients"] == 12


def test_patients_come_from_dicom_tags_and_a_telling_scanner_is_reported(tmp_path):
    for n in range(40):
        kind, maker = (("benign", "A"), ("malignant", "B"))[n // 20]
        save_dicom(
            tmp_path / kind / f"IM{n}", picture(n), PatientID=f"X{n // 2}", Manufacturer=maker
        )
    results = tumorlab.audit(tmp_path)
    assert results["n_patients"] == 20
    assert {"image_scanner", "image_size", "image_format"} & set(findings(results)) == {
        "image_scanner"
    }


def test_an_anonymisers_one_name_is_no_patient(tmp_path):
    for n in range(12):
        save_dicom(tmp_path / "BM"[n % 2] / f"{n}.dcm", picture(n), PatientID="STUDY")
    with pytest.raises(InputError, match="which patient"):
        tumorlab.audit(tmp_path)


@pytest.mark.parametrize("trait", ["size", "format", None])
def test_a_size_or_format_that_gives_the_class_away_is_reported(tmp_path, trait):
    for n in range(30):
        is_cancer = n % 2
        side = 50 + n + 40 * (is_cancer if trait == "size" else n // 2 % 2)
        suffix = ("png", "jpg")[is_cancer if trait == "format" else n // 4 % 2]
        save(tmp_path / "BM"[is_cancer] / f"{n}.{suffix}", picture(n, shape=(side, 60)))
    found = [k for k in findings(tumorlab.audit(tmp_path, patient="none")) if k.startswith("image")]
    assert found == ([f"image_{trait}"] if trait else [])


def test_copies_are_named_and_kept_in_one_fold(tmp_path):
    originals = [picture(n, 5, (200, 240)) for n in range(20)]
    for n, pixels in enumerate(originals):
        save(tmp_path / "BM"[n % 2] / f"{n}.png", pixels)
    save(tmp_path / "M" / "copy0.bmp", originals[0])
    Image.fromarray(originals[1]).resize((120, 100)).save(tmp_path / "M" / "copy1.jpg", quality=60)
    save(tmp_path / "B" / "copy2.png", np.rot90(originals[2])[::-1] // 2 + 60)
    save(tmp_path / "M" / "copy3.png", originals[3][9:-9, 11:-11])
    cohort = cohort_of(tmp_path, None, patient="none")
    group_of = {case.image.stem: g for case, g in zip(cohort.cases, cohort.groups, strict=True)}
    assert all(group_of[f"copy{n}"] == group_of[str(n)] for n in range(4))
    assert len(set(cohort.groups)) == 20
    found = findings(tumorlab.audit(tmp_path, patient="none"))
    assert found["conflicting_duplicates"]["files"] == ["B/0.png = M/copy0.bmp"]
    assert len(found["near_duplicates"]["files"]) == 3


def mini_mias(folder):
    lines = ["The MIAS database", "1st column: reference number", ""]
    for n in range(1, 41):
        pixels = picture(n) // 2
        pixels[4:17, 54:67] = 250
        save(folder / f"mdb{n:03}.pgm", pixels)
        lines.append(f"mdb{n:03} G " + ("NORM ", "CIRC B 60 54 5", "SPIC M 60 54 5")[n % 3])
    lines += ["mdb001 G MISC M 20 20 8", "mdb002 G CALC M *NOTE 3*"]
    (folder / "Info.txt").write_text("\r\n".join(lines))
    return folder


def test_mini_mias_is_read_as_published(tmp_path):
    whole = cohort_of(
        mini_mias(tmp_path),
        None,
    )
    assert (len(whole.y), whole.n_patients, whole.imaging.outline) == (40, 20, None)
    assert whole.classes[whole.y[0]] == "malignant"
    by_lesion = cohort_of(tmp_path, None, classes="benign,malignant")
    assert [case.region for case in by_lesion.cases[:2]] == [(60, 10, 5), (20, 44, 8)]
    assert len(by_lesion.y) == 28
    assert {f.kind: f.action for f in by_lesion.findings}["missing_outline"] == "excluded"


def test_masks_drawn_for_one_class_only_are_not_used(table):
    frame = pd.read_csv(table)
    frame.loc[frame.diagnosis == "benign", "outline"] = None
    run = tumorlab.train(frame.drop(columns="age"), **MASKED, **QUICK, within=table.parent)
    assert run.results["features"] == ["scan"]
    assert run.results["methods"]["auto"]["metrics"]["auroc"]["value"] < 0.8


def test_a_patients_look_is_not_mistaken_for_disease(tmp_path):
    slides(tmp_path, n_patients=14, n_each=8, signal=0)

    def auroc(**options):
        results = tumorlab.train(tmp_path, method="knn", **QUICK, **options).results
        return results["methods"]["knn"]["metrics"]["auroc"]["value"]

    assert auroc(**BY_NAME) < 0.7 < auroc(patient="none")


@pytest.mark.parametrize("method", ["auto", "bcicm", "texture-mlp", "logistic", "spdtrs-pnn"])
def test_a_saved_model_scores_a_flat_folder_and_a_single_file(folder, tmp_path, method):
    tumorlab.train(
        folder, method=method, out=tmp_path / "run", no_validation=True, **QUICK, **BY_NAME
    )
    for n in range(10):
        save(tmp_path / "new" / f"{n}.png", picture(5000 + n, np.exp(0.8 - n % 2)))
    scores = tumorlab.predict(tmp_path / "run", tmp_path / "new")
    assert list(scores.file) == [f"{n}.png" for n in range(10)]
    assert roc_auc_score(np.arange(10) % 2, scores.p_malignant) == 1
    alone = tumorlab.predict(tmp_path / "run", tmp_path / "new" / "3.png")
    assert alone.p_malignant.item() == pytest.approx(scores.p_malignant[3], abs=1e-9)


def test_images_masks_and_columns_are_used_together(table, tmp_path, command):
    words = "--target diagnosis --image scan --mask outline --encoder none --effort quick --out run"
    assert command(f"train {table} {words}").status == 0
    results = json.loads(Path("run/results.json").read_text())
    assert results["features"] == ["age", "scan", "outline"]
    assert results["methods"]["auto"]["metrics"]["auroc"]["value"] > 0.95
    assert "s1.png" not in Path("run/report.html").read_text() + json.dumps(results)
    new = pd.read_csv(lesions(tmp_path / "new", 8, seed=1))
    new.loc[7, "outline"] = None
    new.rename(columns={"scan": "picture"}).to_csv(tmp_path / "new" / "cases.csv", index=False)
    assert command("predict run new/cases.csv --image picture --out s.csv").status == 0
    scores = pd.read_csv("s.csv")
    assert list(scores.columns[:2]) == ["patient_id", "file"]
    assert list(scores.prediction[:7]) == list(new.diagnosis[:7])
    assert "mask: missing" in scores["flags"][7]
    assert "'age'" in command("predict run new/scans --out t.csv").err


def test_a_lesion_model_needs_the_lesion(table, tmp_path):
    run = tumorlab.train(table, drop="age", no_validation=True, **MASKED, **QUICK)
    scan = save(tmp_path / "a.png", picture(77))
    with pytest.raises(InputError, match="`mask='FILE'`"):
        run.predict(scan)
    spiky = save(tmp_path / "b.png", disc(spikes=0.4))
    assert run.predict(scan, mask=str(spiky)).prediction.item() == "malignant"


def test_results_do_not_depend_on_the_jobs_or_on_what_else_is_compared(folder):
    one = tumorlab.train(folder, jobs=1, **QUICK, **BY_NAME)
    two = tumorlab.train(folder, jobs=2, method=["auto", "bcicm"], **QUICK, **BY_NAME)
    assert one.predictions.equals(two.predictions)
    assert {column.block for column in two.model.predictors} == {"texture", "intensity"}


def test_a_model_keeps_the_very_encoder_that_it_was_trained_with(folder, tmp_path, monkeypatch):
    encoder = tiny_encoder(tmp_path / "encoder")
    run = tumorlab.train(
        folder, encoder=encoder, no_validation=True, out=tmp_path / "run", **BY_NAME
    )
    assert sum(column.block == "encoder" for column in run.model.predictors) == 4 * 16
    before = run.predict(folder)
    moved = shutil.move(encoder, tmp_path / "moved")
    model = tumorlab.load(tmp_path / "run")
    monkeypatch.setenv("TUMORLAB_CACHE", str(tmp_path / "cache"))
    assert model.predict(folder, encoder=moved).equals(before)
    for options, says in [
        ({}, "is gone"),
        ({"encoder": "none"}, "cannot score without"),
        ({"encoder": tiny_encoder(tmp_path / "other", seed=1)}, "not the encoder"),
    ]:
        with pytest.raises(InputError, match=says):
            model.predict(folder, **options)
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"\.\[deep\]"):
        model.predict(folder, encoder=moved)


def test_without_the_deep_extra_auto_runs_on_the_rest_and_says_so(folder, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    run = tumorlab.train(folder, no_validation=True, **BY_NAME)
    assert ".[deep]" in findings(run.results)["no_encoder"]["message"]
    with pytest.raises(InputError, match=r"\.\[deep\]"):
        tumorlab.train(folder, method="cnn", **BY_NAME)


def test_ml_dstnet_gives_beliefs_and_scores_without_pytorch(folder, tmp_path):
    tumorlab.train(folder, method="ml-dstnet", no_validation=True, out=tmp_path, **QUICK, **BY_NAME)
    program = (
        "import sys, tumorlab; tumorlab.predict(sys.argv[1], sys.argv[2], out=sys.argv[3]); "
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", program, tmp_path, folder, tmp_path / "s.csv"], check=True
    )
    scores = pd.read_csv(tmp_path / "s.csv")
    assert roc_auc_score(scores.file.str.startswith("malignant"), scores.p_malignant) > 0.95
    assert scores.p_malignant.between(scores.belief_malignant, scores.plausibility_malignant).all()
    np.testing.assert_allclose(scores.belief_benign, 1 - scores.plausibility_malignant)
    assert scores.conflict.between(0, 1).all()


def test_the_features_table_trains_with_its_patients(folder, command):
    assert command(f"features {folder} --patient-pattern P\\d+ --out f.csv").status == 0
    results = tumorlab.audit("f.csv", target="class")
    assert results["n_patients"] == 16
    assert len(results["features"]) > 200


def test_cluster_groups_images_and_rows_without_labels(folder, tmp_path, command):
    for file in folder.rglob("*.png"):
        shutil.copy(file, tmp_path)
    assert command(f"cluster {tmp_path} --out c.csv").status == 0
    found = pd.read_csv("c.csv")
    assert len(set(zip(found.file.str[1:3].astype(int) % 2, found.cluster, strict=True))) == 2
    kinds = np.repeat([0, 1, 2], [30, 20, 10])
    values = 9 * np.eye(3)[kinds] + np.random.default_rng(0).normal(size=(60, 3))
    frame = pd.DataFrame(values, columns=list("abc")).assign(
        patient_id=[f"P{i}" for i in range(60)]
    )
    rows = tumorlab.cluster(frame, clusters=3)
    assert list(rows.cluster) == list(kinds + 1)
    assert list(rows.patient_id) == list(frame.patient_id)
    assert command(f"cluster {tmp_path} --clusters 99 --out d.csv").status == 2


def test_the_real_image_sets_have_their_known_patients(shared):
    images = shared / "images"
    breakhis, mias = tumorlab.audit(images / "breakhis"), tumorlab.audit(images / "mias")
    assert [(r["n_rows"], r["n_patients"]) for r in (breakhis, mias)] == [(422, 23), (322, 161)]
    assert "near_duplicates" not in findings(mias)
    ultrasound = tumorlab.audit(
        images / "ultrasound" / "clinical.xlsx",
        target="Classification",
        positive="malignant",
        image="Image_filename",
        mask="Mask_tumor_filename",
    )
    assert ultrasound["n_patients"] == 252
    assert not {"Diagnosis", "Verification", "Mask_other_filename"} & set(ultrasound["features"])


@pytest.mark.parametrize("has_encoder", [False, True])
def test_the_region_that_drives_a_score_is_the_one_marked(tmp_path, has_encoder):
    def spotted(seed, is_cancer):
        pixels = picture(seed, 3, (96, 96))
        if is_cancer:
            pixels[50:70, 74:94] = picture(seed, 0.3, (20, 20))
        return pixels

    for n in range(30):
        save(tmp_path / "in" / "BM"[n % 2] / f"{n}.png", spotted(n, n % 2))
    encoder = tiny_encoder(tmp_path / "encoder") if has_encoder else "none"
    run = tumorlab.train(tmp_path / "in", patient="none", encoder=encoder, no_validation=True)
    config = feature_config(run.model.predictors, run.model.imaging, None)
    effects = region_effects(run.model, config, run.cohort.cases[-1], run.cohort.X[-1], 1)
    assert divmod(effects.argmax(), 4) == (2, 3)
