"""Whether predicted risks come true: intercept, slope, and a smooth curve.

Intervals use a sandwich covariance with a patient as one unit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.influence import Linearised
from tumorlab.statistics.intervals import UNDEFINED, Estimate, Scale

SUREST = 1e-9
# The curve is held gently to the diagonal, which keeps it finite when the classes separate.
CURVE_PRECISION = 0.1
EVENTS_FOR_FOUR_KNOTS = 100
N_DRAWN_CURVES = 400
MAX_POINTS = 1000
N_GRID_POINTS = 61


@dataclass(frozen=True)
class Risks:
    """Each row's risk of one class. A row that was scored in several repeats recurs.

    `widening` multiplies every standard error.
    """

    risks: Floats
    is_case: Mask
    groups: Ints
    weights: Floats
    widening: float = 1.0

    @property
    def log_odds(self) -> Floats:
        return logit(self.risks.clip(SUREST, 1 - SUREST))

    def only(self, rows: Mask) -> Risks:
        by_row = self.risks[rows], self.is_case[rows], self.groups[rows], self.weights[rows]
        return Risks(*by_row, self.widening)

    def rows_at(self, shares: Floats) -> Ints:
        """The rows at these quantiles of the weighted risks."""
        order = np.argsort(self.risks, kind="stable")
        mass = np.cumsum(self.weights[order])
        return order[np.searchsorted(mass, shares * mass[-1])]

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    def regress(self, design: Floats, precision: float = 1e-9) -> tuple[Floats, Floats]:
        """The coefficients, and their covariance, in logit P(case) = log odds + terms.

        `design` is terms by rows.
        """
        theta, bread, by_row = self.fit(design, precision)
        scores = np.array([np.bincount(self.groups, term) for term in by_row])
        meat = scores @ scores.T + precision * np.eye(len(design))
        return theta, self.widening**2 * bread @ meat @ bread

    def fit(self, design: Floats, precision: float = 1e-9) -> tuple[Floats, Floats, Floats]:
        """The coefficients, the inverse of their information, and the scores as terms by rows."""
        offset, y, w = self.log_odds, self.is_case, self.weights
        prior = precision * np.eye(len(design))

        def loss(theta: Floats) -> float:
            eta = offset + theta @ design
            return float(w @ np.logaddexp(0, np.where(y, -eta, eta)) + theta @ prior @ theta / 2)

        theta = np.zeros(len(design))
        current = loss(theta)
        for _ in range(100):
            p = expit(offset + theta @ design)
            hessian = design * (w * p * (1 - p)) @ design.T + prior
            gradient = design @ (w * (y - p)) - prior @ theta
            step = np.linalg.solve(hessian, gradient)
            if step @ gradient < 1e-13 * (1 + current):
                break
            while (tried := loss(theta + step)) > current:
                step /= 2
            theta, current = theta + step, tried
        return theta, np.linalg.inv(hessian), design * (w * (y - p))

    @property
    def has_slope(self) -> bool:
        """The slope is infinite where no case's risk lies among the controls'."""
        cases, controls = self.risks[self.is_case], self.risks[~self.is_case]
        if not len(cases) or not len(controls):
            return False
        return bool(cases.min() < controls.max() and controls.min() < cases.max())


def intercept(risks: Risks) -> Estimate:
    """With the slope held at 1. Below zero, the risks are too high."""
    if risks.is_case.all() or not risks.is_case.any():
        return UNDEFINED
    theta, covariance = risks.regress(np.ones((1, len(risks.risks))))
    return Estimate.normal(theta[0], covariance[0, 0])


def line(risks: Risks) -> tuple[Estimate, Estimate]:
    """The intercept and slope, fitted together. Below a slope of 1, the risks are too extreme."""
    if not risks.has_slope:
        return UNDEFINED, UNDEFINED
    theta, covariance = risks.regress(np.array([np.ones(len(risks.risks)), risks.log_odds]))
    return (
        Estimate.normal(theta[0], covariance[0, 0]),
        Estimate.normal(1 + theta[1], covariance[1, 1]),
    )


def linearised_slope(risks: Risks, n_repeats: int) -> Linearised | None:
    if not risks.only(risks.weights > 0).has_slope:
        return None
    theta, bread, scores = risks.fit(np.array([np.ones(len(risks.risks)), risks.log_odds]))
    influence = n_repeats * (bread[1] @ scores).reshape(n_repeats, -1)
    return Linearised(np.full(n_repeats, 1 + theta[1]), influence)


def observed_over_expected(risks: Risks) -> Estimate:
    observed, expected = risks.weights * risks.is_case, risks.weights * risks.risks
    if not observed.any() or not expected.any():
        return UNDEFINED
    influence = np.bincount(risks.groups, observed / observed.sum() - expected / expected.sum())
    return Estimate.normal(
        np.log(observed.sum() / expected.sum()), risks.widening**2 * float(influence @ influence)
    ).map(np.exp)


@dataclass(frozen=True)
class Curve:
    """The observed share at each of `risks`, with its band, and how far it lies from them."""

    risks: Floats
    observed: Floats
    low: Floats
    high: Floats
    errors: dict[str, Estimate]
    n_knots: int


def smooth_curve(risks: Risks, seed: int) -> Curve:
    """Logistic regression on a restricted cubic spline of the log odds."""
    n_points = min(MAX_POINTS, len(risks.risks))
    points = risks.log_odds[risks.rows_at((np.arange(n_points) + 0.5) / n_points)]
    n_events = min(n_distinct(risks.groups[risks.is_case == k]) for k in (False, True))
    at = (0.05, 0.35, 0.65, 0.95) if n_events >= EVENTS_FOR_FOUR_KNOTS else (0.1, 0.5, 0.9)
    knots = np.unique(np.quantile(points, at).round(3))
    theta, covariance = risks.regress(spline_terms(risks.log_odds, knots), CURVE_PRECISION)
    grid = np.linspace(expit(points[0]), expit(points[-1]), N_GRID_POINTS)
    return drawn_curve(theta, covariance, knots, points, grid, (logit, expit), seed)


def drawn_curve(
    theta: Floats,
    covariance: Floats,
    knots: Floats,
    points: Floats,
    grid: Floats,
    scale: Scale,
    seed: int,
) -> Curve:
    """From a spline that is added to the risks on a `scale`. `points` are their quantiles on it."""
    link, inverse = scale
    drawn = np.random.default_rng(seed).multivariate_normal(
        theta, covariance, N_DRAWN_CURVES, check_valid="ignore", method="eigh"
    )

    def curves(x: Floats) -> Floats:
        return inverse(x + np.vstack([theta, drawn]) @ spline_terms(x, knots))

    gaps = np.abs(curves(points) - inverse(points))
    e50, e90, emax = np.quantile(gaps, [0.5, 0.9, 1], axis=1)
    errors = {"ici": gaps.mean(axis=1), "e50": e50, "e90": e90, "emax": emax}
    on_grid = curves(link(grid))
    return Curve(
        grid,
        on_grid[0],
        np.quantile(on_grid[1:], 0.025, axis=0),
        np.quantile(on_grid[1:], 0.975, axis=0),
        # Noise only adds to a gap, so the drawn gaps' own quantiles can all lie above it.
        {name: Estimate.normal(e[0], e[1:].var()).clipped(0, 1) for name, e in errors.items()},
        len(knots),
    )


def spline_terms(x: Floats, knots: Floats) -> Floats:
    """Terms by rows, of a cubic spline that is straight beyond its outer knots."""
    terms = [np.ones(len(x)), x]
    if len(knots) > 2:
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        terms += list((bends[:-1] - bends[-1]) / (knots[-1] - knots[0]))
    return np.array(terms)
