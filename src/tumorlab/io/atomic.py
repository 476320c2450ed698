"""Output that appears whole or not at all, even if the program is killed or the disk fills."""

import ctypes
import glob
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tumorlab.errors import InputError

AT_FDCWD, RENAME_EXCHANGE = -100, 2


@contextmanager
def whole_file(out: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `out` once the writing has succeeded."""
    with _scratch(out, out.parent) as scratch:
        yield scratch / out.name
        _flush(scratch)
        if out.is_file():
            shutil.copymode(out, scratch / out.name)
        (scratch / out.name).replace(out)


@contextmanager
def whole_folder(out: Path, names: Iterable[str]) -> Iterator[Path]:
    """Yield a folder to fill. Its content then replaces the entries `names` of `out`."""
    out, names = out.resolve(), list(names)
    is_new = not out.exists()
    is_alone = is_new or _holds_only(out, names)
    with _scratch(out, out.parent if is_alone else out) as scratch:
        new = scratch / "new"
        new.mkdir()
        yield new
        _flush(new)
        if is_new:
            new.rename(out)
        elif not (is_alone and _holds_only(out, names) and _exchange(new, out)):
            _swap_entries(new, out, names, scratch / "old")


@contextmanager
def _scratch(out: Path, folder: Path) -> Iterator[Path]:
    prefix = f".partial-{out.name[:100]}-"
    scratch = folder / f"{prefix}{secrets.token_hex(4)}"
    # What a killed run left behind.
    for stale in folder.glob(glob.escape(prefix) + "?" * 8):
        if not (stale / "old").exists():
            shutil.rmtree(stale, ignore_errors=True)
    try:
        scratch.mkdir(parents=True)
        yield scratch
    except OSError as error:
        raise InputError(f"{out} could not be written: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _flush(folder: Path) -> None:
    """Or a power cut could keep the new name and lose the content."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file)


def _holds_only(folder: Path, names: list[str]) -> bool:
    """Whether the folder itself may be replaced: it has nothing of the user's, nor the user."""
    is_free = os.access(folder.parent, os.W_OK) and not Path.cwd().is_relative_to(folder)
    return is_free and not folder.is_mount() and all(e.name in names for e in folder.iterdir())


def _exchange(new: Path, out: Path) -> bool:
    """Swap two folders in one step, which Linux can on most file systems."""
    if sys.platform != "linux" or not hasattr(library := ctypes.CDLL(None), "renameat2"):
        return False
    shutil.copymode(out, new)
    return not library.renameat2(AT_FDCWD, bytes(new), AT_FDCWD, bytes(out), RENAME_EXCHANGE)


def _swap_entries(new: Path, out: Path, names: list[str], old: Path) -> None:
    """Two runs are never mixed, and an error or Ctrl-C puts the earlier one back."""
    old.mkdir()
    moves = [(out / name, old / name) for name in names if (out / name).exists()]
    moves += [(entry, out / entry.name) for entry in new.iterdir()]
    n_started = 0
    try:
        for source, target in moves:
            n_started += 1
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves[:n_started]):
            with suppress(FileNotFoundError):
                target.rename(source)
        raise
