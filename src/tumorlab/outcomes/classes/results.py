"""The results that only classes have."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import override

from tumorlab.errors import listing
from tumorlab.results import Assessment, CohortResults, Metrics, OutcomeFacts, Part, Results
from tumorlab.statistics.intervals import Estimate


@dataclass(frozen=True)
class ClassFacts(OutcomeFacts, kind="classes"):
    @override
    def describe(self, results: CohortResults) -> str:
        classes = results.classes
        counts = listing((f"{c.n_rows:,} {c.label!r}" for c in classes[::-1]), quote=False)
        return f"{counts}." + f" The positive class is {classes[1].label!r}." * (len(classes) == 2)


@dataclass(frozen=True)
class Calibration:
    """`points` are the mean risks of some groups of rows, and their observed shares."""

    intercept: Estimate
    slope: Estimate
    observed_over_expected: Estimate
    ici: Estimate
    e50: Estimate
    e90: Estimate
    emax: Estimate
    n_knots: int
    curve: dict[str, list[float]]
    points: list[list[float]]
    histogram: dict[str, list[float]]


@dataclass(frozen=True)
class Curves:
    """The first two are read at `RATES`, and the others at the `cutoffs`."""

    roc: list[float]
    precision: list[float]
    cutoffs: list[float]
    sensitivity: list[float]
    specificity: list[float]
    net_benefit: list[float]
    net_benefit_of_all: list[float]


@dataclass(frozen=True)
class OneClass:
    """The positive class, or one of several against the rest, which then has its `metrics`."""

    label: str
    prevalence: float
    average_precision: float
    calibration: Calibration
    curves: Curves
    metrics: Metrics = field(default_factory=dict)


@dataclass(frozen=True)
class AtCutoff:
    cutoff: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: float
    npv: float
    net_benefit: float


@dataclass(frozen=True)
class Update:
    update: str
    intercept: float
    slope: float
    brier: float
    log_loss: float
    observed_over_expected: Estimate
    ici: Estimate


@dataclass(frozen=True)
class Recalibration:
    k: int = field(metadata={"key": "class"})
    updates: list[Update]


@dataclass(frozen=True)
class SampleSize:
    """Riley's criteria for the class that needs most, or for a frozen model the last two fields."""

    is_enough: bool
    for_shrinkage: int = 0
    for_optimism: int = 0
    for_overall_risk: int = 0
    required: int = 0
    events_per_parameter: float = 0
    label: str = ""
    prevalence: float = 0
    r_squared: float = 0
    n_parameters: int = 0
    is_lower_bound: bool | None = None
    n_independent: int = 0
    required_per_class: int = 0
    n_in_smallest_class: int | None = None


@dataclass(frozen=True)
class ClassAssessment(Assessment, kind="classes"):
    """`confusion` and `per_1000` are true class by answer, under `predicted` and `decided`."""

    confusion: dict[str, list[list[float]]]
    per_1000: dict[str, list[list[int]]]
    brier_of_prevalence: float
    by_class: list[OneClass]
    sample_size: SampleSize
    cutoffs: Sequence[AtCutoff] = ()
    recalibration: Sequence[Recalibration] = ()


type ClassPart = Part[ClassAssessment]
type ClassResults = Results[ClassAssessment]
