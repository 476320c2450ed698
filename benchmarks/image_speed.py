"""The image kernels beside scikit-image, mahotas and plain NumPy."""

from functools import partial

import mahotas
import numpy as np
from image_peers import plain_coarseness, plain_patterns, plain_quantise, plain_udlm
from scipy.ndimage import gaussian_filter
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern
from timing import compare, group, table

from tumorlab.imaging.glcm import glcm_features
from tumorlab.imaging.patterns import binary_patterns, coarseness
from tumorlab.imaging.planes import quantise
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
        glcm_features(stack[0], n_levels)
        compare(
            f"GLCM, {n:,} of {side} x {side}, {n_levels} levels, grain {grain}",
            lambda s=stack, k=n_levels: [glcm_features(p, k) for p in s],
            {
                "scikit-image": lambda s=stack, k=n_levels: [with_scikit_image(p, k) for p in s],
                "mahotas": lambda s=stack: [mahotas.features.haralick(p) for p in s],
            },
        )


@group
def patterns():
    """The other kernels of the texture block, on a lesion's view and on a whole picture."""
    for side in (128, 1024):
        [grey], mask = textures(1, side, 255, 2), np.ones((side, side), bool)
        plane = grey / np.float32(255)
        for kernel, arguments, name, peer in (
            (quantise, (plane, 0.1, 0.9, 32), "NumPy", plain_quantise),
            (coarseness, (grey, mask), "OpenCV", plain_coarseness),
            (binary_patterns, (grey, mask), "NumPy", plain_patterns),
        ):
            np.testing.assert_allclose(kernel(*arguments), peer(*arguments))
            peers = {name: partial(peer, *arguments)}
            if kernel is binary_patterns:
                peers["scikit-image"] = partial(local_binary_pattern, grey, 8, 1, "uniform")
            compare(f"{kernel.__name__}, {side} x {side}", partial(kernel, *arguments), peers)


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
