"""Finding the data among the files that someone handed over: tables, images or both."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from tumorlab.errors import InputError
from tumorlab.io.images.kinds import is_picture
from tumorlab.io.images.masks import DOUBTFUL_WORD, MASK_WORD
from tumorlab.io.ownership import files_in
from tumorlab.io.read import PACKAGE_SUFFIXES, read_table
from tumorlab.io.table import Table
from tumorlab.options import FileOptions

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".data", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".arff"),
    *PACKAGE_SUFFIXES,
)
MAX_TABLES = 20


@dataclass(frozen=True)
class Source:
    """A table, or a folder of images, by its relative `path`.

    `image_columns` pairs the options `image` and `mask` with our guesses at their columns.
    """

    path: str
    is_folder: bool = False
    image_columns: tuple[tuple[str, str], ...] = ()


def find_sources(folder: Path) -> list[Source]:
    """The likeliest first: a table that names the images, the images, then any other table."""
    files = [name for name in files_in(folder) if not name.parts[0].startswith(".")]
    if not files:
        raise InputError("There is no table and no image in what you gave.", "missing_file")
    if len(files) == 1 and files[0].suffix == ".tumorlab":
        raise InputError(
            f"That is a model. To use it, run: tumorlab serve {quote(files[0].name)}",
            "unreadable_file",
        )
    pictures = {name for name in files if is_picture(folder / name)}
    others = [name for name in files if name not in pictures]
    others.sort(
        key=lambda n: (n.suffix.lower() not in TABLE_SUFFIXES, -(folder / n).stat().st_size)
    )
    if not pictures:
        return [Source(name.as_posix()) for name in others[:MAX_TABLES]]
    spellings = {text.casefold() for name in pictures for text in (name.name, name.stem)}
    tables = []
    for name in others[:MAX_TABLES]:
        with suppress(InputError):
            table = read_table(folder / name, FileOptions())
            if found := _image_columns(table, spellings, len(pictures)):
                tables.append(Source(name.as_posix(), image_columns=found))
    named = {table.path for table in tables}
    rest = [Source(n.as_posix()) for n in others[:MAX_TABLES] if n.suffix.lower() in TABLE_SUFFIXES]
    # Notes such as mini-MIAS's Info.txt belong with the images.
    beside = [name for name in files if name.suffix.lower() not in TABLE_SUFFIXES]
    images = Source(Path(os.path.commonpath([name.parent for name in beside])).as_posix(), True)
    return [*tables, images, *(table for table in rest if table.path not in named)]


def _image_columns(table: Table, files: set[str], n_files: int) -> tuple[tuple[str, str], ...]:
    counts, masks = Counter[str](), set()
    for name in table.cells:
        cells = table.distinct(name).text.to_pylist()
        hits = [c for c in cells if c.replace("\\", "/").rpartition("/")[2].casefold() in files]
        if hits and len(hits) >= min(len(table), n_files) / 3:
            counts[name] = len(hits)
            if MASK_WORD.search(words := f"{name} {hits[0]}") or DOUBTFUL_WORD.search(words):
                masks.add(name)
    # An age can match 61.png too, so the column that names the most files wins.
    ranked = sorted(counts, key=lambda name: (name in masks, -counts[name]))
    chosen = ranked[:1] + [name for name in ranked[1:] if name in masks]
    return tuple(zip(("image", "mask"), chosen, strict=False))
