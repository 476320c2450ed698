"""An assay's cells as numbers. No count is a code for a gap, unless the user says so."""

import numpy as np

from tumorlab.errors import InputError
from tumorlab.io.measurements import MAX_DAMAGED_SHARE
from tumorlab.io.schema import ColumnType, Decimal, read_values
from tumorlab.io.table import Table
from tumorlab.runtime.arrays import Floats


def read_gene(table: Table, name: str, decimal: Decimal, missing: tuple[str, ...]) -> Floats | None:
    """None for a column of text. In one of numbers, the odd unreadable cell is a gap."""
    try:
        values = read_values(table, name, ColumnType(name, "number", missing=missing), decimal)
    except InputError:
        return None
    is_text = len(values.unread) > max(1, MAX_DAMAGED_SHARE * len(table))
    # Anything larger is no measurement, and overflows single precision.
    return None if is_text else np.where(np.abs(values.numbers) < 1e18, values.numbers, np.nan)
