"""Cut-offs and referral floors, chosen on held-out probabilities of the training rows."""

from dataclasses import dataclass

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.decision import DecisionRule


@dataclass(frozen=True)
class DecisionGoals:
    sensitivity: float | None = None
    cutoff: float | None = None
    miss_rate: float = 0.05
    prevalence: float | None = None


def fit_rule(probabilities: Floats, y: Ints, groups: Ints, goals: DecisionGoals) -> DecisionRule:
    own = [(probabilities[y == k, k], groups[y == k]) for k in range(probabilities.shape[1])]
    floors, rates = zip(*(conformal_floor(*rows, goals.miss_rate) for rows in own), strict=True)
    if len(own) > 2:
        cutoff = None
    elif goals.cutoff is not None:
        cutoff = goals.cutoff
    elif goals.sensitivity is not None:
        cutoff = conformal_floor(*own[1], 1 - goals.sensitivity)[0]
    else:
        cutoff = youden_cutoff(probabilities[:, 1], y == 1)
    return DecisionRule(cutoff, floors, rates)


def youden_cutoff(risk: Floats, is_case: np.ndarray) -> float:
    """The cut-off with the largest sensitivity plus specificity, midway between two risks."""
    levels, codes = np.unique(risk, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    cases, controls = np.bincount(codes, is_case), np.bincount(codes, ~is_case)
    index = (controls.cumsum() / controls.sum() - cases.cumsum() / cases.sum())[:-1]
    best = np.flatnonzero(index >= index.max() - 1e-12)
    middle = best[(len(best) - 1) // 2]
    return float(levels[middle : middle + 2].mean())


def conformal_floor(probability: Floats, groups: Ints, rate: float) -> tuple[float, float]:
    """The highest floor that a new patient's rows fall below at most `rate` of the time.

    Returns the floor and the rate it keeps, which is 1 / (patients + 1) where there are too few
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
