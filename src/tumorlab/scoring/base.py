"""What every fitted step is made of."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.tagged import Tagged

# Further figures for each row, by name: one column, or one for each class.
type Details = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class FittedStep(Tagged, ABC):
    """Fitted numbers, and the function of a row that they define.

    A subclass is a dataclass of arrays, plain numbers and other scorers, which is all that the
    model file needs to know. A classifier's scorer returns one log score for each class.
    """

    @abstractmethod
    def __call__(self, X: Floats) -> Floats:
        """Map each row on its own."""

    @abstractmethod
    def check(self, n_inputs: int) -> int:
        """Verify every shape and index, and return the number of outputs."""

    def detailed(self, X: Floats) -> tuple[Floats, Details]:
        """The outputs, with whatever else a user should see of how they came about."""
        return self(X), {}

    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        """Mark the inputs that the marked outputs depend on."""
        return np.ones(n_inputs, bool)

    @property
    def holds_rows(self) -> bool:
        """Whether the numbers include training rows."""
        return False


def require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"inconsistent {what}")


def within(indices: Ints, stop: int) -> bool:
    return bool(((indices >= 0) & (indices < stop)).all())


def are_offsets(starts: Ints, total: int) -> bool:
    """Whether `starts` cuts range(total) into one or more pieces, none of them empty."""
    if starts.ndim != 1 or len(starts) < 2 or not within(starts, total + 1):
        return False
    return bool(starts[0] == 0 and starts[-1] == total and (np.diff(starts) > 0).all())


def marked(indices: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[indices] = True
    return mask


def log_softmax(scores: Floats) -> Floats:
    # NumPy reduces a short last axis slowly, so the classes go first.
    by_class = np.array(scores.T, order="C")
    by_class -= by_class.max(axis=0)
    by_class -= np.log(np.exp(by_class).sum(axis=0))
    return by_class.T


def softmax(scores: Floats) -> Floats:
    return np.exp(log_softmax(scores))
