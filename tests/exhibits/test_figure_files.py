"""A plot's files, against those that Matplotlib writes when left to itself."""

import io
import re
import zlib

import matplotlib
import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image, ImageFilter

from tumorlab.exhibits import lean_font
from tumorlab.exhibits.figures import STYLE, Gallery


def picture(label="Specificity − 1", size=None, **font):
    with (gallery := Gallery()).plot("a", "A.", size) as axes:
        axes.plot([0, 1, 2], [-3000, 10, 2000], label="The model")
        axes.legend()
        axes.set_xlabel(label, **font)
        axes.set_ylabel("Observed")
    return gallery.pictures["a"]


def streams(pdf):
    found = re.findall(rb"\nstream\n(.*?)\nendstream", pdf, re.S)
    return [zlib.decompressobj().decompress(each) for each in found]


def fonts(pdf):
    return [TTFont(io.BytesIO(each)) for each in streams(pdf) if each.startswith(b"\0\1\0\0\0")]


def blurred(png):
    return np.asarray(Image.open(png).convert("L").filter(ImageFilter.BoxBlur(10)), float)


@pytest.mark.parametrize("size", [None, (5.6, 3.1)])
def test_the_png_looks_like_matplotlibs_own(size):
    with matplotlib.rc_context(STYLE):
        picture(size=size).figure.savefig(expected := io.BytesIO(), format="png", dpi=300)
    ours = io.BytesIO(picture(size=size).png)
    assert np.abs(blurred(ours) - blurred(expected)).max() < 60
    other = io.BytesIO(picture("Another label", size).png)
    assert np.abs(blurred(other) - blurred(expected)).max() > 60
    assert Image.open(ours).info["dpi"] == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize("label", ["Specificity − 1", "Größe, β ≥ Ж"])
def test_the_pdf_embeds_truetype_with_every_letter_and_no_date(label):
    pdf = picture(label).pdf
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"Date" not in pdf
    assert set(label) <= {chr(code) for font in fonts(pdf) for code in font.getBestCmap()}
    assert pdf == picture(label).pdf


def test_bold_text_stays_bold():
    assert b"DejaVuSans-Bold" in picture(weight="bold").pdf
    assert b"DejaVuSans-Bold" not in picture().pdf


def test_the_lean_font_has_the_whole_fonts_shapes_and_widths(tmp_path, monkeypatch):
    monkeypatch.setattr(matplotlib, "get_cachedir", lambda: tmp_path)
    path = lean_font._lean_file.__wrapped__()
    assert path.read_bytes() == lean_font._lean_file().read_bytes()
    assert path.stat().st_size < lean_font.WHOLE.stat().st_size / 10

    def letters(font):
        names = [font.getBestCmap()[ord(c)] for c in lean_font.LETTERS if c != "\n"]
        shapes = font["glyf"]
        return [(font["hmtx"][n], list(shapes[n].getCoordinates(shapes)[0])) for n in names]

    assert letters(TTFont(path)) == letters(TTFont(lean_font.WHOLE))


def test_the_files_do_not_depend_on_which_is_asked_for_first():
    one, other = picture(size=(5, 3)), picture(size=(5, 3))
    assert [one.png, one.pdf, one.svg] == [other.svg, other.pdf, other.png][::-1]
