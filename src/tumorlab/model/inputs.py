"""Reading new patients by a model's stored column types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from tumorlab.errors import InputError, counted, listing, near_match
from tumorlab.io.columns import stack_columns
from tumorlab.io.disclosure import POOLED
from tumorlab.io.files import read_files
from tumorlab.io.findings import Finding
from tumorlab.io.imaging import Imaging
from tumorlab.io.names import names_identifier
from tumorlab.io.read import is_images, read_table
from tumorlab.io.schema import ColumnType, Decimal, Values, read_values
from tumorlab.io.table import Table
from tumorlab.io.text import Cells, as_text
from tumorlab.model.gene_inputs import Genes
from tumorlab.model.plausibility import Plausible
from tumorlab.options import FileOptions, Progress
from tumorlab.runtime.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Inputs:
    """`unread` are the rows, by predictor, whose cell held something that could not be used.

    `places` are the rows' own in the output, where a sheet's blank rows keep theirs. `faults`
    say why a row's genes could not be used.
    """

    source: str
    X: Floats
    flags: list[str]
    identifiers: dict[str, Cells]
    is_impossible: Mask
    unread: dict[int, Ints]
    places: Ints
    findings: list[Finding]
    is_turned: bool = False
    faults: Sequence[str] = ()


def add_flag(flags: list[str], row: int, flag: str) -> None:
    flags[row] += f"{'; ' if flags[row] else ''}{flag}"


def read_new_cases(
    data: Any,
    options: FileOptions,
    features: Sequence[str],
    outcome: Sequence[str],
    imaging: Imaging | None,
) -> Table:
    """Without an `outcome` to assess, every row is kept, even if another file lacks it."""
    read = partial(read_files, data, options, predictors=features, keeps_rows=not outcome)
    wanted = [*features, *outcome]
    if imaging is None:
        options.refuse_images()
        if is_images(data):
            read_table(data, options)
        return read(wanted)
    named = [name for name in (options.image, options.mask, *options.region) if name]
    wanted = [name for name in wanted if not named or name not in imaging.columns] + named
    return read(wanted, by_lesion=imaging.outline == "region")


def read_inputs(
    table: Table,
    predictors: Sequence[ColumnType],
    plausible: Plausible,
    identifiers: Sequence[str],
    options: FileOptions,
    imaging: Imaging | None,
    progress: Progress,
    genes: Genes | None = None,
) -> Inputs:
    own = [predictor for predictor in predictors if not predictor.block]
    is_gene = genes.is_gene[: len(own)] if genes else np.zeros(len(own), bool)
    plain = np.flatnonzero(~is_gene).tolist()
    names = dict(zip(plain, _match_columns(table, [own[j].name for j in plain]), strict=True))
    decimal = Decimal(options.decimal, is_stated=bool(options.decimal))
    columns = {j: read_values(table, name, own[j], decimal) for j, name in names.items()}
    X = stack_columns([values.numbers for values in columns.values()], np.arange(len(table)))
    if genes:
        genes.X[:, plain], X = X, genes.X
    (is_far, is_impossible), flags = plausible.outliers(X), [""] * len(table)

    read = set(names.values())
    if genes:
        read, is_impossible = read | genes.names, is_impossible | genes.is_referred
        for row, flag in chain(genes.flags, plausible.pooled_flags(X, is_far)):
            add_flag(flags, row, flag)
        named = np.flatnonzero(is_gene & ~plausible.pooled[: len(own)]).tolist()
        columns |= {j: Values(X[:, j]) for j in named}
    for j, values in sorted(columns.items()):
        predictor, name = own[j], names.get(j, "")
        _check_date_order(table, name, predictor, values)
        for row, flag in _flags(table, name, predictor, values, is_far[:, j], plausible.range_name):
            add_flag(flags, row, f"{predictor.name}: {flag}")
    known, used = {*map(table.find, identifiers), *table.keys}, {*read, *table.matrix}
    for source, (is_lacking, given) in table.unmatched.items():
        if not given.isdisjoint(read):
            is_impossible = is_impossible | is_lacking
            for row in np.flatnonzero(is_lacking).tolist():
                flags[row] = f"no match in {source}"
    kept = {
        name: cells
        for name, cells in table.cells.items()
        if name in known or (name not in used and names_identifier(name))
    }
    if imaging:
        from tumorlab.model.image_inputs import read_image_inputs

        files, measured, flagged = read_image_inputs(table, predictors, imaging, options, progress)
        for row, flag in flagged:
            add_flag(flags, row, flag)
        X, kept = np.hstack([X, measured]), kept | {"file": table.cells[files]}
    unread = {j: values.unread for j, values in columns.items() if len(values.unread)}
    places = table.row_numbers - table.first_row if table.first_row else np.arange(len(table))
    findings = [*table.findings, *(genes.findings if genes else ())]
    rest = unread, places, findings, table.is_turned, genes.faults if genes else ()
    return Inputs(table.source, X, flags, kept, is_impossible, *rest)


def _check_date_order(table: Table, name: str, kind: ColumnType, values: Values) -> None:
    """Written the other way round, most dates are none, and the rest would be misread."""
    if kind.day_first is not None and len(values.unread) > max(2, len(table) / 4):
        raise InputError(
            f"In {table.source}, column {name!r}, {table.name_rows(values.unread)} hold no date "
            f"with the {'day' if kind.day_first else 'month'} first, as the training data had it. "
            "Write the dates as 2024-01-31.",
            "ambiguous",
            [name],
        )


def _match_columns(table: Table, wanted: list[str]) -> list[str]:
    exact = set(wanted) & set(table.cells)
    found = {name: table.find(name) for name in wanted}
    # "Ca" must not stand in for an absent "CA" that the model also uses.
    absent = [n for n in wanted if found[n] is None or (n not in exact and found[n] in exact)]
    if absent:
        spare = [name for name in table.cells if name not in exact]
        named = [f"{name!r}{near_match(name, spare[:2000])}" for name in absent[:30]]
        hint = " Give a table that holds them, and names the images." * bool(table.imaging)
        raise InputError(
            t"{table.source} lacks {counted(len(absent), 'column')} that the model needs: "
            t"{listing(named + absent[30:], 30, quote=False)}.{table.header_hint}{hint}",
            "unknown_column",
            absent,
        )
    return [name for name in found.values() if name is not None]


def _flags(
    table: Table, name: str, kind: ColumnType, values: Values, is_far: Mask, limits: str
) -> Iterator[tuple[int, str]]:
    is_missing = np.isnan(values.numbers)
    if len(values.unread):
        is_missing[values.unread] = False
        unseen = "rare or unseen category" if POOLED in kind.levels else "unseen category"
        what = unseen if kind.kind == "category" else f"unreadable {kind.kind}"
        cells = as_text(table.cells[name].take(values.unread)).to_pylist()
        for row, cell in zip(values.unread.tolist(), cells, strict=True):
            yield row, f"{what} {cell.strip()!r}"
    yield from zip(np.flatnonzero(is_missing).tolist(), repeat("missing"))
    if kind.low is not None and kind.high is not None:
        sides = {"below": values.numbers < kind.low, "above": values.numbers > kind.high}
        for side, is_outside in sides.items():
            rows = np.flatnonzero(is_outside)
            yield from zip(rows[~is_far[rows]].tolist(), repeat(f"{side} {limits}"))
            yield from zip(rows[is_far[rows]].tolist(), repeat(f"far {side} {limits}"))
