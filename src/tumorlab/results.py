"""What a study found, as frozen values. `results.json` is one serialisation of them.

A field that has its default value is left out of the file.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, cast

from tumorlab.errors import Spelling, in_plain_words
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Label
from tumorlab.io.records import INLINE, RecordReader, to_record
from tumorlab.runtime.tagged import Tagged
from tumorlab.scoring.decision import Rule
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.points import PointsScore
from tumorlab.statistics.printed import PrintedModel
from tumorlab.statistics.summaries import Inference, Interaction, RandomEffects

type Metrics = dict[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class Counts:
    """Some rows and their patients. Counts by class are withheld where the patients are few."""

    n_rows: int
    n_patients: int
    rows_by_class: Sequence[int] = ()
    patients_by_class: Sequence[int] = ()
    label: str = ""


@dataclass(frozen=True, kw_only=True)
class WithinBatches(Counts):
    """The rows that count, where performance is estimated within the levels of a `column`."""

    column: str


@dataclass(frozen=True, kw_only=True)
class Partition(Counts):
    repeat: int
    fold: int


@dataclass(frozen=True, kw_only=True)
class CountsAndMetrics(Counts):
    metrics: Metrics | None


@dataclass(frozen=True)
class Design:
    """The cross-validation. `widening` multiplies every standard error."""

    repeats: int
    folds: int
    inner_folds: int
    widening: float
    resamples: int
    partitions: list[Partition]


@dataclass(frozen=True)
class MethodResults:
    """`difference` is this method's figures minus the saved one's."""

    metrics: Metrics = field(default_factory=dict)
    textbook_intervals: Metrics | None = None
    per_patient: Metrics | None = None
    pooled: Metrics | None = None
    within: WithinBatches | None = None
    difference: Metrics | None = None
    roc: Sequence[float] = ()
    selection: dict[str, float] | None = None
    selection_overlap: float | None = None
    summary: str = ""
    by_horizon: dict[str, Metrics] | None = None


@dataclass(frozen=True)
class LeftOut:
    levels: list[CountsAndMetrics]
    pooled: CountsAndMetrics | None
    summary: dict[str, RandomEffects] = field(default_factory=dict)


@dataclass(frozen=True)
class Stratified:
    """Results by subgroup or by site. `left_out` has each site's when it is not fitted on."""

    column: str
    levels: list[CountsAndMetrics]
    left_out: LeftOut | None = None
    summary: dict[str, RandomEffects] = field(default_factory=dict)
    interaction: dict[str, Interaction] = field(default_factory=dict)
    is_asked: bool = False


@dataclass(frozen=True)
class RiskCurves:
    """What was `observed` at each of some `risks`, and net benefit at each of some `cutoffs`."""

    risks: list[float]
    observed: list[float]
    cutoffs: list[float]
    net_benefit: list[float]
    net_benefit_of_all: list[float]


@dataclass(frozen=True, kw_only=True)
class Comparison(Counts):
    """The AUROCs and ROC curves of the model and of an existing score.

    Unless the score `is_risk`, its `score_curves` are of a risk that was fitted to it. The
    `model_curves` are on the same rows, where more than a few lack the score.
    """

    column: str
    is_reversed: bool
    model: Estimate
    score: Estimate
    difference: Estimate
    curves: dict[str, list[float]]
    is_risk: bool | None = None
    score_curves: RiskCurves | None = None
    model_curves: RiskCurves | None = None


@dataclass(frozen=True)
class Benefit:
    """Net benefit per patient. The threshold that `is_main` is the cut-off, or the overall risk."""

    threshold: float
    model: float
    base: float
    difference: Estimate
    is_main: bool = False


@dataclass(frozen=True, kw_only=True)
class AddedValue:
    """Each `Estimate` is the `model`'s figure minus that of the `base` model.

    Where some rows lack a base column, the figures are for the `n_complete_rows`. With competing
    risks, `lr_p` is for the event's own hazard.
    """

    base_columns: list[str]
    added_columns: list[str]
    lr_p: float | None
    lr_statistic: float | None = None
    lr_df: int | None = None
    test: str = ""
    auroc: Estimate
    log_loss: Estimate
    brier: Estimate
    c_index: Estimate | None = None
    model: Metrics
    base: Metrics
    net_benefit: Sequence[Benefit] = ()
    base_curves: RiskCurves | None = None
    n_complete_rows: int | None = None
    lr_p_competing: float | None = None


@dataclass(frozen=True)
class Without:
    column: str
    auroc: Estimate


@dataclass(frozen=True)
class Drivers:
    """The columns that carry the model, and its AUROC `without` one that dominates."""

    shares: dict[str, float]
    without: Without | None = None


@dataclass(frozen=True)
class Marker:
    """A leading measurement: whether it is higher with `label`, and in how many folds it led.

    `p` is corrected for the number of measurements.
    """

    name: str
    label: str
    is_higher: bool
    n_chosen: int
    p: float


@dataclass(frozen=True)
class SignatureSize:
    n_predictors: int
    auroc: Estimate


@dataclass(frozen=True)
class HeatMap:
    """`values` are `names` by columns, standardised. `sizes` count each class's columns."""

    names: list[str]
    sizes: dict[str, int]
    values: list[list[float]]


@dataclass(frozen=True)
class Cloud:
    label: str
    n_patients: int
    centre: list[float]
    covariance: list[list[float]]


@dataclass(frozen=True)
class Components:
    """The first two's `shares` of the variance, and where the classes and batches lie."""

    shares: list[float]
    clouds: dict[str, list[Cloud]]


@dataclass(frozen=True)
class Signature:
    """Of a wide table's measurements. Each of `n_fits` folds names its first `n_leading`."""

    n_measured: int
    n_used: int
    n_leading: int
    markers: list[Marker]
    is_shuffled_whole: bool
    n_fits: int = 0
    overlap: float | None = None
    sizes: Sequence[SignatureSize] = ()
    heat_map: HeatMap | None = None
    components: Components | None = None

    def relabelled(self, labels: dict[str, str]) -> Signature:
        markers = [replace(each, label=labels[each.label]) for each in self.markers]
        if not (heat_map := self.heat_map):
            return replace(self, markers=markers)
        sizes = {labels[label]: size for label, size in heat_map.sizes.items()}
        return replace(self, markers=markers, heat_map=replace(heat_map, sizes=sizes))


@dataclass(frozen=True)
class PredictorSummary:
    """For each stratum: its `quartiles`, or for each level its rows and those with a value."""

    name: str
    n_measurements: int | None = None
    levels: dict[str, list[list[int]]] | None = None
    kind: str = ""
    unit: str | None = None
    quartiles: list[list[float] | None] | None = None


@dataclass(frozen=True)
class Description:
    strata: list[Counts]
    predictors: list[PredictorSummary]


@dataclass(frozen=True)
class Baseline:
    n_predictors: int
    n_columns: int
    by_outcome: Description
    by_source: Description | None
    missing: dict[str, int]
    n_incomplete_rows: int


@dataclass(frozen=True)
class ColumnShift:
    """`difference` is standardised. Each pair is for the development data, then for these."""

    name: str
    missing: list[float]
    difference: float | None
    level: str = ""
    shares: Sequence[float] = ()
    means: Sequence[float] = ()
    deviations: Sequence[float] = ()
    outside_range: float | None = None


@dataclass(frozen=True)
class Shift:
    columns: list[ColumnShift]
    rows_by_class: list[list[int]]
    n_rows_in_common: int | None


@dataclass(frozen=True)
class Coefficient:
    """`ratio` is of odds or of hazards, and `low` and `high` are its 95% limits.

    A fit that cannot support an error has None. Where there are several linear predictors,
    `outcome` names this one's class or cause.
    """

    term: str
    estimate: float
    se: float | None
    ratio: float | None
    low: float | None
    high: float | None
    p: float | None
    outcome: str = ""


@dataclass(frozen=True)
class PointsResults:
    """`risks` has a row for each usual total. `difference` is the score's less the model's."""

    score: PointsScore
    risks: list[list[float]]
    metrics: Metrics
    difference: Metrics


@dataclass(frozen=True)
class ModelResults:
    """`choices` says what each member settled on. Only a linear model has `coefficients`."""

    rule: Rule = field(metadata=INLINE)
    prevalence: list[float]
    holds_training_rows: bool
    image_blocks: dict[str, int]
    image_columns: list[str]
    outline: str | None
    encoder: str | None
    choices: dict[str, dict[str, Any]] = field(default_factory=dict)
    is_storable: bool = True
    coefficients: Sequence[Coefficient] = ()
    inference: Inference | None = None
    equation: PrintedModel | None = None


@dataclass(frozen=True)
class Line:
    """From an old score to a new one: that `of` a class, or of a cause at a `time`."""

    of: str
    intercept: float
    slope: float
    time: float | None = None


@dataclass(frozen=True, kw_only=True)
class Update(CountsAndMetrics):
    """A recalibration to these patients. Its `metrics` are cross-validated among them."""

    kind: str
    folds: int
    lines: list[Line]


@dataclass(frozen=True, kw_only=True)
class UpdateResults(Update):
    """With the updated model's `rule` and `prevalence`, and the calibration `before` it."""

    rule: Rule
    prevalence: tuple[float, ...]
    before: Metrics
    coefficients: Sequence[Coefficient] = ()


@dataclass(frozen=True)
class Origin:
    """Where a model's numbers came from. `name` is an equation's source, or a score's column.

    A score `is_reversed` where its low values mean the outcome. `development` is who the model was
    fitted on before any `updates`.
    """

    kind: Literal["trained", "equation", "risk", "percent", "marker"] = "trained"
    name: str = ""
    is_reversed: bool = False
    development: Counts | None = None
    updates: tuple[Update, ...] = ()

    @property
    def is_trained(self) -> bool:
        """Otherwise nothing is known of the patients that it was developed on."""
        return self.kind == "trained"

    @property
    def is_score(self) -> bool:
        return self.kind not in ("trained", "equation")


@dataclass(frozen=True)
class Settings:
    """The options that shaped the study. Only the first two apply to a frozen model."""

    seed: int
    prevalence: float | None
    effort: str | None
    set: dict[str, Any] | None
    max_features: int | None
    drop: Sequence[str] | None
    holdout: Sequence[str] | None
    sensitivity: float | None
    cutoff: float | None
    miss_rate: float | None
    is_miss_rate_given: bool | None
    predictors: Sequence[str] | None = None
    formula: str | None = None
    base: Sequence[str] | None = None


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
    origin: Origin = Origin()
    update: UpdateResults | None = None

    @property
    def elsewhere(self) -> Part[Kind] | None:
        """The part that is about patients from outside the model's development."""
        return self if self.development else self.holdout


@dataclass(frozen=True)
class Example:
    """A row to show, with its risk of the class `towards`. It names a patient, and is not saved."""

    row: int
    truth: str
    towards: int
    risk: float
    is_wrong: bool


@dataclass(frozen=True)
class Samples:
    """A `Signature`'s pictures with every sample in them. It holds patients, and is not saved."""

    heat_map: HeatMap
    shares: list[float]
    points: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class ExplainedImage:
    """`effects` are what each cell of a square grid adds to the log odds of the class `label`."""

    example: Example
    name: str
    label: str
    pixels: Any
    effects: list[float]
