"""Telling the user what was done with the cells that were not plain values."""

from collections.abc import Iterator

from tumorlab.errors import Option, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType, Values
from tumorlab.io.table import Table

# Each finding's kind, the field of `Values` that holds its rows, and what to say of them.
SET_MISSING = (
    (
        "damaged_cells",
        "unread",
        t"could not be read as a finite value like the others. Correct them, or use "
        t"{Option('categorical')} if they are categories.",
    ),
    (
        "damaged_cells",
        "off_scale",
        t"are of another size than the rest, as if in another unit or without their decimal mark. "
        t"Correct them. If they are right, say so with {Option('numeric')}.",
    ),
    (
        "missing_code",
        "coded",
        t"hold a usual code for a gap, apart from the other values. It is a gap in new patients "
        t"too. If it is a measurement, say so with {Option('numeric')}.",
    ),
)


def cell_findings(table: Table, typed: list[tuple[ColumnType, Values]]) -> Iterator[Finding]:
    for kind, values in typed:
        for finding, field, cause in SET_MISSING:
            if len(rows := getattr(values, field)):
                cells = f"{counted(len(rows), 'cell')} ({table.name_rows(rows)})"
                said = t"In {kind.name!r}, these count as missing: {cells}. They {cause}"
                yield Finding(finding, (kind.name,), "set_missing", said)
    if converted := tuple(kind.name for kind, values in typed if values.n_converted):
        message = f"Cells in several units were converted to one in {listing(converted)}."
        yield Finding("converted_units", converted, "reported", message)
    if limited := tuple(kind.name for kind, values in typed if values.n_limits):
        message = (
            f"Laboratory limits, written with < or >, are read as the limit itself in "
            f"{listing(limited)}. Edit the cells to use another value."
        )
        yield Finding("laboratory_limits", limited, "reported", message)
