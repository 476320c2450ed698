"""Placing a new row on a frozen SNE or SPE map, by the objective that made the map."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.compiled import LOG2_E, exp2, vector_kernel
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.density import FAR, smallest
from tumorlab.scoring.distances import Distances

N_STEPS = 20


@dataclass(frozen=True, eq=False)
class Placement(FittedStep):
    """`points` are training rows, and `positions` their places on the map."""

    points: Floats
    positions: Floats
    holds_rows = True

    @override
    def __call__(self, X: Floats) -> Floats:
        distances, axes = Distances(self.points), np.ascontiguousarray(self.positions.T)
        return by_blocks(lambda rows: self.place(np.maximum(distances(X[rows]), 0), axes), len(X))

    def place(self, squared_distances: Floats, axes: Floats) -> Floats:
        raise NotImplementedError

    @override
    def check(self, n_inputs: int) -> int:
        require(self.positions.ndim == 2 and self.positions.size, "map")
        require(self.points.shape == (len(self.positions), n_inputs), "landmarks")
        return self.positions.shape[1]


@dataclass(frozen=True, eq=False)
class NeighbourPlacement(Placement, kind="sne_placement"):
    """Where the row's neighbour probabilities on the map best match those among the points."""

    perplexity: float

    @override
    def place(self, squared_distances: Floats, axes: Floats) -> Floats:
        wanted = neighbour_probabilities(squared_distances, float(self.perplexity)) @ self.positions
        return _match_neighbours(wanted, axes)


@dataclass(frozen=True, eq=False)
class ProximityPlacement(Placement, kind="spe_placement"):
    """Where the row's map distances best match its distances to the points within `cutoff`."""

    cutoff: float

    @override
    def place(self, squared_distances: Floats, axes: Floats) -> Floats:
        start = neighbour_probabilities(squared_distances, 3.0) @ self.positions
        return _match_distances(start, np.sqrt(squared_distances), axes, float(self.cutoff))


@vector_kernel
def neighbour_probabilities(squared_distances: Floats, perplexity: float) -> Floats:
    """Gaussian weights that sum to 1 in each row, as wide as gives that perplexity."""
    probabilities = np.empty_like(squared_distances)
    for i in range(len(probabilities)):
        row, p = squared_distances[i], probabilities[i]
        low, mean = smallest(row, FAR), 0.0
        for j in range(len(row)):
            mean += (row[j] - low) * (row[j] < FAR / 2) / len(row)
        # Newton steps on the log of the precision, limited so that they cannot overshoot far.
        log_precision = np.log(4 / (mean + 1e-9))
        for _ in range(12):
            precision, total, first, second = np.exp(log_precision), 0.0, 0.0, 0.0
            for j in range(len(row)):
                energy = min((row[j] - low) * precision, 600.0) if row[j] < FAR / 2 else 600.0
                p[j] = exp2(-energy * LOG2_E)
                total += p[j]
                first += p[j] * energy
                second += p[j] * energy * energy
            excess = np.log(total / perplexity) + first / total
            step = excess / (second / total - (first / total) ** 2 + 1e-3)
            if abs(excess) < 1e-10:
                break
            log_precision += min(max(step, -1.0), 1.0)
        for j in range(len(row)):
            p[j] /= total
    return probabilities


@vector_kernel
def _squared_distances(position: Floats, axes: Floats, into: Floats) -> None:
    into[:] = 0.0
    for axis in range(len(axes)):
        for j in range(len(into)):
            into[j] += (position[axis] - axes[axis, j]) ** 2


@vector_kernel
def _weighted_pull(position: Floats, axis: int, axes: Floats, weights: Floats) -> float:
    total = 0.0
    for j in range(len(weights)):
        total += weights[j] * (position[axis] - axes[axis, j])
    return total


@vector_kernel
def _match_neighbours(wanted: Floats, axes: Floats) -> Floats:
    """Descend the KL divergence, which is convex here, and least where the mean of the row's map
    neighbours is `wanted`, the mean of its true ones.
    """
    positions, weights = wanted.copy(), np.empty(axes.shape[1])
    tried, slope = np.empty(len(axes)), np.zeros(len(axes))
    for i in range(len(wanted)):
        best, length = FAR, 1.0
        slope[:] = 0.0
        for _ in range(N_STEPS):
            divergence = 0.0
            for axis in range(len(axes)):
                tried[axis] = positions[i, axis] - length * slope[axis]
                divergence += (tried[axis] - wanted[i, axis]) ** 2
            _squared_distances(tried, axes, weights)
            low, total = smallest(weights, FAR), 0.0
            for j in range(len(weights)):
                weights[j] = exp2((low - weights[j]) * LOG2_E)
                total += weights[j]
            divergence += np.log(total) - low
            if divergence < best + 1e-9:
                best = divergence
                for axis in range(len(axes)):
                    positions[i, axis] = tried[axis]
                    pull = _weighted_pull(tried, axis, axes, weights) / total
                    slope[axis] = tried[axis] - wanted[i, axis] - pull
            else:
                length /= 2
    return positions


@vector_kernel
def _match_distances(positions: Floats, distances: Floats, axes: Floats, cutoff: float) -> Floats:
    """SPE's move, averaged over all the points at once, in place."""
    moves = np.empty(axes.shape[1])
    for i in range(len(positions)):
        for _ in range(N_STEPS):
            _squared_distances(positions[i], axes, moves)
            for j in range(len(moves)):
                on_map, wanted = np.sqrt(moves[j]), distances[i, j]
                counts = (wanted <= cutoff) | (on_map < wanted)
                moves[j] = counts * (wanted - on_map) / (on_map + 1e-3 * cutoff + 1e-12)
            for axis in range(len(axes)):
                positions[i, axis] += _weighted_pull(positions[i], axis, axes, moves) / len(moves)
    return positions
