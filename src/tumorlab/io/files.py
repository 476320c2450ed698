"""A study's files as one table: the first, joined to those of the option `with_`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from tumorlab.errors import InputError, Option, listing, near_match, nearest
from tumorlab.io.joining import joined, unmatched, without_bare_rows
from tumorlab.io.links import Link, find_link, header_link, keys_of_table, on_names
from tumorlab.io.matrix import Matrix
from tumorlab.io.names import names_person
from tumorlab.io.numbers import plain_numbers
from tumorlab.io.read import (
    existing_file,
    is_images,
    is_path,
    is_workbook,
    read_matrix,
    read_table,
    read_table_or_images,
)
from tumorlab.io.table import WITH_SHEET, Table
from tumorlab.io.text import Cells, name_key
from tumorlab.options import FileOptions

# From so many columns, or columns of whole numbers, a table may be an assay.
MIN_WIDE, MIN_COUNTS = 200, 50


def read_files(
    data: Any,
    options: FileOptions,
    wanted: Sequence[str] = (),
    predictors: Sequence[str] = (),
    *,
    by_lesion: bool = False,
    keeps_rows: bool = False,
) -> Table:
    """`wanted` are the columns to expect, and `predictors` a model's among them.

    A row of `data` that another file lacks stays with gaps, if it can do without that file or it
    `keeps_rows`.
    """
    if not options.with_:
        read = cache(partial(read_table_or_images, data, options, wanted, by_lesion=by_lesion))
        # To see a workbook's header is to read all of it, which most need only once.
        is_plain = is_workbook(data) and not options.on and all(map(read().find, wanted))
        return (None if is_plain else turned_alone(data, options, wanted, predictors)) or read()
    if is_images(data):
        raise InputError(
            t"{Option('with_')} joins tables. To add columns to images, give a table that names "
            t"each image's file, with {Option('image')}."
        )
    tables = _tables([data, *options.with_], options, wanted, predictors)
    for name in (name for entry in options.on for name in on_names(entry, tables)):
        if not any(table.find(name) for table in tables):
            own = tuple(n for table in tables for n in table.sheet_columns)
            raise InputError(
                t"None of the files has a column {name!r} for {Option('on', choices=own)}"
                t"{near_match(name, own)}. Their columns are {listing(own, 15)}.",
                "unknown_column",
                [name],
            )
    outcome = [
        name for name in (getattr(options, "target", None), *getattr(options, "time", ())) if name
    ]
    is_turned = tables[0].is_turned
    folder = next(
        (t.folder for t in tables if options.image and t.find(options.image)), tables[0].folder
    )
    if is_turned and not keeps_rows:
        tables = _sheet_first(tables, options)
    table, *others = tables
    needed = [*outcome, *set(wanted).difference(predictors)]
    as_read: dict[str, Cells] = {}
    while others:
        link = _next_link(table, others, options)
        others = [other for other in others if other is not link.right.table]
        as_read = {name: table.cells[name] for name in table.sheet_columns} | as_read
        stays = keeps_rows or _is_optional(link, needed, getattr(options, "patient", None))
        table = joined(link, outcome, predictors, as_read, keeps_rows=stays)
    if keeps_rows:
        lacking = table.unmatched.items()
        table.findings += [unmatched(table, file, rows, "reported") for file, (rows, _) in lacking]
    else:
        unused = (
            table.cells.keys() - map(table.find, predictors)
            if predictors and table.unmatched
            else ()
        )
        table = without_bare_rows(
            table, {*needed, *unused, *getattr(options, "drop", ())} - {options.image or ""}
        )
    return replace(table, folder=folder, is_turned=is_turned)


def _is_optional(link: Link, needed: Sequence[str], patient: object) -> bool:
    """Whether the other file holds only predictors, and no assay, outcome, image or patient."""
    left, right = link.left.table, link.right.table
    if right.matrices or len(right.cells) >= MIN_WIDE:
        return False
    if any(
        right.find(name) and not left.find(name) for name in [*needed, str(patient or "")] if name
    ):
        return False
    people = [name for name in right.cells if name != link.right.name and names_person(name)]
    if people and not any(map(names_person, left.sheet_columns)):
        return False
    columns = (plain_numbers(cells[:200], None) for cells in right.cells.values())
    return sum(each is not None and not (each % 1).any() for each in columns) < MIN_COUNTS


def turned_alone(
    data: Any, options: FileOptions, wanted: Sequence[str], predictors: Sequence[str]
) -> Table | None:
    """One file, turned if a model's predictors name its rows. Without a model, it needs a sheet."""
    if options.on:
        raise InputError(t"{Option('on')} is for joining another file: add {Option('with_')}.")
    if not wanted or options.columns or is_images(data):
        return None
    if hasattr(data, "iloc") and set(wanted) <= set(map(str, getattr(data, "columns", ()))):
        return None
    matrix = read_matrix(data, options)
    if matrix and predictors:
        return matrix.turned(predictors) if matrix.has_in_rows(predictors) else None
    if matrix and _lacks_a_sheet(matrix, wanted[0]):
        raise InputError(
            t"{matrix.source} has no column {wanted[0]!r} for "
            t"{Option('target', choices=tuple(filter(None, matrix.header)))}. Its columns are "
            t"{listing(filter(None, matrix.header), 15)}.{WITH_SHEET}",
            "unknown_column",
            wanted[:1],
        )
    return None


def _lacks_a_sheet(matrix: Matrix, target: str) -> bool:
    cells = [*matrix.header, *(cell for row in matrix.head[:3] for cell in row)]
    # Part of the name may stand in another row of the header.
    is_in_part = any(key and key in name_key(target) for key in map(name_key, cells))
    is_numeric = matrix.samples[0] > max(matrix.labels)
    return is_numeric and not is_in_part and not nearest(target, matrix.header[:2000])


def _tables(
    files: list[Any], options: FileOptions, wanted: Sequence[str], predictors: Sequence[str]
) -> list[Table]:
    """Each file, turned if its header holds the identifiers of another."""
    files = [_with_index(each) for each in files]
    # These options describe the first file, or the first that has sheets.
    book = next((i for i, each in enumerate(files) if is_workbook(each)), 0)
    chosen = [
        replace(
            options,
            sheet=options.sheet if i == book else None,
            columns=() if i else options.columns,
        )
        for i in range(len(files))
    ]
    names = [
        None if is_path(each) or not i else f"data frame {i + 1}" for i, each in enumerate(files)
    ]
    shaped = {i: m for i, each in enumerate(files) if (m := read_matrix(each, chosen[i], names[i]))}
    sheets: dict[int, Table] = {}
    faults: dict[int, InputError] = {}

    def link_of(i: int) -> Link | None:
        return header_link(shaped[i], (sheets[j] for j in sheets if j != i))

    def has_genes_in_rows(i: int) -> bool:
        if not (matrix := shaped.get(i)):
            return False
        return bool(matrix.names_genes or link_of(i) or matrix.has_in_rows(predictors))

    # The small files first, so that a large matrix is never read as text.
    for i in sorted(range(len(files)), key=lambda i: (i in shaped, _size(files[i]))):
        if not has_genes_in_rows(i):
            try:
                sheets[i] = read_table(files[i], chosen[i], wanted)
                sheets[i].source = names[i] or sheets[i].source
            except InputError as fault:
                if i not in shaped:
                    raise
                faults[i] = fault
    turned = [i for i in shaped if i not in sheets | faults or has_genes_in_rows(i)]
    for i in sorted(faults.keys() - turned):
        # R's header, one name short, is no fault in a matrix.
        if shaped[i].header[0]:
            raise faults[i]
        turned.append(i)
    for i in turned:
        sheets.pop(i, None)
    for i in turned:
        if i and (link := link_of(i)):
            shaped[i] = shaped[i].in_order(link.rows)
    return [shaped[i].turned(predictors) if i in turned else sheets[i] for i in range(len(files))]


def _with_index(data: Any) -> Any:
    """An index of text holds identifiers, with a name or without."""
    index = data.index if hasattr(data, "iloc") and data.ndim == 2 else None
    if index is None or any(index.names) or index.nlevels > 1 or index.dtype.kind != "O":
        return data
    return data.rename_axis("index")


def _size(data: Any) -> int:
    return (
        existing_file(data).stat().st_size
        if is_path(data)
        else 8 * int(np.prod(getattr(data, "shape", 0)))
    )


def _sheet_first(tables: list[Table], options: FileOptions) -> list[Table]:
    """The study is the same whichever is given first, if the sheet has a row for each sample."""
    for i, sheet in enumerate(tables):
        link = None if sheet.is_turned else _link(sheet, tables[0], options)
        if link and not link.repeats(0) and not link.repeats(1) and not link.is_by_patient:
            return [sheet, *tables[:i], *tables[i + 1 :]]
    return tables


def _link(left: Table, right: Table, options: FileOptions) -> Link | None:
    return find_link(left, right, options.on, insists=len(options.with_) == 1)


def _next_link(table: Table, others: list[Table], options: FileOptions) -> Link:
    """A file may share its identifier only with another that is still to be joined."""
    by_patient = None
    for link in filter(None, (_link(table, other, options) for other in others)):
        if not link.is_by_patient:
            return link
        by_patient = by_patient or link
    if by_patient:
        return by_patient
    other = others[0]
    asked = [name for entry in options.on for name in on_names(entry, [table, other])]
    shown = [_examples(each, asked) for each in (table, other)]
    raise InputError(
        t"{table.source} and {other.source} share no identifier"
        t"{f' in {listing(asked)}' * bool(asked)}: the first has {shown[0]}, and the second "
        t"{shown[1]}. Write the identifiers alike in both or, if they are, name their column with "
        t"{Option('on')}, as COL or FIRST=SECOND.",
        "unknown_column",
    )


def _examples(table: Table, asked: Sequence[str]) -> str:
    """The values of its likeliest identifier."""
    named = set(map(table.find, asked))
    keys = keys_of_table(table)
    key = max(keys, key=lambda k: (k.name in named, k.is_named, k.share_distinct), default=None)
    columns = f"the columns {listing(table.cells, 4)}"
    if key is None:
        return columns
    values = listing(key.distinct.text[:2].to_pylist())
    return (
        f"samples such as {values}"
        if table.is_bare_matrix
        else f"{key.name!r}, such as {values}, among {columns}"
    )
