"""The probabilistic neural network."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Classifier, Seed, parameter, with_parameters
from tumorlab.options.allowed import POSITIVE, SHARE
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.density import KernelDensity
from tumorlab.solvers.centres import class_means
from tumorlab.solvers.spread import best_spread


@with_parameters
class PNN(Classifier):
    """A probabilistic neural network: Bayes' rule on a kernel density for each class.

    A class's score is its prior times the mean of ``exp(-ln2 * d**2 / spread**2)`` over its rows.
    Scale the columns first.

    Parameters
    ----------
    spread : float or "auto", default="auto"
        The distance at which a row counts half. "auto" maximises the likelihood with each patient
        (the `groups` of `fit`) left out in turn.
    pattern_share : float, default=1.0
        Below 1, the compact form: about this share of the rows, as k-means centres that are
        weighted by the rows they stand for.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    spread_ : float
        The spread in use.
    scorer_ : KernelDensity
        The patterns, as ``points``, with their ``weights``.

    Examples
    --------
    >>> from tumorlab.estimators import PNN
    >>> X, y = [[size] for size in range(20)], ["benign"] * 10 + ["malignant"] * 10
    >>> PNN().fit(X, y).predict([[2], [17]]).tolist()
    ['benign', 'malignant']
    """

    self_tuned = ("spread",)
    max_rows = 500_000

    spread: float | str = parameter(POSITIVE, default="auto")
    pattern_share: float = parameter(SHARE, default=1.0)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> KernelDensity:
        self.spread_ = best_spread(dataset)[0] if self.spread == "auto" else float(self.spread)
        if self.pattern_share == 1:
            points = dataset.X[np.argsort(dataset.y, kind="stable")]
            weights = np.ones(len(dataset), np.int64)
            starts = np.append(0, dataset.class_counts().cumsum())
        else:
            sizes = np.maximum(self.pattern_share * dataset.class_counts(), 1).astype(np.int64)
            points, weights, starts = class_means(dataset, sizes, self._seed(), min_size=2)
            if self.spread == "auto":
                # A centre stands for a cloud of rows, so its kernel takes on the cloud's variance.
                between = weights @ (points - dataset.X.mean(axis=0)) ** 2 / len(dataset)
                scatter = max((dataset.X.var(axis=0) - between).mean(), 0)
                self.spread_ = float(np.sqrt(self.spread_**2 + 3 * scatter))
        return KernelDensity(points, weights.astype(np.float64), starts, self.spread_)
