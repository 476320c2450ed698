"""Newton's method for a concave log likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tumorlab.runtime.arrays import Floats, Mask


class Point(Protocol):
    """A log likelihood at some coefficients. `information` is its negated second derivative."""

    @property
    def value(self) -> float: ...
    @property
    def gradient(self) -> Floats: ...
    @property
    def information(self) -> Floats: ...


@dataclass(frozen=True)
class Maximum[At: Point]:
    """`step` is the one that would have come next."""

    theta: Floats
    at: At
    step: Floats
    has_converged: bool


def inverse_of(information: Floats, scale: Floats | float) -> Floats:
    """A direction that the data do not inform is left out. `scale` is each coefficient's own."""
    scales = np.outer(scale, scale)
    sizes, vectors = np.linalg.eigh(information / scales)
    vectors, sizes = vectors[:, sizes > 1e-12], sizes[sizes > 1e-12]
    return (vectors / sizes) @ vectors.T / scales


def maximise[At: Point](
    evaluate: Callable[[Floats], At],
    theta: Floats,
    scale: Floats | float,
    *,
    free: Mask | None = None,
    tolerance: float = 1e-13,
    max_steps: int = 60,
) -> Maximum[At]:
    """Only the `free` coefficients move. `tolerance` is in squared standard errors."""
    moved = np.arange(len(theta)) if free is None else np.flatnonzero(free)
    at, step = evaluate(theta), np.zeros(len(theta))
    for _ in range(max_steps):
        step[moved] = inverse_of(at.information[moved][:, moved], scale) @ at.gradient[moved]
        if (gain := step @ at.gradient) < tolerance:
            return Maximum(theta, at, step, has_converged=True)
        # So near the top, rounding hides what a step gains.
        slack = 1e-13 * abs(at.value) * (gain < 1e-6)
        tries = (theta + step / 2**halvings for halvings in range(30))
        better = next(((t, p) for t in tries if (p := evaluate(t)).value > at.value - slack), None)
        if better is None:
            break
        theta, at = better
    return Maximum(theta, at, step, has_converged=False)
