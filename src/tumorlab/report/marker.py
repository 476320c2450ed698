"""The summary and the report of a marker, which is no risk."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, override

from tumorlab.exhibits.cells import METRIC_NAMES, intervals, percent, shortened, with_interval
from tumorlab.exhibits.phrases import describe_pooled, is_chance, within
from tumorlab.exhibits.table import Table, Tables
from tumorlab.outcomes import Outcome
from tumorlab.outcomes.base import Reporter
from tumorlab.outcomes.marker import MarkerAssessment
from tumorlab.results import Part

if TYPE_CHECKING:
    from tumorlab.exhibits.figures import Gallery

AT_CUTOFF = ("sensitivity", "specificity", "ppv", "npv")


class MarkerReporter(Reporter[MarkerAssessment]):
    template, core, loss = "marker.html", ("auroc",), "auroc"

    @cached_property
    def _of_outcome(self) -> Reporter:
        return Outcome.kinds[self.results.outcome.kind].reporter()(self.results)

    @property
    @override
    def at(self) -> str:
        return self._of_outcome.at

    @property
    @override
    def subject(self) -> str:
        return self._of_outcome.subject

    @override
    def rows_of(self, label: str) -> str:
        return self._of_outcome.rows_of(label)

    @override
    def patients_with(self, label: str) -> str:
        return self._of_outcome.patients_with(label)

    @override
    def by_stratum(self) -> tuple[str, ...]:
        return self._shown(self._of_outcome.by_stratum())

    def _shown(self, names: tuple[str, ...]) -> tuple[str, ...]:
        metrics = self.results.metrics
        return tuple(name for name in names if name in metrics and metrics[name].is_defined)

    @override
    def headline(self) -> dict[str, str]:
        return dict.fromkeys(self._shown(("auroc", "c_index", *AT_CUTOFF[:2])), "")

    @override
    def verdict(self) -> str:
        results = self.results
        name, auroc = results.origin.name, with_interval(results.metrics["auroc"], "auroc")
        return (
            f"{name!r} has an AUROC of {auroc}{self.at}{within(results)}, where 0.5 is chance."
            + " These patients do not show that it beats chance." * is_chance(results)
            + describe_pooled(results)
        )

    @override
    def remarks(self) -> list[str]:
        results = self.results
        source = (
            "That cut-off was given."
            if results.settings.cutoff is not None
            else "No cut-off was given, so that is a round one at which sensitivity and "
            "specificity are about equal here. It is not a validated one."
        )
        return [f"{results.assessment.chosen.label} {self._side} counts as positive. {source}"]

    @property
    def _side(self) -> str:
        return "or less" if self.results.origin.is_reversed else "or more"

    @override
    def sections(self) -> dict[str, str]:
        return {"cutoffs": "Cut-offs"}

    @override
    def tables(self, part: Part[MarkerAssessment]) -> Tables:
        found = part.assessment
        by_value = {each.cutoff: each for each in (*found.cutoffs, found.chosen)}
        rows = [
            [each.label, percent(each.share), *intervals(each.metrics, AT_CUTOFF)]
            for _, each in sorted(by_value.items())
        ]
        header = ["Cut-off", "Rows positive", *(METRIC_NAMES[name] for name in AT_CUTOFF)]
        caption = f"Cut-offs{self.at}, in the marker's units. That value {self._side} is positive."
        yield "cutoffs", Table(caption, header, rows)

    @override
    def draw(self, gallery: Gallery) -> None:
        from tumorlab.exhibits.plots import draw_roc

        results, rates = self.results, self.results.assessment.chosen.metrics
        label = f"{shortened(results.origin.name, 20)} (AUROC {results.metrics['auroc'].value:.3f})"
        with gallery.plot(
            "roc", f"ROC curve{self.at}{within(results)}. The diagonal is chance."
        ) as axes:
            point = 1 - rates["specificity"].value, rates["sensitivity"].value
            draw_roc(axes, {f" {label}": results.assessment.roc}, point)

    @override
    def methods(self, cite: Callable[..., str]) -> Iterator[str]:
        censoring = ", allowing for censoring" * bool(self.at)
        yield (
            f"Discrimination was measured by the AUROC{self.at}{within(self.results)}{censoring}, "
            "with 95% intervals that take a patient as the unit."
        )
        yield from self.remarks()
