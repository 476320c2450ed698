"""A method beside others: across sites and subgroups, against a score or a base model."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tumorlab.results.counts import (
    Counts,
    CountsAndMetrics,
    Metrics,
    WithinBatches,
)
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.summaries import Interaction, RandomEffects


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
