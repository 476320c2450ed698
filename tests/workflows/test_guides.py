"""The published guides to validating survival models, and the tutorial, from the command line."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from test_docs import ROOT, run_examples


def developed_and_validated(command, development, validation, *options):
    for words in (
        ("train", development, "--effort", "quick", "--out", "run", *options),
        ("evaluate", "run", validation, "--out", "external"),
    ):
        finished = command("", *map(str, words))
        assert finished.status == 0, finished.err
    own, external = (json.loads(Path(f"{n}/results.json").read_text()) for n in ("run", "external"))
    metrics = external["methods"]["regression"]["metrics"]
    return own["model"], {name: each["value"] for name, each in metrics.items()}


def test_mclernon_2023(shared, command):
    formula = (
        "Surv(ryear, rfs) ~ factor(csize, '<=20') + rcs(nodes2, c(0, 1, 9)) + grade3"
        " + rcs(pgr2, c(0, 41, 486))"
    )
    files = (shared / f"survival/mclernon_{name}5.csv" for name in ("rotterdam", "gbsg"))
    model, found = developed_and_validated(command, *files, "--formula", formula, "--horizon", 4.99)
    estimates, errors = ([c[key] for c in model["coefficients"]] for key in ("estimate", "se"))
    assert estimates == pytest.approx(
        [0.3204, 0.5542, 0.3050, -0.8198, 0.3052, -0.0029, 0.0127], abs=5e-5
    )
    assert errors == pytest.approx(
        [0.0655, 0.0924, 0.0280, 0.1044, 0.0721, 0.0006, 0.0028], abs=6e-5
    )
    assert model["inference"]["overall"]["statistic"] == pytest.approx(563.19, abs=0.005)
    published = {"auroc": 0.701, "c_index": 0.657, "harrell_c": 0.675, "brier": 0.217, "ipa": 0.130}
    assert found == pytest.approx(
        published | {"oe_ratio": 0.994, "calibration_slope": 1.144}, abs=5e-4
    )


def test_van_geloven_2022(shared, command):
    formula = "Surv(time, status_num) ~ age + size + ncat + factor(hr_status, 'ER and/or PR +')"
    files = (shared / f"survival/vangeloven_{name}.csv" for name in ("development", "validation"))
    options = "--formula", formula, "--horizon", 5, "--positive", 1, "--censored", 0
    model, found = developed_and_validated(command, *files, *options)
    assert [c["estimate"] for c in model["coefficients"]] == pytest.approx(
        [0.0153, 0.2510, 0.5090, 0.6433, 0.1118, 0.2361, 0.1860, 0.2396], abs=2e-4
    )
    published = {"auroc": 0.71, "c_index": 0.71, "harrell_c": 0.71, "brier": 0.09, "ipa": 0.06}
    assert found == pytest.approx(
        published | {"oe_ratio": 0.81, "calibration_slope": 1.22}, abs=5e-3
    )


def test_the_tutorial_from_a_table_to_a_nomogram(shared, command):
    for name in ("rotterdam", "gbsg"):
        shutil.copy(shared / f"survival/{name}.csv", ".")
    run_examples(page := "docs/tutorials/nomogram.md")
    text = (ROOT / page).read_text("utf-8")
    for line in re.findall(r"```sh\ntumorlab (.*?)\n```", text):
        finished = command("", *shlex.split(line))
        assert finished.status == 0, (line, finished.err)
    files = re.findall(r"`((?:run|external)/.*?)`", text)
    assert len(files) == 6 and all(Path(name).is_file() for name in files)
    added = json.loads(Path("run/results.json").read_text())["added_value"]
    assert added["lr_p"] < 0.05 and 0 < added["auroc"]["value"] < 0.02
