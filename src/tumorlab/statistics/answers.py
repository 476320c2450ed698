"""What a classifier said of patients that it had not seen."""

from dataclasses import dataclass

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Answers:
    """`probabilities` are repeats by rows by classes; the next three are repeats by rows.

    `cutoffs` holds the cut-off of the fold that scored the row, or NaN with several classes.
    """

    probabilities: Floats
    predicted: Ints
    decided: Ints
    cutoffs: Floats
    y: Ints
    groups: Ints

    @property
    def n_classes(self) -> int:
        return self.probabilities.shape[2]

    @property
    def reported_classes(self) -> range:
        """The positive class, or each of several in turn."""
        return range(1 if self.n_classes == 2 else 0, self.n_classes)

    def per_patient(self, patients: Ints) -> "Answers":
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
        cutoffs = self.cutoffs[:, order[starts]]
        is_positive = (probabilities[:, :, 1] >= cutoffs).astype(np.int64)
        predicted = is_positive if self.n_classes == 2 else probabilities.argmax(axis=2)
        return Answers(probabilities, predicted, predicted, cutoffs, y, self.groups[order[starts]])
