import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from cohorts import clinic

import tumorlab
from tumorlab.methods.catalogue import METHODS

TRAIN = "train t.csv --target diagnosis --method logistic --effort quick --out run"


@pytest.fixture
def table(command):
    frame = clinic()
    frame.assign(one="a", unclear=[2, 4] * 80, rare=[1] * 3 + [0] * 157).to_csv(
        "bad.csv", index=False
    )
    frame.to_csv("t.csv", index=False)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_train_then_predict(command, table):
    trained = command(TRAIN)
    results = json.loads(Path("run/results.json").read_text())
    auroc = results["methods"]["logistic"]["metrics"]["auroc"]
    assert (trained.status, results["features"]) == (0, ["age", "size", "marker", "margin"])
    assert "positive class is 'malignant'" in " ".join(trained.out.split())
    assert "--keep" in trained.out
    assert "Validating" in trained.err
    for text in (trained.out, Path("run/report.html").read_text("utf-8")):
        assert f"{auroc['value']:.3f} ({auroc['low']:.3f} to {auroc['high']:.3f})" in text
    assert {"roc.svg", "roc.png"} <= {path.name for path in Path("run/figures").iterdir()}
    assert command("predict run/model.tumorlab t.csv --out scores.csv").status == 0
    columns = ["patient_id", "p_benign", "p_malignant", "prediction", "decision", "flags"]
    assert pd.read_csv("scores.csv").columns.tolist() == columns


def test_demo(command):
    assert command("demo").status == 0
    results = json.loads(Path("tumorlab-demo/results.json").read_text())
    assert results["methods"]["auto"]["metrics"]["auroc"]["value"] > 0.98


def test_audit_writes_its_findings(command, table):
    finished = command("audit t.csv --target diagnosis --out findings.json")
    finding = json.loads(Path("findings.json").read_text())["findings"][0]
    assert (finding["kind"], finding["columns"], finding["action"]) == (
        "identifier",
        ["patient_id"],
        "dropped",
    )
    assert "'patient_id'" in finished.out
    assert "--keep" in finished.out
    assert "--keep" not in finding["message"]


def test_methods_lists_each_on_a_line(command):
    assert [line.split()[0] for line in command("methods").out.splitlines()] == list(METHODS)


def test_a_method_that_stores_rows_says_so(command, table):
    assert (
        "stores training rows"
        in command("train t.csv --target diagnosis --method pnn --no-validation --out a").out
    )
    assert "stores training rows" not in command(TRAIN).out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("t.cvs --target diagnosis", "no file t.cvs"),
        ("t.csv", "--target"),
        ("t.csv --target dx", "no column 'dx'"),
        ("t.csv --target diagnosis --drop weight", "no column 'weight' for --drop"),
        ("t.csv --target diagnosis --positive M", "holds 'benign' and 'malignant'"),
        ("bad.csv --target one", "only one class"),
        ("bad.csv --target unclear", "--positive"),
        ("bad.csv --target rare", "'1' has 3 patients, and each class needs at least 5"),
        ("t.csv --target diagnosis --method pmn", "no method 'pmn'"),
        ("t.csv --target diagnosis --method pnn --set width=1", "--set names 'width'"),
        ("t.csv --target diagnosis --method pnn --set spread=-1", "spread must be"),
        ("t.csv --target diagnosis --sensitivity 95", "between 0 and 1"),
        ("t.csv --target diagnosis --effort max", "--effort"),
        ("t.csv --target diagnosis --jobs 0", "--jobs"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_writes_nothing(command, table, words, cause):
    finished = command(f"train {words} --out run")
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert cause in finished.err
    assert sorted(path.name for path in Path().iterdir()) == ["bad.csv", "t.csv"]


def test_an_earlier_run_is_replaced_only_when_asked_and_other_files_stay(command, table):
    command(TRAIN)
    Path("run/notes.txt").write_text("mine")
    before = files()
    assert "--overwrite" in command(TRAIN).err
    assert files() == before
    assert command(TRAIN + " --overwrite --no-validation").status == 0
    assert sorted(p.name for p in Path("run").glob("[!.]*")) == [
        "calculator.html",
        "model.tumorlab",
        "notes.txt",
        "results.json",
    ]


def test_a_failure_while_writing_leaves_the_earlier_run_whole(command, table, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    command(TRAIN)
    before = files()
    monkeypatch.setattr("tumorlab.report.page.Report.write", full_disk)
    assert "No space left" in command(TRAIN + " --overwrite --seed 1").err
    assert files() == before


def test_an_output_never_replaces_an_input(command, table):
    command(TRAIN + " --no-validation")
    before = files()
    for out in ("t.csv", "run/model.tumorlab"):
        assert "replace an input" in command(f"predict run t.csv --overwrite --out {out}").err
    assert files() == before


def test_an_internal_error_is_never_a_bare_aborted(command, table, monkeypatch):
    def cut_short(*_, **__):
        raise EOFError("Ran out of input")

    monkeypatch.setattr("tumorlab.workflows.train.read_cases", cut_short)
    with pytest.raises(RuntimeError, match="ends too soon") as raised:
        command(TRAIN)
    assert "Ran out of input" in str(raised.value.__cause__)


def loaded_by(*words):
    script = "import sys, tumorlab.cli\ntry: tumorlab.cli.main()\nfinally: print(*sys.modules)"
    finished = subprocess.run(
        [sys.executable, "-c", script, *words], capture_output=True, text=True, check=True
    )
    return set(finished.stdout.split())


def test_help_loads_nothing_heavy_and_predict_no_scikit_learn(command, table):
    assert not (loaded_by("--help") | loaded_by("train", "--help")) & {"numpy", "pandas", "sklearn"}
    command("train t.csv --target diagnosis --no-validation --out run")
    assert not loaded_by("predict", "run", "t.csv", "--out", "s.csv") & {"sklearn", "matplotlib"}
    assert "cv2" not in loaded_by("audit", "t.csv", "--target", "diagnosis")


def test_audit_prints_a_batch_that_fixes_the_outcome(command):
    frame = clinic()
    frame.assign(batch=frame.diagnosis.map({"benign": "A", "malignant": "B"})).to_csv(
        "t.csv", index=False
    )
    said = " ".join(command("audit t.csv --target diagnosis").out.split())
    [finding] = [
        f
        for f in tumorlab.audit("t.csv", target="diagnosis")["findings"]
        if f["kind"] == "confounded"
    ]
    assert finding["message"][:40] in said
