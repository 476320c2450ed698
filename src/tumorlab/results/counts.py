"""Counts of rows and patients, and how the folds divide them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tumorlab.statistics.intervals import Estimate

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
