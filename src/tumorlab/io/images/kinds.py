"""Telling pictures from the other files that lie beside them."""

import re
from pathlib import Path
from typing import Literal

from tumorlab.errors import InputError, Text

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pbm"),
    *(".pnm", ".gif", ".webp", ".jp2", ".heic", ".dcm", ".dicom", ".ima", ".j2k", ".jxl"),
    *(".avif", ".heif"),
)
VOLUME_SUFFIXES = (".nii", ".nii.gz", ".nrrd", ".mha", ".mhd", ".mgz")
SLIDE_SUFFIXES = (".svs", ".ndpi", ".mrxs", ".scn", ".vms", ".vsi", ".bif", ".czi", ".isyntax")
VOLUME_REMEDY = (
    "tumorlab takes flat pictures, and choosing a slice is a clinical decision: export the one "
    "that shows the lesion."
)
SLIDE_REMEDY = (
    "tumorlab takes flat pictures, and a whole slide shrunk to fit would lose its cells: export "
    "tiles or fields of view, named after their patient."
)
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
RASTER_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|BM.{4}\0{4}|P[2356]\s+(#|\d+\s+\d+\s+\d)|GIF8[79]a|"
    rb"RIFF.{4}WEBP|\0\0\0\x0cjP  ",
    re.S,
)
# Old DICOM files have no preamble, and start with their first group of tags.
BARE_DICOM_GROUPS = (b"\x02\0", b"\x08\0")


def kind_by_content(path: Path) -> Literal["dicom", "tiff", "raster"] | None:
    try:
        with path.open("rb") as file:
            start = file.read(132)
    except OSError as error:
        raise unreadable(path, f"could not be opened: {error.strerror}.") from error
    if start[128:] == b"DICM" or (start[:2] in BARE_DICOM_GROUPS and start[3:4] == b"\0"):
        return "dicom"
    if start.startswith(TIFF_SIGNATURES):
        return "tiff"
    return "raster" if RASTER_SIGNATURE.match(start) else None


def is_picture(path: Path) -> bool:
    """By its name or its content, so that a damaged picture is refused and not passed over."""
    name = path.name.lower()
    if name.endswith(SUFFIXES + VOLUME_SUFFIXES + SLIDE_SUFFIXES):
        return True
    return name != "dicomdir" and path.is_file() and kind_by_content(path) is not None


def unreadable(path: Path, why: Text) -> InputError:
    return InputError(t"{path} {why}", "unreadable_file", values=[str(path)])
