"""Squared distances from BLAS, a block at a time, so that no n-by-m matrix is ever held."""

from collections.abc import Iterator

import numpy as np

from tumorlab.runtime.arrays import Floats

# A tile of 128 rows by 512 points is half a megabyte, and stays in the processor's cache.
TILE_POINTS = 512


class Distances:
    """Squared distances to fixed points, times `factor`, each plus its point's `offset`.

    Rows and points gain two columns each, so that one matrix product gives the result.
    """

    def __init__(self, points: Floats, factor: float = 1.0, offset: Floats | float = 0.0) -> None:
        # Centring keeps the digits that |x|^2 + |p|^2 - 2xp would otherwise cancel.
        self._centre = points.mean(axis=0)
        self.points = self.extend(points)
        self.points[:, -2] = factor * self.points[:, -1] + offset
        self.points[:, :-2] *= -2 * factor
        self.points[:, -1] = factor

    def __call__(self, X: Floats) -> Floats:
        return self.extend(X) @ self.points.T

    def tiles(self, X: Floats, start: int = 0, stop: int = -1) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of the points from start to stop, each with X's distances to them."""
        rows = self.extend(X)
        for run, buffer in tile_buffers(len(X), start, len(self.points) if stop < 0 else stop):
            yield run, np.matmul(rows, self.points[run].T, out=buffer)

    def extend(self, X: Floats) -> Floats:
        rows = np.ones((len(X), X.shape[1] + 2))
        centred = np.subtract(X, self._centre, out=rows[:, :-2])
        rows[:, -1] = np.einsum("ij,ij->i", centred, centred)
        return rows


def tile_buffers(n_rows: int, start: int, stop: int) -> Iterator[tuple[slice, Floats]]:
    """Runs from start to stop, each with the same memory shaped to hold its tile."""
    width = TILE_POINTS * max(1, 128 // n_rows)
    buffer = np.empty(n_rows * min(width, stop - start))
    for first in range(start, stop, width):
        run = slice(first, min(first + width, stop))
        yield run, buffer[: n_rows * (run.stop - first)].reshape(n_rows, -1)
