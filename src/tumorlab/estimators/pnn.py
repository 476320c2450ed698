"""The probabilistic neural network."""

import numpy as np

from tumorlab.estimators.base import Classifier
from tumorlab.estimators.parameters import POSITIVE
from tumorlab.estimators.spread import best_spread
from tumorlab.resampling.sample import Sample
from tumorlab.scoring.density import KernelDensity


class PNN(Classifier):
    """A probabilistic neural network: Bayes' rule on a kernel density for each class.

    A class's score is its prior times the mean of `exp(-ln2 * d**2 / spread**2)` over its rows.
    Scale the columns first.

    Parameters
    ----------
    spread : float or "auto", default="auto"
        The distance at which a row counts half. "auto" maximises the likelihood with each
        patient (the `groups` of `fit`) left out in turn.

    Attributes
    ----------
    spread_ : float
    """

    self_tuned = ("spread",)
    allowed = {"spread": POSITIVE}

    def __init__(self, *, spread: float | str = "auto") -> None:
        self.spread = spread

    def learn(self, sample: Sample) -> KernelDensity:
        self.spread_ = best_spread(sample)[0] if self.spread == "auto" else float(self.spread)
        points = sample.X[np.argsort(sample.y, kind="stable")]
        starts = np.append(0, sample.class_counts().cumsum())
        return KernelDensity(points, np.ones(len(points)), starts, self.spread_)
