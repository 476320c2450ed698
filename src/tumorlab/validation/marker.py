"""Assessing a marker. Its ranks stand in for risks, so every measure that needs a risk is blank."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.scores import Score
from tumorlab.errors import InputError, Option, format_value
from tumorlab.io.disclosure import MIN_SHOWN, coarse
from tumorlab.options import AssessOptions
from tumorlab.outcomes.base import Assessor
from tumorlab.outcomes.marker import AtValue, MarkerAssessment
from tumorlab.results import MethodResults, Metrics, Part
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.heterogeneity import Stratum
from tumorlab.statistics.intervals import UNDEFINED
from tumorlab.statistics.metrics import CORE, FROM_THE_CUTOFF, RATIOS
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.evaluation_columns import EvaluationColumns
from tumorlab.validation.results import assessor_of, method_results
from tumorlab.validation.strata import stratified_results

FROM_RANKS = (*CORE, "c_index", "harrell_c", *FROM_THE_CUTOFF, *RATIOS)
COMPARED = ("is_reversed", "model", "score", "difference", "curves")
MAX_STEPS = 12
DECILES = np.arange(1, 10) / 10


@dataclass(frozen=True)
class RanksOnly:
    """An assessor that keeps what ranks can show, and passes nothing else on."""

    whole: Assessor

    @property
    def predictions(self) -> CVPredictions:
        return self.whole.predictions

    @property
    def prevalence(self) -> float | None:
        return self.whole.prevalence

    def event(self, rows: Mask) -> None:
        """It has no risks to draw."""

    def stratum(self, rows: Mask) -> Stratum | None:
        own = self.whole.stratum(rows)
        return own and replace(own, ratio="", observed=None, expected=None, slope=None)

    def method_results(self, saved: None = None) -> MethodResults:
        own = self.whole.method_results()
        return MethodResults(
            _blanked(own.metrics),
            own.textbook_intervals and _blanked(own.textbook_intervals),
            pooled=own.pooled,
            by_horizon=own.by_horizon and {h: _blanked(m) for h, m in own.by_horizon.items()},
        )

    def metrics_of(self, rows: Mask) -> Metrics:
        return _blanked(self.whole.metrics_of(rows))

    def compare(self, scores: Floats, rows: Mask) -> dict[str, Any]:
        return {k: v for k, v in self.whole.compare(scores, rows).items() if k in COMPARED}


def _blanked(metrics: Metrics) -> Metrics:
    return {name: each if name in FROM_RANKS else UNDEFINED for name, each in metrics.items()}


def marker_results(
    score: Score, cohort: Cohort, columns: EvaluationColumns, options: AssessOptions
) -> tuple[Part[MarkerAssessment], Assessor]:
    sign = -1 if score.origin.is_reversed else 1
    rising = sign * score.values[cohort.rows]
    steps, ranks = np.unique(rising, return_inverse=True)

    def at(cutoff: float) -> tuple[AtValue, Assessor]:
        reached = (np.searchsorted(steps, sign * cutoff) + 0.5) / (len(steps) + 1)
        rule, risks = cohort.outcome.given((ranks + 1) / (len(steps) + 1), reached, reached)
        parts = [(0, slice(None), rule.of_risks(risks))]
        whole = assessor_of(cohort, CVPredictions.of(cohort.dataset, parts), options)
        label = score.levels[int(cutoff)] if score.levels else format_value(cutoff)
        share = float(np.mean(rising >= sign * cutoff))
        return AtValue(cutoff, label, share, _blanked(cohort.outcome.decisions_of(whole))), whole

    def splits(cutoff: float, at_least: int) -> bool:
        sides = rising >= sign * cutoff, rising < sign * cutoff
        return min(n_distinct(cohort.patients[side]) for side in sides) >= at_least

    rounded = _round_values(score.values[cohort.rows])
    table = [at(cutoff)[0] for cutoff in rounded if splits(cutoff, MIN_SHOWN)]
    if options.cutoff is None:
        # With hardly two values to tell apart, any that part them will do.
        cutoff = (
            min(table, key=_imbalance).cutoff if table else float(sign * steps[len(steps) // 2])
        )
    elif not splits(cutoff := score.cutoff(str(options.cutoff)), 1):
        raise InputError(
            t"Every value of {score.origin.name!r} in {cohort.source} lies on one side of "
            t"{Option('cutoff', str(options.cutoff))}. Give it in the column's own units.",
            values=[options.cutoff],
        )
    chosen, whole = at(cutoff)
    ranked, everyone = cast(Assessor, RanksOnly(whole)), np.ones(len(rising), bool)
    roc = whole.compare(rising, everyone)["curves"]["model"]
    part = Part(
        methods={score.origin.name: method_results(cohort, ranked)},
        assessment=MarkerAssessment(roc, chosen, table),
        **cohort.head_count(),
        **stratified_results(cohort, ranked, columns),
    )
    return part, whole


def _round_values(values: Floats) -> list[float]:
    """The steps of a scale, or deciles that are rounded so that none is a patient's own."""
    if len(steps := np.unique(values)) <= MAX_STEPS:
        return steps.tolist()
    deciles = np.quantile(values, DECILES, method="higher")
    spread = np.minimum(np.abs(deciles), deciles[-1] - deciles[0])
    return np.unique(coarse(deciles, spread)).tolist()


def _imbalance(row: AtValue) -> float:
    """Seeking the best sum of the two would flatter the marker. Making them equal does not."""
    gap = abs(row.metrics["sensitivity"].value - row.metrics["specificity"].value)
    return gap if np.isfinite(gap) else 1 + abs(row.share - 0.5)
