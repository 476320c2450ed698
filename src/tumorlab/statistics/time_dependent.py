"""Each row's state at one time, and means over the rows that allow for censoring."""

from functools import cached_property

import numpy as np

from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.follow_up import CENSORED, COMPETING, EVENT, FollowUp
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.influence import Clusters, Linearised
from tumorlab.statistics.intervals import UNDEFINED, Estimate, kish_size, wilson_interval


class Status:
    """A row whose state at `time` is unknown has no weight, and the others stand in for it."""

    def __init__(self, table: LifeTable, time: float) -> None:
        self.table, self.time = table, time
        self.weights = table.censoring_weights([time])[:, 0]
        ending = table.follow_up.cause * (table.follow_up.time <= time)
        self.is_case, self.is_competing = ending == EVENT, ending == COMPETING
        self.is_event_free = (self.weights > 0) & (ending == CENSORED)

    @cached_property
    def is_supported(self) -> bool:
        """It is not where the last row to leave was censored before the time."""
        return bool(self.weights.mean() > 1 - 1e-7)

    def mean(self, values: Floats) -> Linearised:
        """Of repeats by rows. The influence includes that of each row on the weights."""
        terms = self.weights * values
        plain = Linearised.mean_of(terms)
        through_weights = np.array([self._through_weights(own) for own in terms])
        return Linearised(plain.values, plain.influence + through_weights / len(self.weights))

    @cached_property
    def incidence(self) -> Linearised:
        """Aalen and Johansen's estimate, which with no competing event is 1 less Kaplan-Meier."""
        return self.mean(self.is_case[None] * 1.0)

    @cached_property
    def pseudo_values(self) -> Floats:
        """By the infinitesimal jackknife. With no censoring, they are 1 for a case and 0 if not."""
        return self.incidence.value + len(self.weights) * self.incidence.influence[0]

    def observed(self, clusters: Clusters) -> Estimate:
        """The incidence, with Wilson's interval at the sample size that has its variance."""
        if not self.is_supported:
            return UNDEFINED
        share = min(self.incidence.value, 1)
        variance, size = clusters.spread(self.incidence)[0], kish_size(clusters.sums(self.weights))
        if variance > 1e-20 and 0 < share < 1 - 1e-9:
            size = share * (1 - share) / variance
        return Estimate.spanning(share, *wilson_interval(share, size / clusters.widening**2))

    def brier(self, risks: Floats) -> Linearised | None:
        return self.mean(np.square(self.is_case - risks)) if self.is_supported else None

    def log_loss(self, risks: Floats) -> Linearised | None:
        own = np.where(self.is_case, risks, 1 - risks)
        return self.mean(-np.log(np.maximum(own, 1e-12))) if self.is_supported else None

    @property
    def brier_of_average(self) -> Linearised:
        share = self.incidence
        return Linearised(
            share.values * (1 - share.values), (1 - 2 * share.value) * share.influence
        )

    def _through_weights(self, terms: Floats) -> Floats:
        """A censoring hands its weight to the rows that are known to have outlasted it."""
        table, n_times = self.table, len(self.table.times)
        last = table.places[self.is_event_free].min(initial=n_times)
        masses = np.bincount(np.minimum(table.places, last), terms, n_times + 1)
        n_later, n_censored = np.append(table.at_risk[1:], 0), table.left[CENSORED]
        each = masses[::-1].cumsum()[::-1][1:] / np.maximum(n_later, 1)
        expected = np.append(0, (each * n_censored / np.maximum(n_later + n_censored, 1)).cumsum())
        is_censored = table.follow_up.cause == CENSORED
        return is_censored * each[table.places] - expected[table.places + is_censored]


def median_follow_up(follow_up: FollowUp) -> float:
    """By reverse Kaplan-Meier, or NaN where that stays above a half."""
    table = LifeTable(follow_up)
    reached = np.flatnonzero(table.uncensored()[1:] <= 0.5 + 1e-12)
    return float(table.times[reached[0]]) if len(reached) else np.nan
