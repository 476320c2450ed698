"""Grey level co-occurrence matrices, and their 25 features as IBSI defines them.

Zwanenburg et al., Radiology 2020;295:328-338. Grey levels run from 1, and 0 marks a pixel outside
the mask.
"""

import numpy as np
from numpy.typing import NDArray

from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.compiled import kernel

type Levels = NDArray[np.uint8]
MAX_LEVELS = 255
# IBSI's tags, without their "cm_".
FEATURES = (
    *("joint_max", "joint_avg", "joint_var", "joint_entr", "diff_avg", "diff_var", "diff_entr"),
    *("sum_avg", "sum_var", "sum_entr", "energy", "contrast", "dissimilarity", "inv_diff"),
    *("inv_diff_norm", "inv_diff_mom", "inv_diff_mom_norm", "inv_var", "corr", "auto_corr"),
    *("clust_tend", "clust_shade", "clust_prom", "info_corr1", "info_corr2"),
)
N_FEATURES = len(FEATURES)
_COUNT_BITS: np.ndarray = np.arange(4096) * np.log2(np.arange(4096).clip(1))


def glcm_features(levels: Levels, n_levels: int, distance: int = 1) -> dict[str, float]:
    """The FEATURES of a picture, averaged over the four directions.

    A direction with no pair of pixels inside the mask is left out. With none in any direction,
    the features are those of a flat region, whose correlation is 1.
    """
    if levels.dtype != np.uint8 or levels.ndim != 2 or not levels.size:
        raise ValueError("levels must be a picture of type uint8.")
    if not max(1, int(levels.max())) <= n_levels <= MAX_LEVELS or distance < 1:
        raise ValueError(
            f"levels must run from 1 to n_levels ({MAX_LEVELS} at most), with 0 outside the mask, "
            "and distance must be 1 or more."
        )
    values = _mean_features(np.ascontiguousarray(levels), n_levels + 1, distance, _COUNT_BITS)
    return dict(zip(FEATURES, values.tolist(), strict=True))


@kernel
def _mean_features(levels: Levels, size: int, distance: int, count_bits: Floats) -> Floats:
    features, n_used = np.zeros(N_FEATURES), 0
    counts = _count_pairs(levels, size, distance)
    for direction in range(4):
        n_used += _add_features(counts[direction], count_bits, features)
    if n_used == 0:
        counts[0, 1, 1] = 1
        n_used = _add_features(counts[0], count_bits, features)
    return features / n_used


@kernel
def _count_pairs(levels: Levels, size: int, distance: int) -> NDArray[np.uint32]:
    """The four directions share a loop, so no count waits for the one before it to be stored."""
    height, width = levels.shape
    counts = np.zeros((4, size * size), np.uint32)
    right, down_left, down, down_right = counts[0], counts[1], counts[2], counts[3]
    step, stride = np.uint64(distance), np.uint64(size)
    # Rows with margins of pixels outside the mask, so that the loop has no edge cases.
    upper = np.zeros(width + 2 * distance, np.uint8)
    lower = np.zeros_like(upper)
    for y in range(height):
        for x in range(np.uint64(width)):
            upper[x + step] = levels[y, x]
        if y + distance < height:
            for x in range(np.uint64(width)):
                lower[x + step] = levels[y + distance, x]
        else:
            lower[:] = 0
        for x in range(np.uint64(width)):
            row = upper[x + step] * stride
            right[row + upper[x + step + step]] += np.uint32(1)
            down_left[row + lower[x]] += np.uint32(1)
            down[row + lower[x + step]] += np.uint32(1)
            down_right[row + lower[x + step + step]] += np.uint32(1)
    return counts.reshape(4, size, size)


@kernel
def _bits(count: int, count_bits: Floats) -> float:
    return count_bits[count] if count < len(count_bits) else count * np.log2(count)


@kernel
def _add_features(counts: NDArray[np.uint32], count_bits: Floats, out: Floats) -> int:
    """Add the features of `counts` plus its transpose to `out`. Return 0 if it has no pair."""
    n = len(counts) - 1
    by_level, by_gap = np.zeros(n + 1, np.int64), np.zeros(n, np.int64)
    by_sum = np.zeros(2 * n + 1, np.int64)
    largest, squares, bits = 0, 0.0, 0.0
    for i in range(1, n + 1):
        for j in range(1, i + 1):
            count = int(np.int64(counts[i, j]) + np.int64(counts[j, i]))
            copies = 2 - (i == j)
            by_level[i] += count
            by_level[j] += count * (copies - 1)
            by_gap[i - j] += copies * count
            by_sum[i + j] += copies * count
            largest = max(largest, count)
            squares += copies * float(count) ** 2
            bits += copies * _bits(count, count_bits)
    total = int(by_level.sum())
    if total == 0:
        return 0
    mean, variance, _, _, entropy = _moments(by_level, total, count_bits)
    gap_mean, gap_variance, _, _, gap_entropy = _moments(by_gap, total, count_bits)
    _, sum_variance, shade, prominence, sum_entropy = _moments(by_sum, total, count_bits)
    joint_entropy = max(np.log2(total) - bits / total, 0.0)
    covariance = sum_variance / 2 - variance
    shared = max(2 * entropy - joint_entropy, 0.0)
    inverse = inverse_norm = moment = moment_norm = inverse_variance = 0.0
    for gap in range(n):
        share = by_gap[gap] / total
        inverse += share / (1 + gap)
        inverse_norm += share / (1 + gap / n)
        moment += share / (1 + gap**2)
        moment_norm += share / (1 + (gap / n) ** 2)
        inverse_variance += share / gap**2 if gap else 0.0
    is_flat = by_level.max() == total
    correlation = 1.0 if is_flat else covariance / variance
    information = 0.0 if is_flat else -shared / entropy
    dependence = 0.0 if is_flat else np.sqrt(1 - np.exp(-2 * shared))
    energy, contrast = squares / float(total) ** 2, gap_variance + gap_mean**2
    values = (
        (largest / total, mean, variance, joint_entropy, gap_mean),
        (gap_variance, gap_entropy, 2 * mean, sum_variance, sum_entropy),
        (energy, contrast, gap_mean, inverse, inverse_norm),
        (moment, moment_norm, inverse_variance, correlation, covariance + mean**2),
        (sum_variance, shade, prominence, information, dependence),
    )
    for k in range(N_FEATURES):
        out[k] += values[k // 5][k % 5]
    return 1


@kernel
def _moments(
    counts: NDArray[np.int64], total: int, count_bits: Floats
) -> tuple[float, float, float, float, float]:
    """A histogram's mean, its second to fourth central moments, and its entropy in bits."""
    weighted, bits = 0, 0.0
    for value in range(len(counts)):
        weighted += value * counts[value]
        bits += _bits(counts[value], count_bits)
    mean, second, third, fourth = weighted / total, 0.0, 0.0, 0.0
    for value in range(len(counts)):
        term = counts[value] * (value - mean) ** 2
        second += term
        third += term * (value - mean)
        fourth += term * (value - mean) ** 2
    entropy = max(np.log2(total) - bits / total, 0.0)
    return mean, second / total, third / total, fourth / total, entropy
