"""Learning how a training column writes its numbers, and which of them are no measurements."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option, format_value, listing
from tumorlab.io.numbers import NUMERALS, Parsed, parse_numbers
from tumorlab.io.schema import (
    WHICH_MARK,
    ColumnType,
    Decimal,
    Values,
    read_numbers,
    refuse_ambiguous,
    settled,
    unit_factors,
)
from tumorlab.io.strays import find_codes, is_usual_code, off_scale
from tumorlab.io.table import Table
from tumorlab.io.text import Distinct, is_one_of, matches
from tumorlab.io.units import is_unit, unit_in
from tumorlab.runtime.arrays import Floats, Ints, Mask

# Up to this share of a column of numbers may be unreadable; more needs the user's word.
MAX_DAMAGED_SHARE = 0.05
# A scale such as 2, 3, 4a, 4b, 5 has few whole numbers beside its words.
MAX_SCALE_NUMBERS = 12
MAX_GRADES = 6
# A wider table comes from an instrument, which keeps to one unit, and some genes are on or off.
MAX_TYPED_COLUMNS = 120


def holds_numbers(keys: pa.Array, counts: Ints) -> bool:
    """Whether a column's distinct cells, missing values aside, are numbers and not categories."""
    parsed = parse_numbers(keys)
    is_number = ~np.isnan(parsed.values)
    commonest = _units_by_frequency(parsed.units[is_number], counts[is_number])[:1]
    is_usual = np.isin(parsed.units, commonest)
    is_usual &= counts[is_usual].sum() > 0.5 * counts.sum()
    is_number &= is_usual | np.array([not unit or is_unit(unit) for unit in parsed.units], bool)
    numbers = parsed.values[is_number]
    is_scale = _is_scale(numbers)
    is_word = ~is_number & ~(is_scale & is_one_of(keys, NUMERALS))
    n_words = counts[is_word].sum()
    is_damaged = n_words > max(1, MAX_DAMAGED_SHARE * counts.sum())
    if not is_scale:
        is_measured = len(numbers) > 3 and n_words < 0.8 * counts.sum()
        return bool(is_measured or not is_damaged)
    # "<50" beside ">=50" names two bands, and must not become one number.
    is_banded = parsed.is_limit.any() and len(numbers) <= 4
    # A word on a short scale is one of its grades. On a longer one, a word used once is a slip.
    is_grade = is_word & matches(keys, r"\pL") & ((counts > 1) | (len(numbers) <= MAX_GRADES))
    return bool(is_number.any() and not (is_banded or is_grade.any() or is_damaged))


def _is_scale(numbers: Floats) -> bool:
    return len(numbers) <= MAX_SCALE_NUMBERS and bool((numbers == numbers.round()).all())


def read_written(table: Table, kind: ColumnType, decimal: Decimal) -> tuple[ColumnType, Values]:
    """A column with more in it than plain numbers. Its own cells come before the table's mark."""
    distinct = Distinct.of(table.exact(kind.name))
    parsed, counts = parse_numbers(distinct.keys), distinct.counts()
    shown = parsed.marks_shown()
    mark = decimal.mark
    if shown and not decimal.is_stated:
        mark = shown.pop() if len(shown) == 1 else None
        if mark is None:
            refuse_ambiguous(table, kind.name, distinct, parsed.is_doubtful, WHICH_MARK)
    # 2.069.049.454 among decimal points is what a spreadsheet made of 20.69049454.
    is_damaged = (parsed.thousands == mark) & (parsed.decimals == "")
    parsed = replace(parsed, values=np.where(is_damaged, np.nan, parsed.values))
    is_grouped = (parsed.thousands != "") | (parsed.is_doubtful & (parsed.decimals != mark))
    kind = replace(
        kind,
        decimal=mark,
        thousands=bool(mark and (is_grouped & ~is_damaged).any()),
        numerals=_is_scale(parsed.values[~np.isnan(parsed.values)])
        and bool(is_one_of(distinct.keys, NUMERALS).any()),
    )
    unit, is_apart = _unit_of(parsed, settled(parsed, kind)[0], counts, unit_in(kind.name))
    kind = replace(kind, unit=unit)
    values = read_numbers(table, kind.name, kind, distinct, parsed)
    rows = np.flatnonzero(distinct.per_row(is_apart, False) & ~np.isnan(values.numbers))
    numbers = _without(values.numbers, rows)
    return kind, replace(values, numbers=numbers, unread=np.union1d(values.unread, rows))


def _units_by_frequency(units: np.ndarray, counts: Ints) -> list[str]:
    return sorted(set(units) - {""}, key=lambda unit: (-counts[units == unit].sum(), unit))


def _unit_of(parsed: Parsed, numbers: Floats, counts: Ints, heading: str) -> tuple[str, Mask]:
    """The column's unit, and the cells that cannot be brought to it.

    Bare numbers are in the heading's unit, or else in one that the other cells name, if that
    makes the two alike in size. If none does, the fewer of the two are set apart.
    """
    is_number = ~np.isnan(numbers)
    is_named, nothing = is_number & (parsed.units != ""), np.zeros(len(numbers), bool)
    if not is_named.any():
        return "", nothing
    is_bare = is_number & ~is_named & (numbers > 0) & ~is_usual_code(numbers)
    is_mostly_named = counts[is_named].sum() > counts[is_number & ~is_named].sum()
    named = _units_by_frequency(parsed.units[is_named], counts[is_named])
    units = [unit for unit in named[:5] if is_unit(unit) or (is_mostly_named and unit == named[0])]
    if heading and units and not np.isnan(unit_factors(np.array(units[:1]), heading)[0]):
        units.insert(0, heading)
    for unit in units:
        converted = numbers * unit_factors(parsed.units, unit)
        groups = is_bare, is_named & (converted > 0)
        if _are_alike(*(np.repeat(converted[cells], counts[cells]) for cells in groups)):
            return unit, nothing
    return (units[0], is_bare) if is_mostly_named else ("", is_named)


def _are_alike(first: Floats, second: Floats) -> bool:
    """Whether the medians are within a factor of two, or as near as chance would leave them."""
    smaller, larger = sorted((np.log(each.clip(max=1e300)) for each in (first, second)), key=len)
    if not len(smaller):
        return True
    chance = 4 * larger.std() / len(smaller) ** 0.5
    return bool(abs(np.median(smaller) - np.median(larger)) <= max(np.log(2), chance))


def without_strays(table: Table, kind: ColumnType, values: Values) -> tuple[ColumnType, Values]:
    """Set missing the usual codes, which the type then lists, and the values off the scale."""
    if codes := find_codes(values.numbers):
        rows = np.flatnonzero(np.isin(values.numbers, codes))
        kind = replace(kind, missing=(*kind.missing, *map(format_value, codes)))
        values = replace(values, numbers=_without(values.numbers, rows), coded=rows)
    is_off = off_scale(values.numbers, may_mix_units=len(table.cells) <= MAX_TYPED_COLUMNS)
    if is_off is not None:
        rows = np.flatnonzero(is_off)
        values = replace(values, numbers=_without(values.numbers, rows), off_scale=rows)
    return kind, values


def _without(numbers: Floats, rows: Ints) -> Floats:
    numbers = numbers.copy()
    numbers[rows] = np.nan
    return numbers


def problem_of(table: Table, name: str, values: Values) -> InputError | None:
    """What to ask, where too many cells are damaged to go on without them."""
    if len(values.unread) + len(values.off_scale) == 0:
        return None
    causes = [
        (
            values.unread,
            "with other values, or with numbers in another unit or format",
            t"Correct them, or use {Option('numeric')} to read them as missing, "
            t"{Option('categorical')}, or {Option('drop')}.",
        ),
        (
            values.off_scale,
            "of two sizes, as if some were in another unit or had lost their decimal mark",
            t"Correct them, or use {Option('drop')}. If they are right, say so with "
            t"{Option('numeric')}.",
        ),
    ]
    for rows, cause, remedy in causes:
        if len(rows) > 2:
            n_filled = len(rows) + np.count_nonzero(~np.isnan(values.numbers))
            if len(rows) > MAX_DAMAGED_SHARE * n_filled:
                examples = table.cells[name].take(rows).unique().to_pylist()
                message = (
                    t"Column {name!r} of {table.source} mixes numbers {cause}, such as "
                    t"{listing(examples, 3)}, in {table.name_rows(rows)}. {remedy}"
                )
                return InputError(message, "bad_values", [name], examples[:3])
    return None
