"""An outcome that is one of a few classes, such as a diagnosis.

The metrics and the report are imported when they are asked for, since `predict` needs neither.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, override

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option
from tumorlab.io.table import Table
from tumorlab.io.toml import Section
from tumorlab.options import DataOptions, StudyOptions
from tumorlab.outcomes.base import Assessor, Outcome, Recalibrator, Reporter, Stated, Targets
from tumorlab.outcomes.classes import reading, relabelling
from tumorlab.outcomes.classes.link import LogOdds
from tumorlab.outcomes.classes.results import ClassFacts
from tumorlab.outcomes.classes.stated import KEYS, stated_classes
from tumorlab.resampling.calibration import log_losses
from tumorlab.resampling.cutoffs import DecisionGoals, fit_rule
from tumorlab.resampling.dataset import Dataset
from tumorlab.results import Metrics
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import FittedStep, softmax
from tumorlab.scoring.decision import REFER, DecisionRule, Rule
from tumorlab.scoring.incidence import Incidence
from tumorlab.scoring.linear import Affine
from tumorlab.statistics.intervals import Estimate

if TYPE_CHECKING:
    from tumorlab.resampling.combining import Combination

NEED_TWO = ("cutoff", "sensitivity", "prevalence", "compare")


@dataclass(frozen=True)
class Classes(Outcome, kind="classes"):
    """Of two `classes`, the second is the positive one."""

    stated_keys = KEYS

    @classmethod
    @override
    def read(cls, table: Table, options: DataOptions) -> Targets:
        labels = reading.read_classes(table, options)
        return Targets(cls(labels.name, tuple(labels.values)), labels.y, labels.findings)

    @classmethod
    @override
    def read_stated(cls, file: Section) -> Stated:
        odds = Affine(np.array([[0.0, 1.0]]), np.array([0, file.number("intercept")]))
        return Stated(cls(file.text("outcome"), stated_classes(file)), [file], (odds,))

    @override
    def facts(self, truth: Dataset) -> ClassFacts:
        return ClassFacts()

    @override
    def read_again(self, table: Table, options: StudyOptions) -> Targets:
        self.at_horizons(options)
        if options.censored or [name.lower() for name in options.time] not in ([], ["none"]):
            raise InputError(t"This model predicts classes, so it takes no {Option('time')}.")
        labels = relabelling.read_as(self, table, options)
        return Targets(Classes(labels.name, self.classes), labels.y, labels.findings)

    @override
    def check_options(self, options: StudyOptions) -> None:
        for name in NEED_TWO:
            if getattr(options, name, None):
                self._need_two(name)

    def _need_two(self, option: str) -> None:
        if len(self.classes) > 2:
            positive, chosen = (Option(n, None, (*self.labels,)) for n in ("positive", "classes"))
            raise InputError(
                t"{Option(option)} needs two classes, and there are {len(self.classes)}. "
                t"{'Set' if option == 'score' else 'In training, set'} one against the rest with "
                t"{positive}, or choose two with {chosen}."
            )

    @override
    def check_reading(
        self, auroc: Estimate, scores: Floats, truth: Dataset, options: DataOptions, source: str
    ) -> None:
        relabelling.refuse_inverted(self, auroc, options, source)

    @override
    def losses(self, scores: Floats, truth: Dataset) -> Floats:
        return log_losses(scores, truth.y)

    @override
    def calibrate(self, scores: list[Floats], truth: Dataset) -> Combination:
        from tumorlab.resampling.combining import calibrate

        return calibrate(scores, truth)

    @override
    def fit_rule(
        self, scores: Floats, truth: Dataset, training: Dataset, goals: DecisionGoals
    ) -> tuple[FittedStep | None, Rule]:
        shift, counts = None, training.class_counts()
        if (prevalence := goals.prevalence) is None:
            prevalence = float(counts[1] / len(training))
        else:
            # Bayes' rule: the same evidence, from the clinic's odds in place of the sample's.
            shift = Affine(np.eye(2), np.log([1 - prevalence, prevalence] / counts))
            scores = shift(scores)
        return shift, fit_rule(softmax(scores).round(12), truth.y, truth.groups, prevalence, goals)

    @override
    def rule_at(self, cutoff: float, rule: Rule | None = None) -> Rule:
        """The conformal thresholds stay, since their promise holds at any cut-off."""
        self._need_two("cutoff")
        return replace(rule or DecisionRule(cutoff, (), (1.0, 1.0)), cutoff=cutoff)

    @override
    def recalibrator(
        self, scorer: FittedStep, dataset: Dataset, assumed: Sequence[float], options: StudyOptions
    ) -> Recalibrator:
        from tumorlab.outcomes.classes.updating import OddsRecalibrator

        return OddsRecalibrator(scorer, dataset, self.labels, assumed, options)

    @override
    def calibration_of(self, whole: Assessor) -> Metrics:
        from tumorlab.outcomes.classes.recalibration import calibration_metrics

        return calibration_metrics(whole)

    @override
    def decisions_of(self, whole: Assessor) -> Metrics:
        from tumorlab.statistics.metrics import measure

        own = measure(whole.predictions, whole.seed, whole.prevalence)
        return own.estimates(("sensitivity", "specificity", "ppv", "npv"))

    @override
    def for_score(self, truth: Dataset, options: StudyOptions, *, is_risk: bool) -> Self:
        self._need_two("score")
        return self.at_horizons(options)

    @override
    def given(self, risks: Floats, cutoff: float | None, prevalence: float) -> tuple[Rule, Floats]:
        return self.rule_at(cutoff or prevalence), np.column_stack([1 - risks, risks])

    @property
    @override
    def risk_columns(self) -> list[str]:
        return [f"p_{label}" for label in self.labels]

    @override
    def output_columns(
        self, probabilities: Floats, predicted: Ints, decided: Ints, *, typed: bool
    ) -> dict[str, Any]:
        return dict(zip(self.risk_columns, probabilities.T, strict=True)) | {
            "prediction": self._named(predicted, typed=typed),
            "decision": self._named(decided, "refer", typed=typed),
        }

    @override
    def link(self, log_hazards: Floats | None, incidence: Incidence | None) -> LogOdds:
        return LogOdds(self.target, self.labels)

    @override
    def truth_columns(self, truth: Dataset, *, typed: bool) -> dict[str, Any]:
        return {"outcome": self._named(truth.y, typed=typed)}

    def _named(self, codes: Ints, *last: str | None, typed: bool) -> Any:
        if not last and (codes == REFER).any():
            # A row that could not be scored has no prediction.
            return self._named(codes, None, typed=typed)
        if not typed:
            words = pa.array([*self.labels, *last])
            return words.take(np.where(codes == REFER, len(self.classes), codes))
        labels = [*self.classes, *last]
        is_uniform = len(set(map(type, labels))) == 1 and not isinstance(labels[0], str)
        return np.array(labels, None if is_uniform else object)[codes]

    @override
    def assessor(self) -> type[Assessor]:
        from tumorlab.outcomes.classes.assessor import ClassAssessor

        return ClassAssessor

    @classmethod
    @override
    def reporter(cls) -> type[Reporter]:
        from tumorlab.outcomes.classes.reporter import ClassReporter

        return ClassReporter
