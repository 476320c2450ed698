"""Newton's method for a concave log likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import minimize

from tumorlab.runtime.arrays import Floats, Mask

MAX_STEPS = 60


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
    root = _root_of_inverse(information, scale)
    return root @ root.T


def _root_of_inverse(information: Floats, scale: Floats | float) -> Floats:
    sizes, vectors = np.linalg.eigh(information / np.outer(scale, scale))
    return vectors[:, sizes > 1e-12] / np.sqrt(sizes[sizes > 1e-12]) / np.reshape(scale, (-1, 1))


def maximise[At: Point](
    evaluate: Callable[[Floats], At],
    theta: Floats,
    scale: Floats | float,
    *,
    free: Mask | None = None,
    tolerance: float = 1e-13,
) -> Maximum[At]:
    """Only the `free` coefficients move. `tolerance` is in squared standard errors."""
    moved = np.arange(len(theta)) if free is None else np.flatnonzero(free)
    at, step = evaluate(theta), np.zeros(len(theta))
    for _ in range(MAX_STEPS):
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


def polish[At: Point](
    evaluate: Callable[[Floats], At],
    near: Maximum[At],
    scale: float,
    free: Mask | None,
    tolerance: float,
) -> Maximum[At]:
    """Finish by BFGS, which learns whatever curvature the information lacks."""
    moved = np.eye(len(near.theta))[:, slice(None) if free is None else free]
    axes = moved @ _root_of_inverse(moved.T @ near.at.information @ moved, scale)
    if not axes.size:
        return near

    def loss(point: Floats) -> tuple[float, Floats]:
        at = evaluate(near.theta + axes @ point)
        return (-at.value, -at.gradient @ axes) if np.isfinite(at.value) else (1e100, point)

    found = minimize(loss, np.zeros(axes.shape[1]), method="BFGS", jac=True, tol=tolerance**0.5)
    theta = near.theta + axes @ found.x
    return Maximum(theta, evaluate(theta), 0 * theta, found.success)
