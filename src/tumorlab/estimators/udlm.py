"""The unsupervised dynamic learning mechanism (UDLM) of the BCICM paper."""

from typing import override

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.base import ClusterMixin

from tumorlab.estimators.base import BaseStep, Classifier, Seed, parameter, with_parameters
from tumorlab.options.allowed import COUNT, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Ints
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.neighbours import Prototypes
from tumorlab.solvers.swarm import starting_particles, swarm_centres

# More rows would hardly move the centres.
MAX_SEEN_ROWS = 10_000
N_PAIRS = Between(1, 10_000, whole=True)


@with_parameters
class UDLM(ClusterMixin, BaseStep):
    """Clustering by a swarm, which minimises the summed unsquared distances to the centres.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of centres.
    n_pairs : int, default=20
        The swarm has twice as many particles, each a set of centres.
    n_generations : int, default=300
        How many times each particle moves.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        From the largest cluster to the smallest.
    labels_ : ndarray of shape (n_samples,)
        Each training row's cluster.
    """

    supervised = False

    n_clusters: int = parameter(Between(1, 1000, whole=True), default=2, kw_only=False)
    n_pairs: int = parameter(N_PAIRS, default=20)
    n_generations: int = parameter(COUNT, default=300)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Affine:
        """The score is highest for the nearest centre."""
        generator = self._generator()
        seen = dataset.X[generator.permutation(len(dataset))[:MAX_SEEN_ROWS]]
        # The best centres lie in the span of the rows, which a wide table's columns far exceed.
        is_wide = seen.shape[1] > len(seen)
        axes, coordinates = np.linalg.qr(seen.T) if is_wide else (None, seen.T)
        seen = coordinates.T
        starts = starting_particles(seen, self.n_clusters, 2 * self.n_pairs, generator)
        centres = swarm_centres(seen, starts, self.n_generations, generator)
        centres = centres if axes is None else centres @ axes.T
        nearness = Affine(centres.T, -(centres**2).sum(axis=1) / 2)
        labels = nearness(dataset.X).argmax(axis=1)
        order = np.argsort(-np.bincount(labels, minlength=self.n_clusters), kind="stable")
        self.cluster_centers_, self.labels_ = centres[order], np.argsort(order)[labels]
        return Affine(nearness.weights[:, order], nearness.bias[order])

    def predict(self, X: ArrayLike) -> Ints:
        """Give each row's nearest cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_samples,)
            Indices into ``cluster_centers_``.
        """
        return self._apply(X).argmax(axis=1)


@with_parameters
class UDLMClassifier(Classifier):
    """UDLM's clusters, found without the labels and then named by them.

    Each class takes at least one cluster. The score is the relative distance to each class's
    nearest centre.

    Parameters
    ----------
    clusters_per_class : int, default=1
        There are this many clusters times the number of classes.
    n_pairs : int, default=20
        The swarm has twice as many particles, each a set of centres.
    n_generations : int, default=300
        How many times each particle moves.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Prototypes
        The centres, as ``points``, in order of class.
    """

    clusters_per_class: int = parameter(Between(1, 20, whole=True), default=1)
    n_pairs: int = parameter(N_PAIRS, default=20)
    n_generations: int = parameter(COUNT, default=300)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Prototypes:
        n_clusters = self.clusters_per_class * dataset.n_classes
        swarm = UDLM(n_clusters, n_pairs=self.n_pairs, n_generations=self.n_generations)
        swarm.random_state = self.random_state
        swarm.fit_step(dataset)
        counts = np.eye(n_clusters)[swarm.labels_].T @ dataset.one_hot()
        shares = counts / dataset.class_counts().clip(1)
        names = shares.argmax(axis=1)
        clusters, classes = linear_sum_assignment(shares.max(axis=1, keepdims=True) - shares)
        names[clusters] = classes
        order = np.argsort(names, kind="stable")
        return Prototypes(swarm.cluster_centers_[order], np.append(0, np.bincount(names).cumsum()))
