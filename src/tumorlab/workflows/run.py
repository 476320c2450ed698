"""What `train` and `evaluate` return, and the folders that they write."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, override

from tumorlab.io.atomic import atomic_folder
from tumorlab.io.cohort import Cohort
from tumorlab.io.output import check_output_folder, write_json
from tumorlab.model.file import FILE_NAME
from tumorlab.model.model import Model
from tumorlab.report.summary import summarise_run
from tumorlab.runtime.parallel import using_cores
from tumorlab.validation.nested import Validation
from tumorlab.validation.results import Results
from tumorlab.workflows.prediction_table import PredictionTable

if TYPE_CHECKING:
    import pandas as pd

REPORT_ENTRIES = (
    *("results.json", "report.html", "figures", "tables"),
    *("predictions.csv", "misclassified.csv", "contact_sheet.html"),
)
RUN_ENTRIES = (FILE_NAME, *REPORT_ENTRIES, "holdout_predictions.csv")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A fitted `model`, and the `results` that `results.json` holds. Print it for a summary."""

    model: Model
    results: Results
    cohort: Cohort
    validation: Validation | None
    scored: PredictionTable | None
    held_out: PredictionTable | None = None

    def predict(self, data: Any, **options: Any) -> "pd.DataFrame":
        return self.model.predict(data, **options)

    @property
    def predictions(self) -> "pd.DataFrame | None":
        """The saved method's out-of-fold scores; None without validation."""
        return self.scored.to_frame() if self.scored else None

    def save(self, out: str | PathLike[str], *, overwrite: bool = False) -> None:
        check_output_folder(Path(out), RUN_ENTRIES, [], overwrite=overwrite)
        with atomic_folder(Path(out), RUN_ENTRIES, overwrite=overwrite) as folder:
            self.model.save(folder / FILE_NAME)
            write_json(folder / "results.json", self.results)
            if self.scored:
                _write_report(folder, self.model, self.results, self.scored)
            if self.held_out:
                self.held_out.write(folder / "holdout_predictions.csv")

    @override
    def __repr__(self) -> str:
        return summarise_run(self.results)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How a frozen `model` did on another cohort. Print it for a summary."""

    model: Model
    results: Results
    scored: PredictionTable

    @property
    def predictions(self) -> "pd.DataFrame":
        return self.scored.to_frame()

    def save(self, out: str | PathLike[str], *, overwrite: bool = False) -> None:
        check_output_folder(Path(out), REPORT_ENTRIES, [], overwrite=overwrite)
        with atomic_folder(Path(out), REPORT_ENTRIES, overwrite=overwrite) as folder:
            write_json(folder / "results.json", self.results)
            _write_report(folder, self.model, self.results, self.scored)

    @override
    def __repr__(self) -> str:
        return summarise_run(self.results)


def _write_report(folder: Path, model: Model, results: Results, scored: PredictionTable) -> None:
    from tumorlab.report.page import write_report

    scored.write(folder / "predictions.csv")
    scored.write_errors(folder / "misclassified.csv")
    write_report(folder, results)
    if scored.cohort.cases:
        from tumorlab.report.contact_sheet import write_contact_sheet

        path = folder / "contact_sheet.html"
        with using_cores():
            write_contact_sheet(path, model, scored.cohort, scored.predictions, scored.encoder)
