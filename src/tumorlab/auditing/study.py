"""A study as it was read: all that the audit is given."""

from dataclasses import dataclass
from functools import cached_property

from tumorlab.assays.assay import Assay
from tumorlab.io.columns import Column
from tumorlab.io.images.cases import Case
from tumorlab.io.images.header import Header
from tumorlab.io.imaging import Imaging
from tumorlab.io.table import Table
from tumorlab.outcomes import Targets


@dataclass(frozen=True)
class StudyImages:
    """Those of the analysed rows, not yet decoded."""

    imaging: Imaging
    cases: list[Case]
    headers: list[Header]


@dataclass(frozen=True)
class StudyData:
    """`columns` are typed, and hold neither the outcome nor an outline. Some may be an `assay`'s."""

    table: Table
    targets: Targets
    columns: dict[str, Column]
    images: StudyImages | None
    assay: Assay | None = None

    @cached_property
    def sheet(self) -> dict[str, Column]:
        """The columns that are no genes."""
        genes = set(self.assay.genes if self.assay else ())
        return {name: column for name, column in self.columns.items() if name not in genes}
