"""Giving the columns that matter more say in a ridge penalty or a distance."""

from collections.abc import Sequence
from typing import Literal, Self, override

import numpy as np

from tumorlab.estimators.base import (
    PathStep,
    Seed,
    Selector,
    Transformer,
    parameter,
    with_parameters,
)
from tumorlab.estimators.forest import columns_per_split, grow_forest
from tumorlab.estimators.ridge import ridge_weights
from tumorlab.options.allowed import COUNT, FLAG, Between, OneOf
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.targets import marginal_chi_squares, residuals_of
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.columns import Rescale, Select
from tumorlab.solvers.growing import TreeParams

# Past this many columns, only linear models see them all.
WIDE = 200
MAX_ROWS_PER_TREE = 3000
# As a share of the most relevant column's say.
NEGLIGIBLE = 1e-4


def is_very_wide(n_rows: int, n_columns: int) -> bool:
    return n_columns > max(WIDE, n_rows)


@with_parameters
class Screen(Selector):
    """Keep the columns whose class means lie furthest apart, or that go most with a hazard.

    Parameters
    ----------
    n_screened : int, default=200
        How many columns to keep.

    Attributes
    ----------
    selected_ : ndarray of int
        The columns kept, from the strongest down.
    """

    n_screened: int = parameter(COUNT, default=200)

    @override
    def fit_step(self, dataset: Dataset) -> Select:
        ranking = np.argsort(-marginal_chi_squares(dataset), kind="stable")
        self.selected_ = ranking[: self.n_screened]
        return Select(self.selected_)


@with_parameters
class Relevance(Transformer):
    """Scale each standardised column by the square root of its relevance to the outcome.

    Parameters
    ----------
    criterion : {"marginal", "trees"}, default="marginal"
        Each column's own chi-square, or its gain in 50 extra trees, which also see bends and
        interactions.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    scorer_ : Rescale
        Each column's scale, as ``factors``.
    """

    criterion: Literal["marginal", "trees"] = parameter(
        OneOf(("marginal", "trees")), default="marginal"
    )
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Rescale:
        # The additions leave every column some say, since the estimate is noisy.
        if self.criterion == "marginal":
            relevance = marginal_chi_squares(dataset) + 0.3
        else:
            n_rows = min(len(dataset), MAX_ROWS_PER_TREE)
            n_columns = columns_per_split(dataset.X.shape[1], 0.5)
            params = TreeParams(n_rows, 40, max(3, n_rows // 200), n_columns, n_cuts=1)
            _, gains = grow_forest(dataset, 50, n_rows < len(dataset), params, self._seed())
            relevance = gains + 0.1 * gains.mean() + 1e-9
        return Rescale(np.arange(len(relevance)), np.sqrt(relevance / relevance.mean()))


@with_parameters
class Emphasis(Transformer, PathStep):
    """Scale thousands of columns so that a ridge penalty on them expects a given sparsity.

    Each column's variance is multiplied by a power of its relevance, and their sum becomes 1.
    Columns that are left with next to none are dropped.

    Parameters
    ----------
    power : float, default=1.0
        With 0 the columns count alike, and with 4 only a few dozen count.
    jointly : bool, default=False
        Relevance is a column's squared weight in a ridge regression on them all, in place of its
        own chi-square. That discounts what many columns share, such as a batch or a cell type.

    Attributes
    ----------
    scorer_ : Rescale
        The columns kept, as ``sources``, and their ``factors``.
    """

    path_parameters = ("power",)

    power: float = parameter(Between(0, 16), default=1.0)
    jointly: bool = parameter(FLAG, default=False)

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> list[Rescale]:
        X = dataset.X - dataset.X.mean(axis=0)
        variances = np.einsum("ij,ij->j", X, X) / len(X)
        if self.jointly:
            weights = ridge_weights(X, residuals_of(dataset), [variances.sum() + 1e-9])[0]
            relevance = (weights**2).sum(axis=1)
        else:
            relevance = marginal_chi_squares(dataset)
        relevance = (relevance + 1e-100) / (relevance.max() + 1e-100)

        def scaling(says: Floats) -> Rescale:
            kept = np.flatnonzero(says > NEGLIGIBLE)
            return Rescale(kept, np.sqrt(says[kept] / (says[kept] @ variances[kept] + 1e-9)))

        return [scaling(relevance**each.power) for each in path]
