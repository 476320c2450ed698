"""How well some predictions tell the classes apart."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, Self, override

import numpy as np

from tumorlab.outcomes.base import Assessor, Predictors, examples_in_turn
from tumorlab.outcomes.classes.curves import ClassCurves, mean_roc
from tumorlab.outcomes.classes.event import ClassEvent
from tumorlab.outcomes.classes.recalibration import recalibration_results
from tumorlab.outcomes.classes.results import ClassAssessment, SampleSize
from tumorlab.resampling.splits import groups_by_class
from tumorlab.results import Example, MethodResults, Metrics
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.auroc_interval import linearised_auroc
from tumorlab.statistics.calibration import Risks, linearised_slope, observed_over_expected
from tumorlab.statistics.counting import n_distinct, patients_by_level
from tumorlab.statistics.heterogeneity import Stratum
from tumorlab.statistics.influence import Linearised
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.metrics import CORE, Performance, measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.sample_size import (
    CAUTIOUS_FIT,
    EVENTS_TO_VALIDATE,
    max_r_squared,
    riley,
)

HEADLINE = ("auroc", "accuracy", "sensitivity", "specificity", "log_loss")
RATIO = "observed_over_expected"


class ClassAssessor(Assessor):
    @cached_property
    def performance(self) -> Performance:
        return measure(self.predictions, self.seed, self.prevalence)

    @cached_property
    def curves(self) -> ClassCurves:
        return ClassCurves(self.predictions, self.seed, self.prevalence)

    @override
    def auroc(self) -> Estimate:
        return self.performance.estimate("auroc")

    @override
    def method_results(self, saved: Self | None = None) -> MethodResults:
        own, a = self.performance, self.predictions
        pooled, per_patient = replace(own, predictions=replace(a, batches=None)), None
        if n_distinct(self.patients) < len(a.y):
            by_patient = a.per_patient(self.patients)
            if by_patient.has_contrast and by_patient.weights.any():
                per_patient = replace(own, predictions=by_patient).estimates(HEADLINE)
        return MethodResults(
            own.estimates(own.names),
            {name: each for name in own.names if (each := own.textbook(name))},
            per_patient,
            None if a.batches is None else pooled.estimates(CORE),
            difference={m: own.minus(saved.performance, m) for m in HEADLINE} if saved else None,
            roc=mean_roc(a, 1) if saved and a.n_classes == 2 else (),
        )

    @override
    def metrics_of(self, rows: Mask) -> Metrics:
        metrics = measure(self.predictions.only(rows), self.seed).estimates((*CORE, "accuracy"))
        if self.predictions.n_classes == 2:
            metrics[RATIO] = observed_over_expected(self._risks_of(rows))
        return metrics

    def _risks_of(self, rows: Mask) -> Risks:
        """Weights that level the batches would hide how far off one site's own risks are."""
        a = replace(self.predictions, batches=None)
        return replace(self.curves, predictions=a).risks(1).only(np.tile(rows, len(a.predicted)))

    @override
    def stratum(self, rows: Mask) -> Stratum:
        a = self.predictions.only(rows)
        # Of several classes, the rarest limits what the rows can show.
        is_case = a.y == min(a.reported_classes, key=lambda k: np.count_nonzero(a.y == k))
        found = Stratum(a.groups, is_case, ~is_case, linearised_auroc(a))
        if a.n_classes > 2:
            return found
        risks, n_repeats = self._risks_of(rows), len(a.predicted)
        observed, expected = (
            Linearised.mean_of((n_repeats * risks.weights * x).reshape(n_repeats, -1))
            for x in (risks.is_case, risks.risks)
        )
        slope = linearised_slope(risks, n_repeats)
        return replace(found, ratio=RATIO, observed=observed, expected=expected, slope=slope)

    @override
    def compare(self, scores: Floats, rows: Mask) -> dict[str, Any]:
        """The score is read in whichever direction flatters it."""
        own, ranks = self.predictions.only(rows), np.unique(scores[rows], return_inverse=True)[1]
        other = replace(CVPredictions.blank(1, 2, own.y, own.groups), batches=own.batches)
        other.probabilities[0, :, 1] = (ranks + 1) / (ranks.max() + 2)
        if is_reversed := measure(other, self.seed).estimate("auroc").value < 0.5:
            other.probabilities[0, :, 1] = 1 - other.probabilities[0, :, 1]
        ours, theirs = measure(own, self.seed), measure(other, self.seed)
        return {
            "is_reversed": is_reversed,
            "model": ours.estimate("auroc"),
            "score": theirs.estimate("auroc"),
            "difference": ours.minus(theirs, "auroc"),
            "curves": {"model": mean_roc(own, 1), "score": mean_roc(other, 1)},
        }

    @override
    def against(self, base: Self) -> dict[str, tuple[Estimate, Estimate, Estimate]]:
        ours, theirs = self.performance, base.performance
        names = "auroc", "log_loss", "brier"
        return {m: (ours.estimate(m), theirs.estimate(m), ours.minus(theirs, m)) for m in names}

    @override
    def event(self, rows: Mask) -> ClassEvent | None:
        a = self.predictions.only(rows)
        if a.n_classes > 2 or not a.has_contrast:
            return None
        curves = replace(self.curves, predictions=a)
        return ClassEvent(curves, curves.thresholds(1))

    @override
    def assess_development(self, predictors: Predictors) -> ClassAssessment:
        """Patients who are copies of one another count once."""
        a, labels = self.predictions, self.outcome.labels
        n_groups, events = n_distinct(a.groups), groups_by_class(a.y, a.groups)

        def need(k: int) -> SampleSize:
            share = min(int(events[k]), n_groups - 1) / n_groups
            fit = CAUTIOUS_FIT * max_r_squared(share)
            criteria = riley(predictors.n_parameters, fit, share)
            return SampleSize(
                n_groups >= criteria.required,
                **asdict(criteria),
                label=labels[k],
                prevalence=share,
                r_squared=fit,
                n_parameters=predictors.n_parameters,
                is_lower_bound=predictors.is_lower_bound,
                n_independent=n_groups,
            )

        needs = map(need, a.reported_classes)
        return self.curves.assess(labels, max(needs, key=lambda size: size.required))

    @override
    def assess_frozen(self) -> ClassAssessment:
        a, needed = self.predictions, EVENTS_TO_VALIDATE
        n = int(patients_by_level(a.y, self.patients, a.n_classes).min())
        size = SampleSize(n >= needed, required_per_class=needed, n_in_smallest_class=n)
        assessment = self.curves.assess(self.outcome.labels, size)
        return replace(assessment, recalibration=recalibration_results(self.curves))

    @override
    def errors(self) -> tuple[Ints, Ints, Ints]:
        """The rows that most repeats got wrong. The repeat that was most wrong speaks for each."""
        a = self.predictions
        is_wrong, own = a.predicted != a.y, a.probabilities[:, np.arange(len(a.y)), a.y]
        rows = np.flatnonzero(2 * is_wrong.sum(axis=0) >= len(is_wrong))
        rows = rows[np.argsort(own.mean(axis=0)[rows], kind="stable")]
        return (is_wrong - own / 2).argmax(axis=0)[rows], rows, is_wrong.sum(axis=0)[rows]

    @override
    def examples(self) -> list[Example]:
        y, risks = self.predictions.y, self.predictions.probabilities.mean(axis=0)
        labels, wrong = self.outcome.labels, self.errors()[1]
        right = np.setdiff1d(np.arange(len(y)), wrong)
        right = right[np.argsort(-risks[right, y[right]], kind="stable")]
        towards = risks.argmax(axis=1) if len(labels) > 2 else np.ones_like(y)

        return [
            Example(i, labels[y[i]], towards[i], risks[i, towards[i]], is_wrong)
            for i, is_wrong in examples_in_turn(wrong, right, y)
        ]
