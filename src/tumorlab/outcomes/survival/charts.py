"""The plots of a time-to-event study."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS, GUIDE, Gallery
from tumorlab.exhibits.plots import draw_roc
from tumorlab.exhibits.rivals import draw_calibrations, draw_decisions, highest_risk, rivals_of
from tumorlab.outcomes.survival.facts import FollowUpFacts
from tumorlab.outcomes.survival.horizons import RISK_GROUPS
from tumorlab.outcomes.survival.results import (
    AtHorizon,
    Band,
    OverTime,
    SurvivalAssessment,
    SurvivalResults,
)
from tumorlab.results import RiskCurves

ROW_HEIGHT = 12
WIDE = (4.6, 3.3)
# Blue, amber and vermilion. A group keeps its colour when another is too small to show.
GROUP_COLOURS = dict(zip(RISK_GROUPS, (COLOURS[0], COLOURS[4], COLOURS[1]), strict=True))


def draw_all(gallery: Gallery, results: SurvivalResults, facts: FollowUpFacts) -> None:
    axis = (
        f"{facts.time_unit.capitalize()} of follow-up"
        if facts.time_unit
        else f"Follow-up, in the unit of “{shortened(facts.time)}”"
    )
    for prefix, part in {"": results, "holdout_": results.holdout}.items():
        if not part:
            continue
        found = part.assessment
        if found.risk_groups:
            _risk_groups(
                gallery, f"{prefix}risk_groups", found, axis, has_competing=bool(facts.n_competing)
            )
        for n, each in enumerate(found.by_horizon, 1):
            if each.calibration.x:
                name, rivals = f"{prefix}calibration_{n}", rivals_of(part) if n == 1 else ({}, "")
                _calibration(gallery, name, each, facts.by(each.name), *rivals)
    found = results.assessment
    for n, each in enumerate(found.by_horizon, 1):
        if each.decisions.cutoffs:
            rivals = rivals_of(results) if n == 1 else ({}, "")
            _benefit(gallery, f"decision_curve_{n}", each, facts.by(each.name), *rivals)
    curves = {
        f"By {facts.by(each.name)} (AUROC {each.metrics['auroc'].value:.3f})": each.roc
        for each in found.by_horizon[: len(COLOURS)]
        if each.metrics["auroc"].is_defined
    }
    for name, method in list(results.methods.items())[1 : len(COLOURS) - len(curves) + 1]:
        if method.roc:
            area, by = method.metrics["auroc"].value, facts.by(found.by_horizon[0].name)
            label = name + f", by {by}" * (len(found.by_horizon) > 1)
            curves[f"{label} (AUROC {area:.3f})"] = list(method.roc)
    if curves:
        with gallery.plot("roc", "Time-dependent ROC curves. The diagonal is chance.") as axes:
            draw_roc(axes, curves)
    if len(found.over_time.auroc.x) > 1:
        _over_time(gallery, found.over_time, axis)


def _band(
    axes: Axes, band: Band, shown: Callable = np.asarray, *, in_steps: bool = False, **style: Any
) -> Line2D:
    [line] = axes.plot(
        band.x, shown(band.value), drawstyle="steps-post" if in_steps else "default", **style
    )
    axes.fill_between(
        band.x,
        shown(band.low),
        shown(band.high),
        facecolor=line.get_color(),
        alpha=0.15,
        linewidth=0,
        step="post" if in_steps else None,
    )
    return line


def _risk_groups(
    gallery: Gallery, name: str, found: SurvivalAssessment, axis: str, *, has_competing: bool
) -> None:
    what = "Cumulative incidence (Aalen-Johansen)" if has_competing else "Kaplan-Meier curves"
    caption = f"{what} by risk group, with 95% bands and the numbers at risk."
    groups = found.risk_groups
    with gallery.plot(name, caption, (5.6, 4.4)) as axes:
        shown = np.asarray if has_competing else lambda risks: 1 - np.asarray(risks)
        lines = [
            _band(axes, group.incidence, shown, in_steps=True, color=GROUP_COLOURS[group.label])
            for group in groups
        ]
        labels = [f"{group.label.capitalize()} risk" for group in groups]
        axes.legend(lines, labels, loc="upper left" if has_competing else "lower left")
        axes.set_xticks(found.ticks)
        axes.set(xlabel=axis, ylabel="Cumulative incidence" if has_competing else "Event-free")
        axes.set(
            xlim=(0, max(group.incidence.x[-1] for group in groups)),
            ylim=(0, None if has_competing else 1.02),
        )
        for row, (group, line) in enumerate(zip(groups, lines, strict=True)):
            below = -44 - ROW_HEIGHT * row
            _write(axes, group.label.capitalize(), 0, (-22, below), line.get_color(), "right")
            for tick, n in zip(found.ticks, group.n_at_risk, strict=True):
                _write(axes, f"{n:,}", tick, (0, below), "black", "center")
        _write(axes, "At risk", 0, (-22, ROW_HEIGHT - 44), "black", "right")


def _write(
    axes: Axes, text: str, x: float, offset: tuple[float, float], colour: object, align: str
) -> None:
    place: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
    axes.annotate(
        text, (x, 0), offset, color=colour, ha=align, size=8, annotation_clip=False, **place
    )


def _calibration(
    gallery: Gallery, name: str, each: AtHorizon, by: str, rivals: dict[str, RiskCurves], note: str
) -> None:
    caption = (
        f"Observed against predicted risk by {by}, smoothed by a spline, with its 95% band. Points "
        f"are groups of equal size, with their intervals.{note}"
    )
    points = each.points
    reached = *each.calibration.x, *each.calibration.value, *points.x, *points.high
    top = min(1, 1.05 * max(*reached, highest_risk(rivals), 1e-3))
    with gallery.plot(name, caption) as axes:
        lines = axes.plot([0, 1], [0, 1], color=GUIDE, linestyle=":", linewidth=0.8)
        lines.append(_band(axes, each.calibration))
        axes.vlines(points.x, points.low, points.high, color="black", linewidth=0.7)
        axes.plot(points.x, points.value, "o", color="black", markersize=3.5)
        lines += draw_calibrations(axes, rivals)
        axes.legend(
            lines, ["Ideal", "The model" if rivals else "Observed", *rivals], loc="upper left"
        )
        axes.locator_params(nbins=6)
        axes.set(
            xlabel=f"Predicted risk by {by}", ylabel="Observed risk", xlim=(0, top), ylim=(0, top)
        )


def _benefit(
    gallery: Gallery, name: str, each: AtHorizon, by: str, rivals: dict[str, RiskCurves], note: str
) -> None:
    caption = (
        f"Decision curve for the event by {by}: true positives per patient, less false ones "
        f"weighted by the threshold's odds.{note}"
    )
    with gallery.plot(name, caption) as axes:
        draw_decisions(axes, each.decisions, rivals)


def _over_time(gallery: Gallery, found: OverTime, axis: str) -> None:
    with gallery.plot("auroc_over_time", "AUROC at each time, with its 95% band.", WIDE) as axes:
        _band(axes, found.auroc)
        axes.axhline(0.5, color=GUIDE, linestyle=":", linewidth=0.8)
        axes.set(xlabel=axis, ylabel="AUROC", xlim=(0, None), ylim=(min(0.45, *found.auroc.low), 1))
    caption = "Brier score at each time, with its 95% band. Lower is better."
    with gallery.plot("brier_over_time", caption, WIDE) as axes:
        lines = [_band(axes, found.brier), *axes.plot(found.brier.x, found.brier_of_average)]
        axes.legend(lines, ["The model", "The same risk for everyone"], loc="lower right")
        axes.set(xlabel=axis, ylabel="Brier score", xlim=(0, None), ylim=(0, None))
