"""Product-limit estimates, and the weights that undo censoring. Events come before censorings."""

import numpy as np
from numpy.typing import ArrayLike

from tumorlab.resampling.follow_up import CENSORED, EVENT, FollowUp
from tumorlab.runtime.arrays import Floats, Ints


class LifeTable:
    """At each distinct time of a follow-up, how many were at risk and how many left by each cause.

    Build one to ask several things of the same rows, which are then sorted once.
    """

    def __init__(self, follow_up: FollowUp, weights: Floats | None = None) -> None:
        self.follow_up = follow_up
        self.times, self.places = np.unique(follow_up.time, return_inverse=True)
        cells = np.bincount(3 * self.places + follow_up.cause, weights, 3 * len(self.times))
        self.left = cells.reshape(-1, 3).T.astype(float)
        self.at_risk = self.left.sum(axis=0)[::-1].cumsum()[::-1]

    def event_free(self) -> Floats:
        """Like the curves below, it has an entry before the first time and one after each."""
        return _product_limit(self.left[EVENT:].sum(axis=0), self.at_risk)

    def uncensored(self) -> Floats:
        return _product_limit(self.left[CENSORED], self.at_risk - self.left[EVENT:].sum(axis=0))

    def incidence(self, cause: int = EVENT) -> Floats:
        jumps = self.event_free()[:-1] * _shares(self.left[cause], self.at_risk)
        return np.append(0.0, np.minimum(jumps.cumsum(), 1))

    def place_of(self, times: ArrayLike) -> Ints:
        """Where the curves hold their value at these times."""
        return np.searchsorted(self.times, times, "right")

    def censoring_weights(self, times: ArrayLike) -> Floats:
        """Rows by times. See the function of the same name."""
        times, time, cause = np.asarray(times, float), self.follow_up.time, self.follow_up.cause
        inverse = _shares(np.ones(len(self.times) + 1), self.uncensored())
        before, after = np.searchsorted(self.times, times, "left"), self.place_of(times)
        n_censored = np.append(0.0, self.left[CENSORED].cumsum())
        is_closing = n_censored[after] - n_censored[before] > np.append(self.at_risk, 0)[after]
        first_followed = np.where(is_closing, before, after)
        followed = (self.places[:, None] >= first_followed) * inverse[first_followed]
        has_ended = (time[:, None] <= times) & (cause != CENSORED)[:, None]
        return np.where(has_ended, inverse[self.places, None], followed)


def _shares(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)


def _product_limit(left: Floats, at_risk: Floats) -> Floats:
    return np.append(1.0, np.maximum(1 - _shares(left, at_risk), 0).cumprod())


def kaplan_meier(follow_up: FollowUp, times: ArrayLike, weights: Floats | None = None) -> Floats:
    """The chance of no event of any cause by each time."""
    table = LifeTable(follow_up, weights)
    return table.event_free()[table.place_of(times)]


def aalen_johansen(follow_up: FollowUp, times: ArrayLike, weights: Floats | None = None) -> Floats:
    """The chance of the event by each time. With no competing event, 1 less Kaplan-Meier."""
    table = LifeTable(follow_up, weights)
    return table.incidence()[table.place_of(times)]


def censoring_weights(follow_up: FollowUp, time: float) -> Floats:
    """One over each row's chance of being uncensored when its state at `time` became known.

    That is 1 / G(t-) for an event of any cause at t <= `time`, 1 / G(time) for a row followed
    beyond it, and zero for the rest. Where more rows are censored exactly at `time` than are
    followed beyond it, as when a study closes, they and those are event-free with 1 / G(time-).
    """
    return LifeTable(follow_up).censoring_weights([time])[:, 0]
