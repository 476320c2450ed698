"""What a model gains over one of the base columns alone, on the same patients."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logit

from tumorlab.outcomes.base import Assessor, EventRisks
from tumorlab.results import AddedValue, Benefit
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.thresholds import ROUND_CUTOFFS

N_OTHER_THRESHOLDS = 4


def added_value(
    whole: Assessor,
    base: Assessor,
    columns: Sequence[str],
    added: Sequence[str],
    cutoff: float | None,
) -> AddedValue:
    """Without the likelihood-ratio test, which comes from a fit and not from predictions."""
    found, everyone = whole.against(base), np.ones(len(whole.patients), bool)
    ours, theirs = whole.event(everyone), base.event(everyone)
    clusters = Clusters(whole.predictions.groups, whole.predictions.widening)
    differences: dict[str, Any] = {name: each[2] for name, each in found.items()}
    return AddedValue(
        base_columns=list(columns),
        added_columns=list(added),
        lr_p=None,
        model={name: each[0] for name, each in found.items()},
        base={name: each[1] for name, each in found.items()},
        **differences,
        net_benefit=_benefits(ours, theirs, clusters, cutoff) if ours and theirs else (),
        base_curves=theirs.curves() if theirs else None,
    )


def _benefits(
    ours: EventRisks, theirs: EventRisks, clusters: Clusters, cutoff: float | None
) -> list[Benefit]:
    """At the cut-off, or else the overall risk, and at the round thresholds nearest to it."""
    is_case, weights = ours.truth()
    main = cutoff or float(f"{np.average(is_case, weights=weights):.2g}")
    main = float(np.clip(main, 1e-6, 0.999))
    others = [each for each in ROUND_CUTOFFS if abs(each / main - 1) > 0.05]
    nearest = sorted(others, key=lambda each: abs(logit(each) - logit(main)))
    found = []
    for threshold in sorted([main, *nearest[:N_OTHER_THRESHOLDS]]):
        own, other = ours.benefit(threshold), theirs.benefit(threshold)
        gain = clusters.linear(own - other)
        found.append(Benefit(threshold, own.value, other.value, gain, threshold == main))
    return found
