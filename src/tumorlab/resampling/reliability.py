"""How far each source of evidence can be trusted, from its held-out probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from tumorlab.resampling.calibration import row_weights
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.evidence import pooled

# How far a reliability may stray from the source's accuracy without evidence.
SPREAD = 0.2


def fit_reliabilities(probabilities: Sequence[Floats], y: Ints, groups: Ints) -> Floats:
    """Each starts at its source's accuracy, and moves to where the pooled risks are likeliest.

    Dempster's rule assumes independent sources, so two that say the same are discounted further.
    """
    accuracies = np.array([(p.argmax(axis=1) == y).mean() for p in probabilities])
    weights = row_weights(groups)

    def loss(reliabilities: Floats) -> float:
        likelihoods = pooled(probabilities, reliabilities).probabilities[np.arange(len(y)), y]
        return (((reliabilities - accuracies) / SPREAD) ** 2).sum() / 2 - weights @ np.log(
            likelihoods
        )

    # n rows cannot show that a source errs far less than once in n.
    low, high = 0.01, 1 - 1 / (len(y) + 2)
    return minimize(loss, accuracies.clip(low, high), bounds=[(low, high)] * len(accuracies)).x
