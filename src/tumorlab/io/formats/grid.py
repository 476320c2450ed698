"""What delimited text and worksheets share: a grid of cells, with more than patients in it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.errors import InputError, counted
from tumorlab.io.findings import Finding
from tumorlab.io.layout import Layout
from tumorlab.io.table import Table, named_cells
from tumorlab.io.text import Cells, as_text, matches, to_mask
from tumorlab.runtime.arrays import Ints

SUMMARY = r"(?i)^\s*((grand )?totals?|sum|mean|average|median|sd|std\.?( ?dev)?|count|min|max)\W*$"
MOST_FOOT_ROWS = 6


def used_columns(layout: Layout, columns: list[Cells], names: Sequence[str]) -> dict[int, str]:
    """The position and heading of each column but the unnamed empty ones."""
    header = layout.header or []
    header = header + [""] * (len(columns) - len(header))
    used = [j for j, cells in enumerate(columns) if header[j] or _is_filled(cells).any()]
    if layout.header is None and used:
        # Without a header, position is the name, so an empty column inside the table stays.
        last = min(len(columns) - 1, max(used[-1], used[0] + len(names) - 1))
        used = list(range(used[0], last + 1))
    return {j: header[j] for j in used}


def table_from_grid(
    source: str,
    layout: Layout,
    columns: list[Cells],
    row_numbers: Ints,
    names: Sequence[str],
    used: dict[int, str] | None = None,
    *,
    has_foot: bool = True,
) -> Table:
    """Drop empty rows, the columns not `used`, and summary rows at the foot."""
    used = used or used_columns(layout, columns, names)
    header, columns = list(used.values()), [columns[j] for j in used]
    is_blank = np.ones(len(row_numbers), bool)
    for cells in columns:
        if is_blank.any():
            is_blank[is_blank] = ~_is_filled(cells.filter(is_blank))
    rows = np.flatnonzero(~is_blank)
    n_foot = _count_foot_rows(columns, rows) if has_foot else 0
    rows = rows[: len(rows) - n_foot]
    if len(rows) < len(row_numbers):
        columns = [cells.take(rows) for cells in columns]
    if names and len(names) != len(columns):
        raise InputError(f"--columns gives {len(names)} names, but {source} has {len(columns)}.")
    cells = named_cells(source, names or header, columns)
    table = Table(source, cells, row_numbers[rows], has_header=bool(names or layout.header))
    skipped = {"titles or units above": layout.n_other_rows, "totals below": n_foot}
    table.findings += [
        Finding("layout", (), "excluded", f"Skipped {counted(n, 'row')} of {what} the patients.")
        for what, n in skipped.items()
        if n
    ]
    return table


def _is_filled(cells: Cells) -> np.ndarray:
    if not pa.types.is_string(cells.type):
        return to_mask(pc.is_valid(cells))
    return to_mask(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))


def _count_foot_rows(columns: list[Cells], rows: Ints) -> int:
    """Rows from one labelled "Total" or the like, where no patient has such a value."""
    foot = rows[-MOST_FOOT_ROWS:]
    n_foot = 0
    for cells in columns[:20] + columns[20:][-20:] if len(foot) else []:
        is_summary = matches(as_text(cells.slice(foot[0]).take(foot - foot[0])), SUMMARY)
        if is_summary.any() and matches(as_text(cells), SUMMARY).sum() == is_summary.sum():
            # Only an unbroken run to the end: "total" may be one patient's kind of surgery.
            run = len(foot) - int(is_summary.argmax())
            if is_summary[-run:].all() and not _holds_repeated_words(columns, rows, run, cells):
                n_foot = max(n_foot, run)
    return n_foot


def _holds_repeated_words(columns: list[Cells], rows: Ints, n_last: int, labels: Cells) -> bool:
    """Whether the last rows share a word with the rows above, as a patient's would."""
    for cells in columns[:40]:
        if cells is not labels and pa.types.is_string(cells.type):
            last = cells.take(rows[-n_last:])
            words = last.filter(matches(last, r"^\s*\pL"))
            if len(words) and to_mask(pc.is_in(cells.take(rows[:-n_last][-1000:]), words)).any():
                return True
    return False
