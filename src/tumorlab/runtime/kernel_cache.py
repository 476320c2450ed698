"""A checksum beside Numba's cache of a kernel, so that a damaged file only means compiling again.

Numba does not flush these files, so a power cut can leave them empty or half written. Running
damaged machine code would crash or miscount.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


class CacheFiles:
    """The index and the machine code that Numba keeps in `folder` for one function."""

    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
        self._pattern, self._checksum = f"{name}-*.nb[ic]", Path(folder, f"{name}.sha256")

    def discard_if_damaged(self) -> None:
        with suppress(OSError):
            if self._checksum.read_bytes() == self._digest():
                return
        for path in self._paths():
            path.unlink(missing_ok=True)

    def save_checksum(self) -> None:
        with suppress(OSError):
            self._checksum.write_bytes(self._digest())

    def _paths(self) -> list[Path]:
        return sorted(self._checksum.parent.glob(self._pattern))

    def _digest(self) -> bytes:
        return hashlib.sha256(b"".join(path.read_bytes() for path in self._paths())).digest()
