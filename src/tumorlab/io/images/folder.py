"""A folder of images, or a single one, as a table of files and their classes."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option, Text, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.images import mias
from tumorlab.io.images.decode import is_companion
from tumorlab.io.images.kinds import is_picture, unreadable
from tumorlab.io.images.masks import find_masks
from tumorlab.io.imaging import Imaging
from tumorlab.io.limits import MAX_IMAGES, check_limit
from tumorlab.io.outcome import NEGATIVE_WORD, POSITIVE_WORD
from tumorlab.io.table import Table

FILE, CLASS = "file", "class"
SPLIT = re.compile(
    r"((train|test)(ing)?|val(id|idation)?|dev|hold.?out)[-_ ]?(set|data|dataset|images)?"
    r"|(fold|split)[-_ ]?\d+",
    re.I,
)
DIGITS = re.compile(r"\d+")
MAX_GRADES = 7
NUMBERED_CLASS = re.compile(r"(class|label|type|category)?[-_ ]?0")
SHORT_CLASSES = ({"0", "1"}, {"b", "m"})


def read_single_image(path: Path, mask: str | None, region: Sequence[str]) -> Table:
    """With no table to hold them, `mask` is a file and `region` is three numbers."""
    cells = {FILE: path.name} | dict(zip(mias.REGION, region, strict=False))
    cells |= {"mask": str(Path(mask).expanduser().absolute())} if mask else {}
    imaging = Imaging(FILE, "mask" if mask else None, mias.REGION if region else ())
    columns = {name: pa.array([cell]) for name, cell in cells.items()}
    return Table(path.name, columns, np.array([1]), folder=path.parent, imaging=imaging)


def read_folder(folder: Path, *, by_lesion: bool = False) -> Table:
    """`by_lesion` asks for a row for each lesion, where the folder says where they are."""
    files = _files_under(folder)
    pictures = _pictures_among(files)
    others = sorted(set(files) - set(pictures))
    check_limit(str(folder), len(pictures), MAX_IMAGES, "images", "Use fewer.")
    masks = find_masks(folder, pictures)
    images = [file for file in pictures if file not in masks]
    if not images:
        message = f"{folder} holds no images. Name a table in it, or another folder."
        raise InputError(message, "missing_file", values=[str(folder)])
    info = mias.find_info(others)
    if info:
        rows = mias.read_info(info, images, by_lesion=by_lesion)
        others.remove(info)
    else:
        classes = _classes([image.relative_to(folder).parts[:-1] for image in images])
        rows = [(image, {CLASS: name}) for image, name in zip(images, classes, strict=True)]
    cells = {FILE: pa.array([_name_of(image, folder) for image, _ in rows])}
    cells |= {name: pa.array([row[name] for _, row in rows]) for name in rows[0][1]}
    has_classes = cells[CLASS].null_count < len(rows)
    return Table(
        folder.resolve().name,
        cells if has_classes else {FILE: cells[FILE]},
        np.arange(len(rows)) + 1,
        _set_aside(folder, sorted(masks), others),
        folder=folder,
        target=CLASS if has_classes else None,
        imaging=Imaging(FILE, region=mias.REGION if info and by_lesion else ()),
    )


def warn_of_files_set_aside(table: Table) -> None:
    """For the commands that show no audit."""
    for finding in table.findings if table.imaging else ():
        logging.getLogger("tumorlab").warning(
            "%s Left out: %s.", finding.message, listing(finding.files, 3)
        )


def _pictures_among(files: list[Path]) -> list[Path]:
    """A file numbered like pictures that have no suffix is a picture too, if a damaged one."""
    known = {file for file in files if is_picture(file)}
    series = {DIGITS.sub("0", file.name) for file in known}
    alike = (file for file in files if file in known or DIGITS.sub("0", file.name) in series)
    return [file for file in alike if not is_companion(file)]


def _name_of(image: Path, folder: Path) -> str:
    name = image.relative_to(folder).as_posix()
    if name != name.encode(errors="replace").decode() or name != name.strip():
        message = f"The name {str(image)!r} cannot be written in a table. Rename the file."
        raise InputError(message, "unreadable_file", values=[str(image)])
    return name


def _files_under(folder: Path) -> list[Path]:
    """Every file but the hidden ones, and what macOS adds to a zip."""

    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, f"could not be opened: {error.strerror}.")

    files = []
    for here, folders, names in folder.walk(on_error=refuse, follow_symlinks=True):
        is_link = here != folder and here.is_symlink()
        if is_link and here.resolve() in map(Path.resolve, here.parents):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        files += [here / name for name in names if not name.startswith(".")]
    return sorted(files)


def _classes(paths: list[tuple[str, ...]]) -> list[str | None]:
    """The level of folders whose names most sound like outcomes, or else the first that differs.

    Train and test folders are no classes: the folds are drawn afresh, by patient.
    """
    paths = [tuple(part for part in path if not SPLIT.fullmatch(part)) for path in paths]
    levels = [
        [path[depth] if depth < len(path) else None for path in paths]
        for depth in range(max(map(len, paths)))
    ]
    varied = [level for level in levels if len(_names(level)) > 1 and not _are_patients(level)]
    if not varied:
        shared = [level for level in levels if len(_names(level)) == 1]
        return shared[-1] if shared else [None] * len(paths)
    level = max(varied, key=_likeness_to_outcomes)
    # One source's classes may lie deeper than another's.
    outcomes = {name for name in _outcomes(level) if not name.isdigit()}
    return [
        next((part for part in (name, *path) if part and part.casefold() in outcomes), name)
        for name, path in zip(level, paths, strict=True)
    ]


def _names(level: list[str | None]) -> set[str]:
    return {name.casefold() for name in level if name}


def _are_patients(level: list[str | None]) -> bool:
    """W1, W2 and so on, past what any scale of grades has."""
    stems = Counter(DIGITS.sub("0", name) for name in _names(level))
    return any(n > MAX_GRADES and not NUMBERED_CLASS.fullmatch(s) for s, n in stems.items())


def _likeness_to_outcomes(level: list[str | None]) -> tuple[bool, float]:
    """A hospital's name may hold "cancer" too, but seldom "benign" or "normal"."""
    outcomes = _outcomes(level)
    has_negative = any(NEGATIVE_WORD.search(name.replace("_", " ")) for name in outcomes)
    return has_negative, len(outcomes) / len(_names(level))


def _outcomes(level: list[str | None]) -> set[str]:
    names = _names(level)
    if names in SHORT_CLASSES:
        return names
    words = {name: name.replace("_", " ") for name in names}
    telling = {n for n, w in words.items() if POSITIVE_WORD.search(w) or NEGATIVE_WORD.search(w)}
    # "case 12" and "case 13" are patients, and "1 benign" and "2 malignant" are not.
    return telling if len({DIGITS.sub("", name) for name in telling}) == len(telling) else set()


def _set_aside(folder: Path, masks: list[Path], others: list[Path]) -> list[Finding]:
    def finding(kind: str, message: Text, files: list[Path]) -> list[Finding]:
        names = tuple(file.relative_to(folder).as_posix() for file in files)
        return [Finding(kind, (), "reported", message, names)] if files else []

    suffixes = Counter(f.suffix.lower() if f.suffix[1:].isalpha() else "other" for f in others)
    kinds = listing((f"{n:,} {suffix}" for suffix, n in suffixes.most_common()), quote=False)
    return finding(
        "masks_set_aside",
        t"{counted(len(masks), 'mask')} lay beside the images. Masks are not cases: to use them, "
        t"list each image and its mask in a table, and give {Option('image')} and "
        t"{Option('mask')}.",
        masks,
    ) + finding("other_files", f"Files that are not pictures were passed over: {kinds}.", others)
