"""Fitting a table to the page: its columns' widths, and how many of them go side by side."""

import re
from dataclasses import dataclass

import numpy as np

from tumorlab.report.blocks import Grid, plain, with_minus

# In twentieths of a point, as Word counts: A4 with margins of 2.2 cm.
PAGE, MARGIN = (11906, 16838), 1247
UPRIGHT, SIDEWAYS = (side - 2 * MARGIN for side in PAGE)
# The tables' font size, and the space beside a cell's text.
EM, PADDING = 180, 150
# A word longer than this is broken, and a longer line is wrapped.
MAX_WORD, MAX_LINE = 12 * EM, 30 * EM
NARROW, WIDE = re.compile(r"[ \xa0.,:;()\[\]fijlrt'/-]"), re.compile(r"[A-Zmw%@&\u1100-\U0010ffff]")
# An interval may drop below its value, but stays in one piece.
INTERVAL = re.compile(r"\([^()a-z]+ to [^()a-z]+\)")


@dataclass(frozen=True)
class Layout:
    """`pieces` give each column's width by its index. All of them start with the first column."""

    is_sideways: bool
    pieces: list[dict[int, int]]


def layout_of(grid: Grid) -> Layout:
    least, most = np.transpose([_needs(c, grid.n_header) for c in zip(*grid.rows, strict=True)])
    room = UPRIGHT if least.sum() <= UPRIGHT else SIDEWAYS
    pieces = [[0]]
    for j in range(1, len(least)):
        if least[pieces[-1]].sum() + least[j] > room:
            pieces.append([0])
        pieces[-1].append(j)
    widths = [dict(zip(js, _share(least[js], most[js], room), strict=True)) for js in pieces]
    return Layout(room == SIDEWAYS, widths)


def unbroken(text: str) -> str:
    return INTERVAL.sub(lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), with_minus(text))


def _needs(column: tuple, n_header: int) -> tuple[float, float]:
    """The width that breaks no word and needs three lines at most, and one that wraps no cell."""
    texts = [unbroken(plain(cell)) for cell in column]
    # Headings are bold.
    scales = [1.1] * n_header + [1.0] * (len(texts) - n_header)
    cells = list(zip(texts, scales, strict=True))
    word = max(scale * _width(word) for text, scale in cells for word in text.split(" "))
    line = min(max(scale * _width(text) for text, scale in cells), MAX_LINE)
    least = min(max(word, line / 3), MAX_WORD)
    body = min(max(map(_width, texts[n_header:]), default=0), MAX_LINE)
    return least + PADDING, max(least, body, line / 2) + PADDING


def _width(text: str) -> float:
    """A little over that in Times New Roman."""
    return EM * (
        0.51 * len(text) - 0.19 * len(NARROW.findall(text)) + 0.35 * len(WIDE.findall(text))
    )


def _share(least: np.ndarray, most: np.ndarray, room: int) -> list[int]:
    spare = most - least
    if most.sum() > room:
        return (least + spare * (room - least.sum()) / spare.sum()).astype(int).tolist()
    return (most + (room - most.sum()) / len(most)).astype(int).tolist()
