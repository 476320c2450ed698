"""Finished folds, kept until their study is written, so that an interrupted one can resume."""

import hashlib
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tumorlab.io.private import VERSION, cache_entry, cache_folder
from tumorlab.model.archive import read_manifest, read_value, write_archive
from tumorlab.validation.fold import CVConfig, FoldResult, Split

# Those of a study that was never resumed go after this long.
MAX_SECONDS = 30 * 24 * 3600


@dataclass
class Checkpoints:
    """With no `folder`, nothing is kept."""

    folder: Path | None = None
    used: list[Path] = field(default_factory=list)

    def places(self, config: CVConfig, splits: list[Split]) -> list[Path | None]:
        """A fold's file is named by everything that it depends on."""
        if self.folder is None or not all(method.is_storable for method in config.methods):
            return [None] * len(splits)
        dataset, features = config.dataset, config.features or {}
        methods = [method.name for method in config.methods]
        whole = _digest(
            (VERSION, np.__version__, methods, config.settings, list(features)),
            *(dataset.X, dataset.y, dataset.groups, dataset.n_levels, dataset.block_names()),
            *(dataset.n_classes, dataset.y_extra, dataset.times, *features.values()),
        )
        places = [self.folder / _digest(whole, *vars(split).values()) for split in splits]
        self.used += places
        return list(places)


_checkpoints: ContextVar[Checkpoints | None] = ContextVar("checkpoints", default=None)


@contextmanager
def resuming(within: Path | None) -> Iterator[None]:
    """Keep the folds that finish in this block, and forget them if it ends well."""
    folder = cache_folder("folds", within)
    checkpoints = Checkpoints(folder)
    with _checkpoints.set(checkpoints):
        yield
    with suppress(OSError):
        for path in list(folder.iterdir()):
            if path in checkpoints.used or time.time() - path.stat().st_mtime > MAX_SECONDS:
                path.unlink()


def current_checkpoints() -> Checkpoints:
    return _checkpoints.get() or Checkpoints()


def recall(place: Path | None) -> FoldResult | None:
    # A damaged file only means that the fold is run again.
    with suppress(Exception), zipfile.ZipFile(place or "") as archive:
        return read_value(archive, FoldResult, read_manifest(archive))
    return None


def keep(place: Path | None, fold: FoldResult) -> None:
    if place:
        with suppress(OSError), cache_entry(place) as file:
            write_archive(file, fold, {})


def _digest(*values: object) -> str:
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            digest.update(repr((value.dtype, value.shape)).encode())
            digest.update(np.ascontiguousarray(value).view(np.uint8).data)
        else:
            digest.update(repr(value).encode())
    return digest.hexdigest()
