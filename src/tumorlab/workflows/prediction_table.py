"""A cohort's scores row by row. These files hold patients, so the report holds none of them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tumorlab.io.cohort import Cohort
from tumorlab.io.output import write_csv
from tumorlab.io.table import Table
from tumorlab.io.text import Cells, as_text
from tumorlab.model.scores import answer_columns
from tumorlab.runtime.arrays import Ints
from tumorlab.statistics.predictions import CVPredictions

if TYPE_CHECKING:
    import pandas as pd


def labels_of(table: Table, cohort: Cohort) -> dict[str, Cells]:
    """The cells by which a user finds each of the cohort's rows again."""
    names = [*cohort.identifiers, *([cohort.imaging.image] if cohort.imaging else [])]
    return {name: table.cells[name].take(cohort.rows) for name in names if name in table.cells}


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """`folds` are repeats by rows, where the scores come from cross-validation.

    `encoder` says where the images' encoder is, if the user said.
    """

    cohort: Cohort
    predictions: CVPredictions
    folds: Ints | None = None
    labels: dict[str, Cells] = field(default_factory=dict)
    encoder: str | None = None

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        columns = self._columns(typed=True)
        return pd.DataFrame(columns | {"patient": columns["patient"].to_pandas()})

    def write(self, path: Path) -> None:
        write_csv(path, self._columns(typed=False))

    def write_errors(self, path: Path) -> None:
        """The rows that most repeats got wrong, the surest mistakes first."""
        a = self.predictions
        times_wrong, mean = (a.predicted != a.y).sum(axis=0), a.probabilities.mean(axis=0)
        rows = np.flatnonzero(2 * times_wrong >= len(a.predicted))
        rows = rows[np.argsort(mean[rows, a.y[rows]], kind="stable")]
        # The repeat that was most wrong speaks for the row.
        wrongness = (a.predicted != a.y)[:, rows] - a.probabilities[:, rows, a.y[rows]] / 2
        repeats = wrongness.argmax(axis=0) if len(rows) else rows
        columns = self._columns(typed=False, at=(repeats, rows))
        labels = {name: as_text(cells.take(rows)) for name, cells in self.labels.items()}
        write_csv(path, labels | columns | {"times_wrong": times_wrong[rows]})

    def _columns(self, *, typed: bool, at: tuple[Ints, Ints] | None = None) -> dict[str, Any]:
        a, classes = self.predictions, self.cohort.classes
        repeats, rows = at or np.indices(a.predicted.shape).reshape(2, -1)
        probabilities = a.probabilities[repeats, rows]
        truth = answer_columns(classes, probabilities, a.y[rows], a.y[rows], typed=typed)
        columns = {
            "row": self.cohort.rows[rows] + 1,
            "patient": as_text(self.cohort.patient_names).take(rows),
        }
        if self.folds is not None:
            columns |= {"repeat": repeats + 1, "fold": self.folds[repeats, rows] + 1}
        said = a.predicted[repeats, rows], a.decided[repeats, rows]
        columns["outcome"] = truth["prediction"]
        return columns | answer_columns(classes, probabilities, *said, typed=typed)
