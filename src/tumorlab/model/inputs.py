"""Reading new patients by a model's stored column types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tumorlab.auditing.names import names_identifier
from tumorlab.errors import InputError, counted, listing, near_match
from tumorlab.io.columns import decimal_of, stack_columns
from tumorlab.io.imaging import Imaging
from tumorlab.io.options import FileOptions
from tumorlab.io.read import read_table, read_table_or_images
from tumorlab.io.schema import ColumnType, Values, read_values
from tumorlab.io.table import Table
from tumorlab.io.text import Cells, as_text
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.progress import Progress


@dataclass(frozen=True)
class Inputs:
    X: Floats
    flags: list[str]
    identifiers: dict[str, Cells]


def read_new_cases(
    data: Any, options: FileOptions, wanted: Sequence[str], imaging: Imaging | None
) -> Table:
    if imaging is None:
        options.refuse_images()
        return read_table(data, options, wanted)
    named = [name for name in (options.image, options.mask, *options.region) if name]
    wanted = [name for name in wanted if not named or name not in imaging.columns] + named
    return read_table_or_images(data, options, wanted, by_lesion=imaging.outline == "region")


def read_inputs(
    table: Table,
    predictors: Sequence[ColumnType],
    identifiers: Sequence[str],
    options: FileOptions,
    imaging: Imaging | None,
    progress: Progress,
) -> Inputs:
    own = [predictor for predictor in predictors if not predictor.block]
    names = _match_columns(table, [predictor.name for predictor in own])
    decimal = decimal_of(table, options)
    columns, flags = [], [""] * len(table)

    def add_flag(row: int, flag: str) -> None:
        flags[row] += f"{'; ' if flags[row] else ''}{flag}"

    for name, predictor in zip(names, own, strict=True):
        values = read_values(table, name, predictor, decimal)
        columns.append(values.numbers)
        for row, flag in _flags(table, name, predictor, values):
            add_flag(row, f"{predictor.name}: {flag}")
    X = stack_columns(columns, np.arange(len(table)))
    known, used = set(map(table.find, identifiers)), set(names)
    kept = {
        name: cells
        for name, cells in table.cells.items()
        if name in known or (name not in used and names_identifier(name))
    }
    if imaging:
        from tumorlab.model.image_inputs import read_image_inputs

        images = read_image_inputs(table, predictors, imaging, options, progress)
        for row, flag in images.flags:
            add_flag(row, flag)
        X, kept = np.hstack([X, images.X]), kept | {"file": table.cells[images.column]}
    return Inputs(X, flags, kept)


def _match_columns(table: Table, wanted: list[str]) -> list[str]:
    exact = set(wanted) & set(table.cells)
    found = {name: table.find(name) for name in wanted}
    # "Ca" must not stand in for an absent "CA" that the model also uses.
    absent = [n for n in wanted if found[n] is None or (n not in exact and found[n] in exact)]
    if absent:
        spare = [name for name in table.cells if name not in exact]
        named = [f"{name!r}{near_match(name, spare[:2000])}" for name in absent[:30]]
        hint = "" if table.has_header else " The file has no header; --columns gives it names."
        hint += " Give a table that holds them, and names the images." if table.imaging else ""
        raise InputError(
            f"{table.source} lacks {counted(len(absent), 'column')} that the model needs: "
            f"{listing(named + absent[30:], 30, quote=False)}.{hint}"
        )
    return [name for name in found.values() if name is not None]


def _flags(table: Table, name: str, kind: ColumnType, values: Values) -> Iterator[tuple[int, str]]:
    def each(rows: Ints, flag: str) -> Iterator[tuple[int, str]]:
        return ((row, flag) for row in rows.tolist())

    is_missing = np.isnan(values.numbers)
    if len(values.unread):
        is_missing[values.unread] = False
        what = "unseen category" if kind.kind == "category" else f"unreadable {kind.kind}"
        cells = as_text(table.cells[name].take(values.unread)).to_pylist()
        for row, cell in zip(values.unread.tolist(), cells, strict=True):
            yield row, f"{what} {cell.strip()!r}"
    yield from each(np.flatnonzero(is_missing), "missing")
    if kind.low is not None and kind.high is not None:
        yield from each(np.flatnonzero(values.numbers < kind.low), "below the training range")
        yield from each(np.flatnonzero(values.numbers > kind.high), "above the training range")
