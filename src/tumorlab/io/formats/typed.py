"""Sources whose columns already have types: data frames and Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.errors import InputError, format_value
from tumorlab.io.limits import check_shape
from tumorlab.io.table import Table, named_cells
from tumorlab.io.text import Cells
from tumorlab.runtime.arrays import Floats, Mask

PART_CELLS = 2**21


def read_parquet(path: Path, *, in_parts: bool) -> Iterator[Table]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
        n_rows, width = file.metadata.num_rows, file.metadata.num_columns
        n_in_part = max(500, PART_CELLS // max(width, 1)) if in_parts else n_rows
        check_shape(path.name, n_in_part, width)
        rows_above = 0
        for part in file.iter_batches(n_in_part) if in_parts else [file.read()]:
            table = typed_table(path.name, part.column_names, part.columns)
            table.row_numbers += rows_above
            rows_above += len(table)
            yield table


def read_frame(frame: Any, source: str = "the data frame") -> Table:
    """A pandas frame, or any other that speaks Arrow. A named index counts as a column."""
    if not hasattr(frame, "iloc"):
        if not hasattr(frame, "__arrow_c_stream__"):
            raise InputError(
                f"Give a file's path or a data frame, not a {type(frame).__name__}.",
                "unreadable_file",
            )
        content = pa.table(frame)
        return typed_table(source, content.column_names, content.columns)
    if frame.ndim != 2:
        raise InputError(
            "Give a data frame, not a single series. For one row, use frame.iloc[[0]].",
            "unreadable_file",
        )
    check_shape(source, *frame.shape)
    in_index = [n for n in frame.index.names if n is not None and n not in frame.columns]
    columns = [frame.index.get_level_values(name) for name in in_index]
    # Taking thousands of columns from a frame one by one would cost more than the fit.
    is_float = np.array([dtype == np.float64 for dtype in frame.dtypes], bool)
    floats = iter(np.ascontiguousarray(frame.iloc[:, is_float].to_numpy().T))
    columns += [next(floats) if flag else frame.iloc[:, j] for j, flag in enumerate(is_float)]
    return typed_table(source, [*in_index, *frame.columns], columns)


def typed_table(source: str, names: Sequence[object], columns: Sequence[Any]) -> Table:
    """Each column is an Arrow array, or a sequence of values."""
    cells, stored = named_cells(source, names, columns), {}
    row_numbers = np.arange(1, len(columns[0]) + 1 if columns else 0)
    for name, column in cells.items():
        if not isinstance(column, pa.Array | pa.ChunkedArray):
            try:
                cells[name] = pa.array(column, from_pandas=True)
            except pa.ArrowException, OverflowError:
                missing = column.isna() if hasattr(column, "isna") else [False] * len(column)
                values = [None if na else value for value, na in zip(column, missing, strict=True)]
                cells[name], is_number = mixed_cells(values)
                stored[name] = row_numbers[is_number]
    declared = frozenset(name for name in cells if pa.types.is_dictionary(cells[name].type))
    cells = {name: _plain(column) for name, column in cells.items()}
    return Table(
        source, cells, row_numbers, categorical=declared, is_typed=True, stored_numbers=stored
    )


def mixed_cells(values: Sequence[object]) -> tuple[pa.Array, Mask]:
    """Numbers mixed with text, as in a sheet's column: all as text, and which were numbers."""
    text = pa.array(
        [None if value is None else format_value(value) for value in values], pa.string()
    )
    return text, np.array([not isinstance(value, str) for value in values], bool)


def _as_entered(single: Floats) -> Floats:
    """Single precision holds the code 99.9 as 99.90000153, so find the short decimal again."""
    numbers = single.copy()
    rows = np.flatnonzero((np.abs(single) > 1e-15) & (np.abs(single) < 1e6))
    exact = single[rows]
    unit = 10 ** (5 - np.floor(np.log10(np.abs(exact))))
    for scale in (10 * unit, unit):
        short = np.round(exact * scale) / scale
        is_same = short.astype(np.float32) == exact
        numbers[rows[is_same]] = short[is_same]
    return numbers


def _plain(cells: Cells) -> Cells:
    """Numbers, booleans or text; dates become ISO text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        cells = cells.cast(pa.float64())
        if pa.types.is_float32(kind):
            cells = pa.array(_as_entered(cells.to_numpy(zero_copy_only=False)))
        is_nan = pc.is_nan(cells)
        return pc.if_else(is_nan, None, cells) if pc.any(is_nan).as_py() else cells
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return cells
    if pa.types.is_nested(kind):
        return pa.array([None if v is None else str(v) for v in cells.to_pylist()], pa.string())
    return cells.cast(pa.string())
