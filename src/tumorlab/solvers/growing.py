"""Growing one tree. Forests, boosting and the vote on key features all grow theirs here.

A split maximises the sum over outputs of G^2 / (H + ridge) on its two sides, where G sums the
rows' targets and H their weights. On one-hot classes with unit weights that is the Gini criterion,
and on residuals with their curvatures it is a Newton step.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel, vector_kernel
from tumorlab.scoring.trees import LEAF
from tumorlab.solvers.sampling import Stream, uniform

type TreeTable = tuple[Ints, Ints, Floats, Ints, Floats]


class TreeParams(NamedTuple):
    """Each tree draws `n_rows` rows. Each node tries `n_columns` columns at `n_cuts` random cuts
    each, or at every cut if 0.
    """

    n_rows: int
    max_depth: int
    min_leaf: int
    n_columns: int
    n_cuts: int
    ridge: float = 0.0


class Columns:
    """A table as the grower takes it: by column and, where every cut is tried, as ranks."""

    def __init__(self, X: Floats, params: TreeParams) -> None:
        self.values = np.array(X.T, order="C")
        self._levels = []
        for column in self.values if params.n_cuts == 0 else []:
            levels, column[:] = np.unique(column, return_inverse=True)
            self._levels.append(levels)

    def thresholds(self, feature: Ints, cuts: Floats) -> Floats:
        """Cuts on `values`, as cuts on the table itself."""
        if not self._levels:
            return cuts
        starts = np.cumsum([0, *map(len, self._levels)])
        levels, is_split = np.concatenate(self._levels), feature != LEAF
        at = starts[feature[is_split]] + cuts[is_split].astype(np.int64)
        cuts[is_split] = midway(levels[at], levels[at + 1])
        return cuts


def midway(below: Floats, above: Floats) -> Floats:
    """Cuts that separate the two, even where no float lies between them."""
    middle = (below + above) / 2
    return np.where(middle < above, middle, below)


class Nodes(NamedTuple):
    """The table that `Trees` stores, with room to grow. `used` counts its nodes and leaves."""

    roots: Ints
    feature: Ints
    threshold: Floats
    target: Ints
    values: Floats
    used: Ints
    gains: Floats

    @classmethod
    def with_room(cls, n_trees: int, n_leaves: int, n_outputs: int, n_columns: int) -> Nodes:
        feature, target = np.empty((2, 2 * n_leaves), np.int64)
        threshold, values = np.empty(2 * n_leaves), np.empty((n_leaves, n_outputs))
        roots, used = np.zeros(n_trees, np.int64), np.zeros(2, np.int64)
        return cls(roots, feature, threshold, target, values, used, np.zeros(n_columns))

    def filled(self, thresholds: Callable[[Ints, Floats], Floats]) -> TreeTable:
        n_nodes, n_leaves = self.used
        feature, target = self.feature[:n_nodes].copy(), self.target[:n_nodes].copy()
        threshold = thresholds(feature, self.threshold[:n_nodes].copy())
        return self.roots, feature, threshold, target, self.values[:n_leaves].copy()


@kernel
def grow_tree(
    columns: Floats,
    targets: Floats,
    weights: Floats,
    rows: np.ndarray,
    params: TreeParams,
    state: Stream,
    nodes: Nodes,
) -> int:
    """Append a tree on `rows` to `nodes`, and return its root. Arrays have rows last."""
    n_outputs, n_columns = len(targets), len(columns)
    own = np.empty((n_outputs + 1, len(rows)))
    values, spare = np.empty(len(rows)), np.empty_like(rows)
    sums, left_sums = np.empty(n_outputs + 1), np.empty(n_outputs + 1)
    order = np.arange(n_columns)
    by_value, buckets = np.empty(len(rows), np.int64), np.empty(len(rows) + 1, np.int64)
    root = nodes.used[0]
    nodes.used[0] += 1
    pending = [(root, 0, len(rows), 0)]
    while pending:
        node, start, stop, depth = pending.pop()
        here, n = rows[start:stop], stop - start
        is_mixed = False
        for k in range(n_outputs + 1):
            low, high = _gather(targets[k] if k < n_outputs else weights, here, own[k])
            sums[k] = _sum_up_to(own[k, :n], own[k], high)
            is_mixed |= k < n_outputs and low < high
        best_gain, best_column, best_cut, n_tried = 0.0, LEAF, 0.0, 0
        if is_mixed and depth < params.max_depth and n >= 2 * params.min_leaf:
            unsplit = _quality(sums, sums, params.ridge)
            for position in range(n_columns):
                pick = position + int(uniform(state) * (n_columns - position))
                order[position], order[pick] = order[pick], order[position]
                low, high = _gather(columns[order[position]], here, values)
                if low == high:
                    continue
                if params.n_cuts:
                    quality, cut = _random_cuts(
                        values[:n], low, high, own, sums, left_sums, params, state
                    )
                else:
                    _sort_ranks(values[:n], low, high, by_value, buckets)
                    quality, cut = _every_cut(values[:n], by_value, own, sums, left_sums, params)
                if quality - unsplit > best_gain + 1e-12:
                    best_gain, best_column, best_cut = quality - unsplit, order[position], cut
                n_tried += 1
                has_split = best_column != LEAF
                if n_tried >= params.n_columns and (has_split or n_tried > 2 * params.n_columns):
                    break
        nodes.feature[node], nodes.threshold[node] = best_column, best_cut
        if best_column == LEAF:
            nodes.target[node] = nodes.used[1]
            for k in range(n_outputs):
                nodes.values[nodes.used[1], k] = np.float32(sums[k] / (sums[-1] + params.ridge))
            nodes.used[1] += 1
            continue
        nodes.gains[best_column] += best_gain
        middle = start + partition(here, columns[best_column], best_cut, spare)
        left = nodes.target[node] = nodes.used[0]
        nodes.used[0] += 2
        pending.append((left + 1, middle, stop, depth + 1))
        pending.append((left, start, middle, depth + 1))
    return root


@vector_kernel
def _gather(source: Floats, rows: np.ndarray, into: Floats) -> tuple[float, float]:
    low = high = source[rows[0]]
    for i in range(len(rows)):
        value = into[i] = source[rows[i]]
        low = value if value < low else low
        high = value if value > high else high
    return low, high


@vector_kernel
def _sum_up_to(values: Floats, addends: Floats, cut: float) -> float:
    total = 0.0
    for i in range(len(values)):
        total += addends[i] if values[i] <= cut else 0.0
    return total


@vector_kernel
def _quality(left: Floats, whole: Floats, ridge: float) -> float:
    on_left = on_right = 0.0
    for k in range(len(left) - 1):
        on_left += left[k] ** 2
        on_right += (whole[k] - left[k]) ** 2
    right_weight = abs(whole[-1] - left[-1])
    return on_left / (left[-1] + ridge + 1e-12) + on_right / (right_weight + ridge + 1e-12)


@vector_kernel
def _random_cuts(
    values: Floats,
    low: float,
    high: float,
    own: Floats,
    sums: Floats,
    left: Floats,
    params: TreeParams,
    state: Stream,
) -> tuple[float, float]:
    best, best_cut = -1.0, 0.0
    for attempt in range(params.n_cuts):
        share = (attempt + uniform(state)) / params.n_cuts
        cut = np.float64(np.float32(low + share * (high - low)))
        n_left, first, weight = 0, 0.0, 0.0
        for i in range(len(values)):
            is_left = values[i] <= cut
            n_left += is_left
            first += own[0, i] if is_left else 0.0
            weight += own[len(own) - 1, i] if is_left else 0.0
        if min(n_left, len(values) - n_left) >= params.min_leaf:
            left[0], left[-1] = first, weight
            for k in range(1, len(own) - 1):
                left[k] = _sum_up_to(values, own[k], cut)
            quality = _quality(left, sums, params.ridge)
            if quality > best:
                best, best_cut = quality, cut
    return best, best_cut


@kernel
def _sort_ranks(ranks: Floats, low: float, high: float, order: Ints, starts: Ints) -> None:
    """Ranks are spread evenly enough that buckets leave an insertion sort little to do."""
    n = len(ranks)
    scale = (n - 1) / (high - low)
    starts[: n + 1] = 0
    for i in range(n):
        starts[np.uint64((ranks[i] - low) * scale + 1)] += 1
    for bucket in range(n):
        starts[bucket + 1] += starts[bucket]
    for i in range(n):
        own = np.uint64((ranks[i] - low) * scale + 1) - np.uint64(1)
        order[np.uint64(starts[own])] = i
        starts[own] += 1
    for i in range(1, n):
        row, place = order[i], i
        while place > 0 and ranks[np.uint64(order[place - 1])] > ranks[np.uint64(row)]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = row


@kernel
def _every_cut(
    values: Floats, order: Ints, own: Floats, sums: Floats, left: Floats, params: TreeParams
) -> tuple[float, float]:
    best, best_cut = -1.0, 0.0
    left[:] = 0.0
    for i in range(len(values) - params.min_leaf):
        for k in range(len(own)):
            left[k] += own[k, order[i]]
        below, above = values[order[i]], values[order[i + 1]]
        if below < above and i + 1 >= params.min_leaf:
            quality = _quality(left, sums, params.ridge)
            if quality > best:
                best, best_cut = quality, (below + above) / 2
    return best, best_cut


@kernel
def partition(rows: np.ndarray, column: np.ndarray, cut: float, spare: np.ndarray) -> int:
    """Move the rows at or below the cut to the front, keeping their order. Returns how many."""
    n_left = n_right = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uint64(n_left)] = spare[np.uint64(n_right)] = row
        is_left = column[row] <= cut
        n_left += is_left
        n_right += 1 - is_left
    for i in range(n_right):
        rows[n_left + i] = spare[i]
    return n_left
