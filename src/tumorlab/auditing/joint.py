"""Two or three columns that determine the outcome together.

Three kinds of rule are searched: a look-up on categories, a box of cut-offs ("PSA above 4 or an
abnormal examination"), and a weighted sum. Strong honest markers can also be nearly faultless
together, but they stay so when each is shuffled within the classes. A rule does not.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import comb

import numpy as np
from scipy import special

from tumorlab.auditing.association import MAX_CODE_VALUES, Association
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import class_counts_by_group
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.compiled import kernel
from tumorlab.solvers.logistic import logistic_path

MAX_ROWS = 3000
# How many of the columns most associated with the outcome each search considers.
MAX_LOOKUP_COLUMNS = {2: 600, 3: 80}
MAX_BOX_COLUMNS = 24
MAX_SUM_COLUMNS = 24
N_SHUFFLES = 8

type Errors = Callable[[Dataset], float]


def find_joint_rules(dataset: Dataset, association: Association, usable: Mask) -> Iterator[Ints]:
    """Yield each set of columns that determines the outcome, until none is left."""
    dataset = dataset.at_most(MAX_ROWS, seed=0)
    dataset = dataset.rows(np.random.default_rng(0).permutation(len(dataset)))
    ranked = np.argsort(-association.strength, kind="stable")
    ranked = ranked[usable[ranked] & (association.n_values[ranked] > 1)]
    while (rule := _find_rule(dataset, ranked, association)) is not None:
        yield np.sort(rule)
        ranked = ranked[~np.isin(ranked, rule)]


def _find_rule(dataset: Dataset, ranked: Ints, association: Association) -> Ints | None:
    n_values, is_excellent = association.n_values, association.strength > 0.9
    # Room for a few typing errors.
    tolerance = int(0.02 * dataset.class_counts().min())
    discrete = ranked[n_values[ranked] <= MAX_CODE_VALUES]
    numeric = ranked[(dataset.n_levels[ranked] == 0) | (n_values[ranked] == 2)]
    # In a small sample, excellent markers can crowd a rule out, so search without them too.
    pools = [numeric, *([numeric[~is_excellent[numeric]]] if is_excellent[numeric].any() else [])]
    sums = [_best_sums(dataset, pool[:MAX_SUM_COLUMNS], tolerance) for pool in pools]
    for size in (2, 3):
        lookup = _best_lookup(dataset, discrete[: MAX_LOOKUP_COLUMNS[size]], size, tolerance)
        candidates: list[tuple[Ints | None, Errors]] = [(lookup, _lookup_errors)]
        for k in range(dataset.n_classes):
            box = _best_box(dataset, ranked[:2000], k, size, tolerance)
            candidates.append((box, _box_errors_of(k)))
        candidates += [(by_size.get(size), lambda rows: _fit_sum(rows)[1]) for by_size in sums]
        for columns, errors in candidates:
            if columns is not None:
                # Only a set of columns as strong as these had a real chance of being picked.
                n_rivals = np.flatnonzero(np.isin(ranked, columns)).max() + 1
                if _beats_shuffles(dataset.columns(columns), errors, comb(n_rivals, size)):
                    return columns
    return None


def _beats_shuffles(dataset: Dataset, errors: Errors, n_tried: int) -> bool:
    generator = np.random.default_rng(0)
    shuffled, by_chance = dataset.X.copy(), []
    for _ in range(N_SHUFFLES):
        for k in range(dataset.n_classes):
            shuffled[dataset.y == k] = generator.permuted(dataset.X[dataset.y == k], axis=0)
        by_chance.append(errors(replace(dataset, X=shuffled)))
    observed, expected = errors(dataset), float(np.mean(by_chance))
    if observed == 0 and _has_constant_class(dataset):
        return expected > 0.5
    # The sets tried share their columns, so they count as far fewer independent tries.
    chance = special.pdtr(observed, expected) * min(n_tried, 100_000) ** 0.5
    return expected >= 5 * observed and chance < 0.1


def _has_constant_class(dataset: Dataset) -> bool:
    """Honest markers err both ways. "Either test positive" leaves the negatives all alike."""
    by_class = (dataset.X[dataset.y == k] for k in range(dataset.n_classes))
    return any(len(rows) >= 20 and (rows == rows[0]).all() for rows in by_class)


def _level_codes(X: Floats) -> Ints:
    return np.array([np.unique(column, return_inverse=True)[1] for column in X.T])


def _best_lookup(dataset: Dataset, columns: Ints, size: int, tolerance: int) -> Ints | None:
    if len(columns) < size:
        return None
    best = _search_lookups(_level_codes(dataset.X[:, columns]), dataset.y, size, tolerance)
    return columns[best[:size]] if best[0] >= 0 else None


def _lookup_errors(dataset: Dataset) -> float:
    codes = _level_codes(dataset.X)
    cells = np.ravel_multi_index(tuple(codes), codes.max(axis=1) + 1)
    return len(dataset) - int(class_counts_by_group(dataset.y, cells).max(axis=1).sum())


@kernel
def _search_lookups(codes: Ints, y: Ints, size: int, tolerance: int) -> Ints:
    """The pair or triple with the smallest table that has no more errors than tolerated."""
    n_columns, width = len(codes), codes.max() + 1
    counts = np.zeros((width**3, y.max() + 1), np.int64)
    majority, last_used = np.zeros(width**3, np.int64), np.full(width**3, -1)
    best, least_cost, trial = np.full(3, -1), len(y), 0
    for a in range(n_columns):
        for b in range(a + 1, n_columns):
            for c in range(b + 1, n_columns) if size == 3 else range(b, b + 1):
                trial += 1
                n_errors = n_cells = 0
                for i in range(len(y)):
                    cell = (codes[a, i] * width + codes[b, i]) * width + codes[c, i]
                    if last_used[cell] != trial:
                        last_used[cell], majority[cell] = trial, 0
                        counts[cell] = 0
                        n_cells += 1
                    counts[cell, y[i]] += 1
                    n_errors += counts[cell, y[i]] <= majority[cell]
                    majority[cell] = max(majority[cell], counts[cell, y[i]])
                    if n_errors > tolerance:
                        break
                if n_errors <= tolerance and n_cells + 5 * n_errors < least_cost:
                    best[0], best[1], best[2], least_cost = a, b, c, n_cells + 5 * n_errors
    return best


def _inside_box(dataset: Dataset, k: int) -> Mask:
    """For the rows of other classes: whether each value lies within what class k shows."""
    own, others = dataset.X[dataset.y == k], dataset.X[dataset.y != k]
    ordered, n_known = np.sort(own, axis=0), (~np.isnan(own)).sum(axis=0)
    n_trimmed, columns = n_known // 200, np.arange(own.shape[1])
    low, high = ordered[n_trimmed, columns], ordered[n_known - 1 - n_trimmed, columns]
    inside = ~((others < low) | (others > high))
    for j in np.flatnonzero(dataset.n_levels):
        levels, counts = np.unique(own[:, j], return_counts=True)
        inside[:, j] = np.isin(others[:, j], levels[counts > n_trimmed[j]]) | np.isnan(others[:, j])
    return inside


def _box_errors_of(k: int) -> Errors:
    return lambda dataset: int(_inside_box(dataset, k).all(axis=1).sum())


def _best_box(dataset: Dataset, columns: Ints, k: int, size: int, tolerance: int) -> Ints | None:
    if len(columns) < size:
        return None
    inside = _inside_box(dataset.columns(columns), k)
    top = np.argsort(inside.sum(axis=0), kind="stable")[:MAX_BOX_COLUMNS]
    if inside[:, top].all(axis=1).sum() > tolerance:
        return None
    inside = inside[:, top].astype(np.float32)
    errors = inside.T @ inside if size == 2 else (inside.T[:, None] * inside.T) @ inside
    errors[(np.diff(np.indices(errors.shape), axis=0) <= 0).any(axis=0)] = np.inf
    best = np.array(np.unravel_index(errors.argmin(), errors.shape))
    return columns[top[best]] if errors.min() <= tolerance else None


def _fit_sum(dataset: Dataset) -> tuple[np.ndarray, int]:
    """Each column's part in a nearly unpenalised linear rule, and the rule's errors."""
    known = np.ma.masked_invalid(dataset.X)
    X = ((known - known.mean(axis=0)) / known.std(axis=0)).filled(0)
    rule = logistic_path(dataset.with_numbers(X), (1.0, 100.0, 1e4))[-1]
    return np.abs(rule.weights).max(axis=1), int((rule(X).argmax(axis=1) != dataset.y).sum())


def _best_sums(dataset: Dataset, columns: Ints, tolerance: int) -> dict[int, Ints]:
    """Drop the weakest columns for as long as a linear rule still holds."""
    by_size = {}
    while len(columns) >= 2:
        parts, n_errors = _fit_sum(dataset.columns(columns))
        if n_errors > tolerance + 1:
            break
        by_size[len(columns)] = columns
        columns = columns[np.argsort(-parts, kind="stable")[: len(columns) * 3 // 4]]
    return by_size
