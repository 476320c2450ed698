"""What a risk threshold does: how those at or above it fare by a horizon, against the rest."""

import numpy as np

from tumorlab.outcomes.survival.performance import AssessedRows
from tumorlab.resampling.censoring import LifeTable
from tumorlab.results import Metrics
from tumorlab.runtime.arrays import Mask
from tumorlab.statistics.influence import Linearised
from tumorlab.statistics.intervals import UNDEFINED, Estimate, kish_size, wilson_interval
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.time_dependent import Status

NAMES = ("sensitivity", "specificity", "ppv", "npv", "net_benefit")


def threshold_metrics(predictions: CVPredictions, time: float) -> Metrics:
    """Nothing where the groups are thirds. Each side has its own Aalen-Johansen estimate."""
    cutoff, is_high = float(predictions.cutoffs[0, 0]), predictions.predicted > 0
    if not cutoff > 0:
        return {}
    rows = AssessedRows(predictions)
    high, low = (_cells(rows, side, time) for side in (is_high, ~is_high))
    if high is None or low is None:
        return dict.fromkeys(NAMES, UNDEFINED)
    (found, alarms), (missed, cleared) = high, low

    def share(part: Linearised, rest: Linearised) -> Estimate:
        whole = Linearised(part.values + rest.values, part.influence + rest.influence)
        if not (whole.values > 1e-12).all():
            return UNDEFINED
        ratio = part / whole
        if 1e-9 < ratio.value < 1 - 1e-9:
            return rows.clusters.share(ratio)
        # With no error among them, only their number limits the share.
        n_groups = (
            kish_size(rows.clusters.sums(np.ones(len(predictions.y)))) / rows.clusters.widening**2
        )
        value = float(round(ratio.value))
        return Estimate.spanning(value, *wilson_interval(value, whole.value * n_groups))

    odds = cutoff / (1 - cutoff)
    benefit = found - Linearised(odds * alarms.values, odds * alarms.influence)
    shares = (found, missed), (cleared, alarms), (found, alarms), (cleared, missed)
    estimates = [*(share(*pair) for pair in shares), rows.clusters.linear(benefit)]
    return dict(zip(NAMES, estimates, strict=True))


def _cells(rows: AssessedRows, side: Mask, time: float) -> tuple[Linearised, Linearised] | None:
    """The shares of all rows that are on this side and have the event, and that do not have it."""
    sizes, risks, influence = (
        Linearised.mean_of(side.astype(float)),
        np.zeros(len(side)),
        np.zeros(side.shape),
    )
    for repeat in np.flatnonzero(side.any(axis=1)):
        status = Status(LifeTable(rows.follow_up.only(side[repeat])), time)
        if not status.is_supported:
            return None
        risks[repeat], influence[repeat, side[repeat]] = (
            status.incidence.value,
            status.incidence.influence[0],
        )
    cases = Linearised(
        sizes.values * risks, sizes.influence * risks[:, None] + sizes.values[:, None] * influence
    )
    return cases, sizes - cases
