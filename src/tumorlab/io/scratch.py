"""Where output is made before it appears, and how two runs with one output keep apart.

The locks are the operating system's, so those of a killed run end with it.
"""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tumorlab.errors import InputError

if TYPE_CHECKING:
    from filelock import BaseFileLock


@contextmanager
def sole_turn(out: Path) -> Iterator[None]:
    """Wait until no other run is changing `out`, which takes each of them a moment."""
    folder = out.parent if os.access(out.parent, os.W_OK) else out
    with _naming_faults(out), _lock(path := folder / f"{_prefix(out)}lock"):
        try:
            yield
        finally:
            # A run that was waiting on this file sees that it has gone, and makes another.
            with suppress(OSError):
                path.unlink()


@contextmanager
def scratch_for(out: Path, folder: Path) -> Iterator[Path]:
    """An empty folder in `folder`, which is `out` or its parent, for as long as this run needs."""
    scratch = folder / f"{_prefix(out)}{secrets.token_hex(4)}"
    try:
        with _naming_faults(out), ExitStack() as held:
            folder.mkdir(parents=True, exist_ok=True)
            with sole_turn(out):
                _remove_abandoned(out)
                scratch.mkdir()
                held.enter_context(_lock(scratch / "lock"))
            (scratch / "new").mkdir()
            yield scratch / "new"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _naming_faults(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{out} could not be written: {error.strerror or error}.", "output"
        ) from error


def _remove_abandoned(out: Path) -> None:
    pattern = glob.escape(_prefix(out)) + "[0-9a-f]" * 8
    for scratch in (*out.parent.glob(pattern), *out.glob(pattern)):
        # A lock that is held raises an OSError.
        with suppress(OSError):
            _lock(scratch / "lock").acquire(blocking=False).lock.release()
            shutil.rmtree(scratch)


def _prefix(out: Path) -> str:
    return f".partial-{out.name[:60]}-"


def _lock(path: Path) -> BaseFileLock:
    # Scoring without an output file should not pay for this import.
    from filelock import FileLock

    return FileLock(path, thread_local=False)
