"""Features kept between runs, by the content of the files and the settings.

They describe patients, so the folder is the user's alone. Losing it costs only time.
"""

import hashlib
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from tumorlab.errors import InputError
from tumorlab.io.images.cases import Case
from tumorlab.io.output import whole_file
from tumorlab.runtime.arrays import Floats

VERSION = version("tumorlab")


class CaseCache:
    def __init__(self, case: Case) -> None:
        home = os.environ.get("TUMORLAB_CACHE") or user_cache_path("tumorlab")
        self._folder = case.within / ".cache" if case.within else Path(home, "features")
        self._content = hashlib.sha256(repr((VERSION, case.region)).encode())
        for path in (case.image, *case.masks):
            with path.open("rb") as file:
                self._content.update(hashlib.file_digest(file, "sha256").digest())

    def get(self, settings: object) -> Floats | None:
        with suppress(OSError, ValueError, EOFError):
            return np.load(self._path(settings))
        return None

    def put(self, settings: object, values: Floats) -> None:
        with suppress(OSError, InputError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with whole_file(self._path(settings)) as scratch:
                scratch.touch(0o600)
                np.save(scratch, values)

    def _path(self, settings: object) -> Path:
        key = self._content.copy()
        key.update(repr(settings).encode())
        return self._folder / f"{key.hexdigest()[:32]}.npy"
