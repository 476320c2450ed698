"""Linear maps."""

from dataclasses import dataclass
from typing import override

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep, require


@dataclass(frozen=True, eq=False)
class Affine(FittedStep, kind="affine"):
    weights: Floats
    bias: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        return X @ self.weights + self.bias

    @override
    def check(self, n_inputs: int) -> int:
        require(self.bias.ndim == 1, "bias")
        require(self.weights.shape == (n_inputs, len(self.bias)), "linear weights")
        return len(self.bias)
