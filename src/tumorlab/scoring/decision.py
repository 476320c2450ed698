"""From scores to risks and a prediction, and to a decision that may be to refer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import override

import numpy as np

from tumorlab.errors import InputError
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.parallel import parallel_map
from tumorlab.runtime.tagged import Tagged
from tumorlab.scoring.base import Details, FittedStep, require, softmax

REFER = -1
# Past this, most of the sources' joint mass is contradictory.
MAX_CONFLICT = 0.5
BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class Predictions:
    """A model's output for some rows. `details` are further columns to show."""

    probabilities: Floats
    predicted: Ints
    decided: Ints
    cutoff: float | None
    details: Details

    def referring(self, rows: Mask) -> Predictions:
        return replace(self, decided=np.where(rows, REFER, self.decided))

    def unscored(self, rows: Mask) -> Predictions:
        """These rows have no risk and no prediction, and are referred."""
        return replace(
            self.referring(rows),
            probabilities=np.where(rows[:, None], np.nan, self.probabilities),
            predicted=np.where(rows, REFER, self.predicted),
        )

    def only(self, rows: Ints) -> Predictions:
        by_row = self.probabilities[rows], self.predicted[rows], self.decided[rows]
        return Predictions(*by_row, self.cutoff, {})


@dataclass(frozen=True)
class Rule(Tagged, ABC):
    """From a fitted step's scores to risks, and from risks to what is done."""

    default_kind = "classes"

    cutoff: float | None

    @property
    @abstractmethod
    def n_scores(self) -> int: ...

    @abstractmethod
    def probabilities(self, scores: Floats) -> Floats: ...

    @abstractmethod
    def predict(self, probabilities: Floats) -> Ints: ...

    @abstractmethod
    def decide(self, probabilities: Floats) -> Ints:
        """The prediction, or REFER."""

    @abstractmethod
    def log_odds(self, scores: Floats, predicted: Ints) -> Floats:
        """The one number of each row that an explanation is about."""

    @property
    def refers(self) -> bool:
        """Whether it refers a case for its risk alone."""
        return False

    def of_risks(self, risks: Floats) -> Predictions:
        return Predictions(risks, self.predict(risks), self.decide(risks), self.cutoff, {})

    def apply(self, scorer: FittedStep, X: Floats, labels: Sequence[str] = ()) -> Predictions:
        """`labels` name the details. A row is also referred if it has no usable value at all, or
        if its sources of evidence are in high conflict.
        """
        size = max(64, BLOCK_CELLS // X.shape[1])

        def score(start: int) -> Details:
            scores, details = scorer.detailed(X[start : start + size])
            # Rounded below BLAS's last digits, which vary with the size of a batch.
            return {"p": self.probabilities(scores).round(12)} | details

        blocks = parallel_map(score, range(0, len(X), size))
        details = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        risks = details.pop("p")
        if np.isnan(risks).any():
            raise InputError(
                "The model's numbers overflow, so it is damaged. Copy it again, or retrain.",
                "model",
            )
        is_unclear = np.isnan(X).all(axis=1) | (details.get("conflict", 0) > MAX_CONFLICT)
        decided = np.where(is_unclear, REFER, self.decide(risks))
        columns: Details = {}
        for name, values in details.items():
            names = [name] if values.ndim == 1 else [f"{name}_{label}" for label in labels]
            columns |= dict(zip(names, np.atleast_2d(values.round(12).T), strict=False))
        return Predictions(risks, self.predict(risks), decided, self.cutoff, columns)


@dataclass(frozen=True)
class DecisionRule(Rule, kind="classes"):
    """With two classes, class 1 is the positive one, predicted when its risk >= `cutoff`.

    A class is plausible for a row when its probability reaches its conformal threshold. These
    leave out the true class at most as often as `miss_rates` says, whatever the cut-off. A rule
    that was not fitted to patients has no thresholds, and promises no miss rate.
    """

    conformal_thresholds: tuple[float, ...] = field(metadata={"key": "floors"})
    miss_rates: tuple[float, ...]

    def __post_init__(self) -> None:
        require(len(self.conformal_thresholds) in (0, self.n_scores) and self.n_scores > 1, "rule")
        require((self.cutoff is None) == (self.n_scores > 2), "cut-off")

    @property
    @override
    def refers(self) -> bool:
        return bool(self.conformal_thresholds)

    @property
    @override
    def n_scores(self) -> int:
        return len(self.miss_rates)

    @override
    def probabilities(self, scores: Floats) -> Floats:
        return softmax(scores)

    @override
    def predict(self, probabilities: Floats) -> Ints:
        if self.cutoff is None:
            return probabilities.argmax(axis=1)
        return (probabilities[:, 1] >= self.cutoff).astype(np.int64)

    @override
    def decide(self, probabilities: Floats) -> Ints:
        """The predicted class where it alone is plausible."""
        predicted = self.predict(probabilities)
        if not self.refers:
            return predicted
        plausible = probabilities >= self.conformal_thresholds
        alone = (plausible.sum(axis=1) == 1) & plausible[np.arange(len(predicted)), predicted]
        return np.where(alone, predicted, REFER)

    @override
    def log_odds(self, scores: Floats, predicted: Ints) -> Floats:
        """Those of the positive class, or of the predicted one among several."""
        about = predicted if self.cutoff is None else np.ones_like(predicted)
        is_own = np.arange(self.n_scores) == about[:, None]
        return scores[is_own] - np.logaddexp.reduce(np.where(is_own, -np.inf, scores), axis=1)
