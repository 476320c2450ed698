"""The layers of small neural networks, besides `Affine`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import Scorer, require
from tumorlab.scoring.linear import Affine


@dataclass(frozen=True, eq=False)
class Activation(Scorer, kind="activation"):
    function: Literal["relu", "sigmoid"]

    def __call__(self, X: Floats) -> Floats:
        return np.maximum(X, 0) if self.function == "relu" else 0.5 + 0.5 * np.tanh(0.5 * X)

    def slope_at(self, output: Floats) -> np.ndarray:
        return output > 0 if self.function == "relu" else output * (1 - output)

    def check(self, n_inputs: int) -> int:
        return n_inputs


@dataclass(frozen=True, eq=False)
class Convolution(Affine, kind="convolution"):
    """The affine map applied to each window of neighbouring columns, and flattened."""

    def __call__(self, X: Floats) -> Floats:
        return super().__call__(self.windows(X)).reshape(len(X), -1)

    def windows(self, X: Floats) -> Floats:
        return sliding_window_view(X, len(self.weights), axis=1).reshape(-1, len(self.weights))

    def check(self, n_inputs: int) -> int:
        require(0 < len(self.weights) <= n_inputs, "kernel width")
        return super().check(len(self.weights)) * (n_inputs - len(self.weights) + 1)
