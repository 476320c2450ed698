"""What a model of hazards takes for granted: that they are proportional, and events are enough."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict

import numpy as np

from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.outcomes.base import Predictors
from tumorlab.outcomes.survival.performance import Performance
from tumorlab.outcomes.survival.results import EventSampleSize, HazardTest
from tumorlab.resampling.follow_up import EVENT
from tumorlab.runtime.arrays import Floats, Mask, known_mean
from tumorlab.scoring.terms import Expression
from tumorlab.statistics import sample_size
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.printed import MAX_TERMS_PRINTED, PrintedModel
from tumorlab.statistics.proportional_hazards import trend_tests
from tumorlab.statistics.quantities import factors_of, quantities_in
from tumorlab.statistics.ratios import reference_of
from tumorlab.statistics.sample_size import CAUTIOUS_FIT, EVENTS_TO_VALIDATE
from tumorlab.statistics.survival_calibration import cloglog

SCORE = "model score"
MAX_LEVELS = 10
# The test refits with no penalty, which takes at least this many events for each term.
EVENTS_PER_TERM = 2


def hazard_tests(own: Performance, predictors: Predictors | None) -> list[HazardTest]:
    """The model's score is tested alone, and the predictors in one model.

    Alone, each would seem to fade as the others took their patients. Where the score has no test,
    there are none. A linear model's predictors enter as its terms, and another's as they are.
    """
    follow_up, clusters = own.rows.follow_up, own.rows.clusters
    is_event = follow_up.cause == EVENT
    if n_distinct(clusters.groups[is_event]) < MIN_SHOWN:
        return []
    [of_score] = trend_tests([cloglog(own.risks).mean(axis=0)[None]], follow_up, clusters)
    if of_score is None:
        return []
    tests = [HazardTest(SCORE, **asdict(of_score))]
    most = min(MAX_TERMS_PRINTED, is_event.sum() / EVENTS_PER_TERM)
    if predictors and (model := predictors.equation) and len(model.if_missing) <= most:
        return [*tests, *_of_terms(own, model, predictors.columns)]
    if predictors is None or not predictors.names:
        return tests
    X, n_levels = predictors.leading.X, predictors.leading.n_levels
    terms = [_term(x, is_event, is_category=n > 0) for x, n in zip(X.T, n_levels, strict=True)]
    *found, _ = trend_tests([*terms, _gaps(X.T)], follow_up, clusters)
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


def _of_terms(
    own: Performance, model: PrintedModel, columns: Mapping[str, Floats]
) -> Iterator[HazardTest]:
    """As `cox.zph` does, a predictor's terms are tested together, and an interaction's apart."""
    groups: dict[str, list[Expression]] = defaultdict(list)
    for term in model.terms:
        if term.op != "missing":
            groups[_subject(term)].append(term)
    values = [np.array([term(columns) for term in terms]) for terms in groups.values()]
    values = [np.where(np.isfinite(x), x, known_mean(x.T)[:, None]) for x in values]
    gaps = _gaps(np.array(list(columns.values())))
    *found, _ = trend_tests([*values, gaps], own.rows.follow_up, own.rows.clusters)
    variables = {each.name: each for each in model.variables}
    for (name, (term, *rest)), test in zip(groups.items(), found, strict=True):
        contrast = "" if rest or str(term) == name else str(term)
        if contrast and term.op == "level" and len((variable := variables[name]).levels) == 2:
            contrast = f"{term.level!r} against {variable.spelled(reference_of(model, variable))!r}"
        if test:
            yield HazardTest(name, **asdict(test), contrast=contrast)


def _subject(term: Expression) -> str:
    names = (
        str((quantities_in([each]) or [each])[0])
        if len(each.columns) > 1
        else "".join(each.columns)
        for each in factors_of(term)
    )
    return ":".join(dict.fromkeys(filter(None, names)))


def _gaps(columns: Floats) -> Floats:
    """An indicator for each pattern of missing values that some column has."""
    is_missing = np.isnan(columns)
    return (
        is_missing[np.unique(np.packbits(is_missing, axis=1), axis=0, return_index=True)[1]] * 1.0
    )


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
