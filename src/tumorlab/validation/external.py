"""Judging a frozen model on patients from elsewhere: a holdout, or another cohort."""

from tumorlab.io.cohort import Cohort
from tumorlab.model.model import Model
from tumorlab.scoring.decision import Verdicts
from tumorlab.statistics.answers import Answers
from tumorlab.statistics.metrics import measure
from tumorlab.validation.assessment import Assessment
from tumorlab.validation.baseline import size_for_validation
from tumorlab.validation.recalibration import recalibration_results
from tumorlab.validation.results import Results, method_results
from tumorlab.validation.shift import shift_results
from tumorlab.validation.sides import Sides
from tumorlab.validation.strata import side_results


def frozen_answers(model: Model, cohort: Cohort, verdicts: Verdicts) -> Answers:
    answers = Answers.blank(1, len(model.classes), cohort.y, cohort.groups)
    answers.enter(0, slice(None), verdicts, model.rule.cutoff)
    return answers


def external_results(model: Model, whole: Assessment, sides: Sides) -> Results:
    """The assessed cohort's predictors are the model's."""
    cohort, answers = whole.cohort, whole.answers
    performance = measure(answers, whole.seed, whole.prevalence)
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
