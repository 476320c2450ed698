"""The results that only time to event has. A risk is a cumulative incidence."""

from dataclasses import dataclass

from tumorlab.results import Assessment, Metrics, Part, Results
from tumorlab.statistics.intervals import Estimate


@dataclass(frozen=True)
class Band:
    """A curve with its 95% band."""

    x: list[float]
    value: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class DecisionCurve:
    cutoffs: list[float]
    net_benefit: list[float]
    net_benefit_of_all: list[float]


@dataclass(frozen=True)
class AtHorizon:
    """`calibration` is observed against predicted risk, smoothed, and `points` the same in groups.

    The counts are of rows: those with the event by then, and those still followed without one.
    """

    name: str
    time: float
    metrics: Metrics
    n_events: int
    n_at_risk: int
    observed: Estimate
    expected: float
    ici: Estimate
    roc: list[float]
    calibration: Band
    points: Band
    decisions: DecisionCurve


@dataclass(frozen=True)
class OverTime:
    """At each time that these patients support. `brier_of_average` gives everyone the same risk."""

    auroc: Band
    brier: Band
    brier_of_average: list[float]


@dataclass(frozen=True)
class RiskGroup:
    """`incidence` is read at evenly spaced times, so that it shows no patient's own.

    `n_at_risk` is at the assessment's `ticks`, and `observed` and `expected` at each horizon.
    """

    label: str
    n_rows: int
    n_events: int
    incidence: Band
    n_at_risk: list[int]
    observed: list[Estimate]
    expected: list[float]


@dataclass(frozen=True)
class HazardTest:
    """Whether a term's hazard ratio changes with time. A positive `trend` means that it rises.

    For a category of two levels, `contrast` says which is set against which.
    """

    term: str
    chi_square: float
    df: int
    p: float
    trend: float | None
    contrast: str = ""


@dataclass(frozen=True)
class EventSampleSize:
    """Riley's criteria, in patients. A frozen model is judged by `required_events` alone."""

    is_enough: bool
    n_events: int
    required_events: int
    for_shrinkage: int = 0
    for_optimism: int = 0
    for_overall_risk: int = 0
    required: int = 0
    r_squared: float = 0
    n_parameters: int = 0
    is_lower_bound: bool | None = None
    n_independent: int = 0


@dataclass(frozen=True)
class SurvivalAssessment(Assessment, kind="time to event"):
    """The first of the `proportional_hazards` is the model's own score, and the rest predictors."""

    by_horizon: list[AtHorizon]
    over_time: OverTime
    ticks: list[float]
    risk_groups: list[RiskGroup]
    proportional_hazards: list[HazardTest]
    sample_size: EventSampleSize


type SurvivalPart = Part[SurvivalAssessment]
type SurvivalResults = Results[SurvivalAssessment]
