"""The part of the summary and the report that is about classes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, override

from tumorlab.exhibits.cells import percent, shortened
from tumorlab.exhibits.table import Tables
from tumorlab.outcomes.base import Reporter
from tumorlab.outcomes.classes import sentences
from tumorlab.outcomes.classes.methods_text import describe_methods
from tumorlab.outcomes.classes.results import ClassAssessment, ClassPart
from tumorlab.outcomes.classes.tables import class_tables
from tumorlab.statistics.metrics import CORE

if TYPE_CHECKING:
    from tumorlab.exhibits.figures import Gallery

CODE = re.compile(r"(not )?([-+\d.]+|\w|yes|no|true|false)", re.IGNORECASE)


class ClassReporter(Reporter[ClassAssessment]):
    template, core, loss = "classes.html", CORE, "log_loss"
    ratio = "observed_over_expected"
    # For the template.
    sentences = sentences

    @override
    def for_the_page(self) -> Self:
        """A code such as 3 or M means little beside a count, so it gets its column's name."""
        results, baseline = self.results, self.results.baseline
        if not baseline or not all(CODE.fullmatch(entry.label) for entry in results.classes):
            return self
        target = shortened(results.target, 16)
        plain = {c.label: f"{target} = {c.label}".replace("= not ", "≠ ") for c in results.classes}

        def named(*entries: Any) -> list[Any]:
            return [replace(each, label=plain.get(each.label, each.label)) for each in entries]

        def shown(part: Any) -> Any:
            by_class, [size] = named(*part.assessment.by_class), named(part.assessment.sample_size)
            return replace(
                part, assessment=replace(part.assessment, by_class=by_class, sample_size=size)
            )

        described = replace(baseline.by_outcome, strata=named(*baseline.by_outcome.strata))
        results = replace(
            shown(results),
            classes=named(*results.classes),
            holdout=results.holdout and shown(results.holdout),
            baseline=replace(baseline, by_outcome=described),
            signature=results.signature and results.signature.relabelled(plain),
        )
        return replace(self, results=results)

    @override
    def by_stratum(self) -> tuple[str, ...]:
        return (*CORE, self.ratio if len(self.results.classes) == 2 else "accuracy")

    @override
    def headline(self) -> dict[str, str]:
        """Of those that these patients can show."""
        results, prevalence = self.results, self.results.weighted_to_prevalence
        note = f" at a prevalence of {percent(prevalence)}" if prevalence else ""
        notes = dict.fromkeys(CORE, "") | {"accuracy": note}
        notes |= {"referred": note} if results.settings.is_miss_rate_given else {}
        return {name: note for name, note in notes.items() if results.metrics[name].is_defined}

    @override
    def verdict(self) -> str:
        return sentences.verdict(self.results)

    @override
    def remarks(self) -> list[str]:
        results, said = self.results, []
        if results.elsewhere and (faults := sentences.describe_miscalibration(results.elsewhere)):
            where = "this cohort" if results.development else "the holdout"
            said.append(f"The model is miscalibrated in {where}. {faults}")
        if results.metrics:
            said.append(sentences.describe_sample_size(results))
        said += sentences.describe_cutoff(results) + sentences.describe_sensitivity_limit(results)
        if results.settings.is_miss_rate_given:
            said += sentences.describe_referral_limits(results)
        return said

    @override
    def sections(self) -> dict[str, str]:
        elsewhere = self.results.elsewhere
        return {
            "calibration": "Calibration" * bool(self.results.assessment.by_class),
            "cutoffs": "Cut-offs and clinical utility",
            "referral": "Referral" * self.results.model.rule.refers,
            "recalibration": "Recalibration"
            * bool(elsewhere and elsewhere.assessment.recalibration),
            "size": "Sample size",
        }

    @override
    def tables(self, part: ClassPart) -> Tables:
        design = self.results.validation if part is self.results else None
        return class_tables(
            part, design.repeats if design else 1, [c.label for c in self.results.classes]
        )

    @override
    def draw(self, gallery: Gallery) -> None:
        from tumorlab.outcomes.classes.charts import draw_all

        draw_all(gallery, self.results)

    @override
    def methods(self, cite: Callable[..., str]) -> Iterator[str]:
        return describe_methods(self.results, cite)
