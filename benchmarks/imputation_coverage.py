"""How often the 95% intervals of `regression` hold the true coefficients, where values are missing.

usage: imputation_coverage.py [N_STUDIES]
"""

import sys

import numpy as np
from scipy.special import expit

from tumorlab.estimators.regression import Regression
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.parallel import using_cores

N_ROWS, TRUTH = 600, np.array([-1, 0.4, 0.7, 0.6])
# The chance that the second column is missing. The third, a category, always lacks 30%.
GAPS = {
    "at random": lambda first, y: 0.3,
    "by outcome": lambda first, y: 0.15 + 0.3 * y,
    "by outcome and another column": lambda first, y: np.where((y == 1) & (first > 0), 0.7, 0.15),
}


def study(chance, seed):
    rng = np.random.default_rng(seed)
    first = rng.normal(size=N_ROWS)
    X = np.column_stack([first, rng.normal(first / 2), rng.random(N_ROWS) < expit(first)])
    y = (rng.logistic(size=N_ROWS) < TRUTH[0] + X @ TRUTH[1:]) * 1
    X[rng.random(N_ROWS) < chance(first, y), 1] = np.nan
    X[rng.random(N_ROWS) < 0.3, 2] = np.nan
    regression = Regression(is_final=True, n_imputations=20, random_state=seed)
    linear = regression.fit_step(Dataset(X, y, np.arange(N_ROWS), 2, np.array([0, 0, 2]))).parts[1]
    [own] = regression.inference().uncertainties
    errors = np.append(linear.bias[1], linear.weights[:, 1]) - TRUTH
    return errors, (errors < own.below) & (-errors < own.above)


if __name__ == "__main__":
    n_studies = int(sys.argv[1]) if sys.argv[1:] else 400
    with using_cores(1):
        for name, chance in GAPS.items():
            bias, coverage = np.mean([study(chance, seed) for seed in range(n_studies)], axis=0)
            print(f"{name}: bias {bias.round(3)}, coverage {coverage.round(3)}", flush=True)
