"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from tumorlab.errors import InputError, listing
from tumorlab.io import limits
from tumorlab.io.formats.grid import table_from_grid
from tumorlab.io.layout import HEAD_ROWS, find_layout
from tumorlab.io.options import FileOptions
from tumorlab.io.table import Table
from tumorlab.io.text import name_key, spelled

SAVE_AS_CSV = "Save the sheet as CSV, without stray cells far from the table."
FILLED_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(path: Path, options: FileOptions, wanted: Sequence[str]) -> Table:
    if zipfile.is_zipfile(path):
        _check_unpacked_size(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = _named_sheet(path, book.sheet_names, options.sheet)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        for sheet in sheets.values():
            size = sheet.height * sheet.width
            limits.check_limit(path.name, size, limits.MOST_WORKBOOK_CELLS, "cells", SAVE_AS_CSV)
        grids = {name: sheet.to_python() for name, sheet in sheets.items() if sheet.height}
    if not grids:
        raise InputError(f"{path.name} has no rows of data.")
    name = _sheet_with_columns(path, grids, wanted)
    grid = grids[name]
    layout = find_layout([list(map(spelled, row)) for row in grid[:HEAD_ROWS]], wanted)
    columns = [_to_cells(column[layout.first_row :]) for column in zip(*grid, strict=True)]
    row_numbers = np.arange(layout.first_row, len(grid)) + (sheets[name].start or (0, 0))[0] + 1
    source = path.name if len(names) == 1 else f"{path.name} (sheet {name!r})"
    return table_from_grid(source, layout, columns, row_numbers, options.columns)


def _to_cells(column: Sequence[object]) -> pa.Array:
    values = [None if value == "" else value for value in column]
    if all(value is None or type(value) is float for value in values):
        return pa.array(values, pa.float64())
    return pa.array([None if value is None else spelled(value) for value in values], pa.string())


def _named_sheet(path: Path, names: list[str], sheet: str | int | None) -> list[str]:
    if sheet is None:
        return names
    by_key = {str(i + 1): name for i, name in enumerate(names)}
    by_key |= {name_key(name): name for name in names} | {name: name for name in names}
    found = by_key.get(str(sheet)) or by_key.get(name_key(str(sheet)))
    if found is None:
        raise InputError(f"{path.name} has no sheet {sheet!r}. Its sheets are {listing(names)}.")
    return [found]


def _sheet_with_columns(path: Path, grids: dict[str, list[list]], wanted: Sequence[str]) -> str:
    """The sheet whose header names the most wanted columns; failing any, the largest."""
    keys = {name_key(name) for name in wanted}

    def n_named(grid: list[list]) -> int:
        head = [list(map(spelled, row)) for row in grid[:HEAD_ROWS]]
        layout = find_layout(head, wanted)
        named = [j for j, name in enumerate(layout.header or []) if name_key(name) in keys]
        below = [row[named[0]] for row in head[layout.first_row :] if named and row[named[0]]]
        # A codebook names the outcome too, but above other names and not above its values.
        return len(named) if len(named) > 1 or len(set(below)) < len(below) else 0

    if len(grids) == 1:
        return next(iter(grids))
    named = {name: n_named(grid) for name, grid in grids.items()}
    best = [name for name in grids if named[name] == max(named.values())]
    sizes = {name: len(grids[name]) * len(grids[name][0]) for name in best}
    rivals = [name for name in best if named[name]]
    if len(rivals) > 1:
        raise InputError(
            f"Sheets {listing(rivals)} of {path.name} all hold {listing(wanted, 3)}. "
            "Choose one with --sheet."
        )
    return max(sizes, key=lambda name: sizes[name])


def _check_unpacked_size(path: Path) -> None:
    """The reader holds each sheet as a full rectangle, so measure that before it starts."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limit = limits.MOST_UNPACKED_WORKBOOK_BYTES
        limits.check_limit(path.name, size, limit, "bytes when unpacked", SAVE_AS_CSV)
        for entry in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", entry):
                n_cells = _xlsx_extent(archive, entry)
                limits.check_limit(
                    path.name, n_cells, limits.MOST_WORKBOOK_CELLS, "cells", SAVE_AS_CSV
                )


def _xlsx_extent(archive: zipfile.ZipFile, entry: str) -> int:
    columns, n_rows, tail = {b"A"}, 0, b""
    with archive.open(entry) as sheet:
        while chunk := sheet.read(2**22):
            found = FILLED_XLSX_CELL.findall(tail + chunk)
            columns |= {column for column, _ in found}
            n_rows, tail = max([n_rows, *(int(row) for _, row in found)]), chunk[-200:]
    last = max(columns, key=lambda letters: (len(letters), letters))
    return n_rows * sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
