"""Rows that SMOTE and its kin made up, each on the straight line between two real ones."""

from dataclasses import replace

import numpy as np

from tumorlab.auditing.neighbours import nearest
from tumorlab.auditing.profile import Profile
from tumorlab.errors import counted
from tumorlab.io.findings import Finding
from tumorlab.outcomes import Targets
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly
from tumorlab.runtime.parallel import by_blocks

MAX_COLUMNS = 40
MAX_ROWS = 50_000
MIN_MADE = 6
N_SCREENED, N_NEIGHBOURS = 120, 64
# A column's rounding, in standard deviations, past which it cannot show a line.
COARSEST = 0.25
# Made-up rows may be kept in full, or rounded more than the real ones.
MIN_ROUNDINGS = (1e-4, 1e-2)


def without_made_up_rows(targets: Targets, profiles: list[Profile]) -> Targets:
    numbers = [p.column.values.numbers for p in profiles if p.column.type.kind == "number"]
    is_made = find_interpolated(numbers, targets.y)
    if not is_made.any():
        return targets
    message = (
        f"{counted(is_made.sum(), 'row')} lie on the straight line between two others, as SMOTE "
        "makes them to balance a file. They are no patients, and were left out. Classes need no "
        "balancing: the cut-off allows for a rare one."
    )
    finding = Finding("synthetic_rows", (), "excluded", message)
    y = np.where(is_made, -1, targets.y)
    return replace(targets, y=y, findings=(*targets.findings, finding))


def find_interpolated(columns: list[Floats], y: Ints) -> Mask:
    """Mark the rows that lie, to within rounding, between two others of their class.

    Real rows do so by chance where the columns are few or coarse, but then so does a point just
    beside them.
    """
    is_made = np.zeros(len(y), bool)
    fine, scales, steps = _fine_columns(columns, spread_evenly(len(y), 2000))
    for k in np.flatnonzero(np.bincount(y[y >= 0]) >= 20) if len(fine) > 1 else ():
        rows = np.random.default_rng(0).permutation(np.flatnonzero(y == k))[:MAX_ROWS]
        points = np.column_stack([column[rows] for column in fine]) / scales
        points = np.nan_to_num(points - np.nansum(points, axis=0) / len(rows))
        others = nearest(points, min(N_NEIGHBOURS, len(rows) - 1), N_SCREENED).others
        excess = {}
        for least in MIN_ROUNDINGS:
            rounded = points / np.maximum(steps, least)
            n_on = _is_on_a_line(rounded, others).sum()
            if n_on >= MIN_MADE:
                excess[least] = n_on - 4 * _is_on_a_line(rounded, others, aside=5).sum()
        least = max(excess, key=lambda least: excess[least], default=0)
        if excess.get(least, 0) >= MIN_MADE:
            is_made[rows] = _peel(points, points / np.maximum(steps, least))
    return is_made


def _peel(points: Floats, rounded: Floats) -> Mask:
    """Made-up rows crowd one another's ends out of the neighbours, so look again without them."""
    left = np.arange(len(points))
    while len(left) > 2:
        others = nearest(points[left], min(N_NEIGHBOURS, len(left) - 1)).others
        is_on = _is_on_a_line(rounded[left], others)
        left = left[~is_on]
        if is_on.mean() < 0.01:
            break
    return ~np.isin(np.arange(len(points)), left)


def _fine_columns(columns: list[Floats], rows: Ints) -> tuple[list[Floats], Floats, Floats]:
    """The finely measured columns, their deviations, and their rounding in those units."""
    fine: list[Floats] = []
    scales, steps = [], []
    for j in spread_evenly(len(columns), 5 * MAX_COLUMNS):
        values = columns[j][rows]
        levels = np.unique(values[~np.isnan(values)])
        if len(levels) >= 8 and np.isnan(values).mean() < 0.02 and len(fine) < MAX_COLUMNS:
            scale = np.nanstd(values)
            if (step := np.diff(levels).min() / scale) <= COARSEST:
                fine.append(columns[j])
                scales.append(scale)
                steps.append(step)
    return fine, np.array(scales), np.array(steps)


def _is_on_a_line(points: Floats, others: Ints, aside: float = 0) -> Mask:
    """`points` are in units of rounding. Each is first moved `aside`, towards a far neighbour."""
    n_columns = points.shape[1]
    tolerance = 0.7 * n_columns**0.5

    def of_block(block: slice) -> Mask:
        arms = points[others[block]] - points[block, None]
        # Rows that differ in a column or two, and are zero in the rest, line up of themselves.
        is_apart = (np.abs(arms) > 1).sum(axis=2) >= min(3, n_columns)
        away = arms[:, -1:] / (np.linalg.norm(arms[:, -1:], axis=2, keepdims=True) + 1e-9)
        arms = arms - aside * tolerance * away
        products = arms @ arms.swapaxes(1, 2)
        squares = np.einsum("bii->bi", products)
        reaches = np.sqrt(squares)
        is_opposite = products < -0.8 * reaches[:, None] * reaches[:, :, None]
        is_opposite &= is_apart[:, None] & is_apart[:, :, None]
        row, one, other = np.nonzero(np.triu(is_opposite))
        a, b, ab = squares[row, one], squares[row, other], products[row, one, other]
        lengths = a + b - 2 * ab
        is_on = (a * b - ab**2 <= tolerance**2 * lengths) & (lengths > (8 * tolerance) ** 2)
        return np.bincount(row[is_on], minlength=len(arms)) > 0

    return by_blocks(of_block, len(others), 32)
