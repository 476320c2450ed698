"""Attribute ranking by the neighbourhood rough set."""

from collections.abc import Sequence
from typing import Literal, Self, override

import numpy as np

from tumorlab.estimators.base import PathStep, Selector, parameter, with_parameters
from tumorlab.options.allowed import COUNT, POSITIVE, OneOf
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.compiled import kernel, vector_kernel
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import Select

CHUNK = 512


@with_parameters
class NRS(Selector, PathStep):
    """Rank the columns by a neighbourhood rough set.

    It keeps those whose removal most changes the count of rows in pure neighbourhoods.

    Parameters
    ----------
    n_components : int, default=10
        How many columns to keep.
    tightness : float, default=0.6
        Two rows are neighbours when on every column they differ by at most its standard deviation
        over `tightness`.
    region : {"union", "positive"}, default="union"
        Count the rows in the union of the pure neighbourhoods, as the paper does, or the rows whose
        own neighbourhood is pure, which is the textbook positive region.

    Attributes
    ----------
    count_ : int
        The count with every column.
    changes_ : ndarray of int
        How far it falls without each column.
    selected_ : ndarray of int
        The columns kept, from the largest change down.
    """

    path_parameters = ("n_components",)
    max_rows = 200_000

    n_components: int = parameter(COUNT, default=10)
    tightness: float = parameter(POSITIVE, default=0.6)
    region: Literal["union", "positive"] = parameter(OneOf(("union", "positive")), default="union")

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        radii = dataset.X.std(axis=0, ddof=1) / self.tightness
        counts = _region(dataset, radii, self.region == "union").sum(axis=0)
        changes = counts[-1] - counts[:-1]
        ranking = np.argsort(-np.abs(changes), kind="stable")
        for estimator in path:
            estimator.count_, estimator.changes_ = int(counts[-1]), changes
            estimator.selected_ = ranking[: estimator.n_components]
        return [Select(estimator.selected_) for estimator in path]


def _region(dataset: Dataset, radii: Floats, is_union: bool) -> Mask:
    """Rows by variants: whether the row counts without column j, and last with all columns."""
    X, y = np.ascontiguousarray(dataset.X), dataset.y

    def touched(sources: Ints, marks: Mask, is_same_class: bool) -> Mask:
        others = np.ascontiguousarray(X[sources].T), y[sources], marks[sources]
        return by_blocks(
            lambda rows: _marks_nearby(X[rows], y[rows], *others, radii, is_same_class), len(X)
        )

    shuffled = np.random.default_rng(0).permutation(len(X))
    is_pure = ~touched(shuffled, np.ones((len(X), len(radii) + 1), bool), False)
    # Being neighbours is mutual: a row is in a pure neighbourhood if a pure row is near it.
    return touched(shuffled[is_pure[shuffled].any(axis=1)], is_pure, True) if is_union else is_pure


@kernel
def _marks_nearby(
    X: Floats,
    y: Ints,
    columns: Floats,
    labels: Ints,
    marks: Mask,
    radii: Floats,
    is_same_class: bool,
) -> Mask:
    """For each row and variant, whether a neighbour of the same, or another, class is marked.

    A pair that differs too much on no column are neighbours in every variant, and a pair that
    differs on exactly one are neighbours without that column. So one pass serves all variants.
    """
    found = np.zeros((len(X), marks.shape[1]), np.bool_)
    tally = np.empty(CHUNK, np.int64)
    for i in range(len(X)):
        n_found = 0
        for first in range(0, len(labels), CHUNK):
            n = min(CHUNK, len(labels) - first)
            _tally_differences(X[i], columns, first, radii, tally[:n])
            for other in range(n):
                n_apart, column = tally[other] >> 32, tally[other] & 0xFFFFFFFF
                if n_apart > 1 or (labels[first + other] == y[i]) != is_same_class:
                    continue
                for variant in range(column, column + 1) if n_apart else range(marks.shape[1]):
                    if marks[first + other, variant] and not found[i, variant]:
                        found[i, variant] = True
                        n_found += 1
            if n_found == marks.shape[1]:
                break
    return found


@vector_kernel
def _tally_differences(
    row: Floats, columns: Floats, first: int, radii: Floats, tally: Ints
) -> None:
    """Count the columns that differ too much in the high bits, and sum their numbers in the low."""
    tally[:] = 0
    for j in range(len(row)):
        values = columns[j, first : first + len(tally)]
        mark, own, radius = (1 << 32) + j, row[j], radii[j]
        for other in range(len(tally)):
            tally[other] += mark if abs(values[other] - own) > radius else 0
