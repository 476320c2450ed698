"""TIFF, of any depth and compression."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile

from tumorlab.io.images.header import Header
from tumorlab.io.images.image import Spacing
from tumorlab.io.images.kinds import SLIDE_REMEDY, unreadable
from tumorlab.io.images.levels import WHITE, Pixels, between, by_type, painted, without_alpha

MAX_CHANNELS = 4
LENGTH_UNITS = {"mm": "mm", "nm": "nm", "um": "µm", "micron": "µm", r"\u00B5m": "µm"}
# The orientation tag's values that reverse the rows, reverse the columns, and then swap the two.
UPSIDE_DOWN, MIRRORED, SWAPPED = (3, 4, 6, 7), (2, 3, 7, 8), (5, 6, 7, 8)


def read_header(path: Path) -> Header:
    with TiffFile(path) as file:
        page = _largest_page(file)
        if file.is_svs or file.is_ndpi or file.is_scn or file.is_philips:
            raise unreadable(path, f"is a whole slide. {SLIDE_REMEDY}")
        if (n_channels := page.samplesperpixel) > MAX_CHANNELS:
            raise unreadable(path, f"has {n_channels} channels. Export it as grey or as colour.")
        # A much smaller page is a thumbnail.
        n_pages = sum(other is not None and other.size > page.size / 2 for other in file.pages)
        n_frames = max(n_pages * page.imagedepth, (file.imagej_metadata or {}).get("images", 1))
        shape = page.imagelength, page.imagewidth
        return Header(shape, f"TIFF {page.dtype}", n_frames, _spacing(file, page))


def _spacing(file: TiffFile, page: Any) -> Spacing | None:
    """Only ImageJ's calibration, in a file not turned since. Other resolutions are for print."""
    with suppress(Exception):
        unit = LENGTH_UNITS[(file.imagej_metadata or {})["unit"]]
        if "Orientation" not in page.tags and "XResolution" in page.tags:
            return Spacing((1 / page.resolution[1], 1 / page.resolution[0]), unit)
    return None


def read_pixels(path: Path) -> Pixels:
    values, page = _read(path)
    if page.photometric == PHOTOMETRIC.PALETTE:
        return by_type(without_alpha(page.colormap.T[values]))
    values = without_alpha(values)
    n_bits = page.bitspersample
    pixels = by_type(values) if n_bits in (8, 16, 32, 64) else between(values, 0, 2**n_bits - 1)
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
        turn = page.tags.valueof("Orientation")
        down, across = (-1 if turn in turns else 1 for turns in (UPSIDE_DOWN, MIRRORED))
        return values[::down, ::across].swapaxes(0, turn in SWAPPED), page
