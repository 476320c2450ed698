"""The pictures of a wide table: in aggregate for the report, and sample by sample beside it."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes

from tumorlab.exhibits.cells import shortened
from tumorlab.exhibits.figures import COLOURS, DASHES, GUIDE, Gallery
from tumorlab.exhibits.phrases import within
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.results import HeatMap, Results, Samples, Signature

MAX_SHADE = 2
SHAPES = "o^sDvPX"
# The radius, in standard deviations, that holds 95% of a normal distribution in two dimensions.
RADIUS = np.sqrt(-2 * np.log(0.05))
PICKED = (
    "These were picked with the outcome, so they look separated even where all is noise: the "
    "picture is no evidence."
)


def draw_signature(gallery: Gallery, results: Results) -> None:
    if not (signature := results.signature):
        return
    if signature.heat_map:
        columns = f"Each column is the mean of {MIN_SHOWN} or more patients"
        _heat_map(gallery, signature.heat_map, columns)
    if components := signature.components:
        for n, (column, clouds) in enumerate(components.clouds.items()):
            caption = (
                f"The first principal components, by “{column}”. Each ellipse would hold 95% of "
                "its samples, if they were normal."
            )
            with gallery.plot(f"components_{n + 1}", caption, (4.4, 4.0)) as axes:
                turns = np.linspace(0, 2 * np.pi, 60)
                circle = RADIUS * np.array([np.cos(turns), np.sin(turns)])
                for k, cloud in enumerate(clouds):
                    squares, ways = np.linalg.eigh(cloud.covariance)
                    edge = (ways * np.sqrt(squares.clip(0)) @ circle).T + cloud.centre
                    colour, label = (
                        COLOURS[k % len(COLOURS)],
                        f"{shortened(cloud.label)} ({cloud.n_patients:,})",
                    )
                    axes.fill(*edge.T, color=colour, alpha=0.1, linewidth=0)
                    axes.plot(
                        *edge.T, color=colour, linestyle=DASHES[k % len(DASHES)], label=f" {label}"
                    )
                    axes.plot(*cloud.centre, "+", color=colour)
                _label_components(axes, components.shares)
    if signature.sizes:
        _by_size(gallery, signature, results)


def draw_samples(samples: Samples) -> Gallery:
    gallery = Gallery()
    if samples.heat_map.names:
        _heat_map(gallery, samples.heat_map, "Each column is a sample")
    for n, (column, points) in enumerate(samples.points.items()):
        caption = f"The samples on their first principal components, by “{column}”."
        with gallery.plot(f"components_{n + 1}", caption, (4.4, 4.0)) as axes:
            for k, (label, own) in enumerate(points.items()):
                shape = SHAPES[k % len(SHAPES)]
                axes.plot(*own.T, shape, markersize=4, alpha=0.7, label=f" {shortened(label)}")
            _label_components(axes, samples.shares)
    return gallery


def _heat_map(gallery: Gallery, heat_map: HeatMap, columns: str) -> None:
    caption = (
        f"The leading measurements. {columns}, in order of outcome and of held-out risk. {PICKED}"
    )
    with gallery.plot("heat_map", caption, (6.6, 1.2 + 0.16 * len(heat_map.names))) as axes:
        image = axes.imshow(
            heat_map.values,
            "RdBu_r",
            vmin=-MAX_SHADE,
            vmax=MAX_SHADE,
            aspect="auto",
            interpolation="none",
        )
        sizes = np.array(list(heat_map.sizes.values()))
        edges = sizes.cumsum() - 0.5
        for edge in edges[:-1]:
            axes.axvline(edge, color="black", linestyle="-", linewidth=1.2)
        labels = [
            fill(shortened(label, 90 // len(sizes)), max(40 // len(sizes), 10))
            for label in heat_map.sizes
        ]
        axes.set_xticks(edges - sizes / 2, labels, rotation=90 * (len(sizes) > 5))
        axes.set_yticks(range(len(heat_map.names)), map(shortened, heat_map.names), fontsize=8)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.figure.colorbar(
            image, label="Standard deviations", ticks=range(-MAX_SHADE, MAX_SHADE + 1), aspect=30
        )


def _label_components(axes: Axes, shares: Sequence[float]) -> None:
    first, second = (
        f"Component {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)
    )
    axes.set(xlabel=first, ylabel=second)
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=1 + (len(axes.get_legend_handles_labels()[1]) > 3),
        fontsize=8,
    )


def _by_size(gallery: Gallery, signature: Signature, results: Results) -> None:
    sizes = [size.n_predictors for size in signature.sizes]
    values, lows, highs = np.transpose([size.auroc.numbers for size in signature.sizes])
    caption = (
        f"AUROC on unseen patients{within(results)} against the size of the signature, with 95% "
        "intervals. The dashed line is the saved model's, and the dotted one is chance."
    )
    with gallery.plot("signature_size", caption, (4.4, 3.2)) as axes:
        axes.axhline(0.5, color=GUIDE, linestyle=":", linewidth=0.8)
        axes.axhline(results.metrics["auroc"].value, color=COLOURS[1], linestyle="--", linewidth=1)
        axes.fill_between(sizes, lows, highs, color=COLOURS[0], alpha=0.15, linewidth=0)
        axes.plot(sizes, values, "o-", color=COLOURS[0], markersize=4)
        axes.set(xscale="log", xlabel="Predictors in the signature", ylabel="AUROC")
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
