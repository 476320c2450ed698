"""Random forests and extremely randomised trees."""

from collections.abc import Sequence
from typing import override

import numpy as np

from tumorlab.estimators.base import Classifier, Seed, parameter, with_parameters
from tumorlab.options.allowed import COUNT, SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.targets import tree_targets
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.compiled import kernel
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.trees import LEAF, Forest
from tumorlab.solvers.growing import Columns, Nodes, TreeParams, TreeTable, grow_tree
from tumorlab.solvers.sampling import Stream, draw_rows, random_stream

TREES_PER_TASK = 50
# These keep the time and the model file bounded on large tables.
MAX_ROWS_PER_TREE = 20_000
MAX_LEAVES = 3000


@with_parameters
class RandomForest(Classifier):
    """A random forest or extra trees: the mean of many trees' class shares.

    Parameters
    ----------
    n_trees : int, default=200
        The number of trees.
    max_depth : int, default=40
        The most splits from the root to a leaf.
    min_leaf : int, default=2
        The fewest rows in a leaf. On large tables it is raised, to bound the model's size.
    column_share : float, default=0.3
        The share of the columns that each split tries; on wide tables, at most four times their
        square root.
    n_cuts : int, default=0
        With 0, each tree has a bootstrap sample and tries every cut (Breiman's forest). Otherwise
        it has all rows and tries this many random cuts in a column (extra trees).
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Forest
        The trees.

    Examples
    --------
    >>> from tumorlab.estimators import RandomForest
    >>> X, y = [[size] for size in range(20)], ["benign"] * 10 + ["malignant"] * 10
    >>> RandomForest(n_trees=50).fit(X, y).predict([[2], [17]]).tolist()
    ['benign', 'malignant']
    """

    n_trees: int = parameter(COUNT, default=200)
    max_depth: int = parameter(COUNT, default=40)
    min_leaf: int = parameter(COUNT, default=2)
    column_share: float = parameter(SHARE, default=0.3)
    n_cuts: int = parameter(Between(0, 256, whole=True), default=0)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Forest:
        n_rows = min(len(dataset), MAX_ROWS_PER_TREE)
        min_leaf = max(self.min_leaf, n_rows // MAX_LEAVES)
        n_columns = columns_per_split(dataset.X.shape[1], self.column_share)
        params = TreeParams(n_rows, int(self.max_depth), int(min_leaf), n_columns, int(self.n_cuts))
        bootstrap = self.n_cuts == 0 or n_rows < len(dataset)
        table, _ = grow_forest(dataset, self.n_trees, bootstrap, params, self._seed())
        return Forest(*table, floor=1 / (len(dataset) + self.n_trees))


def columns_per_split(n_columns: int, share: float) -> int:
    return int(np.ceil(min(share * n_columns, 4 * np.sqrt(n_columns))))


def grow_forest(
    dataset: Dataset,
    n_trees: int,
    bootstrap: bool,
    params: TreeParams,
    seed: int,
    weighted_targets: tuple[Floats, Floats] | None = None,
) -> tuple[TreeTable, Floats]:
    """The trees, and each column's total gain. Neither depends on the cores used."""
    columns = Columns(dataset.X, params)
    targets, weights = weighted_targets or (tree_targets(dataset), np.ones(len(dataset)))

    def grow_batch(first: int) -> tuple[TreeTable, Floats]:
        n_own = min(TREES_PER_TASK, n_trees - first)
        n_leaves = n_own * (params.n_rows // params.min_leaf + 1)
        nodes = Nodes.with_room(n_own, n_leaves, len(targets), dataset.X.shape[1])
        state = random_stream(seed, first)
        _grow_all(columns.values, targets, weights, bootstrap, params, state, nodes)
        return nodes.filled(columns.thresholds), nodes.gains

    tables, gains = zip(*parallel_map(grow_batch, range(0, n_trees, TREES_PER_TASK)), strict=True)
    return _joined(tables), np.sum(gains, axis=0)


@kernel
def _grow_all(
    columns: Floats,
    targets: Floats,
    weights: Floats,
    bootstrap: bool,
    params: TreeParams,
    state: Stream,
    nodes: Nodes,
) -> None:
    for tree in range(len(nodes.roots)):
        rows = draw_rows(len(weights), params.n_rows, bootstrap, state)
        nodes.roots[tree] = grow_tree(columns, targets, weights, rows, params, state, nodes)


def _joined(tables: Sequence[TreeTable]) -> TreeTable:
    n_nodes = n_leaves = 0
    for roots, feature, _, target, values in tables:
        roots += n_nodes
        target += np.where(feature == LEAF, n_leaves, n_nodes)
        n_nodes, n_leaves = n_nodes + len(feature), n_leaves + len(values)
    roots, feature, threshold, target, values = map(np.concatenate, zip(*tables, strict=True))
    return roots, feature, threshold, target, values
