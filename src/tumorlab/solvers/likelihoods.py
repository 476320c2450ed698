"""The likelihoods of plain regression, and their maximum, with Firth's penalty where none exists.

Their columns are standardised, and stored columns by rows.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from math import sqrt
from typing import Protocol, override

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.solvers import cox
from tumorlab.solvers.newton import Maximum, Point, inverse_of, maximise, polish

# Near a finite maximum the next step moves no row's log odds by this much.
RUNAWAY_STEP = 0.3


class RegressionPoint(Point, Protocol):
    def firth_shift(self, inverse: Floats) -> Floats: ...
    def score_residuals(self) -> Floats: ...


class Likelihood(ABC):
    """Its coefficients are `n_outputs` rows, each with a weight for each of the `columns`."""

    columns: Floats
    n_outputs = 1

    @abstractmethod
    def at(self, theta: Floats) -> RegressionPoint: ...

    @property
    def scale(self) -> float:
        return sqrt(self.columns.shape[1])

    @property
    def origin(self) -> Floats:
        return np.zeros(self.n_outputs * len(self.columns))

    def evaluate(self, theta: Floats, *, firth: bool) -> Point:
        return _Penalised(self.at(theta), self.scale) if firth else self.at(theta)

    def maximum(
        self, start: Floats, *, firth: bool, free: Mask | None = None, tolerance: float = 1e-14
    ) -> Maximum[Point]:
        evaluate = partial(self.evaluate, firth=firth)
        found = maximise(
            evaluate, start, self.scale, free=free, tolerance=0.1 if firth else tolerance
        )
        # The information lacks the penalty's curvature, so Newton's steps would crawl from here.
        return polish(evaluate, found, self.scale, free, tolerance) if firth else found

    def finite_maximum(self, start: Floats) -> Floats | None:
        """None under separation, where the likelihood rises for ever along some direction."""
        near = self.maximum(start, firth=False, tolerance=1e-6)
        moves = near.step.reshape(self.n_outputs, -1) @ self.columns
        if not near.has_converged or np.abs(moves).max() > RUNAWAY_STEP:
            return None
        top = self.maximum(near.theta + near.step, firth=False, tolerance=1e-9)
        return top.theta + top.step


@dataclass(frozen=True, eq=False)
class _Penalised:
    """Plus half the log determinant of the information, which still serves to choose steps."""

    plain: RegressionPoint
    scale: float

    @cached_property
    def value(self) -> float:
        if not np.isfinite(self.plain.value):
            return -np.inf
        sizes = np.linalg.eigvalsh(self.information)
        return self.plain.value + float(np.log(np.maximum(sizes, 1e-12 * self.scale**2)).sum()) / 2

    @cached_property
    def gradient(self) -> Floats:
        return self.plain.gradient + self.plain.firth_shift(
            inverse_of(self.information, self.scale)
        )

    @property
    def information(self) -> Floats:
        return self.plain.information


class Logistic(Likelihood):
    """Each class against the first. The first column is the constant."""

    def __init__(self, columns: Floats, y: Ints, n_classes: int) -> None:
        self.columns = np.vstack([np.ones(len(y)), columns])
        self.n_outputs = n_classes - 1
        self.observed = 1.0 * (y == np.arange(1, n_classes)[:, None])

    @override
    def at(self, theta: Floats) -> RegressionPoint:
        scores = theta.reshape(self.n_outputs, -1) @ self.columns
        return _LogisticPoint(self.columns, self.observed, scores)


class _LogisticPoint:
    def __init__(self, columns: Floats, observed: Floats, scores: Floats) -> None:
        top = scores.max(axis=0, initial=0)
        odds = np.exp(scores - top)
        total = odds.sum(axis=0) + np.exp(-top)
        self.value = float(((observed * scores).sum(axis=0) - top - np.log(total)).sum())
        self.columns, self.risks = columns, odds / total
        self.residuals = observed - self.risks

    @cached_property
    def gradient(self) -> Floats:
        return (self.residuals @ self.columns.T).ravel()

    @cached_property
    def information(self) -> Floats:
        x, risks = self.columns, list(enumerate(self.risks))
        blocks = [[(x * (p * ((j == k) - q))) @ x.T for k, q in risks] for j, p in risks]
        return np.block(blocks) if blocks[1:] else blocks[0][0]

    def firth_shift(self, inverse: Floats) -> Floats:
        x, risks = self.columns, self.risks
        blocks = inverse.reshape(len(risks), len(x), len(risks), len(x)).transpose(0, 2, 1, 3)
        hats = np.einsum("jkcn,cn->jkn", blocks @ x, x)
        pulls = np.einsum("jjn->jn", hats) - 2 * np.einsum("jkn,kn->jn", hats, risks)
        return ((risks * (pulls - (risks * pulls).sum(axis=0))) @ x.T).ravel() / 2

    def score_residuals(self) -> Floats:
        return (self.residuals[:, None] * self.columns).reshape(-1, self.columns.shape[1]).T


class Cox(Likelihood):
    def __init__(self, columns: Floats, sets: cox.RiskSets) -> None:
        self.columns, self.sets = columns.take(sets.order, axis=1), sets

    @override
    def at(self, theta: Floats) -> cox.CoxPoint:
        return cox.CoxPoint(
            theta, [(cox.Likelihood(self.sets, theta @ self.columns), self.columns)]
        )
