"""Features kept between runs, in a folder of limited size.

A case has one file, named by its content, that holds a record with a field for each extractor.
"""

import hashlib
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from tumorlab.errors import InputError, Option
from tumorlab.io.images.cases import Case
from tumorlab.io.images.kinds import unreadable
from tumorlab.io.private import VERSION, cache_entry, cache_folder
from tumorlab.runtime.arrays import Floats

DEFAULT_GIGABYTES = "2"
# The folder may be one of the user's own, so only files with this ending are ever deleted.
SUFFIX = ".tumorlab.npy"
SPARE_SHARE = 0.1
BYTES_PER_MARK = 4096


def entry_of(case: Case, variant: object) -> Path:
    key = hashlib.sha256(repr((VERSION, case.region, variant)).encode())
    for path in (case.image, *case.masks):
        try:
            with path.open("rb") as file:
                key.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            remedy = t"A {Option('scheduler')}'s workers must see the images at the same paths."
            raise unreadable(path, t"could not be opened: {error.strerror}. {remedy}") from error
    return cache_folder("features", case.within) / f"{key.hexdigest()[:32]}{SUFFIX}"


def read_entry(path: Path) -> dict[str, Floats]:
    """Empty where the file is absent or damaged."""
    kept = {}
    with suppress(Exception):
        record = np.load(path)
        kept = {key: record[key] for key in record.dtype.names}
        os.utime(path)
    return kept


def write_entry(path: Path, kept: dict[str, Floats]) -> None:
    """All runs append marks to one tally, so the folder is scanned only when it may be full."""
    limit, tally = _limit(), path.with_name("tumorlab-tally")
    record = np.array(tuple(kept.values()), [(key, "f8", kept[key].shape) for key in kept])
    with suppress(OSError):
        with cache_entry(path) as file:
            np.save(file, record)
            n_marks = 1 + file.tell() // BYTES_PER_MARK
        with open(tally, "ab", buffering=0, opener=partial(os.open, mode=0o600)) as marks:
            marks.write(bytes(n_marks))
            n_written = marks.tell() * BYTES_PER_MARK
        if n_written > SPARE_SHARE * limit:
            # Of several runs that get here at once, all but one fail to remove it.
            tally.unlink()
            _prune(path.parent, (1 - SPARE_SHARE) * limit)


def _limit() -> float:
    stated = os.environ.get("TUMORLAB_CACHE_GB") or DEFAULT_GIGABYTES
    if not re.fullmatch(r"\d*\.?\d+", stated):
        raise InputError(f"TUMORLAB_CACHE_GB must be a number, not {stated!r}.", "environment")
    return float(stated) * 1e9


def _prune(folder: Path, room: float) -> None:
    """Keep the most recently used entries that fit. Another run may be removing some too."""
    stats = {}
    for path in folder.glob(f"*{SUFFIX}"):
        with suppress(OSError):
            stats[path] = path.stat()
    for path in sorted(stats, key=lambda path: -stats[path].st_mtime_ns):
        room -= stats[path].st_size
        if room < 0:
            with suppress(OSError):
                path.unlink()
