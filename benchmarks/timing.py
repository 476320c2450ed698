"""What the speed benchmarks share: simulated tables, clocks, and a row of results."""

import sys
import time
import tracemalloc
from pathlib import Path

from sklearn.datasets import make_classification
from sklearn.preprocessing import scale

COMMAND = Path(sys.executable).with_name("tumorlab")
GROUPS = {}


def group(function):
    GROUPS[function.__name__] = function


def table(n, n_columns, n_classes=2, noise=0.02, seed=0):
    n_informative = min(n_columns * 2 // 3, 20)
    X, y = make_classification(
        n,
        n_columns,
        n_informative=n_informative,
        n_redundant=0,
        n_classes=n_classes,
        flip_y=noise,
        random_state=seed,
    )
    return scale(X), y


def seconds(job, *arguments, **keywords):
    start = time.perf_counter()
    job(*arguments, **keywords)
    return time.perf_counter() - start


def timed(job, most_seconds=3):
    """The best time, and the job's result."""
    times = []
    while len(times) < 5 and sum(times) < most_seconds:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def report(job, seconds, peers=None, note=""):
    against = [f"{name} {t:.3g} s ({t / seconds:.1f}x)" for name, t in (peers or {}).items()]
    print(f"| {job} | {seconds:.3g} s | {'; '.join(against)} | {note} |", flush=True)


def compare(job, own, peers, note=""):
    report(job, timed(own)[0], {name: timed(peer)[0] for name, peer in peers.items()}, note)
