"""Classifiers that look at the nearest rows or prototypes."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import FittedStep, are_offsets, require, within
from tumorlab.scoring.density import FAR, smallest
from tumorlab.scoring.distances import Distances

# Distances this close are a tie, which the earlier point wins whatever BLAS's last digits say.
TIE = 1e-9


def nearest(points: Floats, X: Floats, k: int) -> Ints:
    """For each row of X, its k nearest points, nearest first."""
    distances = Distances(points)

    def search(rows: slice) -> Ints:
        shape = rows.stop - rows.start, k
        best, found = np.full(shape, FAR), np.zeros(shape, np.int64)
        for run, tile in distances.tiles(X[rows]):
            _keep_nearest(tile, run.start, best, found)
        return found

    return by_blocks(search, len(X))


@kernel
def _keep_nearest(tile: Floats, first: int, best: Floats, found: Ints) -> None:
    for i in range(len(tile)):
        bar = best[i, -1] - TIE
        if smallest(tile[i], FAR) >= bar:
            continue
        for j in range(tile.shape[1]):
            if tile[i, j] < bar:
                place = best.shape[1] - 1
                while place > 0 and tile[i, j] < best[i, place - 1] - TIE:
                    best[i, place], found[i, place] = best[i, place - 1], found[i, place - 1]
                    place -= 1
                best[i, place], found[i, place] = tile[i, j], first + j
                bar = best[i, -1] - TIE


@dataclass(frozen=True, eq=False)
class Neighbours(FittedStep, kind="neighbours"):
    """The log of each class's votes among the k nearest points, plus one vote shared by `prior`."""

    points: Floats
    labels: Ints
    prior: Floats
    k: int
    holds_rows = True

    @override
    def __call__(self, X: Floats) -> Floats:
        votes = self.labels[nearest(self.points, X, self.k)]
        counts = [(votes == label).sum(axis=1) for label in range(len(self.prior))]
        return np.log(np.column_stack(counts) + self.prior)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.labels.ndim == self.prior.ndim == 1 and (self.prior > 0).all(), "votes")
        require(self.points.shape == (len(self.labels), n_inputs), "neighbours")
        require(0 < self.k <= len(self.points) and within(self.labels, len(self.prior)), "labels")
        return len(self.prior)


@dataclass(frozen=True, eq=False)
class Prototypes(FittedStep, kind="prototypes"):
    """Each class's relative distance, (other - own) / (other + own), times four.

    `own` is the squared distance to the class's nearest prototype and `other` to any other's.
    Class k owns `points[starts[k]:starts[k + 1]]`.
    """

    points: Floats
    starts: Ints

    @override
    def __call__(self, X: Floats) -> Floats:
        squares = Distances(self.points)(X)
        own = np.maximum(np.minimum.reduceat(squares, self.starts[:-1], axis=1), 0)
        first, second = np.sort(own, axis=1)[:, :2].T[:, :, None]
        other = np.where(own == first, second, first)
        return 4 * (other - own) / (other + own + TIE)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.points.ndim == 2 and self.points.shape[1] == n_inputs, "prototypes")
        require(are_offsets(self.starts, len(self.points)) and len(self.starts) > 2, "prototypes")
        return len(self.starts) - 1
