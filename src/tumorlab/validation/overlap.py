"""Whether a cohort shares rows with a model's training data, which the model does not hold.

Each distinct training row adds +1 or -1 to one of a few counters, as its hash says. Four rows
share a counter, so one row is lost in the noise of the others. Dozens of rows together are not.
"""

from collections.abc import Sequence

import numpy as np

from tumorlab.auditing.duplicates import hash_rows
from tumorlab.io.schema import ColumnType
from tumorlab.model.summary import Summary
from tumorlab.runtime.arrays import Floats, Ints, spread_evenly

ROWS_PER_COUNTER = 4
MOST_COUNTERS = 2**16
MOST_HASHED_COLUMNS = 64
# Standard deviations beyond chance: unrelated cohorts pass it about twice in 10,000.
CONVINCING = 3.5


def sketch_of(X: Floats, predictors: Sequence[ColumnType]) -> tuple[Ints, float]:
    """The counters, and the chance that a stranger's row equals one of these (Good and Turing)."""
    hashes, copies = np.unique(_hashes(X, predictors), return_counts=True)
    n_counters = int(np.clip(len(hashes) // ROWS_PER_COUNTER, 1, MOST_COUNTERS))
    counters, signs = _placed(hashes, n_counters)
    sketch = np.bincount(counters, signs, n_counters).astype(np.int64)
    return sketch, float(copies[copies > 1].sum() / len(X))


def rows_in_common(X: Floats, predictors: Sequence[ColumnType], summary: Summary) -> int | None:
    """An estimate of how many rows the model was trained on, or None if chance explains it."""
    hashes = np.unique(_hashes(X, predictors))
    counters, signs = _placed(hashes, len(summary.sketch))
    met = summary.sketch[counters]
    by_chance = summary.chance_match * len(X)
    noise = np.sqrt(np.square(met, dtype=float).sum() + by_chance)
    return min(int(met @ signs), len(X)) if met @ signs > by_chance + CONVINCING * noise else None


def _hashes(X: Floats, predictors: Sequence[ColumnType]) -> np.ndarray:
    # An encoder's last digits vary between machines, and a CSV file may round the others'.
    exact = [j for j, kind in enumerate(predictors) if kind.block != "encoder"]
    columns = np.array(exact or range(len(predictors)))
    values = X[:, columns[spread_evenly(len(columns), MOST_HASHED_COLUMNS)]]
    mantissas, exponents = np.frexp(values)
    return hash_rows(
        np.ascontiguousarray(np.ldexp(mantissas.astype(np.float32).astype(float), exponents))
    )


def _placed(hashes: np.ndarray, n_counters: int) -> tuple[Ints, Ints]:
    bits = (hashes >> np.uint64(16)).astype(np.int64)
    return (bits >> 1) % n_counters, 1 - 2 * (bits & 1)
