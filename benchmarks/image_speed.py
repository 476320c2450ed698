"""The image kernels beside scikit-image, mahotas and plain NumPy."""

import mahotas
import numpy as np
from image_peers import plain_udlm
from scipy.ndimage import gaussian_filter
from skimage.feature import graycomatrix, graycoprops
from timing import compare, group, table

from tumorlab.imaging.glcm import glcm_features
from tumorlab.solvers.swarm import starting_particles, swarm_centres

PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "ASM", "correlation", "entropy")


def textures(n, side, n_levels, grain, seed=0):
    noise = gaussian_filter(
        np.random.default_rng(seed).normal(size=(n, side, side)), grain, axes=(1, 2)
    )
    return (n_levels / 2 + n_levels / 6 * noise / noise.std()).clip(1, n_levels).astype(np.uint8)


def with_scikit_image(picture, n_levels):
    matrices = graycomatrix(picture, [1], np.arange(4) * np.pi / 4, n_levels + 1, symmetric=True)
    return [graycoprops(matrices, name).mean() for name in PROPERTIES]


@group
def glcm():
    """We compute 25 features, mahotas 13 and scikit-image 6."""
    for n, side, n_levels, grain in (
        *((1, 1024, 32, grain) for grain in (1, 8)),
        (1, 1024, 255, 2),
        (1000, 64, 32, 2),
        (200, 64, 255, 2),
    ):
        stack = textures(n, side, n_levels, grain)
        glcm_features(stack, n_levels)
        compare(
            f"GLCM, {n:,} of {side} x {side}, {n_levels} levels, grain {grain}",
            lambda s=stack, k=n_levels: glcm_features(s, k),
            {
                "scikit-image": lambda s=stack, k=n_levels: [with_scikit_image(p, k) for p in s],
                "mahotas": lambda s=stack: [mahotas.features.haralick(p) for p in s],
            },
        )


@group
def udlm():
    for n, n_columns, k in ((200, 5, 2), (2000, 18, 2), (5000, 18, 5)):
        X = table(n, n_columns)[0]
        starts = starting_particles(X, k, 40, np.random.default_rng(0))
        own, plain = (
            lambda search=search, X=X, starts=starts: search(
                X, starts, 100, np.random.default_rng(0)
            )
            for search in (swarm_centres, plain_udlm)
        )
        own()
        compare(f"UDLM, {n:,} x {n_columns}, {k} clusters, 100 generations", own, {"NumPy": plain})
