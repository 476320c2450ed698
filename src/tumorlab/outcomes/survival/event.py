"""The risk of the event by one horizon, by any model or score."""

from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np

from tumorlab.outcomes.base import EventRisks
from tumorlab.outcomes.survival.curves import decision_curve
from tumorlab.outcomes.survival.performance import Performance
from tumorlab.resampling.censoring import LifeTable
from tumorlab.results import RiskCurves
from tumorlab.runtime.arrays import Floats, Mask, listed
from tumorlab.statistics.influence import Linearised
from tumorlab.statistics.survival_calibration import smooth_curve
from tumorlab.statistics.time_dependent import Status


@dataclass(frozen=True, eq=False)
class TimedEvent(EventRisks):
    own: Performance
    seed: int

    @override
    def truth(self) -> tuple[Mask, Floats]:
        return self.own.status.is_case, self.own.status.weights

    @override
    def scored(self, risks: Floats) -> Self:
        return replace(self, own=replace(self.own, risks=risks[None]))

    @override
    def curves(self) -> RiskCurves:
        own = self.own
        curve = smooth_curve(own.status, own.risks, own.rows.clusters, self.seed)
        risks, observed = (listed(curve.risks), listed(curve.observed)) if curve else ([], [])
        return RiskCurves(risks, observed, **vars(decision_curve(own)))

    @override
    def benefit(self, threshold: float) -> Linearised:
        """As on the decision curve, the risk of those who are treated is estimated among them."""
        own, gains = self.own, np.zeros(self.own.risks.shape)
        for gain, is_treated in zip(gains, own.risks >= threshold, strict=True):
            if is_treated.any():
                status = Status(LifeTable(own.rows.follow_up.only(is_treated)), own.time)
                gain[is_treated] = (status.pseudo_values - threshold) / (1 - threshold)
        return Linearised.mean_of(gains)
