"""A whole study, and the parts that differ by kind of outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self, cast

from tumorlab.errors import Spelling, in_plain_words
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Label
from tumorlab.io.records import INLINE, RecordReader, to_record
from tumorlab.results.comparisons import (
    AddedValue,
    Comparison,
    MethodResults,
    Stratified,
)
from tumorlab.results.counts import (
    Counts,
    CountsAndMetrics,
    Design,
    Metrics,
)
from tumorlab.results.description import Baseline, Shift
from tumorlab.results.model import (
    ModelResults,
    Origin,
    PointsResults,
    Settings,
    UpdateResults,
)
from tumorlab.results.predictors import (
    Drivers,
    Signature,
)
from tumorlab.runtime.tagged import Tagged
from tumorlab.statistics.printed import PrintedModel


@dataclass(frozen=True)
class OutcomeFacts(Tagged):
    """What a cohort's outcome is, before any model. Its `kind` is the outcome's."""

    tag, default_kind = "outcome", "classes"

    def describe(self, results: CohortResults) -> str:
        """The sentences that follow the cohort's size."""
        raise NotImplementedError


@dataclass(frozen=True)
class Assessment(Tagged):
    """The results that only one kind of outcome has."""

    tag, default_kind = "assessment", "classes"


@dataclass(frozen=True, kw_only=True)
class Part[Kind: Assessment](Counts):
    """How a model did on one set of patients: a study's own, or its holdout."""

    methods: dict[str, MethodResults]
    weighted_to_prevalence: float | None
    assessment: Kind = field(default=cast(Any, Assessment()), metadata=INLINE)
    subgroups: Sequence[Stratified] = ()
    compared: Sequence[Comparison] = ()
    added_value: AddedValue | None = None
    sites: Stratified | None = None
    shift: Shift | None = None

    @property
    def saved(self) -> MethodResults:
        return next(iter(self.methods.values()))

    @property
    def metrics(self) -> Metrics:
        """Those of the saved method, which is the first."""
        return self.saved.metrics


@dataclass(frozen=True, kw_only=True)
class HoldoutResults[Kind: Assessment](Part[Kind]):
    entries: list[str]
    n_overlapping: int


@dataclass(frozen=True, kw_only=True)
class CohortResults(Counts):
    """Who was analysed, and what the audit found."""

    n_groups: int | None
    positive: Label | None
    features: list[str]
    findings: list[Finding]
    target: str
    image_columns: list[str]
    patient_column: str | None
    n_rows_read: int
    classes: list[Counts]
    outcome: OutcomeFacts = field(metadata=INLINE)

    def to_dict(self, spell: Spelling = in_plain_words) -> dict[str, Any]:
        """What `results.json` holds. `spell` words the options that the findings name."""
        return to_record(self, lambda message: message.worded(spell))

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """Read what `to_dict` gave, in this release or an earlier one."""
        return RecordReader(is_strict=False).read(cls, record)


@dataclass(frozen=True, kw_only=True)
class Results[Kind: Assessment](Part[Kind], CohortResults):
    """Every figure in the report, under the names that `results.json` has.

    A study has a `validation`, unless it was told to do without. The evaluation of a frozen model
    has its `development` instead.
    """

    saved_method: str
    model: ModelResults
    settings: Settings
    versions: dict[str, str]
    command: str | None = None
    validation: Design | None = None
    development: CountsAndMetrics | None = None
    resamples: int | None = None
    drivers: Drivers | None = None
    importance: Metrics | None = None
    signature: Signature | None = None
    points: PointsResults | None = None
    updated_equation: PrintedModel | None = None
    baseline: Baseline | None = None
    holdout: HoldoutResults[Kind] | None = None
    origin: Origin = field(default_factory=Origin)
    update: UpdateResults | None = None

    @property
    def elsewhere(self) -> Part[Kind] | None:
        """The part that is about patients from outside the model's development."""
        return self if self.development else self.holdout
