"""Giving the columns that matter more say in a ridge penalty or a distance."""

from typing import Literal, override

import numpy as np

from tumorlab.estimators.base import Seed, Selector, Transformer, parameter, with_parameters
from tumorlab.estimators.forest import columns_per_split, grow_forest
from tumorlab.options.allowed import COUNT, OneOf
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.targets import residuals_of
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.columns import Rescale, Select
from tumorlab.solvers.growing import TreeParams

MAX_ROWS_PER_TREE = 3000


def marginal_chi_squares(dataset: Dataset) -> Floats:
    """How strongly each column goes with the outcome: near 1 for noise."""
    residuals = residuals_of(dataset)
    centred = dataset.X - dataset.X.mean(axis=0)
    sizes = np.maximum((residuals**2).sum(axis=0), 1e-9)
    explained = ((centred.T @ residuals) ** 2 / sizes).mean(axis=1)
    return len(dataset) * explained / (np.einsum("ij,ij->j", centred, centred) + 1e-9)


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
