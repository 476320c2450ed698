"""The probabilistic neural network's class scores."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import exp2, vector_kernel
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import FittedStep, are_offsets, require
from tumorlab.scoring.distances import Distances

FAR = 1e300


@dataclass(frozen=True, eq=False)
class KernelDensity(FittedStep, kind="kernel_density"):
    """For each class, the log of the sum over its points of `weight * 2**-(d / spread)**2`.

    Class k owns `points[starts[k]:starts[k + 1]]`.
    """

    points: Floats
    weights: Floats
    starts: Ints
    spread: float

    @override
    def __call__(self, X: Floats) -> Floats:
        exponents = Distances(self.points, self.spread**-2, -np.log2(self.weights))

        def score(block: slice) -> Floats:
            shape = len(self.starts) - 1, block.stop - block.start
            minimum, total = np.full(shape, FAR), np.zeros(shape)
            for k in range(shape[0]):
                for _, tile in exponents.tiles(X[block], self.starts[k], self.starts[k + 1]):
                    _add_kernels(tile, minimum[k], total[k])
            return (np.log(total) - minimum * np.log(2)).T

        return by_blocks(score, len(X))

    @override
    def check(self, n_inputs: int) -> int:
        require(self.weights.ndim == 1 and (self.weights > 0).all(), "pattern weights")
        require(self.points.shape == (len(self.weights), n_inputs), "patterns")
        require(are_offsets(self.starts, len(self.points)) and self.spread > 0, "pattern classes")
        return len(self.starts) - 1

    @property
    @override
    def holds_rows(self) -> bool:
        return bool((self.weights == 1).any())


@vector_kernel
def smallest(values: Floats, minimum: float) -> float:
    for j in range(len(values)):
        minimum = values[j] if values[j] < minimum else minimum
    return minimum


@vector_kernel
def _add_kernels(exponents: Floats, minimum: Floats, total: Floats) -> None:
    """Keep each row's sum as `total * 2**-minimum`, so that far rows do not underflow."""
    for i in range(len(exponents)):
        row = exponents[i]
        low = smallest(row, minimum[i])
        added = 0.0
        for j in range(len(row)):
            added += exp2(low - row[j])
        total[i] = total[i] * exp2(low - minimum[i]) + added
        minimum[i] = low
