"""What the image kernels are timed against, and tested against."""

import cv2
import numpy as np

from tumorlab.imaging.patterns import _PATTERNS, N_PATTERNS

RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def plain_quantise(plane, low, high, n_levels):
    levels = plane - np.float32(low)
    levels *= np.float32(n_levels / (high - low))
    levels += np.float32(1.001)
    return levels.clip(1, n_levels, out=levels).astype(np.uint8)


def plain_patterns(grey, mask):
    (height, width), padded, codes = grey.shape, np.pad(grey, 1, "edge"), np.zeros_like(grey)
    for bit, (y, x) in enumerate(RING):
        codes += (padded[y : y + height, x : x + width] >= grey).view(np.uint8) * np.uint8(2**bit)
    counts = cv2.calcHist([codes], [0], mask.view(np.uint8), [256], [0, 256]).ravel()
    return np.bincount(_PATTERNS, counts, N_PATTERNS) / np.count_nonzero(mask)


def plain_coarseness(grey, mask):
    (height, width), mirrored = grey.shape, np.pad(grey, 32, "symmetric")
    strongest, best = np.full(grey.shape, -1, np.float32), np.zeros_like(grey)
    for side in (2, 4, 8, 16, 32):
        means = cv2.boxFilter(mirrored, cv2.CV_32F, (side, side))
        half = side // 2
        left, right, up, down = (
            means[32 + y : 32 + y + height, 32 + x : 32 + x + width]
            for y, x in ((0, -half), (0, half), (-half, 0), (half, 0))
        )
        strength = cv2.max(cv2.absdiff(left, right), cv2.absdiff(up, down))
        np.maximum(best, (strength > strongest) * np.uint8(side), out=best)
        strongest = cv2.max(strongest, strength)
    return best[mask].mean()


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
