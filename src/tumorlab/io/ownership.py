"""Which files of a folder tumorlab wrote. It replaces no others."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tumorlab.errors import InputError, Option, listing
from tumorlab.io.unlisted import unlisted_run

# Each file of a run, with its SHA-256. One that no longer matches holds someone's work.
INVENTORY = Path(".tumorlab-files.json")


def files_in(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def write_inventory(folder: Path, files: Iterable[Path]) -> None:
    digests = {name.as_posix(): _digest(folder / name) for name in files}
    (folder / INVENTORY).write_text(json.dumps(digests, indent=2) + "\n", "utf-8")


def run_files(folder: Path) -> list[Path]:
    """The files of the run in this folder that are as tumorlab left them."""
    try:
        listed = dict(json.loads((folder / INVENTORY).read_bytes()))
    except OSError, ValueError, TypeError:
        return unlisted_run(folder)
    return [
        name
        for name, digest in zip(map(Path, listed), listed.values(), strict=True)
        if not name.anchor and ".." not in name.parts and _digest(folder / name) == digest
    ]


def output_error(cause: str, *, may_overwrite: bool = False) -> InputError:
    otherwise = t", or add {Option('overwrite')}" if may_overwrite else ""
    return InputError(t"{cause} Choose another {Option('out')}{otherwise}.", "output")


def replaceable(
    out: Path, names: Sequence[str], coming: Iterable[Path] = (), *, overwrite: bool
) -> list[Path]:
    """The earlier run's files, unless a run with these entries and files may not be written."""
    earlier = run_files(out)
    if others := sorted({name.parts[0] for name in earlier} - set(names)):
        raise output_error(
            f"{out} holds a model or scores from another command ({listing(others)})."
        )
    files = {*coming, *(Path(name) for name in names if Path(name).suffix)}
    folders = {Path(name) for name in names if not (Path(name).suffix or (out / name).is_dir())}
    if theirs := [n for n in sorted((files | folders) - set(earlier)) if os.path.lexists(out / n)]:
        raise InputError(
            t"{out} holds {listing(theirs)}, which tumorlab did not write, or someone has changed "
            t"since, and so never replaces. Move or rename that, or choose another "
            t"{Option('out')}.",
            "output",
            values=theirs,
        )
    if earlier and not overwrite:
        entries = dict.fromkeys(name.parts[0] for name in earlier)
        raise output_error(f"{out} already holds {listing(entries)}.", may_overwrite=True)
    return earlier


def _digest(path: Path) -> str:
    """Empty for what is no plain file that can be read."""
    if path.is_file() and not path.is_symlink():
        with suppress(OSError), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
