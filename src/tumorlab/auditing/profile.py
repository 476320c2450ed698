"""The shape of a column's values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from tumorlab.io.columns import Column
from tumorlab.io.table import Table
from tumorlab.runtime.arrays import Floats, spread_evenly


@dataclass
class Profile:
    """A column's shape, worked out only as far as a rule asks."""

    table: Table
    column: Column

    @cached_property
    def known(self) -> Floats:
        numbers = self.column.values.numbers
        is_missing = np.isnan(numbers)
        return numbers[~is_missing] if is_missing.any() else numbers

    @cached_property
    def is_whole(self) -> bool:
        """Whether the values are text or whole numbers, as codes are."""
        parts = self.known[:50], self.known
        return len(self.known) > 0 and all((part == np.floor(part)).all() for part in parts)

    @cached_property
    def levels(self) -> Floats:
        ordered = np.sort(self.known)
        return ordered[np.diff(ordered, prepend=np.nan) != 0]

    @property
    def n_distinct(self) -> int:
        return len(self.levels)

    @property
    def is_text(self) -> bool:
        return self.column.type.kind == "category"

    @cached_property
    def texts(self) -> pa.Array:
        assert self.column.distinct is not None
        keys = self.column.distinct.keys
        return keys.take(spread_evenly(len(keys), 500))
