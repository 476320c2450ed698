"""Output that appears whole or not at all, even if the program is killed or the disk fills.

`overwrite` is checked at the last moment, since another run may have finished in the meantime.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tumorlab.io import ownership
from tumorlab.io.ownership import INVENTORY, files_in
from tumorlab.io.scratch import scratch_for, sole_turn

AT_FDCWD, RENAME_EXCHANGE = -100, 2


@contextmanager
def atomic_write(out: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which becomes `out` once the writing has succeeded."""
    with scratch_for(out, out.parent) as new:
        yield new / out.name
        _flush(new)
        with sole_turn(out):
            refuse_existing(out, overwrite=overwrite)
            if out.is_file():
                shutil.copymode(out, new / out.name)
            (new / out.name).replace(out)


def refuse_existing(out: Path, *, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise ownership.output_error(f"{out} already exists.", may_overwrite=True)


@contextmanager
def atomic_folder(out: Path, names: Iterable[str], *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a folder to fill. Its files then replace those that an earlier run wrote in `out`.

    `names` are the entries that this kind of run may have.
    """
    out, names = out.resolve(), list(names)
    is_alone = not out.exists() or _holds_only(out, ownership.run_files(out))
    with scratch_for(out, out.parent if is_alone else out) as new:
        yield new
        coming = files_in(new)
        ownership.write_inventory(new, coming)
        _flush(new)
        with sole_turn(out):
            earlier = ownership.replaceable(out, names, coming, overwrite=overwrite)
            if not out.exists():
                new.rename(out)
            elif not (is_alone and _holds_only(out, earlier) and _exchange(new, out)):
                _swap_files(new, out, coming, earlier)


def _flush(folder: Path) -> None:
    """Or a power cut could keep the new name and lose the content."""
    for name in files_in(folder):
        with (folder / name).open("r+b") as file:
            os.fsync(file)


def _holds_only(folder: Path, files: list[Path]) -> bool:
    """Whether the folder itself may be replaced: it has nothing of the user's, nor the user."""
    is_free = os.access(folder.parent, os.W_OK) and not Path.cwd().is_relative_to(folder)
    ours = {folder / part for name in (*files, INVENTORY) for part in (name, *name.parents)}
    entries = (path in ours and not path.is_symlink() for path in folder.rglob("*"))
    return is_free and not folder.is_mount() and all(entries)


def _exchange(new: Path, out: Path) -> bool:
    """Swap two folders in one step, which Linux can on most file systems."""
    if sys.platform != "linux" or not hasattr(library := ctypes.CDLL(None), "renameat2"):
        return False
    shutil.copymode(out, new)
    return not library.renameat2(AT_FDCWD, bytes(new), AT_FDCWD, bytes(out), RENAME_EXCHANGE)


def _swap_files(new: Path, out: Path, coming: list[Path], earlier: list[Path]) -> None:
    """Two runs are never mixed, and an error or Ctrl-C puts the earlier one back.

    The inventory is the last file to leave and the first to come, so it always lists those present.
    """
    old = new.with_name("old")
    moves = [(out / name, old / name) for name in (*earlier, INVENTORY) if (out / name).exists()]
    moves += [(new / name, out / name) for name in (INVENTORY, *coming)]
    n_started = 0
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            n_started += 1
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves[:n_started]):
            with suppress(FileNotFoundError):
                target.rename(source)
        raise
    for name in {name.parent for name in earlier}:
        # Only an empty folder goes.
        with suppress(OSError):
            (out / name).rmdir()
