"""Time one fit of `auto` beside AutoGluon's default, on the first fold of each task in a panel.

usage: python benchmarks/auto_speed.py PANEL_FOLDER AUTOGLUON_PYTHON

A task is a CSV file with the columns `patient`, `outcome` and `fold`. AutoGluon needs an
environment of its own, whose Python is the second argument. Both tools are timed in Python, after
a first fit has loaded their libraries.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd


def fit_tumorlab(training):
    import tumorlab

    tumorlab.train(training, target="outcome", patient="patient", no_validation=True)


def fit_autogluon(training):
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor("outcome", eval_metric="log_loss", path=folder, verbosity=0)
        predictor.fit(training.drop(columns="patient"), time_limit=60)


def seconds_by_task(fit, folder):
    paths = sorted(Path(folder).glob("*.csv"))
    tasks = {path.stem: pd.read_csv(path).query("fold != 0").drop(columns="fold") for path in paths}
    fit(min(tasks.values(), key=lambda task: task.size))
    seconds = {}
    for name, training in tasks.items():
        start = time.perf_counter()
        fit(training)
        seconds[name] = time.perf_counter() - start
    return seconds


if __name__ == "__main__":
    folder, peer = sys.argv[1:]
    if peer == "--as-autogluon":
        print(json.dumps(seconds_by_task(fit_autogluon, folder)))
    else:
        printed = subprocess.check_output([peer, __file__, folder, "--as-autogluon"], text=True)
        times = pd.DataFrame(
            {
                "autogluon": json.loads(printed.splitlines()[-1]),
                "auto": seconds_by_task(fit_tumorlab, folder),
            }
        )
        times["ratio"] = times.autogluon / times.auto
        times.loc["median"] = times.median()
        print(times.round(2).to_string())
