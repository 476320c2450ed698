"""Whether risks at a horizon come true: a regression on their complementary log-log.

With one cause it is Cox's, with follow-up cut at the horizon (McLernon 2023). With competing events
it is by least squares on pseudo-values (van Geloven 2022). Risks are repeats by rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from tumorlab.io.disclosure import coarse
from tumorlab.runtime.arrays import Floats
from tumorlab.solvers.cox import RiskSets, fit_cox
from tumorlab.statistics import calibration
from tumorlab.statistics.calibration import SUREST, Curve, drawn_curve, spline_terms
from tumorlab.statistics.influence import Clusters, Linearised
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.time_dependent import Status

KNOTS = (0.1, 0.5, 0.9)
# Enough to keep the curve finite where the risks separate the cases.
CURVE_PRECISION = 0.01
# Risks that separate the cases leave this little information about the slope.
MIN_INFORMATION = 1e-6


def cloglog(risks: Floats) -> Floats:
    return np.log(-np.log1p(-risks.clip(SUREST, 1 - SUREST)))


def inverse_cloglog(x: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(x, 10)))


@dataclass(frozen=True)
class _Fit:
    """Of cloglog(incidence) = offset + theta @ terms. `influence` is terms by rows.

    `information` is about each term but the first, which is constant.
    """

    theta: Floats
    influence: Floats
    information: Floats


def slope(status: Status, risks: Floats, clusters: Clusters) -> Estimate:
    """Below 1, the risks are too extreme."""
    slopes = linearised_slope(status, risks)
    estimate = clusters.linear(slopes)
    if slopes is None or not clusters.is_cross_validated:
        return estimate
    # A weak model's held-out slope falls short of the saved one's, in proportion to its variance.
    return Estimate.spanning(*estimate.numbers, estimate.high + 2 * clusters.spread(slopes)[0])


def linearised_slope(status: Status, risks: Floats) -> Linearised | None:
    if not _has_contrast(status):
        return None
    slopes, influences = [], []
    for x in cloglog(risks):
        if (deviation := x.std()) < 1e-9:
            return None
        fit = _regress(status, np.array([np.ones(len(x)), (x - x.mean()) / deviation]), x, 0)
        if not fit.information[0, 0] > MIN_INFORMATION:
            return None
        slopes.append(1 + fit.theta[1] / deviation)
        influences.append(fit.influence[1] / deviation)
    return Linearised(np.array(slopes), np.array(influences))


def fit_line(status: Status, x: Floats, *, has_slope: bool = False) -> tuple[float, float]:
    """a and b in cloglog(risk) = a + b x. Unless it `has_slope`, b is 1."""
    terms = np.array([np.ones(len(x)), x])
    if has_slope and x.std() > 1e-9:
        fit = _regress(status, terms, x, 0)
        if not fit.information[0, 0] > MIN_INFORMATION * x.var():
            fit = _regress(status, terms, x, CURVE_PRECISION)
        return float(fit.theta[0]), float(1 + fit.theta[1])
    if status.is_competing.any():
        # Least squares would leave the mean risk off wherever the slope is wrong.
        target = min(status.incidence.value, 1 - SUREST)
        ends = -x.max() - 50, -x.min() + 5
        return brentq(lambda a: inverse_cloglog(a + x).mean() - target, *ends), 1.0
    return float(_regress(status, terms[:1], x, 0).theta[0]), 1.0


def smooth_curve(status: Status, risks: Floats, clusters: Clusters, seed: int) -> Curve | None:
    """On a restricted cubic spline. It starts and ends at round risks, which are nobody's."""
    if not _has_contrast(status):
        return None
    x, n_points = cloglog(risks), min(calibration.MAX_POINTS, risks.shape[1])
    points = np.quantile(x, (np.arange(n_points) + 0.5) / n_points, method="inverted_cdf")
    knots = np.unique(np.quantile(points, KNOTS).round(3))
    fits = [_regress(status, spline_terms(own, knots), own, CURVE_PRECISION) for own in x]
    sums = [clusters.sums(fit.influence) for fit in fits]
    covariance = clusters.widening**2 * np.mean([own @ own.T for own in sums], axis=0)
    ends = inverse_cloglog(points[[0, -1]])
    lowest, highest = coarse(ends, ends)
    grid = np.linspace(lowest, highest, calibration.N_GRID_POINTS)
    theta = np.mean([fit.theta for fit in fits], axis=0)
    return drawn_curve(theta, covariance, knots, points, grid, (cloglog, inverse_cloglog), seed)


def _has_contrast(status: Status) -> bool:
    return status.is_supported and 0 < status.incidence.value < 1 - 1e-9


def _regress(status: Status, terms: Floats, offset: Floats, precision: float) -> _Fit:
    regress = _on_pseudo_values if status.is_competing.any() else _by_cox
    return regress(status, terms, offset, precision)


def _by_cox(status: Status, terms: Floats, offset: Floats, precision: float) -> _Fit:
    """The intercept is the log of the baseline's cumulative hazard at the horizon."""
    time, columns = status.table.follow_up.time, terms[1:]
    fit = fit_cox(columns.T, time, status.is_case, penalty=precision, offset=offset)
    influence = np.linalg.pinv(fit.information, hermitian=True) @ fit.score_residuals().T

    sets, scores = RiskSets(time, status.is_case), offset + fit.coefficients @ columns
    hazards = np.exp(np.maximum(scores - scores.max(), -300))[sets.order]
    jumps = 1 / sets.totals(hazards)
    on_baseline = np.empty(len(time))
    on_baseline[sets.order] = -hazards * sets.exposures(jumps**2)
    on_baseline[sets.order[sets.events]] += jumps
    on_baseline -= sets.totals(columns[:, sets.order] * hazards) @ jumps**2 @ influence
    theta = np.append(np.log(jumps.sum()) - scores.max(), fit.coefficients)
    return _Fit(theta, np.vstack([on_baseline / jumps.sum(), influence]), fit.information)


def _on_pseudo_values(status: Status, terms: Floats, offset: Floats, precision: float) -> _Fit:
    y, share = status.pseudo_values, status.incidence.values
    # Squared errors are about this much smaller than a log likelihood.
    unit = float(share[0] * (1 - share[0]))
    prior = np.diag(np.append(0, np.full(len(terms) - 1, precision)))

    def loss(theta: Floats) -> float:
        errors = y - inverse_cloglog(offset + theta @ terms)
        return float(errors @ errors / unit + theta @ prior @ theta)

    # From the same risk for all, which is never on a flat part of the link.
    theta = np.linalg.lstsq(terms.T, cloglog(share) - offset)[0]
    current = loss(theta)
    for _ in range(100):
        eta = np.minimum(offset + theta @ terms, 10)
        slopes, errors = terms * np.exp(eta - np.exp(eta)), y - inverse_cloglog(eta)
        information = slopes @ slopes.T / unit + prior
        bread = np.linalg.pinv(information, hermitian=True)
        gradient = slopes @ errors / unit - prior @ theta
        step = bread @ gradient
        if step @ gradient < 1e-10 * (1 + current):
            break
        while (tried := loss(theta + step)) > current:
            step /= 2
        theta, current = theta + step, tried
    moves = bread @ slopes / unit
    # As the jackknife does, allow for each row's pull on its own fit.
    leverages = np.minimum((moves * slopes).sum(axis=0), 0.9)
    known = np.outer(information[0, 1:], information[0, 1:]) / max(information[0, 0], 1e-300)
    return _Fit(theta, moves * errors / (1 - leverages), information[1:, 1:] - known)
