"""Turning a matrix that has genes in rows and samples in columns."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, counted, listing
from tumorlab.io.columns import refuse_thousands_points
from tumorlab.io.findings import Finding
from tumorlab.io.genes import gene_names, is_annotation, is_tally, names_gene
from tumorlab.io.layout import NUMBER
from tumorlab.io.limits import check_shape, no_rows
from tumorlab.io.numbers import plain_numbers, table_decimal
from tumorlab.io.schema import ColumnType, Decimal, read_values
from tumorlab.io.table import Table, clean_name
from tumorlab.io.text import NO_NUMBER, Cells, as_text, name_key
from tumorlab.runtime.arrays import Floats, Ints

# Some rows: each column of their labels, and their numbers by sample.
type Block = tuple[list[list[str]], Floats]
SAMPLE = "sample"
INFINITY = re.compile(r"(?i)\s*[-+]?inf(inity)?\s*")
NAMES_SAMPLE = re.compile(r"(?i)sample|patient|barcode|^id$")
N_HEAD_ROWS = 30
MAX_INSPECTED_COLUMNS = 40


@dataclass(frozen=True)
class Matrix:
    """A source that is shaped like a matrix, of which only the `head` has been read.

    Only other files, or a model, can show that its rows are genes and not patients. `labels`
    and `samples` are positions in the `header`, and `blocks` reads those, some rows at a time.
    """

    source: str
    header: list[str]
    head: list[list[str]]
    labels: list[int]
    samples: list[int]
    decimal: str | None
    blocks: Callable[[Matrix], Iterator[Block]]

    @classmethod
    def of(
        cls,
        source: str,
        header: Sequence[object],
        head: list[list[str]],
        decimal: str | None,
        blocks: Callable[[Matrix], Iterator[Block]],
    ) -> Matrix | None:
        """None unless some column names the rows, and others hold numbers."""
        names = [clean_name(name) for name in header]
        if not head or len(names) < 2 or NUMBER.fullmatch(names[0]):
            return None
        ends = {*range(len(names))[:MAX_INSPECTED_COLUMNS], *range(len(names))[-10:]}
        labels = [
            j for j in sorted(ends) if is_annotation(names[j]) or _is_text(row[j] for row in head)
        ]
        first = next((j for j in sorted(ends) if any(row[j].strip() for row in head)), 0)
        if first not in labels and not _is_sample(names, first, head, labels):
            labels.insert(0, first)
        samples = [j for j, name in enumerate(names) if name and j not in labels]
        if not (labels and samples):
            return None
        shown = [pa.array([row[j] for row in head]) for j in samples[:MAX_INSPECTED_COLUMNS]]
        return cls(source, names, head, labels, samples, decimal or table_decimal(shown), blocks)

    @property
    def used(self) -> list[int]:
        return self.labels + self.samples

    def in_order(self, first: Ints) -> Matrix:
        """With these of its samples first, so that a join need copy nothing."""
        order = dict.fromkeys([*first[first >= 0].tolist(), *range(len(self.samples))])
        return replace(self, samples=[self.samples[k] for k in order])

    @property
    def sample_names(self) -> Table:
        names = pa.array([self.header[j] for j in self.samples], pa.string())
        numbers = np.arange(1, len(names) + 1)
        return Table(self.source, {SAMPLE: names}, numbers, keys=(SAMPLE,), is_turned=True)

    @property
    def first_labels(self) -> Table:
        cells = {
            self.header[j] or f"column_{j + 1}": pa.array([row[j] for row in self.head])
            for j in self.labels[:3]
        }
        return Table(self.source, cells, np.arange(1, len(self.head) + 1))

    @property
    def names_genes(self) -> bool:
        """Whether its first heading says what the rows are. A list of mutations has one too."""
        first, *others = (self.header[j] for j in self.labels)
        return names_gene(first) and not any(map(NAMES_SAMPLE.search, others))

    def has_in_rows(self, predictors: Collection[str]) -> bool:
        """Whether a model's predictors name its rows, more than its columns."""
        wanted = set(map(name_key, predictors))

        def n_among(names: Iterable[str]) -> int:
            return len(wanted.intersection(map(name_key, names)))

        n_columns = n_among(self.header)
        # A table's names may stand in a second row of its header, or be those of no header.
        below = (
            row[j] for row in self.head[:2] for j in self.samples if not NUMBER.fullmatch(row[j])
        )
        is_headless = all(re.fullmatch(r"column\d+", name) for name in wanted)
        if is_headless or 2 * (n_columns + n_among(below)) >= len(wanted):
            return False
        n_rows = 0
        for labels, _ in self.blocks(replace(self, samples=[])):
            n_rows += n_among(gene_names(labels, predictors)[0])
            if n_rows > n_columns:
                return True
        return False

    def turned(self, predictors: Collection[str] = ()) -> Table:
        """A row for each sample. A gene's row already lies in memory as its column must."""
        self._check_marks()
        labels: list[list[str]] = [[] for _ in self.labels]
        genes: list[Cells] = []
        for more, values in self.blocks(self):
            check_shape(self.source, len(self.samples), len(genes) + len(values))
            for own, column in zip(labels, more, strict=True):
                own += column
            flat = values.ravel()
            block, n = (
                pa.array(flat, from_pandas=bool(np.isnan(flat.min(initial=0)))),
                len(self.samples),
            )
            genes += [block.slice(start, n) for start in range(0, len(flat), n)]
        names, n_dates = gene_names(labels, predictors)
        table = self.sample_names
        cells, findings = _by_name([f"{n}_2" if n == SAMPLE else n for n in names], genes)
        if not cells:
            raise no_rows(self.source)
        if n_dates:
            findings.append(
                f"A spreadsheet had made dates of {counted(n_dates, 'name')}, which are read as "
                "the genes that they were, such as SEPT2 and MARCH1."
            )
        message = (
            f"{self.source} is a matrix of {counted(len(cells), 'row')} by "
            f"{counted(len(table), 'sample')}, and was turned. {' '.join(findings)}"
        )
        table.cells |= cells
        table.findings.append(Finding("matrix", (), "reported", message.strip()))
        table.matrices = (frozenset(cells),)
        return table

    def _check_marks(self) -> None:
        """Counts with a point between their thousands must not become fractions."""
        for j in () if self.decimal else self.samples[:MAX_INSPECTED_COLUMNS]:
            cells = pa.array([row[j] or None for row in self.head], pa.string())
            if (numbers := plain_numbers(cells, None)) is not None:
                table = Table(self.source, {self.header[j]: cells}, np.arange(len(cells)) + 2)
                refuse_thousands_points(table, self.header[j], numbers)

    def block(self, columns: Sequence[Cells], row_numbers: Ints) -> Block:
        """From the `used` columns of some rows, as text or numbers."""
        n = len(self.labels)
        values = np.empty((len(self.samples), len(row_numbers)))
        for k, j in enumerate(self.samples):
            values[k] = self._read(self.header[j], columns[n + k], row_numbers)
        labels = [as_text(cells).fill_null("").to_pylist() for cells in columns[:n]]
        return labels, np.ascontiguousarray(values.T)

    def _read(self, sample: str, cells: Cells, row_numbers: np.ndarray) -> Floats:
        table = Table(self.source, {sample: cells}, row_numbers)
        decimal = Decimal(self.decimal, is_stated=bool(self.decimal))
        values = read_values(table, sample, ColumnType(sample, "number"), decimal)
        if len(rows := values.unread):
            written = as_text(cells.take(rows)).to_pylist()
            if words := [w for w in written if not INFINITY.fullmatch(w)]:
                raise InputError(
                    f"In {self.source}, sample {sample!r}, {table.name_rows(rows)}, "
                    f"{listing(words, 3)} is no number. A matrix holds only measurements: move "
                    "anything else to the sample sheet, and leave a missing value empty.",
                    "bad_values",
                    [sample],
                    words[:3],
                )
        return values.numbers


def _is_sample(names: list[str], j: int, head: list[list[str]], labels: list[int]) -> bool:
    """Whether a first column of numbers holds measurements, and not the genes' numbers."""
    shapes = [re.sub(r"\d+", "0", name) for name in names[j : j + 2]]
    is_like_next = len(shapes) == 2 and shapes[0] == shapes[1]
    has_fractions = any(re.search(r"[.,]\d*[1-9]", row[j]) for row in head)
    return bool(names[j]) and (is_like_next or has_fractions or min(labels, default=0) > j + 1)


def _is_text(cells: Iterable[str]) -> bool:
    known = (cell for cell in map(str.strip, cells) if cell.lower() not in NO_NUMBER)
    is_word = [
        not NUMBER.fullmatch(cell) and not INFINITY.fullmatch(cell) for cell in islice(known, 12)
    ]
    return 2 * sum(is_word) > len(is_word)


def _by_name(names: list[str], genes: list[Cells]) -> tuple[dict[str, Cells], list[str]]:
    """Rows of one name give each sample its highest value.

    That depends neither on their order nor on other samples, and suits counts and logs alike.
    """
    cells: dict[str, Cells] = {}
    repeated, n_skipped = set(), 0
    for name, values in zip(names, genes, strict=True):
        if not name or is_tally(name):
            n_skipped += bool(name) or values.null_count < len(values)
        elif name in cells:
            repeated.add(name)
            both = (each.to_numpy(zero_copy_only=False) for each in (cells[name], values))
            cells[name] = pa.array(np.fmax(*both), from_pandas=True)
        else:
            cells[name] = values
    said = {
        f"Skipped {counted(n_skipped, 'row')} of tallies, or with no name.": n_skipped,
        f"Where rows share a name ({listing(sorted(repeated), 3)}), each sample has its highest "
        "value among them.": repeated,
    }
    return cells, [text for text, is_so in said.items() if is_so]
