"""DICOM, as a viewer shows it: rescaled, windowed, and then inverted once if MONOCHROME1."""

import re
import struct
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut

from tumorlab.io.images.header import Header
from tumorlab.io.images.image import Spacing
from tumorlab.io.images.kinds import SLIDE_REMEDY, unreadable
from tumorlab.io.images.levels import WHITE, Pixels, between, by_type, without_alpha

HOUNSFIELD_RANGE = (-1024, 3071)
SCANNER = ("Modality", "Manufacturer", "ManufacturerModelName")
JPEG_END, JPEG_LS_FRAME = b"\xff\xd9", b"\xff\xf7"
# What anonymisers leave in every file. With a number, it is a pseudonym.
NOBODY = re.compile(r"(anon[a-z]*|unknown|none|patient|no ?(id|name)|removed|[\W_0])*", re.I)
# What an archive exports beside its pictures, by the name of its SOP class.
COMPANION = re.compile(
    r"\bSR\b|Presentation State|RT (Structure|Plan|Dose)|Segmentation|Encapsulated|Waveform|"
    r"Key Object|Directory|Registration"
)
# These are about untidy tags and padding, and can quote a patient's details.
warnings.filterwarnings("ignore", category=UserWarning, module="pydicom")


def is_companion(path: Path) -> bool:
    """Whether the file says that it is a report, a plan or the like."""
    try:
        kind = pydicom.filereader.read_file_meta_info(path).MediaStorageSOPClassUID
        return bool(COMPANION.search(kind.name))
    except Exception:
        # A damaged file is refused later, by name.
        return False


def read_header(path: Path) -> Header:
    tags = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    if "TotalPixelMatrixRows" in tags:
        raise unreadable(path, f"is a whole slide. {SLIDE_REMEDY}")
    if "Rows" not in tags:
        raise ValueError("it holds no picture")
    names = (str(tags.get(name) or "").strip() for name in ("PatientID", "PatientName"))
    return Header(
        (tags.Rows, tags.Columns),
        f"DICOM {tags.get('BitsStored', 'float')}",
        int(tags.get("NumberOfFrames") or 1),
        _spacing(tags),
        " ".join(str(tags.get(name) or "") for name in SCANNER).strip(),
        next((name for name in names if not NOBODY.fullmatch(name)), ""),
    )


def _spacing(tags: pydicom.Dataset) -> Spacing | None:
    """In the patient, or else at the detector. An untidy tag is no reason to refuse a file."""
    for name in ("PixelSpacing", "ImagerPixelSpacing"):
        with suppress(Exception):
            down, across = map(float, tags[name].value)
            return Spacing((down, across), "mm")
    return None


def read_pixels(path: Path) -> Pixels:
    stored, tags = _read(path)
    colours = tags.PhotometricInterpretation
    if colours == "PALETTE COLOR":
        return by_type(without_alpha(apply_color_lut(stored, tags)))
    if stored.ndim == 3:
        return between(without_alpha(stored), 0, 2**tags.BitsStored - 1)
    pixels = _windowed(stored, tags)
    return WHITE - pixels if colours == "MONOCHROME1" else pixels


def read_mask(path: Path) -> np.ndarray:
    return without_alpha(_read(path)[0])


def _read(path: Path) -> tuple[np.ndarray, pydicom.Dataset]:
    tags = pydicom.dcmread(path, force=True)
    tags.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
    if not any(name in tags for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise ValueError("it is cut off")
    stored = _decoded(tags)
    if stored.size != tags.Rows * tags.Columns * tags.SamplesPerPixel:
        raise ValueError("it holds another size, or more frames, than its tags say")
    if stored.dtype.kind == "f" and not np.isfinite(stored).all():
        raise ValueError("some of its pixels are NaN or infinite")
    # An enhanced file keeps its rescale and window with its frame.
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in tags.get(groups) or ():
            for name in ("PixelValueTransformationSequence", "FrameVOILUTSequence"):
                for item in group.get(name) or ():
                    tags.update(item)
    return stored, tags


def _decoded(tags: pydicom.Dataset) -> np.ndarray:
    syntax = tags.file_meta.TransferSyntaxUID
    if syntax == pydicom.uid.JPEGExtended12Bit and tags.BitsStored > 8:
        # No decoder of pydicom's with a permissive licence reads 12-bit JPEG.
        from imagecodecs import jpeg8_decode

        frame = get_frame(tags.PixelData, 0, number_of_frames=1)
        if JPEG_END not in frame[-16:]:
            raise ValueError("it is cut off")
        return jpeg8_decode(frame)
    if syntax in pydicom.uid.JPEGLSTransferSyntaxes:
        # GDCM would end the whole process, or crop the picture.
        frame = get_frame(tags.PixelData, 0, number_of_frames=1)
        size = struct.unpack_from(">HHB", frame, frame.find(JPEG_LS_FRAME) + 5)
        if size != (tags.Rows, tags.Columns, tags.SamplesPerPixel):
            raise ValueError("it holds another size than its tags say")
    try:
        return tags.pixel_array
    except RuntimeError as error:
        raise ValueError(f"its pixels, stored as {syntax.name}, cannot be decoded") from error


def _windowed(stored: np.ndarray, tags: pydicom.Dataset) -> Pixels:
    values = _rescaled(stored, tags)
    centre, width = _first(tags.get("WindowCenter")), _first(tags.get("WindowWidth"))
    if centre is not None and width is not None and width > 0:
        shape = tags.get("VOILUTFunction")
        if shape == "SIGMOID":
            return between(np.tanh(2 * (values.astype(np.float64) - centre) / width), -1, 1)
        black = centre - width / 2
        return between(values, black, black + width - (shape != "LINEAR_EXACT"))
    if tables := tags.get("VOILUTSequence"):
        return between(_looked_up(values, tables[0]), 0, 2 ** tables[0].LUTDescriptor[2] - 1)
    if tags.get("Modality") == "CT" and "RescaleIntercept" in tags:
        return between(values, *HOUNSFIELD_RANGE)
    # The whole range of 32 bits would leave such a picture a few levels.
    if stored.dtype.kind == "f" or tags.BitsStored > 16:
        return by_type(values)
    lowest = -(2 ** (tags.BitsStored - 1)) * tags.PixelRepresentation
    ends = _rescaled(np.array([lowest, lowest + 2**tags.BitsStored - 1]), tags)
    return between(values, float(ends.min()), float(ends.max()))


def _rescaled(stored: np.ndarray, tags: pydicom.Dataset) -> np.ndarray:
    if tables := tags.get("ModalityLUTSequence"):
        return _looked_up(stored, tables[0])
    slope, intercept = _first(tags.get("RescaleSlope")), _first(tags.get("RescaleIntercept"))
    return stored * (slope or 1.0) + (intercept or 0.0) if slope or intercept else stored


def _looked_up(values: np.ndarray, table: pydicom.Dataset) -> np.ndarray:
    """pydicom's own look-up wraps round in a table of over 256 entries of 8 bits."""
    (n_entries, first, _), entries = table.LUTDescriptor, table.LUTData
    if isinstance(entries, bytes):
        order = ">" if table.original_encoding[1] is False else "<"
        entries = np.frombuffer(entries, f"{order}u{len(entries) // (n_entries or 2**16)}")
    return np.take(entries, np.round(values).astype(np.int64) - first, mode="clip")


def _first(value: Any) -> float | None:
    if isinstance(value, pydicom.multival.MultiValue):
        value = value[0]
    return None if value in (None, "") else float(value)
