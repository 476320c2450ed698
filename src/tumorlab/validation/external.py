"""Judging a frozen model on patients from elsewhere: a holdout, or another cohort."""

from tumorlab.io.cohort import Cohort
from tumorlab.model.model import Model
from tumorlab.scoring.decision import Predictions
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.assessment import Assessment
from tumorlab.validation.baseline import size_for_validation
from tumorlab.validation.evaluation_columns import EvaluationColumns
from tumorlab.validation.recalibration import recalibration_results
from tumorlab.validation.results import Results, method_results
from tumorlab.validation.shift import shift_results
from tumorlab.validation.strata import side_results


def frozen_predictions(model: Model, cohort: Cohort, scored: Predictions) -> CVPredictions:
    predictions = CVPredictions.blank(1, len(model.classes), cohort.y, cohort.groups)
    predictions.enter(0, slice(None), scored, model.rule.cutoff)
    return predictions


def external_results(model: Model, whole: Assessment, sides: EvaluationColumns) -> Results:
    """The assessed cohort's predictors are the model's."""
    cohort, predictions = whole.cohort, whole.predictions
    performance = measure(predictions, whole.seed, whole.prevalence)
    return (
        {"methods": {model.method: method_results(cohort, performance)}}
        | whole.results()
        | side_results(whole, sides)
        | {
            "sample_size": size_for_validation(cohort),
            "shift": shift_results(model, cohort),
            "recalibration": recalibration_results(whole),
        }
    )
