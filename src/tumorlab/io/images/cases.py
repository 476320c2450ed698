"""From a table's cells to each row's image, and its mask or region."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io.columns import decimal_of
from tumorlab.io.images.kinds import SUFFIXES
from tumorlab.io.imaging import Imaging
from tumorlab.io.limits import MAX_IMAGES
from tumorlab.io.schema import ColumnType, read_values
from tumorlab.io.table import Table
from tumorlab.io.text import NO_NUMBER, as_text
from tumorlab.options import FileOptions
from tumorlab.runtime.arrays import Ints

# Between the files of one row's several masks.
MASK_SEPARATOR = "&"
type Region = tuple[float, ...]


@dataclass(frozen=True)
class Case:
    """`name` is the image as the user wrote it. A region is x, y and radius."""

    name: str
    image: Path
    masks: tuple[Path, ...] = ()
    region: Region = ()
    within: Path | None = None

    @property
    def is_outlined(self) -> bool:
        return bool(self.masks or self.region)


def imaging_of(table: Table, options: FileOptions, known: Imaging | None = None) -> Imaging | None:
    """The table's image columns: its own, or those that the options name, or the `known`."""
    if table.imaging:
        return table.imaging
    image = options.image or (known and known.image)
    if not image:
        if options.mask or options.region:
            column = Option("image", choices=tuple(table.cells))
            raise InputError(
                t"{Option('mask')} and {Option('region')} need {column}, the column that names the "
                t"images."
            )
        return None
    mask, region = options.mask, options.region
    if known and not (mask or region):
        mask, region = known.mask, known.region
    return Imaging(
        table.require(image, "image"),
        table.require(mask, "mask") if mask else None,
        tuple(table.require(name, "region") for name in region),
    )


def file_names(table: Table, column: str) -> list[str]:
    """Empty where a cell is."""
    cells = ((cell or "").strip() for cell in as_text(table.cells[column]).to_pylist())
    return ["" if cell.lower() in NO_NUMBER and not table.imaging else cell for cell in cells]


def cases_of(table: Table, imaging: Imaging, rows: Ints, options: FileOptions) -> list[Case]:
    names = file_names(table, imaging.image)
    if unnamed := [row for row in rows if not names[row]]:
        where = table.name_rows(np.array(unnamed))
        fault = f"Column {imaging.image!r} of {table.source} names no image in {where}."
        raise InputError(f"{fault} Fill it in, or delete such rows.", "bad_values", [imaging.image])
    masks = file_names(table, imaging.mask) if imaging.mask else [""] * len(table)
    regions = _regions(table, imaging, options)
    finder = _Finder(table.folder or options.within or Path(), options.within)
    cases = [finder.case(names[row], masks[row], regions[row]) for row in rows]
    if finder.absent:
        moving = "" if table.folder or options.within else t" {Option('within')} changes that."
        raise InputError(
            t"{table.source} names {counted(len(finder.absent), 'file')} that cannot be found: "
            t"{listing(finder.absent)}. Relative paths start at {finder.folder}.{moving}",
            "missing_file",
            values=finder.absent,
        )
    return cases


def _regions(table: Table, imaging: Imaging, options: FileOptions) -> list[Region]:
    if not imaging.region:
        return [()] * len(table)
    decimal = decimal_of(table, options)
    columns = [read_values(table, n, ColumnType(n, "number"), decimal) for n in imaging.region]
    for name, values in zip(imaging.region, columns, strict=True):
        if len(values.unread):
            raise InputError(
                t"Column {name!r} of {table.source} must hold pixels for {Option('region')}, but "
                t"{table.name_rows(values.unread)} cannot be read as a number.",
                "bad_values",
                [name],
            )
    numbers = np.column_stack([values.numbers for values in columns])
    return [() if np.isnan(row).any() else tuple(row.tolist()) for row in numbers]


class _Finder:
    """Finds files as Windows would: by either slash, in any letter case, without the suffix."""

    def __init__(self, folder: Path, within: Path | None) -> None:
        self.folder, self.within = folder.absolute(), within and within.resolve()
        self.absent: dict[str, None] = {}
        self._listing = cache(lambda folder: _by_spelling(folder.glob("*")))

    def case(self, name: str, masks: str, region: Region) -> Case:
        image = self._find(name)
        is_one = MASK_SEPARATOR not in masks or self._locate(masks)
        parts = [masks] if is_one else masks.split(MASK_SEPARATOR)
        found = tuple(self._find(part.strip()) for part in parts if part)
        return Case(name, image, found, region, self.within)

    def _find(self, name: str) -> Path:
        path = self._locate(name)
        if path is None:
            self.absent[name] = None
        return path or Path(name)

    def _locate(self, name: str) -> Path | None:
        if "\0" in name:
            return None
        path = self.folder
        for part in Path(name.replace("\\", "/")).parts:
            if not os.path.lexists(path / part):
                alike = self._listing(path).get(part.casefold(), [])
                part = alike[0].name if len(alike) == 1 else part
            path /= part
        if os.path.isfile(self._check_inside(name, path)):  # noqa: PTH113
            return path
        elsewhere = self._deeper.get(name.casefold(), [])
        if len(elsewhere) > 1:
            message = f"{name!r} could be {listing(elsewhere, 3)}. Write its folder too."
            raise InputError(message, "ambiguous", values=[name])
        return self._check_inside(name, elsewhere[0]) if elsewhere else None

    def _check_inside(self, name: str, path: Path) -> Path:
        if self.within and not path.resolve().is_relative_to(self.within):
            message = f"{name!r} is outside the folder that images must come from."
            raise InputError(message, "bad_values", values=[name])
        return path

    @cached_property
    def _deeper(self) -> dict[str, list[Path]]:
        """A table often gives bare names, with the files in a folder such as images/."""
        paths = islice((self.within or self.folder).rglob("*"), 2 * MAX_IMAGES)
        return _by_spelling(p for p in paths if not p.name.startswith(".") and p.is_file())


def _by_spelling(paths: Iterable[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in paths:
        stem = path.stem if path.suffix.lower() in SUFFIXES else path.name
        for spelling in {path.name.casefold(), stem.casefold()}:
            found.setdefault(spelling, []).append(path)
    return found
