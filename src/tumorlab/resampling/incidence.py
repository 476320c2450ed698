"""Judging and blending held-out risks of an event over time, with weights that undo censoring."""

from dataclasses import replace
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit, logit

from tumorlab.resampling.calibration import MIN_WEIGHT, row_weights
from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.combining import Combination
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import EVENT, FollowUp
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.incidence import IncidenceBlend

# The members set the level from their own likelihoods, and the blend barely moves it.
LEVEL_SPREAD = 0.1
# Hundreds of candidates are judged against one truth.
_states: WeakKeyDictionary[Dataset, tuple[Floats, Floats]] = WeakKeyDictionary()


def _weighted_states(truth: Dataset) -> tuple[Floats, Floats]:
    """Rows by times: the weight of each known state, and that weight again where it is a case."""
    if (found := _states.get(truth)) is None:
        follow_up = FollowUp.of(truth.y_extra)
        weights = LifeTable(follow_up).censoring_weights(truth.times) / len(truth.times)
        is_case = (follow_up.time[:, None] <= truth.times) & (follow_up.cause == EVENT)[:, None]
        found = _states[truth] = weights, weights * is_case
    return found


def _reach(truth: Dataset) -> float:
    """n rows cannot show that a risk is far below 1 / n."""
    return float(np.log(2 * len(truth)))


def incidence_losses(scores: Floats, truth: Dataset) -> Floats:
    """Each row's censoring-weighted log loss, averaged over the times."""
    weights, cases = _weighted_states(truth)
    held = np.clip(scores, -_reach(truth), _reach(truth))
    misses = np.einsum("ij,ij->i", weights, np.log1p(np.exp(held)))
    return misses - np.einsum("ij,ij->i", cases, held)


def calibrate_incidence(scores: list[Floats], truth: Dataset) -> Combination:
    """A slope and a level on the log odds of one member."""
    return _blend(scores, truth, share_spread=1.0, slope_spread=0.3)


def blend_incidence(scores: list[Floats], truth: Dataset) -> Combination:
    """Weights that start equal, and move only as far as the events justify."""
    return _blend(scores, truth, share_spread=0.2, slope_spread=0.12)


def _blend(
    scores: list[Floats], truth: Dataset, *, share_spread: float, slope_spread: float
) -> Combination:
    """The priors are those of `fit_blend`. Each time's scores turn about its mean risk."""
    weights, cases = (
        each.ravel() * row_weights(truth.groups).mean() for each in _weighted_states(truth)
    )
    n_members, reach = len(scores), _reach(truth)
    design = np.ones((n_members + 1, *scores[0].shape))
    members = np.clip(scores, -reach, reach, out=design[:-1])
    centre = logit(np.mean([expit(member).mean(axis=0) for member in members], axis=0))
    members -= centre
    flat, offset = design.reshape(len(design), -1), np.tile(centre, len(truth))
    prior = np.append(np.full(n_members, 1 / n_members), 0.0)
    precision = np.eye(n_members + 1) / LEVEL_SPREAD**2
    off_share = np.eye(n_members) - 1 / n_members
    precision[:-1, :-1] = off_share / share_spread**2 + 1 / slope_spread**2

    def objective(theta: Floats) -> tuple[float, Floats, Floats]:
        odds = np.exp(logs := np.minimum(offset + theta @ flat, 100))
        risks, pull = odds / (1 + odds), precision @ (theta - prior)
        loss = weights @ np.log1p(odds) - cases @ logs + pull @ (theta - prior) / 2
        return float(loss), flat @ (weights * risks - cases) + pull, risks

    theta, lowest = prior, np.append(np.full(n_members, MIN_WEIGHT), -np.inf)
    loss, gradient, risks = objective(theta)
    for _ in range(50):
        hessian = (flat * (weights * risks * (1 - risks))) @ flat.T + precision
        free, step = (theta > lowest) | (gradient < 0), np.zeros_like(theta)
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        if step @ gradient < 1e-6:
            break
        trials = (np.maximum(theta - step / 2**halvings, lowest) for halvings in range(20))
        better = next(((t, at) for t in trials if (at := objective(t))[0] < loss), None)
        if better is None:
            break
        theta, (loss, gradient, risks) = better
    is_kept = (theta[:-1] > MIN_WEIGHT) | (theta[:-1] == theta[:-1].max())
    kept = theta[:-1][is_kept]
    fitted = IncidenceBlend((), kept, theta[-1] + (1 - kept.sum()) * centre, reach)
    held_out = fitted.combine(list(compress(scores, is_kept)))
    return Combination(theta[:-1] * is_kept, held_out, lambda parts: replace(fitted, parts=parts))
