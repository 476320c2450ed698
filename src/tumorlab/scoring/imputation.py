"""Filling a row's missing values from its other measurements."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.scoring.base import FittedStep, require, within

# The normal scores of the middles of ten equal parts of a sample.
SCORES = np.array([-1.645, -1.036, -0.674, -0.385, -0.126, 0.126, 0.385, 0.674, 1.036, 1.645])
BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Impute(FittedStep, kind="impute"):
    """A Gaussian copula of some `columns`. The others pass through.

    Row j of `knots` holds column j's values at SCORES, and `precision` is the inverse of the
    scores' covariance. A missing value comes from its expected score, given the row's others.
    """

    columns: Ints
    knots: Floats
    precision: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        rows = np.flatnonzero(np.isnan(X).any(axis=1))
        if not len(rows):
            return X
        X, values = X.copy(), X[np.ix_(rows, self.columns)]
        scores, is_missing = self.completed_scores(values), np.isnan(values)
        for j in np.flatnonzero(is_missing.any(axis=0)):
            filled = np.interp(scores[is_missing[:, j], j], SCORES, self.knots[j])
            X[rows[is_missing[:, j]], self.columns[j]] = filled
        return X

    def completed_scores(
        self, values: Floats, generator: np.random.Generator | None = None
    ) -> Floats:
        """With a `generator`, a missing value gets a random draw in place of its expected score."""
        scores, is_missing = normal_scores(values, self.knots), np.isnan(values)
        pulls, n_missing = -scores @ self.precision, is_missing.sum(axis=1)
        # Rows with equally many missing values are solved together.
        for n in np.unique(n_missing[n_missing > 0]):
            alike = np.flatnonzero(n_missing == n)
            for part in np.array_split(alike, 1 + len(alike) * n * n // BLOCK_CELLS):
                missing = np.nonzero(is_missing[part])[1].reshape(-1, n)
                inner = self.precision[missing[:, :, None], missing[:, None]]
                pull = pulls[part[:, None], missing, None]
                if generator:
                    pull += np.linalg.cholesky(inner) @ generator.normal(size=pull.shape)
                scores[part[:, None], missing] = np.linalg.solve(inner, pull)[:, :, 0]
        return scores

    @override
    def check(self, n_inputs: int) -> int:
        n = self.columns.size
        require(self.columns.shape == (n,) and within(self.columns, n_inputs), "column numbers")
        require(self.knots.shape == (n, len(SCORES)) and self.precision.shape == (n, n), "copula")
        require((self.precision == self.precision.T).all(), "copula")
        require(n > 0 and np.linalg.eigvalsh(self.precision)[0] > 1e-9, "copula")
        return n_inputs

    @override
    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        return outputs


def normal_scores(values: Floats, knots: Floats) -> Floats:
    """Zero where a value is missing. Tied knots share the middle of their scores."""
    both_ways = [
        np.interp(column, own, SCORES) - np.interp(-column, -own[::-1], SCORES)
        for column, own in zip(values.T, knots, strict=True)
    ]
    return np.nan_to_num(np.array(both_ways).T / 2)
