"""Noticing a status with follow-up beside it, which must not pass for classes."""

import re
from collections.abc import Mapping
from itertools import takewhile
from operator import eq

import numpy as np

from tumorlab.errors import InputError, Option, Text, listing
from tumorlab.io import names
from tumorlab.io import vocabulary as v
from tumorlab.io.columns import Column, missing_codes, type_columns
from tumorlab.io.labels import Labels, read_labels
from tumorlab.io.outcome import CANCER_WORD
from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.outcomes.survival.clock import unit_of
from tumorlab.statistics.ranking import auroc

STATUS_WORDS = frozenset(
    {"status", "stat", "event", "events", "evt", "delta", "cnsr", "indicator", "num", "code"}
)
MAX_TYPED = 40
SUFFIX = re.compile(r"[\W_]*(stat(us)?|event|time|days|months|years)$")


def refuse_unasked_follow_up(table: Table, options: DataOptions) -> None:
    target = table.require(options.target, "target")
    named = [name for name in table.cells if name != target and _may_be_a_time(table, name)]
    # As in `diagdate`, which counts only if it holds dates.
    dated = [n for n in table.cells if "date" in n.lower() and n not in (target, *named)]
    if not named and not options.censored:
        return
    labels = read_labels(table, options, missing_codes(table, options))
    columns = type_columns(table, (named + dated)[:MAX_TYPED], options)
    times = [column for name, column in columns.items() if name in named and _holds_times(column)]
    dates = [name for name, column in columns.items() if column.type.kind == "date"]
    choices = _likeliest_first(table, target, [column.name for column in times])
    ends = [name for name in dates if names.names_follow_up(name) or "end" in names.words_of(name)]
    starts = [name for name in dates if name not in ends and not names.mentions(name, v.BIRTH)]
    choices += _spans(starts[0], _likeliest_first(table, target, ends), columns) if starts else []
    if options.censored:
        time = Option("time", choices=tuple(choices))
        raise InputError(t"{Option('censored')} needs the follow-up time: name it with {time}.")
    # A strong marker cuts follow-up short too, and then the status is another column.
    is_alone = not any(
        _names_status(name) for name in table.cells if name not in {target, *choices, *dates}
    )
    is_shown = is_alone and any(_cuts_short(column, labels) for column in times)
    is_paired = SUFFIX.search(target.lower()) and SUFFIX.sub("", target.lower()) in {
        SUFFIX.sub("", column.name.lower()) for column in times
    }
    if not choices or not (_is_status(labels) or is_shown or is_paired):
        return
    others: Text = f" (or {listing(choices[1:], 4)})" * (len(choices) > 1)
    raise InputError(
        t"{target!r} in {table.source} looks like a status at the end of follow-up. As classes, a "
        t"patient who was followed for a month would count as event-free for good. To predict the "
        t"time to the event, give {Option('time', choices[0], (*choices, 'none'))}{others}. If "
        t"every patient's outcome is known, give {Option('time', 'none')}.",
        "ambiguous",
        [target],
        choices,
    )


def _spans(start: str, ends: list[str], columns: Mapping[str, Column]) -> list[str]:
    """An event's date is blank for the other patients, and the fullest date completes it."""
    blank = {end: np.isnan(columns[end].values.numbers).mean() for end in ends}
    fullest = min(ends, key=blank.__getitem__, default="")
    partial = [end for end in ends if blank[end] > blank[fullest] + 0.1]
    completed = [f"{start},{end},{fullest}" for end in partial]
    return completed + [f"{start},{end}" for end in ends if end not in partial]


def _may_be_a_time(table: Table, name: str) -> bool:
    if names.is_symbol(name) and name not in table.descriptions:
        return False
    text = f"{name} {table.descriptions.get(name, '')}".strip()
    if "age" in names.words_of(text) or names.is_beforehand(text):
        return False
    is_bare = names.mentions(name, v.DURATION) and names.is_bare_duration(name)
    is_bare |= len(names.words_of(name)) == 1 and bool(unit_of(name))
    return (
        is_bare
        or names.names_bare_time(name)
        or names.names_follow_up(text)
        or names.mentions(name, v.DATE)
    )


def _holds_times(column: Column) -> bool:
    known = column.values.numbers[~np.isnan(column.values.numbers)]
    if column.type.kind != "number" or len(np.unique(known[:2000])) <= 4:
        return False
    is_calendar = known.min() >= 1900 and known.max() <= 2200
    return bool(
        (known < 0).mean() < 0.1 and not is_calendar and not names.mentions(column.name, v.DATE)
    )


def _names_status(name: str) -> bool:
    if names.is_symbol(name):
        return False
    return names.names_follow_up(name) or set(names.words_of(name) or [""]) <= STATUS_WORDS


def _is_status(labels: Labels) -> bool:
    name = f"{labels.name} {labels.table.descriptions.get(labels.name, '')}"
    said = {word for label in labels.names for word in names.words_of(label)}
    is_named = names.names_follow_up(name) or _names_status(labels.name)
    is_diagnosis = any(map(CANCER_WORD.fullmatch, said)) and "benign" in said
    return (is_named and not is_diagnosis) or bool(said & {*v.VITAL, "censored", "censor"})


def _cuts_short(column: Column, labels: Labels) -> bool:
    """Under a neutral name, a status shows in that one of its values ends follow-up sooner."""
    if names.mentions(" ".join([labels.name, *labels.names]), v.DIAGNOSIS):
        return False
    rows = np.flatnonzero((labels.y >= 0) & ~np.isnan(column.values.numbers))
    for k in range(len(labels.values)):
        is_own = labels.y[rows] == k
        if 0 < (n := int(is_own.sum())) < len(rows):
            error = np.sqrt((len(rows) + 1) / (12 * n * (len(rows) - n)))
            if 0.5 - auroc(column.values.numbers[rows], is_own) > max(0.15, 3 * error):
                return True
    return False


def _likeliest_first(table: Table, target: str, found: list[str]) -> list[str]:
    """`OS_STATUS` goes with `OS_MONTHS`, and `death` with the time next to it."""
    place = {name: j for j, name in enumerate(table.cells)}

    def distance(name: str) -> tuple[int, float]:
        shared = sum(takewhile(bool, map(eq, name.lower(), target.lower(), strict=False)))
        return -shared * (shared > 1), abs(place[name] - place[target] + 0.25)

    return sorted(found, key=distance)
