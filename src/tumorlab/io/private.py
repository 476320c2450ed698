"""The folder for what is kept between runs. It describes patients, so it is the user's alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from platformdirs import user_cache_path

# Part of every key, so that no release reads what another kept.
VERSION = version("tumorlab")


def cache_folder(name: str, within: Path | None) -> Path:
    home = os.environ.get("TUMORLAB_CACHE") or user_cache_path("tumorlab")
    return (within / ".cache" if within else Path(home)) / name


@contextmanager
def cache_entry(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears whole, or raises OSError."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete_on_close=False) as file:
        yield file
        file.close()
        Path(file.name).replace(path)
