"""Each row's follow-up time, from one column or from two dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io.columns import as_predictor, type_columns
from tumorlab.io.findings import Finding
from tumorlab.io.names import words_of
from tumorlab.io.numbers import NUMERALS
from tumorlab.io.schema import ColumnType, Decimal, Values, read_values
from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.outcomes.survival.horizons import unit_named
from tumorlab.resampling.follow_up import CENSORED, EVENT
from tumorlab.runtime.arrays import Floats, Ints, Mask

# As in `tyears` and `ryear`.
JOINED_UNIT = re.compile(r"(?!today)\w{1,4}?(day|week|month|year)s?")
MAX_UNUSABLE, MAX_UNEVEN = 0.2, 0.1
FIRST_YEAR = 1900


@dataclass(frozen=True)
class Clock:
    """The column of follow-up, or those of its start and its end, and its `unit` if known.

    A third column is the end where the second is blank.
    """

    columns: tuple[str, ...]
    unit: str | None

    @property
    def name(self) -> str:
        return " to ".join(filter(None, [self.columns[0], " or ".join(self.columns[1:])]))


def read_times(table: Table, asked: Sequence[str], options: DataOptions) -> tuple[Clock, Floats]:
    whole = table.find(",".join(asked)) or table.find(", ".join(asked))
    names = [whole] if whole else [table.require(name, "time") for name in asked]
    if len(names) > 3 or len({*names, table.find(options.target or "")}) <= len(names):
        raise InputError(
            t"{Option('time')} takes one column, or START,END, or START,END,LAST_SEEN, beside the "
            t"status.",
            columns=names,
        )
    columns, rows = (
        type_columns(table, names, replace(options, categorical=())),
        np.arange(len(table)),
    )
    kinds, values = zip(*(as_predictor(table, columns[name], rows) for name in names), strict=True)
    if (sorts := {kind.kind for kind in kinds}) != {"number"} and (
        sorts != {"date"} or len(kinds) < 2
    ):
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
        raise InputError(f"{listing(names)} are in different units.", "bad_values", names)
    times, *ends = (_numbers(table, *each) for each in zip(kinds, values, strict=True))
    if ends:
        times = np.where(np.isnan(ends[0]), ends[-1], ends[0]) - times
    elif np.fmin.reduce(times) >= max(FIRST_YEAR, np.fmax.reduce(times) / 2):
        raise InputError(
            t"In {table.source}, {names[0]!r} seems to hold years or a spreadsheet's dates, not "
            t"lengths of time. Give {Option('time')} the start too, as START,END.",
            "bad_values",
            names,
        )
    return Clock(tuple(names), units.pop() if len(units) == 1 else None), times


def _numbers(table: Table, kind: ColumnType, values: Values) -> Floats:
    numbers = values.numbers.copy()
    if kind.kind == "date":
        # Databases write 1 January 1900 or 31 December 9999 for "unknown".
        first, last = np.array([f"{FIRST_YEAR}-01-02", "2200-01-01"], "datetime64[D]").astype(float)
        numbers[(numbers < first) | (numbers >= last)] = np.nan
    # 999 is a fair number of days, unless it lies beyond everyone else's follow-up.
    if len(values.coded):
        written = read_values(table, kind.name, replace(kind, missing=()), Decimal(None)).numbers
        fair = values.coded[written[values.coded] < np.fmax.reduce(numbers)]
        numbers[fair] = written[fair]
    return numbers


def unit_of(name: str) -> str | None:
    """The one unit of time that a heading names. A lone letter could be anything."""
    words = words_of(name)
    # In "5 year survival" and "from day of surgery", the word is no unit of the cells.
    said = [
        word
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if not (before.isdigit() or before in NUMERALS) and (after != "of" or word.endswith("s"))
    ]
    said = [m[1] if (m := JOINED_UNIT.fullmatch(word)) else word for word in said]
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
    shares = lost[sizes > 0] / sizes[sizes > 0]
    is_uneven = (lost[sizes > 0] >= 10) & (shares - shares.min() > MAX_UNEVEN)
    # Many may die in the first month, but few are last seen in it.
    n_unfollowed = np.count_nonzero((causes == CENSORED) & (times == 0))
    if (
        not (times[is_usable] > 0).any()
        or (lost > np.maximum(MAX_UNUSABLE * sizes, 3)).any()
        or is_uneven.any()
        or n_unfollowed > max(sizes[CENSORED] / 2, 3)
    ):
        rows = np.flatnonzero(has_status & ~(times > 0))
        raise InputError(
            t"In {table.source}, {clock.name!r} is missing, zero or negative in "
            t"{counted(len(rows), 'row')} ({table.name_rows(rows)}), and so many "
            t"would distort every risk. Each patient needs the time of their event or of their "
            t"last contact. Check the cells, and the order of START,END in {Option('time')}. "
            t"Where END is blank for those without the event, give START,END,LAST_SEEN.",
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
            n_events = np.count_nonzero(causes[rows] == EVENT)
            events = f"Of those, {n_events:,} had the event."
            message = f"{clock.name!r} is {state} in {where}, {action}. {events}"
            findings.append(
                Finding(
                    kind, clock.columns, "reported" if kind == "zero_time" else "excluded", message
                )
            )
    return is_usable, findings
