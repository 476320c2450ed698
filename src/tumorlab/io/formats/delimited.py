"""Text with a separator between cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tumorlab.errors import InputError
from tumorlab.io.formats.decoding import text_parts
from tumorlab.io.formats.grid import table_from_grid, used_columns
from tumorlab.io.formats.quotes import Quotes
from tumorlab.io.layout import HEAD_ROWS, Layout, find_layout
from tumorlab.io.limits import MAX_CELLS, check_shape, no_rows
from tumorlab.io.table import Table
from tumorlab.io.text import Cells
from tumorlab.options import FileOptions
from tumorlab.runtime.arrays import Ints

type Rows = list[pyarrow.csv.InvalidRow]
# In order of preference: a comma comes late because it may be a decimal mark.
SEPARATORS = "\t;|,"
MAX_HEAD_CHARACTERS = 4_000_000
PREAMBLE = re.compile(r'(?:"?#[^\r\n]*(?:\r\n?|\n)){2,}')
TYPES = re.compile(r'(?i)[\r\n]"?#(?:(?:STRING|NUMBER|BOOLEAN)[\t,;" ]*)+[\r\n]')


def read_delimited(
    path: Path, options: FileOptions, wanted: Sequence[str], *, in_parts: bool
) -> Iterator[Table]:
    """The whole table, or one part of its rows after another."""
    parts = text_parts(path, options.encoding, in_parts=in_parts)
    text, is_last = next(parts)
    text = _without_preamble(text)
    separator = find_separator(text)
    spaces_before_quote = rf'(?<={re.escape(separator)}) +(?=")'
    has_spaced_quotes = f'{separator} "' in text[:MAX_HEAD_CHARACTERS]

    def tidied(text: str) -> str:
        if separator == " ":
            return re.sub(r"(?m)^ +| +(?= |\r|$)", "", text)
        return re.sub(spaces_before_quote, "", text) if has_spaced_quotes else text

    quotes = Quotes(separator)
    text, unfinished = quotes.mended(tidied(text), is_last=is_last)
    head, ends = _parse_head(text, separator)
    layout = find_layout(head, wanted)
    widths = [len(row) for row in head[layout.first_row :] if any(map(str.strip, row))]
    if not widths:
        raise no_rows(path.name)
    width = Counter(widths).most_common(1)[0][0]
    n_rows = len(text) * (len(ends) - 1) // ends[-1]
    check_shape(path.name, text.count("\n") if n_rows * width > MAX_CELLS // 4 else n_rows, width)
    body = _Body(path.name, separator, width, layout.first_row)
    start, used = len(text[: ends[layout.first_row]].encode()), None
    while text:
        part, has_quotes, text = pa.py_buffer(text.encode()).slice(start), '"' in text, ""
        cells, row_numbers = body.parse(part, has_quotes, is_last)
        del part
        fitted = _fit_header(path.name, layout, cells)
        used = used or used_columns(fitted, cells, options.columns)
        table = table_from_grid(path.name, fitted, cells, row_numbers, options.columns, used, {})
        yield replace(table, first_row=layout.first_row + 1)
        start = 0
        while not text and not is_last:
            text, is_last = next(parts)
            text, unfinished = quotes.mended(unfinished + tidied(text), is_last=is_last)


def _without_preamble(text: str) -> str:
    """cBioPortal's lines above the header look like headers. Blank lines keep the rows' numbers."""
    found = PREAMBLE.match(text)
    if not (found and TYPES.search(found[0])):
        return text
    return re.sub(r"[^\r\n]+", "", found[0]) + text[found.end() :]


def _parse_head(
    text: str, separator: str, n_rows: int = HEAD_ROWS
) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the position at which each starts."""
    stream = io.StringIO(text[:MAX_HEAD_CHARACTERS], newline="")
    rows, ends = [], [0]
    for row in islice(csv.reader(iter(stream.readline, ""), delimiter=separator), n_rows):
        rows.append(row)
        ends.append(stream.tell())
    is_cut = ends[-1] == MAX_HEAD_CHARACTERS and len(rows) > 2
    return rows[:-1] if is_cut else rows, ends


def find_separator(text: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def agreement(separator: str) -> int:
        try:
            head = text[:1_000_000]
            if '"' in head:
                lines = islice(io.StringIO(head, newline=""), 2 * HEAD_ROWS)
                head = Quotes(separator).mended("".join(lines))[0]
            rows = _parse_head(head, separator, 40)[0]
        except csv.Error:
            return 0
        # Cells that start or end with another separator were cut at stray tabs beside it.
        widths = [sum(cell.strip() == cell.strip().strip(",;|") for cell in row) for row in rows]
        return max(Counter(width for width in widths if width > 1).values(), default=0)

    votes = {separator: agreement(separator) for separator in SEPARATORS}
    # A header that ends in a separator, or a note at the foot, may cost the true one a row.
    best = next(s for s in SEPARATORS if votes[s] >= 0.9 * max(votes.values()))
    return " " if not votes[best] and re.search(r"\d +\d", text[:10_000]) else best


@dataclass
class _Body:
    """The rows below the header, parsed a part at a time. `rows_above` counts those before it."""

    source: str
    separator: str
    width: int
    rows_above: int

    def parse(self, part: pa.Buffer, has_quotes: bool, is_last: bool) -> tuple[list[Cells], Ints]:
        """The columns, and their rows' numbers."""
        parsed, ragged = self._read(part, has_quotes, use_threads=part.size > 2**22)
        if ragged and ragged[0].number is None:
            # Arrow numbers the ragged rows only when it reads on one thread.
            parsed, ragged = self._read(part, has_quotes, use_threads=False)
        numbers = np.arange(1, len(parsed) + len(ragged) + 1)
        if ragged:
            numbers = np.delete(numbers, [row.number - 1 for row in ragged])
            patients = numbers[parsed.column(0).is_valid().to_numpy()]
            self._check_ragged(ragged, patients.max(initial=0) if is_last else np.inf)
        numbers += self.rows_above
        self.rows_above += len(parsed) + len(ragged)
        return parsed.columns, numbers

    def _read(self, part: pa.Buffer, has_quotes: bool, use_threads: bool) -> tuple[pa.Table, Rows]:
        names, size = [str(j) for j in range(self.width)], max(2**20, 4096 * self.width)
        ragged: Rows = []

        def note(row: pyarrow.csv.InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        parsed = pyarrow.csv.read_csv(
            part,
            pyarrow.csv.ReadOptions(column_names=names, use_threads=use_threads, block_size=size),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["", "NA", "?"],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return parsed, ragged

    def _check_ragged(self, ragged: Rows, last_patient: float) -> None:
        """Only a blank line, or a note after the last patient, may have another number of cells."""
        for row in ragged:
            is_record = re.fullmatch(r'\d.*|["\w-]*\d["\w-]*', row.text)
            is_note = row.number > last_patient and row.actual_columns == 1 and not is_record
            if row.text.strip(f' \t"\0\x1a{self.separator}') and not is_note:
                raise InputError(
                    f"Row {row.number + self.rows_above} of {self.source} has {row.actual_columns} "
                    f"cells where the others have {self.width}, so its values cannot be matched to "
                    f"columns. Look there for a stray or missing {self.separator!r} or quotation "
                    "mark.",
                    "unreadable_file",
                )


def _fit_header(source: str, layout: Layout, cells: list[pa.ChunkedArray]) -> Layout:
    if layout.header is None:
        return layout
    header = list(layout.header)
    while len(header) > len(cells) and not header[-1]:
        header.pop()
    n_filled = len(cells)
    while n_filled > len(header) and cells[n_filled - 1].null_count == len(cells[0]):
        n_filled -= 1
    if len(header) != n_filled:
        raise InputError(
            f"The header of {source} names {len(header)} columns, but its rows have {n_filled}. "
            "Give each column a name (row names too), and put quotation marks round any value "
            "that holds the separator, such as a decimal comma.",
            "unreadable_file",
        )
    return replace(layout, header=header)
