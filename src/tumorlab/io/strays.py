"""Numbers that are no measurements, known by how they stand apart from the rest of a column."""

import numpy as np

from tumorlab.io.numbers import ABSURD
from tumorlab.runtime.arrays import Floats, Mask, spread_evenly

NINES = [10.0**n - 1 for n in range(2, 10)]
# 999 and the like, 998 and 997 beside it, 999.9, 888 and 777.
LARGE_CODES = frozenset(
    round(code, 2)
    for nines in NINES
    for code in (
        *(nines + offset for offset in (0, -1, -2, -3, 0.9, 0.99)),
        *(nines / 9 * digit for digit in (6, 7, 8)),
    )
)
CODES = LARGE_CODES | {-code for code in LARGE_CODES} | {-9.0, -8.0, -7.0, -1.0, 8.0, 9.0}
MAX_INSPECTED_ROWS = 5000
# The standard deviation of the logarithm, in a measurement such as height, age or haemoglobin.
NARROW = 0.25


def is_usual_code(numbers: Floats) -> Mask:
    return np.isin(np.abs(numbers), list(LARGE_CODES))


def find_codes(numbers: Floats) -> list[float]:
    """The usual codes for a missing value that the column's other values do not lead up to."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    piled = [code for code in NINES[1:] if code < high and (numbers == code).sum() > 3]
    if not (low in CODES or high in CODES or piled):
        return []
    levels, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    is_other = ~np.isin(levels, list(CODES))
    if not is_other.any():
        return []
    first, last = np.flatnonzero(is_other)[[0, -1]]
    # A code that is not apart is a value, and the next is compared with it too.
    while last + 1 < len(levels) and not _is_apart_above(
        levels[first:], counts[first:], last - first
    ):
        last += 1
    while first and not _is_apart_below(levels[: last + 1], counts[: last + 1], first):
        first -= 1
    found = {*levels[:first].tolist(), *levels[last + 1 :].tolist()}
    for code in piled:
        at = np.searchsorted(levels, code)
        near = slice(max(at - 10, 0), at + 11)
        usual = np.mean(counts[near][is_other[near]]) if is_other[near].any() else np.inf
        is_beside = ~is_other & (np.abs(levels - code) < 4)
        if counts[at] > 3 * usual:
            found |= set(levels[is_beside & (counts > usual)].tolist())
    return sorted(found)


def _is_apart_above(levels: Floats, counts: np.ndarray, last: int) -> bool:
    """Whether the levels after `last` are codes."""
    code, top, n_coded = levels[last + 1], levels[last], counts[last + 1 :].sum()
    gap, span = code - top, top - levels[0]
    if last == 0:
        return bool(code >= 99 and gap > 10 * abs(top))
    if code < 10:
        # 9 after a short scale, unless that is the thin tail of a count.
        is_scale = levels[0] <= 1 and (np.diff(levels[: last + 1]) == 1).all() and counts[last] >= 5
        return bool(code > 0 and is_scale and gap > span and n_coded > 1)
    has_nines = np.isin(np.floor(levels[last + 1 :]), NINES).any()
    if gap > max(span, top / 4):
        return bool(has_nines or n_coded > 1)
    # An assay's ceiling piles up too, but the values below it run right up to it.
    n_near = counts[: last + 1][levels[: last + 1] >= top - gap].sum()
    is_cut_off = n_near >= 12 and gap > max(3 * (top - levels[last - 1]), 0.15 * span)
    return bool(has_nines and code >= 96 and n_coded > 2 and is_cut_off)


def _is_apart_below(levels: Floats, counts: np.ndarray, first: int) -> bool:
    """Whether the levels before `first` are codes."""
    code, rest = levels[first - 1], levels[first:]
    if code > 0:
        return False
    if code == -1:
        # -1 also ends scales such as -1, 0, 1, 2, and there the counts taper towards it.
        if len(rest) < 3 or rest[0] < 0:
            return False
        if (rest % 1).any() or rest[0] > (rest[-1] - rest[0]) / 4:
            return True
        is_piled = counts[first - 1] > 2 + (2 * counts[first] if rest[0] == 0 else 0)
        is_floor = rest[0] == 0 and counts[first] > 1.2 * counts[first + 1 :].max()
        return bool(is_piled or (is_floor and rest[-1] >= 5))
    return bool(rest[0] >= 0 or (code < -9 and rest[0] - code > rest[-1] - rest[0]))


def off_scale(numbers: Floats, *, may_mix_units: bool) -> Mask | None:
    """Values that lost their decimal mark or are in another unit, if there are any.

    A long tail thins out by degrees. These form a group of their own, and show its cause.
    """
    if len(numbers) > MAX_INSPECTED_ROWS:
        ends = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        sample = numbers[spread_evenly(len(numbers), MAX_INSPECTED_ROWS - 2)]
        if off_scale(np.append(sample, ends), may_mix_units=may_mix_units) is None:
            return None
    sizes = np.abs(numbers)
    ordered = np.sort(sizes[sizes > 1 / ABSURD])
    if len(ordered) < 10 or ordered[-1] < 2 * ordered[0]:
        return None
    cuts = (np.flatnonzero(ordered[1:] > 4 * ordered[:-1]) + 1).tolist()
    for cut in cuts + ([_best_cut(np.log(ordered))] if may_mix_units else []):
        lower, upper = ordered[:cut], ordered[cut:]
        if _lost_its_mark(lower, upper) or (may_mix_units and _is_other_unit(upper, lower)):
            return sizes >= upper[0]
        if may_mix_units and _is_other_unit(lower, upper):
            return (sizes > 0) & (sizes < upper[0])
    return None


def _best_cut(ordered: Floats) -> int:
    """Otsu's: the one that leaves the least variance within the two groups."""
    n_below = np.arange(1, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (n_below * n_below[::-1])
    return int(between.argmax()) + 1


def _lost_its_mark(lower: Floats, upper: Floats) -> bool:
    """A spreadsheet that takes the point for a thousands mark makes 20.69049454 a whole number."""
    gap = upper[0] / lower[-1]
    if gap < 30 or (upper % 1).any() or len(np.unique(lower[lower % 1 > 0])) < 3:
        return False
    return bool(gap > 1e4 or (upper[0] >= 1000 and np.log(lower).std() < 1.5 * NARROW))


def _is_other_unit(minority: Floats, majority: Floats) -> bool:
    """Both groups are narrow. One or two values alone must be hundredfold, as metres are."""
    if len(minority) > len(majority) or len(np.unique(majority)) < 8:
        return False
    spread = max(np.log(minority).std(), np.log(majority).std())
    if len(np.unique(minority)) >= 4:
        times = np.exp(abs(np.log(np.median(minority) / np.median(majority))))
        # Exactly tenfold, as mm are to cm, is telling in wider groups too.
        is_tenfold = 8.5 < times < 12 and len(minority) >= 8 and spread < 1.7 * NARROW
        # Very narrow groups need less between them, as degrees Fahrenheit and Celsius do.
        is_split = times > 2 and spread < NARROW / 6
        return bool(is_tenfold or is_split or (times > 9 and spread < NARROW))
    if np.log(majority).std() > NARROW:
        return False
    power = np.round(np.log10(np.median(majority) / minority))
    moved = minority * 10**power
    # A detection limit is one value, many times over.
    is_limit = len(minority) > len(np.unique(minority))
    return not is_limit and bool(
        ((abs(power) > 1) & (majority[0] < moved) & (moved < majority[-1])).all()
    )
