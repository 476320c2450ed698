"""A blend's weights as a posterior mean, among whose hypotheses is that nothing predicts.

A few dozen held-out rows cannot choose between blends, or between slopes, but they can weigh them.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from tumorlab.resampling.calibration import row_weights
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.compose import evidence

SLOPES = np.geomspace(0.25, 6, 25)
CHANCE_OF_NO_SIGNAL = 0.6
# Each of two rows helps to predict the other, so a held-out likelihood counts their likeness twice.
TRUST = 0.5


def slope_prior(spread: float, centre: float = 1.0) -> Floats:
    """The chances of `SLOPES`: Student's t with three degrees of freedom, on their logarithms."""
    density = (1 + (np.log(SLOPES / centre) / spread) ** 2 / 3) ** -2
    return density / density.sum()


def expected_weights(scores: list[Floats], truth: Dataset, blends: Floats, prior: Floats) -> Floats:
    """`blends` has a row of weights for each hypothesis, and `prior` its chance at each slope."""
    shares = (truth.class_counts()[:, None] + 1e-9) / len(truth)
    members = np.array([evidence(own, 0.5 / len(truth)).T - np.log(shares) for own in scores])

    def gains(weights: Floats) -> Floats:
        """In log likelihood over the classes' shares, at each slope."""
        risks = shares * softmax(np.multiply.outer(SLOPES, np.tensordot(weights, members, 1)), 1)
        for _ in range(2):
            # Scale the odds towards those at which the mean risks are the shares.
            risks /= risks.sum(axis=1, keepdims=True)
            risks *= shares / (risks.mean(axis=2, keepdims=True) + 1e-12)
        own = risks[:, truth.y, np.arange(len(truth))] / risks.sum(axis=1)
        return np.log(own / shares[truth.y, 0] + 1e-30).sum(axis=1)

    trust = TRUST * row_weights(truth.groups).mean()
    logs = np.log((1 - CHANCE_OF_NO_SIGNAL) * prior) + trust * np.array([*map(gains, blends)])
    posterior = np.exp(logs - np.logaddexp(logsumexp(logs), np.log(CHANCE_OF_NO_SIGNAL)))
    return posterior @ SLOPES @ blends
