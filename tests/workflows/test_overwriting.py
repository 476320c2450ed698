"""Only what tumorlab wrote is replaced, and two runs with one output keep apart."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
from cohorts import clinic
from freeze_models import FOLDER

import tumorlab
from tumorlab import InputError
from tumorlab.io.atomic import atomic_folder, atomic_write
from tumorlab.io.output import check_output_folder
from tumorlab.io.ownership import INVENTORY, files_in

BARE = {"target": "diagnosis", "method": "logistic", "no_validation": True}
NAMES = ("results.json", "figures")
OWN = ("notes.txt", "figures/fig1.tif", "figures/drafts/roc.svg", "tables/cohort.xlsx")


def contents(folder):
    return {name.as_posix(): (folder / name).read_bytes() for name in files_in(folder)}


def put(folder, *names, text="mine"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, clinic_run):
    clinic_run.save(out := tmp_path_factory.mktemp("finished"))
    return out


def as_first_released(out):
    """The marks of a run by release 0.1.0, which has no inventory."""
    put(out, "figures/roc.svg", "figures/roc.png", text="<svg/>")
    put(out, "tables/flow.csv", "tables/shift.csv", text='"Step","Rows"\n"Read","160"\n')
    put(out, "predictions.csv", text='"row","patient","outcome","decision"\n')
    put(out, "results.json", text='{"saved_method": "auto", "findings": [], "versions": {}}')
    page = "<img src=PHN2Zy8+><th>Step</th><th>Rows</th><footer>tumorlab is research software"
    put(out, "report.html", text=page)
    shutil.copy(FOLDER / "format-1" / "auto.tumorlab", out / "model.tumorlab")


@pytest.fixture(params=["listed", "unlisted"])
def earlier(request, finished, tmp_path):
    if request.param == "listed":
        shutil.copytree(finished, tmp_path / "run")
    else:
        as_first_released(tmp_path / "run")
    return tmp_path / "run"


def test_stale_files_go_and_the_users_stay(earlier):
    put(earlier, *OWN, "figures/sites.png", "tables/sites.csv")
    shutil.copy(earlier / "figures/roc.svg", earlier / "figures/for the paper.svg")
    own = {*OWN, "figures/sites.png", "tables/sites.csv", "figures/for the paper.svg"}
    tumorlab.train(clinic(), out=earlier, overwrite=True, **BARE)
    assert set(contents(earlier)) == own | {
        INVENTORY.name,
        "model.tumorlab",
        "results.json",
        "calculator.html",
    }


def test_a_whole_run_is_replaced_only_when_asked(earlier, clinic_run, finished):
    with pytest.raises(InputError, match="`overwrite`"):
        clinic_run.save(earlier)
    clinic_run.save(earlier, overwrite=True)
    assert contents(earlier) == contents(finished)


@pytest.mark.parametrize("name", ["predictions.csv", "report.html", "figures/roc.svg"])
def test_a_file_that_the_user_has_changed_is_theirs(earlier, clinic_run, name):
    put(earlier, name)
    before = contents(earlier)
    with pytest.raises(InputError, match=f"{Path(name).name}.*never replaces"):
        clinic_run.save(earlier, overwrite=True)
    assert contents(earlier) == before


@pytest.mark.parametrize("name", ["results.json", "predictions.csv", "report.html", "figures"])
def test_a_users_file_with_one_of_our_names_stops_every_command(tmp_path, clinic_run, name):
    put(tmp_path, name, text='{"findings": []}')
    for job in (
        lambda: tumorlab.train(clinic(), out=tmp_path, overwrite=True, **BARE),
        lambda: tumorlab.evaluate(clinic_run, clinic(seed=1), out=tmp_path, overwrite=True),
    ):
        with pytest.raises(InputError, match="never replaces"):
            job()
    assert contents(tmp_path) == {name: b'{"findings": []}'}


def test_a_run_joins_the_users_folders_and_may_read_from_them(tmp_path):
    put(tmp_path, *OWN)
    clinic().to_csv(data := tmp_path / "tables/patients.csv", index=False)
    before = contents(tmp_path)
    tumorlab.train(data, out=tmp_path, effort="quick", **BARE | {"no_validation": False})
    assert before.items() < contents(tmp_path).items()
    assert (tmp_path / "tables/performance.csv").is_file()


def test_an_inventory_cannot_name_a_file_outside_its_folder(tmp_path):
    with atomic_folder(tmp_path / "run", NAMES) as new:
        put(new, "figures/a.svg")
    put(tmp_path, "mine.svg")
    [digest] = json.loads((tmp_path / "run" / INVENTORY).read_text()).values()
    (tmp_path / "run" / INVENTORY).write_text(json.dumps({"figures/../../mine.svg": digest}))
    with atomic_folder(tmp_path / "run", NAMES) as new:
        put(new, "results.json")
    assert (tmp_path / "mine.svg").exists()


@pytest.mark.parametrize("own", [(), OWN])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_run_that_finishes_meanwhile_is_replaced_whole_or_not_at_all(tmp_path, own, overwrite):
    put(out := tmp_path / "run", *own)

    def slow():
        with atomic_folder(out, NAMES, overwrite=overwrite) as first:
            put(first, "results.json", "figures/slow.svg", text="slow")
            with atomic_folder(out, NAMES, overwrite=overwrite) as second:
                put(second, "results.json", "figures/fast.svg", text="fast")

    with nullcontext() if overwrite else pytest.raises(InputError, match="already holds"):
        slow()
    winner = "slow" if overwrite else "fast"
    assert set(contents(out)) == {*own, INVENTORY.name, "results.json", f"figures/{winner}.svg"}
    assert (out / "results.json").read_text() == winner
    assert list(tmp_path.iterdir()) == [out]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    out = tmp_path / "scores.csv"
    with pytest.raises(InputError, match="exists"), atomic_write(out, overwrite=False) as first:
        first.write_text("slow")
        with atomic_write(out) as second:
            second.write_text("fast")
        assert first.read_text() == "slow"
    assert contents(tmp_path) == {"scores.csv": b"fast"}


@pytest.mark.parametrize("own", [(), OWN])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_crowd_of_runs_leaves_one_whole(tmp_path, own, overwrite):
    put(out := tmp_path / "run", *own)

    def write(n):
        try:
            check_output_folder(out, NAMES, [], overwrite=overwrite)
            with atomic_folder(out, NAMES, overwrite=overwrite) as new:
                put(new, "results.json", *(f"figures/{k}.svg" for k in range(n)), text=str(n))
        except InputError as error:
            assert "already holds" in str(error)
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(write, range(1, 25))) == (24 if overwrite else 1)
    n = (out / "results.json").read_bytes()
    left = [text for name, text in contents(out).items() if name not in (*own, INVENTORY.name)]
    assert left == [n] * (int(n) + 1)


def test_a_killed_run_holds_nothing_up(tmp_path):
    script = """
import os, pathlib, sys
from tumorlab.io.scratch import scratch_for, sole_turn
out = pathlib.Path(sys.argv[1])
with scratch_for(out, out.parent), sole_turn(out):
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "run"]).returncode == 9
    assert len(list(tmp_path.iterdir())) == 2
    tumorlab.train(clinic(), out=tmp_path / "run", **BARE)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
