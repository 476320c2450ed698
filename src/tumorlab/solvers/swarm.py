"""UDLM's swarm: the centres with the least summed distance from each row to its nearest."""

import numpy as np
from numpy.typing import NDArray

from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.compiled import kernel
from tumorlab.scoring.distances import Distances

ROWS_PER_TILE = 256
MAX_SEEDS = 256


def starting_particles(
    X: Floats, n_centres: int, n_particles: int, generator: np.random.Generator
) -> Floats:
    """Centres near rows that lie apart, as in k-means++: with many columns, a random point in
    the table's box is far from every row.
    """
    seeds = X[generator.permutation(len(X))[:MAX_SEEDS]]
    squares = np.maximum(Distances(seeds)(seeds), 0)
    picks, chances = [], np.full((n_particles, len(seeds)), squares.max())
    for _ in range(n_centres):
        picks.append((chances / generator.exponential(size=chances.shape)).argmax(axis=1))
        chances = np.minimum(chances, squares[picks[-1]])
    return generator.normal(seeds[np.transpose(picks)], 0.1 * X.std(axis=0))


def swarm_centres(
    X: Floats, starts: Floats, n_generations: int, generator: np.random.Generator
) -> Floats:
    origin = X.mean(axis=0)
    columns = np.ascontiguousarray((X - origin).T, np.float32)
    particles = np.ascontiguousarray(starts - origin)
    costs = summed_distances(columns, particles)
    for _ in range(n_generations):
        pairs = generator.permutation(len(costs)).reshape(-1, 2)
        # Each pair's worse particle learns from the better, and that from the best of all.
        first, second = pairs.T
        worse, better = np.where(costs[first] > costs[second], pairs.T, pairs.T[::-1])
        teachers = np.full_like(particles, particles[costs.argmin()])
        teachers[worse] = particles[better]
        noise = generator.standard_normal(particles.shape)
        drawn = (particles + teachers) / 2 + np.abs(particles - teachers) * noise
        drawn_costs = summed_distances(columns, drawn)
        np.copyto(particles, drawn, where=(drawn_costs < costs)[:, None, None])
        costs = np.minimum(costs, drawn_costs)
    return particles[costs.argmin()] + origin


@kernel
def summed_distances(columns: NDArray[np.float32], particles: Floats) -> Floats:
    """A tile of rows stays in the cache while every particle visits it."""
    totals = np.zeros((len(particles), ROWS_PER_TILE))
    squares, nearest = np.empty(ROWS_PER_TILE, np.float32), np.empty(ROWS_PER_TILE, np.float32)
    for start in range(0, columns.shape[1], ROWS_PER_TILE):
        n_rows = min(ROWS_PER_TILE, columns.shape[1] - start)
        for p in range(len(particles)):
            nearest[:] = 1e38
            for centre in particles[p]:
                squares[:] = 0
                for j in range(len(centre)):
                    values, place = columns[j, start : start + n_rows], np.float32(centre[j])
                    for i in range(n_rows):
                        squares[i] += (values[i] - place) * (values[i] - place)
                for i in range(n_rows):
                    nearest[i] = min(nearest[i], squares[i])
            own = totals[p]
            for i in range(n_rows):
                own[i] += np.sqrt(nearest[i])
    return np.array([own.sum() for own in totals])
