"""Ways to join members into one calibrated classifier, from their held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tumorlab.resampling.calibration import fit_blend
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import Scorer
from tumorlab.scoring.compose import Blend


@dataclass(frozen=True)
class Combination:
    """`assemble` takes the members with a weight above zero, once they are fitted on all rows."""

    weights: Floats
    held_out: Floats
    assemble: Callable[[tuple[Scorer, ...]], Scorer]


Combiner = Callable[[list[Floats], Ints, Ints], Combination]


def blended(scores: list[Floats], weights: Floats, bias: Floats) -> Combination:
    return Combination(
        weights,
        Blend((), weights, bias).combine(scores),
        lambda members: Blend(members, weights[weights > 0], bias),
    )


def calibrate(scores: list[Floats], y: Ints, groups: Ints) -> Combination:
    """A slope and an intercept on the log probabilities of one member."""
    return blended(scores, *fit_blend(scores, y, groups, start=np.ones(1)))


def blend(scores: list[Floats], y: Ints, groups: Ints) -> Combination:
    """Weights that start equal, and move only as far as the events justify."""
    return blended(scores, *fit_blend(scores, y, groups, share_spread=0.15, slope_spread=0.3))
