"""Kernel machines: weighted sums of a kernel over fixed points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Literal, override

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.compiled import exp2, interpreted_while_brief, vector_kernel
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.distances import TILE_POINTS, Distances, tile_buffers

type KernelName = Literal["rbf", "poly", "sigmoid", "linear"]


@dataclass(frozen=True)
class Kernel:
    """exp(-gamma |x - z|^2), (gamma x.z + 1)^3, tanh(gamma x.z) or x.z."""

    name: KernelName
    gamma: float


class KernelBlocks:
    """A kernel's values against fixed points, from BLAS."""

    def __init__(self, kernel: Kernel, points: Floats) -> None:
        self.kernel, self.n_points = kernel, len(points)
        self.extend: Callable[[Floats], Floats]
        if kernel.name == "rbf":
            distances = Distances(points, -kernel.gamma / np.log(2))
            self.extend, self._points = distances.extend, distances.points
        else:
            self.extend = np.asarray
            self._points = points * (1.0 if kernel.name == "linear" else kernel.gamma)

    def block(
        self, extended: Floats, run: slice = slice(None), out: Floats | None = None
    ) -> Floats:
        """Values for rows that have been through `extend`, against a run of the points."""
        values = np.matmul(extended, self._points[run].T, out=out)
        if self.kernel.name == "rbf":
            _exponentiate(values.reshape(-1))
        elif self.kernel.name == "poly":
            values += 1
            values *= values * values
        elif self.kernel.name == "sigmoid":
            np.tanh(values, out=values)
        return values

    def tiles(
        self, extended: Floats, start: int = 0, stop: int = -1
    ) -> Iterator[tuple[slice, Floats]]:
        for run, buffer in tile_buffers(len(extended), start, self.n_points if stop < 0 else stop):
            yield run, self.block(extended, run, buffer)


@interpreted_while_brief(len)
@vector_kernel
def _exponentiate(powers: Floats) -> None:
    for i in range(len(powers)):
        # Far points are held at 2^-100, which single precision can still store.
        powers[i] = exp2(min(max(powers[i], -100.0), 0.0))


@dataclass(frozen=True, eq=False)
class KernelMachine(FittedStep, kind="kernel_machine"):
    """`kernel(X, points) @ weights + bias`."""

    kernel: Kernel
    points: Floats
    weights: Floats
    bias: Floats
    points_are_rows: bool

    @override
    def __call__(self, X: Floats) -> Floats:
        blocks = KernelBlocks(self.kernel, self.points)

        def score(rows: slice) -> Floats:
            tiles = blocks.tiles(blocks.extend(X[rows]))
            return sum((tile @ self.weights[run] for run, tile in tiles), self.bias)

        return by_blocks(score, len(X), max(128, 128 * TILE_POINTS // len(self.points)))

    @override
    def check(self, n_inputs: int) -> int:
        require(self.points.ndim == 2 and self.points.shape[1] == n_inputs, "kernel points")
        require(len(self.points) and self.bias.ndim == 1 and self.kernel.gamma > 0, "kernel")
        require(self.weights.shape == (len(self.points), len(self.bias)), "kernel weights")
        return len(self.bias)

    @property
    @override
    def holds_rows(self) -> bool:
        return self.points_are_rows


@dataclass(frozen=True, eq=False)
class OneAgainstOne(FittedStep, kind="one_against_one"):
    """Class scores from a margin for each pair of classes, positive for the later class.

    A margin of 1 counts as log odds of 2 until calibration, and the pairs are coupled by the
    formula of Price et al. (1995).
    """

    n_classes: int

    @override
    def __call__(self, X: Floats) -> Floats:
        against = np.zeros((self.n_classes, len(X)))
        for margin, (a, b) in zip(X.T, combinations(range(self.n_classes), 2), strict=True):
            against[a] = np.logaddexp(against[a], 2 * margin)
            against[b] = np.logaddexp(against[b], -2 * margin)
        return -against.T

    @override
    def check(self, n_inputs: int) -> int:
        require(self.n_classes > 1 and n_inputs == comb(self.n_classes, 2), "pairs")
        return self.n_classes
