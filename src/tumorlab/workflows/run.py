"""What `train`, `evaluate` and `assess` return, and the folder that they write."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, override

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import Spelling, as_keyword
from tumorlab.io.atomic import atomic_folder
from tumorlab.io.findings import Finding
from tumorlab.io.output import check_output_folder, write_json
from tumorlab.io.ownership import output_error
from tumorlab.model.file import FILE_NAME, load
from tumorlab.model.model import Model
from tumorlab.options import ScoringOptions
from tumorlab.options.declaration import takes
from tumorlab.report.summary import summarise_run
from tumorlab.results import Metrics, Results, Samples
from tumorlab.runtime.parallel import using_cores
from tumorlab.workflows.calculator import CALCULATOR, write_calculator
from tumorlab.workflows.prediction_table import PredictionTable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tumorlab.report.page import Report

REPORT_ENTRIES = (
    *("results.json", "report.html", "report.docx", "tables.xlsx", "figures", "tables"),
    *("predictions.csv", "misclassified.csv", "contact_sheet.html"),
)
UPDATE_ENTRIES = (FILE_NAME, *REPORT_ENTRIES, CALCULATOR)
RUN_ENTRIES = (*UPDATE_ENTRIES, "holdout_predictions.csv", "samples.html")
# A frame of its own keeps the report's styles from the notebook's.
NOTEBOOK_FRAME = '<iframe sandbox title="Report" srcdoc="{}" width="100%" height="640"></iframe>'


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A study: what `train`, `evaluate` and `assess` return.

    Printed, it gives a summary. A notebook shows its report.

    Attributes
    ----------
    model : Model
        The model that was fitted, or evaluated.
    updated_model : Model or None
        The recalibrated one, where `evaluate` was asked for an `update`.
    typed_results : Results
        Every figure, as frozen dataclasses.
    """

    model: Model
    typed_results: Results
    cohort: Cohort
    scored: PredictionTable | None = None
    held_out: PredictionTable | None = None
    encoder: str | None = None
    updated_model: Model | None = None
    samples: Samples | None = None

    @cached_property
    def results(self) -> dict[str, Any]:
        """What ``results.json`` holds."""
        return self.typed_results.to_dict()

    @property
    def metrics(self) -> Metrics:
        """The saved method's figures by name, each with its `value`, `low` and `high`.

        Where a batch is tied to the outcome they are within batch, as the summary then says.
        """
        return dict(self.typed_results.metrics)

    @property
    def findings(self) -> list[Finding]:
        """What the audit noticed, and what it did."""
        return list(self.typed_results.findings)

    @property
    def predictions(self) -> "pd.DataFrame | None":
        """Each row's score by a model that had not seen it, once for each repeat.

        It has the index of the frame that was analysed, and is None without validation.
        """
        return self.scored.to_frame() if self.scored else None

    @property
    def holdout_predictions(self) -> "pd.DataFrame | None":
        """The model's scores for the holdout, if there is one."""
        return self.held_out.to_frame() if self.held_out else None

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """The report's tables by name, with plain numbers, as in ``tables/``."""
        return (
            {n: table.to_frame() for n, table in self._report().tables.items()}
            if self.scored
            else {}
        )

    @cached_property
    def figures(self) -> "dict[str, Figure]":
        """The report's plots by name, as Matplotlib figures."""
        return (
            {n: plot.figure for n, plot in self._report().gallery.pictures.items()}
            if self.scored
            else {}
        )

    @takes(ScoringOptions)
    def predict(self, data: Any, options: ScoringOptions) -> "pd.DataFrame":
        """Score new patients, as `Model.predict` does.

        Parameters
        ----------
        data : path or pandas.DataFrame
            The patients.
        """
        return self.model.predict(data, **vars(options))

    def summary(self, spell: Spelling = as_keyword) -> str:
        """The text that printing gives. `spell` words the options that it names."""
        return summarise_run(self.typed_results, spell)

    def save(self, out: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the report, the results, the predictions and a newly fitted or updated model.

        Parameters
        ----------
        out : path
            The folder.
        overwrite : bool, default=False
            Replace an earlier run there.
        """
        results = self.typed_results
        entries: tuple[str, ...] = REPORT_ENTRIES if results.development else RUN_ENTRIES
        if self.updated_model:
            entries = UPDATE_ENTRIES
        check_output_folder(Path(out), entries, [], overwrite=overwrite)
        if self.updated_model:
            refuse_other_models(Path(out), self.model)
        with atomic_folder(Path(out), entries, overwrite=overwrite) as folder:
            if results.model.is_storable and not results.development:
                self.model.save(folder / FILE_NAME)
                write_calculator(folder, self.model, results)
            if self.updated_model:
                self.updated_model.save(folder / FILE_NAME)
                write_calculator(folder, self.updated_model, results)
            write_json(folder / "results.json", results.to_dict())
            if self.held_out:
                self.held_out.write(folder / "holdout_predictions.csv")
            if self.scored:
                self.scored.write(folder / "predictions.csv")
                self.scored.write_errors(folder / "misclassified.csv")
                self._report().write(folder)
            if self.samples:
                from tumorlab.report.page import samples_page

                (folder / "samples.html").write_text(samples_page(self.samples), "utf-8")
            if self.scored and self.cohort.cases:
                (folder / "contact_sheet.html").write_text(
                    self._contact_sheet(self.scored), "utf-8"
                )

    def adding(self, **results: Any) -> Run:
        return replace(self, typed_results=replace(self.typed_results, **results))

    def _report(self) -> Report:
        from tumorlab.report.page import Report

        return Report(self.typed_results)

    def _contact_sheet(self, scored: PredictionTable) -> str:
        from tumorlab.report.contact_sheet import contact_sheet
        from tumorlab.validation.occlusion import explain_images

        with using_cores():
            images = explain_images(
                self.model, self.cohort, scored.assessor.examples(), self.encoder
            )
        return contact_sheet(images, is_validated=scored.folds is not None)

    def _repr_html_(self) -> str | None:
        return NOTEBOOK_FRAME.format(escape(self._report().page())) if self.scored else None

    @override
    def __repr__(self) -> str:
        return self.summary()


def refuse_other_models(out: Path, source: Model) -> None:
    """An update replaces only an earlier update, and never one that its `source` has had."""
    if (out / FILE_NAME).exists():
        updates = load(out).origin.updates
        if not updates or updates[-1].lines in [each.lines for each in source.origin.updates]:
            raise output_error(f"{out} holds a model, which an update never replaces.")
