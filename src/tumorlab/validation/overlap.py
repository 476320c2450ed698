"""Whether a cohort shares rows with a model's training data, which the model does not hold.

The model has a Bloom filter that is weak on purpose: every training row passes it, and so does one
stranger in eight. So a row that passes proves nothing, and a few dozen too many do.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from tumorlab.auditing.duplicates import hash_rows
from tumorlab.io.schema import ColumnType
from tumorlab.model.summary import Imprint, Summary
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly
from tumorlab.statistics.counting import patients_by_level

STRANGERS_PASSING = 1 / 8
MAX_HASHED_COLUMNS = 64
# The share of unrelated cohorts that are taken to overlap.
FALSE_ALARMS = 2e-4
# The same, in standard deviations.
CONVINCING = 3.5
# A part of a population, such as its controls, may be this much more alike than the whole.
MAX_CROWDING = 4


@dataclass(frozen=True)
class Overlap:
    """About `n_rows` were trained on, and all of those are among the `suspects`."""

    n_rows: int
    suspects: Mask


def sketch_of(X: Floats, patients: Ints, predictors: Sequence[ColumnType]) -> tuple[Ints, float]:
    """The filter, and the chance that a stranger's row equals one of these (Good and Turing)."""
    hashes, _, holders = _patterns(X, patients, predictors)
    n_bytes = int(np.ceil(len(hashes) / -np.log1p(-STRANGERS_PASSING) / 8))
    bits = np.zeros(8 * n_bytes, bool)
    bits[_numbers(hashes) % len(bits)] = True
    return np.packbits(bits).astype(np.int64), float(holders[holders > 1].sum() / holders.sum())


def find_overlap(
    X: Floats, patients: Ints, predictors: Sequence[ColumnType], summary: Summary | Imprint
) -> Overlap | None:
    """None if chance explains the rows that look familiar."""
    hashes, patterns, holders = _patterns(X, patients, predictors)
    if summary.sketch_kind == "counters":
        return _by_counters(hashes, len(X), summary)
    bits = np.unpackbits(summary.sketch.astype(np.uint8)).astype(bool)
    passes = bits[_numbers(hashes) % len(bits)]
    fill, is_single = bits.mean(), holders == 1
    chance = fill + (1 - fill) * _chance_match(holders, summary)
    # A row that several of these patients have is a common one, and no evidence.
    n_tried, n_passing = int(is_single.sum()), int(passes[is_single].sum())
    if not n_passing or bdtrc(n_passing - 1, n_tried, chance) > FALSE_ALARMS:
        return None
    suspects = passes[patterns]
    n_rows = round((suspects.sum() - chance * len(X)) / (1 - chance))
    return Overlap(max(n_rows, 1), suspects)


def _chance_match(holders: Ints, summary: Summary | Imprint) -> float:
    """How often a stranger's row equals a training row, as either cohort's own repeats tell."""
    n_trained = int(summary.class_counts.sum())
    n_once, n_twice = (int((holders == n).sum()) for n in (1, 2))
    frequency = 2 * n_twice / max(n_once, 1) / holders.sum()
    # Repeats in this cohort alone are copies, and no sign of coarse columns.
    most = MAX_CROWDING * (summary.chance_match + 2 / n_trained)
    return max(summary.chance_match, min(-np.expm1(-frequency * n_trained), most))


def _by_counters(hashes: np.ndarray, n_rows: int, summary: Summary | Imprint) -> Overlap | None:
    """In format 1, each distinct row added +1 or -1 to a counter. That cannot say which rows."""
    numbers = _numbers(hashes)
    met, signs = summary.sketch[(numbers >> 1) % len(summary.sketch)], 1 - 2 * (numbers & 1)
    by_chance = summary.chance_match * n_rows
    noise = np.sqrt(np.square(met, dtype=float).sum() + by_chance)
    if met @ signs <= by_chance + CONVINCING * noise:
        return None
    return Overlap(min(int(met @ signs), n_rows), np.ones(n_rows, bool))


def _patterns(
    X: Floats, patients: Ints, predictors: Sequence[ColumnType]
) -> tuple[np.ndarray, Ints, Ints]:
    """The distinct rows' hashes, each row's place among them, and how many patients have each."""
    hashes, patterns = np.unique(_hashes(X, predictors), return_inverse=True)
    return hashes, patterns, patients_by_level(patterns, patients, len(hashes))


def _hashes(X: Floats, predictors: Sequence[ColumnType]) -> np.ndarray:
    # An encoder's last digits vary between machines, and a CSV file may round the others'.
    exact = [j for j, kind in enumerate(predictors) if kind.block != "encoder"]
    columns = np.array(exact or range(len(predictors)))
    values = X[:, columns[spread_evenly(len(columns), MAX_HASHED_COLUMNS)]]
    mantissas, exponents = np.frexp(values)
    rounded = np.ldexp(mantissas.astype(np.float32).astype(float), exponents)
    return hash_rows(np.ascontiguousarray(rounded))


def _numbers(hashes: np.ndarray) -> Ints:
    return (hashes >> np.uint64(16)).astype(np.int64)
