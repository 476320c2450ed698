"""The part of the summary and the report that is about time to event."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, override

from tumorlab.exhibits import origins
from tumorlab.exhibits.cells import in_a_sentence, with_interval
from tumorlab.exhibits.table import Tables
from tumorlab.outcomes.base import Reporter
from tumorlab.outcomes.survival import sentences
from tumorlab.outcomes.survival.facts import FollowUpFacts
from tumorlab.outcomes.survival.methods_text import describe_methods
from tumorlab.outcomes.survival.results import SurvivalAssessment, SurvivalPart
from tumorlab.outcomes.survival.tables import survival_tables

if TYPE_CHECKING:
    from tumorlab.exhibits.figures import Gallery

HEADLINE = ("auroc", "c_index", "ipa", "oe_ratio", "calibration_slope")


class SurvivalReporter(Reporter[SurvivalAssessment]):
    template, core, loss = "survival.html", ("auroc", "c_index", "oe_ratio"), "brier"
    ranking, rule = ("auroc", "c_index"), "risk groups"
    # For the template.
    sentences = sentences

    @property
    def facts(self) -> FollowUpFacts:
        return sentences.facts_of(self.results)

    @property
    @override
    def at(self) -> str:
        return f" at {sentences.first_horizon(self.results)}"

    @property
    @override
    def subject(self) -> str:
        return f"the time until {super().subject} is {sentences.any_of(self.facts.events)}"

    @override
    def rows_of(self, label: str) -> str:
        return "Censored rows" if label == "censored" else f"Rows with {label}"

    @override
    def direction(self, label: str, *, is_higher: bool) -> str:
        return f"higher values, {'higher' if is_higher else 'lower'} hazard"

    @override
    def patients_with(self, label: str) -> str:
        """The metrics stop at the horizon, and the count does not."""
        return super().patients_with(label) + " in all follow-up" * (label == "event")

    @override
    def by_stratum(self) -> tuple[str, ...]:
        return (*self.core, "calibration_slope")

    @override
    def headline(self) -> dict[str, str]:
        return {name: "" for name in HEADLINE if self.results.metrics[name].is_defined}

    @override
    def verdict(self) -> str:
        return sentences.verdict(self.results)

    @override
    def remarks(self) -> list[str]:
        results, said = self.results, []
        if results.metrics:
            said += [
                f"At {self.facts.by(each.name)}, the AUROC is "
                f"{with_interval(each.metrics['auroc'], 'auroc')}."
                for each in results.assessment.by_horizon[1:]
            ]
            said += sentences.describe_groups(results) + self.describe_threshold()
            if results.elsewhere and (
                faults := sentences.describe_miscalibration(results.elsewhere, self.facts)
            ):
                where = "this cohort" if results.development else "the holdout"
                said.append(f"The model is miscalibrated in {where}. {faults}")
            said.append(sentences.describe_sample_size(results))
        return [*said, sentences.describe_horizons(results)]

    @override
    def doubts_on_ratios(self) -> list[str]:
        return sentences.doubts_on_ratios(self.results)

    def describe_threshold(self) -> list[str]:
        metrics = self.results.metrics
        if self.results.model.rule.cutoff is None:
            return []
        found = ", ".join(
            f"{in_a_sentence(name)} {with_interval(metrics[name], name)}"
            for name in ("sensitivity", "specificity", "net_benefit")
        )
        groups = origins.describe_risk_groups(self.results)
        return [f"{groups} The high group gives{self.at}: {found}."]

    @override
    def sections(self) -> dict[str, str]:
        return {
            "cutoffs": "Risk groups",
            "calibration": "Calibration",
            "utility": "Clinical utility",
            "hazards": "Proportional hazards",
            "size": "Sample size",
        }

    @override
    def tables(self, part: SurvivalPart) -> Tables:
        return survival_tables(part, self.facts)

    @override
    def draw(self, gallery: Gallery) -> None:
        from tumorlab.outcomes.survival.charts import draw_all

        draw_all(gallery, self.results, self.facts)

    @override
    def methods(self, cite: Callable[..., str]) -> Iterator[str]:
        return describe_methods(self.results, self.facts, cite)
