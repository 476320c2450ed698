"""The risk of the positive class, by any model or score."""

from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np

from tumorlab.io.disclosure import coarse
from tumorlab.outcomes.base import EventRisks
from tumorlab.outcomes.classes.curves import ClassCurves
from tumorlab.results import RiskCurves
from tumorlab.runtime.arrays import Floats, Mask, listed
from tumorlab.statistics.calibration import smooth_curve
from tumorlab.statistics.influence import Linearised
from tumorlab.statistics.thresholds import net_benefit, positive_rates


@dataclass(frozen=True, eq=False)
class ClassEvent(EventRisks):
    """`cutoffs` are where the decision curve is read."""

    whole: ClassCurves
    cutoffs: Floats

    @override
    def truth(self) -> tuple[Mask, Floats]:
        a = self.whole.predictions
        return a.y == 1, a.weights_at(self.whole.prevalence)

    @override
    def scored(self, risks: Floats) -> Self:
        probabilities = np.stack([1 - risks, risks], axis=1)[None]
        predictions = replace(self.whole.predictions, probabilities=probabilities)
        return replace(self, whole=replace(self.whole, predictions=predictions))

    @override
    def curves(self) -> RiskCurves:
        whole, (is_case, weights), share = self.whole, self.truth(), float(self.whole.shares[1])
        risks, cutoffs = whole.risks(1), self.cutoffs
        curve = smooth_curve(risks.only(risks.weights > 0), whole.seed)
        rates = positive_rates(whole.predictions.probabilities[:, :, 1], is_case, weights, cutoffs)
        benefits = net_benefit(*rates, share, cutoffs), net_benefit(1, 1, share, cutoffs)
        # The curve's own ends would be two patients' scores.
        ends = curve.risks[[0, -1]]
        lowest, highest = coarse(ends, ends)
        grid = np.linspace(lowest, highest, len(curve.risks))
        observed = np.interp(grid, curve.risks, curve.observed)
        return RiskCurves(*map(listed, (grid, observed, cutoffs, *benefits)))

    @override
    def benefit(self, threshold: float) -> Linearised:
        is_case, weights = self.truth()
        is_treated = self.whole.predictions.probabilities[:, :, 1] >= threshold
        gains = is_treated * np.where(is_case, 1, -threshold / (1 - threshold))
        # A prevalence that is given does not vary from sample to sample.
        parts = [is_case, ~is_case] if self.whole.prevalence else [np.ones_like(is_case)]
        means = sum(np.outer(np.average(gains, 1, weights * rows), rows) for rows in parts)
        shares = weights / weights.sum()
        return Linearised(gains @ shares, shares * (gains - means))
