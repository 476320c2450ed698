"""The model itself: its coefficients, its origin, its settings and any update."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tumorlab.io.records import INLINE
from tumorlab.results.counts import (
    Counts,
    CountsAndMetrics,
    Metrics,
)
from tumorlab.scoring.decision import Rule
from tumorlab.statistics.points import PointsScore
from tumorlab.statistics.printed import PrintedModel
from tumorlab.statistics.summaries import Inference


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
