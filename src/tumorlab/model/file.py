"""The model file: a zip of a JSON manifest and `.npy` arrays. Opening one runs no code."""

import io
import json
import math
import zipfile
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from tumorlab.errors import InputError
from tumorlab.io.limits import check_limit
from tumorlab.io.output import whole_file
from tumorlab.io.read import existing_file
from tumorlab.model.model import Model
from tumorlab.model.records import from_record, to_record
from tumorlab.scoring.base import require

FORMAT_VERSION = 1
FILE_NAME = "model.tumorlab"
MANIFEST = "manifest.json"
MOST_UNPACKED_BYTES = 4 * 2**30
MOST_MANIFEST_BYTES = 2**27


def save(model: Model, path: Path) -> None:
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def store(array: np.ndarray) -> str:
        # Members of a blend share their first steps, and so their arrays.
        return arrays.setdefault(id(array), (f"arrays/{len(arrays)}.npy", array))[0]

    manifest = {"format_version": FORMAT_VERSION} | to_record(model, store)
    with whole_file(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:

        def add(name: str, content: bytes) -> None:
            # A bare ZipInfo carries no clock time, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=3)

        add(MANIFEST, json.dumps(manifest, ensure_ascii=False, allow_nan=False).encode())
        for name, array in arrays.values():
            buffer = io.BytesIO()
            np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
            add(name, buffer.getvalue())


def model_path(path: str | PathLike[str]) -> Path:
    return existing_file(Path(path) / FILE_NAME if Path(path).is_dir() else path)


def load(path: str | PathLike[str]) -> Model:
    """Open a model file, or the one in a run's folder."""
    file = model_path(path)
    try:
        with zipfile.ZipFile(file) as archive:
            return _read(archive, file)
    except InputError:
        raise
    except Exception as error:
        # Whatever a damaged file trips over, the user needs the same answer.
        raise InputError(
            f"{file} is not a tumorlab model, or is damaged ({error}). Copy it again, or retrain."
        ) from error


def _read(archive: zipfile.ZipFile, file: Path) -> Model:
    size = sum(entry.file_size for entry in archive.infolist())
    check_limit(str(file), size, MOST_UNPACKED_BYTES, "bytes when unpacked", "It is not opened.")
    require(archive.getinfo(MANIFEST).file_size <= MOST_MANIFEST_BYTES, "size of the manifest")
    manifest = json.loads(archive.read(MANIFEST))
    version = manifest.pop("format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file} has model format {version}, newer than the format {FORMAT_VERSION} that this "
            "tumorlab reads. Upgrade tumorlab."
        )
    model = from_record(Model, manifest, cache(lambda name: _read_array(archive.read(name))))
    n_classes, rule = len(model.classes), model.rule
    require(model.scorer.check(len(model.predictors)) == n_classes > 1, "number of classes")
    require(len(rule.floors) == len(rule.miss_rates) == len(model.prevalence) == n_classes, "rule")
    require((rule.cutoff is None) == (n_classes > 2) and model.predictors, "cut-off")
    require(all(set(p.aliases.values()) <= set(p.levels) for p in model.predictors), "levels")
    return model


def _read_array(content: bytes) -> np.ndarray:
    """Unlike `np.load`, this allocates nothing on the header's word."""
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), "array version")
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype.kind in "if" and not is_fortran, "array type")
    array = np.frombuffer(content, dtype, offset=stream.tell())
    require(array.size == math.prod(shape) and np.isfinite(array).all(), "array")
    return array.reshape(shape).copy()
