"""The measures of some risks at one time, with their intervals."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.results import Metrics
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics import survival_calibration
from tumorlab.statistics.discrimination import Batches, RankedPairs
from tumorlab.statistics.influence import Clusters, Linearised
from tumorlab.statistics.intervals import UNDEFINED, Estimate, combined
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.time_dependent import Status

RANKING = ("auroc", "c_index", "harrell_c")
MEASURES = (*RANKING, "brier", "ipa", "oe_ratio", "calibration_slope")


class AssessedRows:
    """What every measure of the same rows shares, whatever the risks and the time."""

    def __init__(self, predictions: CVPredictions) -> None:
        self.follow_up = FollowUp.of(predictions.y_extra)
        self.table = LifeTable(self.follow_up)
        self.batches = Batches(self.follow_up, predictions.batches)
        self.clusters = Clusters(predictions.groups, predictions.widening)


@dataclass(frozen=True, eq=False)
class Performance:
    """`risks` are repeats by rows. Each part is worked out when it is first asked for."""

    rows: AssessedRows
    time: float
    risks: Floats

    @cached_property
    def status(self) -> Status:
        return Status(self.rows.table, self.time)

    def roc(self) -> Floats:
        return self.rows.batches.roc(self.risks, self.time)

    def estimate(self, name: str) -> Estimate:
        clusters = self.rows.clusters
        match name:
            case "brier":
                return clusters.share(self._brier)
            case "log_loss":
                return clusters.positive(self.statistic(name))
            case "ipa":
                return clusters.positive(self._brier_ratio).map(lambda ratio: 1 - ratio)
            case "oe_ratio":
                expected = Linearised.mean_of(self.risks)
                if not (
                    self.status.is_supported and self.status.is_case.any() and expected.values.all()
                ):
                    return UNDEFINED
                return clusters.positive(self.status.incidence / expected)
            case "calibration_slope":
                return survival_calibration.slope(self.status, self.risks, clusters)
        return self._ranked(name).estimate(clusters)

    def estimates(self, names: Iterable[str]) -> Metrics:
        return {name: self.estimate(name) for name in names}

    def minus(self, other: Performance, name: str) -> Estimate:
        """The paired difference in a measure of ranking, a loss or the IPA."""
        own, theirs = self.statistic(name), other.statistic(name)
        if own is None or theirs is None:
            return UNDEFINED
        paired = self.rows.clusters.linear(own - theirs)
        if name in RANKING and paired.high - paired.low < 1e-9:
            # Two scores that never disagree here may yet disagree on new patients.
            return combined([self.estimate(name), other.estimate(name).map(np.negative)], np.eye(2))
        return paired

    def statistic(self, name: str) -> Linearised | None:
        if name in RANKING:
            return self._ranked(name).share
        if name == "brier":
            return self._brier
        if name == "log_loss":
            return self.status.log_loss(self.risks)
        ratio = self._brier_ratio
        return ratio and Linearised(1 - ratio.values, -ratio.influence)

    def _ranked(self, name: str) -> RankedPairs:
        batches = self.rows.batches
        if name == "auroc":
            return batches.auroc(self.risks, self.time)
        return batches.concordance(self.risks, self.time, is_weighted=name == "c_index")

    @cached_property
    def _brier(self) -> Linearised | None:
        return self.status.brier(self.risks)

    @property
    def _brier_ratio(self) -> Linearised | None:
        average = self.status.brier_of_average
        return self._brier / average if self._brier and average.value > 1e-9 else None
