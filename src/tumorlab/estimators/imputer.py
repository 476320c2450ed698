"""Filling missing values from the other measurements, in a way that no later step can tell."""

from dataclasses import replace
from typing import override

import numpy as np
from scipy.special import ndtr

from tumorlab.estimators.base import Seed, Transformer, parameter, with_parameters
from tumorlab.options.allowed import FLAG
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import spread_evenly
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import Select
from tumorlab.scoring.imputation import SCORES, Impute, normal_scores

MAX_ROWS = 20_000
MAX_MISSING = 0.7
# Each knot is the mean of five patients or more.
MIN_KNOWN = 5 * len(SCORES)


@with_parameters
class CopulaImputer(Transformer):
    """Fill a missing number with what the row's other numbers lead one to expect.

    The later steps of a method learn from random draws around that, which look like measurements. A
    category, or a column with under 50 values or over 70% missing, is not filled.

    Parameters
    ----------
    fills_new : bool, default=True
        Without it, only the training rows are filled, and a new row keeps its gaps.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    scorer_ : Impute or Select
        The Gaussian copula, or a step that changes nothing if under two columns are usable.
    """

    supervised = False
    allow_nan = True

    fills_new: bool = parameter(FLAG, default=True)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> FittedStep:
        return self._copula(dataset) if self.fills_new else Select(np.arange(dataset.X.shape[1]))

    def _copula(self, dataset: Dataset) -> FittedStep:
        X = dataset.X[spread_evenly(len(dataset), MAX_ROWS)]
        n_known = (~np.isnan(X)).sum(axis=0)
        is_usable = n_known >= max(MIN_KNOWN, (1 - MAX_MISSING) * len(X))
        columns = np.flatnonzero(is_usable & (dataset.n_levels == 0))
        if len(columns) < 2:
            return Select(np.arange(X.shape[1]))
        X, n_known = X[:, columns], n_known[columns]
        edges = np.arange(len(SCORES) + 1)[:, None] * n_known // len(SCORES)
        sums = np.nancumsum(np.vstack([np.zeros(len(columns)), np.sort(X, axis=0)]), axis=0)
        means = np.diff(np.take_along_axis(sums, edges, axis=0), axis=0) / np.diff(edges, axis=0)
        # Rounded, so that tied values give tied knots.
        knots = np.maximum.accumulate(means.astype(np.float32)).T.astype(float, order="C")
        scores = normal_scores(X, knots)
        lengths = np.linalg.norm(scores, axis=0) + 1e-9
        shrinkage = np.clip(len(columns) / len(X), 0.02, 0.5)
        correlations = (1 - shrinkage) * (scores.T @ scores) / np.outer(lengths, lengths)
        np.fill_diagonal(correlations, 1)
        precision = np.linalg.inv(correlations)
        return Impute(columns, knots, (precision + precision.T) / 2)

    @override
    def passed_on(self, dataset: Dataset, step: FittedStep) -> Dataset:
        step = step if self.fills_new else self._copula(dataset)
        if not isinstance(step, Impute):
            return dataset
        X, values = dataset.X.copy(), dataset.X[:, step.columns]
        is_missing = np.isnan(values)
        shares = ndtr(step.completed_scores(values, self._generator()))
        for j in np.flatnonzero(is_missing.any(axis=0)):
            known = np.sort(values[~is_missing[:, j], j])
            places = shares[is_missing[:, j], j] * (len(known) - 1e-6)
            X[is_missing[:, j], step.columns[j]] = known[places.astype(np.int64)]
        return replace(dataset, X=X)
