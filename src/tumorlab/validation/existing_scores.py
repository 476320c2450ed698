"""A model beside an existing score, which needs to be a risk for calibration and net benefit."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.scores import TOP, is_near, scale_of
from tumorlab.errors import InputError
from tumorlab.outcomes.base import Assessor
from tumorlab.resampling.splits import MIN_PATIENTS, assign_folds
from tumorlab.results import Comparison
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.calibration import CURVE_PRECISION, Risks, spline_terms
from tumorlab.statistics.counting import n_distinct

N_FOLDS = 5
KNOTS = ndtri([0.1, 0.5, 0.9])
# Where more of some class lack the score, its curves cannot be set beside those of all rows.
MAX_LACKING = 0.02


def comparison(cohort: Cohort, whole: Assessor, name: str, scores: Floats, unit: str) -> Comparison:
    rows = ~np.isnan(scores)
    found = Comparison(column=name, **cohort.head_count(rows), **whole.compare(scores, rows))
    if (event := whole.event(rows)) is None:
        return found
    (is_case, weights), groups, scores = event.truth(), cohort.groups[rows], scores[rows]
    if min(n_distinct(groups[(is_case == k) & (weights > 0)]) for k in (0, 1)) < MIN_PATIENTS:
        return found
    scale = risk_scale(name, unit, scores, float(np.average(is_case, weights=weights)))
    if is_risk := bool(scale and not found.is_reversed):
        risks = scores / scale
    else:
        risks = fitted_risks(scores, is_case, weights, groups, whole.seed)
    n_lacking = np.bincount(cohort.y, ~rows)
    is_complete = (n_lacking <= MAX_LACKING * np.bincount(cohort.y)).all()
    return replace(
        found,
        is_risk=is_risk,
        score_curves=event.scored(risks).curves(),
        model_curves=None if is_complete else event.curves(),
    )


def risk_scale(name: str, unit: str, scores: Floats, observed: float) -> int:
    """1 for a risk, 100 for one in per cent, and 0 for any other score.

    A marker that was taken for a risk would look far worse than it is, so doubt counts against.
    """

    try:
        scale, is_doubtful = scale_of(name, unit, scores, "")
    except InputError:
        # `assess` would ask, but a comparison is fair either way.
        return 0
    top = TOP.get(scale, 0)
    return top if top and (not is_doubtful or is_near(scores.mean() / top / observed)) else 0


def fitted_risks(scores: Floats, is_case: Mask, weights: Floats, groups: Ints, seed: int) -> Floats:
    """Each row's risk, by a logistic regression that was fitted to other patients.

    Its terms are a spline of the normal scores of the ranks, so that skew does the score no harm.
    """
    design = spline_terms(ndtri((rankdata(scores) - 0.5) / len(scores)), KNOTS)
    flat = np.full(len(scores), np.average(is_case, weights=weights))
    null, folds = (
        Risks(flat, is_case, groups, weights),
        assign_folds(is_case * 1, groups, N_FOLDS, seed),
    )
    log_odds = null.log_odds
    for is_held in (folds == fold for fold in range(folds.max() + 1)):
        theta = null.only(~is_held).fit(design[:, ~is_held], CURVE_PRECISION)[0]
        log_odds[is_held] += theta @ design[:, is_held]
    return expit(log_odds)
