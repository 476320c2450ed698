"""Time the survival methods on one core, beside scikit-survival's and beside `auto` for classes.

usage: survival_speed.py PYTHON TABLE...

PYTHON is an interpreter that has scikit-survival. Each TABLE has the columns `time` and `event`;
`patient` and `fold` are ignored. Both sides get the same standardised numbers. Times are CPU times.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

N_TREES = 300


def cpu_seconds(job):
    """The best of up to five, so that the first may compile."""
    times = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 2):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def arrays(path):
    frame = pd.read_csv(path)
    X = pd.get_dummies(frame.drop(columns=["time", "event", "patient", "fold"], errors="ignore"))
    X = X.astype(float).fillna(X.median())
    y = np.rec.fromarrays([frame["event"] == 1, frame["time"].astype(float)], names="event,time")
    return ((X - X.mean()) / X.std()).fillna(0).to_numpy(), np.asarray(y)


def peers(path):
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    X, y = np.load(path).values()

    def cox():
        # On thousands of columns it would take many minutes, so it is given the rows' span.
        own = X @ np.linalg.svd(X, full_matrices=False)[2].T if X.shape[1] > len(X) else X
        CoxPHSurvivalAnalysis(alpha=X.shape[1], ties="efron").fit(own, y)

    forest = RandomSurvivalForest(N_TREES, min_samples_leaf=15, random_state=0)
    print(json.dumps([cpu_seconds(cox), cpu_seconds(lambda: forest.fit(X, y))]))


def compare(python, path):
    from tumorlab.estimators import Cox, SurvivalForest
    from tumorlab.methods import MethodClassifier, MethodSurvival
    from tumorlab.runtime.parallel import using_cores

    X, y = arrays(path)
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(f"{scratch}/arrays.npz", X, y)
        command = [python, __file__, "--peers", f"{scratch}/arrays.npz"]
        theirs = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    with using_cores(1):
        theirs.append(cpu_seconds(lambda: MethodClassifier().fit(X, y["event"])))
        models = Cox(penalty=X.shape[1]), SurvivalForest(n_trees=N_TREES), MethodSurvival()
        ours = [cpu_seconds(lambda model=model: model.fit(X, y)) for model in models]
    cells = [f"{a:.2g} s | {b:.2g} s ({b / a:.1f}x)" for a, b in zip(ours, theirs, strict=True)]
    print(f"| {Path(path).name.split('.')[0]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--peers":
        peers(sys.argv[2])
    else:
        print("| Table | `Cox` | Peer | `SurvivalForest` | Peer | `auto` | For classes |")
        for table in sys.argv[2:]:
            compare(sys.argv[1], table)
