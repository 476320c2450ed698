"""Boosting a long table: columns cut into bins, and splits found from histograms.

A row's residual and curvature are packed into one integer, so each column costs it one addition,
and a node's histogram is exactly its parent's less its sibling's.
"""

import numpy as np
from numpy.typing import NDArray

from tumorlab.runtime.arrays import Floats, Ints, spread_evenly
from tumorlab.runtime.compiled import kernel, vector_kernel
from tumorlab.scoring.trees import LEAF
from tumorlab.solvers.growing import Nodes, TreeParams, midway, partition
from tumorlab.solvers.logistic import residuals_in_place
from tumorlab.solvers.sampling import Stream, draw_rows

type Bins = NDArray[np.uint8]
N_BINS = 64
# Rows are drawn for a tree in runs of this many, which keeps them together in memory.
RUN = 128
# With under 2**15 rows in a tree, each half of the integer holds its sum.
UNIT = 2.0**15


class BinnedColumns:
    """A table's rows, shuffled, with each value replaced by its bin: runs by columns by rows."""

    def __init__(self, X: Floats, order: Ints) -> None:
        seen = np.sort(X[order[spread_evenly(len(X), 20_000)]], axis=0)
        self.edges = np.array([_edges(column) for column in seen.T])
        self.bins = _binned(np.ascontiguousarray(X), order, self.edges)

    def thresholds(self, feature: Ints, cuts: Floats) -> Floats:
        return np.where(feature == LEAF, 0, self.edges[feature, cuts.astype(np.int64)])


def _edges(ordered: Floats) -> Floats:
    """Midway between values. Bins narrow towards the ends, where a rare class often lies."""
    steps = np.flatnonzero(np.diff(ordered) > 0)
    if len(steps) >= N_BINS:
        shares = (1 - np.cos(np.pi * np.arange(1, N_BINS) / N_BINS)) / 2
        places = np.searchsorted(steps, shares * len(ordered))
        steps = np.unique(steps.take(places, mode="clip"))
    middles = midway(ordered[steps], ordered[steps + 1])
    return np.append(middles, np.full(N_BINS - len(steps), np.inf))


@kernel
def _binned(X: Floats, order: Ints, edges: Floats) -> Bins:
    bins = np.empty((len(order) // RUN, len(edges), RUN), np.uint8)
    for i in range(len(order)):
        for j in range(len(edges)):
            value, n_below = X[order[i], j], 0
            for edge in range(N_BINS):
                n_below += edges[j, edge] < value
            bins[i // RUN, j, i % RUN] = n_below
    return bins


@kernel
def boost_binned(
    bins: Bins, y: Ints, learning_rate: float, params: TreeParams, state: Stream, nodes: Nodes
) -> None:
    """A run's scores are brought up to date only when it is drawn."""
    n_outputs, n_runs, n_drawn = nodes.values.shape[1], len(y) // RUN, params.n_rows // RUN
    scores, n_applied = np.zeros((n_runs, n_outputs, RUN)), np.zeros(n_runs, np.int64)
    packed = np.empty((n_outputs, n_drawn * RUN), np.int64)
    drawn = np.empty((params.n_columns, n_drawn * RUN), np.uint8)
    places, roots = np.empty(RUN, np.int16), nodes.roots
    for tree in range(1, len(roots)):
        columns = draw_rows(bins.shape[1], params.n_columns, False, state)
        for place, run in enumerate(draw_rows(n_runs, n_drawn, False, state)):
            start = place * RUN
            for waiting in range(n_applied[run], tree):
                end = roots[waiting + 1] if waiting + 1 < tree else nodes.used[0]
                _add_tree(bins[run], roots[waiting], end, nodes, places, scores[run])
            n_applied[run] = tree
            residuals = scores[run].copy()
            residuals_in_place(residuals, y[run * RUN : (run + 1) * RUN])
            _pack(residuals, packed, start)
            for j in range(len(columns)):
                into, source = drawn[j, start : start + RUN], bins[run, columns[j]]
                for i in range(RUN):
                    into[i] = source[i]
        roots[tree] = _grow(drawn, columns, packed, learning_rate, params, nodes)


@kernel
def _add_tree(
    bins: Bins, root: int, end: int, nodes: Nodes, places: np.ndarray, scores: Floats
) -> None:
    """Each split is put to all of a run's rows at once, which beats walking each row down."""
    feature, threshold, target, values = nodes.feature, nodes.threshold, nodes.target, nodes.values
    for i in range(RUN):
        places[i] = 0
    for node in range(root, end):
        column, cut = feature[node], np.uint8(threshold[node])
        here, step = np.int16(node - root), np.int16(target[node] - node)
        for i in range(len(places) if column != LEAF else 0):
            onward = np.int16(step + np.int16(bins[np.uint64(column), i] > cut))
            places[i] += np.int16(onward * np.int16(places[i] == here))
    for k in range(len(scores)):
        for i in range(RUN):
            scores[k, i] += values[np.uint64(target[np.uint64(root + places[i])]), k]


@vector_kernel
def _pack(residuals: Floats, packed: Ints, start: int) -> None:
    curvatures = np.zeros(RUN)
    for k in range(len(residuals)):
        for i in range(RUN):
            curvatures[i] += abs(residuals[k, i]) * (1 - abs(residuals[k, i]))
    scale = 4 * UNIT / max(len(residuals) - 1, 1)
    for k in range(len(residuals)):
        into = packed[k, start:]
        for i in range(RUN):
            residual = np.int64(np.floor(residuals[k, i] * UNIT + 0.5))
            into[i] = (residual << 32) + np.int64(curvatures[i] * scale) + 1


@vector_kernel
def _unpacked(total: int) -> tuple[float, float]:
    return (total >> 32) / UNIT, (total & 0xFFFFFFFF) / (4 * UNIT)


@kernel
def _grow(
    drawn: Bins,
    columns: np.ndarray,
    packed: Ints,
    learning_rate: float,
    params: TreeParams,
    nodes: Nodes,
) -> int:
    n_outputs, n_rows = packed.shape
    rows, spare = np.arange(n_rows).astype(np.uint32), np.empty(n_rows, np.uint32)
    root = nodes.used[0]
    nodes.used[0] += 1
    pending = [(root, 0, n_rows, 0, _histograms(drawn, packed, rows))]
    while pending:
        node, start, stop, depth, sums = pending.pop()
        column, cut = LEAF, 0
        if depth < params.max_depth:
            column, cut = _best_split(sums, params.min_leaf / (stop - start), params.ridge)
        if column == LEAF:
            nodes.feature[node], nodes.threshold[node], nodes.target[node] = LEAF, 0, nodes.used[1]
            for k in range(n_outputs):
                residual, curvature = _unpacked(sums[k, 0].sum())
                step = -learning_rate * residual / (curvature + params.ridge)
                nodes.values[nodes.used[1], k] = np.float32(step)
            nodes.used[1] += 1
            continue
        left = nodes.used[0]
        nodes.feature[node], nodes.threshold[node], nodes.target[node] = columns[column], cut, left
        nodes.used[0] += 2
        if depth + 1 == params.max_depth:
            # Leaves need only their totals, which this column's histogram holds.
            middle = start + 1
            on_left = np.zeros((n_outputs, 1, 1), np.int64)
            on_right = np.zeros((n_outputs, 1, 1), np.int64)
            for k in range(n_outputs):
                on_left[k, 0, 0] = sums[k, column, : cut + 1].sum()
                on_right[k, 0, 0] = sums[k, column, cut + 1 :].sum()
        else:
            middle = start + partition(rows[start:stop], drawn[column], cut, spare)
            is_left_smaller = middle - start < stop - middle
            smaller_rows = rows[start:middle] if is_left_smaller else rows[middle:stop]
            smaller = _histograms(drawn, packed, smaller_rows)
            larger, part = sums.reshape(-1), smaller.reshape(-1)
            for i in range(len(larger)):
                larger[i] -= part[i]
            on_left, on_right = (smaller, sums) if is_left_smaller else (sums, smaller)
        pending.append((left + 1, middle, stop, depth + 1, on_right))
        pending.append((left, start, middle, depth + 1, on_left))
    return root


@kernel
def _histograms(drawn: Bins, packed: Ints, rows: np.ndarray) -> Ints:
    """Outputs by columns by bins. Three columns share a loop, and so each row's loads."""
    n_columns = len(drawn)
    sums = np.zeros((len(packed), n_columns + 2, N_BINS), np.int64)
    for k in range(len(packed)):
        own = packed[k]
        for j in range(0, n_columns, 3):
            a, b, c = drawn[j], drawn[min(j + 1, n_columns - 1)], drawn[min(j + 2, n_columns - 1)]
            into_a, into_b, into_c = sums[k, j], sums[k, j + 1], sums[k, j + 2]
            for row in rows:
                value = own[row]
                into_a[a[row]] += value
                into_b[b[row]] += value
                into_c[c[row]] += value
    return sums


@vector_kernel
def _best_split(sums: Ints, min_share: float, ridge: float) -> tuple[int, int]:
    """The column and the last bin on the left. A side's curvature stands in for its rows."""
    qualities, curvatures = np.empty(N_BINS), np.empty(N_BINS)
    below = np.empty(N_BINS, np.int64)
    best, best_column, best_cut = 1e-9, LEAF, 0
    for column in range(sums.shape[1] - 2):
        qualities[:] = 0.0
        for k in range(len(sums)):
            total = 0
            for cut in range(N_BINS):
                total += sums[k, column, cut]
                below[cut] = total
            residual, curvature = _unpacked(total)
            for cut in range(N_BINS):
                on_left, curvatures[cut] = _unpacked(below[cut])
                qualities[cut] += on_left**2 / (curvatures[cut] + ridge)
                qualities[cut] += (residual - on_left) ** 2 / (curvature - curvatures[cut] + ridge)
        min_side = min_share * curvature
        for cut in range(N_BINS - 1):
            gain = qualities[cut] - qualities[-1]
            if gain > best and min_side <= curvatures[cut] <= curvature - min_side:
                best, best_column, best_cut = gain, column, cut
    return best_column, best_cut
