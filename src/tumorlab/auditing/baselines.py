"""Patients known only by what hardly changes between their rows, such as height and weight."""

from functools import cache
from itertools import combinations

import numpy as np

from tumorlab.auditing.groups import key_of
from tumorlab.auditing.likeness import class_agreement, pairs_by_key, rows_to_judge
from tumorlab.auditing.neighbours import normal_scores
from tumorlab.auditing.relatives import class_advantage
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, count_values, spread_evenly

MAX_COLUMNS, MAX_IN_KEY = 40, 4
MIN_VALUES = 8
MIN_ROWS, MAX_ROWS, MAX_QUERIES = 60, 3000, 500
MAX_PAIRED, MAX_STEADY = 9, 6


def find_baseline_columns(dataset: Dataset) -> list[int]:
    """Numbers whose exact match gives the class away, though a near match does not.

    No marker behaves so. Columns are added one at a time, while that grows clearer.
    """
    dataset = dataset.rows(rows_to_judge(len(dataset)))
    numbers = np.flatnonzero(dataset.n_levels == 0)
    tried = [j for j in numbers[spread_evenly(len(numbers), 200)] if _has_ties(dataset.X[:, j])]

    def agreement(columns: list[int]) -> tuple[float, float]:
        key = key_of(*dataset.X.T[columns])
        return class_agreement(*pairs_by_key(key, dataset.groups), dataset.y)

    chosen: list[int] = []
    best = 2.5
    while len(chosen) < MAX_IN_KEY:
        scores = {j: agreement([*chosen, j])[1] for j in tried[:MAX_COLUMNS] if j not in chosen}
        if max(scores.values(), default=0) <= best:
            break
        chosen.append(max(scores, key=lambda j: scores[j]))
        best = scores[chosen[-1]]
    # With each column last in turn, since the neighbours differ in that one.
    found = [agreement([*(k for k in chosen if k != j), j]) for j in chosen]
    return chosen if found and all(kappa > 0.6 and z > 5 for kappa, z in found) else []


def find_steady_columns(dataset: Dataset) -> list[int]:
    """A few numbers in which the very nearest row tells the class, and the next nearest do not.

    Among many columns that vary from visit to visit, relatives show in these alone.
    """
    from scipy.spatial import KDTree

    firsts = np.unique(dataset.groups, return_index=True)[1][:MAX_ROWS]
    dataset = dataset.rows(np.random.default_rng(0).permutation(firsts))
    numbers = np.flatnonzero(dataset.n_levels == 0)[:MAX_COLUMNS]
    X = dataset.X[:, numbers]
    numbers = numbers[(count_values(X) > 2 * MIN_VALUES) & (np.isnan(X).mean(axis=0) < 0.3)]
    if len(numbers) < 3 or len(dataset) < MIN_ROWS:
        return []
    scores = normal_scores(dataset.columns(numbers))[0]
    # Two columns that are nearly one can hide a true marker in their small difference.
    is_own = ~np.tril(np.abs(np.corrcoef(np.nan_to_num(scores).T)) > 0.9, -1).any(axis=1)
    numbers, scores = numbers[is_own], scores[:, is_own]
    if len(numbers) < 2:
        return []
    # Jittered, or a tie would be settled by the rows' order.
    scores += np.random.default_rng(1).normal(0, 1e-6, scores.shape)

    @cache
    def advantage(columns: tuple[int, ...]) -> tuple[float, float]:
        rows = np.flatnonzero(~np.isnan(scores[:, columns]).any(axis=1))
        points, y = scores[np.ix_(rows, columns)], dataset.y[rows]
        if len(rows) < MIN_ROWS:
            return 0, 0
        others = KDTree(points).query(points[:MAX_QUERIES], 17)[1]
        differs = y[others] != y[: len(others), None]
        return class_advantage(differs[:, 1], differs[:, 7:])

    def gain(columns: tuple[int, ...]) -> float:
        return advantage(columns)[0]

    likeliest = sorted(range(len(numbers)), key=lambda j: -gain((j,)))[:MAX_PAIRED]
    best: tuple[int, ...] = max(combinations(likeliest, 2), key=gain)
    while len(best) < MAX_STEADY and advantage(best)[1] > 3.5:
        widened = [(*best, j) for j in range(len(numbers)) if j not in best]
        wider = max(widened, key=gain, default=best)
        if wider == best or gain(wider) < gain(best) - 0.02:
            break
        best = wider
    is_clear = gain(best) > 0.27 and advantage(best)[1] > 5.5
    return sorted(numbers[list(best)].tolist()) if is_clear else []


def _has_ties(values: Floats) -> bool:
    """Many values recur, and none as often as a zero or a detection limit does."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool((counts > 1).sum() >= MIN_VALUES and counts.max() < 0.25 * len(values))
