"""The plots that every kind of outcome has."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS, GUIDE, Gallery
from tumorlab.exhibits.phrases import within
from tumorlab.exhibits.plots import draw_roc
from tumorlab.exhibits.rivals import describe_risk, draw_calibrations, draw_decisions, highest_risk
from tumorlab.outcomes.base import Reporter
from tumorlab.report.heterogeneity import known
from tumorlab.report.wording import reporter_of
from tumorlab.results import Comparison, Metrics, Results, Stratified
from tumorlab.statistics.heterogeneity import SLOPE
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.summaries import RandomEffects

MAX_BARS = 15
MAX_STRATA = 40
# How far a plot of sites reaches past their values.
REACH = 2


def draw_all(gallery: Gallery, results: Results) -> None:
    for n, each in enumerate(results.compared, 1):
        _compared(gallery, f"compared_{n}", each, reporter_of(results).at)
    if importance := dict(list((results.importance or {}).items())[:MAX_BARS]):
        caption = (
            "The rise in log loss on unseen patients when a predictor is shuffled, with 95% "
            "intervals."
        )
        _forest(gallery, "importance", caption, importance, "Rise in log loss", 0)
    strata = [
        replace(level, label=f"{shortened(s.column, 14)}: {level.label}")
        for s in results.subgroups
        for level in s.levels
    ]
    aurocs = dict(list(known(strata, "auroc").items())[:MAX_STRATA])
    if len(aurocs) > 1:
        caption = (
            "AUROC by subgroup, with 95% intervals. The line is the whole cohort's "
            f"AUROC{within(results)}."
        )
        _forest(gallery, "subgroups", caption, aurocs, "AUROC", results.metrics["auroc"].value)
    for prefix, part in {"": results, "holdout_": results.holdout}.items():
        if part and part.sites:
            _sites(gallery, f"{prefix}sites", part.sites, reporter_of(results))


def _compared(gallery: Gallery, name: str, each: Comparison, at: str) -> None:
    rows, labels = (
        f"on the rows that have “{each.column}”",
        ["The model", shortened(each.column) + " "],
    )
    with gallery.plot(name, f"ROC curves{at} {rows}.") as axes:
        draw_roc(axes, dict(zip(labels, each.curves.values(), strict=True)))
    if not (own := each.model_curves) or not each.score_curves:
        return
    rival, note = {each.column: each.score_curves}, describe_risk(each)
    top = min(1, 1.05 * max(highest_risk({"": own}), highest_risk(rival), 1e-3))
    with gallery.plot(f"{name}_calibration", f"Calibration{at} {rows}.{note}") as axes:
        lines = axes.plot([0, 1], [0, 1], color=GUIDE, linestyle=":", linewidth=0.8)
        lines += axes.plot(own.risks, own.observed) + draw_calibrations(axes, rival)
        axes.legend(lines, ["Ideal", *labels], loc="upper left")
        axes.set(xlabel="Predicted risk", ylabel="Observed risk", xlim=(0, top), ylim=(0, top))
    with gallery.plot(f"{name}_decision_curve", f"Decision curves{at} {rows}.{note}") as axes:
        draw_decisions(axes, own, rival)


def _sites(gallery: Gallery, name: str, sites: Stratified, reporter: Reporter) -> None:
    found = sites.left_out or sites
    when = ", when the site is left out of fitting" * bool(sites.left_out)
    plots = {
        name: ("auroc", "AUROC", 0.5),
        f"{name}_ratio": (reporter.ratio, "Observed / expected", 1),
        f"{name}_slope": (SLOPE, "Calibration slope", 1),
    }
    for plot, (measure, title, line) in plots.items():
        if len(estimates := known(found.levels, measure)) < 2:
            continue
        caption = f"{title}{reporter.at} by site{when}, with 95% intervals."
        if summary := found.summary.get(measure):
            caption += " The diamond is the random-effects average"
            caption += ", and the bar a new site's 95% prediction interval" * bool(
                summary.prediction
            )
            caption += "."
        _forest(gallery, plot, caption, estimates, title, line, summary)


def _forest(
    gallery: Gallery,
    name: str,
    caption: str,
    estimates: Metrics,
    xlabel: str,
    line: float,
    summary: RandomEffects | None = None,
) -> None:
    """With a `summary`, a row for the average follows, and one for a new site."""
    values, lows, highs = np.transpose([each.numbers for each in estimates.values()])
    n, labels = len(estimates), [shortened(label) for label in estimates]
    labels += ["Average", *["A new site"] * bool(summary.prediction)] if summary else []
    places = [k + 0.5 * (k >= n) for k in range(len(labels))]
    with gallery.plot(name, caption, (4.6, 1 + 0.22 * places[-1])) as axes:
        axes.axvline(line, color=GUIDE, linestyle=":", linewidth=0.8)
        axes.hlines(places[:n], lows, highs, color=COLOURS[0], linewidth=1.2)
        axes.plot(values, places[:n], "o", color=COLOURS[0], markersize=4)
        if summary:
            _draw_summary(axes, summary, n + 0.5)
            drawn = [*estimates.values(), summary.average, summary.prediction]
            _cut_off(axes, dict(zip(places, filter(None, drawn), strict=True)))
        axes.set_yticks(places, labels)
        axes.set(xlabel=xlabel, ylim=(places[-1] + 0.6, -0.6))
        axes.locator_params(axis="x", nbins=5)


def _draw_summary(axes: Axes, summary: RandomEffects, row: float) -> None:
    value, low, high = summary.average.numbers
    corners = row + np.array([0, 0.35, 0, -0.35])
    axes.fill([low, value, high, value], corners, color="black", linewidth=0)
    if ahead := summary.prediction:
        axes.hlines(row + 1, ahead.low, ahead.high, color=COLOURS[1], linewidth=4)


def _cut_off(axes: Axes, rows: dict[float, Estimate]) -> None:
    """Few sites give limits that would squeeze the rest. An arrow marks one that is cut off."""
    values, lows, highs = np.transpose([each.numbers for each in rows.values()])
    left, right = max(lows.min(), values.min() - REACH), min(highs.max(), values.max() + REACH)
    margin = (right - left) / 25
    left, right = left - margin, right + margin
    axes.set_xlim(left, right)
    for place, each in rows.items():
        for arrow, edge in (("<", left), (">", right)):
            if each.low < edge < each.high:
                axes.plot(edge, place, arrow, color="black", clip_on=False)
