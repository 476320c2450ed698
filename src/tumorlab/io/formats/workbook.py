"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, override

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from tumorlab.errors import InputError, Option, Text, counted, format_value, listing
from tumorlab.io import limits
from tumorlab.io.findings import Finding
from tumorlab.io.formats.display import Display, column_index, read_display
from tumorlab.io.formats.grid import table_from_grid, used_columns
from tumorlab.io.formats.typed import mixed_cells
from tumorlab.io.layout import HEAD_ROWS, find_layout
from tumorlab.io.table import Table
from tumorlab.io.text import name_key
from tumorlab.options import FileOptions
from tumorlab.runtime.arrays import Ints

SAVE_AS_CSV = "Save the sheet as CSV, without stray cells far from the table."
FILLED_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_grid(path: Path, options: FileOptions) -> tuple[str, list[list], int]:
    """A sheet's name in messages, its cells, and the number of rows above them."""
    source, _, grid, (top, _) = _read_sheet(path, options, ())
    return source, grid, top


def _read_sheet(
    path: Path, options: FileOptions, wanted: Sequence[str]
) -> tuple[str, str, list[list], tuple[int, int]]:
    if zipfile.is_zipfile(path):
        _check_unpacked_size(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = _named_sheet(path, book.sheet_names, options.sheet)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        for sheet in sheets.values():
            _check_cells(path, sheet.height * sheet.width)
        grids: dict[str, list[list]] = {
            name: sheet.to_python() for name, sheet in sheets.items() if sheet.height
        }
        shown = {s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
    if not grids:
        raise limits.no_rows(path.name)
    name = _sheet_with_columns(path, grids, wanted, shown)
    source = path.name if len(names) == 1 else f"{path.name} (sheet {name!r})"
    return source, name, grids[name], sheets[name].start or (0, 0)


def read_workbook(path: Path, options: FileOptions, wanted: Sequence[str]) -> Table:
    source, name, grid, (top, left) = _read_sheet(path, options, wanted)
    layout = find_layout([list(map(format_value, row)) for row in grid[:HEAD_ROWS]], wanted)
    display = read_display(path, name)
    row_numbers = np.arange(layout.first_row, len(grid)) + top + 1
    for row, column in display.percent_cells:
        i, j = row - top, column - left
        if 0 <= i < len(grid) and 0 <= j < len(grid[i]) and type(grid[i][j]) in (int, float):
            grid[i][j] = _Percent(grid[i][j])
    columns, stored = [], {}
    for j, whole in enumerate(zip(*grid, strict=True)):
        values = [None if value == "" else value for value in whole[layout.first_row :]]
        if all(value is None or type(value) is float for value in values):
            columns.append(pa.array(values, pa.float64()))
        else:
            cells, is_number = mixed_cells(values)
            columns.append(cells)
            stored[j] = row_numbers[is_number]
    used = used_columns(layout, columns, options.columns)
    table = table_from_grid(source, layout, columns, row_numbers, options.columns, used, stored)
    table.first_row = top + layout.first_row + 1
    table.findings += _hidden(table, display, np.array(list(used), np.int64) + left)
    return table


@dataclass(frozen=True)
class _Percent:
    """A number that is shown as a percentage, and so is read as one."""

    fraction: Any

    @override
    def __str__(self) -> str:
        return f"{100 * self.fraction:.15g}%"


def _hidden(table: Table, display: Display, columns: Ints) -> Iterator[Finding]:
    """A filter is a view: one left on by chance must not choose the study's patients."""

    def among(positions: Ints, runs: list[range]) -> Ints:
        ends = np.searchsorted(positions, [(run.start, run.stop) for run in runs])
        return np.array([n for start, stop in ends for n in range(start, stop)], np.int64)

    if len(rows := among(table.row_numbers - 1, display.hidden_rows)):
        message: Text = (
            f"The sheet has {counted(len(rows), 'hidden row')} ({table.name_rows(rows)}), read "
            "like the others. To leave them out, copy the visible rows to a new sheet."
        )
        yield Finding("hidden_cells", (), "reported", message)
    names = list(table.cells)
    if hidden := tuple(names[j] for j in among(columns, display.hidden_columns)):
        message = (
            t"The sheet's hidden columns are read like the others: {listing(hidden)}. To leave "
            t"one out, use {Option('drop')}."
        )
        yield Finding("hidden_cells", hidden, "reported", message)


def _named_sheet(path: Path, names: list[str], sheet: str | int | None) -> list[str]:
    if sheet is None:
        return names
    by_key = {str(i + 1): name for i, name in enumerate(names)}
    by_key |= {name_key(name): name for name in names} | {name: name for name in names}
    found = by_key.get(str(sheet)) or by_key.get(name_key(str(sheet)))
    if found is None:
        option = Option("sheet", choices=tuple(names))
        raise InputError(
            t"{path.name} has no sheet {sheet!r} for {option}. Its sheets are {listing(names)}.",
            "unknown_value",
            values=[sheet],
        )
    return [found]


def _sheet_with_columns(
    path: Path, grids: dict[str, list[list]], wanted: Sequence[str], shown: set[str]
) -> str:
    """The sheet whose header names the most wanted columns, then one shown, then the largest."""
    keys = {name_key(name) for name in wanted}

    def n_named(grid: list[list]) -> int:
        head = [list(map(format_value, row)) for row in grid[:HEAD_ROWS]]
        layout = find_layout(head, wanted)
        named = [j for j, name in enumerate(layout.header or []) if name_key(name) in keys]
        below = [row[named[0]] for row in head[layout.first_row :] if named and row[named[0]]]
        # A codebook names the outcome too, but above other names and not above its values.
        return len(named) if len(named) > 1 or len(set(below)) < len(below) else 0

    if len(grids) == 1:
        return next(iter(grids))
    named = {name: n_named(grid) for name, grid in grids.items()}
    best = [name for name in grids if named[name] == max(named.values())]
    best = [name for name in best if name in shown] or best
    rivals = [name for name in best if named[name]]
    if len(rivals) > 1:
        raise InputError(
            t"Sheets {listing(rivals)} of {path.name} all hold {listing(wanted, 3)}. Choose one "
            t"with {Option('sheet', choices=tuple(rivals))}.",
            "ambiguous",
            wanted,
            rivals,
        )
    return max(best, key=lambda name: len(grids[name]) * len(grids[name][0]))


def _check_unpacked_size(path: Path) -> None:
    """The reader holds each sheet as a full rectangle, so measure that before it starts."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limit = limits.MAX_UNPACKED_WORKBOOK_BYTES
        limits.check_limit(path.name, size, limit, "bytes when unpacked", SAVE_AS_CSV)
        for entry in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", entry):
                _check_cells(path, _xlsx_extent(archive, entry))


def _check_cells(path: Path, n_cells: int) -> None:
    limits.check_limit(path.name, n_cells, limits.MAX_WORKBOOK_CELLS, "cells", SAVE_AS_CSV)


def _xlsx_extent(archive: zipfile.ZipFile, entry: str) -> int:
    columns, n_rows, tail = {b"A"}, 0, b""
    with archive.open(entry) as sheet:
        while chunk := sheet.read(2**22):
            found = FILLED_XLSX_CELL.findall(tail + chunk)
            columns |= {column for column, _ in found}
            n_rows, tail = max([n_rows, *(int(row) for _, row in found)]), chunk[-200:]
    return n_rows * (max(column_index(letters.decode()) for letters in columns) + 1)
