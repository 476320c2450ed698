"""Attribute reduction by the single-parameter decision-theoretic rough set."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Selector, parameter, with_parameters
from tumorlab.options.allowed import Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.columns import Select
from tumorlab.solvers.spread import best_spread

# The paper's sweep, its own choice first, so that it wins a tie.
XI_SWEEP = (0.25, 0.2, 0.3, 0.15, 0.35, 0.1, 0.4, 0.05)
MAX_SCORED_ROWS = 2000
TIE = 1e-12


@with_parameters
class SPDTRS(Selector):
    """Attribute reduction by the single-parameter decision-theoretic rough set.

    It keeps the columns whose bins leave the least Bayes risk of a three-way decision.

    Parameters
    ----------
    xi : float or "auto", default="auto"
        The compensation coefficient: how much cheaper it is to defer than to decide. "auto" tries
        0.05 to 0.40, and keeps the reduct on which a PNN has the best leave-one-patient-out
        likelihood.

    Attributes
    ----------
    xi_ : float
        The coefficient in use.
    selected_ : ndarray of int
        The reduct, in the order its columns were added.
    """

    self_tuned = ("xi",)

    xi: float | str = parameter(Between(0, 0.5), default="auto")

    @override
    def fit_step(self, dataset: Dataset) -> Select:
        bins = equal_frequency_bins(dataset.X, dataset.n_classes)
        sweep = XI_SWEEP if self.xi == "auto" else (float(self.xi),)
        reducts = parallel_map(lambda xi: find_reduct(bins, dataset.y, xi), sweep)
        distinct = list(dict.fromkeys(map(frozenset, reducts)))
        best = 0
        if len(distinct) > 1:
            scored = dataset.at_most(MAX_SCORED_ROWS, seed=0)
            losses = {columns: _pnn_loss(scored, columns) for columns in distinct}
            best = int(np.argmin([losses[frozenset(reduct)] for reduct in reducts]))
        self.xi_, self.selected_ = sweep[best], np.array(reducts[best], np.int64)
        return Select(self.selected_)


def _pnn_loss(dataset: Dataset, columns: frozenset[int]) -> float:
    X = dataset.X[:, sorted(columns)]
    return best_spread(dataset.with_numbers(X / np.maximum(X.std(axis=0), 1e-100)))[1]


def equal_frequency_bins(X: Floats, n_bins: int) -> np.ndarray:
    """Each value's bin, as columns by rows. Equal values share a bin."""
    columns = np.ascontiguousarray(X.T)
    ordered = np.sort(columns, axis=1)
    bins = np.zeros(columns.shape, np.uint8)
    for cut in range(1, n_bins):
        edge = ordered[:, [(len(X) - 1) * cut // n_bins]]
        # Where most rows share the top value, nothing lies above it: cut just below.
        bins += columns > np.where(edge == ordered[:, -1:], np.nextafter(edge, -np.inf), edge)
    return bins


def find_reduct(bins: np.ndarray, y: Ints, xi: float) -> list[int]:
    """Add the attribute that lowers the risk most until none does; then drop the needless."""
    class_sizes = np.bincount(y)
    everyone = np.arange(len(y)), np.zeros(len(y), np.int64)
    rows, blocks = everyone
    selected: list[int] = []
    risk = np.inf
    while len(rows):
        risks = _risks_after_split(bins, y, class_sizes, rows, blocks, xi)
        best = int(np.argmax(risks <= risks.min() + TIE))
        if best in selected or risks[best] >= risk - TIE:
            break
        selected.append(best)
        risk = risks[best]
        rows, blocks = _split(bins[best], y, len(class_sizes), rows, blocks)
    kept_so_far = everyone
    for attribute in list(selected):
        rows, blocks = kept_so_far
        for later in selected[selected.index(attribute) + 1 :]:
            rows, blocks = _split(bins[later], y, len(class_sizes), rows, blocks)
        unsplit = np.zeros((1, len(y)), np.uint8)
        without = _risks_after_split(unsplit, y, class_sizes, rows, blocks, xi)[0]
        if without <= risk + TIE and len(selected) > 1:
            selected.remove(attribute)
            risk = without
        else:
            kept_so_far = _split(bins[attribute], y, len(class_sizes), *kept_so_far)
    return selected


@kernel
def _risks_after_split(
    bins: np.ndarray, y: Ints, class_sizes: Ints, rows: Ints, blocks: Ints, xi: float
) -> Floats:
    """The total risk if each attribute in turn were to split the present blocks."""
    n_classes = len(class_sizes)
    risks = np.zeros(len(bins))
    if len(rows) == 0:
        return risks
    counts = np.empty((blocks.max() + 1) * n_classes * n_classes, np.int32)
    cells = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        cells[i] = blocks[i] * n_classes * n_classes + y[rows[i]]
    for attribute in range(len(bins)):
        counts[:] = 0
        for i in range(len(rows)):
            counts[cells[i] + bins[attribute, rows[i]] * n_classes] += 1
        for first in range(0, len(counts), n_classes):
            size = 0
            for k in range(n_classes):
                size += counts[first + k]
            for k in range(n_classes):
                alike = counts[first + k]
                if 0 < alike < size:
                    p = alike / size
                    accept = (1 - p) * (size - alike) / class_sizes[k]
                    reject = p * alike / class_sizes[k]
                    defer = reject * max(p - xi, 0.0) + accept * max(1 - p - xi, 0.0)
                    risks[attribute] += alike * min(accept, reject, defer)
    return risks


@kernel
def _split(bins: np.ndarray, y: Ints, n_bins: int, rows: Ints, blocks: Ints) -> tuple[Ints, Ints]:
    """Split the blocks by one attribute. Pure blocks carry no risk from here on, and leave."""
    if len(rows) == 0:
        return rows, blocks
    unseen, mixed = -1, -2
    only_class = np.full((blocks.max() + 1) * n_bins, unseen)
    for i in range(len(rows)):
        block = blocks[i] * n_bins + bins[rows[i]]
        is_pure = only_class[block] == unseen or only_class[block] == y[rows[i]]
        only_class[block] = y[rows[i]] if is_pure else mixed
    new_numbers, n_blocks = np.empty_like(only_class), 0
    for block in range(len(only_class)):
        new_numbers[block] = n_blocks
        n_blocks += only_class[block] == mixed
    new_rows, new_blocks, n_left = np.empty_like(rows), np.empty_like(rows), 0
    for i in range(len(rows)):
        block = blocks[i] * n_bins + bins[rows[i]]
        new_rows[n_left], new_blocks[n_left] = rows[i], new_numbers[block]
        n_left += only_class[block] == mixed
    return new_rows[:n_left], new_blocks[:n_left]
