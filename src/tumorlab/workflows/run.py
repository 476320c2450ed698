"""What `train` returns, and the folder that it writes."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tumorlab.io.cohort import Cohort
from tumorlab.io.output import check_output_folder, whole_folder, write_csv, write_json
from tumorlab.io.text import as_text
from tumorlab.model.file import FILE_NAME
from tumorlab.model.model import Model
from tumorlab.model.scores import answer_columns
from tumorlab.report.summary import summarise_run
from tumorlab.validation.nested import Validation
from tumorlab.validation.results import Results

if TYPE_CHECKING:
    import pandas as pd

RUN_ENTRIES = (FILE_NAME, "results.json", "predictions.csv", "report.html", "figures")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A fitted `model`, and the `results` that `results.json` holds. Print it for a summary."""

    model: Model
    results: Results
    cohort: Cohort
    validation: Validation | None

    def predict(self, data: Any, **file_options: Any) -> "pd.DataFrame":
        return self.model.predict(data, **file_options)

    @property
    def predictions(self) -> "pd.DataFrame | None":
        """The saved method's out-of-fold scores; None without validation."""
        import pandas as pd

        if self.validation is None:
            return None
        columns = self._prediction_columns(self.validation, typed=True)
        return pd.DataFrame(columns | {"patient": columns["patient"].to_pandas()})

    def save(self, out: str | PathLike[str], *, overwrite: bool = False) -> None:
        check_output_folder(Path(out), RUN_ENTRIES, [], overwrite=overwrite)
        with whole_folder(Path(out), RUN_ENTRIES) as folder:
            self.model.save(folder / FILE_NAME)
            write_json(folder / "results.json", self.results)
            if self.validation is not None:
                from tumorlab.report.page import write_report

                columns = self._prediction_columns(self.validation, typed=False)
                write_csv(folder / "predictions.csv", columns)
                write_report(folder, self.results, self.validation)

    def _prediction_columns(self, validation: Validation, *, typed: bool) -> dict[str, Any]:
        answers, classes = validation.answers[self.model.method], self.model.classes
        repeats, rows = np.indices(validation.folds.shape).reshape(2, -1)
        probabilities = answers.probabilities.reshape(len(rows), -1)
        truth = answer_columns(
            classes, probabilities, answers.y[rows], answers.y[rows], typed=typed
        )
        return {
            "row": self.cohort.rows[rows] + 1,
            "patient": as_text(self.cohort.patient_names).take(rows),
            "repeat": repeats + 1,
            "fold": validation.folds.ravel() + 1,
            "outcome": truth["prediction"],
        } | answer_columns(
            classes, probabilities, answers.predicted.ravel(), answers.decided.ravel(), typed=typed
        )

    def __repr__(self) -> str:
        return summarise_run(self.results)
