"""A cohort's scores row by row. These files hold patients, so the report holds none of them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.io.output import write_csv
from tumorlab.io.table import Table
from tumorlab.io.text import Cells, as_text
from tumorlab.outcomes.base import Assessor
from tumorlab.runtime.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """`folds` are repeats by rows, where the scores come from cross-validation.

    `labels` are the cells by which a user finds each row again, and `index` is their frame's.
    """

    cohort: Cohort
    assessor: Assessor
    folds: Ints | None = None
    labels: dict[str, Cells] = field(default_factory=dict)
    index: Any = None
    places: Ints | None = None

    @classmethod
    def of(
        cls, data: Any, table: Table, cohort: Cohort, assessor: Assessor, folds: Ints | None = None
    ) -> PredictionTable:
        names = [*cohort.identifiers, *([cohort.imaging.image] if cohort.imaging else [])]
        labels = {
            name: table.cells[name].take(cohort.rows) for name in names if name in table.cells
        }
        index, places = table.index_in(data, cohort.rows), table.places(cohort.rows)
        return cls(cohort, assessor, folds, labels, index, places)

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        repeats, rows = self._everything
        columns = self._columns(repeats, rows, typed=True)
        frame = pd.DataFrame(columns | {"patient": columns["patient"].to_pandas()})
        return frame if self.index is None else frame.set_axis(self.index[rows])

    def write(self, path: Path) -> None:
        write_csv(path, self._columns(*self._everything))

    def write_errors(self, path: Path) -> None:
        repeats, rows, times_wrong = self.assessor.errors()
        labels = {name: as_text(cells.take(rows)) for name, cells in self.labels.items()}
        write_csv(path, labels | self._columns(repeats, rows) | {"times_wrong": times_wrong})

    @property
    def _everything(self) -> tuple[Ints, Ints]:
        repeats, rows = np.indices(self.assessor.predictions.predicted.shape).reshape(2, -1)
        return repeats, rows

    def _columns(self, repeats: Ints, rows: Ints, *, typed: bool = False) -> dict[str, Any]:
        a, cohort, at = self.assessor.predictions, self.cohort, (repeats, rows)
        columns = {
            "row": (cohort.rows if self.places is None else self.places)[rows] + 1,
            "patient": as_text(cohort.patient_names).take(rows),
        }
        if self.folds is not None:
            columns |= {"repeat": repeats + 1, "fold": self.folds[at] + 1}
        columns |= cohort.outcome.truth_columns(cohort.dataset.truth.rows(rows), typed=typed)
        said = a.probabilities[at], a.predicted[at], a.decided[at]
        return columns | cohort.outcome.output_columns(*said, typed=typed)
