"""How often the 95% intervals hold the saved model's true value, in cohorts of known truth.

usage: python benchmarks/coverage_simulation.py METHOD FIRST_SEED N_SEEDS MAX_PATIENTS [FOLDER]

Each seed gives one cohort for each design of up to MAX_PATIENTS. FOLDER keeps every run's
out-of-fold answers and true values, so that a change to the intervals is judged
without fitting again.
"""

import pickle
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from tumorlab.methods.catalogue import method_named
from tumorlab.methods.settings import FitSettings
from tumorlab.options import silent
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.effort import EFFORTS
from tumorlab.runtime.parallel import using_cores
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.ranking import auroc
from tumorlab.validation.nested import validate_and_fit

# Patients and prevalence. `train` refuses fewer than five cases.
SIZES = ((60, 0.5), (60, 0.1), (120, 0.05), (200, 0.3), (500, 0.05), (500, 0.5), (2000, 0.1))
BEST_AUROCS = (0.5, 0.75, 0.9, 0.995)
FACTORS = ("patients", "prevalence", "best AUROC", "most rows", "columns", "effort")
DESIGNS = [
    *[(*size, best, rows, 8, "normal") for size, best, rows in product(SIZES, BEST_AUROCS, (1, 5))],
    *[(120, 0.3, best, 1, 100, "normal") for best in BEST_AUROCS],
    *[(200, 0.3, best, 1, 8, "quick") for best in BEST_AUROCS],
]
SIGNAL = np.array([3, 2, 1, 1, 1]) / 4
# The true values come from so many new patients that their own error is small beside an interval.
MIN_NEW_PATIENTS = 10_000
NEW_FOR_EACH_PATIENT = 40


def cohort(rng, n_patients, prevalence, best_auroc, max_rows, n_columns):
    """Normal markers, of which five carry the signal. A patient's rows correlate by 0.7."""
    y = (np.arange(n_patients) < round(prevalence * n_patients)).astype(np.int64)
    who = np.repeat(np.arange(n_patients), rng.integers(1, max_rows + 1, n_patients))
    own, visit = (rng.normal(size=(n, n_columns)) for n in (n_patients, len(who)))
    X = 0.7**0.5 * own[who] + 0.3**0.5 * visit
    X[:, : len(SIGNAL)] += np.sqrt(2) * ndtri(best_auroc) * SIGNAL * y[who, None]
    return Dataset.of(X, y[who], who)


def trial(method, design, seed):
    """The out-of-fold answers, and the saved model's values on new patients."""
    rng = np.random.default_rng((seed, DESIGNS.index(design)))
    *shape, effort = design
    n_patients, _, best_auroc, _, n_columns = shape
    n_new = max(MIN_NEW_PATIENTS, NEW_FOR_EACH_PATIENT * n_patients)
    sample, new = cohort(rng, *shape), cohort(rng, n_new, 0.5, best_auroc, 1, n_columns)
    settings = FitSettings(EFFORTS[effort])
    validation, saved = validate_and_fit([method_named(method)], sample, settings, seed, silent)
    new_predictions, is_case = saved.predict(new.X), new.y == 1
    truth = {
        "auroc": auroc(new_predictions.probabilities[:, 1], is_case),
        "sensitivity": new_predictions.predicted[is_case].mean(),
        "specificity": 1 - new_predictions.predicted[~is_case].mean(),
    }
    return validation.predictions[method], truth


def kept_trial(method, design, seed, folder):
    if folder is None:
        return trial(method, design, seed)
    file = Path(folder) / f"{method}-{seed}-{DESIGNS.index(design)}.pickle"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(pickle.dumps(trial(method, design, seed)))
    return pickle.loads(file.read_bytes())


def simulate(method, seeds, designs=DESIGNS, folder=None):
    """A row for each run and measure: our interval, beside DeLong's or Wilson's."""
    rows = []
    for seed, design in product(seeds, designs):
        answers, truth = kept_trial(method, design, seed, folder)
        performance = measure(answers, seed)
        for name, true in truth.items():
            ours, plain = performance.estimate(name), performance.textbook(name)
            rows.append(
                dict(zip(FACTORS, design, strict=True))
                | {"measure": name, "held": ours.low <= true <= ours.high, "above": ours.low > true}
                | {"plain": plain.low <= true <= plain.high}
                | {"ratio": (ours.high - ours.low) / max(plain.high - plain.low, 1e-9)}
            )
    return pd.DataFrame(rows)


def parts_of(runs):
    return {"all": runs} | {
        f"{factor} {level}": part for factor in FACTORS for level, part in runs.groupby(factor)
    }


def table(runs):
    """Coverage in per cent, overall and by each factor."""
    lines = {
        name: {"runs": len(part) // 3} | dict(100 * part.groupby("measure").held.mean())
        for name, part in parts_of(runs).items()
    }
    lines["DeLong or Wilson"] = dict(100 * runs.groupby("measure").plain.mean())
    lines["wholly above the truth"] = dict(100 * runs.groupby("measure").above.mean())
    return pd.DataFrame(lines).T.round(1)


def widths(runs):
    """Our width over DeLong's or Wilson's: the median, and the per cent of runs past 1.5."""
    by_design = runs.assign(past=100 * (runs.ratio > 1.5)).groupby(["measure", "best AUROC"])
    return by_design.agg({"ratio": "median", "past": "mean"}).round(2)


if __name__ == "__main__":
    method, (first, n_seeds, most_patients) = sys.argv[1], map(int, sys.argv[2:5])
    designs = [design for design in DESIGNS if design[0] <= most_patients]
    with using_cores():
        runs = simulate(
            method, range(first, first + n_seeds), designs, next(iter(sys.argv[5:]), None)
        )
    print(table(runs).to_string(), widths(runs).to_string(), sep="\n\n")
