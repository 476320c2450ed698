"""PNG, JPEG, BMP, PGM and their kin. Their resolution is a size for print, and no spacing."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps

from tumorlab.errors import InputError
from tumorlab.io.images.header import Header
from tumorlab.io.images.kinds import SLIDE_REMEDY
from tumorlab.io.images.levels import Pixels, by_type, painted, without_alpha
from tumorlab.io.limits import MAX_PIXELS

FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "WEBP", "JPEG2000")
PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "I;16", "I;16B", "I;16L", "F")
DEEP_MODES = ("RGB;16", "RGBA;16", "LA;16")
# Our own limit is lower, and its message says more.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")


def _open(path: Path) -> ImageFile.ImageFile:
    try:
        return Image.open(path, formats=FORMATS)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        message = f"{path} is past the limit of {MAX_PIXELS:,} pixels. {SLIDE_REMEDY}"
        raise InputError(message, "limit") from error


def read_header(path: Path) -> Header:
    with _open(path) as image:
        # A camera's JPEG may carry a preview as a second frame.
        n_frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        return Header((image.height, image.width), f"{image.format} {image.mode}", n_frames)


def read_pixels(path: Path) -> Pixels:
    return by_type(without_alpha(_read(path)))


def read_mask(path: Path) -> np.ndarray:
    values = painted(_read(path))
    with _open(path) as image:
        if image.format in ("JPEG", "MPO"):
            # JPEG scatters faint values around an edge.
            return values > values.max() // 2
        if image.mode == "P" and np.atleast_3d(values).any(axis=2).all():
            # With no black on show, the palette only colours the labels.
            return np.asarray(ImageOps.exif_transpose(image))
    return values


def _read(path: Path) -> np.ndarray:
    with _open(path) as image:
        if image.format == "PNG" and str(image.tile[0].args).startswith(DEEP_MODES):
            # Pillow would keep only the upper 8 bits.
            from imagecodecs import png_decode

            return np.asarray(png_decode(path.read_bytes()))
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image if image.mode in PLAIN_MODES else image.convert("RGBA"))
