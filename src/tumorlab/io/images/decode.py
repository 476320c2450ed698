"""The one way to open a picture, whatever its format."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from math import prod
from pathlib import Path
from types import ModuleType

import numpy as np

from tumorlab.errors import InputError
from tumorlab.io.images import kinds
from tumorlab.io.images.header import Header
from tumorlab.io.images.image import IntensityImage, LabelMap
from tumorlab.io.limits import MAX_PIXELS, check_limit


def read_header(path: Path) -> Header:
    """This is quick, and refuses what is too large or not flat."""
    with _opened(path) as (_, header):
        return header


def read_image(path: Path) -> IntensityImage:
    """Levels from 0 to 65,535, with channels only where there is colour."""
    with _opened(path) as (reader, header):
        pixels = reader.read_pixels(path)
    return IntensityImage(pixels, header.spacing, has_channels=pixels.ndim > len(header.shape))


def read_mask(path: Path) -> LabelMap:
    """The labels as stored, with no window or inversion. A colour's is its highest channel."""
    with _opened(path) as (reader, header):
        labels = np.nan_to_num(reader.read_mask(path))
    return LabelMap(labels.max(-1) if labels.ndim > len(header.shape) else labels, header.spacing)


def is_companion(path: Path) -> bool:
    """A DICOM report, plan or the like, which an archive exports beside its pictures."""
    is_dicom = kinds.kind_by_content(path) == "dicom"
    return is_dicom and import_module("tumorlab.io.images.dicom").is_companion(path)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ModuleType, Header]]:
    if path.name.lower().endswith(kinds.VOLUME_SUFFIXES):
        raise kinds.unreadable(path, f"is a volume. {kinds.VOLUME_REMEDY}")
    if path.name.lower().endswith(kinds.SLIDE_SUFFIXES):
        raise kinds.unreadable(path, f"is a whole slide. {kinds.SLIDE_REMEDY}")
    reader = import_module(f"tumorlab.io.images.{kinds.kind_by_content(path) or 'raster'}")
    try:
        header = reader.read_header(path)
        check_limit(str(path), prod(header.shape), MAX_PIXELS, "pixels", kinds.SLIDE_REMEDY)
        if header.n_frames > 1:
            what = f"a volume or a film of {header.n_frames:,} frames"
            raise kinds.unreadable(path, f"is {what}. {kinds.VOLUME_REMEDY}")
        yield reader, header
    except InputError, MemoryError:
        raise
    except Exception as error:
        # Each decoder has its own errors for a damaged file.
        why = f"could not be read as a picture ({error})."
        remedy = "Save it again as PNG, JPEG, TIFF, BMP, PGM or DICOM, or remove it."
        raise kinds.unreadable(path, f"{why} {remedy}") from error
