"""One look for every plot, and saving it for the page and for a journal."""

import base64
import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Any

import imagecodecs
import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from tumorlab.exhibits.lean_font import use_lean_font

# Okabe and Ito's colours, which colour-blind readers can tell apart; dashes serve print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":", "-", "--", "-.")
GUIDE = "#888888"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS) + cycler(linestyle=DASHES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "legend.frameon": False,
    # TrueType, which journals ask for and editors can change.
    "pdf.fonttype": 42,
    # A "$" in a column's name is text, not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tumorlab",
}
# Inches, and shares of them.
SQUARE, SQUARE_AXES = (4.4, 4.0), (0.18, 0.125, 3.42 / 4.4, 3.42 / 4.0)
DPI = 300
# Matplotlib's settings are global.
_drawing = RLock()


@contextmanager
def _styled() -> Iterator[None]:
    with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The SVG keeps such text as text, and the browser has the font.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class StyledFigure(Figure):
    def _repr_svg_(self) -> str:
        """A notebook shows this, whether or not pyplot was imported."""
        with _styled():
            self.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None})
        return svg.getvalue()


@dataclass(frozen=True)
class Picture:
    """A plot in each format. It is laid out once, and is then no longer fit for editing."""

    caption: str
    figure: StyledFigure

    @cached_property
    def svg(self) -> bytes:
        figure = self.figure
        with _styled():
            # An SVG file's own, so that what is measured while drawing it stays true.
            FigureCanvasSVG(figure)
            figure.set_dpi(72)
            if engine := figure.get_layout_engine():
                engine.execute(figure)
                figure.set_layout_engine(None)
            return figure._repr_svg_().encode()

    @cached_property
    def png(self) -> bytes:
        with _styled():
            self._settled.set_dpi(DPI)
            (canvas := FigureCanvasAgg(self.figure)).draw()
        # Ten times as fast as Pillow, but it leaves out the resolution.
        pixels = np.asarray(canvas.buffer_rgba())
        png = imagecodecs.png_encode(pixels, level=2, filter=imagecodecs.PNG.FILTER.NONE)
        chunk = b"pHYs" + struct.pack(">IIB", *[round(DPI / 0.0254)] * 2, 1)
        return png[:33] + struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk)) + png[33:]

    @cached_property
    def pdf(self) -> bytes:
        with _styled():
            self._settled.savefig(
                pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None}
            )
        return pdf.getvalue()

    @cached_property
    def _settled(self) -> Figure:
        """The figure with its labels where the SVG has them, so that none is measured again."""
        assert self.svg
        for axes in self.figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                to_axes = axis.label.get_transform() - axes.transAxes
                axis.set_label_coords(*to_axes.transform(axis.label.get_position()))
        use_lean_font(self.figure)
        return self.figure

    @property
    def data_uri(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


class Gallery:
    def __init__(self) -> None:
        self.pictures: dict[str, Picture] = {}

    @contextmanager
    def plot(
        self, name: str, caption: str, size: tuple[float, float] | None = None
    ) -> Iterator[Axes]:
        """With no `size` the axes are square, and their margins are not measured, which is slow."""
        with _styled():
            figure = StyledFigure(figsize=size or SQUARE, layout="constrained" if size else None)
            yield figure.add_subplot() if size else figure.add_axes(SQUARE_AXES)
        self.pictures[name] = Picture(caption, figure)

    def write(self, folder: Path) -> None:
        folder.mkdir()
        for name, picture in self.pictures.items():
            for suffix, content in {
                "svg": picture.svg,
                "pdf": picture.pdf,
                "png": picture.png,
            }.items():
                (folder / f"{name}.{suffix}").write_bytes(content)
