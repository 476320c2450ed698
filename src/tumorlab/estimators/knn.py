"""k nearest neighbours."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Classifier, parameter, with_parameters
from tumorlab.options.allowed import COUNT
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.neighbours import Neighbours


@with_parameters
class KNN(Classifier):
    """A vote of the k nearest rows.

    One more vote is shared out by the classes' sizes, so that no probability is zero.

    Parameters
    ----------
    k : int, default=10
        The number of neighbours, by Euclidean distance.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Neighbours
        The training rows and their classes.

    Examples
    --------
    >>> from tumorlab.estimators import KNN
    >>> X, y = [[size] for size in range(20)], ["benign"] * 10 + ["malignant"] * 10
    >>> KNN(k=5).fit(X, y).predict([[2], [17]]).tolist()
    ['benign', 'malignant']
    """

    max_rows = 500_000

    k: int = parameter(COUNT, default=10)

    @override
    def fit_step(self, dataset: Dataset) -> Neighbours:
        # The earlier row wins a tie, and a file is often sorted by class.
        shuffled = dataset.rows(np.random.default_rng(0).permutation(len(dataset)))
        prior = dataset.class_counts() / len(dataset)
        return Neighbours(shuffled.X, shuffled.y, prior, int(min(self.k, len(dataset))))
