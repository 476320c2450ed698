"""Gradient boosting with randomised cuts, which smooths the steps that small tables overfit."""

from collections.abc import Sequence
from typing import Self, override

import numpy as np

from tumorlab.estimators.base import (
    Classifier,
    PathStep,
    Seed,
    parameter,
    seed_from,
    with_parameters,
)
from tumorlab.estimators.forest import columns_per_split
from tumorlab.estimators.parameters import COUNT, POSITIVE, SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.trees import LEAF, BoostedTrees, add_leaves
from tumorlab.solvers.binned import RUN, BinnedColumns, boost_binned
from tumorlab.solvers.growing import Columns, Growth, Nodes, draw_rows, grow_tree, random_stream
from tumorlab.solvers.logistic import prior_scores, residuals_in_place

ROW_SHARE = 0.7
MAX_ROWS_PER_TREE = 25_000
MIN_BINNED_ROWS = 3000


@with_parameters
class GradientBoosting(Classifier, PathStep):
    """Newton boosting of shallow trees on the log loss, each on 70% of the rows, or 25,000.

    From 3,000 rows, each tree draws twice `column_share` of the columns, and tries 63 cuts in each.

    Parameters
    ----------
    n_trees : int, default=300
    max_depth : int, default=3
    learning_rate : float, default=0.05
    min_leaf : int, default=3
    column_share : float, default=0.5
        The share of the columns that each split tries.
    n_cuts : int, default=4
        Random cuts tried in a column; 0 tries every cut.
    ridge : float, default=3.0
        The penalty on a leaf's value.
    random_state : int, default=0
    """

    path_parameters = ("n_trees",)
    fits_likelihood = True

    n_trees: int = parameter(COUNT, default=300)
    max_depth: int = parameter(Between(1, 12, whole=True), default=3)
    learning_rate: float = parameter(SHARE, default=0.05)
    min_leaf: int = parameter(COUNT, default=3)
    column_share: float = parameter(SHARE, default=0.5)
    n_cuts: int = parameter(Between(0, 256, whole=True), default=4)
    ridge: float = parameter(POSITIVE, default=3.0)
    random_state: Seed = 0

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        """A shorter run is the start of the longest."""
        n_trees = max(each.n_trees for each in path)
        is_binned, width = len(dataset) >= MIN_BINNED_ROWS, dataset.X.shape[1]
        n_columns = columns_per_split(width, self.column_share)
        if is_binned:
            # Drawn once for a tree and not for each split, more are needed to find interactions.
            n_columns = min(width, 2 * n_columns)
        growth = Growth(
            int(self.max_depth), int(self.min_leaf), n_columns, int(self.n_cuts), float(self.ridge)
        )
        prior = prior_scores(dataset)
        nodes = Nodes.with_room(1 + n_trees * 2**self.max_depth, len(prior), dataset.X.shape[1])
        # The first tree is a single leaf that holds the prior.
        nodes.feature[0], nodes.threshold[0], nodes.target[0], nodes.values[0] = LEAF, 0, 0, prior
        nodes.used[:] = 1
        roots, n_leaves = np.zeros((2, n_trees + 2), np.int64)
        n_rows = min(int(np.ceil(ROW_SHARE * len(dataset))), MAX_ROWS_PER_TREE)
        state = random_stream(seed_from(self.random_state))
        common = n_rows, float(self.learning_rate), growth, state, roots, n_leaves, nodes
        if is_binned:
            order = np.random.default_rng(state).permutation(len(dataset))
            # The first rows come again, to fill the last run.
            order = np.resize(order, -(-len(order) // RUN) * RUN)
            binned = BinnedColumns(dataset.X, order)
            boost_binned(binned.bins, dataset.y[order], *common)
            thresholds = binned.thresholds
        else:
            columns = Columns(dataset.X, growth)
            _boost(np.ascontiguousarray(columns.values.T), columns.values, dataset.y, *common)
            thresholds = columns.thresholds
        feature, threshold, target, values = nodes.filled(thresholds)
        return [
            BoostedTrees(
                roots[:end],
                feature[: roots[end]],
                threshold[: roots[end]],
                target[: roots[end]],
                values[: n_leaves[end]],
            )
            for end in (each.n_trees + 1 for each in path)
        ]


@kernel
def _boost(
    X: Floats,
    columns: Floats,
    y: Ints,
    n_rows: int,
    learning_rate: float,
    growth: Growth,
    state: np.ndarray,
    roots: Ints,
    n_leaves: Ints,
    nodes: Nodes,
) -> None:
    """Fill `roots` and `n_leaves` with where each tree starts, and last with where they end."""
    n_outputs = nodes.values.shape[1]
    scores, residuals = np.zeros((n_outputs, len(y))), np.empty((n_outputs, len(y)))
    curvatures = np.empty(len(y))
    for tree in range(1, len(roots) - 1):
        add_leaves(
            X,
            roots[tree - 1 : tree],
            nodes.feature,
            nodes.threshold,
            nodes.target,
            nodes.values,
            scores,
        )
        curvatures[:] = 0.0
        for k in range(n_outputs):
            for i in range(len(y)):
                residuals[k, i] = scores[k, i]
        residuals_in_place(residuals, y)
        for k in range(n_outputs):
            for i in range(len(y)):
                curvatures[i] += (
                    abs(residuals[k, i]) * (1 - abs(residuals[k, i])) / max(n_outputs - 1, 1)
                )
        n_leaves[tree] = nodes.used[1]
        rows = draw_rows(len(y), n_rows, False, state)
        roots[tree] = grow_tree(columns, residuals, curvatures, rows, growth, state, nodes)
        for leaf in range(n_leaves[tree], nodes.used[1]):
            for k in range(n_outputs):
                nodes.values[leaf, k] = np.float32(-learning_rate * nodes.values[leaf, k])
    roots[-1], n_leaves[-1] = nodes.used[0], nodes.used[1]
