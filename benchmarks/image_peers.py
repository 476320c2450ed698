"""What the image kernels are timed against, and tested against."""

import numpy as np


def plain_udlm(X, starts, n_generations, generator):
    """The paper's algorithm in plain NumPy, drawing the same random numbers as ours."""

    def cost(centres):
        return np.linalg.norm(X[:, None] - centres, axis=2).min(axis=1).sum()

    particles = starts.copy()
    costs = np.array([cost(particle) for particle in particles])
    for _ in range(n_generations):
        pairs = generator.permutation(len(costs)).reshape(-1, 2)
        noise, best = generator.standard_normal(particles.shape), particles[costs.argmin()].copy()
        for pair in pairs:
            better, worse = sorted(pair, key=costs.__getitem__)
            for pupil, teacher in ((worse, particles[better]), (better, best)):
                own = particles[pupil]
                drawn = (own + teacher) / 2 + np.abs(own - teacher) * noise[pupil]
                if (drawn_cost := cost(drawn)) < costs[pupil]:
                    particles[pupil], costs[pupil] = drawn, drawn_cost
    return particles[costs.argmin()]
