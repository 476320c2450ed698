"""Deciding what each column of a training table holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option, listing
from tumorlab.io.dates import SMALLEST_WHOLE_DATE, is_date, shows_day_first
from tumorlab.io.limits import MAX_CATEGORIES, check_limit
from tumorlab.io.measurements import holds_numbers, problem_of, read_written, without_strays
from tumorlab.io.numbers import BOTH_WAYS, plain_numbers, table_decimal
from tumorlab.io.schema import (
    WHICH_MARK,
    ColumnType,
    Decimal,
    Values,
    checked_numbers,
    read_values,
    refuse_ambiguous,
)
from tumorlab.io.table import Table
from tumorlab.io.text import (
    MISSING,
    NO_NUMBER,
    UNKNOWN,
    Distinct,
    as_text,
    is_one_of,
    key_of,
    matches,
)
from tumorlab.options import DataOptions, FileOptions
from tumorlab.runtime.arrays import Floats, Ints, spread_evenly
from tumorlab.runtime.parallel import parallel_map

MAX_INSPECTED_VALUES = 2000
MIN_DATES_SHARE = 0.8


@dataclass(frozen=True)
class Column:
    """A typed column. Text and dates hold codes into `distinct` until they become predictors.

    `problem` stops the run, but only if the audit leaves the column in.
    """

    type: ColumnType
    values: Values
    distinct: Distinct | None = None
    problem: InputError | None = None

    @property
    def name(self) -> str:
        return self.type.name


def decimal_of(table: Table, options: FileOptions) -> Decimal:
    if options.decimal:
        return Decimal(options.decimal, is_stated=True)
    return Decimal(table_decimal([table.exact(name) for name in table.cells]))


def missing_codes(table: Table, options: DataOptions) -> dict[str | None, tuple[str, ...]]:
    """The user's codes by column; those for every column are under None."""
    codes: dict[str | None, tuple[str, ...]] = {None: ()}
    for entry in options.missing:
        name, equals, code = entry.rpartition("=")
        column = table.require(name, "missing") if equals and name else None
        codes[column] = (*codes.get(column, ()), key_of(code))
    return codes


def type_columns(table: Table, names: Iterable[str], options: DataOptions) -> dict[str, Column]:
    forced = dict.fromkeys(table.categorical, "category")
    categorical = table.select(options.categorical, "categorical")
    matched = table.select(options.numeric, "numeric")
    parts = (part.strip() for entry in options.numeric for part in (entry, *entry.split(",")))
    numeric = matched.intersection(map(table.find, parts))
    if both := sorted(categorical & numeric):
        remedy = t"choose {Option('categorical')} or {Option('numeric')}"
        raise InputError(t"{listing(both)}: {remedy}.", columns=both)
    forced |= dict.fromkeys(categorical, "category") | dict.fromkeys(numeric, "number")
    decimal, codes = decimal_of(table, options), missing_codes(table, options)

    measured = table.matrix - categorical

    def infer(name: str) -> Column:
        missing = codes[None] + codes.get(name, ())
        if name in measured:
            # An instrument wrote these: 999 is a count, and 20240131 no date.
            values = Values(table.cells[name].to_numpy(zero_copy_only=False))
            return Column(
                ColumnType(name, "number", missing=missing), checked_numbers(values, missing)
            )
        column = _infer(table, name, forced.get(name), decimal, missing)
        # A pattern such as * makes no gaps of a column of text.
        if name in matched and name not in forced and column.type.kind == "number":
            return _infer(table, name, "number", decimal, missing)
        return column

    columns = parallel_map(infer, names) if len(table) > 20_000 else map(infer, names)
    return {column.name: column for column in columns}


def _infer(
    table: Table, name: str, forced: str | None, decimal: Decimal, missing: tuple[str, ...]
) -> Column:
    labels = table.value_labels.get(name, {})
    if labels:
        if forced is None and _is_mostly_labelled(table, name):
            forced = "category"
        # A label such as "None" describes its number, and does not take it away.
        missing += tuple(
            code for code, label in labels.items() if key_of(label) in MISSING | UNKNOWN
        )
    number = ColumnType(name, "number", missing=missing)
    plain = None if forced == "category" else plain_numbers(table.cells[name], decimal.mark)
    if plain is not None and (forced or not _are_whole_dates(plain)):
        is_text = pa.types.is_string(table.cells[name].type)
        if is_text and decimal.mark is None:
            refuse_thousands_points(table, name, plain)
        if is_text and decimal.mark == ",":
            number = replace(number, decimal=",")
        return _number_column(table, number, checked_numbers(Values(plain), missing), forced)
    labelled_missing = {key_of(labels[code]) for code in missing if code in labels}
    distinct = table.distinct(name)
    if forced != "category":
        known = np.flatnonzero(~is_one_of(distinct.keys, NO_NUMBER | set(missing)))
        known = known[spread_evenly(len(known), MAX_INSPECTED_VALUES)]
        keys, counts = distinct.keys.take(known), distinct.counts()[known]
        if forced is None and counts[is_date(keys)].sum() > MIN_DATES_SHARE * counts.sum():
            return _coded(ColumnType(name, "date", missing=missing), distinct.merged(NO_NUMBER))
        if forced or holds_numbers(keys, counts):
            try:
                return _number_column(table, *read_written(table, number, decimal), forced)
            except InputError as ambiguity:
                return replace(_coded(number, distinct.merged(NO_NUMBER)), problem=ambiguity)
    merged = distinct.merged(MISSING | UNKNOWN | set(missing) | labelled_missing)
    return _coded(ColumnType(name, "category", missing=missing), merged)


def _are_whole_dates(numbers: Floats) -> bool:
    if not np.fmax.reduce(numbers) >= SMALLEST_WHOLE_DATE:
        return False
    known = numbers[~np.isnan(numbers)]
    sample = known[spread_evenly(len(known), 200)]
    if (sample >= SMALLEST_WHOLE_DATE).mean() <= MIN_DATES_SHARE:
        return False
    return bool(is_date(as_text(pa.array(sample))).mean() > MIN_DATES_SHARE)


def _coded(kind: ColumnType, distinct: Distinct) -> Column:
    return Column(kind, Values(np.where(distinct.codes < 0, np.nan, distinct.codes)), distinct)


def _is_mostly_labelled(table: Table, name: str) -> bool:
    """A measurement may label a code or its two ends; categories label nearly every value."""
    raw = Distinct.of(table.cells[name])
    return int(is_one_of(raw.text, table.value_labels[name]).sum()) > 0.7 * len(raw.text)


def _number_column(table: Table, kind: ColumnType, values: Values, forced: str | None) -> Column:
    if forced:
        return Column(kind, values)
    kind, values = without_strays(table, kind, values)
    return Column(kind, values, problem=problem_of(table, kind.name, values))


def as_predictor(table: Table, column: Column, rows: np.ndarray) -> tuple[ColumnType, Values]:
    """Settle the type that the model stores, from the rows that are analysed."""
    if column.problem:
        raise column.problem
    kind, values, distinct = column.type, column.values, column.distinct
    if distinct is not None and kind.kind == "category":
        present = np.flatnonzero(np.bincount(distinct.codes[rows] + 1)[1:])
        source = f"Column {kind.name!r} of {table.source}"
        remedy = t"Leave it out with {Option('drop')}."
        check_limit(source, len(present), MAX_CATEGORIES, "categories", remedy, [kind.name])
        # Sorted, so that the model does not depend on which row comes first.
        present = present[np.argsort(distinct.keys.take(present).to_pylist())]
        codes = np.full(len(distinct.text), np.nan)
        codes[present] = np.arange(len(present))
        levels = tuple(distinct.text.take(present).to_pylist())
        labels = table.value_labels.get(kind.name, {})
        aliases = {key_of(code): label for code, label in labels.items() if label in levels}
        values = Values(distinct.per_row(codes, np.nan))
        return replace(kind, levels=levels, aliases=aliases), values
    if distinct is not None:
        kind = replace(kind, day_first=shows_day_first(distinct.keys))
        values = read_values(table, kind.name, kind, Decimal(None))
    return kind, values


def stack_columns(columns: Sequence[Floats], rows: Ints) -> Floats:
    """The given rows, which ascend, as a matrix, copied in blocks that fit the cache."""
    X = np.empty((len(rows), len(columns)))
    size = max(1024, 2**17 // max(len(columns), 1))

    def copy(start: int) -> None:
        block = rows[start : start + size]
        is_run = block[-1] - block[0] == len(block) - 1
        taken = slice(block[0], block[-1] + 1) if is_run else block
        X[start : start + size] = np.array([column[taken] for column in columns]).T

    parallel_map(copy, range(0, len(rows) if columns else 0, size))
    return X


def refuse_thousands_points(table: Table, name: str, numbers: Floats) -> None:
    """Among whole numbers that run into the hundreds, 1.838 is likelier a thousand times that."""
    is_fraction, whole = numbers > np.floor(numbers), numbers[numbers == np.floor(numbers)]
    if (
        is_fraction.any()
        and len(whole) > 2
        and max(300, numbers[is_fraction].max()) <= whole.max() < 1000
    ):
        distinct = Distinct.of(table.cells[name])
        is_doubtful = matches(distinct.text, BOTH_WAYS)
        if not (matches(distinct.text, r"\.") & ~is_doubtful).any():
            refuse_ambiguous(table, name, distinct, is_doubtful, WHICH_MARK)
