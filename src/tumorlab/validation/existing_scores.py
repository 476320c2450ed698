"""A model beside an existing score, which needs to be a risk for calibration and net benefit."""

import re
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from tumorlab.auditing.cohort import Cohort
from tumorlab.io.names import words_of
from tumorlab.outcomes.base import Assessor
from tumorlab.resampling.splits import MIN_PATIENTS, assign_folds
from tumorlab.results import Comparison
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.calibration import CURVE_PRECISION, Risks, spline_terms
from tumorlab.statistics.counting import n_distinct

N_FOLDS = 5
KNOTS = ndtri([0.1, 0.5, 0.9])
RISK = re.compile(r"risk|probability|prob|chance|predicted|pred")
PERCENT = re.compile(r"percent|percentage|pct")
POINTS = re.compile(r"score|points?|group|class|category|index|level|grade")
MEASURED = re.compile(r"ratio|density|psad|fraction|free|ki|cores?|cells|expression|methylation")
# Unless its name says that it is a risk, a score's mean is within this factor of the observed one.
MAX_MISCALIBRATION = 3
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

    def says(pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, words_of(name)))

    if scores.min() < 0 or scores.max() > 100 or len(np.unique(scores)) < 3:
        return 0
    is_marked = "%" in name + unit or says(PERCENT)
    scale = 1 if scores.max() <= 1 and unit != "%" else 100
    if says(RISK) and (scale == 1 or is_marked):
        return scale
    if scale == 100 and not is_marked:
        # Such as risk groups from 1 to 5.
        is_points = says(POINTS) or (scores.max() <= 10 and (scores == scores.round()).all())
        return scale * (says(RISK) and not is_points)
    is_near = 1 / MAX_MISCALIBRATION < scores.mean() / scale / observed < MAX_MISCALIBRATION
    return scale * bool(is_near and not says(MEASURED))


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
