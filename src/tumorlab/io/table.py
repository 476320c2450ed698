"""A table as it was read, before any column has a type."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import count, filterfalse
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.errors import InputError, Option, Text, listing, near_match
from tumorlab.io.findings import Finding
from tumorlab.io.imaging import Imaging
from tumorlab.io.text import Cells, Distinct, keys_of, name_key
from tumorlab.runtime.arrays import Ints, Mask

WITH_SHEET = t" If it is a matrix with genes in rows, add its sample sheet with {Option('with_')}."


@dataclass
class Table:
    """Cells are text, or numbers and booleans where the source stores them so.

    `row_numbers` are those that the user sees on opening the source. `value_labels` and
    `descriptions` come from statistics packages, and `categorical` names the columns that the
    source declares as such. Relative paths in the cells start at `folder`. A folder of images
    knows its own `target` and `imaging` columns.

    In a column of text, the source holds the cells of the `stored_numbers` rows as numbers. A
    sheet's data start at `first_row`, and the rows from there that are left out hold no patient.

    Each of the `matrices` is the columns that were one matrix's rows. `keys` join files, and are
    no predictors. The `patient` is one whose rows got one outcome from another file. `positions`
    are the rows' places in the first file, if a join left some out. If it kept them, `unmatched`
    has, for each file, the rows that it lacks and the columns that it gave. Where the first file
    `is_turned`, the rows were its columns.
    """

    source: str
    cells: dict[str, Cells]
    row_numbers: Ints
    findings: list[Finding] = field(default_factory=list)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    is_typed: bool = False
    has_header: bool = True
    folder: Path | None = None
    target: str | None = None
    imaging: Imaging | None = None
    stored_numbers: dict[str, Ints] = field(default_factory=dict)
    first_row: int | None = None
    matrices: tuple[frozenset[str], ...] = ()
    keys: tuple[str, ...] = ()
    patient: str | None = None
    positions: Ints | None = None
    unmatched: dict[str, tuple[Mask, frozenset[str]]] = field(default_factory=dict)
    is_turned: bool = False

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def matrix(self) -> frozenset[str]:
        """The columns that came from any matrix."""
        return self.matrices[0] if len(self.matrices) == 1 else frozenset().union(*self.matrices)

    @property
    def sheet_columns(self) -> list[str]:
        return list(filterfalse(self.matrix.__contains__, self.cells))

    @property
    def is_bare_matrix(self) -> bool:
        """Whether it is one matrix and its samples' names, with no sheet."""
        return self.is_turned and len(self.cells) == 1 + sum(map(len, self.matrices[:1]))

    def places(self, rows: Ints) -> Ints:
        """Where these rows are in the first file."""
        return rows if self.positions is None else self.positions[rows]

    def index_in(self, data: Any, rows: Ints) -> Any:
        """These rows' index, if `data` is the pandas frame that they were rows of."""
        is_indexed = hasattr(data, "iloc") and not self.is_turned
        return data.index[self.places(rows)] if is_indexed else None

    def parts(self, n_rows: int) -> Iterator[Table]:
        for start in range(0, len(self), n_rows):
            cells = {name: column.slice(start, n_rows) for name, column in self.cells.items()}
            numbers = self.row_numbers[start : start + n_rows]
            first_row = self.first_row and (
                int(self.row_numbers[start - 1]) + 1 if start else self.first_row
            )
            unmatched = {
                source: (rows[start : start + n_rows], columns)
                for source, (rows, columns) in self.unmatched.items()
            }
            yield replace(
                self, cells=cells, row_numbers=numbers, first_row=first_row, unmatched=unmatched
            )

    def exact(self, name: str) -> Cells:
        """The column, its stored numbers written as 1.571e0, which no locale reads otherwise."""
        cells = self.cells[name]
        if name not in self.stored_numbers:
            return cells
        exact = pc.replace_substring_regex(cells, r"^(-?\d+\.\d+)(%?)$", r"\1e0\2")
        return pc.if_else(np.isin(self.row_numbers, self.stored_numbers[name]), exact, cells)

    def find(self, name: str) -> str | None:
        """The column of this name, or the only one that differs in case or spacing."""
        if name in self.cells:
            return name
        alike = self._by_key.get(name_key(name), [])
        return alike[0] if len(alike) == 1 else None

    def require(self, name: object, option: str) -> str:
        found = self.find(str(name))
        if found is None:
            named = Option(option, choices=tuple(self.cells))
            raise InputError(
                t"{self.source} has no column {str(name)!r} for {named}"
                t"{near_match(str(name), self.cells)}. Its columns are {listing(self.cells, 15)}."
                t"{self.header_hint}",
                "unknown_column",
                [str(name)],
            )
        return found

    def select(self, asked: Iterable[str], option: str) -> set[str]:
        """Each entry is a column's name, or else names and patterns between commas."""
        found = set()
        for entry in asked:
            for part in [entry] if self.find(entry) else map(str.strip, entry.split(",")):
                # Brackets are common in headings, and stand for themselves.
                pattern = part.casefold().replace("[", "[[]")
                matching = [] if self.find(part) else self.cells
                found.update(
                    [name for name in matching if fnmatchcase(name.casefold(), pattern)]
                    or [self.require(part, option)]
                )
        return found

    @property
    def header_hint(self) -> Text:
        if self.is_bare_matrix:
            return WITH_SHEET
        return "" if self.has_header else t" It has no header; {Option('columns')} gives it names."

    def distinct(self, name: str) -> Distinct:
        """The column's distinct values, under their value labels where they have any."""
        distinct, labels = Distinct.of(self.cells[name]), self.value_labels.get(name)
        if not labels:
            return distinct
        text = pa.array([labels.get(code, code) for code in distinct.text.to_pylist()], pa.string())
        return Distinct(text, keys_of(text), distinct.codes)

    def name_rows(self, rows: Ints) -> str:
        noun = "image" if self.imaging else "row"
        return f"{noun}{'s' * (len(rows) > 1)} {listing(self.row_numbers[rows], quote=False)}"

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for name in self.cells:
            by_key.setdefault(name_key(name), []).append(name)
        return by_key


def named_cells(source: str, names: Sequence[object], columns: Iterable[Cells]) -> dict[str, Cells]:
    """Pair names with columns. One with no name is called by its position."""
    cleaned = [clean_name(name) or f"column_{j + 1}" for j, name in enumerate(names)]
    repeated = [name for name, n in Counter(cleaned).items() if n > 1]
    if repeated:
        raise InputError(
            f"{source} has more than one column named {listing(repeated)}. "
            "Give each column its own name.",
            "unreadable_file",
            repeated,
        )
    return dict(zip(cleaned, columns, strict=True))


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, or else the first of name_2, name_3 and so on that is free."""
    numbered = (f"{name}_{n}" for n in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def clean_name(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip()


def is_none(asked: object, table: Table) -> bool:
    """Whether the user says that no column has this role."""
    return asked is not None and str(asked).lower() == "none" and not table.find(str(asked))
