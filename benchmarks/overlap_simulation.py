"""How often `evaluate` finds training rows in a cohort, and how often it sees them in strangers.

usage: python benchmarks/overlap_simulation.py [RUNS]
"""

import sys

import numpy as np

from tumorlab.io.schema import ColumnType
from tumorlab.resampling.dataset import Dataset
from tumorlab.validation.overlap import find_overlap
from tumorlab.validation.shift import summarise

COLUMNS = {
    "measurements": lambda rng, n: rng.normal(size=(n, 5)).round(3),
    "age and 5 yes/no": lambda rng, n: np.c_[
        rng.normal(60, 10, n).round(), rng.random((n, 5)) < 0.3
    ],
    "6 skewed scales": lambda rng, n: rng.geometric(0.55, (n, 6)).astype(float),
    "12 yes/no": lambda rng, n: (rng.random((n, 12)) < 0.2).astype(float),
}


def share_found(draw, n_trained, n_shared, n_new, n_runs):
    rng, n_found = np.random.default_rng([n_trained, n_shared, n_new]), 0
    for _ in range(n_runs):
        X = draw(rng, n_trained + n_new)
        predictors = [ColumnType(str(j), "number") for j in range(X.shape[1])]
        sample = Dataset.of(X[:n_trained], np.arange(n_trained) % 2)
        summary, cohort = summarise(sample, predictors, np.arange(1)), X[n_trained - n_shared :]
        n_found += bool(find_overlap(cohort, np.arange(len(cohort)), predictors, summary))
    return n_found / n_runs


def main(n_runs=200):
    mixes = [(5, 0), (20, 0), (60, 0), (20, 40), (30, 170), (60, 140), (60, 940), (100, 900)]
    print("Of 300 training rows, shared + new:", *(f"{a}+{b}" for a, b in mixes))
    for name, draw in COLUMNS.items():
        print(name, *(f"{share_found(draw, 300, *mix, n_runs):.0%}" for mix in mixes))
    sizes = [(60, 60), (60, 2000), (300, 300), (2000, 60), (2000, 2000)]
    print("False alarms, training + new:", *(f"{a}+{b}" for a, b in sizes))
    for name, draw in COLUMNS.items():
        print(name, *(f"{share_found(draw, a, 0, b, n_runs):.1%}" for a, b in sizes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
