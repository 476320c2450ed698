"""Features kept between runs, by the content of the files and the settings."""

import hashlib
import io
from contextlib import suppress
from pathlib import Path

import numpy as np

from tumorlab.errors import InputError, Option
from tumorlab.io.images.cases import Case
from tumorlab.io.private import VERSION, cache_entry, cache_folder
from tumorlab.runtime.arrays import Floats


class CaseCache:
    def __init__(self, case: Case) -> None:
        self._folder = cache_folder("features", case.within)
        self._content = hashlib.sha256(repr((VERSION, case.region)).encode())
        for path in (case.image, *case.masks):
            try:
                with path.open("rb") as file:
                    self._content.update(hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise InputError(
                    t"{path} could not be opened: {error.strerror}. A {Option('scheduler')}'s "
                    t"workers must see the images at the same paths."
                ) from error

    def get(self, settings: object, n_arrays: int) -> list[Floats] | None:
        with suppress(OSError, ValueError, EOFError), self._path(settings).open("rb") as file:
            return [np.load(file) for _ in range(n_arrays)]
        return None

    def put(self, settings: object, arrays: list[Floats]) -> None:
        content = io.BytesIO()
        for array in arrays:
            np.save(content, array)
        with suppress(OSError), cache_entry(self._path(settings)) as file:
            file.write(content.getbuffer())

    def _path(self, settings: object) -> Path:
        key = self._content.copy()
        key.update(repr(settings).encode())
        return self._folder / f"{key.hexdigest()[:32]}.npy"
