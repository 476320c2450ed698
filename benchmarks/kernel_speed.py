"""Each compiled kernel beside the fastest NumPy, SciPy or scikit-learn code that we found for it.

Times are the processor's, on one thread. A case makes a table of n rows and returns the kernel's
job and its peer's, which must agree. Whole solvers are timed in the other speed benchmarks.
"""

import time
from itertools import combinations
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits
from timing import group, report, table

from tumorlab import estimators as ours
from tumorlab.auditing.duplicates import hash_rows
from tumorlab.auditing.joint import _search_lookups
from tumorlab.estimators import boosting, embeddings, forest, lvq, nca, networks, nrs, spdtrs
from tumorlab.resampling.splits import _deal
from tumorlab.scoring import density, machine, neighbours, placement
from tumorlab.scoring.distances import Distances
from tumorlab.scoring.trees import LEAF
from tumorlab.solvers import binned, kernel_sums, sampling, spread
from tumorlab.statistics.ranking import Ranking

CASES = []
rng = np.random.default_rng(0)


def case(*sizes, tolerance=1e-7):
    return lambda make: CASES.append((make, sizes, tolerance))


def cpu_seconds(job):
    """The best of three turns, each of enough calls to fill 30 ms."""
    turns = []
    while len(turns) < 3 and sum(turns) < 1:
        start, n_calls = time.process_time(), 0
        while (spent := time.process_time() - start) < 0.03:
            job()
            n_calls += 1
        turns.append(spent / n_calls)
    return min(turns)


@group
def kernels():
    with threadpool_limits(1):
        for make, sizes, tolerance in CASES:
            for n in sizes:
                own, peer = make(n)
                np.testing.assert_allclose(own(), peer(), rtol=tolerance, atol=tolerance)
                report(make.__doc__.format(n=n), cpu_seconds(own), {"peer": cpu_seconds(peer)})


@group
def boosters():
    """Both engines on the same tables, whatever their length. The log loss is of new rows."""

    def measure(n, min_binned_rows, seed):
        (X, y), model = table(n + 5000, 30, seed=seed), ours.GradientBoosting()
        with patch.object(boosting, "MIN_BINNED_ROWS", min_binned_rows), threadpool_limits(1):
            seconds = cpu_seconds(lambda: model.fit(X[:n], y[:n]))
        return seconds, log_loss(y[n:], model.predict_proba(X[n:]))

    measure(500, 0, 0), measure(500, np.inf, 0)
    for n in (200, 500, 3000, 20_000):
        (fast, coarse), (slow, exact) = (
            np.mean([measure(n, limit, seed) for seed in range(3)], axis=0) for limit in (0, np.inf)
        )
        note = f"log loss {coarse:.3f} against {exact:.3f}"
        report(f"Binned boosting, {n:,} x 30", fast, {"unbinned": slow}, note)


def squared_distances(n_rows, n_points):
    X = table(max(n_rows + n_points, 100), 10)[0]
    return cdist(X[:n_rows], X[n_rows : n_rows + n_points], "sqeuclidean")


@case(3000, 100_000)
def binning(n):
    """Bin {n:,} x 30 for boosting"""
    X, order = table(n, 30)[0], np.resize(rng.permutation(n), n + -n % binned.RUN)
    edges = binned.BinnedColumns(X, order).edges

    def peer():
        bins = [np.searchsorted(*pair) for pair in zip(edges, X[order].T, strict=True)]
        return np.array(bins, np.uint8).reshape(30, -1, binned.RUN).transpose(1, 0, 2).copy()

    return lambda: binned._binned(X, order, edges), peer


@case(100, 10_000)
def leaves(n):
    """Walk {n:,} rows down 300 trees"""
    X, y = table(max(n, 500), 30)
    X, trees = X[:n], ours.GradientBoosting().fit(X[:500], y[:500]).scorer_
    is_leaf = trees.feature == LEAF
    onward = np.where(is_leaf, np.arange(len(is_leaf)), trees.target)
    threshold = np.where(is_leaf, np.inf, trees.threshold)

    def walk(block):
        nodes, starts = trees.roots[None], np.arange(0, block.size, 30)[:, None]
        for _ in range(3):
            nodes = onward[nodes] + (block.take(starts + trees.feature[nodes]) > threshold[nodes])
        return trees.values[trees.target[nodes]].sum(axis=1)

    return lambda: trees.sum_of_leaves(X), lambda: np.vstack([*map(walk, np.split(X, n // 100))])


@case(100, 5000)
def tree_loop(n):
    """Loop over 100 extra trees of {n:,} x 12"""
    (X, y), model = table(n, 12), ours.RandomForest(n_trees=100, n_cuts=1)

    def fit(loop):
        with patch.object(forest, "_grow_all", loop):
            return model.fit(X, y).scorer_.values

    return lambda: fit(forest._grow_all), lambda: fit(forest._grow_all.function)


@case(2000, 20_000, tolerance=1e-4)
def rbf_sums(n):
    """SVM: sum 400 kernels at {n:,} x 12"""
    X, rows, weights = table(n, 12)[0], np.arange(400), rng.normal(size=400)
    sums = kernel_sums.DirectSums(machine.Kernel("rbf", 0.1), X)
    distances = Distances(X[rows], -0.1)
    blocks = np.split(X, n // 200)
    return (
        lambda: sums(rows, weights),
        lambda: np.concatenate([np.exp(distances(block)) @ weights for block in blocks]),
    )


@case(2000, 20_000)
def cached_sums(n):
    """SVM: sum 400 cached rows of {n:,}"""
    cache, weights = rng.random((1000, n), np.float32), rng.normal(size=400)
    slots = rng.permutation(1000)[:400]

    def own():
        kernel_sums._add_cached(cache, slots, weights, total := np.zeros(n))
        return total

    def peer():
        total = np.zeros(n)
        for slot, weight in zip(slots, weights, strict=True):
            total += weight * cache[slot]
        return total

    return own, peer


@case(100, 512)
def exponentials(n):
    """SVM: exponentiate 128 x {n:,}"""
    powers = -squared_distances(128, n).ravel()

    def own():
        machine._exponentiate(values := powers.copy())
        return values

    def peer():
        values = powers.copy()
        return np.exp2(values.clip(-100, 0, out=values), out=values)

    return own, peer


@case(100, 512)
def densities(n):
    """PNN: sum 128 x {n:,} kernels"""
    exponents = squared_distances(128, n)

    def own():
        least, total = np.full(128, density.FAR), np.zeros(128)
        density._add_kernels(exponents, least, total)
        return total

    def peer():
        values = exponents.min(axis=1, keepdims=True) - exponents
        return np.exp2(values, out=values).sum(axis=1)

    return own, peer


@case(300, 4000)
def ladder(n):
    """PNN: 16 spreads on 128 x {n:,}"""
    exponents, groups = squared_distances(128, n) / 1000, np.arange(n)

    def peer():
        masked = np.where(groups[:128, None] == groups, np.inf, exponents)
        low = masked.min(axis=1, keepdims=True)
        values, sums = np.exp2(low - masked), []
        for rung in range(spread.RUNGS):
            if rung % 4 == 0:
                np.maximum(values, 1e-19, out=values)
            sums.append(values.sum(axis=1))
            values *= values
        return np.log(sums).T - low * 2.0 ** np.arange(spread.RUNGS) * np.log(2)

    starts = np.array([0, n])
    return lambda: spread._log_sums(exponents.copy(), groups[:128], groups, starts)[..., 0], peer


@case(300, 20_000)
def nearest(n):
    """The 10 nearest of {n:,}, for 128 rows"""
    points, X = table(n, 10)[0], table(128, 10, seed=1)[0]

    def peer():
        squares = Distances(points)(X)
        found = squares.argpartition(10)[:, :10]
        return np.take_along_axis(found, np.take_along_axis(squares, found, 1).argsort(), 1)

    return lambda: neighbours.nearest(points, X, 10), peer


@case(300, 5000, tolerance=1e-6)
def pair_weights(n):
    """NCA: weigh 32 x {n:,} pairs"""
    exponents, y, groups = squared_distances(32, n), rng.integers(2, size=n), np.arange(n)

    def own():
        nca._pair_weights(exponents.copy(), 0, y, groups, weights := np.empty((32, n), np.float32))
        return weights

    def peer():
        p = np.where(groups[:32, None] == groups, np.inf, exponents)
        np.exp2(np.maximum(p.min(axis=1, keepdims=True) - p, -50), out=p)
        p /= p.sum(axis=1, keepdims=True)
        is_same = y[:32, None] == y
        p *= is_same - np.einsum("ij,ij->i", p, is_same)[:, None]
        return p.astype(np.float32)

    return own, peer


@case(300, 1000)
def sne_loss(n):
    """SNE: the loss of {n:,} landmarks"""
    squares, wanted = squared_distances(n, n), softmax(-squared_distances(n, n) / 2, axis=1)
    np.fill_diagonal(wanted, 0)

    def peer():
        values = squares.copy()
        np.fill_diagonal(values, 1e9)
        np.subtract(values.min(axis=1, keepdims=True), values, out=values)
        loss = -np.vdot(wanted, values)
        total = np.exp(np.maximum(values, -200, out=values), out=values).sum(axis=1, keepdims=True)
        np.subtract(wanted, np.divide(values, total, out=values), out=values)
        return loss + np.log(total).sum()

    return lambda: embeddings._to_excess(squares.copy(), wanted), peer


@case(300, 1000)
def perplexities(n):
    """SNE: probabilities of 128 x {n:,}"""
    squares = squared_distances(128, n)

    def peer():
        shifted = squares - squares.min(axis=1, keepdims=True)
        log_precision = np.log(4 / (shifted.mean(axis=1) + 1e-9))
        for _ in range(12):
            energy = np.minimum(shifted * np.exp(log_precision)[:, None], 600)
            total = (p := np.exp(-energy)).sum(axis=1)
            first, second = np.vecdot(p, energy) / total, np.vecdot(p * energy, energy) / total
            excess = np.log(total / 30) + first
            if np.abs(excess).max() < 1e-10:
                break
            log_precision += (excess / (second - first**2 + 1e-3)).clip(-1, 1)
        return p / total[:, None]

    return lambda: placement.neighbour_probabilities(squares, 30.0), peer


@case(300, 1000, tolerance=1e-5)
def sne_placement(n):
    """SNE: place 128 rows among {n:,}"""
    points, wanted = table(n, 10)[0], table(128, 10, seed=1)[0] / 2
    axes, distances = points.T.copy(), Distances(points, -1.0)

    def peer():
        positions, slope = wanted.copy(), np.zeros_like(wanted)
        least, length = np.full(128, np.inf), np.ones((128, 1))
        for _ in range(placement.N_STEPS):
            tried = positions - length * slope
            weights = distances(tried)
            weights -= (top := weights.max(axis=1))[:, None]
            total = np.exp(weights, out=weights).sum(axis=1)
            divergence = ((tried - wanted) ** 2).sum(axis=1) + np.log(total) + top
            better = divergence < least + 1e-9
            least[better], positions[better] = divergence[better], tried[better]
            slope[better] = (weights @ points / total[:, None] - wanted)[better]
            length[~better] /= 2
        return positions

    return lambda: placement._match_neighbours(wanted, axes), peer


@case(300, 1000)
def spe_placement(n):
    """SPE: place 128 rows among {n:,}"""
    points, start = table(n, 10)[0], table(128, 10, seed=1)[0]
    wanted, axes, distances = np.sqrt(squared_distances(128, n)), points.T.copy(), Distances(points)

    def peer():
        positions, is_near = start.copy(), wanted <= 4
        for _ in range(placement.N_STEPS):
            on_map = np.sqrt(np.maximum(distances(positions), 0))
            moves = (is_near | (on_map < wanted)) * (wanted - on_map) / (on_map + 4e-3)
            positions += (moves.sum(axis=1, keepdims=True) * positions - moves @ points) / n
        return positions

    return lambda: placement._match_distances(start.copy(), wanted, axes, 4.0), peer


@case(300)
def spe_moves(n):
    """SPE: 5,000 moves of {n:,} landmarks"""
    start, wanted = table(n, 10)[0], np.sqrt(squared_distances(n, n))
    state = sampling.random_stream(0)
    pairs = [[int(sampling.uniform(state) * n) for _ in "ij"] for _ in range(5000)]

    def own():
        embeddings._move_pairs(points := start.copy(), wanted, 4.0, 5000, sampling.random_stream(0))
        return points

    def peer():
        points = start.copy()
        for step, (i, j) in enumerate(pairs):
            apart = points[i] - points[j]
            on_map = (apart @ apart) ** 0.5
            if wanted[i, j] <= 4 or on_map < wanted[i, j]:
                apart *= (1 - step / 5000) / 2 * (wanted[i, j] - on_map) / (on_map + 1e-10)
                points[i] += apart
                points[j] -= apart
        return points

    return own, peer


@case(300)
def prototypes(n):
    """LVQ: 30 epochs of {n:,} x 10"""
    (X, y), visits = table(n, 10), rng.integers(n, size=30 * n)

    def own():
        lvq.move_prototypes(points := X[:6] / 2, y[:6], X, y, visits, 0.02, False)
        return points

    def peer():
        points = X[:6] / 2
        for step, row in enumerate(visits):
            apart = X[row] - points
            p = np.vecdot(apart, apart).argmin()
            points[p] += (0.02 if y[p] == y[row] else -0.02) * (1 - step / len(visits)) * apart[p]
        return points

    return own, peer


@case(300, 57_000)
def adam(n):
    """Adam: a step of {n:,} weights"""
    gradient = rng.normal(size=n)

    def plain(values, gradient, moments, size, decay):
        slope, (mean, square) = gradient + decay * values, moments
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope * slope - square)
        values -= size * mean / (np.sqrt(square) + 1e-8)

    def job(step):
        values, moments = np.ones(n), np.zeros((2, n))
        return lambda: step(values, gradient, moments, 0.01, 0.001) or values

    return job(networks._adam_step), job(plain)


@case(300, 10_000, tolerance=0.02)
def elastic_net(n):
    """Elastic net: fit {n:,} x 30"""
    X, y = table(n, 30)
    saga = LogisticRegression(alpha=0.3 * n**0.5, l1_ratio=0.7, solver="saga", random_state=0)
    return [lambda m=m: m.fit(X, y).predict_proba(X) for m in (ours.ElasticNetClassifier(), saga)]


def rough_blocks(n):
    X, y = table(n, 30)
    return spdtrs.equal_frequency_bins(X, 2), y, np.arange(n), rng.integers(n // 10, size=n)


@case(300, 100_000)
def risks(n):
    """SPDTRS: the risks of {n:,} x 30"""
    bins, y, rows, blocks = rough_blocks(n)
    sizes, width = np.bincount(y), 2 * (blocks.max() + 1)

    def peer():
        cells = bins[:, rows] + (y[rows] * 30 * width + 2 * blocks) + np.arange(30)[:, None] * width
        alike = np.bincount(cells.ravel(), minlength=60 * width).reshape(2, 30, width)
        size = np.maximum(alike.sum(axis=0), 1)
        p = alike / size
        accept, reject = (1 - p) * (size - alike), p * alike
        defer = reject * np.maximum(p - 0.25, 0) + accept * np.maximum(0.75 - p, 0)
        return (1 / sizes) @ np.vecdot(alike, np.minimum(np.minimum(accept, reject), defer))

    return lambda: spdtrs._risks_after_split(bins, y, sizes, rows, blocks, 0.25), peer


@case(300, 100_000)
def splitting(n):
    """SPDTRS: split the blocks of {n:,}"""
    bins, y, rows, blocks = rough_blocks(n)

    def peer():
        cells, labels = blocks * 2 + bins[0][rows], y[rows]
        some_class = np.empty(cells.max() + 1, np.int64)
        some_class[cells] = labels
        is_mixed = np.bincount(cells, labels != some_class[cells]) > 0
        left = np.flatnonzero(is_mixed[cells])
        return rows[left], (is_mixed.cumsum() - 1)[cells[left]]

    return lambda: spdtrs._split(bins[0], y, 2, rows, blocks), peer


@case(300, 5000)
def neighbourhoods(n):
    """NRS: 128 rows against {n:,} x 30"""
    X, y = table(n, 30)
    columns, marks, radii = X.T.copy(), np.ones((n, 31), bool), np.full(30, 1 / 0.6)

    def peer():
        found = np.zeros((128, 31), bool)
        others = [columns[:, y != k] for k in (0, 1)]
        for i in range(128):
            is_apart = np.abs(others[y[i]] - X[i, :, None]) > radii[:, None]
            n_apart = is_apart.sum(axis=0, dtype=np.uint8)
            found[i] = (n_apart == 0).any()
            found[i, :-1] |= is_apart[:, n_apart == 1].any(axis=1)
        return found

    return lambda: nrs._marks_nearby(X[:128], y[:128], columns, y, marks, radii, False), peer


@case(300, 3000)
def lookups(n):
    """Audit: every triple of {n:,} x 20"""
    codes = rng.integers(4, size=(20, n))
    y = codes[[3, 7, 11]].sum(axis=0) % 2

    def n_errors(triple):
        a, b, c = triple
        cells = codes[a] * 32 + codes[b] * 8 + codes[c] * 2 + y
        return np.bincount(cells, minlength=128).reshape(-1, 2).min(axis=1).sum()

    return (
        lambda: _search_lookups(codes, y, 3, n // 100),
        lambda: min(combinations(range(20), 3), key=n_errors),
    )


@case(300, 200_000)
def hashing(n):
    """Audit: hash {n:,} x 30"""
    X = table(n, 30)[0]

    def peer():
        hashes = []
        for first in range(0, n, 4096):
            block = X[first : first + 4096].T
            state = np.zeros(block.shape[1], np.uint64)
            for bits in np.where(np.isnan(block), np.inf, block + 0.0).view(np.uint64):
                state = (state ^ bits ^ (bits >> 32)) * np.uint64(0xBF58476D1CE4E5B9)
                state = (state ^ (state >> 29)) + np.uint64(0x9E3779B97F4A7C15)
            hashes.append(state)
        return np.concatenate(hashes)

    return lambda: hash_rows(X), peer


@case(300, 30_000)
def areas(n):
    """AUROC of 100 resamples of {n:,}"""
    scores, is_case = rng.random(n), rng.random(n) < 0.3
    ranking, counts = Ranking(scores, is_case, np.arange(n)), rng.poisson(1, (n, 100)).astype("f4")
    cases = np.flatnonzero(is_case)[np.argsort(scores[is_case])]
    controls = np.flatnonzero(~is_case)[np.argsort(scores[~is_case])]
    sides = [np.searchsorted(scores[controls], scores[cases], side) for side in ("left", "right")]

    def peer():
        below, drawn = np.zeros((len(controls) + 1, 100)), counts[cases]
        np.cumsum(counts[controls], axis=0, out=below[1:])
        wins = np.einsum("ij,ij->j", drawn, below[sides[0]] + below[sides[1]]) / 2
        return wins / (drawn.sum(axis=0) * below[-1])

    return lambda: ranking.auroc(counts), peer


@case(300, 20_000)
def dealing(n):
    """Deal {n:,} patients into folds"""
    counts, order = np.eye(2)[rng.integers(2, size=n)], rng.permutation(n)
    shares = counts / counts.sum(axis=0)

    def peer():
        folds, held = np.empty(n, np.int64), np.zeros((5, 2))
        for row in order:
            crowding = ((shares[row] + 1e-12) * held - (held == 0) * counts[row]).sum(axis=1)
            folds[row] = crowding.argmin()
            held[folds[row]] += shares[row]
        return np.bincount(folds)

    return lambda: np.bincount(_deal(shares, order, 5)[0]), peer
