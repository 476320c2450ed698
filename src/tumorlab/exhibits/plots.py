"""Kinds of plot that several pages use."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS, GUIDE
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.thresholds import RATES


def draw_roc(
    axes: Axes,
    curves: Mapping[str, Floats | Sequence[float]],
    point: tuple[float, float] | None = None,
) -> None:
    axes.plot([0, 1], [0, 1], color=GUIDE, linestyle=":", linewidth=0.8)
    lines = [axes.plot([0, *RATES], [0, *curve])[0] for curve in curves.values()]
    labels = list(curves)
    if point is not None:
        lines += axes.plot(*point, "o", color="black", markerfacecolor="white")
        labels.append("At the cut-off")
    axes.legend(lines, labels, loc="lower right")
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def draw_lines(
    axes: Axes, x: Sequence[float], lines: Mapping[str, ArrayLike], xlabel: str, ylabel: str
) -> None:
    drawn = [axes.plot(x, values, marker="o", markersize=2.5)[0] for values in lines.values()]
    if len(lines) > 1:
        axes.legend(drawn, list(lines))
    axes.set(xlabel=xlabel, ylabel=ylabel)


def draw_bars(axes: Axes, labels: Sequence[str], values: ArrayLike, xlabel: str) -> None:
    """Horizontal bars, the first at the top."""
    axes.barh(range(len(labels)), values, color=COLOURS[0], linestyle="-")
    axes.set_yticks(range(len(labels)), [shortened(label) for label in labels])
    axes.set(xlabel=xlabel, ylim=(len(labels) - 0.4, -0.6))


def draw_heat_map(
    axes: Axes, values: Floats, rows: Sequence[object], columns: Sequence[object], form: str
) -> None:
    axes.imshow(values, cmap="Blues", aspect="auto")
    for (i, j), value in np.ndenumerate(values):
        colour = "white" if value > values.min() + 0.6 * np.ptp(values) else "black"
        axes.text(j, i, format(value, form), ha="center", va="center", color=colour)
    axes.set_yticks(range(len(rows)), [shortened(str(label)) for label in rows])
    axes.set_xticks(range(len(columns)), [shortened(str(label), 14) for label in columns])


def draw_relationships(axes: Axes, links: Sequence[tuple[str, str, int]]) -> None:
    """Categories on a circle, joined by lines as thick as their rows in common."""
    nodes = sorted({node for a, b, _ in links for node in (a, b)})
    angles = 2 * np.pi * np.arange(len(nodes)) / len(nodes)
    at = dict(zip(nodes, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    limit = max(count for _, _, count in links)
    for a, b, count in links:
        ends, width = np.column_stack([at[a], at[b]]), 0.3 + 7 * count / limit
        axes.plot(*ends, "-", color=COLOURS[0], alpha=0.55, linewidth=width)
    for node, (x, y) in at.items():
        axes.plot(x, y, "o", color="black")
        side = "left" if x > 0 else "right"
        axes.text(1.12 * x, 1.12 * y, shortened(node), ha=side, va="center", size=8)
    axes.set(xlim=(-2.3, 2.3), ylim=(-1.25, 1.25), aspect="equal")
    axes.set_axis_off()
