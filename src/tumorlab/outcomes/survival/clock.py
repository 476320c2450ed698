"""Each row's follow-up time, from one column or from two dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tumorlab.errors import InputError, Option, counted
from tumorlab.io.columns import as_predictor, type_columns
from tumorlab.io.findings import Finding
from tumorlab.io.names import words_of
from tumorlab.io.schema import ColumnType, Decimal, Values, read_values
from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.outcomes.survival.horizons import unit_named
from tumorlab.runtime.arrays import Floats, Ints, Mask

# As in `tyears` and `ryear`.
JOINED_UNIT = re.compile(r"\w{1,4}?(day|week|month|year)s?")
MAX_UNUSABLE = 0.2


@dataclass(frozen=True)
class Clock:
    """The column of follow-up, or those of its start and its end, and its `unit` if known."""

    columns: tuple[str, ...]
    unit: str | None

    @property
    def name(self) -> str:
        return " to ".join(self.columns)


def read_times(table: Table, asked: Sequence[str], options: DataOptions) -> tuple[Clock, Floats]:
    whole = table.find(",".join(asked)) or table.find(", ".join(asked))
    names = [whole] if whole else [table.require(name, "time") for name in asked]
    if len(names) > 2 or len({*names, table.find(options.target or "")}) <= len(names):
        raise InputError(
            t"{Option('time')} takes one column, or two as START,END, beside the status.",
            columns=names,
        )
    columns, rows = (
        type_columns(table, names, replace(options, categorical=())),
        np.arange(len(table)),
    )
    kinds, values = zip(*(as_predictor(table, columns[name], rows) for name in names), strict=True)
    if [kind.kind for kind in kinds] not in (["number"], ["number"] * 2, ["date"] * 2):
        held = " and ".join(
            f"{k.name!r} holds {'text' if k.levels else k.kind + 's'}" for k in kinds
        )
        raise InputError(
            t"In {table.source}, {held}. {Option('time')} takes a column of numbers, or two "
            t"columns of dates as START,END.",
            "bad_values",
            names,
        )
    units = {
        "days"
        if kind.kind == "date"
        else unit_named(kind.unit)
        or unit_of(kind.name)
        or unit_of(table.descriptions.get(kind.name, ""))
        for kind in kinds
    }
    if len(units - {None}) > 1:
        raise InputError(
            f"{names[0]!r} and {names[1]!r} are in different units.", "bad_values", names
        )
    numbers = [_with_inner_codes(table, *each) for each in zip(kinds, values, strict=True)]
    times = numbers[-1] - (numbers[0] if len(names) > 1 else 0)
    return Clock(tuple(names), units.pop() if len(units) == 1 else None), times


def _with_inner_codes(table: Table, kind: ColumnType, values: Values) -> Floats:
    """999 is a fair number of days, unless it lies beyond everyone else's follow-up."""
    numbers = values.numbers.copy()
    if len(values.coded):
        written = read_values(table, kind.name, replace(kind, missing=()), Decimal(None)).numbers
        fair = values.coded[written[values.coded] < np.fmax.reduce(numbers)]
        numbers[fair] = written[fair]
    return numbers


def unit_of(name: str) -> str | None:
    """The one unit of time that a heading names. A lone letter could be anything."""
    words = [m[1] if (m := JOINED_UNIT.fullmatch(word)) else word for word in words_of(name)]
    # In "5 year survival", the year is no unit of the cells.
    said = [w for before, w in zip(["", *words], words, strict=False) if not before.isdigit()]
    units = {unit_named(word) for word in said if len(word) > 1 and word != "an"} - {None}
    return units.pop() if len(units) == 1 else None


def usable_rows(
    table: Table, clock: Clock, times: Floats, causes: Ints
) -> tuple[Mask, list[Finding]]:
    """Those with a status and a time. A time of zero is kept."""
    has_status, findings = causes >= 0, []
    is_usable = has_status & (times >= 0)
    sizes = np.bincount(causes[has_status])
    lost = np.bincount(causes[has_status & ~is_usable], minlength=len(sizes))
    if not (times[is_usable] > 0).any() or (lost > np.maximum(MAX_UNUSABLE * sizes, 3)).any():
        rows = np.flatnonzero(has_status & ~(times > 0))
        raise InputError(
            t"In {table.source}, {clock.name!r} is missing, zero or negative in "
            t"{counted(len(rows), 'row')} ({table.name_rows(rows)}), and leaving so many out "
            t"would distort every risk. Each patient needs the time of their event or of their "
            t"last contact. Check the cells, and the order of START,END in {Option('time')}.",
            "bad_values",
            clock.columns,
        )
    for kind, is_so, state, action in (
        ("missing_time", np.isnan(times), "missing or unreadable", "which were left out"),
        ("negative_time", times < 0, "negative", "which were left out"),
        ("zero_time", times == 0, "zero", "which count as followed for less than one unit"),
    ):
        if len(rows := np.flatnonzero(has_status & is_so)):
            where = f"{counted(len(rows), 'row')} ({table.name_rows(rows)})"
            message = f"{clock.name!r} is {state} in {where}, {action}."
            findings.append(
                Finding(
                    kind, clock.columns, "reported" if kind == "zero_time" else "excluded", message
                )
            )
    return is_usable, findings
