"""Learning vector quantisation."""

from typing import Literal, override

import numpy as np

from tumorlab.estimators.base import Classifier, Seed, parameter, with_parameters
from tumorlab.options.allowed import COUNT, SHARE, OneOf
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import vector_kernel
from tumorlab.scoring.neighbours import Prototypes
from tumorlab.solvers.centres import class_means

N_EPOCHS = 30
MAX_STEPS = 300_000


@with_parameters
class LVQ(Classifier):
    """Learning vector quantisation.

    Prototypes move towards rows of their class and away from others. They start at each class's
    k-means centres, and the rate falls to zero over 30 epochs, or 300,000 rows.

    Parameters
    ----------
    n_prototypes : int, default=3
        The most prototypes for each class.
    rule : {"lvq1", "glvq"}, default="lvq1"
        Kohonen's rule moves the nearest prototype. Sato and Yamada's moves the nearest right and
        the nearest wrong one, down the slope of a sigmoid of their relative distance.
    learning_rate : float, default=0.02
        The rate of the first move.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Prototypes
        The prototypes, as ``points``, in order of class.
    """

    n_prototypes: int = parameter(COUNT, default=3)
    rule: Literal["lvq1", "glvq"] = parameter(OneOf(("lvq1", "glvq")), default="lvq1")
    learning_rate: float = parameter(SHARE, default=0.02)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Prototypes:
        seed = self._seed()
        sizes = np.full(dataset.n_classes, self.n_prototypes)
        points, _, starts = class_means(dataset.at_most(20_000, seed), sizes, seed, min_size=3)
        labels = np.repeat(np.arange(dataset.n_classes), np.diff(starts))
        n_steps = min(N_EPOCHS * len(dataset), MAX_STEPS)
        visits = np.random.default_rng(seed).integers(len(dataset), size=n_steps)
        X, rate = np.ascontiguousarray(dataset.X), float(self.learning_rate)
        move_prototypes(points, labels, X, dataset.y, visits, rate, self.rule == "glvq")
        return Prototypes(points, starts)


@vector_kernel
def move_prototypes(
    points: Floats, labels: Ints, X: Floats, y: Ints, visits: Ints, first_rate: float, is_glvq: bool
) -> None:
    for step in range(len(visits)):
        row, rate = X[visits[step]], first_rate * (1 - step / len(visits))
        right = wrong = 0
        to_right = to_wrong = 1e300
        for p in range(len(points)):
            distance = 0.0
            for j in range(len(row)):
                distance += (row[j] - points[p, j]) ** 2
            if labels[p] == y[visits[step]]:
                if distance < to_right:
                    right, to_right = p, distance
            elif distance < to_wrong:
                wrong, to_wrong = p, distance
        if is_glvq:
            both = to_right + to_wrong + 1e-12
            sigmoid = 1 / (1 + np.exp(4 * (to_wrong - to_right) / both))
            # The exact slope has a further 1 / both; without it the rate suits any scale.
            rate *= 8 * sigmoid * (1 - sigmoid) / both
            pull, push = rate * to_wrong, rate * to_right
        else:
            pull, push = rate * (to_right <= to_wrong), rate * (to_right > to_wrong)
        for j in range(len(row)):
            points[right, j] += pull * (row[j] - points[right, j])
            points[wrong, j] -= push * (row[j] - points[wrong, j])
