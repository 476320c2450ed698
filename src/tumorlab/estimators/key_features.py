"""The fusion paper's key features: a vote of many decision trees."""

from collections.abc import Sequence
from typing import Self, override

import numpy as np

from tumorlab.estimators.base import PathStep, Seed, Selector, parameter, with_parameters
from tumorlab.estimators.forest import grow_forest
from tumorlab.options.allowed import COUNT, FLAG
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import Select
from tumorlab.solvers.growing import TreeParams

ROW_SHARE = 0.3
MAX_ROWS_PER_TREE = 2000
# The network that takes the other columns has 2,048 weights for each.
MAX_OTHER_COLUMNS = 200


@with_parameters
class KeyFeatures(Selector, PathStep):
    """Keep the columns with the most Gini importance in a vote of trees.

    Each tree sees 30% of the rows, and at most 2,000.

    Parameters
    ----------
    n_key : int, default=5
        How many columns are key.
    n_voters : int, default=1000
        The number of trees.
    others : bool, default=False
        Keep the other columns instead: the 200 next in importance, or all if none is left.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    importances_ : ndarray
        Each column's share of the total importance.
    selected_ : ndarray of int
        The key columns from the most important down, or the others in the table's order.
    """

    path_parameters = ("n_key", "others")

    n_key: int = parameter(COUNT, default=5)
    n_voters: int = parameter(COUNT, default=1000)
    others: bool = parameter(FLAG, default=False)
    random_state: Seed = 0

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        n_rows = int(np.clip(ROW_SHARE * len(dataset), min(len(dataset), 4), MAX_ROWS_PER_TREE))
        width = dataset.X.shape[1]
        params = TreeParams(n_rows, max_depth=n_rows, min_leaf=1, n_columns=width, n_cuts=0)
        _, gains = grow_forest(dataset, self.n_voters, False, params, self._seed())
        ranking = np.argsort(-gains, kind="stable")
        for estimator in path:
            key, rest = np.split(ranking, [estimator.n_key])
            others = np.sort(rest[:MAX_OTHER_COLUMNS] if len(rest) else key)
            estimator.importances_ = gains / (gains.sum() or 1.0)
            estimator.selected_ = others if estimator.others else key
        return [Select(estimator.selected_) for estimator in path]
