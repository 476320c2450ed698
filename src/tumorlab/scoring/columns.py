"""Fitted steps that treat each column apart."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import CELLS_IN_CACHE, Floats, Ints, Mask, asinh
from tumorlab.scoring.base import FittedStep, marked, require, within

VALUE, IS_MISSING = -1, -2


@dataclass(frozen=True, eq=False)
class Select(FittedStep, kind="select"):
    """Output j is input `sources[j]`."""

    sources: Ints

    @override
    def __call__(self, X: Floats) -> Floats:
        return X.take(self.sources, axis=1)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.sources.ndim == 1 and within(self.sources, n_inputs), "column numbers")
        return len(self.sources)

    @override
    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        return marked(self.sources[outputs], n_inputs)


@dataclass(frozen=True, eq=False)
class Encode(Select, kind="encode"):
    """Numbers and category codes, some missing, to complete and scaled numbers.

    `reads[j]` says what output j takes from its source: the VALUE, whether it IS_MISSING, or
    whether it equals that category code. A missing value becomes `fill[j]`.
    """

    reads: Ints
    fill: Floats
    centre: Floats
    scale: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        out = super().__call__(X)
        is_missing = np.isnan(out)
        if (is_coded := self.reads != VALUE).any():
            np.copyto(out, out == self.reads, where=is_coded)
        np.copyto(out, self.fill, where=is_missing)
        out -= self.centre
        out /= self.scale
        return out

    @override
    def check(self, n_inputs: int) -> int:
        shapes = {array.shape for array in (self.reads, self.fill, self.centre, self.scale)}
        require(shapes == {self.sources.shape} and (self.scale > 0).all(), "column encoding")
        return super().check(n_inputs)


@dataclass(frozen=True, eq=False)
class AsinhScale(FittedStep, kind="squash"):
    """`asinh((x - anchor) * gain)`, held between `low` and `high`, then centred and scaled.

    That is a straight line near the anchor, and a logarithm far from it.
    """

    anchor: Floats
    gain: Floats
    low: Floats
    high: Floats
    centre: Floats
    scale: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        out, size = np.empty(X.shape), max(CELLS_IN_CACHE // max(X.shape[1], 1), 1)
        for start in range(0, len(X), size):
            bent = asinh((X[start : start + size] - self.anchor) * self.gain)
            out[start : start + size] = (bent.clip(self.low, self.high) - self.centre) / self.scale
        return out

    @override
    def check(self, n_inputs: int) -> int:
        shapes = {array.shape for array in vars(self).values()}
        require(shapes == {(n_inputs,)} and (self.scale > 0).all(), "column transform")
        return n_inputs

    @override
    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        return outputs


@dataclass(frozen=True, eq=False)
class Rescale(Select, kind="rescale"):
    """Output j is its source times `factors[j]`."""

    factors: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        return super().__call__(X) * self.factors

    @override
    def check(self, n_inputs: int) -> int:
        require(self.factors.shape == self.sources.shape, "factors")
        return super().check(n_inputs)


@dataclass(frozen=True, eq=False)
class Bend(Rescale, kind="bend"):
    """Output j is its source's distance from `knots[j]`, times `factors[j]`."""

    knots: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        return np.abs(X.take(self.sources, axis=1) - self.knots) * self.factors

    @override
    def check(self, n_inputs: int) -> int:
        require(self.knots.shape == self.sources.shape, "knots")
        return super().check(n_inputs)
