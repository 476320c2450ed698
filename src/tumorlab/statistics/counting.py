"""Counting patients, who are numbered from 0 and may have several rows."""

import numpy as np

from tumorlab.runtime.arrays import Ints


def n_distinct(patients: Ints) -> int:
    return int(np.count_nonzero(np.bincount(patients)))


def patients_by_level(codes: Ints, patients: Ints, n_levels: int) -> Ints:
    """How many patients have a row with each code."""
    pairs = np.sort(patients * n_levels + codes)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % n_levels, minlength=n_levels)


def n_calibration_points(n_rows: int) -> int:
    """Up to ten, with twenty rows or more in each."""
    return min(max(n_rows // 20, 1), 10)
