"""The time-dependent AUC and the concordance, within batches and with their intervals.

Each is a weighted share of pairs. As for classes, a batch counts by its pairs over its rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.statistics.auroc_interval import placements, score_limits
from tumorlab.statistics.concordance import Concordance, Pairs
from tumorlab.statistics.influence import Clusters, Linearised
from tumorlab.statistics.intervals import UNDEFINED, Estimate, kish_size
from tumorlab.statistics.ranking import Ranking
from tumorlab.statistics.thresholds import RATES
from tumorlab.statistics.time_dependent import Status


@dataclass(frozen=True, eq=False)
class RankedPairs:
    """As in `Pairs`, but `concordant` has a first axis of repeats."""

    concordant: Floats
    comparable: Floats

    @cached_property
    def share(self) -> Linearised | None:
        if not (total := self.comparable[0].sum()):
            return None
        shares = (self.concordant[:, 0].sum(axis=1) / total).round(12)
        errors = self.concordant.sum(axis=1) - shares[:, None] * self.comparable.sum(axis=0)
        return Linearised(shares, errors / total)

    def estimate(self, clusters: Clusters) -> Estimate:
        """The interval shrinks to nothing near 1, so it is extended to Newcombe's limits."""
        if self.share is None:
            return UNDEFINED
        sizes = [kish_size(own) for own in clusters.sums(self.comparable)]
        is_misranked = (self.concordant < (1 - 1e-9) * self.comparable).any(axis=0)
        n_telling = int(np.count_nonzero(clusters.sums(is_misranked), axis=1).min())
        variance = clusters.spread(self.share)[0]
        limits = score_limits(self.share.value, variance, sizes, n_telling)
        return Estimate.spanning(*clusters.share(self.share).numbers, *limits)


class Batches:
    """Rows that are ranked only within their batch, which has its own censoring weights.

    The functions take risks as repeats by rows.
    """

    def __init__(self, follow_up: FollowUp, batches: Ints | None) -> None:
        self.n_rows = len(follow_up.time)
        codes = np.zeros(self.n_rows, np.int64) if batches is None else batches
        order = np.argsort(codes, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        self._parts = [(rows, LifeTable(follow_up.only(rows))) for rows in parts]

    def auroc(self, risks: Floats, time: float) -> RankedPairs:
        """Cumulative cases against dynamic controls, who include those with a competing event."""
        return self._ranked(risks, lambda table: _auroc_pairs(Status(table, time)))

    def concordance(self, risks: Floats, time: float, *, is_weighted: bool) -> RankedPairs:
        return self._ranked(risks, lambda t: Concordance(t, time, is_weighted=is_weighted).pairs)

    def roc(self, risks: Floats, time: float) -> Floats:
        """Sensitivity at each of `RATES`, or nothing where the AUC is undefined."""
        curves, shares = [], []
        for rows, table in self._parts:
            status = Status(table, time)
            if n_pairs := _class_weights(status).sum(axis=1).prod():
                is_known = status.weights > 0
                known = rows[is_known]
                by_row = status.is_case[is_known], known, status.weights[is_known]
                curves += [np.interp(RATES, *Ranking(p[known], *by_row).curve()) for p in risks]
                shares += [n_pairs / len(rows)] * len(risks)
        return np.average(curves, axis=0, weights=shares) if curves else np.empty(0)

    def _ranked(
        self, risks: Floats, counter: Callable[[LifeTable], Callable[[Floats], Pairs]]
    ) -> RankedPairs:
        concordant, comparable = np.zeros((len(risks), 2, self.n_rows)), np.zeros((2, self.n_rows))
        for rows, table in self._parts:
            count = counter(table)
            for own, of_repeat in zip(concordant, risks, strict=True):
                pairs = count(of_repeat[rows])
                own[:, rows] = pairs.concordant / len(rows)
            comparable[:, rows] = pairs.comparable / len(rows)
        return RankedPairs(concordant, comparable)


def _class_weights(status: Status) -> Floats:
    """Of the cases, then of the controls."""
    return status.is_supported * status.weights * np.array([status.is_case, ~status.is_case])


def _auroc_pairs(status: Status) -> Callable[[Floats], Pairs]:
    weights = _class_weights(status)
    comparable = weights * weights.sum(axis=1)[::-1, None]

    def count(risks: Floats) -> Pairs:
        placed = placements(risks, status.is_case, status.weights) if comparable.any() else 0
        return Pairs(comparable * placed, comparable)

    return count
