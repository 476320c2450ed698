"""The saved model's points score, beside how such a score did on unseen patients."""

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.model.model import Model
from tumorlab.options import StudyOptions
from tumorlab.outcomes.base import Assessor
from tumorlab.results import PointsResults
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.points import derive_points
from tumorlab.validation.results import assessor_of


def points_results(
    model: Model,
    cohort: Cohort,
    predictions: CVPredictions | None,
    whole: Assessor,
    options: StudyOptions,
) -> PointsResults | None:
    """None unless every fold had a score too. `whole` assesses the full model."""
    if predictions is None:
        return None
    places = {kind.name: j for j, kind in enumerate(cohort.predictors)}
    X = cohort.X[:, [places[kind.name] for kind in model.predictors]]
    if not (found := derive_points(model.scorer, model.predictors, X, model.outcome)):
        return None
    score, link = found
    totals = np.arange(score.usual[0], score.usual[1] + 1.0)
    own = assessor_of(cohort, predictions, options).method_results(whole)
    risks = link.risks(score.linear(totals)).tolist()
    return PointsResults(score, risks, own.metrics, own.difference or {})
