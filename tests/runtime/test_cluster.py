"""A real Dask scheduler and worker processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from cohorts import clinic
from pictures import slides

import tumorlab
from tumorlab.runtime import cluster

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
DASK = Path(sys.executable).with_name("dask")


@contextmanager
def dask_cluster(folder, n_workers):
    """The scheduler's address, and its workers."""
    with ExitStack() as stack:

        def start(words):
            common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                [DASK, *words.split(), *common], cwd=folder, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler --port 0 --scheduler-file s.json")
        workers = [
            start("worker --scheduler-file s.json --nthreads 1 --no-nanny")
            for _ in range(n_workers)
        ]
        with distributed.Client(
            scheduler_file=str(folder / "s.json"), set_as_default=False
        ) as client:
            if n_workers:
                client.wait_for_workers(n_workers, timeout=120)
        yield json.loads((folder / "s.json").read_text())["address"], workers


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster"), 3) as started:
        yield started


def test_data_goes_once_to_each_worker(machines):
    class Witness:
        def __init__(self):
            self.arrival = None

        def __setstate__(self, state):
            self.arrival = time.time_ns()

        def __call__(self, item):
            time.sleep(0.1)
            return item, distributed.get_worker().address, self.arrival

    with cluster.using_scheduler(machines[0]):
        items, addresses, arrivals = zip(
            *cluster.distributed_map(Witness(), range(60)), strict=True
        )
    assert items == tuple(range(60))
    assert len(set(arrivals)) == len(set(addresses)) > 1


def test_image_features_are_the_same_on_the_cluster(machines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slides(tmp_path / "in", n_patients=4)
    there = tumorlab.features("in", scheduler=machines[0], within=tmp_path)
    assert there.equals(tumorlab.features("in"))
    (tmp_path / "in" / "cut.png").write_bytes((tmp_path / "in" / there.file[0]).read_bytes()[:-99])
    with pytest.raises(tumorlab.InputError, match=r"cut.png could not be read"):
        tumorlab.features("in", scheduler=machines[0])


@pytest.mark.parametrize("no_validation", [True, False])
def test_a_study_gives_the_same_files_though_a_worker_is_killed(machines, tmp_path, no_validation):
    def kill_one(stage, done, total):
        if done == 2:
            machines[1][0].kill()

    options = {"target": "diagnosis", "no_validation": no_validation}
    tumorlab.train(clinic(120), out=tmp_path / "here", **options)
    tumorlab.train(
        clinic(120), out=tmp_path / "there", scheduler=machines[0], progress=kill_one, **options
    )
    assert (machines[1][0].poll() is None) == no_validation
    for file in filter(Path.is_file, (tmp_path / "here").iterdir()):
        assert file.read_bytes() == (tmp_path / "there" / file.name).read_bytes(), file.name


@pytest.mark.parametrize("n_workers", [0, 1])
def test_a_run_left_without_workers_says_so_and_resumes(tmp_path, monkeypatch, caplog, n_workers):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 3)
    options = {"target": "diagnosis", "method": "logistic", "out": tmp_path / "run"}
    with dask_cluster(tmp_path, n_workers) as (address, workers):

        def kill_all(stage, done, total):
            if done == 2:
                workers[0].kill()

        with pytest.raises(tumorlab.InputError, match="no worker for 3 seconds"):
            tumorlab.train(clinic(), scheduler=address, progress=kill_all, **options)
    assert "has no worker. Waiting" in caplog.text
    tumorlab.train(clinic(), **options)
    assert ("Resuming" in caplog.text) == bool(n_workers)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(tumorlab.InputError, match=f"No Dask scheduler answers at {address}"):
            tumorlab.train(clinic(), target="diagnosis", scheduler=address)
