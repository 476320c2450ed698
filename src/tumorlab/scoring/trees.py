"""Ensembles of decision trees."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.compiled import interpreted_while_brief, kernel
from tumorlab.scoring.base import FittedStep, marked, require, within

LEAF = -1


@dataclass(frozen=True, eq=False)
class Trees(FittedStep):
    """Nodes in one table. A row goes to node `target` if its value in column `feature` is at most
    `threshold`, and otherwise to the node after that. At a LEAF, `target` is a row of `values`.

    With two classes, `values` has a single column, which is for the second class.
    """

    roots: Ints
    feature: Ints
    threshold: Floats
    target: Ints
    values: Floats

    def sum_of_leaves(self, X: Floats) -> Floats:
        total = np.zeros((self.values.shape[1], len(X)))
        nodes = self.feature, self.threshold, self.target
        add_leaves(np.ascontiguousarray(X), self.roots, *nodes, self.values, total)
        return total.T

    @override
    def check(self, n_inputs: int) -> int:
        n_nodes, is_leaf = len(self.feature), self.feature == LEAF
        shapes = {self.feature.shape, self.threshold.shape, self.target.shape}
        require(shapes == {(n_nodes,)}, "nodes")
        require(self.roots.ndim == 1 and len(self.roots) and within(self.roots, n_nodes), "roots")
        require(self.values.ndim == 2 and self.values.shape[1], "leaf values")
        require(within(self.target[is_leaf], len(self.values)), "leaves")
        require(within(self.feature[~is_leaf], n_inputs), "split columns")
        # Children come after their parent, so every walk ends.
        parents, children = np.flatnonzero(~is_leaf), self.target[~is_leaf]
        require((children > parents).all() and within(children, n_nodes - 1), "tree")
        return max(2, self.values.shape[1])

    @override
    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        return marked(self.feature[self.feature != LEAF], n_inputs)


@dataclass(frozen=True, eq=False)
class Forest(Trees, kind="forest"):
    """The log of the mean of the leaves' class shares, each raised by `floor`."""

    floor: float

    @override
    def __call__(self, X: Floats) -> Floats:
        shares = self.sum_of_leaves(X) / len(self.roots)
        if shares.shape[1] == 1:
            shares = np.column_stack([1 - shares, shares])
        return np.log(np.maximum(shares, 0) + self.floor)

    @override
    def check(self, n_inputs: int) -> int:
        require(self.floor > 0, "floor")
        return super().check(n_inputs)


@dataclass(frozen=True, eq=False)
class BoostedTrees(Trees, kind="boosted_trees"):
    """The sum of the leaves, as log odds."""

    @override
    def __call__(self, X: Floats) -> Floats:
        scores = self.sum_of_leaves(X)
        return scores if scores.shape[1] > 1 else np.column_stack([np.zeros(len(X)), scores])

    def first(self, n_trees: int) -> BoostedTrees:
        end = self.roots[n_trees] if n_trees < len(self.roots) else len(self.feature)
        nodes = self.feature[:end], self.threshold[:end], self.target[:end]
        n_leaves = np.count_nonzero(self.feature[:end] == LEAF)
        return BoostedTrees(self.roots[:n_trees], *nodes, self.values[:n_leaves])


@interpreted_while_brief(lambda X, roots, *rest: 8 * len(X) * len(roots))
@kernel
def add_leaves(
    X: Floats,
    roots: Ints,
    feature: Ints,
    threshold: Floats,
    target: Ints,
    values: Floats,
    total: Floats,
) -> None:
    """Add to `total`, outputs by rows. Rows descend side by side, so that their loads overlap."""
    nodes = np.empty(64, np.int64)
    for first in range(0, len(X), 64):
        n = min(64, len(X) - first)
        for root in roots:
            nodes[:n] = root
            is_descending = feature[root] != LEAF
            while is_descending:
                is_descending = False
                for i in range(n):
                    node = np.uint64(nodes[i])
                    column = feature[node]
                    is_split = column != LEAF
                    value = X[np.uint64(first + i), np.uint64(column * is_split)]
                    nodes[i] += is_split * (target[node] + (value > threshold[node]) - nodes[i])
                    is_descending |= feature[np.uint64(nodes[i])] != LEAF
            for k in range(len(total)):
                for i in range(n):
                    total[k, first + i] += values[np.uint64(target[np.uint64(nodes[i])]), k]
