"""From probabilities to a predicted class, and to a decision that may be to refer."""

from dataclasses import dataclass

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import softmax

REFER = -1


def to_probabilities(scores: Floats) -> Floats:
    """Rounded below BLAS's last digits, which vary with the size of a batch."""
    return softmax(scores).round(12)


@dataclass(frozen=True)
class DecisionRule:
    """With two classes, class 1 is the positive one, predicted when its risk >= `cutoff`.

    A class is plausible for a row when its probability reaches its entry in `floors`. The floors
    leave out the true class at most as often as `miss_rates` says.
    """

    cutoff: float | None
    floors: tuple[float, ...]
    miss_rates: tuple[float, ...]

    def predict(self, probabilities: Floats) -> Ints:
        if self.cutoff is None:
            return probabilities.argmax(axis=1)
        return (probabilities[:, 1] >= self.cutoff).astype(np.int64)

    def decide(self, probabilities: Floats) -> Ints:
        """The predicted class where it alone is plausible, and REFER elsewhere."""
        predicted = self.predict(probabilities)
        plausible = probabilities >= self.floors
        alone = (plausible.sum(axis=1) == 1) & plausible[np.arange(len(predicted)), predicted]
        return np.where(alone, predicted, REFER)
