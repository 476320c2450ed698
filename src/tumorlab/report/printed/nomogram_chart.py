"""Drawing a nomogram, with no label over another."""

import textwrap
from dataclasses import replace

import numpy as np
from matplotlib.ticker import MaxNLocator

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS, Gallery
from tumorlab.report.printed.nomogram import (
    RISKS,
    Axis,
    Nomogram,
    Tick,
    nomogram_of,
    risk_axes,
    telling_totals,
    why_no_nomogram,
)
from tumorlab.statistics.printed import PrintedModel

# Inches: the figure's width, where its scales start and their length, a letter and a line.
WIDTH, LEFT, LENGTH, LETTER, LINE = 8.0, 2.15, 5.4, 0.068, 0.14
TICK, GAP, OVERHANG = 0.045, 0.07, 0.2
MAX_NAME, MAX_LABEL, MAX_HORIZONS = 24, 32, 3


def draw_nomograms(gallery: Gallery, model: PrintedModel) -> None:
    if why_no_nomogram(model):
        return
    subjects = model.link.subjects
    found = [nomogram for k in range(len(subjects)) if (nomogram := nomogram_of(model, k))]
    if len(found) < len(subjects):
        return
    if len(found) == 1:
        _draw(gallery, "nomogram", "The nomogram.", found[0], _scales(model, found[0]))
        return
    for name, subject, own in zip(("nomogram", "nomogram_2"), subjects, found, strict=True):
        _draw(gallery, name, f"Points for {subject}.", own, [])
    _draw_contours(gallery, model, found)


def _ruler(name: str, most: float, least: float = 0) -> Axis:
    values = [v for v in MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(least, most) if v >= 0]
    return Axis(name, "", [[Tick(f"{v:g}", v, is_needed=True) for v in values]])


def _scales(model: PrintedModel, nomogram: Nomogram) -> list[Axis]:
    """The total and the risks, which start where the total's first tick is."""
    totals = telling_totals(model, nomogram)
    axes = [_ruler("Total points", totals[-1], totals[0]), *risk_axes(model, nomogram)]
    start = axes[0].folds[0][0].at
    return [replace(a, folds=[[replace(t, at=t.at - start) for t in a.folds[0]]]) for a in axes]


def _middle(tick: Tick) -> float:
    """That of its label, which must clear the names on the left and the figure's right edge."""
    half = LETTER * len(tick.label) / 2
    return min(max(tick.at, half - OVERHANG), WIDTH - LEFT - half)


def _elided(label: str) -> str:
    """Long categories often differ only at their ends."""
    return label if len(label) <= MAX_LABEL else f"{label[: MAX_LABEL - 13]}…{label[-12:]}"


def placed(ticks: list[Tick]) -> list[tuple[Tick, int]]:
    """The ticks that there is room for, in inches, each with its tier.

    Tier 0 is below the line, 1 above it, 2 further below, and so on.
    """
    taken: list[tuple[Tick, int]] = []
    for tick in ticks:
        width = LETTER * len(tick.label)
        near = {
            tier
            for other, tier in taken
            if abs(_middle(other) - _middle(tick)) < (width + LETTER * len(other.label)) / 2 + GAP
        }
        if tick.is_needed or (not near and tick.room > width + GAP):
            taken.append((tick, min(set(range(len(near) + 1)) - near)))
    return taken


def _laid_out(fold: list[Tick], scale: float) -> list[tuple[Tick, int]]:
    """Where a label cannot stand right at its tick, each says its points."""
    ticks = [replace(t, label=_elided(t.label), at=t.at * scale, room=t.room * scale) for t in fold]
    found = placed(ticks)
    if all(tier < 2 and abs(_middle(tick) - tick.at) < OVERHANG for tick, tier in found):
        return found
    return placed([replace(t, label=f"{t.label} ({t.at / scale:z.0f} points)") for t in ticks])


def _draw(
    gallery: Gallery, name: str, caption: str, nomogram: Nomogram, scales: list[Axis]
) -> None:
    rows = [(axis, LENGTH / 100) for axis in (_ruler("Points", 100), *nomogram.axes)]
    rows += [(axis, LENGTH / scales[0].folds[0][-1].at) for axis in scales]
    strokes: list[tuple[float, float]] = []
    labels, names, y = [], [], 0.1
    for axis, scale in rows:
        title = textwrap.wrap(shortened(axis.name, 2 * MAX_NAME), MAX_NAME)
        title += textwrap.wrap(shortened(axis.where, 3 * MAX_NAME), MAX_NAME)
        y += LINE * (axis in scales[:1])
        top, levels = y, []
        for fold in filter(None, axis.folds):
            ticks = _laid_out(fold, scale)
            tiers = [tier for _, tier in ticks]
            y += LINE * max((tier + 1) // 2 * (tier % 2) for tier in tiers) + 0.08
            ends = [LEFT + end(tick.at for tick, _ in ticks) for end in (min, max)]
            strokes += [(ends[0], y), (ends[1], y), (np.nan, np.nan)]
            levels.append(y)
            for tick, tier in ticks:
                x, way = LEFT + tick.at, -1 if tier % 2 else 1
                strokes += [(x, y), (x, y + way * TICK), (np.nan, np.nan)]
                middle = y + way * (TICK + LINE * (tier // 2 + 0.55))
                labels.append((LEFT + _middle(tick), middle, tick.label))
            y += LINE * max(tier // 2 + 1 for tier in tiers if not tier % 2) + TICK
        start = max(top, (levels or [top])[0] - LINE / 2)
        names.append((start, "\n".join(title)))
        y = max(y, start + 1.1 * LINE * len(title)) + 0.08
    with gallery.plot(name, caption, (WIDTH, y)) as axes:
        axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
        axes.set_position((0, 0, 1, 1))
        axes.set(xlim=(0, WIDTH), ylim=(y, 0))
        axes.set_axis_off()
        axes.plot(*np.transpose(strokes), "-", color="black", linewidth=0.8)
        for x, middle, label in labels:
            axes.text(x, middle, label, ha="center", va="center", size=7.5)
        for start, text in names:
            axes.text(0.03, start, text, va="top", size=8.5)


def _draw_contours(gallery: Gallery, model: PrintedModel, pair: list[Nomogram]) -> None:
    """Two totals decide the risk, so a map takes the place of its axis."""
    totals = np.meshgrid(*(np.linspace(0, own.most, 60) for own in pair))
    linear = [own.origin + own.unit * t.ravel() for own, t in zip(pair, totals, strict=True)]
    risks = 100 * model.link.risks(np.column_stack(linear))
    for k, heading in enumerate(model.link.headings[:MAX_HORIZONS]):
        own = risks[:, k].reshape(totals[0].shape)
        levels = sorted(r for r in RISKS if own.min() < r < own.max() and 1 <= r <= 90)
        with gallery.plot(f"nomogram_risk_{k + 1}", f"{heading}, from the two totals.") as axes:
            drawn = levels if len(levels) > 2 else 5
            lines = axes.contour(*totals, own, drawn, colors=COLOURS[0], linewidths=0.9)
            axes.clabel(lines, fmt="%g%%", fontsize=8)
            axes.grid(color="#e4e8ec", linestyle="-")
            axes.set_xlabel(f"Total points for {model.link.subjects[0]}")
            axes.set_ylabel(f"Total points for {model.link.subjects[1]}")
