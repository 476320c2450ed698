"""Harrell's and Uno's concordance, in n log n.

A case is a row that has the event by the horizon. It should have a higher risk than each of its
controls: the rows that outlast it, and those that a competing event took first (Wolbers 2014). A
row that leaves at the case's own time, other than by the event, outlasts it. Tied risks count half.
"""

from dataclasses import dataclass

import numpy as np

from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.follow_up import COMPETING, EVENT, FollowUp
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel


@dataclass(frozen=True, eq=False)
class Pairs:
    """The weight of the pairs that each row is in, and of those that are rightly ranked.

    The first axis has the row as the case, then as the control. The last runs over rows.
    """

    concordant: Floats
    comparable: Floats


class Concordance:
    """With `is_weighted` it is Uno's, which weights a pair by its chance of being uncensored."""

    def __init__(self, table: LifeTable, horizon: float, *, is_weighted: bool) -> None:
        time, cause = table.follow_up.time, table.follow_up.cause
        turns = 2 * table.places + (cause != EVENT)
        self._order = np.argsort(turns)
        self._turns = turns[self._order]
        weights = table.censoring_weights([horizon])[:, 0] if is_weighted else 1.0
        self._cases, self._competing = (
            (weights * ((cause == own) & (time <= horizon)))[self._order]
            for own in (EVENT, COMPETING)
        )

    def value(self, risks: Floats) -> float:
        concordant, comparable = self._as_cases(self._ranks(risks)).sum(axis=1)
        return float(concordant / comparable) if comparable else np.nan

    def pairs(self, risks: Floats) -> Pairs:
        ranks, sums = self._ranks(risks), np.empty((2, 2, len(risks)))
        sums[:, 0, self._order] = self._as_cases(ranks)
        sums[:, 1, self._order] = self._as_controls(ranks.max() - ranks)
        return Pairs(*sums)

    def _ranks(self, risks: Floats) -> Ints:
        return np.unique(risks[self._order], return_inverse=True)[1]

    def _as_cases(self, ranks: Ints) -> Floats:
        turns, cases = self._turns, self._cases
        sums = _sweep(turns, ranks, cases**2, np.ones(len(ranks)), -1)
        if self._competing.any():
            sums += _sweep(turns, ranks, cases, self._competing, 1)
        return sums

    def _as_controls(self, ranks: Ints) -> Floats:
        turns, cases = self._turns, self._cases
        sums = _sweep(turns, ranks, np.ones(len(ranks)), cases**2, 1)
        if self._competing.any():
            sums += _sweep(turns, ranks, self._competing, cases, -1)
        return sums


def harrell_c(risks: Floats, follow_up: FollowUp, horizon: float = np.inf) -> float:
    """NaN where no pair is comparable."""
    return Concordance(LifeTable(follow_up), horizon, is_weighted=False).value(risks)


def uno_c(risks: Floats, follow_up: FollowUp, horizon: float = np.inf) -> float:
    """NaN where no pair is comparable. The censoring weights come from these rows."""
    return Concordance(LifeTable(follow_up), horizon, is_weighted=True).value(risks)


@kernel
def _sweep(turns: Ints, ranks: Ints, own: Floats, others: Floats, step: int) -> Floats:
    """For each row, `own` times the `others` of earlier turns: those of lower rank, then all.

    `turns` rise, and a `step` of -1 goes through them backwards. The sums are a Fenwick tree.
    """
    n, n_ranks = len(turns), ranks.max() + 1
    sums, tree, tied = np.zeros((2, n)), np.zeros(n_ranks + 1), np.zeros(n_ranks)
    first = 0 if step > 0 else n - 1
    waiting, total = first, 0.0
    for i in range(first, first + step * n, step):
        while turns[waiting] != turns[i]:
            weight = others[waiting]
            if weight > 0:
                total += weight
                tied[ranks[waiting]] += weight
                k = ranks[waiting] + 1
                while k <= n_ranks:
                    tree[k] += weight
                    k += k & -k
            waiting += step
        if own[i] > 0:
            k, lower = ranks[i], tied[ranks[i]] / 2
            while k > 0:
                lower += tree[k]
                k &= k - 1
            sums[0, i], sums[1, i] = own[i] * lower, own[i] * total
    return sums
