"""DICOM, as a viewer shows it: rescaled, windowed, and then inverted once if MONOCHROME1."""

from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi

from tumorlab.errors import InputError
from tumorlab.io.images.header import Header
from tumorlab.io.images.kinds import SLIDE_REMEDY
from tumorlab.io.images.levels import WHITE, Pixels, between, by_type, without_alpha

HOUNSFIELD_RANGE = (-1024, 3071)


def read_header(path: Path) -> Header:
    tags = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    if "TotalPixelMatrixRows" in tags:
        raise InputError(f"{path} is a whole slide. {SLIDE_REMEDY}")
    if "Rows" not in tags:
        raise ValueError("it holds no picture")
    scanner = (
        tags.get(name) or "" for name in ("Modality", "Manufacturer", "ManufacturerModelName")
    )
    return Header(
        tags.Columns,
        tags.Rows,
        f"DICOM {tags.BitsStored}",
        int(tags.get("NumberOfFrames") or 1),
        " ".join(map(str, scanner)).strip(),
        str(tags.get("PatientID") or tags.get("PatientName") or "").strip(),
    )


def read_pixels(path: Path) -> Pixels:
    tags = pydicom.dcmread(path, force=True)
    tags.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
    stored, colours = tags.pixel_array, tags.PhotometricInterpretation
    if colours == "PALETTE COLOR":
        return by_type(without_alpha(apply_color_lut(stored, tags)))
    if stored.ndim == 3:
        return between(without_alpha(stored), 0, 2**tags.BitsStored - 1)
    pixels = _windowed(stored, tags)
    return WHITE - pixels if colours == "MONOCHROME1" else pixels


def _windowed(stored: np.ndarray, tags: pydicom.Dataset) -> Pixels:
    values = apply_modality_lut(stored, tags)
    centre, width = _first(tags.get("WindowCenter")), _first(tags.get("WindowWidth"))
    if centre is not None and width:
        shape = tags.get("VOILUTFunction")
        if shape == "SIGMOID":
            return between(np.tanh(2 * (values.astype(np.float64) - centre) / width), -1, 1)
        black = centre - width / 2
        return between(values, black, black + width - (shape != "LINEAR_EXACT"))
    if tables := tags.get("VOILUTSequence"):
        shown = apply_voi(np.round(values).astype(np.int32), tags)
        return between(shown, 0, 2 ** tables[0].LUTDescriptor[2] - 1)
    if tags.get("Modality") == "CT" and "RescaleIntercept" in tags:
        return between(values, *HOUNSFIELD_RANGE)
    if stored.dtype.kind == "f":
        return by_type(values)
    lowest = -(2 ** (tags.BitsStored - 1)) * tags.PixelRepresentation
    ends = apply_modality_lut(np.array([lowest, lowest + 2**tags.BitsStored - 1]), tags)
    return between(values, float(ends.min()), float(ends.max()))


def _first(value: Any) -> float | None:
    if isinstance(value, pydicom.multival.MultiValue):
        value = value[0]
    return None if value in (None, "") else float(value)
