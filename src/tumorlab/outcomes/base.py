"""What a kind of outcome must say for itself. Nothing else in tumorlab asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from tumorlab.errors import InputError, Option, format_value
from tumorlab.io.columns import Column
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Label
from tumorlab.io.table import Table
from tumorlab.io.toml import Section
from tumorlab.options import DataOptions, HorizonOptions, StudyOptions
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import groups_by_class
from tumorlab.results import (
    Assessment,
    Example,
    Line,
    MethodResults,
    Metrics,
    OutcomeFacts,
    Part,
    Results,
    RiskCurves,
)
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.tagged import Tagged
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.decision import Rule
from tumorlab.scoring.incidence import Incidence
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.printed import Link, PrintedModel

if TYPE_CHECKING:
    from tumorlab.exhibits.figures import Gallery
    from tumorlab.exhibits.table import Tables
    from tumorlab.resampling.combining import Combination
    from tumorlab.resampling.cutoffs import DecisionGoals
    from tumorlab.statistics.heterogeneity import Stratum
    from tumorlab.statistics.influence import Linearised


@dataclass(frozen=True)
class Targets:
    """Each row's place among the outcome's `classes`, or -1 where it is not analysed."""

    outcome: Outcome
    y: Ints
    findings: tuple[Finding, ...] = ()
    y_extra: np.ndarray | None = None

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(self.y >= 0)


@dataclass(frozen=True)
class Stated:
    """A published equation's outcome.

    Each of the `parts` has the terms of a linear predictor, and `steps` turn those into scores.
    """

    outcome: Outcome
    parts: list[Section]
    steps: tuple[FittedStep, ...]


@dataclass(frozen=True)
class Outcome(Tagged, ABC):
    """What is predicted. It holds no row, and is saved in the model.

    Every kind sorts its rows into `classes`, such as censored and died. Folds are stratified by
    them, and the audit looks for columns that give them away. Where a risk depends on time,
    a method gives it at each of `times`.
    """

    tag, default_kind = "outcome", "classes"

    # Whether stage and treatment come before it, whatever its column is called.
    is_prognosis: ClassVar[bool] = False
    # What a published equation says of this kind alone. The first is always there.
    stated_keys: ClassVar[tuple[str, ...]] = ()

    target: str
    classes: tuple[Label, ...]
    times: tuple[float, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that hold the outcome, and so are no predictors."""
        return (self.target,)

    @property
    def labels(self) -> list[str]:
        return list(map(format_value, self.classes))

    @property
    def positive(self) -> Label | None:
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def n_scores(self) -> int:
        """How many a fitted method gives for each row."""
        return len(self.classes)

    @classmethod
    @abstractmethod
    def read(cls, table: Table, options: DataOptions) -> Targets | None:
        """None where the table and the options mean another kind."""

    @classmethod
    def read_stated(cls, file: Section) -> Stated:
        """From a published equation, which has some of the `stated_keys`."""
        raise NotImplementedError

    @abstractmethod
    def read_again(self, table: Table, options: StudyOptions) -> Targets:
        """Another cohort's outcome, in the terms of a frozen model."""

    @abstractmethod
    def facts(self, truth: Dataset) -> OutcomeFacts: ...

    def known_later(self, columns: Mapping[str, Column], targets: Targets) -> list[str]:
        """The columns whose values show that they were recorded after the outcome began."""
        return []

    def check_rows(
        self, columns: Mapping[str, Column], targets: Targets, patients: Ints, source: str
    ) -> None:
        """Refuse a table in which a patient's rows are not cases of this outcome."""

    def scarcest(self, truth: Dataset) -> tuple[int, str]:
        """How many patients limit what can be learnt, and what they are, to open a sentence."""
        sizes = groups_by_class(truth.y, truth.groups)
        return int(sizes.min()), f"The smallest class, {self.labels[sizes.argmin()]!r},"

    def contrasts(self, truth: Dataset) -> Floats:
        """Numbers for each row, whose means differ between batches that are tied to the outcome."""
        return truth.one_hot()

    def pictured(self, truth: Dataset) -> tuple[Ints, list[str]]:
        """The group that a picture shows each row in, and the groups' labels."""
        return truth.y, self.labels

    def settled(self, truths: Sequence[Dataset], options: HorizonOptions) -> Self:
        """With its `times`, which the development cohort and any others after it must support."""
        return self.at_horizons(options)

    def at_horizons(self, options: HorizonOptions) -> Self:
        """As a fitted model's, for the horizons that are now asked for."""
        if options.horizon:
            raise InputError(t"{Option('horizon')} is for a time to event: see {Option('time')}.")
        return self

    def check_options(self, options: StudyOptions) -> None:
        """Refuse those that do not apply to this outcome."""

    def check_reading(
        self, auroc: Estimate, scores: Floats, truth: Dataset, options: DataOptions, source: str
    ) -> None:
        """Refuse another cohort whose result shows that its outcome was misread."""

    @abstractmethod
    def losses(self, scores: Floats, truth: Dataset) -> Floats:
        """Each row's loss, by which candidates are chosen and predictors are ranked."""

    @abstractmethod
    def calibrate(self, scores: list[Floats], truth: Dataset) -> Combination:
        """Fit one member's held-out scores to the truth."""

    @abstractmethod
    def fit_rule(
        self, scores: Floats, truth: Dataset, training: Dataset, goals: DecisionGoals
    ) -> tuple[FittedStep | None, Rule]:
        """From held-out scores: any step that moves them to the clinic's patients, and the rule."""

    def rule_at(self, cutoff: float, rule: Rule | None = None) -> Rule:
        """A frozen model's `rule` with another cut-off, or one that has nothing but the cut-off."""
        raise NotImplementedError

    def recalibrator(
        self, scorer: FittedStep, dataset: Dataset, assumed: Sequence[float], options: StudyOptions
    ) -> Recalibrator:
        """`assumed` is the prevalence of the `scorer`'s risks, if it is known."""
        raise NotImplementedError

    def calibration_of(self, whole: Assessor) -> Metrics:
        """The `oe_ratio` and the `calibration_slope`, where one of each says it all."""
        raise NotImplementedError

    def decisions_of(self, whole: Assessor) -> Metrics:
        """The sensitivity, specificity and predictive values at the predictions' cut-off."""
        raise NotImplementedError

    def for_score(self, truth: Dataset, options: StudyOptions, *, is_risk: bool) -> Self:
        """Settled for an existing score, which is one number for each row."""
        raise NotImplementedError

    def given(self, risks: Floats, cutoff: float | None, prevalence: float) -> tuple[Rule, Floats]:
        """The rule for existing risks, and those risks as a model's probabilities."""
        raise NotImplementedError

    @property
    @abstractmethod
    def risk_columns(self) -> list[str]:
        """Those of `output_columns` that hold a probability."""

    @abstractmethod
    def output_columns(
        self, probabilities: Floats, predicted: Ints, decided: Ints, *, typed: bool
    ) -> dict[str, Any]:
        """With `typed`, labels keep their Python type; otherwise they are text for a file."""

    def link(self, log_hazards: Floats | None, incidence: Incidence | None) -> Link | None:
        """How a linear model's equation, with any baseline that it has, leads to the risks."""
        return None

    @abstractmethod
    def truth_columns(self, truth: Dataset, *, typed: bool) -> dict[str, Any]: ...

    @abstractmethod
    def assessor(self) -> type[Assessor]: ...

    @classmethod
    @abstractmethod
    def reporter(cls) -> type[Reporter]: ...


class Recalibrator(ABC):
    """Updates a model to a cohort, by a step that follows its `head`, which gave the `scores`."""

    head: FittedStep
    scores: Floats

    @abstractmethod
    def fit(self, rows: Mask, *, has_slope: bool) -> tuple[FittedStep, list[Line]]: ...

    @abstractmethod
    def rule(self, old: Rule, step: FittedStep, scores: Floats, rows: Mask) -> Rule:
        """From the updated `scores` of these rows."""

    def prevalence(self, rows: Mask) -> tuple[float, ...]:
        """What the updated risks assume, if they assume any."""
        return ()


@dataclass(frozen=True)
class Predictors:
    """A study's candidates. For images or a flexible method, `n_parameters` `is_lower_bound`.

    `leading` holds the most important of the table's columns, under their `names`. `levels` are
    the labels of each one's categories. A linear model has its `equation`, with the `columns` that
    it reads.
    """

    n_parameters: int
    is_lower_bound: bool
    leading: Dataset
    names: list[str]
    levels: Sequence[Sequence[str]] = ()
    equation: PrintedModel | None = None
    columns: Mapping[str, Floats] = field(default_factory=dict)


class EventRisks(ABC):
    """Each row's risk of one thing that happens or does not."""

    @abstractmethod
    def truth(self) -> tuple[Mask, Floats]:
        """Whether it happened, and each row's weight, which is 0 where that is not known."""

    @abstractmethod
    def scored(self, risks: Floats) -> Self:
        """The same rows with other risks."""

    @abstractmethod
    def curves(self) -> RiskCurves: ...

    @abstractmethod
    def benefit(self, threshold: float) -> Linearised:
        """The net benefit of treating at this risk or more."""


@dataclass(frozen=True, eq=False)
class Assessor(ABC):
    """The metrics of some predictions. Every kind has an `auroc` among them.

    With a `prevalence`, the classes are weighted to it, as they would come in that clinic.
    """

    outcome: Outcome
    predictions: CVPredictions
    patients: Ints
    seed: int
    prevalence: float | None

    @abstractmethod
    def auroc(self) -> Estimate: ...

    @abstractmethod
    def method_results(self, saved: Self | None = None) -> MethodResults:
        """With its difference from the `saved` method, if it is another."""

    @abstractmethod
    def metrics_of(self, rows: Mask) -> Metrics:
        """The few that are shown for a subgroup or a site."""

    def stratum(self, rows: Mask) -> Stratum | None:
        """What it takes to test or sum up the differences between subgroups or sites."""
        return None

    @abstractmethod
    def compare(self, scores: Floats, rows: Mask) -> dict[str, Any]:
        """The fields of a `Comparison` with an existing score, which these rows have."""

    @abstractmethod
    def against(self, base: Self) -> dict[str, tuple[Estimate, Estimate, Estimate]]:
        """For each measure of an `AddedValue`: its own, the base's, and the paired difference."""

    def event(self, rows: Mask) -> EventRisks | None:
        """None where these rows have no one risk to judge."""
        return None

    @abstractmethod
    def assess_development(self, predictors: Predictors) -> Assessment: ...

    @abstractmethod
    def assess_frozen(self) -> Assessment: ...

    @abstractmethod
    def errors(self) -> tuple[Ints, Ints, Ints]:
        """The worst mistakes first: a repeat and a row for each, and how many repeats made it."""

    @abstractmethod
    def examples(self) -> list[Example]:
        """A few of the surest mistakes, and of the surest right answers."""


@dataclass(frozen=True)
class Reporter[Kind: Assessment](ABC):
    """The kind's own part of the summary and the report.

    Its `template` extends `report.html`. `core` are the metrics that a sentence gives, and
    `loss` is the one that methods are compared by, beside the AUROC. `ranking` are those for which
    0.5 is chance, `ratio` is observed over expected in a subgroup or a site, and `rule` names what
    turns a score into a decision.
    """

    template: ClassVar[str] = "report.html"
    core: ClassVar[tuple[str, ...]]
    loss: ClassVar[str]
    ranking: ClassVar[tuple[str, ...]] = ("auroc",)
    ratio: ClassVar[str] = "oe_ratio"
    rule: ClassVar[str] = "cut-off"

    results: Results[Kind]

    @property
    def at(self) -> str:
        """Words that say when the metrics are taken, where that must be said."""
        return ""

    @property
    def subject(self) -> str:
        """What is predicted, for the title."""
        return f"“{self.results.target}”"

    def rows_of(self, label: str) -> str:
        """The heading of a count of one class's rows."""
        return f"Rows of {label}"

    def patients_with(self, label: str) -> str:
        """The heading of a count of cases that stands beside the metrics."""
        return f"With {label}"

    def direction(self, label: str, *, is_higher: bool) -> str:
        """How a measurement goes with the class `label`."""
        return f"{'higher' if is_higher else 'lower'} with {label!r}"

    def for_the_page(self) -> Self:
        return self

    def by_stratum(self) -> tuple[str, ...]:
        """The metrics in a table of subgroups or sites."""
        return self.core

    @abstractmethod
    def headline(self) -> dict[str, str]:
        """The metrics that lead, each with any words that follow its figure."""

    @abstractmethod
    def verdict(self) -> str: ...

    def doubts_on_ratios(self) -> list[str]:
        """What must be said wherever a linear model's ratios are."""
        return []

    @abstractmethod
    def remarks(self) -> list[str]:
        """The summary's last sentences."""

    @abstractmethod
    def sections(self) -> dict[str, str]:
        """The title of each by its anchor, or an empty one where it has nothing to show."""

    @abstractmethod
    def tables(self, part: Part[Kind]) -> Tables: ...

    @abstractmethod
    def draw(self, gallery: Gallery) -> None: ...

    @abstractmethod
    def methods(self, cite: Callable[..., str]) -> Iterator[str]:
        """Sentences for the methods paragraph. `cite` takes references, and gives their numbers."""


def examples_in_turn(wrong: Ints, right: Ints, y: Ints) -> Iterator[tuple[int, bool]]:
    """The first few rows of each list, from each class in turn, and whether each was wrong."""
    for rows, n in ((wrong, 8), (right, 4)):
        turns = np.eye(y.max() + 1)[y[rows]].cumsum(axis=0)[np.arange(len(rows)), y[rows]]
        for row in rows[np.argsort(turns, kind="stable")][:n].tolist():
            yield row, rows is wrong
