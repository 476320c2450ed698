"""The base model and existing scores, which are drawn beside a model."""

from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS
from tumorlab.results import Comparison, Part, RiskCurves

# The first two colours are the model's, and that of treating everyone.
STYLES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes}
    for colour, dashes in zip(COLOURS[2:6], ("-.", (0, (5, 1)), (0, (1, 1)), "-"), strict=True)
]


def rivals_of(part: Part) -> tuple[dict[str, RiskCurves], str]:
    """Those that score nearly all rows, and a note for the caption. Others have their own plots."""
    found, note = {}, ""
    if part.added_value and part.added_value.base_curves:
        found["Base model"] = part.added_value.base_curves
    for each in part.compared:
        if each.score_curves and not each.model_curves:
            found[f"“{shortened(each.column, 26)}”"] = each.score_curves
            note += describe_risk(each)
    return found, note


def describe_risk(each: Comparison) -> str:
    if each.is_risk:
        return f" “{each.column}” is taken as a risk, just as it is."
    return (
        f" “{each.column}” was turned into a risk by a regression on it alone, fitted out of fold "
        "in these patients."
    )


def draw_calibrations(axes: Axes, rivals: dict[str, RiskCurves]) -> list[Line2D]:
    pairs = zip(rivals.values(), cycle(STYLES))
    return [axes.plot(each.risks, each.observed, **style)[0] for each, style in pairs]


def draw_decisions(axes: Axes, own: Any, rivals: dict[str, RiskCurves]) -> None:
    """`own` has the model's `cutoffs`, `net_benefit` and `net_benefit_of_all`."""
    lines = axes.plot(own.cutoffs, own.net_benefit)
    for each, style in zip(rivals.values(), cycle(STYLES)):
        lines += axes.plot(each.cutoffs, each.net_benefit, **style)
    lines += axes.plot(own.cutoffs, own.net_benefit_of_all)
    lines.append(axes.axhline(0, color="black", linestyle=":", linewidth=1))
    labels = ["The model", *map(shortened, rivals), "Treat all", "Treat none"]
    axes.legend(lines, labels, loc="best", frameon=True, edgecolor="none")
    axes.locator_params(nbins=6)
    top = max(own.net_benefit_of_all[0], 1e-4)
    axes.set(xlabel="Threshold risk", ylabel="Net benefit")
    axes.set(xlim=(0, own.cutoffs[-1]), ylim=(-0.15 * top, 1.1 * top))


def highest_risk(rivals: dict[str, RiskCurves]) -> float:
    return max((x for each in rivals.values() for x in (*each.risks, *each.observed)), default=0)
