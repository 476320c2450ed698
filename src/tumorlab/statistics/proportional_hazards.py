"""Grambsch and Therneau's test of whether a hazard ratio changes with time."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.follow_up import EVENT, FollowUp
from tumorlab.runtime.arrays import Floats
from tumorlab.solvers.cox import Likelihood, RiskSets, fit_cox
from tumorlab.statistics.influence import Clusters


@dataclass(frozen=True)
class TrendTest:
    """With one column, `trend` is about the correlation of its Schoenfeld residuals with time."""

    chi_square: float
    df: int
    p: float
    trend: float | None


def trend_tests(
    terms: list[Floats], follow_up: FollowUp, clusters: Clusters
) -> list[TrendTest | None]:
    """For each term of one cause-specific Cox model, the score test of adding it times time.

    A term is columns by rows. Time is on the scale of Kaplan-Meier, as in R's `cox.zph`. Where
    patients repeat, the score's variance is a sandwich. A term that has none has no test.
    """
    time, is_event = follow_up.time, follow_up.cause == EVENT
    columns = np.vstack(terms)
    if not is_event.any() or not len(columns):
        return [None] * len(terms)
    columns = columns - columns.mean(axis=1, keepdims=True)
    columns /= np.maximum(columns.std(axis=1, keepdims=True), 1e-9)
    sets = RiskSets(time, is_event)
    scores = fit_cox(columns.T, time, is_event).coefficients @ columns
    x, scores = columns[:, sets.order], scores[sets.order]
    hazards = np.exp(np.maximum(scores - scores.max(), -300))
    jumps, means = 1 / sets.totals(hazards), Likelihood(sets, scores).means(x)
    table = LifeTable(FollowUp(time, is_event.astype(np.int64)))
    clock = table.incidence()[table.places[sets.order[sets.events]]]
    clock -= clock.mean()

    def information(weights: Floats) -> Floats:
        return x * (hazards * sets.exposures(weights * jumps)) @ x.T - means * weights @ means.T

    def residuals(weights: Floats) -> Floats:
        """Each row's part in the score of the columns times these weights of the events."""
        centres = np.array([sets.exposures(weights * jumps * mean) for mean in means])
        own = hazards * (centres - x * sets.exposures(weights * jumps))
        own[:, sets.events] += weights * (x[:, sets.events] - means)
        return own[:, np.argsort(sets.order)]

    ones, cross = np.ones(len(clock)), information(clock)
    explained = cross @ np.linalg.pinv(information(ones), 1e-10, hermitian=True)
    score = (x[:, sets.events] - means) @ clock
    if clusters.n < len(time):
        sums = clusters.sums(residuals(clock) - explained @ residuals(ones))
        variance = sums @ sums.T
    else:
        variance = information(clock**2) - explained @ cross
    places = np.split(np.arange(len(x)), np.cumsum([len(term) for term in terms])[:-1])
    return [_test(score[own], variance[np.ix_(own, own)], len(clock)) for own in places]


def _test(score: Floats, variance: Floats, n_events: int) -> TrendTest | None:
    sizes, vectors = np.linalg.eigh(variance)
    is_kept = sizes > 1e-8
    if not (df := int(is_kept.sum())):
        return None
    chi_square = float(np.square(score @ vectors[:, is_kept]) @ (1 / sizes[is_kept]))
    trend = float(np.sign(score[0]) * min(chi_square / n_events, 1) ** 0.5)
    return TrendTest(
        chi_square, df, float(chdtrc(df, chi_square)), trend if len(score) == 1 else None
    )
