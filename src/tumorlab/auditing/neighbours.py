"""Rows as points, and each one's nearest others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, known_mean, spread_evenly
from tumorlab.runtime.parallel import by_blocks
from tumorlab.statistics.ranking import midranks

MAX_COLUMNS = 400
MAX_LEVELS = 8
BLOCK_CELLS = 2**21


def scores_of(numbers: Floats) -> Floats:
    shares = (midranks(numbers) - 0.5) / np.maximum((~np.isnan(numbers)).sum(axis=0), 1)
    return ndtri(np.where(np.isnan(numbers), np.nan, shares))


def normal_scores(dataset: Dataset) -> tuple[Floats, float]:
    """Coordinates in which no column outweighs another, and the squared distance that rounding
    hides: two rows that tie in coarse columns may be that far apart. Gaps stay gaps.
    """
    dataset = dataset.columns(spread_evenly(dataset.X.shape[1], MAX_COLUMNS))
    is_category = dataset.n_levels > 2
    parts = [scores_of(dataset.X[:, ~is_category])]
    for codes in dataset.X[:, is_category].T:
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64))
        is_level = codes[:, None] == np.argsort(-counts, kind="stable")[:MAX_LEVELS]
        parts.append(np.where(np.isnan(codes)[:, None], np.nan, is_level))
    variances = known_mean(parts[0] ** 2) - known_mean(parts[0]) ** 2
    hidden = np.maximum(1 - variances[variances > 1e-12], 0).sum() + is_category.sum() / 3
    return np.hstack(parts), 2 * float(hidden) + 1e-3


def squared_distances(points: Floats) -> Callable[[slice], Floats]:
    """A function from some of the points to their distances from all.

    Two points with gaps are judged by the columns that both have, and by one more in which they
    are strangers, so that a single match does not make them twins.
    """
    is_known = ~np.isnan(points)
    values = np.nan_to_num(points - known_mean(points)).astype(np.float32)
    if is_known.all():
        norms = np.einsum("ij,ij->i", values, values)
        return lambda block: norms - 2 * values[block] @ values.T + norms[block, None]
    known, squares = is_known.astype(np.float32), values**2
    by_chance = 2 * squares.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    left, right = np.hstack([squares, known, -2 * values]), np.hstack([known, squares, values])
    whole, extra = by_chance.sum(), by_chance.mean() + 1e-9

    def from_block(block: slice) -> Floats:
        shared = known[block] * by_chance @ known.T
        doubt = extra * (1 - shared / (whole + extra * 1e-3))
        return whole * (left[block] @ right.T + doubt) / (shared + doubt)

    return from_block


@dataclass(frozen=True)
class Neighbours:
    """For each of some rows, the positions of the nearest others, and their squared distances."""

    others: Ints
    squares: Floats


def nearest(points: Floats, k: int, n_rows: int | None = None) -> Neighbours:
    """The `k` nearest to each point, or to each of the first `n_rows`, nearest first."""
    from_block = squared_distances(points)

    def search(block: slice) -> Floats:
        squares = from_block(block)
        np.fill_diagonal(squares[:, block], np.inf)
        others = np.argpartition(squares, k - 1, axis=1)[:, :k]
        squares = np.take_along_axis(squares, others, axis=1)
        order = np.argsort(squares, axis=1, kind="stable")
        return np.take_along_axis(np.stack([others, squares], axis=2), order[:, :, None], axis=1)

    n_rows = min(n_rows or len(points), len(points))
    found = by_blocks(search, n_rows, max(16, BLOCK_CELLS // len(points)))
    return Neighbours(found[:, :, 0].astype(np.int64), found[:, :, 1].clip(0))
