"""Squared distances from BLAS, a block at a time, so that no n-by-m matrix is ever held."""

from collections.abc import Iterator

import numpy as np

from tumorlab.runtime.arrays import Floats

# A tile of 128 rows by 1,024 points is a megabyte, and stays in the processor's cache.
TILE_POINTS = 1024


class Distances:
    """Squared distances to fixed points, times `factor`, each plus its point's `offset`."""

    def __init__(self, points: Floats, factor: float = 1.0, offset: Floats | float = 0.0) -> None:
        # Centring keeps the digits that |x|^2 + |p|^2 - 2xp would otherwise cancel.
        self._centre = points.mean(axis=0)
        centred = points - self._centre
        own = factor * np.einsum("ij,ij->i", centred, centred) + offset
        self._points = np.column_stack([-2 * factor * centred, own, np.full(len(points), factor)])

    def __call__(self, X: Floats) -> Floats:
        return self._extend(X) @ self._points.T

    def tiles(self, X: Floats, start: int = 0, stop: int = -1) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of the points from start to stop, each with X's distances to them."""
        rows = self._extend(X)
        stop = len(self._points) if stop < 0 else stop
        buffer = np.empty(len(X) * min(TILE_POINTS, stop - start))
        for first in range(start, stop, TILE_POINTS):
            run = slice(first, min(first + TILE_POINTS, stop))
            tile = buffer[: len(X) * (run.stop - first)].reshape(len(X), -1)
            yield run, np.matmul(rows, self._points[run].T, out=tile)

    def _extend(self, X: Floats) -> Floats:
        rows = np.ones((len(X), X.shape[1] + 2))
        centred = np.subtract(X, self._centre, out=rows[:, :-2])
        rows[:, -1] = np.einsum("ij,ij->i", centred, centred)
        return rows
