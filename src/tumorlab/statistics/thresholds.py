"""What each cut-off would do. A row is positive when its risk is at or above the cut-off."""

import numpy as np
from numpy.typing import ArrayLike

from tumorlab.runtime.arrays import Floats, Mask

# Where curves are read: false positive rates for the ROC curve, and recalls for precision.
RATES = np.linspace(0, 1, 401)
ROUND_CUTOFFS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def positive_rates(
    risks: Floats, is_case: Mask, weights: Floats, cutoffs: ArrayLike
) -> tuple[Floats, Floats]:
    """The weighted shares of cases, and of controls, called positive.

    `risks` are repeats by rows, and `cutoffs` rise.
    """
    cutoffs = np.asarray(cutoffs)
    n_reached = np.searchsorted(cutoffs, risks, side="right").ravel()
    masses = (
        np.bincount(n_reached, np.tile(weights * rows, len(risks)), len(cutoffs) + 1)
        for rows in (is_case, ~is_case)
    )
    found, alarms = (mass[::-1].cumsum()[::-1] for mass in masses)
    return found[1:] / found[0], alarms[1:] / alarms[0]


def net_benefit(found: ArrayLike, alarms: ArrayLike, prevalence: float, cutoffs: Floats) -> Floats:
    """True positives per patient, less false ones at the odds of the cut-off, which is below 1."""
    odds = cutoffs / (1 - cutoffs)
    return prevalence * np.asarray(found) - (1 - prevalence) * np.asarray(alarms) * odds


def precision(found: Floats, alarms: Floats, prevalence: float) -> Floats:
    """The positive predictive value; NaN where nobody is called positive."""
    called = prevalence * found + (1 - prevalence) * alarms
    return np.divide(prevalence * found, called, np.full(len(called), np.nan), where=called > 0)


def whole_numbers(shares: Floats, total: int) -> np.ndarray:
    """Shares of `total`, rounded so that they still add up to it."""
    exact = np.ravel(shares) / np.sum(shares) * total
    counts = np.floor(exact).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts.reshape(np.shape(shares))
