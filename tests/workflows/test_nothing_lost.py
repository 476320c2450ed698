"""Kills, full disks and Ctrl-C leave earlier output whole, and a study resumes only as itself."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cohorts import clinic

import tumorlab
from tumorlab import InputError
from tumorlab.validation import nested

QUICK = {"target": "diagnosis", "method": "logistic", "effort": "quick"}
# Runs a job in a forked child again and again, and kills it at one later file operation each time.
KILLER = """
import os, signal, sys
from pathlib import Path
import tumorlab

def snapshot(out):
    files = [out] if out.is_file() else filter(Path.is_file, out.rglob("*"))
    return {file: file.read_bytes() for file in files}

def train(seed):
    tumorlab.train("t.csv", target="diagnosis", method="logistic", no_validation=True, seed=seed,
                   out="run", overwrite=True, jobs=1)

def predict(seed):
    tumorlab.predict("run", "t.csv", out="s.csv", overwrite=True, explain=bool(seed), jobs=1)

for job, out in ((train, Path("run")), (predict, Path("s.csv"))):
    job(1)
    new = snapshot(out)
    job(0)
    old, n_kills = snapshot(out), 0
    while True:
        if (child := os.fork()) == 0:
            events = []
            def count(event, arguments):
                if event.startswith(("os.", "shutil.", "ctypes.")) or event == "open":
                    events.append(event)
                    if len(events) == n_kills + 1:
                        os.kill(os.getpid(), signal.SIGKILL)
            sys.addaudithook(count)
            job(1)
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        assert snapshot(out) in (old, new), (job, n_kills)
        if status != signal.SIGKILL:
            break
        n_kills += 1
        job(0)
    assert status == 0 and n_kills > 8 and snapshot(out) == new != old, (job, status, n_kills)
assert sorted(os.listdir()) == ["run", "s.csv", "t.csv"], os.listdir()
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux swaps two folders in one step")
def test_a_kill_at_any_file_operation_leaves_the_old_output_or_the_new(tmp_path):
    clinic(80).to_csv(tmp_path / "t.csv", index=False)
    subprocess.run([sys.executable, "-c", KILLER], cwd=tmp_path, check=True, timeout=200)


@pytest.mark.parametrize("most_bytes", [0, 2000, 40_000])
def test_a_full_disk_is_an_error_and_earlier_output_stays(tmp_path, clinic_run, most_bytes):
    resource = pytest.importorskip("resource")
    clinic_run.save(tmp_path / "run")
    (tmp_path / "s.csv").write_text("earlier")
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        with pytest.raises(InputError, match="could not be written"):
            tumorlab.train(clinic(seed=1), out=tmp_path / "run", overwrite=True, **QUICK)
        with pytest.raises(InputError, match="could not be written"):
            tumorlab.predict(tmp_path / "run", clinic(3000), out=tmp_path / "s.csv", overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("n_moves", [0, 1, 3])
def test_a_fault_while_replacing_a_run_among_other_files_puts_it_back(
    tmp_path, monkeypatch, fault, n_moves
):
    options = QUICK | {"no_validation": True, "out": tmp_path, "overwrite": True}
    tumorlab.train(clinic(), **options)
    (tmp_path / "notes.txt").write_text("mine")
    before, rename, calls = contents(tmp_path), Path.rename, iter(range(99))

    def failing(source, target):
        if next(calls) == n_moves:
            raise fault
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises((KeyboardInterrupt, InputError)):
        tumorlab.train(clinic(seed=1), **options)
    assert contents(tmp_path) == before


@pytest.mark.posix
def test_an_output_never_replaces_an_input(tmp_path, clinic_run):
    clinic_run.save(tmp_path / "run")
    data, link = tmp_path / "run" / "predictions.csv", tmp_path / "link.csv"
    clinic().to_csv(data, index=False)
    link.symlink_to(data)
    before, model = contents(tmp_path), tmp_path / "run" / "model.tumorlab"
    for job in (
        lambda: tumorlab.train(link, out=tmp_path / "run", overwrite=True, **QUICK),
        lambda: tumorlab.predict(model, data, out=link, overwrite=True),
        lambda: tumorlab.predict(model.parent, data, out=model, overwrite=True),
        lambda: tumorlab.audit(data, target="diagnosis", out=data, overwrite=True),
        lambda: tumorlab.cluster(data, out=data, overwrite=True),
    ):
        with pytest.raises(InputError, match="would replace an input"):
            job()
    assert contents(tmp_path) == before


@pytest.fixture
def fits(monkeypatch, tmp_path):
    monkeypatch.setenv("TUMORLAB_CACHE", str(tmp_path / "cache"))
    made, run_fold = [], nested.run_fold
    monkeypatch.setattr(nested, "run_fold", lambda *given: made.append(1) or run_fold(*given))
    return made


def interrupt(frame, out, **options):
    def stop(stage, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tumorlab.train(frame, out=out, progress=stop, jobs=1, **options)
    assert not out.exists()


@pytest.mark.posix
def test_an_interrupted_study_resumes_to_the_same_files(tmp_path, fits):
    options = QUICK | {"method": ["auto", "svm"]}
    tumorlab.train(clinic(), out=tmp_path / "whole", **options)
    interrupt(clinic(), tmp_path / "run", **options)
    kept = sorted((tmp_path / "cache" / "folds").iterdir())
    assert len(kept) == 4
    assert not any(path.stat().st_mode & 0o077 for path in kept)
    kept[0].write_bytes(kept[0].read_bytes()[:-30])
    fits.clear()
    tumorlab.train(clinic(), out=tmp_path / "run", **options)
    assert len(fits) == 6 - 3
    for name in ("model.tumorlab", "predictions.csv", "results.json"):
        assert (tmp_path / "run" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert not contents(tmp_path / "cache")


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"set": "C=3"}, {"sensitivity": 0.9}, {"method": "knn"}, {"drop": "age"}, "cell"],
)
def test_no_fold_is_taken_from_other_data_or_settings(tmp_path, fits, change):
    frame = clinic()
    interrupt(frame, tmp_path / "run", **QUICK)
    if change == "cell":
        frame.loc[5, "age"], change = frame.age.min(), {}
    fits.clear()
    tumorlab.train(frame, out=tmp_path / "run", **QUICK | change)
    assert len(fits) == 6


@pytest.mark.posix
def test_ctrl_c_stops_the_command_cleanly(tmp_path):
    clinic(3000).to_csv(tmp_path / "t.csv", index=False)
    words = "train t.csv --target diagnosis --effort thorough --out run"
    with subprocess.Popen(
        [Path(sys.executable).with_name("tumorlab"), *words.split()],
        cwd=tmp_path,
        env=os.environ | {"FORCE_COLOR": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as running:
        assert running.stderr.read(1)
        time.sleep(1)
        running.send_signal(signal.SIGINT)
        said = running.communicate(timeout=60)[1].decode(errors="replace")
    assert running.returncode == 130
    assert "Stopped" in said and "Traceback" not in said
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
