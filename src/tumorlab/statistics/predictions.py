"""What a model said of patients that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.scoring.decision import REFER, Predictions
from tumorlab.statistics.weighting import overlap_weights


@dataclass(frozen=True, eq=False)
class CVPredictions:
    """`probabilities` are repeats by rows by classes; the next three are repeats by rows.

    `cutoffs` holds the cut-off of the fold that scored the row, or NaN with several classes.
    `n_folds` is set where the answers come from cross-validation, and not from one frozen model.
    With `batches`, rows are weighted so that each of `classes` has the same mix of batches, and
    are ranked only within their batch. `classes` is `y`, unless one is set against the rest.
    `y_extra` is as in a `Dataset`.
    """

    probabilities: Floats
    predicted: Ints
    decided: Ints
    cutoffs: Floats
    y: Ints
    groups: Ints
    n_folds: int | None = None
    batches: Ints | None = None
    classes: Ints | None = None
    y_extra: np.ndarray | None = None

    @classmethod
    def blank(
        cls, n_repeats: int, n_classes: int, y: Ints, groups: Ints, n_folds: int | None = None
    ) -> CVPredictions:
        shape = n_repeats, len(y)
        predicted, decided = np.zeros((2, *shape), np.int64)
        return cls(
            np.zeros((*shape, n_classes)), predicted, decided, np.zeros(shape), y, groups, n_folds
        )

    @classmethod
    def of(
        cls,
        truth: Dataset,
        parts: Sequence[tuple[int, Mask | slice, Predictions]],
        n_folds: int | None = None,
    ) -> CVPredictions:
        """Each part is a repeat, some of its rows, and what was predicted for them."""
        n_repeats, n_outputs = parts[-1][0] + 1, parts[0][2].probabilities.shape[1]
        whole = cls.blank(n_repeats, n_outputs, truth.y, truth.groups, n_folds)
        for repeat, rows, part in parts:
            whole.probabilities[repeat, rows] = part.probabilities
            whole.predicted[repeat, rows] = part.predicted
            whole.decided[repeat, rows] = part.decided
            whole.cutoffs[repeat, rows] = part.cutoff
        return replace(whole, y_extra=truth.y_extra)

    @property
    def n_classes(self) -> int:
        return self.probabilities.shape[2]

    @property
    def reported_classes(self) -> list[int]:
        """The positive class, or each of several that these rows hold."""
        return [1] if self.n_classes == 2 else np.flatnonzero(np.bincount(self.y)).tolist()

    @property
    def has_contrast(self) -> bool:
        """Whether there are two classes to tell apart."""
        return bool(np.count_nonzero(np.bincount(self.y)) > 1)

    @property
    def widening(self) -> float:
        """The factor by which cross-validation raises a standard error.

        The K folds share training rows, so their results correlate, by about 1 / K (Nadeau and
        Bengio 2003). Repeats use the same patients again, and earn no credit.
        """
        return 1.0 if self.n_folds is None else (1 + (self.n_folds - 1) / self.n_folds) ** 0.5

    @cached_property
    def weights(self) -> Floats:
        """They have a mean of 1 in each class, unless no batch holds every class."""
        if self.batches is None:
            return np.ones(len(self.y))
        return overlap_weights(self.y if self.classes is None else self.classes, self.batches)

    def weights_at(self, prevalence: float | None) -> Floats:
        if prevalence is None:
            return self.weights
        own = np.bincount(self.y, minlength=2)[self.y] / len(self.y)
        return self.weights * np.where(self.y == 1, prevalence, 1 - prevalence) / own

    @cached_property
    def strata(self) -> list[Ints]:
        """The rows of each batch that has a weight."""
        if self.batches is None:
            return [np.arange(len(self.y))]
        counted = np.unique(self.batches[self.weights > 0])
        return [np.flatnonzero(self.batches == batch) for batch in counted]

    def only(self, rows: np.ndarray) -> CVPredictions:
        return CVPredictions(
            self.probabilities[:, rows],
            self.predicted[:, rows],
            self.decided[:, rows],
            self.cutoffs[:, rows],
            self.y[rows],
            self.groups[rows],
            self.n_folds,
            None if self.batches is None else self.batches[rows],
            y_extra=None if self.y_extra is None else self.y_extra[rows],
        )

    def against_rest(self, k: int) -> CVPredictions:
        risks = self.probabilities[:, :, k]
        return replace(
            self,
            probabilities=np.stack([1 - risks, risks], axis=2),
            predicted=(self.predicted == k).astype(np.int64),
            decided=np.where(self.decided == REFER, REFER, self.decided == k),
            y=(self.y == k).astype(np.int64),
            classes=self.y,
        )

    def per_patient(self, patients: Ints) -> CVPredictions:
        """One answer for each patient: their mean risk, against their commonest class.

        Where patients have both positive and negative rows, such as lesions, the question is
        whether any is positive, and the answer is their highest risk. Nobody is referred.
        """
        order = np.argsort(patients, kind="stable")
        starts = np.flatnonzero(np.diff(patients[order], prepend=-1))
        counts = np.add.reduceat(np.eye(self.n_classes)[self.y[order]], starts)
        ordered = self.probabilities[:, order]
        if self.n_classes == 2 and (counts > 0).all(axis=1).any():
            y = (counts[:, 1] > 0).astype(np.int64)
            risk = np.maximum.reduceat(ordered[:, :, 1], starts, axis=1)
            probabilities = np.stack([1 - risk, risk], axis=2)
        else:
            y = counts.argmax(axis=1)
            probabilities = np.add.reduceat(ordered, starts, axis=1) / counts.sum(axis=1)[:, None]
        firsts = self.only(order[starts])
        is_positive = (probabilities[:, :, 1] >= firsts.cutoffs).astype(np.int64)
        predicted = is_positive if self.n_classes == 2 else probabilities.argmax(axis=2)
        return replace(
            firsts, probabilities=probabilities, predicted=predicted, decided=predicted, y=y
        )
