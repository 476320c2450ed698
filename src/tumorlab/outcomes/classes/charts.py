"""The plots of a study of classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tumorlab.exhibits.cells import (
    percent,
    shortened,
)
from tumorlab.exhibits.figures import COLOURS, GUIDE, Gallery
from tumorlab.exhibits.phrases import (
    within,
)
from tumorlab.exhibits.plots import draw_roc
from tumorlab.exhibits.rivals import draw_calibrations, draw_decisions, highest_risk, rivals_of
from tumorlab.outcomes.classes.results import ClassPart, ClassResults, Curves, OneClass
from tumorlab.statistics.thresholds import RATES

MAX_CURVES = len(COLOURS)
TICKS = MaxNLocator(5, steps=[1, 2, 5, 10])
WHOLE = (-0.02, 1.02)


def draw_all(gallery: Gallery, results: ClassResults) -> None:
    # Patients of one class have no curve.
    if results.assessment.by_class:
        _roc(gallery, "roc", results)
        _precision(gallery, results)
        _calibration(gallery, "calibration", results)
        _benefit(gallery, results)
        if results.model.rule.cutoff is not None:
            _cutoffs(gallery, results.assessment.by_class[0].curves, results.model.rule.cutoff)
    if (holdout := results.holdout) and holdout.assessment.by_class:
        _roc(gallery, "holdout_roc", holdout)
        _calibration(gallery, "holdout_calibration", holdout)


def _shown(part: ClassPart) -> tuple[list[OneClass], str]:
    """The classes that get a curve, and a note for the caption."""
    entries = part.assessment.by_class
    if len(entries) == 1:
        return entries, ""
    commonest = sorted(entries, key=lambda entry: -entry.prevalence)[:MAX_CURVES]
    note = " Each class is set against the rest."
    note += f" The {MAX_CURVES} commonest are shown." * (len(entries) > MAX_CURVES)
    return [entry for entry in entries if entry in commonest], note


def _at_prevalence(part: ClassPart) -> str:
    prevalence = part.weighted_to_prevalence
    return (
        f" The classes are weighted to a prevalence of {percent(prevalence)}." if prevalence else ""
    )


def _legend(axes: Axes, lines: list, labels: list[str], place: Any) -> None:
    axes.legend(
        lines, [shortened(label) for label in labels], loc=place, frameon=True, edgecolor="none"
    )


def _roc(gallery: Gallery, name: str, part: ClassPart) -> None:
    entries, note = _shown(part)
    metrics, point = part.metrics, None
    curves: dict[str, Sequence[float]] = {}
    for entry in entries:
        area = (entry.metrics or metrics)["auroc"].value
        label = shortened(entry.label, 20) if note else next(iter(part.methods))
        curves[f"{label} (AUROC {area:.3f})"] = entry.curves.roc
    for method, each in list(part.methods.items())[1:MAX_CURVES] if not note else []:
        curves[f"{method} (AUROC {each.metrics['auroc'].value:.3f})"] = each.roc
    if not note:
        point = 1 - metrics["specificity"].value, metrics["sensitivity"].value
    caption = f"ROC curve{within(part)}. The diagonal is chance.{note}"
    if point and within(part):
        caption += " One cut-off serves every level, so its point may lie below the curve."
    with gallery.plot(name, caption) as axes:
        draw_roc(axes, curves, point)


def _precision(gallery: Gallery, part: ClassPart) -> None:
    entries, note = _shown(part)
    caption = (
        f"Precision-recall curve, with its average precision (AP). A level line is chance.{note}"
    )
    with gallery.plot("precision_recall", caption + _at_prevalence(part)) as axes:
        lines = [axes.plot(RATES[1:], entry.curves.precision)[0] for entry in entries]
        for line, entry in zip(lines, entries, strict=True):
            axes.axhline(entry.prevalence, color=line.get_color(), linestyle=":", linewidth=0.8)
        labels = [f"{shortened(e.label, 18)} (AP {e.average_precision:.3f})" for e in entries]
        _legend(axes, lines, labels, "best")
        top = min(1, 1.2 * max(max(e.curves.precision[4:]) for e in entries))
        axes.set(xlabel="Sensitivity (recall)", ylabel="Positive predictive value (precision)")
        axes.set(xlim=WHOLE, ylim=np.multiply(WHOLE, top))


def _calibration(gallery: Gallery, name: str, part: ClassPart) -> None:
    entries, note = _shown(part)
    caption = "Observed against predicted risk, smoothed by a spline, with its 95% band." + (
        note or " Points are groups of equal weight, and the bars show where the risks lie."
    )
    rivals, about = rivals_of(part)
    with gallery.plot(name, caption + _at_prevalence(part) + about) as axes:
        measures = [entry.calibration for entry in entries]
        right = max(highest_risk(rivals), *(each.histogram["edges"][-1] for each in measures))
        top = min(1, max(right, *(1.1 * max(each.points[1]) for each in measures)))
        lines = axes.plot([0, 1], [0, 1], color=GUIDE, linestyle=":", linewidth=0.8)
        for each in measures:
            curve = each.curve
            lines += axes.plot(curve["risks"], curve["observed"])
            band: dict[str, Any] = {
                "facecolor": lines[-1].get_color(),
                "alpha": 0.15,
                "linewidth": 0,
            }
            axes.fill_between(curve["risks"], curve["low"], curve["high"], **band)
        if not note:
            axes.plot(*measures[0].points, "o", color="black", markersize=3.5)
            edges, shares = measures[0].histogram.values()
            heights = top * (0.11 * np.divide(shares, max(shares)) - 0.14)
            axes.stairs(heights, edges, baseline=-0.14 * top, fill=True, color=GUIDE, linewidth=0)
        lines += draw_calibrations(axes, rivals)
        own = [e.label if note else "The model" if rivals else "Observed" for e in entries]
        _legend(axes, lines, ["Ideal", *own, *rivals], "upper left")
        axes.set_xticks(TICKS.tick_values(0, right))
        axes.set_yticks(TICKS.tick_values(0, top))
        axes.set(xlabel="Predicted risk", ylabel="Observed share")
        axes.set(
            xlim=np.multiply(WHOLE, right), ylim=((-0.02 if note else -0.14) * top, 1.02 * top)
        )


def _benefit(gallery: Gallery, part: ClassPart) -> None:
    entries, note = _shown(part)
    caption = (
        "Decision curve: true positives per patient, less false ones weighted by the "
        "threshold's odds."
    )
    caption += note + " Thin lines treat everyone." * bool(note)
    rivals, about = rivals_of(part)
    with gallery.plot("decision_curve", caption + _at_prevalence(part) + about) as axes:
        curves = [entry.curves for entry in entries]
        if not note:
            draw_decisions(axes, curves[0], rivals)
            return
        lines = [axes.plot(c.cutoffs, c.net_benefit)[0] for c in curves]
        labels = [entry.label for entry in entries]
        for line, c in zip(lines, curves, strict=True):
            axes.plot(c.cutoffs, c.net_benefit_of_all, "--", color=line.get_color(), linewidth=0.6)
        lines.append(axes.axhline(0, color="black", linestyle=":", linewidth=1))
        _legend(axes, lines, [*labels, "Treat none"], "best")
        top = max(entry.prevalence for entry in entries)
        axes.set(xlabel="Threshold risk", ylabel="Net benefit")
        axes.set(xlim=(0, max(c.cutoffs[-1] for c in curves)), ylim=(-0.15 * top, 1.1 * top))


def _cutoffs(gallery: Gallery, curves: Curves, cutoff: float) -> None:
    with gallery.plot("cutoffs", "Sensitivity and specificity at each cut-off.") as axes:
        lines = [
            axes.plot(curves.cutoffs, getattr(curves, m))[0] for m in ("sensitivity", "specificity")
        ]
        lines.append(axes.axvline(cutoff, color="black", linestyle=":", linewidth=1))
        _legend(axes, lines, ["Sensitivity", "Specificity", "The model's cut-off"], "best")
        axes.set(xlabel="Cut-off", ylabel="Share", ylim=WHOLE)
        axes.set_xlim(left=0)
