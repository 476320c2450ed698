"""Stochastic neighbour and stochastic proximity embedding.

Neither paper maps new rows. Here up to `n_landmarks` rows are embedded, and every row is then
placed against that frozen map on its own.
"""

from typing import override

import numpy as np
from scipy.optimize import minimize

from tumorlab.estimators.base import Seed, Transformer, parameter, with_parameters
from tumorlab.estimators.projections import principal_axes
from tumorlab.options.allowed import COUNT, SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.compiled import LOG2_E, exp2, vector_kernel
from tumorlab.scoring.density import FAR, smallest
from tumorlab.scoring.distances import Distances
from tumorlab.scoring.placement import (
    NeighbourPlacement,
    ProximityPlacement,
    neighbour_probabilities,
)
from tumorlab.solvers.sampling import Stream, random_stream, uniform

LANDMARKS = Between(2, 5000, whole=True)


@with_parameters
class SNE(Transformer):
    """Hinton and Roweis's stochastic neighbour embedding.

    Neighbours are Gaussian in both spaces, so it is not t-SNE.

    Parameters
    ----------
    n_components : int, default=10
        The dimensions of the map.
    perplexity : float, default=30
        The effective number of neighbours; at most a third of the landmarks.
    n_landmarks : int, default=1000
        The most rows to embed. The others are placed against their map.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    divergence_ : float
        The mean KL divergence over the landmarks.
    scorer_ : NeighbourPlacement
        The landmarks, as ``points``, and their ``positions`` on the map.
    """

    supervised = False

    n_components: int = parameter(COUNT, default=10)
    perplexity: float = parameter(Between(1), default=30)
    n_landmarks: int = parameter(LANDMARKS, default=1000)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> NeighbourPlacement:
        points, squares, start = _landmarks(self, dataset, self._seed())
        perplexity = float(min(self.perplexity, max(len(points) / 3, 1)))
        np.fill_diagonal(squares, FAR)
        wanted = neighbour_probabilities(squares, perplexity)

        def loss(flat: Floats) -> tuple[float, Floats]:
            cross_entropy, gradient = neighbour_loss(flat.reshape(start.shape), wanted)
            return cross_entropy, gradient.ravel()

        start *= np.sqrt(start.shape[1] / (start.var(axis=0).sum() + 1e-12))
        result = minimize(
            loss, start.ravel(), jac=True, method="L-BFGS-B", tol=1e-4, options={"maxiter": 100}
        )
        self.divergence_ = (result.fun + (wanted * np.log(wanted + 1e-300)).sum()) / len(points)
        return NeighbourPlacement(points, result.x.reshape(start.shape), perplexity)


@with_parameters
class SPE(Transformer):
    """Agrafiotis's stochastic proximity embedding.

    Random pairs are moved until near rows keep their distances.

    Parameters
    ----------
    n_components : int, default=10
        The dimensions of the map.
    near_share : float, default=0.5
        The share of pairs within the cut-off. The others are only kept from coming too close.
    n_landmarks : int, default=1000
        The most rows to embed. The others are placed against their map.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    scorer_ : ProximityPlacement
        The landmarks, as ``points``, and their ``positions`` on the map.
    """

    supervised = False

    n_components: int = parameter(COUNT, default=10)
    near_share: float = parameter(SHARE, default=0.5)
    n_landmarks: int = parameter(LANDMARKS, default=1000)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> ProximityPlacement:
        seed = self._seed()
        points, squares, positions = _landmarks(self, dataset, seed)
        distances = np.sqrt(squares)
        # Just above a distance that occurs, so that rounding cannot put a pair on either side.
        cutoff = float(np.quantile(distances, self.near_share)) * (1 + 1e-6)
        _move_pairs(positions, distances, cutoff, 500 * len(points), random_stream(seed))
        return ProximityPlacement(points, positions, cutoff)


def _landmarks(embedding: SNE | SPE, dataset: Dataset, seed: int) -> tuple[Floats, Floats, Floats]:
    """Random rows, their squared distances, and their principal components to start from."""
    rows = np.random.default_rng(seed).permutation(len(dataset))[: embedding.n_landmarks]
    points = dataset.X[np.sort(rows)]
    start = (points - points.mean(axis=0)) @ principal_axes(points, embedding.n_components)
    return points, np.maximum(Distances(points)(points), 0), start


def neighbour_loss(positions: Floats, wanted: Floats) -> tuple[float, Floats]:
    """The cross entropy of the map's neighbour probabilities from `wanted`, and its gradient."""
    excess = Distances(positions)(positions)
    loss = _to_excess(excess, wanted)
    # Each row of the excess sums to zero, so only the columns' sums appear.
    pulls = excess.sum(axis=0)[:, None] * positions - excess @ positions - excess.T @ positions
    return loss, 2 * pulls


@vector_kernel
def _to_excess(squares: Floats, wanted: Floats) -> float:
    """Replace squared map distances by wanted minus actual probabilities."""
    loss = 0.0
    for i in range(len(squares)):
        row, total = squares[i], 0.0
        row[i] = 1e9
        low = smallest(row, FAR)
        for j in range(len(row)):
            loss += wanted[i, j] * (row[j] - low)
            row[j] = exp2(max(low - row[j], -200.0) * LOG2_E)
            total += row[j]
        loss += np.log(total)
        for j in range(len(row)):
            row[j] = wanted[i, j] - row[j] / total
    return loss


@vector_kernel
def _move_pairs(
    positions: Floats, distances: Floats, cutoff: float, n_steps: int, state: Stream
) -> None:
    n, n_axes = positions.shape
    for step in range(n_steps):
        i, j = int(uniform(state) * n), int(uniform(state) * n)
        square = 0.0
        for axis in range(n_axes):
            square += (positions[i, axis] - positions[j, axis]) ** 2
        on_map, wanted = np.sqrt(square), distances[i, j]
        if wanted <= cutoff or on_map < wanted:
            move = (1 - step / n_steps) / 2 * (wanted - on_map) / (on_map + 1e-10)
            for axis in range(n_axes):
                shift = move * (positions[i, axis] - positions[j, axis])
                positions[i, axis] += shift
                positions[j, axis] -= shift
