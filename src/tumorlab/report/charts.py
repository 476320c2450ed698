"""The plots that every kind of outcome has."""

from collections.abc import Mapping

import numpy as np

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS, GUIDE, Gallery
from tumorlab.exhibits.phrases import within
from tumorlab.exhibits.plots import draw_roc
from tumorlab.results import (
    CountsAndMetrics,
    Metrics,
    Results,
)

MAX_BARS = 15
MAX_STRATA = 40


def draw_all(gallery: Gallery, results: Results) -> None:
    for n, each in enumerate(results.compared, 1):
        with gallery.plot(
            f"compared_{n}", f"ROC curves on the rows that have “{each.column}”."
        ) as axes:
            names = "The model", shortened(each.column) + " "
            draw_roc(axes, dict(zip(names, each.curves.values(), strict=True)))
    if importance := dict(list((results.importance or {}).items())[:MAX_BARS]):
        caption = (
            "The rise in log loss on unseen patients when a predictor is shuffled, with 95% "
            "intervals."
        )
        _forest(gallery, "importance", caption, importance, "Rise in log loss", 0)
    strata = {
        f"{shortened(s.column, 14)}: {level.label}": level
        for s in results.subgroups
        for level in s.levels
    }
    _aurocs(gallery, "subgroups", "AUROC by subgroup", strata, results)
    if sites := results.sites:
        caption = "AUROC by site" + ", when the site is left out of fitting" * bool(sites.left_out)
        levels = {level.label: level for level in (sites.left_out or sites).levels}
        _aurocs(gallery, "sites", caption, levels, results)


def _aurocs(
    gallery: Gallery,
    name: str,
    title: str,
    strata: Mapping[str, CountsAndMetrics],
    results: Results,
) -> None:
    aurocs = {label: level.metrics["auroc"] for label, level in strata.items() if level.metrics}
    defined = {label: e for label, e in list(aurocs.items())[:MAX_STRATA] if e.is_defined}
    if len(defined) > 1:
        caption = (
            f"{title}, with 95% intervals. The line is the whole cohort's AUROC{within(results)}."
        )
        _forest(gallery, name, caption, defined, "AUROC", results.metrics["auroc"].value)


def _forest(
    gallery: Gallery,
    name: str,
    caption: str,
    estimates: Metrics,
    xlabel: str,
    line: float,
) -> None:
    values, lows, highs = np.transpose([each.numbers for each in estimates.values()])
    places = range(len(estimates))
    with gallery.plot(name, caption, (4.6, 0.8 + 0.22 * len(estimates))) as axes:
        axes.axvline(line, color=GUIDE, linestyle=":", linewidth=0.8)
        axes.hlines(places, lows, highs, color=COLOURS[0], linewidth=1.2)
        axes.plot(values, places, "o", color=COLOURS[0], markersize=4)
        axes.set_yticks(places, [shortened(label) for label in estimates])
        axes.set(xlabel=xlabel, ylim=(len(estimates) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=5)
