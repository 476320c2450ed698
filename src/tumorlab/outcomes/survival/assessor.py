"""How well some predictions tell who has the event, and by when."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol, Self, cast, override

import numpy as np

from tumorlab.outcomes.base import Assessor, Predictors, examples_in_turn
from tumorlab.outcomes.survival import assumptions, curves
from tumorlab.outcomes.survival.event import TimedEvent
from tumorlab.outcomes.survival.horizons import RISK_GROUPS, Horizon, risks_at
from tumorlab.outcomes.survival.performance import MEASURES, RANKING, AssessedRows, Performance
from tumorlab.outcomes.survival.results import EventSampleSize, SurvivalAssessment
from tumorlab.outcomes.survival.threshold import threshold_metrics
from tumorlab.results import Example, MethodResults, Metrics
from tumorlab.runtime.arrays import Floats, Ints, Mask, listed
from tumorlab.statistics.heterogeneity import Stratum
from tumorlab.statistics.influence import Linearised
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.survival_calibration import linearised_slope

COMPARED = ("auroc", "c_index", "brier", "ipa")
BY_STRATUM = ("auroc", "c_index", "oe_ratio")


class HasHorizons(Protocol):
    @property
    def horizons(self) -> tuple[Horizon, ...]: ...


class SurvivalAssessor(Assessor):
    @property
    def horizons(self) -> tuple[Horizon, ...]:
        return cast(HasHorizons, self.outcome).horizons

    @cached_property
    def performances(self) -> list[Performance]:
        """At each horizon."""
        rows, times, risks = (
            AssessedRows(self.predictions),
            self.outcome.times,
            self.predictions.probabilities,
        )
        return [Performance(rows, h.time, risks_at(h.time, times, risks)) for h in self.horizons]

    @property
    def first(self) -> Performance:
        return self.performances[0]

    @cached_property
    def by_horizon(self) -> dict[str, Metrics]:
        pairs = zip(self.horizons, self.performances, strict=True)
        return {horizon.name: own.estimates(MEASURES) for horizon, own in pairs}

    @override
    def auroc(self) -> Estimate:
        return self.first.estimate("auroc")

    @override
    def method_results(self, saved: Self | None = None) -> MethodResults:
        own, a, pooled = self.first, self.predictions, None
        if a.batches is not None:
            pooled = replace(own, rows=AssessedRows(replace(a, batches=None))).estimates(RANKING)
        return MethodResults(
            self.by_horizon[self.horizons[0].name] | threshold_metrics(a, own.time),
            pooled=pooled,
            difference={name: own.minus(saved.first, name) for name in COMPARED} if saved else None,
            roc=listed(own.roc()) if saved else (),
            by_horizon=self.by_horizon,
        )

    @override
    def metrics_of(self, rows: Mask) -> Metrics:
        return self._only(rows, self.predictions).estimates(BY_STRATUM)

    @override
    def stratum(self, rows: Mask) -> Stratum:
        own = self._only(rows, self.predictions)
        status = own.status
        return Stratum(
            self.predictions.groups[rows],
            status.is_case,
            status.is_event_free | status.is_competing,
            own.statistic("auroc"),
            "oe_ratio",
            status.incidence if status.is_supported else None,
            Linearised.mean_of(own.risks),
            linearised_slope(status, own.risks),
        )

    @override
    def compare(self, scores: Floats, rows: Mask) -> dict[str, Any]:
        """The score is read in whichever direction flatters it."""
        ours = self._only(rows, self.predictions)
        fixed = self._only(rows, replace(self.predictions, n_folds=None))
        theirs = replace(fixed, risks=scores[None, rows])
        if is_reversed := theirs.estimate("auroc").value < 0.5:
            theirs = replace(theirs, risks=-theirs.risks)
        return {
            "is_reversed": is_reversed,
            "model": ours.estimate("auroc"),
            "score": theirs.estimate("auroc"),
            "difference": ours.minus(theirs, "auroc"),
            "curves": {"model": listed(ours.roc()), "score": listed(theirs.roc())},
        }

    @override
    def against(self, base: Self) -> dict[str, tuple[Estimate, Estimate, Estimate]]:
        ours, theirs = self.first, base.first
        names = "auroc", "c_index", "log_loss", "brier"
        return {m: (ours.estimate(m), theirs.estimate(m), ours.minus(theirs, m)) for m in names}

    @override
    def event(self, rows: Mask) -> TimedEvent | None:
        own = self._only(rows, self.predictions)
        is_known = own.status.is_supported and own.status.is_case.any()
        return TimedEvent(own, self.seed) if is_known else None

    def _only(self, rows: Mask, predictions: CVPredictions) -> Performance:
        return Performance(
            AssessedRows(predictions.only(rows)), self.first.time, self.first.risks[:, rows]
        )

    @override
    def assess_development(self, predictors: Predictors) -> SurvivalAssessment:
        return self._assess(predictors, assumptions.size_to_develop(self.first, predictors))

    @override
    def assess_frozen(self) -> SurvivalAssessment:
        return self._assess(None, assumptions.size_to_validate(self.first))

    def _assess(self, predictors: Predictors | None, size: EventSampleSize) -> SurvivalAssessment:
        a, rows = self.predictions, self.first.rows
        end = curves.last_time(rows, self.horizons)
        return SurvivalAssessment(
            by_horizon=[
                curves.at_horizon(horizon, own, self.by_horizon[horizon.name], self.seed)
                for horizon, own in zip(self.horizons, self.performances, strict=True)
            ],
            over_time=curves.over_time(rows, self.outcome.times, a.probabilities),
            ticks=curves.ticks_until(end).tolist(),
            risk_groups=curves.risk_groups(rows, a.predicted[0], self.performances, end),
            proportional_hazards=assumptions.hazard_tests(self.first, predictors),
            sample_size=size,
        )

    @cached_property
    def _gaps(self) -> Floats:
        """Repeats by rows: how far the risk lies from what happened by the first horizon."""
        return np.abs(self.first.status.is_case - self.first.risks)

    @override
    def errors(self) -> tuple[Ints, Ints, Ints]:
        """Events in the low group and the event-free in the high one, in half the repeats or more.

        The repeat that was most wrong speaks for each.
        """
        status, groups = self.first.status, self.predictions.predicted
        is_wrong = status.is_case & (groups == 0) | status.is_event_free & (
            groups == len(RISK_GROUPS) - 1
        )
        rows = np.flatnonzero(2 * is_wrong.sum(axis=0) >= len(is_wrong))
        rows = rows[np.argsort(-self._gaps.mean(axis=0)[rows], kind="stable")]
        return (is_wrong + self._gaps / 2).argmax(axis=0)[rows], rows, is_wrong.sum(axis=0)[rows]

    @override
    def examples(self) -> list[Example]:
        status, risks, wrong = self.first.status, self.first.risks.mean(axis=0), self.errors()[1]
        right = np.setdiff1d(np.flatnonzero(status.is_case | status.is_event_free), wrong)
        right = right[np.argsort(self._gaps.mean(axis=0)[right], kind="stable")]
        name = self.horizons[0].name
        truths = {True: f"event by {name}", False: f"event-free at {name}"}

        return [
            Example(i, truths[bool(status.is_case[i])], 1, float(risks[i]), is_wrong)
            for i, is_wrong in examples_in_turn(wrong, right, status.is_case.astype(np.int64))
        ]
