"""Cut-offs and conformal thresholds, chosen on held-out probabilities of the training rows."""

from dataclasses import dataclass

import numpy as np

from tumorlab.options import TrainOptions
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.decision import DecisionRule


@dataclass(frozen=True)
class DecisionGoals:
    sensitivity: float | None = None
    cutoff: float | None = None
    miss_rate: float = 0.05
    prevalence: float | None = None
    is_miss_rate_given: bool = False

    @classmethod
    def of(cls, options: TrainOptions) -> DecisionGoals:
        rate, is_given = options.miss_rate or cls.miss_rate, options.miss_rate is not None
        return cls(options.sensitivity, options.cutoff, rate, options.prevalence, is_given)


def fit_rule(
    probabilities: Floats, y: Ints, groups: Ints, prevalence: float, goals: DecisionGoals
) -> DecisionRule:
    """`prevalence` is the one that the risks assume.

    A calibrated risk above it is likelier in a case than in a control, so that cut-off maximises
    sensitivity plus specificity. A search could only add noise.
    """
    own = [(probabilities[y == k, k], groups[y == k]) for k in range(probabilities.shape[1])]
    thresholds, rates = zip(
        *(conformal_threshold(*rows, goals.miss_rate) for rows in own), strict=True
    )
    if len(own) > 2:
        cutoff = None
    elif goals.cutoff is not None:
        cutoff = goals.cutoff
    elif goals.sensitivity is not None:
        cutoff = conformal_threshold(*own[1], 1 - goals.sensitivity)[0]
    else:
        cutoff = prevalence
    return DecisionRule(cutoff, thresholds, rates)


def conformal_threshold(probability: Floats, groups: Ints, rate: float) -> tuple[float, float]:
    """The highest threshold that a new patient's rows fall below at most `rate` of the time.

    Returns the threshold and the rate it keeps, which is 1 / (patients + 1) where there are too few
    patients for the one asked. Patients are exchangeable and rows are not, so one further patient
    is assumed missed in full. The rate must hold with patients weighted equally, and with rows.
    """
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rate = max(rate, 1 / (len(sizes) + 1))
    order = np.argsort(probability, kind="stable")
    typical_size = (sizes**2).sum() / sizes.sum()
    by_patient = (np.cumsum(1 / sizes[codes[order]]) + 1) / (len(sizes) + 1)
    by_row = (np.arange(1, len(order) + 1) + typical_size) / (len(order) + typical_size)
    may_miss = int((np.maximum(by_patient, by_row) <= rate + 1e-12).sum())
    return float(probability[order[min(may_miss, len(order) - 1)]]), rate
