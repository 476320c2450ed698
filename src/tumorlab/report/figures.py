"""One look for every plot, and saving it for the page and for a journal."""

import base64
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Picture:
    caption: str
    data_uri: str


class Gallery:
    """Saves plots to `figures/` as SVG and 300 dpi PNG, and keeps them for the page."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "figures"
        self.folder.mkdir()
        self.pictures: dict[str, Picture] = {}

    @contextmanager
    def plot(
        self, name: str, caption: str, size: tuple[float, float] | None = None
    ) -> Iterator[Axes]:
        """With no `size` the axes are square, and their margins are not measured, which is slow."""
        with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():
            # The SVG keeps such text as text, and the browser has the font.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = Figure(figsize=size or SQUARE, layout="constrained" if size else None)
            yield figure.add_subplot() if size else figure.add_axes(SQUARE_AXES)
            figure.savefig(self.folder / f"{name}.svg", metadata={"Date": None})
            figure.set_layout_engine("none")
            figure.savefig(self.folder / f"{name}.png", dpi=300, pil_kwargs={"compress_level": 1})
        encoded = base64.b64encode((self.folder / f"{name}.svg").read_bytes()).decode()
        self.pictures[name] = Picture(caption, f"data:image/svg+xml;base64,{encoded}")
