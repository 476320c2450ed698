"""What can be said of a score that is no risk, whatever the outcome: how it ranks, and cut-offs."""

from dataclasses import dataclass

from tumorlab.results import Assessment, Metrics


@dataclass(frozen=True)
class AtValue:
    """`label` is the cut-off as the marker's column has it, and `share` those who reach it."""

    cutoff: float
    label: str
    share: float
    metrics: Metrics


@dataclass(frozen=True)
class MarkerAssessment(Assessment, kind="marker"):
    """`chosen` is the cut-off of the headline."""

    roc: list[float]
    chosen: AtValue
    cutoffs: list[AtValue]
