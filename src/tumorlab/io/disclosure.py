"""Figures about a cohort that may be e-mailed, since no patient's value can be read from them."""

import numpy as np

from tumorlab.runtime.arrays import Floats

# What fewer patients have is neither named nor summarised.
MIN_SHOWN = 5
# The level that stands for every category of so few.
POOLED = "(rare values)"
# Whole numbers up to here are the points of a scale, not measurements.
TOP_OF_A_SCALE = 10


def coarse(values: Floats, spread: Floats) -> Floats:
    """Round where the second significant digit of `spread` stands. No spread rounds nothing."""
    places = 1 - np.floor(np.log10(np.where(spread > 1e-290, spread, 1)))
    return np.where(spread > 1e-290, _in_steps(np.round(values * 10**places), places), values)


def coarse_quantiles(ordered: Floats, shares: Floats | tuple[float, ...]) -> Floats:
    """Shares by columns. The columns are sorted, with their missing values last.

    A quantile that falls on a value is rounded, unless half of the patients share it.
    """
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    places = np.array([0.25, 0.75, *shares])[:, None] * last
    below, above = (
        np.take_along_axis(ordered, side(places).astype(np.int64), axis=0)
        for side in (np.floor, np.ceil)
    )
    found = below + (above - below) * (places % 1)
    spread = np.where(found[1] > found[0], found[1] - found[0], abs(found - found[0]))
    return coarse(found, np.where(below == above, spread, 0))[2:]


def moments(X: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, over its known values.

    They are rounded where one row makes up so much of them that its value could be worked out.
    """
    is_known = ~np.isnan(X)
    n_known = np.maximum(is_known.sum(axis=0), 1)
    # A masked sum is several times slower.
    summed = True if is_known.all() else is_known
    means = X.sum(axis=0, where=summed) / n_known
    squares = np.square(X - means)
    total = squares.sum(axis=0, where=summed)
    deviations = np.sqrt(total / n_known)
    spread = np.where(MIN_SHOWN * np.fmax.reduce(squares) > total, deviations, 0)
    return coarse(means, spread), coarse(deviations, spread)


def coarse_range(X: Floats) -> tuple[Floats, Floats]:
    """Round numbers around each column's values.

    An end moves by at most a tenth of the range, and by at most half of its own size, so that its
    sign and order of magnitude stay. Zero and the ends of a scale stay as they are.
    """
    ends = np.array([np.fmin.reduce(X), np.fmax.reduce(X)])
    width = ends[1] - ends[0]
    is_scale = ((ends % 1 == 0) & (abs(ends) <= TOP_OF_A_SCALE)).all(axis=0)
    max_step = np.minimum(np.where(width > 0, width / 10, np.inf), abs(ends) / 2)
    low, high = step_beyond(ends, np.array([[-1], [1]]) * np.where(is_scale, 0, max_step))
    return low, high


def step_beyond(values: Floats, max_step: Floats) -> Floats:
    """The next multiple of a step of 1, 2 or 5 times a power of ten, in the direction of `max_step`
    and no farther off than that. Where `max_step` is zero, the value stays.
    """
    moves = abs(max_step) > 1e-290
    size, way = np.where(moves, abs(max_step), 1), np.sign(max_step)
    places = -np.floor(np.log10(size))
    digit = np.select([size * 10**places >= 5, size * 10**places >= 2], [5, 2], 1)
    steps = np.floor(way * values * 10**places / digit + 1e-9) + 1
    return np.where(moves, _in_steps(way * steps * digit, places), values)


def _in_steps(counts: Floats, places: Floats) -> Floats:
    """3 / 10 is 0.3, and 3 * 0.1 is not."""
    return np.where(places > 0, counts / 10 ** abs(places), counts * 10 ** abs(places)) + 0.0
