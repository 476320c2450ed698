"""Ways to join members into one calibrated classifier, from their held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from tumorlab.resampling.averaging import expected_weights, slope_prior
from tumorlab.resampling.calibration import MIN_WEIGHT, fit_blend
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.reliability import fit_reliabilities
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep, softmax
from tumorlab.scoring.compose import Blend, Mixture
from tumorlab.scoring.evidence import Evidence


@dataclass(frozen=True)
class Combination:
    """`assemble` takes the members that have a weight, once they are fitted on all rows."""

    weights: Floats
    held_out: Floats
    assemble: Callable[[tuple[FittedStep, ...]], FittedStep]


type Combiner = Callable[[list[Floats], Dataset], Combination]


def _blended(scores: list[Floats], fitted: Blend) -> Combination:
    """A member whose weight is at its floor is not worth fitting again, or scoring."""
    is_kept = (fitted.weights > MIN_WEIGHT) | (fitted.weights == fitted.weights.max())
    kept = replace(fitted, weights=fitted.weights[is_kept])
    held_out = kept.combine(list(compress(scores, is_kept)))
    return Combination(fitted.weights * is_kept, held_out, lambda parts: replace(kept, parts=parts))


def as_fitted(scores: list[Floats], truth: Dataset) -> Combination:
    """One member, whose risks stay as its likelihood left them."""
    return Combination(np.ones(1), scores[0], lambda parts: parts[0])


def calibrate(scores: list[Floats], truth: Dataset) -> Combination:
    """A slope and an intercept on the log probabilities of one member."""
    return _blended(scores, fit_blend(scores, truth.y, truth.groups, start=np.ones(1)))


def blend(scores: list[Floats], truth: Dataset) -> Combination:
    """Weights that start equal, and move only as far as the events justify."""
    found = fit_blend(scores, truth.y, truth.groups, share_spread=0.15, slope_spread=0.12).weights
    weights = expected_weights(scores, truth, found[None], slope_prior(0.1)[None])
    return _settled(scores, truth, weights)


def blend_wide(scores: list[Floats], truth: Dataset) -> Combination:
    """The blend is even, or as likely one member leads, and then its scale is hardly known."""
    even = np.full(len(scores), 1 / len(scores))
    led = np.vstack([lead * np.eye(len(scores)) + (1 - lead) * even for lead in (0.5, 0.9)])
    prior = np.vstack([slope_prior(0.2, centre=0.8), *[slope_prior(0.6) / len(led)] * len(led)]) / 2
    return _settled(scores, truth, expected_weights(scores, truth, np.vstack([even, led]), prior))


def _settled(scores: list[Floats], truth: Dataset, weights: Floats) -> Combination:
    """With a bias to suit. Only thousands of rows move these weights any further."""
    start, spreads = weights + 1e-9, {"share_spread": 0.02, "slope_spread": 0.02}
    return _blended(scores, fit_blend(scores, truth.y, truth.groups, start=start, **spreads))


def blend_sources(scores: list[Floats], truth: Dataset) -> Combination:
    """A blend of members that read different things, and so may add up to more than their mean.

    Image studies have few patients, whose held-out mean alone would move every risk by chance.
    """
    spreads = {"share_spread": 0.22, "slope_spread": 0.2, "level_spread": 0.3}
    return _blended(scores, fit_blend(scores, truth.y, truth.groups, start=None, **spreads))


def fuse(scores: list[Floats], truth: Dataset) -> Combination:
    """The fusion paper's weighted mean of probabilities, calibrated before and after.

    The weights maximise the held-out likelihood, by EM. Ten imagined patients hold them near an
    even split between the first two members, with a small share for a third.
    """
    members = [calibrate([member], truth) for member in scores]
    likelihoods = np.array(
        [softmax(member.held_out)[np.arange(len(truth)), truth.y] for member in members]
    )
    imagined = np.array([4.5, 4.5, 1.0])[: len(members)]
    weights = imagined / imagined.sum()
    for _ in range(100):
        credit = weights * (likelihoods / (weights @ likelihoods)).sum(axis=1) + imagined
        weights = credit / credit.sum()
    whole = calibrate([Mixture((), weights).combine([m.held_out for m in members])], truth)

    def assemble(fitted: tuple[FittedStep, ...]) -> FittedStep:
        return whole.assemble((Mixture(_each_calibrated(members, fitted), weights),))

    return Combination(weights, whole.held_out, assemble)


def dempster(scores: list[Floats], truth: Dataset) -> Combination:
    """Dempster's rule on the calibrated members, each discounted by its held-out reliability."""
    members = [calibrate([member], truth) for member in scores]
    calibrated = [member.held_out for member in members]
    rule = Evidence((), fit_reliabilities(list(map(softmax, calibrated)), truth.y, truth.groups))

    def assemble(fitted: tuple[FittedStep, ...]) -> FittedStep:
        return replace(rule, parts=_each_calibrated(members, fitted))

    return Combination(rule.weights, rule.combine(calibrated), assemble)


def _each_calibrated(
    members: list[Combination], fitted: tuple[FittedStep, ...]
) -> tuple[FittedStep, ...]:
    return tuple(member.assemble((one,)) for member, one in zip(members, fitted, strict=True))
