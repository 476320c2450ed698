"""Who the patients are, and how they differ from those of the development."""

from collections.abc import Sequence
from dataclasses import dataclass

from tumorlab.results.counts import (
    Counts,
)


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
