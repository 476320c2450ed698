"""Weights and intercepts that turn held-out scores into calibrated probabilities."""

import math

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import log_softmax
from tumorlab.scoring.compose import Blend, evidence

# A weight stays above zero, so that calibration never reverses or erases a ranking.
MIN_WEIGHT = 1e-3


def row_weights(groups: Ints) -> Floats:
    """How much each row tells, if a group's rows correlate by a half: 1 for a row on its own."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 2 / (1 + sizes[codes])


def log_losses(scores: Floats, y: Ints) -> Floats:
    return -log_softmax(scores)[np.arange(len(y)), y]


def fit_blend(
    scores: list[Floats],
    y: Ints,
    groups: Ints,
    *,
    start: Floats | None = None,
    share_spread: float = 1.0,
    slope_spread: float = 2.0,
    level_spread: float = math.inf,
) -> Blend:
    """A `Blend` without its members: a weight for each one's held-out scores, and a bias.

    Normal priors keep few events from overfitting it. The weights are held near the proportions
    of `start` (equal by default) with standard deviation `share_spread`, and their sum, which is
    the calibration slope, near that of `start` with `slope_spread`. A finite `level_spread` also
    holds a row with no evidence near the classes' shares; otherwise the bias is free.
    """
    n_members, n_classes = len(scores), scores[0].shape[1]
    start = np.full(n_members, 1 / n_members) if start is None else start
    design = np.empty((n_members + n_classes - 1, n_classes, len(y)))
    # n rows cannot show that a risk is far below 1 / n.
    floor = 0.5 / len(y)
    design[:n_members] = [evidence(member, floor).T for member in scores]
    design[n_members:] = np.eye(n_classes)[1:, :, None]
    off_share = np.eye(n_members) - start[:, None] / start.sum()
    precision = np.eye(len(design)) * 1e-6
    precision[:n_members, :n_members] += off_share.T @ off_share / share_spread**2
    precision[:n_members, :n_members] += 1 / slope_spread**2
    log_odds = np.log(np.bincount(y, minlength=n_classes) + 0.5)
    levels = np.column_stack(
        [np.outer(log_odds[1:] - log_odds[0], start > 0), np.eye(n_classes - 1)]
    )
    precision += levels.T @ levels / level_spread**2
    prior = np.concatenate([start, np.zeros(n_classes - 1)])
    lowest = np.concatenate([np.full(n_members, MIN_WEIGHT), np.full(n_classes - 1, -np.inf)])
    fitted = _newton(design, y, float(row_weights(groups).mean()), prior, precision, lowest)
    return Blend((), fitted[:n_members], np.append(0.0, fitted[n_members:]), floor)


def _newton(
    design: Floats, y: Ints, weight: float, prior: Floats, precision: Floats, lowest: Floats
) -> Floats:
    """Projected Newton steps on the penalised likelihood of softmax(design @ theta)."""
    flat = design.reshape(len(design), -1)
    observed = design[:, y, np.arange(len(y))].sum(axis=1)

    def objective(theta: Floats) -> tuple[float, Floats]:
        log_p = log_softmax((theta @ flat).reshape(-1, len(y)).T).T
        penalty = (theta - prior) @ precision @ (theta - prior) / 2
        return float(penalty - weight * log_p[y, np.arange(len(y))].sum()), np.exp(log_p)

    theta = np.maximum(prior, lowest)
    loss, p = objective(theta)
    for _ in range(50):
        weighted = design * p
        means = weighted.sum(axis=1)
        gradient = weight * (means.sum(axis=1) - observed) + precision @ (theta - prior)
        hessian = weight * (weighted.reshape(flat.shape) @ flat.T - means @ means.T) + precision
        free = (theta > lowest) | (gradient < 0)
        step = np.zeros_like(theta)
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        if step @ gradient < 1e-12:
            break
        for halvings in range(30):
            tried = np.maximum(theta - step / 2**halvings, lowest)
            tried_loss, tried_p = objective(tried)
            if tried_loss < loss:
                break
        else:
            break
        theta, loss, p = tried, tried_loss, tried_p
    return theta
