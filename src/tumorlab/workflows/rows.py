"""Scoring patients that arrive as JSON objects or from a form."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from tumorlab.errors import InputError
from tumorlab.io.formats.typed import typed_table
from tumorlab.io.limits import check_shape, no_rows
from tumorlab.io.table import clean_name
from tumorlab.model.model import Model
from tumorlab.options import FileOptions

type Row = dict[str, Any]
SOURCE = "the request"


def score_rows(
    model: Model, rows: list[Row], *, explain: bool = False, **options: Any
) -> list[Row]:
    """The fields and values of `predict`. A column that only some rows lack is missing there."""
    names = list(dict.fromkeys([*rows[0], *sorted(set().union(*rows))])) if rows else []
    check_shape(SOURCE, len(rows), len(names))
    if not names:
        raise no_rows(SOURCE)
    # Row by row, which is how the values lie in memory.
    values = [tuple(map(row.get, names)) for row in rows]
    given = dict(zip(names, zip(*values, strict=True), strict=True))
    table = typed_table(SOURCE, names, [_flat(*column) for column in given.items()])
    scores = model.score_table(table, FileOptions(**options), explain=explain)
    frame: pd.DataFrame = scores.to_frame()
    as_sent = {clean_name(name): column for name, column in given.items()}
    columns = {name: frame[name].tolist() for name in frame.columns}
    columns |= {name: as_sent[name] for name in scores.inputs.identifiers if name in as_sent}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _flat(name: str, values: Sequence[Any]) -> Sequence[Any]:
    if not {list, dict}.isdisjoint(map(type, values)):
        row = next(i for i, value in enumerate(values, 1) if isinstance(value, list | dict))
        raise InputError(
            f"In the request, column {name!r}, row {row}, holds a list or an object. "
            "Give a number, text, true, false or null.",
            "bad_values",
            [name],
        )
    return values
