"""Image features against IBSI's values, peer libraries and naive versions."""

import json
from itertools import product

import mahotas
import numpy as np
import pandas as pd
import pytest
from pictures import disc, picture
from scipy import ndimage
from skimage import exposure, feature, measure

from tumorlab.imaging import glcm
from tumorlab.imaging.glcm import FEATURES, glcm_features
from tumorlab.imaging.mammogram import clean_up, equalise, find_breast
from tumorlab.imaging.patterns import binary_patterns, coarseness
from tumorlab.imaging.roi import ImageROI
from tumorlab.imaging.shape import shape
from tumorlab.io.images.image import IntensityImage

PLANAR = [(0, 1), (1, -1), (1, 0), (1, 1)]


def cooccurrences(levels, n, distance=1):
    """The kernel's counts, made symmetric."""
    one_way = glcm._count_pairs(levels, n + 1, distance)[:, 1:, 1:].astype(int)
    return one_way + one_way.swapaxes(1, 2)


def matrix_features(counts):
    """The kernel's features of any matrix, such as several merged ones."""
    features = np.zeros(len(FEATURES))
    glcm._add_features(np.pad(counts, (1, 0)).astype(np.uint32), glcm._COUNT_BITS, features)
    return features


def naive_counts(levels, offset, n):
    counts = np.zeros((n + 1, n + 1), int)
    for place in np.ndindex(levels.shape):
        other = tuple(np.add(place, offset))
        if all(0 <= i < size for i, size in zip(other, levels.shape, strict=True)):
            counts[levels[place], levels[other]] += 1
    return (counts + counts.T)[1:, 1:]


def naive_features(counts):
    p, n = counts / counts.sum(), len(counts)
    i, j = np.mgrid[1 : n + 1, 1 : n + 1]
    gap, mean, margin = np.abs(i - j), (i * p).sum(), p.sum(axis=0)
    variance = ((i - mean) ** 2 * p).sum()

    def entropy(shares):
        return -(shares[shares > 0] * np.log2(shares[shares > 0])).sum()

    def expected(values):
        return (values * p).sum()

    independent = entropy(np.outer(margin, margin))
    return [
        *(p.max(), mean, variance, entropy(p), expected(gap)),
        expected((gap - expected(gap)) ** 2),
        entropy(np.bincount(gap.ravel(), p.ravel())),
        *(expected(i + j), expected((i + j - 2 * mean) ** 2)),
        entropy(np.bincount((i + j).ravel(), p.ravel())),
        *(expected(p), expected(gap**2), expected(gap)),
        *(expected(1 / (1 + x)) for x in (gap, gap / n, gap**2, (gap / n) ** 2)),
        expected((gap > 0) / np.maximum(gap, 1) ** 2),
        *(expected((i - mean) * (j - mean)) / variance, expected(i * j)),
        *(expected((i + j - 2 * mean) ** power) for power in (2, 3, 4)),
        (entropy(p) - independent) / entropy(margin),
        np.sqrt(1 - np.exp(-2 * (independent - entropy(p)))),
    ]


def test_all_150_of_ibsis_reference_values(shared):
    phantom = json.loads((shared / "reference" / "ibsi_phantom.json").read_text())
    volume = (np.array(phantom["image"]) * np.array(phantom["mask"])).astype(np.uint8)
    planar = np.array([cooccurrences(each, 6) for each in volume])
    offsets = [o for o in product((-1, 0, 1), repeat=3) if o > (0, 0, 0)]
    solid = np.array([naive_counts(volume, offset, 6) for offset in offsets])

    def averaged(matrices):
        return np.mean([matrix_features(matrix) for matrix in matrices], axis=0)

    ours = {
        "2D, averaged": np.mean([[*glcm_features(each, 6).values()] for each in volume], axis=0),
        "2D, slice-merged": averaged(planar.sum(axis=1)),
        "2.5D, direction-merged": averaged(planar.sum(axis=0)),
        "2.5D, merged": matrix_features(planar.sum(axis=(0, 1))),
        "3D, averaged": averaged(solid),
        "3D, merged": matrix_features(solid.sum(axis=0)),
    }
    reference = pd.read_csv(shared / "reference" / "ibsi_glcm.csv")
    assert len(reference) == 150
    for row in reference.itertuples():
        value = ours[row.aggregation][FEATURES.index(row.tag.removeprefix("cm_"))]
        assert float(f"{value:.3g}") == pytest.approx(row.value, abs=row.tolerance + 1e-12), row


@pytest.mark.parametrize("seed", range(8))
def test_masked_features_are_those_of_the_definitions(seed):
    generator = np.random.default_rng(seed)
    n, distance = int(generator.integers(3, 40)), int(generator.integers(1, 4))
    levels = generator.integers(1, n + 1, generator.integers(9, 20, 2), np.uint8)
    levels *= generator.random(levels.shape) < 0.8
    matrices = [naive_counts(levels, np.multiply(o, distance), n) for o in PLANAR]
    np.testing.assert_array_equal(cooccurrences(levels, n, distance), matrices)
    expected = np.mean([naive_features(matrix) for matrix in matrices], axis=0)
    np.testing.assert_allclose([*glcm_features(levels, n, distance).values()], expected, atol=1e-9)


def test_features_agree_with_scikit_image_and_mahotas():
    levels = picture(shape=(300, 200)) // 8
    ours = glcm_features(levels + 1, 32)
    matrices = feature.graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 32, symmetric=True)
    theirs = {"energy": "ASM", "contrast": "contrast", "inv_diff_mom": "homogeneity"}
    for name, other in (theirs | {"corr": "correlation"}).items():
        assert ours[name] == pytest.approx(feature.graycoprops(matrices, other).mean())
    haralick = mahotas.features.haralick(levels, return_mean=True)
    names = ("sum_entr", "joint_entr", "diff_entr", "info_corr1", "info_corr2")
    assert [ours[name] for name in names] == pytest.approx(haralick[[7, 8, 10, 11, 12]])


@pytest.mark.parametrize("levels", [np.ones((16, 16)), np.zeros((4, 4)), np.eye(1)])
def test_a_flat_or_empty_region_has_the_documented_values(levels):
    ours = glcm_features(levels.astype(np.uint8), 32)
    assert np.isfinite(list(ours.values())).all()
    assert [ours[n] for n in ("energy", "corr", "contrast", "info_corr2")] == [1, 1, 0, 0]


def test_levels_past_the_stated_number_never_reach_the_kernel():
    with pytest.raises(ValueError, match="n_levels"):
        glcm_features(np.full((4, 4), 9, np.uint8), 8)


def test_coarseness_is_tamuras():
    grey, mask = picture(shape=(20, 24)), disc((20, 24), 8)
    padded, sides = np.pad(grey, 32, "symmetric").astype(float), []
    for y, x in np.argwhere(mask) + 32:
        differences = []
        for s in (2, 4, 8, 16, 32):
            across, down = padded[y - s // 2 : y + s // 2], padded[:, x - s // 2 : x + s // 2]
            horizontal = across[:, x : x + s].mean() - across[:, x - s : x].mean()
            vertical = down[y : y + s].mean() - down[y - s : y].mean()
            differences.append(max(abs(horizontal), abs(vertical)))
        sides.append(2 ** (1 + np.argmax(differences)))
    assert coarseness(grey, mask) == pytest.approx(np.mean(sides))


def test_coarseness_grows_with_the_grain():
    whole = np.ones((200, 200), bool)
    found = [coarseness(picture(0, grain, whole.shape), whole) for grain in (0.5, 1, 2, 4)]
    assert found == sorted(set(found))


def test_binary_patterns_count_the_arcs_of_brighter_neighbours():
    grey, mask, counts = picture(grain=0.7), disc(), np.zeros(10)
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    for y, x in np.argwhere(mask):
        bits = np.array([grey[y + dy, x + dx] >= grey[y, x] for dy, dx in ring])
        counts[bits.sum() if (bits != np.roll(bits, 1)).sum() <= 2 else 9] += 1
    np.testing.assert_allclose(binary_patterns(grey, mask), counts / mask.sum())


def test_shape_agrees_with_scikit_image():
    mask = disc((300, 300), 70, spikes=0.3)[:, ::2]
    ours = shape(ImageROI(IntensityImage(np.zeros(mask.shape, np.uint16)), mask), "mask")
    [theirs] = measure.regionprops(mask.astype(int))
    assert np.exp(ours["log_area"]) == pytest.approx(theirs.area)
    assert ours["solidity"] == pytest.approx(theirs.solidity, abs=0.02)
    ratio = theirs.axis_minor_length / theirs.axis_major_length
    assert ours["elongation"] == pytest.approx(ratio, abs=0.005)
    assert ours["log_height_to_width"] == pytest.approx(np.log(2), abs=0.02)


def test_the_clean_up_keeps_the_breast_and_loses_the_label():
    grey = picture(shape=(200, 200)).astype(np.uint16).clip(60) * 257
    breast, label = disc((200, 200), 60), np.zeros((200, 200), bool)
    label[5:25, 170:195] = True
    film = grey * (breast | label)
    diamond = ndimage.iterate_structure(ndimage.generate_binary_structure(2, 1), 3)
    np.testing.assert_array_equal(find_breast(film), ndimage.binary_erosion(breast, diamond))
    np.testing.assert_allclose(equalise(film) / 255, exposure.equalize_hist(film), atol=0.003)
    equalised, tissue = clean_up(ImageROI(IntensityImage(film)))
    assert max(tissue.shape) < 120
    assert not equalised[~tissue].any()
