"""Gradient boosting with randomised cuts, which smooths the steps that small tables overfit."""

from collections.abc import Sequence
from typing import Self, override

import numpy as np

from tumorlab.estimators.base import Classifier, PathStep, Seed, parameter, with_parameters
from tumorlab.estimators.forest import columns_per_split
from tumorlab.options.allowed import COUNT, POSITIVE, SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.trees import LEAF, BoostedTrees, add_leaves
from tumorlab.solvers.binned import RUN, BinnedColumns, boost_binned
from tumorlab.solvers.growing import Columns, Nodes, TreeParams, grow_tree
from tumorlab.solvers.hazards import Periods
from tumorlab.solvers.logistic import curvature_at, loss_in_place, null_model
from tumorlab.solvers.sampling import Stream, draw_rows, random_stream

ROW_SHARE = 0.7
MAX_ROWS_PER_TREE = 25_000
MIN_BINNED_ROWS = 3000


@with_parameters
class GradientBoosting(Classifier, PathStep):
    """Newton boosting of shallow trees on the log loss.

    Each tree sees 70% of the rows, or 25,000. From 3,000 rows, each tree draws twice `column_share`
    of the columns, and tries 63 cuts in each, whatever `n_cuts` is.

    Parameters
    ----------
    n_trees : int, default=300
        The number of trees.
    max_depth : int, default=3
        The most splits from the root to a leaf.
    learning_rate : float, default=0.05
        The factor on each tree's values.
    min_leaf : int, default=3
        The fewest rows in a leaf.
    column_share : float, default=0.5
        The share of the columns that each split tries.
    n_cuts : int, default=4
        Random cuts tried in a column; 0 tries every cut.
    ridge : float, default=3.0
        The penalty on a leaf's value.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : BoostedTrees
        The trees, after a first leaf that holds the prior.

    Examples
    --------
    >>> from tumorlab.estimators import GradientBoosting
    >>> X, y = [[size] for size in range(20)], ["benign"] * 10 + ["malignant"] * 10
    >>> GradientBoosting(n_trees=100).fit(X, y).predict([[2], [17]]).tolist()
    ['benign', 'malignant']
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
        n_trees = 1 + max(estimator.n_trees for estimator in path)
        is_binned, width = len(dataset) >= MIN_BINNED_ROWS, dataset.X.shape[1]
        n_rows = min(int(np.ceil(ROW_SHARE * len(dataset))), MAX_ROWS_PER_TREE)
        n_columns = columns_per_split(width, self.column_share)
        if is_binned:
            # Drawn once for a tree and not for each split, more are needed to find interactions.
            n_columns = min(width, 2 * n_columns)
        depth, min_leaf, n_cuts = int(self.max_depth), int(self.min_leaf), int(self.n_cuts)
        params = TreeParams(n_rows, depth, min_leaf, n_columns, n_cuts, float(self.ridge))
        prior = null_model(dataset, 0).ravel()
        nodes = first_leaf(prior, n_trees, depth, width)
        rate, state = float(self.learning_rate), random_stream(self._seed())
        if is_binned:
            order = np.random.default_rng(state).permutation(len(dataset))
            # The first rows come again, to fill the last run.
            order = np.resize(order, -(-len(order) // RUN) * RUN)
            binned = BinnedColumns(dataset.X, order)
            boost_binned(binned.bins, dataset.y[order], rate, params, state, nodes)
            trees = BoostedTrees(*nodes.filled(binned.thresholds))
        else:
            columns = Columns(dataset.X, params)
            boost(columns.values, dataset.y, None, rate, params, state, nodes)
            trees = BoostedTrees(*nodes.filled(columns.thresholds))
        return [trees.first(1 + estimator.n_trees) for estimator in path]


def first_leaf(prior: Floats, n_trees: int, depth: int, n_columns: int) -> Nodes:
    """Room for the trees, of which the first is a single leaf that holds the prior."""
    nodes = Nodes.with_room(n_trees, n_trees * 2**depth, len(prior), n_columns)
    nodes.feature[0], nodes.threshold[0], nodes.target[0], nodes.values[0] = LEAF, 0, 0, prior
    nodes.used[:] = 1
    return nodes


@kernel
def boost(
    columns: Floats,
    y: Ints,
    periods: Periods | None,
    learning_rate: float,
    params: TreeParams,
    state: Stream,
    nodes: Nodes,
) -> None:
    """Grow each tree after the first on the residuals of those before it."""
    X, (roots, feature, threshold, target, values) = columns.T.copy(), nodes[:5]
    n_outputs = values.shape[1]
    scores = np.zeros((n_outputs, len(y)))
    for tree in range(1, len(roots)):
        add_leaves(X, roots[tree - 1 : tree], feature, threshold, target, values, scores)
        residuals, curvatures = scores.copy(), np.zeros(len(y))
        loss_in_place(residuals, y, periods)
        # A hazard's later outputs only tilt its first over time.
        n_own = n_outputs if periods is None else 1
        for k in range(n_own):
            for i in range(len(y)):
                curvatures[i] += curvature_at(residuals[k, i], y[i], periods) / max(n_own - 1, 1)
        n_leaves, rows = nodes.used[1], draw_rows(len(y), params.n_rows, False, state)
        roots[tree] = grow_tree(columns, residuals, curvatures, rows, params, state, nodes)
        for leaf in range(n_leaves, nodes.used[1]):
            for k in range(n_outputs):
                values[leaf, k] = np.float32(-learning_rate * values[leaf, k])
