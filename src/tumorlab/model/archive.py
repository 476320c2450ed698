"""A dataclass as a zip of a JSON manifest and `.npy` arrays. Opening one runs no code."""

import io
import json
import math
import zipfile
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from tumorlab.io.records import RecordReader, to_record
from tumorlab.scoring.base import require

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 2**31
MAX_MANIFEST_BYTES = 2**25
# Our arrays are packed to no less than a 200th, past their first few megabytes.
MAX_EXPANSION, FREE_BYTES = 200, 2**26
# Each use of an array costs time, so one may not be named without end.
MAX_USES = 20


def write_archive(file: IO[bytes], value: Any, heading: dict[str, Any]) -> None:
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def store(array: np.ndarray) -> str:
        # Members of a blend share their first steps, and so their arrays.
        return arrays.setdefault(id(array), (f"arrays/{len(arrays)}.npy", array))[0]

    manifest = json.dumps(heading | to_record(value, store), ensure_ascii=False, allow_nan=False)
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            # A bare ZipInfo carries no clock time, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)

        add(MANIFEST, manifest.encode())
        for name, array in arrays.values():
            buffer = io.BytesIO()
            np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
            add(name, buffer.getvalue())


def is_archive(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, MANIFEST).exists()


def read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    """Refuses, before unpacking anything, an archive that would fill the memory."""
    entries = archive.infolist()
    unpacked = sum(entry.file_size for entry in entries)
    packed = sum(entry.compress_size for entry in entries)
    most = min(MAX_UNPACKED_BYTES, FREE_BYTES + MAX_EXPANSION * packed)
    if unpacked > most or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise ValueError(f"it would unpack to {unpacked:,} bytes, which is too large")
    methods = {entry.compress_type for entry in entries}
    require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "compression")
    return json.loads(_read_entry(archive, MANIFEST))


def read_value(archive: zipfile.ZipFile, kind: type, manifest: dict[str, Any]) -> Any:
    read_once = cache(lambda name: _as_array(_read_entry(archive, name)))
    allowance = FREE_BYTES + MAX_USES * sum(entry.file_size for entry in archive.infolist())

    def use(name: str) -> np.ndarray:
        nonlocal allowance
        allowance -= read_once(name).nbytes
        require(allowance >= 0, "use of arrays")
        return read_once(name)

    return RecordReader(use).read(kind, manifest)


def _read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Never more than the size that the entry declares."""
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)


def _as_array(content: bytes) -> np.ndarray:
    """Unlike `np.load`, this allocates nothing on the header's word."""
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), "array version")
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype.kind in "if" and not is_fortran, "array type")
    array = np.frombuffer(content, dtype, offset=stream.tell())
    require(array.size == math.prod(shape) and np.isfinite(array).all(), "array")
    # An empty array could claim any width, and so any amount of memory.
    require(max(shape, default=0) <= max(array.size, 2**20), "array shape")
    return array.reshape(shape).copy()
