"""Figures as text for the reader, which keep their numbers for a CSV file."""

from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

from tumorlab.statistics.intervals import Estimate

METRIC_NAMES = {
    "auroc": "AUROC",
    "c_index": "Uno's C",
    "harrell_c": "Harrell's C",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
    "f1": "F1 score",
    "mcc": "Matthews correlation",
    "kappa": "Cohen's kappa",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "ipa": "Scaled Brier (IPA)",
    "oe_ratio": "Observed / expected",
    "calibration_slope": "Calibration slope",
    "net_benefit": "Net benefit",
    "referred": "Referred as unclear",
    "missed": "Missed despite referral",
    "accuracy_of_decided": "Accuracy where not referred",
}
PERCENTAGES = (
    *("sensitivity", "specificity", "accuracy", "ppv", "npv"),
    *("referred", "missed", "accuracy_of_decided"),
)
ERRORS = ("log_loss", "brier", "ici", "e50", "e90", "emax")
TWO_PLACES = (
    "lr_positive",
    "lr_negative",
    "intercept",
    "slope",
    "observed_over_expected",
    "oe_ratio",
    "calibration_slope",
)
MAX_EXTRA_PLACES = 3


class Cell(str):
    """`parts` are what a CSV file holds in its place: the value under "", and any others."""

    __slots__ = ("parts",)
    parts: Mapping[str, float | str | None]

    def __new__(cls, text: str, value: float | str | None, **others: float | str | None) -> Self:
        cell = super().__new__(cls, text)
        cell.parts = {"": value} | others
        return cell


def shown(value: float, form: str) -> Cell:
    return Cell(format(value, form), value)


def with_interval(estimate: Estimate, metric: str, *, signed: bool = False) -> Cell:
    """With more places than usual where rounding would put the value on a limit."""
    value, low, high = numbers = [x if np.isfinite(x) else None for x in estimate.numbers.tolist()]
    if value is None:
        return Cell("not defined", None, low=None, high=None)
    places, kind = (1, "%") if metric in PERCENTAGES else (2 if metric in TWO_PLACES else 3, "f")
    if metric == "importance" or (metric in ERRORS and abs(value) < 0.05):
        places = 4
    for n in range(places, places + MAX_EXTRA_PLACES + 1):
        texts = ["∞" if x is None else format(x, f"{'+' * signed}z.{n}{kind}") for x in numbers]
        if len(set(texts)) == len({x and round(x, 9) for x in numbers}):
            break
    return Cell("{} ({} to {})".format(*texts), value, low=low, high=high)


def percent(share: float) -> Cell:
    """To one place, or as many as keep a small share from reading as none, or a large as all."""
    nearest = min(share, 1 - share)
    places = int(np.ceil(-np.log10(nearest))) - 1 if 1e-9 < nearest < 0.01 else 1
    return Cell(f"{100 * share:.{places}f}".removesuffix("0" * (places > 1)) + "%", share)


def number(value: float) -> Cell:
    """Three significant digits, or all those before the point."""
    if value and not 1e-4 <= abs(value) < 1e12:
        return shown(value, ".3g")
    if abs(value) >= 100:
        return shown(value, ",.0f")
    return Cell(np.format_float_positional(value, 3, fractional=False, trim="-"), value)


def per_1000(gain: Estimate) -> Cell:
    value, low, high = (1000 * gain.numbers).tolist()
    return Cell(f"{value:+z.1f} ({low:+z.1f} to {high:+z.1f})", value, low=low, high=high)


def p_value(p: float) -> Cell:
    return shown(p, ".3f") if p >= 0.001 else Cell("< 0.001", p)


def describe_p(p: float) -> str:
    return f"p {'= ' * (p >= 0.001)}{p_value(p)}"


def count(value: float) -> Cell:
    """A mean over repeats need not be whole."""
    return Cell(f"{value:,.1f}".removesuffix(".0"), value)


def count_of(part: float, whole: float) -> Cell:
    if not whole:
        return Cell("–", None)
    return Cell(f"{count(part)} ({part / whole:.1%})", part, share=part / whole)


def intervals(metrics: Mapping[str, Estimate], names: Iterable[str]) -> list[str]:
    return [with_interval(metrics[name], name) for name in names]


def shortened(label: str, limit: int = 30) -> str:
    return label if len(label) <= limit else label[: limit - 1] + "…"


def in_a_sentence(metric: str) -> str:
    name = METRIC_NAMES[metric]
    return name.lower() if name[1:].islower() and metric != "brier" else name
