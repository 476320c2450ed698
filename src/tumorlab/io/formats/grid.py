"""What delimited text and worksheets share: a grid of cells, with more than patients in it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.formats.summaries import summary_rows
from tumorlab.io.layout import Layout
from tumorlab.io.table import Table, named_cells
from tumorlab.io.text import Cells, to_mask
from tumorlab.runtime.arrays import Ints, Mask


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
    used: dict[int, str],
    stored: dict[int, Ints],
) -> Table:
    """Drop the columns not `used`, and the rows that are blank, summaries or the header again.

    `stored` holds, by column, the numbers of the rows whose cells the source keeps as numbers.
    """
    header, columns = list(used.values()), [columns[j] for j in used]
    if names and len(names) != len(columns):
        raise InputError(
            t"{Option('columns')} gives {len(names)} names, but {source} has {len(columns)}."
        )
    is_blank = np.ones(len(row_numbers), bool)
    for cells in columns:
        if is_blank.any():
            is_blank[is_blank] = ~_is_filled(cells.filter(is_blank))
    is_header = _is_header(header, columns, len(row_numbers))
    columns, row_numbers = _without(columns, row_numbers, np.flatnonzero(is_blank | is_header))
    summaries = summary_rows(columns) if columns else np.empty(0, np.int64)
    totals = listing(row_numbers[summaries], quote=False)
    columns, row_numbers = _without(columns, row_numbers, summaries)
    cells = named_cells(source, names or header, columns)
    skipped = {
        "titles, units or headings": layout.n_other_rows + int(is_header.sum()),
        f"totals or averages: row{'s' * (len(summaries) > 1)} {totals}": len(summaries),
    }
    findings = [
        Finding("layout", (), "excluded", f"Skipped {counted(n, 'row')} of {what}.")
        for what, n in skipped.items()
        if n
    ]
    numbers = {name: stored[j] for name, j in zip(cells, used, strict=True) if j in stored}
    is_headed = bool(names or layout.header)
    return Table(source, cells, row_numbers, findings, has_header=is_headed, stored_numbers=numbers)


def _without(columns: list[Cells], row_numbers: Ints, rows: Ints) -> tuple[list[Cells], Ints]:
    if not len(rows):
        return columns, row_numbers
    kept = np.delete(np.arange(len(row_numbers)), rows)
    return [cells.take(kept) for cells in columns], row_numbers[kept]


def _is_header(header: list[str], columns: list[Cells], n_rows: int) -> Mask:
    """Files that were joined, or printed in pages, repeat it."""
    is_same = np.full(n_rows, any(header))
    for name, cells in zip(header, columns, strict=True):
        if name and is_same.any():
            is_same &= pa.types.is_string(cells.type) and to_mask(pc.equal(cells, name))
    return is_same


def _is_filled(cells: Cells) -> np.ndarray:
    if not pa.types.is_string(cells.type):
        return to_mask(pc.is_valid(cells))
    return to_mask(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))
