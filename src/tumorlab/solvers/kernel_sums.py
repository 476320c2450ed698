"""Weighted sums of kernel values, which is where an SVM's fit spends its time."""

import math

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import vector_kernel
from tumorlab.runtime.parallel import by_blocks, parallel_map
from tumorlab.scoring.machine import Kernel, KernelBlocks

CACHE_BYTES = 2**29
ROWS_PER_TASK = 4096
MAX_DIRECT_COLUMNS = 64
LANES = 64
F = np.float32


def kernel_sums(kernel: Kernel, X: Floats) -> DirectSums | CachedSums:
    """Called with rows of X and weights, it gives `K[targets, rows] @ weights`."""
    is_direct = kernel.name == "rbf" and X.shape[1] <= MAX_DIRECT_COLUMNS
    return DirectSums(kernel, X) if is_direct else CachedSums(kernel, X)


class CachedSums:
    """Blocks from BLAS. A row that comes back has its values kept, until the cache is full."""

    def __init__(self, kernel: Kernel, X: Floats) -> None:
        self._kernel, self._X, self._blocks = kernel, X, KernelBlocks(kernel, X)
        self._cache = np.empty((min(len(X), CACHE_BYTES // (4 * len(X))), len(X)), F)
        self._slot, self._n_uses = np.full(len(X), -1), np.zeros(len(X), np.int64)

    def __call__(self, rows: Ints, weights: Floats, targets: Ints | None = None) -> Floats:
        if targets is not None:
            blocks = KernelBlocks(self._kernel, self._X[targets])
            return self._computed(blocks, rows, weights, self._cache[:0])
        is_cached = self._slot[rows] >= 0
        total = np.zeros(len(self._X))
        _add_cached(self._cache, self._slot[rows[is_cached]], weights[is_cached], total)
        self._n_uses[rows] += 1
        uncached = np.flatnonzero(~is_cached)
        order = uncached[np.argsort(-self._n_uses[rows[uncached]], kind="stable")]
        first = self._slot.max() + 1
        into = self._cache[first : first + np.count_nonzero(self._n_uses[rows[order]] > 1)]
        self._slot[rows[order[: len(into)]]] = first + np.arange(len(into))
        return total + self._computed(self._blocks, rows[order], weights[order], into)

    def _computed(
        self, blocks: KernelBlocks, rows: Ints, weights: Floats, into: np.ndarray
    ) -> Floats:
        """The values of the first rows are also stored `into` the cache."""
        extended, total = blocks.extend(self._X[rows]), np.zeros(blocks.n_points)

        def add(start: int) -> None:
            stop = min(start + ROWS_PER_TASK, len(total))
            for part in (slice(first, first + 128) for first in range(0, len(rows), 128)):
                for run, tile in blocks.tiles(extended[part], start, stop):
                    total[run] += weights[part] @ tile
                    if len(into[part]):
                        into[part, run] = tile[: len(into[part])]

        parallel_map(add, range(0, len(total), ROWS_PER_TASK))
        return total


@vector_kernel
def _add_cached(cache: np.ndarray, slots: Ints, weights: Floats, total: Floats) -> None:
    for i in range(len(slots)):
        row, weight = cache[slots[i]], weights[i]
        for j in range(len(total)):
            total[j] += weight * row[j]


class DirectSums:
    """The RBF kernel on few columns, recomputed about as fast as a cache could be read.

    Differences lose no digits to cancellation, as BLAS's products do, so single precision is as
    exact as the values that libsvm stores.
    """

    def __init__(self, kernel: Kernel, X: Floats) -> None:
        self._X = np.zeros((len(X), -(-X.shape[1] // 4) * 4), F)
        self._X[:, : X.shape[1]] = (X - X.mean(axis=0)) * np.sqrt(kernel.gamma / np.log(2))

    def __call__(self, rows: Ints, weights: Floats, targets: Ints | None = None) -> Floats:
        X = self._X if targets is None else self._X[targets]
        width = X.shape[1]
        # Equal tiles of sources that fit the fastest cache, each a whole number of vectors long.
        n_tiles = len(rows) // max(256, 8192 // width) + 1
        length = LANES * math.ceil(len(rows) / (n_tiles * LANES))
        sources, padded = np.zeros((n_tiles * length, width), F), np.zeros(n_tiles * length)
        sources[: len(rows)], padded[: len(rows)] = self._X[rows], weights
        tiles = np.ascontiguousarray(sources.reshape(n_tiles, length, width).transpose(0, 2, 1))
        by_tile = padded.reshape(n_tiles, length)
        # Starting threads costs as much as a million values.
        size = max(ROWS_PER_TASK // 2, 2**20 // (len(rows) + 1))
        return by_blocks(lambda part: _rbf_sums(X[part], tiles, by_tile), len(X), size)


@vector_kernel
def _rbf_sums(X: np.ndarray, tiles: np.ndarray, weights: Floats) -> Floats:
    """Two rows of X and four columns at a time, so that arithmetic outweighs loads."""
    totals = np.zeros(len(X) + 1)
    a, b = np.zeros(tiles.shape[2], F), np.zeros(tiles.shape[2], F)
    for tile in range(len(tiles)):
        columns, own = tiles[tile], weights[tile]
        for t in range(0, len(X), 2):
            x, z = X[t], X[min(t + 1, len(X) - 1)]
            for j in range(0, len(x), 4):
                c0, c1, c2, c3 = columns[j], columns[j + 1], columns[j + 2], columns[j + 3]
                x0, x1, x2, x3 = x[j], x[j + 1], x[j + 2], x[j + 3]
                z0, z1, z2, z3 = z[j], z[j + 1], z[j + 2], z[j + 3]
                for i in range(len(a)):
                    p, q, r, s = c0[i], c1[i], c2[i], c3[i]
                    a[i] = _add_squares(a[i], p - x0, q - x1, r - x2, s - x3)
                    b[i] = _add_squares(b[i], p - z0, q - z1, r - z2, s - z3)
            for i in range(len(a)):
                a[i], b[i] = _exp2_of_minus(a[i]), _exp2_of_minus(b[i])
            first = second = 0.0
            for i in range(len(a)):
                first += own[i] * a[i]
                second += own[i] * b[i]
                a[i] = b[i] = 0
            totals[t] += first
            totals[t + 1] += second
    return totals[:-1]


@vector_kernel
def _add_squares(total: F, p: F, q: F, r: F, s: F) -> F:
    return total + p * p + q * q + r * r + s * s


@vector_kernel
def _exp2_of_minus(power: F) -> F:
    power = min(power, F(100))
    whole = F(np.floor(power + F(0.5)))
    r = (whole - power) * F(0.6931471805599453)
    tail = F(1 / 24) + r * (F(1 / 120) + r * F(1 / 720))
    series = F(1) + r * (F(1) + r * (F(1 / 2) + r * (F(1 / 6) + r * tail)))
    return series * np.int32(np.int32(F(127) - whole) << np.int32(23)).view(F)
