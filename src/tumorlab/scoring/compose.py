"""Fitted steps made of other fitted steps."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.scoring.base import Details, FittedStep, log_softmax, require, softmax

# Past any that we make; a damaged file could otherwise multiply it at each step.
MAX_WIDTH = 2**20


def evidence(scores: Floats, floor: float) -> Floats:
    """The logs of probabilities raised by `floor`, so that one overconfident score cannot rule."""
    return np.logaddexp(log_softmax(scores), np.log(floor))


@dataclass(frozen=True, eq=False)
class Composite(FittedStep):
    parts: tuple[FittedStep, ...]

    @property
    @override
    def holds_rows(self) -> bool:
        return any(part.holds_rows for part in self.parts)


@dataclass(frozen=True, eq=False)
class Chain(Composite, kind="chain"):
    """Each part takes the output of the one before."""

    @override
    def __call__(self, X: Floats) -> Floats:
        for part in self.parts:
            X = part(X)
        return X

    @override
    def detailed(self, X: Floats) -> tuple[Floats, Details]:
        details: Details = {}
        for part in self.parts:
            X, own = part.detailed(X)
            details |= own
        return X, details

    @override
    def check(self, n_inputs: int) -> int:
        return self.widths(n_inputs)[-1]

    @override
    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        for part, width in zip(self.parts[::-1], self.widths(n_inputs)[-2::-1], strict=True):
            outputs = part.inputs_behind(outputs, width)
        return outputs

    def widths(self, n_inputs: int) -> list[int]:
        """Of the input, and after each part."""
        widths = [n_inputs]
        for part in self.parts:
            widths.append(part.check(widths[-1]))
            require(0 < widths[-1] <= MAX_WIDTH, "width")
        return widths


def steps_of(step: FittedStep) -> tuple[FittedStep, ...]:
    """The steps that it applies in turn, with every chain among them opened."""
    if not isinstance(step, Chain):
        return (step,)
    return tuple(own for part in step.parts for own in steps_of(part))


@dataclass(frozen=True, eq=False)
class Concatenate(Composite, kind="beside"):
    """The parts' outputs, side by side."""

    @override
    def __call__(self, X: Floats) -> Floats:
        return np.hstack([part(X) for part in self.parts])

    @override
    def check(self, n_inputs: int) -> int:
        require(self.parts, "parts")
        return sum(part.check(n_inputs) for part in self.parts)


@dataclass(frozen=True, eq=False)
class Committee(Composite):
    """Classifiers of the same inputs, with a weight for each."""

    weights: Floats

    @override
    def check(self, n_inputs: int) -> int:
        widths = {part.check(n_inputs) for part in self.parts}
        require(len(widths) == 1 and self.weights.shape == (len(self.parts),), "members")
        require((self.weights >= 0).all() and self.weights.sum() > 0, "weights")
        return widths.pop()

    @override
    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        return np.any([part.inputs_behind(outputs, n_inputs) for part in self.parts], axis=0)

    @override
    def __call__(self, X: Floats) -> Floats:
        return self.combine([part(X) for part in self.parts])

    def combine(self, scores: list[Floats]) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Blend(Committee, kind="blend"):
    """A weighted sum of the members' log probabilities. With one member it is a calibration."""

    bias: Floats
    floor: float

    @override
    def combine(self, scores: list[Floats]) -> Floats:
        members = zip(self.weights, scores, strict=True)
        return self.bias + sum(weight * evidence(own, self.floor) for weight, own in members)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.bias.shape == (super().check(n_inputs),) and self.floor > 0, "blend")
        return len(self.bias)


@dataclass(frozen=True, eq=False)
class Mixture(Committee, kind="mixture"):
    """A weighted mean of the members' probabilities."""

    @override
    def combine(self, scores: list[Floats]) -> Floats:
        mean = sum(w * softmax(s) for w, s in zip(self.weights, scores, strict=True))
        return np.log(np.maximum(mean, 1e-300))
