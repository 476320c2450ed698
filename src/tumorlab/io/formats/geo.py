"""A GEO series matrix: lines that describe the samples, then the probes in rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError
from tumorlab.io.formats.decoding import text_parts
from tumorlab.io.formats.matrices import matrix_in_text
from tumorlab.io.matrix import N_HEAD_ROWS, SAMPLE
from tumorlab.io.table import Table, unused_name
from tumorlab.io.text import name_key
from tumorlab.options import FileOptions

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"
ACCESSION = "geo_accession"
# The other fields describe protocols and contacts.
FIELDS = ("title", "source_name_ch1", "source_name_ch2", "description", "submission_date")


def read_geo(path: Path, options: FileOptions, predictors: Collection[str]) -> Table:
    parts, top = (part for part, _ in text_parts(path, options.encoding, in_parts=True)), ""
    for part in parts:
        top += part
        if BEGIN in part:
            break
    top, begins, body = top.partition(BEGIN)
    table = _samples(path.name, top)
    body = (body + next(parts, "")).partition("\n")[2]

    def rows() -> Iterator[str]:
        for part in chain([body], parts):
            yield part.partition(END)[0]
            if END in part:
                return
        raise _damaged(path.name, "ends before its table does")

    first = rows()
    head = next(first) if begins else ""
    lines = [line[0] for line in islice(re.finditer(r"[^\r\n]+", head), N_HEAD_ROWS)]
    if matrix := matrix_in_text(path.name, lines, lambda: chain([head], first), "."):
        turned = matrix.turned(predictors)
        if not turned.cells.pop(SAMPLE).equals(table.cells[ACCESSION]):
            raise _damaged(path.name, "has other samples in its table than it describes")
        names = [unused_name(name, table.cells) for name in turned.cells]
        table.cells |= zip(names, turned.cells.values(), strict=True)
        table.findings, table.matrices = turned.findings, (frozenset(names),)
    return table


def _samples(source: str, text: str) -> Table:
    """A sample that lacks a characteristic has its later ones a line higher, so go by name."""
    lines = [line for line in re.split(r"[\r\n]+", text) if line.lstrip('"').startswith("!Sample_")]
    rows = [next(csv.reader([line], delimiter="\t")) for line in lines]
    fields = [(row[0].removeprefix("!Sample_"), row[1:]) for row in rows]
    accessions = [cell for cell in dict(fields).get(ACCESSION, []) if cell]
    if not accessions:
        raise _damaged(source, "has no line !Sample_geo_accession")
    entries: list[list[tuple[str, str]]] = [[(ACCESSION, each)] for each in accessions]
    for field, cells in fields:
        is_own = field.startswith("characteristics")
        if not is_own and (field not in FIELDS or (len(set(cells)) == 1 and field != "title")):
            continue
        if len(cells) < len(entries):
            raise _damaged(source, f"has too few cells in a line !Sample_{field}")
        for own, cell in zip(entries, cells, strict=False):
            own.extend(_characteristics(field, cell) if is_own else [(field, cell)])
    samples: list[dict[str, str]] = [{} for _ in entries]
    spellings: dict[str, str] = {}
    for sample, own in zip(samples, _unnested(entries), strict=True):
        for name, value in own:
            name = spellings.setdefault(name_key(name), name)
            sample[unused_name(name, sample)] = value
    names = dict.fromkeys(name for sample in samples for name in sample)
    columns = {n: pa.array([each.get(n) or None for each in samples], pa.string()) for n in names}
    keys = tuple(name for name in (ACCESSION, "title") if name in columns)
    return Table(source, columns, np.arange(1, len(samples) + 1), keys=keys)


def _characteristics(field: str, cell: str) -> Iterator[tuple[str, str]]:
    """Older series put several in one cell, or give one no name."""
    channel = "" if field.endswith("ch1") else field.removeprefix("characteristics")
    pieces = cell.split(";")
    for piece in pieces if all(": " in piece for piece in pieces) else filter(None, [cell]):
        name, colon, value = map(str.strip, piece.partition(":"))
        yield (name + channel, value) if colon and name else (field, piece.strip())


def _unnested(entries: list[list[tuple[str, str]]]) -> list[list[tuple[str, str]]]:
    """A key that a sample repeats heads others, as in "Clinical info: Stage: 3".

    The heading stays in a name only where two would otherwise be the same.
    """
    counts = (Counter(name_key(name) for name, _ in own if name not in FIELDS) for own in entries)
    headings = {key for own in counts for key, n in own.items() if n > 1}

    def split(name: str, value: str) -> tuple[str, str, str]:
        found = name_key(name) in headings and re.fullmatch(r"(.+?)\s*:(?:\s+|$)(.*)", value)
        return (name, found[1], found[2]) if found else ("", name, value)

    parts = [[split(*entry) for entry in own] for own in entries]
    paths = {(name_key(heading), name_key(name)) for own in parts for heading, name, _ in own}
    if not any(heading for heading, _ in paths):
        return entries
    uses = Counter(name for _, name in paths)
    return _unnested(
        [
            [(f"{h} {n}".strip() if uses[name_key(n)] > 1 else n, v) for h, n, v in own]
            for own in parts
        ]
    )


def _damaged(source: str, how: str) -> InputError:
    return InputError(
        f"{source} starts as a GEO series matrix, but {how}. Download it again.", "unreadable_file"
    )
