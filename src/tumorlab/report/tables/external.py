"""The table of how another cohort differs."""

from tumorlab.exhibits.cells import Cell, count_of, number, shown
from tumorlab.exhibits.table import Table, Tables
from tumorlab.results import ColumnShift, Shift


def shift_tables(shift: Shift, headings: list[str]) -> Tables:
    """`headings` are those of each class's count of rows."""
    by_class = shift.rows_by_class
    rows = [
        [headings[k], *(count_of(n[k], sum(n)) for n in by_class), "", "", "", ""]
        for k in reversed(range(len(headings)))
    ]
    rows += map(_shift_row, shift.columns)
    header = ["Column", "Development", "Here", "Standardised difference"]
    header += ["Missing then", "Missing here", "Outside the training range"]
    has_blocks = any(c.name.startswith("image: ") for c in shift.columns)
    caption = (
        "Mean (standard deviation), or the share of the category that moved most. “Missing” "
        "includes unreadable values and unseen categories."
    ) + " For image measurements, the root mean square difference." * has_blocks
    yield "shift", Table(caption, header, rows)


def _shift_row(column: ColumnShift) -> list[str]:
    name, values = column.name, ["", ""]
    if column.shares:
        name = f"{name}: {column.level}"
        values = [Cell(f"{share:.1%}", None, share=share) for share in column.shares]
    elif column.means:
        pairs = zip(column.means, column.deviations, strict=True)
        values = [Cell(f"{number(mean)} ({number(sd)})", mean, SD=sd) for mean, sd in pairs]
    return [
        name,
        *values,
        "too few values" if column.difference is None else shown(column.difference, "z.2f"),
        *(shown(share, ".1%") for share in column.missing),
        shown(column.outside_range, ".1%") if column.outside_range is not None else "",
    ]
