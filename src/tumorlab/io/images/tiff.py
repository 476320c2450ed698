"""TIFF, of any depth and compression."""

from pathlib import Path
from typing import Any

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile

from tumorlab.errors import InputError
from tumorlab.io.images.header import Header
from tumorlab.io.images.kinds import SLIDE_REMEDY
from tumorlab.io.images.levels import WHITE, Pixels, between, by_type, painted, without_alpha

MAX_CHANNELS = 4
# The orientation tag's values, as the rows' step, the columns' step and whether they swap.
ORIENTATIONS = {
    2: (1, -1, False),
    3: (-1, -1, False),
    4: (-1, 1, False),
    5: (1, 1, True),
    6: (-1, 1, True),
    7: (-1, -1, True),
    8: (1, -1, True),
}


def read_header(path: Path) -> Header:
    with TiffFile(path) as file:
        page = _largest_page(file)
        if file.is_svs or file.is_ndpi or file.is_scn or file.is_philips:
            raise InputError(f"{path} is a whole slide. {SLIDE_REMEDY}")
        if page.samplesperpixel > MAX_CHANNELS:
            raise InputError(
                f"{path} has {page.samplesperpixel} channels. Export it as grey or as colour."
            )
        # A much smaller page is a thumbnail.
        n_pages = sum(other is not None and other.size > page.size / 2 for other in file.pages)
        n_frames = max(n_pages * page.imagedepth, (file.imagej_metadata or {}).get("images", 1))
        return Header(page.imagewidth, page.imagelength, f"TIFF {page.dtype}", n_frames)


def read_pixels(path: Path) -> Pixels:
    values, page = _read(path)
    if page.photometric == PHOTOMETRIC.PALETTE:
        return by_type(without_alpha(page.colormap.T[values]))
    values = without_alpha(values)
    if page.bitspersample in (8, 16, 32, 64):
        pixels = by_type(values)
    else:
        pixels = between(values, 0, 2**page.bitspersample - 1)
    return WHITE - pixels if page.photometric == PHOTOMETRIC.MINISWHITE else pixels


def read_mask(path: Path) -> np.ndarray:
    """As stored: a 1-bit TIFF is often marked to show zero as white."""
    return painted(_read(path)[0])


def _largest_page(file: TiffFile) -> Any:
    return max(file.pages, key=lambda page: page.size if page else 0)


def _read(path: Path) -> tuple[np.ndarray, Any]:
    with TiffFile(path) as file:
        page = _largest_page(file)
        is_jpeg_colour = page.photometric == PHOTOMETRIC.YCBCR and page.compression in (6, 7)
        if page.photometric > PHOTOMETRIC.PALETTE and not is_jpeg_colour:
            raise ValueError(f"its colours are {page.photometric.name}, not grey or RGB")
        # A JPEG decoder would fill in what is missing with grey.
        if np.add(page.dataoffsets, page.databytecounts).max() > file.filehandle.size:
            raise ValueError("it is cut off")
        values = page.asarray(maxworkers=1)
        if page.axes.startswith("S"):
            values = np.moveaxis(values, 0, -1)
        down, across, is_swapped = ORIENTATIONS.get(page.tags.valueof(274), (1, 1, False))
        return values[::down, ::across].swapaxes(0, is_swapped), page
