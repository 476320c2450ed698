"""Reading a column as a given type. Training and prediction both come through here.

A cell's reading follows from the cell, the type and the user's options, and from no other cell.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option, Text
from tumorlab.io.dates import parse_dates
from tumorlab.io.disclosure import POOLED
from tumorlab.io.numbers import ABSURD, NUMERALS, Parsed, parse_numbers, plain_numbers
from tumorlab.io.table import Table
from tumorlab.io.text import MISSING, NO_NUMBER, UNKNOWN, Distinct, is_one_of, key_of, keys_of
from tumorlab.io.units import conversion, unit_in
from tumorlab.runtime.arrays import Floats, Ints, Mask

type Kind = Literal["number", "category", "date"]
NO_ROWS = np.empty(0, np.int64)
WHICH_MARK = (
    t"with a decimal mark or with a thousands mark. Say which mark is the decimal one with "
    t"{Option('decimal', ',')} or {Option('decimal', '.')}"
)


@dataclass(frozen=True)
class ColumnType:
    """A predictor as the model file stores it.

    `aliases` maps a statistics package's codes to their levels, and `missing` lists the codes for
    a missing value. Bare numbers are in `unit`. `thousands` says that the training cells marked
    them, and `numerals` that they spelt a scale as "four" or "IV". `low` and `high` are the
    training range. A number measured from an image is no column of the table, and its `block` is
    the name of its extractor, such as "texture". A gene's numbers are on the `scale` to which its
    assay is normalised, such as "log2 CPM".
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    aliases: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    unit: str = ""
    decimal: str | None = None
    thousands: bool = False
    numerals: bool = False
    day_first: bool | None = None
    low: float | None = None
    high: float | None = None
    block: str = ""
    scale: str = ""

    @property
    def heading(self) -> str:
        return f"{self.scale} of {self.name}" if self.scale else self.name

    @property
    def as_printed(self) -> ColumnType:
        """The plain number that an equation takes."""
        return replace(self, name=self.heading, scale="") if self.scale else self


@dataclass(frozen=True)
class Decimal:
    """A table's decimal mark, and whether the user stated it."""

    mark: str | None
    is_stated: bool = False


@dataclass(frozen=True)
class Values:
    """Numbers, category codes or days; NaN where missing, and at the `unread` rows.

    In training, the `coded` rows held a missing code, and the `off_scale` ones no measurement.
    """

    numbers: Floats
    unread: Ints = field(default_factory=lambda: NO_ROWS)
    n_limits: int = 0
    n_converted: int = 0
    coded: Ints = field(default_factory=lambda: NO_ROWS)
    off_scale: Ints = field(default_factory=lambda: NO_ROWS)


def read_values(table: Table, name: str, kind: ColumnType, decimal: Decimal) -> Values:
    if kind.kind == "date":
        return _read_dates(table, name, kind)
    if kind.kind == "category":
        return _read_categories(table, name, kind)
    mark = decimal.mark if decimal.is_stated else kind.decimal or decimal.mark
    numbers = plain_numbers(table.cells[name], mark)
    if numbers is not None:
        return checked_numbers(Values(numbers), kind.missing)
    distinct = Distinct.of(table.exact(name))
    kind = replace(kind, decimal=mark)
    if decimal.is_stated:
        kind = replace(kind, thousands=True, low=None, high=None)
    return read_numbers(table, name, kind, distinct, parse_numbers(distinct.keys))


def read_numbers(
    table: Table, name: str, kind: ColumnType, distinct: Distinct, parsed: Parsed
) -> Values:
    is_missing = is_one_of(distinct.keys, NO_NUMBER | set(kind.missing))
    factors = unit_factors(parsed.units, kind.unit or unit_in(kind.name))
    numbers, is_ambiguous = settled(parsed, kind, factors)
    refuse_ambiguous(table, name, distinct, is_ambiguous & ~is_missing, WHICH_MARK)
    is_converted = (factors != 1) & ~np.isnan(numbers)
    words = {"true": 1.0, "false": 0.0} | (NUMERALS if kind.numerals else {})
    for i in np.flatnonzero(is_one_of(distinct.keys, words)):
        numbers[i] = words[distinct.keys[i].as_py()]
    counts = distinct.counts()
    n_limits, n_converted = (int(counts[cells].sum()) for cells in (parsed.is_limit, is_converted))
    values = checked_numbers(_by_row(distinct, numbers, is_missing), kind.missing)
    return replace(values, n_limits=n_limits, n_converted=n_converted)


def unit_factors(units: np.ndarray, unit: str) -> Floats:
    """What brings each cell to the column's unit: NaN where that is not certain."""
    factors = np.ones(len(units))
    for written in set(units) - {""}:
        factors[units == written] = conversion(written, unit or "%") or np.nan
    return factors


def settled(parsed: Parsed, kind: ColumnType, factors: Floats | float = 1) -> tuple[Floats, Mask]:
    """The numbers, and the cells such as 1,234 that the type does not settle.

    A mark other than the training data's decimal one is settled by the training range, as the
    two readings are a thousandfold apart, and then by whether those data marked thousands.
    """
    small = parsed.values * factors
    is_foreign = parsed.is_doubtful & (parsed.decimals != (kind.decimal or "."))
    may_be_small = may_be_large = np.ones(len(small), bool)
    if kind.low is not None and kind.high is not None:
        may_be_small = np.abs(small) >= kind.low / 20
        may_be_large = np.abs(small) <= max(kind.high, -kind.low) / 100
    is_large = is_foreign & may_be_large & (kind.thousands | ~may_be_small)
    numbers = parsed.values.copy()
    numbers[is_large] = np.round(numbers[is_large] * 1000)
    return numbers * factors, is_foreign & may_be_large & ~is_large


def checked_numbers(values: Values, missing: tuple[str, ...]) -> Values:
    """Apply the missing codes, and count infinite or absurd values as unread."""
    numbers, unread = values.numbers, values.unread
    if not missing and np.abs(numbers).max(initial=0) < ABSURD:
        return values
    if missing:
        is_missing = np.isin(numbers, parse_numbers(pa.array(missing)).values)
        numbers = np.where(is_missing, np.nan, numbers)
    is_absurd = np.abs(numbers) >= ABSURD
    if is_absurd.any():
        numbers = np.where(is_absurd, np.nan, numbers)
        unread = np.union1d(unread, np.flatnonzero(is_absurd))
    return replace(values, numbers=numbers, unread=unread)


def _read_dates(table: Table, name: str, kind: ColumnType) -> Values:
    distinct = Distinct.of(table.cells[name])
    days, is_ambiguous = parse_dates(distinct.keys, kind.day_first)
    remedy = "as day first or month first. Write the dates as 2024-01-31"
    refuse_ambiguous(table, name, distinct, is_ambiguous, remedy)
    is_missing = is_one_of(distinct.keys, NO_NUMBER | set(kind.missing))
    return _by_row(distinct, days, is_missing)


def _read_categories(table: Table, name: str, kind: ColumnType) -> Values:
    keys = keys_of(pa.array(kind.levels, pa.string())).to_pylist()
    codes = {key: float(code) for code, key in enumerate(keys)}
    codes = {code: codes[key_of(level)] for code, level in kind.aliases.items()} | codes
    labelled = table.distinct(name)
    raw = Distinct.of(table.cells[name]) if name in table.value_labels else labelled
    found = np.array(
        [
            codes.get(label, codes.get(code, np.nan) if not kind.aliases else np.nan)
            for label, code in zip(labelled.keys.to_pylist(), raw.keys.to_pylist(), strict=True)
        ],
        np.float64,
    )
    missing = MISSING | (UNKNOWN - set(keys)) | set(kind.missing)
    is_missing = is_one_of(labelled.keys, missing) | is_one_of(raw.keys, missing)
    # The model cannot tell a rare category from a new one. Both stay flagged.
    pooled = kind.levels.index(POOLED) if POOLED in kind.levels else np.nan
    return _by_row(labelled, found, is_missing, pooled)


def _by_row(distinct: Distinct, numbers: Floats, is_missing: Mask, fill: float = np.nan) -> Values:
    """From a number for each distinct cell. One that could not be read is NaN, and gets `fill`."""
    is_unread = np.isnan(numbers) & ~is_missing
    rows = distinct.per_row(np.select([is_missing, is_unread], [np.nan, fill], numbers), np.nan)
    return Values(rows, np.flatnonzero(distinct.per_row(is_unread, False)))


def refuse_ambiguous(
    table: Table, name: str, distinct: Distinct, is_ambiguous: np.ndarray, readings: Text
) -> None:
    if is_ambiguous.any():
        first = int(is_ambiguous.argmax())
        row = table.name_rows(np.flatnonzero(distinct.codes == first)[:1])
        raise InputError(
            t"In {table.source}, column {name!r}, {row}, {distinct.text[first].as_py()!r} can be "
            t"read {readings}.",
            "ambiguous",
            [name],
        )
