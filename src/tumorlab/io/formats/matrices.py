"""A matrix in text, a workbook, Parquet or a data frame, to be read a block of rows at a time."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tumorlab.errors import InputError, format_value
from tumorlab.io.formats.decoding import first_lines, text_parts
from tumorlab.io.formats.delimited import find_separator
from tumorlab.io.formats.scanning import scan_lines
from tumorlab.io.formats.typed import PART_CELLS, typed_table
from tumorlab.io.genes import is_annotation
from tumorlab.io.matrix import N_HEAD_ROWS, Block, Matrix
from tumorlab.io.text import as_text
from tumorlab.options import FileOptions
from tumorlab.runtime.parallel import parallel_map

# Less is parsed before a kernel has loaded.
MIN_SCANNED_CHARACTERS = 2**22
PARTS_AT_ONCE = 2


def matrix_in_file(path: Path, options: FileOptions) -> Matrix | None:
    def parts() -> Iterator[str]:
        return (part for part, _ in text_parts(path, options.encoding, in_parts=True))

    lines = first_lines(path, options.encoding, 2 * N_HEAD_ROWS)
    return matrix_in_text(path.name, lines, parts, options.decimal)


def matrix_in_text(
    source: str, lines: list[str], parts: Callable[[], Iterable[str]], decimal: str | None
) -> Matrix | None:
    """`lines` are the first of the text, which `parts` gives in whole lines."""
    # A few long lines show the separator as well as many.
    n_shown = max(3, 30_000 // max([1, *map(len, lines)]))
    separator = find_separator("\n".join([x for x in lines if x and x[0] != "#"][-n_shown:]))
    if separator == " ":
        lines = [_single_spaced(line) for line in lines]
    try:
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
        ]
    except csv.Error:
        return None
    header, head, n_above = _top(rows)
    if len(header) == 2 and header[0] and header[1].isdigit() and not is_annotation(header[0]):
        # HTSeq writes a file for each sample, with no header.
        header, head, n_above = ["", source.partition(".")[0]], [header, *head], n_above - 1

    def below_header() -> Iterator[str]:
        for i, part in enumerate(parts()):
            part = _single_spaced(part) if separator == " " else part
            if f'{separator} "' in part[:100_000]:
                part = part.replace(f'{separator} "', f'{separator}"')
            yield part if i or not n_above else re.split(r"\r\n?|\n", part, maxsplit=n_above)[-1]

    def blocks(matrix: Matrix) -> Iterator[Block]:
        def scanned(part: str) -> Block | None:
            if len(part) < MIN_SCANNED_CHARACTERS:
                return None
            marks, columns = (separator, matrix.decimal or "."), (matrix.labels, matrix.samples)
            return scan_lines(part.encode(), *marks, len(header), *columns)

        last_line = n_above
        for some in batched(filter(None, below_header()), PARTS_AT_ONCE, strict=False):
            for part, block in zip(some, parallel_map(scanned, some), strict=True):
                if block is None:
                    block, last_line = _parsed(matrix, part, separator, last_line)
                else:
                    last_line += len(block[1])
                yield block

    return Matrix.of(source, header, head, decimal, blocks)


def _single_spaced(text: str) -> str:
    return re.sub(r"(?m)^ +| +(?= |\r|$)", "", text)


def _top(rows: list[list[str]]) -> tuple[list[str], list[list[str]], int]:
    """The header, the first rows below it, and the number of lines down to the header's."""
    filled = {i: sum(map(bool, row)) for i, row in enumerate(rows) if any(row)}
    body = [rows[i] for i in filled][len(filled) // 2 :]
    if len(filled) < 2:
        return [], [], 0
    width = Counter(map(len, body)).most_common(1)[0][0]
    n_usual = sorted(sum(map(bool, row)) for row in body)[len(body) // 2]
    for i, n_filled in filled.items():
        row = rows[i]
        is_comment = row[0].startswith("#") and not (n_filled > 1 and len(row) == width)
        # A title has one cell, as has the header of R's matrix of one sample.
        is_title = n_filled <= n_usual / 2 and (n_usual > 2 or (len(row) == width and row[0]))
        if is_comment or is_title:
            continue
        while len(row) > width and not row[-1]:
            row = row[:-1]
        # R leaves out the heading of the row names. Or each row ends in a separator.
        if len(row) == width - 1:
            row = ["", *row] if any(each[-1] for each in body) else [*row, ""]
        head = [each for each in rows[i + 1 :] if len(each) == width and any(each)]
        return (row, head[:N_HEAD_ROWS], i + 1) if len(row) == width else ([], [], 0)
    return [], [], 0


def _parsed(matrix: Matrix, text: str, separator: str, n_above: int) -> tuple[Block, int]:
    """As text first, to read numbers as people write them. Also gives the last line's number."""
    names, content = [str(j) for j in range(len(matrix.header))], text.encode()
    ragged: list[pyarrow.csv.InvalidRow] = []

    def note(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    parsed = pyarrow.csv.read_csv(
        pa.py_buffer(content),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator, ignore_empty_lines=False, invalid_row_handler=note
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=[names[j] for j in matrix.used],
            null_values=["", "NA"],
            strings_can_be_null=True,
        ),
    )
    for row in ragged:
        is_note = row.actual_columns == 1 and (" " in row.text or row.text[:1] in "#!\x1a")
        if row.text.strip(f' "{separator}') and not is_note:
            raise InputError(
                f"Row {row.number + n_above} of {matrix.source} has {row.actual_columns} cells "
                f"where the others have {len(names)}, so its values cannot be matched to samples. "
                "The file may be cut short: download it again.",
                "unreadable_file",
            )
    numbers = np.arange(1, len(parsed) + len(ragged) + 1)
    kept = np.delete(numbers, [row.number - 1 for row in ragged])
    return matrix.block(parsed.columns, kept + n_above), n_above + len(numbers)


def matrix_in_workbook(path: Path, options: FileOptions) -> Matrix | None:
    from tumorlab.io.formats.workbook import read_grid

    source, grid, top = read_grid(path, options)
    header, head, n_above = _top([list(map(format_value, row)) for row in grid[: 2 * N_HEAD_ROWS]])

    def blocks(matrix: Matrix) -> Iterator[Block]:
        rows, used = grid[n_above:], matrix.used
        columns = [[None if row[j] == "" else row[j] for row in rows] for j in used]
        table = typed_table(source, used, columns)
        yield matrix.block(list(map(table.exact, table.cells)), table.row_numbers + top + n_above)

    return Matrix.of(source, header, head, options.decimal, blocks)


def matrix_in_parquet(path: Path, options: FileOptions) -> Matrix | None:
    import pyarrow.parquet

    def batches(n_rows: int) -> Iterator[pa.RecordBatch]:
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
            # pandas stores a frame's index last.
            stored = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            first = [name for name in stored if isinstance(name, str)]
            yield from file.iter_batches(
                n_rows, columns=list(dict.fromkeys(first + file.schema_arrow.names))
            )

    return _typed(path.name, lambda n: ((b.column_names, b.columns) for b in batches(n)), options)


def matrix_in_frame(frame: Any, source: str, options: FileOptions) -> Matrix | None:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        frame = pa.table(frame).to_pandas()
    index = frame.index
    levels = [] if isinstance(index, pd.RangeIndex) and not index.name else range(index.nlevels)
    # The rows that a filter left have numbers for an index, and their names in a column.
    if not index.name and index.dtype.kind == "i" and frame.dtypes.iloc[0].kind == "O":
        levels = []
    names = [*(index.names[level] or "" for level in levels), *frame.columns]

    def batches(n_rows: int) -> Iterator[tuple[list[Any], list[Any]]]:
        for start in range(0, len(frame), n_rows):
            part = frame.iloc[start : start + n_rows]
            labels = map(part.index.get_level_values, levels)
            yield names, list(chain(labels, (column for _, column in part.items())))

    return _typed(source, batches, options)


def _typed(
    source: str,
    batches: Callable[[int], Iterator[tuple[list[Any], list[Any]]]],
    options: FileOptions,
) -> Matrix | None:
    def blocks(matrix: Matrix) -> Iterator[Block]:
        n_above, used = 0, matrix.used
        for _, columns in batches(max(5000, PART_CELLS // len(matrix.header))):
            table = typed_table(source, used, [columns[j] for j in used])
            yield matrix.block(list(map(table.exact, table.cells)), table.row_numbers + n_above)
            n_above += len(table)

    for names, columns in islice(batches(N_HEAD_ROWS), 1):
        cells = typed_table(source, range(len(names)), columns).cells.values()
        text = [as_text(each).fill_null("").to_pylist() for each in cells]
        head = list(map(list, zip(*text, strict=True)))
        return Matrix.of(source, list(map(format_value, names)), head, options.decimal, blocks)
    return None
