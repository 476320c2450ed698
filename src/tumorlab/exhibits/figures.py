"""One look for every plot, and saving it for the page and for a journal."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart; dashes serve print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":", "-", "--", "-.")
GUIDE = "#888888"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS) + cycler(linestyle=DASHES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    # A "$" in a column's name is text, not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tumorlab",
}
# Inches, and shares of them.
SQUARE, SQUARE_AXES = (4.4, 4.0), (0.18, 0.125, 3.42 / 4.4, 3.42 / 4.0)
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
    caption: str
    figure: StyledFigure

    @cached_property
    def svg(self) -> bytes:
        return self.figure._repr_svg_().encode()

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
        """Each plot as SVG, and as PNG at 300 dpi."""
        folder.mkdir()
        for name, picture in self.pictures.items():
            (folder / f"{name}.svg").write_bytes(picture.svg)
            picture.figure.set_layout_engine("none")
            with _styled():
                picture.figure.savefig(
                    folder / f"{name}.png", dpi=300, pil_kwargs={"compress_level": 1}
                )
