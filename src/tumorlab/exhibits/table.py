"""A table, as text for the page and as numbers for a CSV file or a workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tumorlab.exhibits.cells import Cell, count
from tumorlab.io.output import write_csv

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    """The page shows the first `max_shown` rows, and the CSV file has them all."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    max_shown: int = 60

    def write(self, path: Path) -> None:
        write_csv(path, self.columns())

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.columns())

    def columns(self) -> dict[str, list[float | str | None]]:
        """A column of figures becomes one for each of their parts. A remark in it is left out."""
        columns: dict[str, list[float | str | None]] = {}
        for j, title in enumerate(self.header):
            cells = [row[j] for row in self.rows]
            parts = [cell.parts if isinstance(cell, Cell) else {} for cell in cells]
            if not any(parts):
                parts = [{"": str(cell)} for cell in cells]
            for part in dict.fromkeys(["", *(part for each in parts for part in each)]):
                name = f"{title} {part.replace('_', ' ')}".strip()
                # A class or a site may share a heading's name.
                name += f" ({j + 1})" * (name in columns)
                columns[name] = [each.get(part) for each in parts]
        return columns


type Tables = Iterator[tuple[str, Table]]


def riley_table(size: Any) -> Table:
    criteria = {
        "Coefficients shrink by 10% at most": size.for_shrinkage,
        "Nagelkerke's R² is optimistic by 0.05 at most": size.for_optimism,
        "The overall risk is known within 0.05": size.for_overall_risk,
        "Required": size.required,
        "In this sample": size.n_independent,
    }
    rows = [[name, count(n)] for name, n in criteria.items()]
    return Table("Riley's minimum sample size.", ["Criterion", "Patients"], rows)
