"""Making skewed markers symmetric, as a statistician would with a logarithm."""

from itertools import product
from typing import override

import numpy as np

from tumorlab.estimators.base import Transformer
from tumorlab.io.disclosure import coarse, coarse_quantiles, moments, step_beyond
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, asinh, spread_evenly
from tumorlab.scoring.columns import AsinhScale

STRAIGHT = 1e-3
GAINS = (0.5, 1.5, 5.0, 15.0, 50.0)
MAX_SEEN_CELLS = 100_000
MAX_DEVIATIONS = 4.0
ENOUGH_FOR_A_SPREAD = 200
# The limit of a tamed column: where a normal one has 2.3 standard deviations.
TAMED = 1.8


class Unskewer(Transformer):
    """Bend each standardised column towards a normal shape, and rein in its outliers.

    The bend is an inverse hyperbolic sine, anchored just past the end opposite the column's long
    tail, or at its median. A column is bent only where that clearly lowers its skewness and
    kurtosis.

    Attributes
    ----------
    scorer_ : AsinhScale
        Each column's bend, limits, centre and scale.
    """

    supervised = False

    @override
    def fit_step(self, dataset: Dataset) -> AsinhScale:
        n_seen = np.clip(MAX_SEEN_CELLS // max(dataset.X.shape[1], 1), 300, 2000)
        X = dataset.X[spread_evenly(len(dataset), n_seen)]
        ordered = np.sort(X, axis=0)
        can_bend = (np.diff(ordered, axis=0) > 0).sum(axis=0) > 2
        # An anchor goes into the model file, so it is no patient's value.
        [middle] = coarse_quantiles(ordered, (0.5,))
        end = np.where(_skewness_and_kurtosis(X)[0] > 0, ordered[0], ordered[-1])
        end = step_beyond(end, (end - ordered[len(X) // 2]) / 8)
        anchor, gain = middle.copy(), np.full(X.shape[1], STRAIGHT)
        # A sample of this size from a normal distribution strays about this far.
        best_score = _non_normality(X) - 12 / len(X)
        for tried_anchor, tried_gain in [*product([end], GAINS), *product([middle], GAINS[:3])]:
            score = _non_normality(asinh((X - tried_anchor) * tried_gain))
            is_better = can_bend & (score < best_score)
            anchor[is_better], gain[is_better] = tried_anchor[is_better], tried_gain
            best_score = np.where(is_better, score - 0.01, best_score)
        bent = asinh((X - anchor) * gain)
        centre, deviation = moments(bent)
        deviation = np.where(can_bend & (deviation > 0), deviation, gain)
        reach = MAX_DEVIATIONS * deviation
        return AsinhScale(anchor, gain, centre - reach, centre + reach, centre, deviation)


class Tamer(Transformer):
    """Draw in both tails of every column, so that no few patients make a column look relevant.

    It is much as if the columns were ranked. Nothing is searched, so it suits thousands of them.

    Attributes
    ----------
    scorer_ : AsinhScale
        Each column's median and spread, as its anchor and gain.
    """

    supervised = False

    @override
    def fit_step(self, dataset: Dataset) -> AsinhScale:
        X = dataset.X[spread_evenly(len(dataset), ENOUGH_FOR_A_SPREAD)]
        [middle] = coarse_quantiles(np.sort(X, axis=0), (0.5,))
        spread = np.abs(X - middle).mean(axis=0)
        gain, ones = 1 / np.where(spread > 1e-6, coarse(spread, spread), 1), np.ones(len(middle))
        return AsinhScale(middle, gain, -TAMED * ones, TAMED * ones, 0 * ones, ones)


def _skewness_and_kurtosis(X: Floats) -> tuple[Floats, Floats]:
    """Of each column. The kurtosis is the excess over a normal distribution's."""
    centred = X - X.mean(axis=0)
    squares = centred * centred
    variance = squares.mean(axis=0) + 1e-30
    third, fourth = (np.einsum("ij,ij->j", squares, other) / len(X) for other in (centred, squares))
    return third / variance**1.5, fourth / variance**2 - 3


def _non_normality(X: Floats) -> Floats:
    skewness, kurtosis = _skewness_and_kurtosis(X)
    return skewness**2 + np.maximum(kurtosis, 0) ** 2 / 4
