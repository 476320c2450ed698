"""The forest plot and the effect curves of a linear model."""

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS, GUIDE, Gallery
from tumorlab.report.printed.nomogram_chart import draw_nomograms
from tumorlab.report.printed.tables import describe_ratios, ratio_cell, uncertainty_of
from tumorlab.results import ModelResults
from tumorlab.statistics.printed import PrintedModel, settings_of
from tumorlab.statistics.ratios import half_widths, ratios_of
from tumorlab.statistics.summaries import Inference

MAX_OUTCOMES, MAX_ROWS, MAX_CURVES, MAX_PANELS = 4, 45, 5, 9
# Inches.
WIDTH, ROW, PANEL = 8.0, 0.21, 2.3
# A ratio beyond a thousand is off the scale.
MAX_LOG = np.log(1000)


def draw_printed(gallery: Gallery, about: ModelResults) -> None:
    if not (model := about.equation):
        return
    for k in range(min(len(model.weights), MAX_OUTCOMES)):
        suffix = f"_{k + 1}" * bool(k)
        _draw_forest(gallery, f"ratios{suffix}", model, about.inference, k)
        _draw_effects(gallery, f"effects{suffix}", model, about.inference, k)
    draw_nomograms(gallery, model)


def _mark_ratios(axis: Axis, low: float, high: float, crowding: float = 1) -> None:
    """Logarithms are plotted, since a log axis is slow and labels itself in mathematics."""
    digits = (1,) if high - low > 5.5 / crowding else (1, 2, 5)
    every = 1 + int((high - low) * crowding / 20)
    ratios = np.outer(10.0 ** (every * np.arange(-12, 13)), digits).ravel()
    if high - low < 2:
        ratios = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*np.exp([low, high])))
    ratios = ratios[(ratios >= np.exp(low)) & (ratios <= np.exp(high))]
    axis.set_ticks(np.log(ratios), [f"{ratio:g}" for ratio in ratios])


def _padded(logs: list[float]) -> tuple[float, float]:
    low, high = np.clip([np.nanmin([0, *logs]), np.nanmax([0, *logs])], -MAX_LOG, MAX_LOG)
    margin = max(0.05 * (high - low), 0.01)
    return low - margin, high + margin


def _draw_forest(
    gallery: Gallery, name: str, model: PrintedModel, inference: Inference | None, k: int
) -> None:
    every = list(ratios_of(model, k, uncertainty_of(inference, k)))
    if not (ratios := every[:MAX_ROWS]):
        return
    caption = describe_ratios(model, inference, k)
    caption += f" The first {MAX_ROWS} of {len(every):,}." * (len(every) > MAX_ROWS)
    labels = [
        f"{shortened(r.name, 26)}: {shortened(r.step, 36)}"
        + f" ({shortened(r.where, 28)})" * bool(r.where)
        for r in ratios
    ]
    left, height = min(0.35 + 0.066 * max(map(len, labels)), 4.6), ROW * len(ratios) + 0.6
    with gallery.plot(name, caption, (WIDTH, height)) as axes:
        axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
        axes.set_position((left / WIDTH, 0.5 / height, 1 - (left + 1.7) / WIDTH, 1 - 0.55 / height))
        low, high = _padded([x for r in ratios for x in (r.log or 0, *(r.limits or ()))])
        axes.axvline(0, color=GUIDE, linestyle=":", linewidth=0.8)
        spans = [(y, *r.limits) for y, r in enumerate(ratios) if r.limits]
        if spans:
            axes.hlines(*np.transpose(spans), color=COLOURS[0], linestyle="-")
        for side, (end, arrow) in enumerate(((low, "<"), (high, ">"))):
            if cut := [y for y, *limits in spans if not low <= limits[side] <= high]:
                axes.scatter([end] * len(cut), cut, 30, COLOURS[0], marker=arrow, clip_on=False)
        faces = ["white" if r.log is None else COLOURS[0] for r in ratios]
        logs = np.clip([r.log or 0 for r in ratios], low, high)
        axes.scatter(
            logs, range(len(ratios)), 22, faces, marker="s", edgecolors=COLOURS[0], zorder=3
        )
        beside = axes.get_yaxis_transform()
        for y, (label, ratio) in enumerate(zip(labels, ratios, strict=True)):
            axes.text(-0.02, y, label, ha="right", va="center", size=8, transform=beside)
            axes.text(1.03, y, ratio_cell(ratio), va="center", size=8, transform=beside)
        _mark_ratios(axes.xaxis, low, high)
        axes.set(xlim=(low, high), ylim=(len(ratios) - 0.4, -0.6), yticks=[])
        axes.set_xlabel(f"{model.link.ratio} (log scale)")
        axes.spines["left"].set_visible(False)


def _draw_effects(
    gallery: Gallery, name: str, model: PrintedModel, inference: Inference | None, k: int
) -> None:
    """Each number against its median. Those that bend or interact come first."""
    shaped = {column for term in model.terms if term.args for column in term.columns}
    numbers = [(view, each) for view, each in model.views() if not each.steps and np.ptp(each.span)]
    numbers.sort(key=lambda pair: pair[1].name not in shaped and pair[1] not in model.quantities)
    if not numbers or not model.is_whole:
        return
    uncertainty, panels = uncertainty_of(inference, k), []
    for view, variable in numbers[:MAX_PANELS]:
        values, curves = np.union1d(variable.across(80), variable.typical), {}
        for fixed, where in settings_of(view.partners([variable.name]), MAX_CURVES):
            design = view.design({variable.name: np.append(variable.typical, values)} | fixed)
            contrasts = design[1:] - design[0]
            half = half_widths(contrasts, uncertainty) if uncertainty else 0 * values
            curves[where] = contrasts @ model.weights[k] + np.outer([0, -1, 1], half)
        panels.append((variable, values, curves))
    low, high = _padded([x for *_, curves in panels for c in curves.values() for x in c.ravel()])
    caption = (
        f"The {model.link.ratio.lower()} of {model.link.subjects[k]} along each number, against "
        f"its median{', with pointwise 95% bands' * bool(uncertainty)}."
    ) + f" The first {MAX_PANELS} of {len(numbers)}." * (len(numbers) > MAX_PANELS)
    n_columns = 4 if len(panels) in (4, 7, 8) else 3
    n_rows, share = -(-len(panels) // n_columns), 0.93 / n_columns
    with gallery.plot(name, caption, (WIDTH, height := PANEL * n_rows)) as first:
        figure = first.figure
        figure.set_layout_engine("none")  # type: ignore[union-attr]
        for i, (variable, values, curves) in enumerate(panels):
            row, column = divmod(i, n_columns)
            bottom = (PANEL * (n_rows - row - 1) + 0.5) / height
            place = 0.085 + share * column, bottom, share - 0.04, (PANEL - 0.6) / height
            axes = figure.add_axes(place) if i else first
            axes.set_position(place)
            axes.axhline(0, color=GUIDE, linestyle=":", linewidth=0.8)
            x = np.log(values) if variable.is_skewed else values
            lines = [axes.plot(x, own[0])[0] for own in curves.values()]
            for line, own in zip(lines, curves.values() if uncertainty else (), strict=False):
                axes.fill_between(x, *own[1:], color=line.get_color(), alpha=0.15, linewidth=0)
            if any(curves):
                axes.legend(lines, [shortened(where, 34) for where in curves], fontsize=7)
            _mark_ratios(axes.yaxis, low, high)
            axes.set(xlabel=shortened(variable.name, 26), xlim=x[[0, -1]], ylim=(low, high))
            axes.set_ylabel(model.link.ratio * (not column))
            axes.tick_params(labelleft=not column)
            axes.xaxis.set_major_locator(MaxNLocator(7 - n_columns, steps=[1, 2, 5, 10]))
            if variable.is_skewed:
                _mark_ratios(axes.xaxis, x[0], x[-1], crowding=1.7)
            if variable.kind == "date":
                marks = variable.across(7)[[1, 5]]
                axes.set_xticks(marks, list(map(variable.spelled, marks)))
