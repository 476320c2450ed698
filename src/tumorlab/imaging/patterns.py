"""Texture that co-occurrences miss: Tamura's coarseness, and local binary patterns."""

import numpy as np

from tumorlab.imaging.glcm import Levels
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.runtime.compiled import kernel

MAX_POWER = 5
N_PATTERNS = 10


def _pattern_of(code: int) -> int:
    """How many neighbours are as bright, if they form one arc; otherwise 9 (Ojala et al. 2002)."""
    n_changes = (code ^ (code >> 1 | code << 7 & 255)).bit_count()
    return code.bit_count() if n_changes <= 2 else 9


_PATTERNS = np.array([_pattern_of(code) for code in range(256)])


def coarseness(grey: Levels, mask: Mask) -> float:
    """The mean side, from 2 to 32, of the adjoining windows that differ most at each pixel.

    Tamura et al. 1978. The picture is mirrored at its edges, and the smaller side wins a tie.
    """
    mirrored = np.pad(grey, 2**MAX_POWER, "symmetric")
    return _sum_of_best_sides(mirrored, mask) / max(int(np.count_nonzero(mask)), 1) or 2.0


@kernel
def _sum_of_best_sides(mirrored: Levels, mask: Mask) -> int:
    # A summed-area table. It may wrap around, and differences are still right.
    area = np.zeros((mirrored.shape[0] + 1, mirrored.shape[1] + 1), np.uint32)
    for y in range(mirrored.shape[0]):
        along = 0
        for x in range(mirrored.shape[1]):
            along += mirrored[y, x]
            area[y + 1, x + 1] = area[y, x + 1] + along
    margin, width, total = 2**MAX_POWER, mask.shape[1], 0
    strongest, best = np.empty(width, np.int32), np.empty(width, np.int32)
    for y in range(margin, margin + mask.shape[0]):
        strongest[:] = -1
        for power in range(1, MAX_POWER + 1):
            side, half = 2**power, 2 ** (power - 1)
            left, right, near, far = margin - side, margin + side, margin - half, margin + half
            a, b, c = area[y - half, left:], area[y - half, margin:], area[y - half, right:]
            d, e, f = area[y + half, left:], area[y + half, margin:], area[y + half, right:]
            g, h, i = area[y - side, near:], area[y, near:], area[y + side, near:]
            j, k, m = area[y - side, far:], area[y, far:], area[y + side, far:]
            to_common_scale = np.int32(2 * (MAX_POWER - power))
            for x in range(width):
                across = np.int32(d[x] - a[x] + f[x] - c[x] - 2 * (e[x] - b[x]))
                down = np.int32(j[x] - g[x] + m[x] - i[x] - 2 * (k[x] - h[x]))
                strength = np.int32(max(abs(across), abs(down)) << to_common_scale)
                best[x] = np.int32(side) if strength > strongest[x] else best[x]
                strongest[x] = max(strongest[x], strength)
        for x in range(width):
            total += best[x] * mask[y - margin, x]
    return total


def binary_patterns(grey: Levels, mask: Mask) -> Floats:
    """The share of the mask's pixels with each rotation-invariant pattern of eight neighbours."""
    counts = np.bincount(_PATTERNS, _count_codes(np.pad(grey, 1, "edge"), mask), N_PATTERNS)
    return counts / max(counts.sum(), 1)


@kernel
def _count_codes(padded: Levels, mask: Mask) -> np.ndarray:
    counts, codes = np.zeros(256, np.int64), np.empty(mask.shape[1], np.uint8)
    for y in range(mask.shape[0]):
        above, level, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(len(codes)):
            centre = level[x + 1]
            code = (above[x] >= centre) + 2 * (above[x + 1] >= centre)
            code += 4 * (above[x + 2] >= centre) + 8 * (level[x + 2] >= centre)
            code += 16 * (below[x + 2] >= centre) + 32 * (below[x + 1] >= centre)
            codes[x] = code + 64 * (below[x] >= centre) + 128 * (level[x] >= centre)
        for x in range(len(codes)):
            counts[codes[x]] += mask[y, x]
    return counts
