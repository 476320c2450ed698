"""Patients known only by the file's order: one's rows, then the next one's."""

import numpy as np

from tumorlab.auditing.groups import join_linked
from tumorlab.auditing.likeness import some_across
from tumorlab.auditing.neighbours import normal_scores
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, count_values, known_mean, spread_evenly

MAX_LAG = 25
MIN_ROWS, MIN_COLUMNS, MIN_VALUES = 40, 3, 12
MIN_CORRELATION = 0.25


def join_runs(dataset: Dataset) -> Ints:
    """Where a row is far more like the next than one further down, join it to the next if near."""
    n, groups = len(dataset), dataset.groups
    if n < MIN_ROWS:
        return groups
    columns = _unsorted_measurements(dataset)
    near, far = (
        some_across(np.array([np.arange(n - lag), np.arange(lag, n)]), groups)
        for lag in (1, min(MAX_LAG, n // 8))
    )
    # A file sorted by class is alike from row to row for that reason alone.
    near, far = (pairs[:, np.equal(*dataset.y[pairs])] for pairs in (near, far))
    if len(columns) < MIN_COLUMNS or min(near.size, far.size) < MIN_ROWS:
        return groups
    squares = _squared_distances(dataset, columns, np.hstack([near, far]))
    close, distant = squares[: near.shape[1]], squares[near.shape[1] :]
    gain = distant.mean() - close.mean()
    error = np.sqrt(1.5 * (close.var() / len(close) + distant.var() / len(distant)))
    if gain < max(MIN_CORRELATION * distant.mean(), 4.5 * error):
        return groups
    # To split a patient is worse than to join two.
    limits = np.sort(close)
    merits = np.arange(len(close)) / len(close)
    merits -= 0.7 * np.searchsorted(np.sort(distant), limits) / len(distant)
    rows = np.arange(n - 1)
    squares = _squared_distances(dataset, columns, np.array([rows, rows + 1]))
    rows = rows[squares <= 1.05 * limits[merits.argmax()]]
    return join_linked(groups, rows, rows + 1)


def _unsorted_measurements(dataset: Dataset) -> Ints:
    numbers = np.flatnonzero(dataset.n_levels == 0)
    numbers = numbers[spread_evenly(len(numbers), 100)]
    head = dataset.X[:2000, numbers]
    is_fine = count_values(head) >= MIN_VALUES
    rises, falls = ((sign * np.diff(head, axis=0) > 0).sum(axis=0) for sign in (1, -1))
    return numbers[is_fine & (10 * np.minimum(rises, falls) > rises + falls)]


def _squared_distances(dataset: Dataset, columns: Ints, pairs: Ints) -> Floats:
    rows, places = np.unique(pairs, return_inverse=True)
    first, second = normal_scores(dataset.rows(rows).columns(columns))[0][places]
    return known_mean(np.square(first - second).T)
