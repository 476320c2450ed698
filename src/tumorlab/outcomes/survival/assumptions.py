"""What a model of hazards takes for granted: that they are proportional, and events are enough."""

import math
from dataclasses import asdict

import numpy as np

from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.outcomes.base import Predictors
from tumorlab.outcomes.survival.performance import Performance
from tumorlab.outcomes.survival.results import EventSampleSize, HazardTest
from tumorlab.resampling.follow_up import EVENT
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.statistics import sample_size
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.proportional_hazards import trend_tests
from tumorlab.statistics.sample_size import CAUTIOUS_FIT, EVENTS_TO_VALIDATE
from tumorlab.statistics.survival_calibration import cloglog

SCORE = "model score"
MAX_LEVELS = 10


def hazard_tests(own: Performance, predictors: Predictors | None) -> list[HazardTest]:
    """The model's score is tested alone, and the predictors in one model.

    Alone, each would seem to fade as the others took their patients. Where the score has no test,
    there are none.
    """
    follow_up, clusters = own.rows.follow_up, own.rows.clusters
    is_event = follow_up.cause == EVENT
    if n_distinct(clusters.groups[is_event]) < MIN_SHOWN:
        return []
    [of_score] = trend_tests([cloglog(own.risks).mean(axis=0)[None]], follow_up, clusters)
    if of_score is None:
        return []
    tests = [HazardTest(SCORE, **asdict(of_score))]
    if predictors is None or not predictors.names:
        return tests
    X, n_levels = predictors.leading.X, predictors.leading.n_levels
    terms = [_term(x, is_event, is_category=n > 0) for x, n in zip(X.T, n_levels, strict=True)]
    gaps = np.unique(np.packbits(np.isnan(X).T, axis=1), axis=0, return_index=True)[1]
    *found, _ = trend_tests([*terms, np.isnan(X).T[gaps] * 1.0], follow_up, clusters)
    for j, (name, test) in enumerate(zip(predictors.names, found, strict=True)):
        if test is None:
            continue
        trend, contrast = None if n_levels[j] else test.trend, ""
        if n_levels[j] == 2 and predictors.levels and test.trend is not None:
            holders = [X[:, j] == k for k in (0, 1)]
            # A level that few patients hold is never named.
            if min(n_distinct(clusters.groups[rows]) for rows in holders) >= MIN_SHOWN:
                trend = test.trend if terms[j][0, holders[1]].all() else -test.trend
                contrast = "{1!r} against {0!r}".format(*predictors.levels[j])
        tests.append(HazardTest(name, test.chi_square, test.df, test.p, trend, contrast))
    return tests


def _term(x: Floats, is_event: Mask, *, is_category: bool) -> Floats:
    """Columns by rows. A gap takes the column's mean, and a rare level joins the commonest."""
    is_known = ~np.isnan(x)
    columns = x[None]
    if is_category:
        counts = np.bincount(x[is_known & is_event].astype(np.int64))
        levels = np.argsort(-counts, kind="stable")[1:MAX_LEVELS]
        columns = (x == levels[counts[levels] >= MIN_SHOWN, None]) * 1.0
    means = columns.sum(axis=1, where=is_known, keepdims=True) / max(is_known.sum(), 1)
    return np.where(is_known, columns, means)


def size_to_validate(own: Performance) -> EventSampleSize:
    """Only the events by the horizon tell how good the risks at it are."""
    n_events = n_distinct(own.rows.clusters.groups[own.status.is_case])
    return EventSampleSize(n_events >= EVENTS_TO_VALIDATE, n_events, EVENTS_TO_VALIDATE)


def size_to_develop(own: Performance, predictors: Predictors) -> EventSampleSize:
    """It rests on no figure of the model's, which a small sample can flatter by chance."""
    time, is_event = own.rows.follow_up.time, own.rows.follow_up.cause == EVENT
    n_groups, n_events = own.rows.clusters.n, n_distinct(own.rows.clusters.groups[is_event])
    share, mean_follow_up = max(n_events, 1) / n_groups, float(time.mean()) or own.time
    fit = CAUTIOUS_FIT * sample_size.max_r_squared_for_events(share)
    criteria = sample_size.riley_for_events(
        predictors.n_parameters, fit, share / mean_follow_up, mean_follow_up, own.time
    )
    return EventSampleSize(
        n_groups >= criteria.required,
        n_events,
        math.ceil(criteria.required * share),
        criteria.for_shrinkage,
        criteria.for_optimism,
        criteria.for_overall_risk,
        criteria.required,
        r_squared=fit,
        n_parameters=predictors.n_parameters,
        is_lower_bound=predictors.is_lower_bound,
        n_independent=n_groups,
    )
