"""One cause's follow-up, cut into periods: what each row had, and what it was exposed to."""

import numpy as np
from scipy.special import digamma

from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import CENSORED, COMPETING, EVENT, FollowUp
from tumorlab.runtime.arrays import Floats, Ints

NO_EVENT = -1


class Cause:
    """The rows as one cause sees them, with any other as censoring.

    Time is read on the cause's own Nelson-Aalen clock. So a row's exposure is the number of events
    that an average row would have had in its place, whatever the shape of the hazard.
    """

    def __init__(self, table: LifeTable, cause: int) -> None:
        self.time, self.is_event = table.follow_up.time, table.follow_up.cause == cause
        self.n_events = int(self.is_event.sum())
        self._table = table
        # Tied events of any cause happen one after another, in an order that nobody knows.
        n_ended = table.left[EVENT:].sum(axis=0)
        n_spared, n_ended = table.at_risk - n_ended, np.maximum(n_ended, 1)
        total = digamma(table.at_risk + 1) - digamma(n_spared + 1)
        share = table.left[cause] / n_ended
        self._clock = np.append(0.0, (share * total).cumsum())
        at_event = self._clock[:-1] + share * (1 - n_spared * total / n_ended)
        has_ended = table.follow_up.cause != CENSORED
        self.expected = np.where(has_ended, at_event[table.places], self._clock[table.places + 1])
        self._shares = np.append(0.0, table.left[cause].cumsum()) / max(self.n_events, 1)

    def even_ends(self, n_periods: int) -> Floats:
        """The ends of at most so many periods, with about as many events in each."""
        times = self.time[self.is_event] if self.n_events else self.time
        shares = np.arange(1, n_periods + 1) / n_periods
        return np.unique(np.quantile(times, shares, method="inverted_cdf"))

    def periods_of_events(self, ends: Floats) -> Ints:
        is_seen = self.is_event & (self.time <= ends[-1])
        return np.where(is_seen, np.searchsorted(ends, self.time), NO_EVENT)

    def observed(self, ends: Floats) -> Floats:
        """Periods by rows."""
        return 1.0 * (self.periods_of_events(ends) == np.arange(len(ends))[:, None])

    def exposures(self, ends: Floats) -> Floats:
        """Periods by rows."""
        edges = self._at(self._clock, ends)[:, None]
        return np.clip(self.expected, edges[:-1], edges[1:]) - edges[:-1]

    def hazards(self, ends: Floats) -> Floats:
        """What each period adds to an average row's cumulative hazard."""
        return np.diff(self._at(self._clock, ends))

    def counts(self, ends: Floats) -> Floats:
        """How many events each period has."""
        return np.round(self.n_events * np.diff(self._at(self._shares, ends)))

    def middles(self, ends: Floats) -> Floats:
        """The share of the events that come before each period's middle."""
        edges = self._at(self._shares, ends)
        return (edges[:-1] + edges[1:]) / 2

    def _at(self, curve: Floats, ends: Floats) -> Floats:
        return np.append(0.0, curve[self._table.place_of(ends)])


def causes_of(dataset: Dataset) -> list[Cause]:
    """The event, and then the competing one if any row had it."""
    table = LifeTable(FollowUp.of(dataset.y_extra))
    return [Cause(table, k) for k in (EVENT, COMPETING) if k == EVENT or table.left[k].any()]
