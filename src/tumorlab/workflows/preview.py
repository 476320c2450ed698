"""A first look at some data: its columns' types, and our guesses at what each is for."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from tumorlab.auditing.patients import find_patients
from tumorlab.auditing.roles import Profile, find_roles
from tumorlab.errors import InputError, format_value
from tumorlab.io import names
from tumorlab.io.columns import Column, missing_codes, type_columns
from tumorlab.io.labels import read_labels
from tumorlab.io.outcome import understand_positive
from tumorlab.io.read import read_table
from tumorlab.io.table import Table
from tumorlab.io.text import as_text, key_of, matches
from tumorlab.options import DataOptions
from tumorlab.outcomes import read_targets
from tumorlab.workflows.reading import read_cases
from tumorlab.workflows.sources import Source

N_ROWS_SHOWN = 6
MAX_GUESSED_CLASSES = 12
OUTCOME_NAME = re.compile(r"diagnos|^dx$|outcome|^class$|^label$|^target$|cancer$|malignan|recurr")
TUMOUR_LABEL = r"malign|benign|cancer|carcinoma|melanoma|^tumou?r$"


@dataclass(frozen=True)
class ColumnSummary:
    """`kind` is number, category, date, identifier or text."""

    name: str
    kind: str
    n_blank: int
    cells: list[str]


@dataclass
class Preview:
    """`guesses` are by option. `question` is the error at which `train` would stop."""

    is_folder: bool
    sheets: list[str]
    n_rows: int = 0
    columns: list[ColumnSummary] = field(default_factory=list)
    classes: dict[str, int] = field(default_factory=dict)
    guesses: dict[str, str] = field(default_factory=dict)
    question: InputError | None = None


def preview(folder: Path, source: Source, **options: Any) -> Preview:
    """The keywords are those of `audit`. Bad input gives a `question`, and what could be read."""
    data = folder / source.path
    seen = Preview(source.is_folder, _sheet_names(data), guesses=dict(source.image_columns))
    try:
        chosen = DataOptions(**options)
        if source.is_folder:
            table = read_cases(data, DataOptions())
        else:
            table = read_table(data, chosen, [chosen.target] if chosen.target else [])
        _look(seen, table, chosen)
    except InputError as error:
        seen.question = error
    return seen


def _sheet_names(data: Path) -> list[str]:
    if data.suffix.lower().startswith((".xls", ".ods")):
        with suppress(CalamineError), CalamineWorkbook.from_path(data) as book:
            return book.sheet_names
    return []


def _look(seen: Preview, table: Table, options: DataOptions) -> None:
    try:
        columns = type_columns(table, table.cells, options)
    except InputError as error:
        seen.question, columns = error, type_columns(table, table.cells, DataOptions())
    profiles, roles = find_roles(table, columns)
    seen.n_rows = len(table)
    seen.columns = [_summary(table, column, roles.get(name)) for name, column in columns.items()]
    target = options.target or table.target or _guess_outcome(profiles, roles)
    y = np.zeros(len(table), np.int64)
    if target:
        seen.guesses["target"] = target = table.require(target, "target")
        y = _look_at_outcome(seen, table, replace(options, target=target))
        del profiles[target]
    files = (options.image, options.mask, seen.guesses.get("image"), seen.guesses.get("mask"))
    with suppress(InputError):
        column = find_patients(table, profiles, roles, y, None).column
        if column and column not in files and not seen.is_folder:
            seen.guesses["patient"] = column


def _summary(table: Table, column: Column, role: str | None) -> ColumnSummary:
    by_role = {"identifier": "identifier", "row_counter": "identifier", "free_text": "text"}
    n_blank = np.isnan(column.values.numbers).sum() - len(column.values.unread)
    labels = table.value_labels.get(column.name, {})
    cells = as_text(table.cells[column.name][:N_ROWS_SHOWN]).fill_null("").to_pylist()
    kind = by_role.get(role or "", column.type.kind)
    return ColumnSummary(column.name, kind, int(n_blank), [labels.get(c, c) for c in cells])


def _guess_outcome(profiles: dict[str, Profile], roles: dict[str, str]) -> str | None:
    """No guess is better than a poor one, which a user in a hurry would accept."""
    last = next(reversed(profiles))

    def evidence(name: str) -> float:
        profile = profiles[name]
        if not profile.is_whole or not 1 < profile.n_distinct <= MAX_GUESSED_CLASSES:
            return 0
        words = names.words_of(name)
        is_named = any(map(OUTCOME_NAME.search, words)) and not set(words) & names.BEFOREHAND
        has_tumours = profile.is_text and any(matches(profile.texts, TUMOUR_LABEL))
        if not (is_named or has_tumours) or len(profile.known) < 0.5 * len(profile.table):
            return 0
        return 2 * is_named + 2 * has_tumours + (profile.n_distinct == 2) + (name == last)

    best = max((n for n in profiles if roles.get(n) != "site"), key=evidence, default=None)
    return best if best and evidence(best) else None


def _look_at_outcome(seen: Preview, table: Table, options: DataOptions) -> np.ndarray:
    """Fill in the classes and the positive one, and give each row's class."""
    codes = missing_codes(table, options)
    labels = read_labels(table, options, codes)
    # The page shows each label as the file spells it.
    cells = table.distinct(labels.name).merged(())
    written = dict(zip(cells.keys.to_pylist(), cells.text.to_pylist(), strict=True))
    text = [written.get(key_of(label), format_value(label)) for label in labels.values]
    seen.classes = dict(sorted(zip(text, labels.counts().tolist(), strict=True)))
    if len(labels.values) == 2:
        with suppress(InputError):
            seen.guesses["positive"] = text[understand_positive(labels)]
    try:
        read_targets(table, options)
    except InputError as error:
        # The form itself asks for a positive class.
        if [option.name for option in error.options] != ["positive"]:
            seen.question = seen.question or error
    return labels.y
