"""Weka's ARFF. SciPy's reader refuses string attributes, which is where identifiers are."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError
from tumorlab.io.formats.decoding import decode
from tumorlab.io.limits import check_shape
from tumorlab.io.table import Table, named_cells

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
VALUE = re.compile(rf"(?:^|,)\s*({QUOTED}|[^,]*)\s*(?=,|$)")


def read_arff(path: Path, encoding: str | None) -> Table:
    rows: list[list[str]] = []
    names, is_nominal, row_numbers = [], [], []
    lines = decode(path, encoding).splitlines()
    for number, line in enumerate(map(str.strip, lines), start=1):
        if attribute := ATTRIBUTE.match(line):
            names.append(_unquote(attribute[1]))
            is_nominal.append(attribute[2].startswith("{"))
        elif line and line[0] not in "@%":
            if not rows:
                check_shape(path.name, len(lines), len(names))
            rows.append([_unquote(value) for value in VALUE.findall(line)])
            row_numbers.append(number)
            if len(rows[-1]) != len(names) or line[0] == "{":
                raise InputError(
                    f"Line {number} of {path.name} does not hold one value for each of its "
                    f"{len(names)} attributes. If the file is sparse ARFF, save it dense.",
                    "unreadable_file",
                )
    columns = [pa.array([row[j] for row in rows], pa.string()) for j in range(len(names))]
    cells = named_cells(path.name, names, columns)
    nominal = frozenset(name for name, flag in zip(cells, is_nominal, strict=True) if flag)
    return Table(path.name, cells, np.array(row_numbers), categorical=nominal)


def _unquote(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch(QUOTED, value) else value.strip()
