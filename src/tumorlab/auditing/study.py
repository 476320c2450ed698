"""A study as it was read: all that the audit is given."""

from dataclasses import dataclass
from functools import cached_property

from tumorlab.io.columns import Column
from tumorlab.io.images.cases import Case
from tumorlab.io.images.header import Header
from tumorlab.io.imaging import Imaging
from tumorlab.io.table import Table
from tumorlab.outcomes import Targets

# Fewer rows of a matrix may be clinical variables.
MIN_TURNED = 100


@dataclass(frozen=True)
class StudyImages:
    """Those of the analysed rows, not yet decoded."""

    imaging: Imaging
    cases: list[Case]
    headers: list[Header]


@dataclass(frozen=True)
class StudyData:
    """`columns` are typed, and hold no outcome or outline. The `assayed` are genes."""

    table: Table
    targets: Targets
    columns: dict[str, Column]
    images: StudyImages | None
    assayed: tuple[str, ...] = ()

    @cached_property
    def genes(self) -> frozenset[str]:
        """Also the numbers of any long matrix, such as one of mutations, which is no assay."""
        turned = self.table.matrix & self.columns.keys()
        numbers = [name for name in turned if self.columns[name].type.kind == "number"]
        return frozenset((*self.assayed, *(numbers if len(numbers) >= MIN_TURNED else ())))

    @cached_property
    def sheet(self) -> dict[str, Column]:
        """The columns that are no genes."""
        return {name: column for name, column in self.columns.items() if name not in self.genes}
