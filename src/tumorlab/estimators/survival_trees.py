"""Forests and boosted trees for a time to event. The growers are the classifiers' own."""

from collections.abc import Iterator, Sequence
from typing import Self, override

import numpy as np

from tumorlab.estimators import boosting, forest
from tumorlab.estimators.base import Seed, parameter, with_parameters
from tumorlab.estimators.survival import N_PERIODS, DriftingHazard, HazardModel, log_hazards
from tumorlab.options.allowed import COUNT, POSITIVE, SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.periods import Cause
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel
from tumorlab.scoring.columns import Select
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.trees import LEAF, BoostedTrees, Forest
from tumorlab.solvers.growing import Columns, TreeParams
from tumorlab.solvers.hazards import waves_at
from tumorlab.solvers.sampling import random_stream

# A leaf holds a dozen numbers, so there are fewer than in a classifier's tree.
MAX_LEAVES = 300
MAX_ROWS_PER_TREE = 10_000
# This share of an average row's events is added to both sides of a ratio, so that none is zero.
FLOOR = 0.02


@with_parameters
class SurvivalForest(HazardModel):
    """A random survival forest that keeps no patient's time.

    Each tree is grown on half of the rows, or 10,000. A split maximises a log-rank score, together
    with the scores for a difference that changes with time. A leaf then holds the observed and
    expected events of all its rows, in six periods. A row's hazard is the Nelson-Aalen one, times
    the ratio of those over its leaves.

    Parameters
    ----------
    n_trees : int, default=200
        The number of trees.
    min_leaf : int, default=12
        A leaf has at least half this many of its tree's rows, and so about this many of all. On
        large tables it is raised, to bound the model's size.
    column_share : float, default=0.3
        The share of the columns that each split tries; on wide tables, at most four times their
        square root.
    n_cuts : int, default=4
        Random cuts tried in a column; 0 tries every cut.
    drift : float, default=1.0
        The weight of differences that change with time. With 0, splits are log-rank alone.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    times_ : ndarray of shape (n_times,)
        Where the baseline is kept.

    Examples
    --------
    >>> import numpy as np
    >>> from tumorlab.estimators import SurvivalForest
    >>> X = [[size] for size in range(20)]
    >>> y = np.rec.fromarrays([np.arange(20) % 4 > 0, np.arange(40.0, 0, -2)])
    >>> SurvivalForest(min_leaf=3).fit(X, y).predict([[17], [2], [9]]).argsort().tolist()
    [1, 2, 0]
    """

    path_parameters = ()

    n_trees: int = parameter(COUNT, default=200)
    min_leaf: int = parameter(COUNT, default=12)
    column_share: float = parameter(SHARE, default=0.3)
    n_cuts: int = parameter(Between(0, 256, whole=True), default=4)
    drift: float = parameter(Between(0, 10), default=1.0)
    random_state: Seed = 0

    @override
    def _fit_cause(self, path: Sequence[Self], dataset: Dataset, cause: Cause) -> list[Chain]:
        n_rows = min(-(-len(dataset) // 2), MAX_ROWS_PER_TREE)
        n_columns = forest.columns_per_split(dataset.X.shape[1], self.column_share)
        min_leaf = max(-(-int(self.min_leaf) // 2), n_rows // MAX_LEAVES)
        params = TreeParams(n_rows, 40, min_leaf, n_columns, int(self.n_cuts), ridge=1.0)
        ends, times = cause.even_ends(N_PERIODS), np.array(dataset.times)
        observed, expected, middles = (
            cause.observed(ends),
            cause.exposures(ends),
            cause.middles(ends),
        )
        targets = waves_at(middles, self.drift).T @ (observed - expected)
        table, _ = forest.grow_forest(
            dataset, self.n_trees, False, params, self._seed(), (targets, cause.expected)
        )
        nodes, leaves = table[:4], table[4]
        counts = np.hstack([observed.T, expected.T]).copy()
        values = _leaf_means(np.ascontiguousarray(dataset.X), *nodes, counts, len(leaves))
        trees = Forest(*nodes, values, floor=FLOOR * cause.is_event.mean() / len(ends))
        shares = np.array([np.interp(cause.middles(times), middles, k) for k in np.eye(len(ends))])
        ratios = Affine(np.vstack([shares, -shares]), log_hazards(cause.hazards(times)))
        return [Chain((trees, ratios))] * len(path)


@kernel
def _leaf_means(
    X: Floats,
    roots: Ints,
    feature: Ints,
    threshold: Floats,
    target: Ints,
    counts: Floats,
    n_leaves: int,
) -> Floats:
    """Over all the rows that reach a leaf, including those that its tree did not draw."""
    sums, sizes = np.zeros((n_leaves, counts.shape[1])), np.zeros(n_leaves)
    for root in roots:
        for i in range(len(X)):
            node = root
            while feature[node] != LEAF:
                node = target[node] + (X[i, feature[node]] > threshold[node])
            sizes[target[node]] += 1
            for k in range(counts.shape[1]):
                sums[target[node], k] += counts[i, k]
    for leaf in range(n_leaves):
        for k in range(counts.shape[1]):
            sums[leaf, k] = np.float32(sums[leaf, k] / max(sizes[leaf], 1.0))
    return sums


@with_parameters
class SurvivalBoosting(HazardModel):
    """Newton boosting of shallow trees on the hazard, whose ratios may change with time.

    Each tree sees 70% of the rows, or 25,000.

    Parameters
    ----------
    n_trees : int, default=100
        The number of trees.
    max_depth : int, default=3
        The most splits from the root to a leaf.
    learning_rate : float, default=0.05
        The factor on each tree's values.
    min_leaf : int, default=10
        The fewest rows in a leaf.
    column_share : float, default=0.5
        The share of the columns that each split tries.
    n_cuts : int, default=4
        Random cuts tried in a column; 0 tries every cut.
    ridge : float, default=5.0
        The penalty on a leaf's value, in events.
    drift : float, default=1.0
        How readily a leaf's effect changes with time. With 0, hazards are proportional.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    times_ : ndarray of shape (n_times,)
        Where the baseline is kept.

    Examples
    --------
    >>> import numpy as np
    >>> from tumorlab.estimators import SurvivalBoosting
    >>> X = [[size] for size in range(20)]
    >>> y = np.rec.fromarrays([np.arange(20) % 4 > 0, np.arange(40.0, 0, -2)])
    >>> SurvivalBoosting(min_leaf=3).fit(X, y).predict([[17], [2], [9]]).argsort().tolist()
    [1, 2, 0]
    """

    path_parameters = ("n_trees",)

    n_trees: int = parameter(COUNT, default=100)
    max_depth: int = parameter(Between(1, 12, whole=True), default=3)
    learning_rate: float = parameter(SHARE, default=0.05)
    min_leaf: int = parameter(COUNT, default=10)
    column_share: float = parameter(SHARE, default=0.5)
    n_cuts: int = parameter(Between(0, 256, whole=True), default=4)
    ridge: float = parameter(POSITIVE, default=5.0)
    drift: float = parameter(Between(0, 2), default=1.0)
    random_state: Seed = 0

    @override
    def _fit_cause(self, path: Sequence[Self], dataset: Dataset, cause: Cause) -> Iterator[Chain]:
        hazard, width = DriftingHazard(cause, dataset.times, self.drift), dataset.X.shape[1]
        n_rows = min(int(np.ceil(boosting.ROW_SHARE * len(dataset))), boosting.MAX_ROWS_PER_TREE)
        n_columns = forest.columns_per_split(width, self.column_share)
        depth, min_leaf, n_cuts = int(self.max_depth), int(self.min_leaf), int(self.n_cuts)
        params = TreeParams(n_rows, depth, min_leaf, n_columns, n_cuts, float(self.ridge))
        n_trees = 1 + max(estimator.n_trees for estimator in path)
        nodes = boosting.first_leaf(np.zeros(hazard.n_outputs), n_trees, depth, width)
        columns, state = Columns(dataset.X, params), random_stream(self._seed())
        rate = float(self.learning_rate)
        boosting.boost(columns.values, hazard.y, hazard.periods, rate, params, state, nodes)
        whole = BoostedTrees(*nodes.filled(columns.thresholds))
        for estimator in path:
            trees = whole.first(1 + estimator.n_trees)
            # A single output comes as the second of two columns.
            own = Select(np.arange(hazard.n_outputs) + (hazard.n_outputs == 1))
            yield Chain((trees, own, hazard.baseline(trees.sum_of_leaves(dataset.X))))
