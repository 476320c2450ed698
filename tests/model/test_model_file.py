"""Every released model file opens and scores as it did, and no damaged one does harm."""

import json
import os
import subprocess
import sys
import tracemalloc
import zipfile
from collections import Counter

import pytest
from freeze_models import FOLDER, scores_of

import tumorlab
from tumorlab.runtime.extras import has_extra
from tumorlab.scoring.base import FittedStep

SAVED = sorted(FOLDER.glob("format-*/*.tumorlab"))
LATEST = SAVED[-1].parent


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_gives_its_saved_scores(path):
    expected = json.loads((path.parent / "scores.json").read_text())[path.stem]
    # Images are measured in single precision, whose last digits vary with the processor.
    tolerance = 2e-3 if tumorlab.load(path).imaging else 1e-6
    scores = scores_of(path)
    for name, values in expected.items():
        is_number = isinstance(values[0], float)
        wanted = pytest.approx(values, rel=tolerance, abs=tolerance) if is_number else values
        assert list(scores[name]) == wanted, name


def test_every_kind_of_step_is_in_a_saved_model_and_in_the_manual():
    manifests = b"".join(zipfile.Path(p, "manifest.json").read_bytes() for p in SAVED).decode()
    manual = (FOLDER.parents[1] / "docs" / "model-format.md").read_text("utf-8")
    assert [kind for kind in FittedStep.kinds if f'"kind": "{kind}"' not in manifests] == []
    assert [kind for kind in FittedStep.kinds if f"`{kind}`" not in manual] == []


def rewritten(path, change, extra=()):
    with zipfile.ZipFile(LATEST / "auto.tumorlab") as old:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as new:
            new.writestr("manifest.json", json.dumps(manifest))
            for name, content in [*((n, old.read(n)) for n in old.namelist()[1:]), *extra]:
                new.writestr(name, content)
    return path


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    path = rewritten(tmp_path / "new.tumorlab", lambda m: m.update(format_version=99, more=1))
    with pytest.raises(tumorlab.InputError, match=r"new.tumorlab has model format 99.*Upgrade"):
        tumorlab.load(path)


def test_a_small_file_that_would_unpack_to_a_huge_one_is_refused_unread(tmp_path):
    path = rewritten(tmp_path / "bomb.tumorlab", lambda m: None, [("arrays/x.npy", bytes(2**28))])
    tracemalloc.start()
    with pytest.raises(tumorlab.InputError, match=r"bomb.tumorlab.*too large"):
        tumorlab.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_damaged_models_are_refused_or_harmless(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, FOLDER.with_name("fuzz_models.py"), "0", "25"]
    done = subprocess.run(command, env=os.environ | checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    assert set(outcomes) == {path.stem for path in LATEST.glob("*.tumorlab")}
    if not has_extra("deep"):
        outcomes = {name: of for name, of in outcomes.items() if of["intact"] != "needs an extra"}
    assert [name for name, of in outcomes.items() if of["intact"] != "scored"] == [], done.stderr
    damaged = sum((Counter(of["damaged"]) for of in outcomes.values()), Counter())
    assert "failed" not in damaged, done.stderr
    # Damage must get past the checks often enough to try the scorers, and be caught more often.
    assert damaged["scored"] > 0.2 * damaged.total()
    assert damaged["refused"] > 0.5 * damaged.total()
