"""A random-effects summary of one measure over several sites (Debray 2017)."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import stdtrit

from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.summaries import RandomEffects


def random_effects(values: Floats, variances: Floats) -> RandomEffects:
    """By REML, with Hartung and Knapp's interval, from two values or more."""
    k, between = len(values), between_variance(values, variances)
    weights = 1 / (variances + between)
    mean = float(np.average(values, weights=weights))
    # Sites that agree by luck would otherwise give a narrower interval than their patients allow.
    variance = max(float(weights @ (values - mean) ** 2) / (k - 1), 1) / weights.sum()

    def interval(spread: float, df: int) -> Estimate:
        arm = stdtrit(df, 0.975) * spread**0.5
        return Estimate.spanning(mean, mean - arm, mean + arm)

    own = 1 / variances
    typical = (k - 1) * own.sum() / (own.sum() ** 2 - own @ own)
    prediction = interval(between + variance, k - 2) if k > 2 else None
    share = float(between / (between + typical))
    return RandomEffects(k, interval(variance, k - 1), prediction, between**0.5, share)


def between_variance(values: Floats, variances: Floats) -> float:
    """The restricted likelihood can have several peaks, so a grid finds the highest first."""

    def deviance(between: float) -> float:
        weights = 1 / (variances + between)
        errors = values - np.average(values, weights=weights)
        return float(weights @ errors**2 - np.log(weights).sum() + np.log(weights.sum()))

    grid = np.ptp(values) ** 2 * np.append(0, np.geomspace(1e-8, 2, 100))
    best = int(np.argmin([deviance(each) for each in grid]))
    if best == 0:
        return 0.0
    bounds = grid[best - 1], grid[min(best + 1, len(grid) - 1)]
    return float(minimize_scalar(deviance, bounds=bounds, options={"xatol": 1e-12}).x)
