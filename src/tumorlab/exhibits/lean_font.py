"""A cut-down copy of the plots' font, for the text that it covers.

Every PDF embeds a subset of its font, and cutting one from the whole of DejaVu Sans takes several
times as long as drawing the plot. The copy has the same shapes and widths.
"""

import hashlib
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

from tumorlab.io.atomic import atomic_write

WHOLE = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf").resolve()
LETTERS = "".join(map(chr, [*range(0x20, 0x7F), *range(0xB0, 0xB4)])) + "\n×–‘’“”…−∞≤≥"


def use_lean_font(figure: Figure) -> None:
    for text in figure.findobj(Text):
        font, letters = text.get_fontproperties(), set(text.get_text())
        # Bold text, say, is from another file.
        if letters and letters <= set(LETTERS) and Path(findfont(font)) == WHOLE:
            # A copy, since the original is now a key in Matplotlib's caches.
            (lean := font.copy()).set_file(_lean_file())
            text.set_fontproperties(lean)


@cache
def _lean_file() -> Path:
    """It is kept beside Matplotlib's own list of fonts."""
    key = hashlib.sha256(f"{matplotlib.__version__}{LETTERS}".encode()).hexdigest()[:12]
    path = Path(matplotlib.get_cachedir(), f"tumorlab-{key}.ttf")
    if not path.exists():
        from fontTools import subset

        options = subset.Options(hinting=False, legacy_kern=True, notdef_outline=True)
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=LETTERS)
        with subset.load_font(WHOLE, options) as font, atomic_write(path) as scratch:
            subsetter.subset(font)
            font.save(scratch)
    return path
