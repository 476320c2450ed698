"""From probabilities to a predicted class, and to a decision that may be to refer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tumorlab.errors import InputError
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.base import Details, FittedStep, softmax

REFER = -1
# Past this, most of the sources' joint mass is contradictory.
MAX_CONFLICT = 0.5
BLOCK_CELLS = 2**18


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


@dataclass(frozen=True)
class Predictions:
    """A classifier's answers for some rows. `details` are further columns for the output."""

    probabilities: Floats
    predicted: Ints
    decided: Ints
    details: Details

    def referring(self, rows: Mask) -> Predictions:
        return replace(self, decided=np.where(rows, REFER, self.decided))


def judge(
    scorer: FittedStep, rule: DecisionRule, X: Floats, classes: Sequence[str] = ()
) -> Predictions:
    """`classes` name the details. A row is also referred if it has no usable value at all, or if
    its sources of evidence are in high conflict.
    """
    size = max(64, BLOCK_CELLS // X.shape[1])

    def score(start: int) -> Details:
        scores, details = scorer.detailed(X[start : start + size])
        return {"p": to_probabilities(scores)} | details

    blocks = parallel_map(score, range(0, len(X), size))
    details = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    probabilities = details.pop("p")
    if np.isnan(probabilities).any():
        raise InputError(
            "The model's numbers overflow, so it is damaged. Copy it again, or retrain."
        )
    is_unclear = np.isnan(X).all(axis=1) | (details.get("conflict", 0) > MAX_CONFLICT)
    decided = np.where(is_unclear, REFER, rule.decide(probabilities))
    columns: Details = {}
    for name, values in details.items():
        names = [name] if values.ndim == 1 else [f"{name}_{label}" for label in classes]
        columns |= dict(zip(names, np.atleast_2d(values.round(12).T), strict=False))
    return Predictions(probabilities, rule.predict(probabilities), decided, columns)
