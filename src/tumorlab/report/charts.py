"""The report's plots. A `part` is a whole study's results, or its holdout's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tumorlab.report.cells import percent
from tumorlab.report.figures import COLOURS, GUIDE, Gallery
from tumorlab.report.plots import draw_roc, shortened
from tumorlab.report.wording import Results, saved_metrics, within
from tumorlab.validation.results import RATES

MAX_CURVES = len(COLOURS)
MAX_BARS = 15
MAX_STRATA = 40
TICKS = MaxNLocator(5, steps=[1, 2, 5, 10])
WHOLE = (-0.02, 1.02)


def draw_all(gallery: Gallery, results: Results) -> None:
    # Patients of one class have no curve.
    if results["by_class"]:
        _roc(gallery, "roc", results)
        _precision(gallery, results)
        _calibration(gallery, "calibration", results)
        _benefit(gallery, results)
        if results["model"]["cutoff"] is not None:
            _cutoffs(gallery, results)
    if (holdout := results.get("holdout")) and holdout["by_class"]:
        _roc(gallery, "holdout_roc", holdout)
        _calibration(gallery, "holdout_calibration", holdout)
    for n, each in enumerate(results["compared"], 1):
        with gallery.plot(
            f"compared_{n}", f"ROC curves on the rows that have “{each['column']}”."
        ) as axes:
            names = "The model", shortened(each["column"]) + " "
            draw_roc(axes, dict(zip(names, each["curves"].values(), strict=True)))
    if importance := dict(list(results.get("importance", {}).items())[:MAX_BARS]):
        caption = (
            "The rise in log loss on unseen patients when a predictor is shuffled, with 95% "
            "intervals."
        )
        _forest(gallery, "importance", caption, importance, "Rise in log loss", 0)
    strata = {
        f"{shortened(s['column'], 14)}: {level['label']}": level
        for s in results["subgroups"]
        for level in s["levels"]
    }
    _aurocs(gallery, "subgroups", "AUROC by subgroup", strata, results)
    if sites := results.get("sites"):
        caption = "AUROC by site" + ", when the site is left out of fitting" * ("left_out" in sites)
        levels = {level["label"]: level for level in sites.get("left_out", sites)["levels"]}
        _aurocs(gallery, "sites", caption, levels, results)


def _shown(part: Results) -> tuple[list[Results], str]:
    """The classes that get a curve, and a note for the caption."""
    entries = part["by_class"]
    if len(entries) == 1:
        return entries, ""
    commonest = sorted(entries, key=lambda entry: -entry["prevalence"])[:MAX_CURVES]
    note = " Each class is set against the rest."
    note += f" The {MAX_CURVES} commonest are shown." * (len(entries) > MAX_CURVES)
    return [entry for entry in entries if entry in commonest], note


def _at_prevalence(part: Results) -> str:
    prevalence = part["weighted_to_prevalence"]
    return (
        f" The classes are weighted to a prevalence of {percent(prevalence)}." if prevalence else ""
    )


def _legend(axes: Axes, lines: list, labels: list[str], place: Any) -> None:
    axes.legend(
        lines, [shortened(label) for label in labels], loc=place, frameon=True, edgecolor="none"
    )


def _roc(gallery: Gallery, name: str, part: Results) -> None:
    entries, note = _shown(part)
    metrics, curves, point = saved_metrics(part), {}, None
    for entry in entries:
        area = entry.get("metrics", metrics)["auroc"]["value"]
        label = shortened(entry["label"], 20) if note else next(iter(part["methods"]))
        curves[f"{label} (AUROC {area:.3f})"] = entry["curves"]["roc"]
    for method, each in list(part["methods"].items())[1:MAX_CURVES] if not note else []:
        curves[f"{method} (AUROC {each['metrics']['auroc']['value']:.3f})"] = each["roc"]
    if not note:
        point = 1 - metrics["specificity"]["value"], metrics["sensitivity"]["value"]
    caption = f"ROC curve{within(part)}. The diagonal is chance.{note}"
    if point and within(part):
        caption += " One cut-off serves every level, so its point may lie below the curve."
    with gallery.plot(name, caption) as axes:
        draw_roc(axes, curves, point)


def _precision(gallery: Gallery, part: Results) -> None:
    entries, note = _shown(part)
    caption = (
        f"Precision-recall curve, with its average precision (AP). A level line is chance.{note}"
    )
    with gallery.plot("precision_recall", caption + _at_prevalence(part)) as axes:
        lines = [axes.plot(RATES[1:], entry["curves"]["precision"])[0] for entry in entries]
        for line, entry in zip(lines, entries, strict=True):
            axes.axhline(entry["prevalence"], color=line.get_color(), linestyle=":", linewidth=0.8)
        labels = [f"{shortened(e['label'], 18)} (AP {e['average_precision']:.3f})" for e in entries]
        _legend(axes, lines, labels, "best")
        top = min(1, 1.2 * max(max(e["curves"]["precision"][4:]) for e in entries))
        axes.set(xlabel="Sensitivity (recall)", ylabel="Positive predictive value (precision)")
        axes.set(xlim=WHOLE, ylim=np.multiply(WHOLE, top))


def _calibration(gallery: Gallery, name: str, part: Results) -> None:
    entries, note = _shown(part)
    caption = "Observed against predicted risk, smoothed by a spline, with its 95% band." + (
        note or " Points are groups of equal weight, and the bars show where the risks lie."
    )
    with gallery.plot(name, caption + _at_prevalence(part)) as axes:
        measures = [entry["calibration"] for entry in entries]
        right = max(each["histogram"]["edges"][-1] for each in measures)
        top = min(1, max(right, *(1.1 * max(each["points"][1]) for each in measures)))
        lines = axes.plot([0, 1], [0, 1], color=GUIDE, linestyle=":", linewidth=0.8)
        for each in measures:
            curve = each["curve"]
            lines += axes.plot(curve["risks"], curve["observed"])
            band: Results = {"facecolor": lines[-1].get_color(), "alpha": 0.15, "linewidth": 0}
            axes.fill_between(curve["risks"], curve["low"], curve["high"], **band)
        if not note:
            axes.plot(*measures[0]["points"], "o", color="black", markersize=3.5)
            edges, shares = measures[0]["histogram"].values()
            heights = top * (0.11 * np.divide(shares, max(shares)) - 0.14)
            axes.stairs(heights, edges, baseline=-0.14 * top, fill=True, color=GUIDE, linewidth=0)
        _legend(
            axes,
            lines,
            ["Ideal", *(e["label"] if note else "Observed" for e in entries)],
            "upper left",
        )
        axes.set_xticks(TICKS.tick_values(0, right))
        axes.set_yticks(TICKS.tick_values(0, top))
        axes.set(xlabel="Predicted risk", ylabel="Observed share")
        axes.set(
            xlim=np.multiply(WHOLE, right), ylim=((-0.02 if note else -0.14) * top, 1.02 * top)
        )


def _benefit(gallery: Gallery, part: Results) -> None:
    entries, note = _shown(part)
    caption = (
        "Decision curve: true positives per patient, less false ones weighted by the "
        "threshold's odds."
    )
    caption += note + " Thin lines treat everyone." * bool(note)
    with gallery.plot("decision_curve", caption + _at_prevalence(part)) as axes:
        curves = [entry["curves"] for entry in entries]
        lines = [axes.plot(c["cutoffs"], c["net_benefit"])[0] for c in curves]
        labels = [entry["label"] if note else "The model" for entry in entries]
        for line, c in zip(lines, curves, strict=True):
            style = {"color": line.get_color(), "linewidth": 0.6} if note else {"color": COLOURS[1]}
            of_all = axes.plot(c["cutoffs"], c["net_benefit_of_all"], linestyle="--", **style)
        if not note:
            lines, labels = lines + of_all, [*labels, "Treat all"]
        lines.append(axes.axhline(0, color="black", linestyle=":", linewidth=1))
        _legend(axes, lines, [*labels, "Treat none"], "best")
        top = max(entry["prevalence"] for entry in entries)
        axes.set(xlabel="Threshold risk", ylabel="Net benefit")
        axes.set(xlim=(0, max(c["cutoffs"][-1] for c in curves)), ylim=(-0.15 * top, 1.1 * top))


def _cutoffs(gallery: Gallery, results: Results) -> None:
    curves = results["by_class"][0]["curves"]
    with gallery.plot("cutoffs", "Sensitivity and specificity at each cut-off.") as axes:
        lines = [axes.plot(curves["cutoffs"], curves[m])[0] for m in ("sensitivity", "specificity")]
        lines.append(
            axes.axvline(results["model"]["cutoff"], color="black", linestyle=":", linewidth=1)
        )
        _legend(axes, lines, ["Sensitivity", "Specificity", "The model's cut-off"], "best")
        axes.set(xlabel="Cut-off", ylabel="Share", ylim=WHOLE)
        axes.set_xlim(left=0)


def _aurocs(gallery: Gallery, name: str, title: str, strata: Results, results: Results) -> None:
    aurocs = {
        label: level["metrics"]["auroc"] for label, level in strata.items() if level["metrics"]
    }
    defined = {label: e for label, e in list(aurocs.items())[:MAX_STRATA] if e["value"] is not None}
    if len(defined) > 1:
        caption = (
            f"{title}, with 95% intervals. The line is the whole cohort's AUROC{within(results)}."
        )
        _forest(gallery, name, caption, defined, "AUROC", saved_metrics(results)["auroc"]["value"])


def _forest(
    gallery: Gallery,
    name: str,
    caption: str,
    estimates: Mapping[str, Results],
    xlabel: str,
    line: float,
) -> None:
    values, lows, highs = (
        [e[part] for e in estimates.values()] for part in ("value", "low", "high")
    )
    places = range(len(estimates))
    with gallery.plot(name, caption, (4.6, 0.8 + 0.22 * len(estimates))) as axes:
        axes.axvline(line, color=GUIDE, linestyle=":", linewidth=0.8)
        axes.hlines(places, lows, highs, color=COLOURS[0], linewidth=1.2)
        axes.plot(values, places, "o", color=COLOURS[0], markersize=4)
        axes.set_yticks(places, [shortened(label) for label in estimates])
        axes.set(xlabel=xlabel, ylim=(len(estimates) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=5)
