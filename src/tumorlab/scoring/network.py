"""The layers of small neural networks, besides `Affine`."""

from dataclasses import dataclass
from typing import Literal, override

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.linear import Affine


@dataclass(frozen=True, eq=False)
class Activation(FittedStep, kind="activation"):
    function: Literal["relu", "sigmoid"]

    @override
    def __call__(self, X: Floats) -> Floats:
        return np.maximum(X, 0) if self.function == "relu" else 0.5 + 0.5 * np.tanh(0.5 * X)

    def slope_at(self, output: Floats) -> np.ndarray:
        return output > 0 if self.function == "relu" else output * (1 - output)

    @override
    def check(self, n_inputs: int) -> int:
        return n_inputs


@dataclass(frozen=True, eq=False)
class Convolution(Affine, kind="convolution"):
    """The affine map applied to each window of neighbouring columns, and flattened."""

    @override
    def __call__(self, X: Floats) -> Floats:
        return super().__call__(self.windows(X)).reshape(len(X), -1)

    def windows(self, X: Floats) -> Floats:
        return sliding_window_view(X, len(self.weights), axis=1).reshape(-1, len(self.weights))

    @override
    def check(self, n_inputs: int) -> int:
        require(0 < len(self.weights) <= n_inputs, "kernel width")
        return super().check(len(self.weights)) * (n_inputs - len(self.weights) + 1)


@dataclass(frozen=True, eq=False)
class ConvolutionBlock(Affine, kind="convolution block"):
    """A 3x3 convolution, ReLU and 2x2 max pooling, of square pictures stored channel by channel."""

    side: int

    @override
    def __call__(self, X: Floats) -> Floats:
        half, weights = self.side // 2, self.weights.T.astype(np.float32)
        out = np.empty((len(X), len(self.bias), half, half), np.float32)
        padded = np.zeros((len(self.weights) // 9, self.side + 2, self.side + 2), np.float32)
        shifted = sliding_window_view(padded, (self.side, self.side), axis=(1, 2))
        for row, pooled in zip(X, out, strict=True):
            padded[:, 1:-1, 1:-1] = row.reshape(-1, self.side, self.side)
            flat = weights @ shifted.reshape(len(self.weights), -1)
            maps = flat.reshape(-1, self.side, self.side)
            tall = np.maximum(maps[:, ::2], maps[:, 1::2])
            np.maximum(tall[..., ::2], tall[..., 1::2], out=pooled)
        out += self.bias.astype(np.float32)[:, None, None]
        return np.maximum(out, 0, out=out).reshape(len(X), -1)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.side > 0 and self.side % 2 == 0 and n_inputs % self.side**2 == 0, "picture")
        return super().check(9 * n_inputs // self.side**2) * (self.side // 2) ** 2
