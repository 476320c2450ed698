"""The points score, derived in each fold as it is for the saved model, and its performance."""

from collections.abc import Sequence

import numpy as np

from tumorlab.io.schema import ColumnType
from tumorlab.methods.procedure import FittedMethod
from tumorlab.model.equation import equation_of
from tumorlab.outcomes import Outcome
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.decision import Predictions
from tumorlab.statistics.points import MAX_PREDICTORS, PointsScore, points_score
from tumorlab.statistics.printed import Link


def derive_points(
    scorer: FittedStep, kinds: Sequence[ColumnType], X: Floats, outcome: Outcome
) -> tuple[PointsScore, Link] | None:
    """`X` are the scorer's training rows. The link is for linear predictors with no centring."""
    if len(kinds) > MAX_PREDICTORS or any(kind.block for kind in kinds):
        return None
    if not ((equation := equation_of(scorer, kinds)) and equation.terms):
        return None
    constants, link = equation.linked(outcome, *np.zeros((2, len(equation.terms))))
    if not (link and link.has_one_event):
        return None
    kinds = [kind.as_printed for kind in kinds]
    score = points_score(equation.terms, equation.weights, constants, link, kinds, X)
    return (score, link) if score else None


def predict_by_points(
    fitted: FittedMethod, training: Dataset, held: Floats, outcome: Outcome
) -> Predictions | None:
    """A fold's answers for the `held` rows, from its own equation and training rows."""
    if len(fitted.columns) > MAX_PREDICTORS:
        return None
    own = training.columns(fitted.columns)
    kinds = own.column_types()
    if not (found := derive_points(fitted.scorer, kinds, own.X, outcome)):
        return None
    (score, link), rule = found, fitted.rule
    totals = score.totals(
        {k.heading: held[:, j] for k, j in zip(kinds, fitted.columns, strict=True)}
    )
    risks = rule.probabilities(link.scores(score.linear(totals))).round(12)
    return Predictions(risks, rule.predict(risks), rule.decide(risks), rule.cutoff, {})
