"""An outcome that is one of a few classes, such as a diagnosis.

The metrics and the report are imported when they are asked for, since `predict` needs neither.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, override

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option
from tumorlab.io.table import Table
from tumorlab.options import DataOptions, StudyOptions
from tumorlab.outcomes.base import Assessor, Outcome, Reporter, Targets
from tumorlab.outcomes.classes import reading, relabelling
from tumorlab.outcomes.classes.link import LogOdds
from tumorlab.outcomes.classes.results import ClassFacts
from tumorlab.resampling.calibration import log_losses
from tumorlab.resampling.cutoffs import DecisionGoals, fit_rule
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import FittedStep, softmax
from tumorlab.scoring.decision import REFER, Rule
from tumorlab.scoring.incidence import Incidence
from tumorlab.scoring.linear import Affine
from tumorlab.statistics.intervals import Estimate

if TYPE_CHECKING:
    from tumorlab.resampling.combining import Combination

NEED_TWO = ("cutoff", "sensitivity", "prevalence", "compare")


@dataclass(frozen=True)
class Classes(Outcome, kind="classes"):
    """Of two `classes`, the second is the positive one."""

    @classmethod
    @override
    def read(cls, table: Table, options: DataOptions) -> Targets:
        labels = reading.read_classes(table, options)
        return Targets(cls(labels.name, tuple(labels.values)), labels.y, labels.findings)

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
        for name in NEED_TWO if len(self.classes) > 2 else ():
            if getattr(options, name, None):
                positive, chosen = (
                    Option(n, None, (*self.labels,)) for n in ("positive", "classes")
                )
                raise InputError(
                    t"{Option(name)} needs two classes, and there are {len(self.classes)}. In "
                    t"training, set one against the rest with {positive}, or choose two with "
                    t"{chosen}."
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

    def _named(self, codes: Ints, *last: str, typed: bool) -> Any:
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
