"""An assay's columns in a table. No count is a code for a gap, unless the user says so."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError
from tumorlab.io.measurements import MAX_DAMAGED_SHARE
from tumorlab.io.numbers import plain_numbers
from tumorlab.io.schema import ColumnType, Decimal, read_values
from tumorlab.io.table import Table
from tumorlab.io.text import name_key
from tumorlab.runtime.arrays import Floats

ENSEMBL = re.compile(r"(ENS[A-Z]+\d+)(?:\.\d+)?(?![\d.]|_PAR)", re.IGNORECASE)


def read_gene(table: Table, name: str, kind: ColumnType, decimal: Decimal) -> Floats | None:
    """None for a column of text. In one of numbers, the odd unreadable cell is a gap."""
    cells = table.cells[name]
    numbers = None if kind.missing or pa.types.is_string(cells.type) else plain_numbers(cells, None)
    if numbers is None:
        try:
            values = read_values(table, name, kind, decimal)
        except InputError:
            return None
        if len(values.unread) > max(1, MAX_DAMAGED_SHARE * len(table)):
            return None
        numbers = values.numbers
    # Anything larger is no measurement, and overflows single precision.
    return np.where(np.abs(numbers) < 1e18, numbers, np.nan)


def samples_in(values: np.ndarray) -> Iterator[tuple[int, Floats]]:
    """Each sample of genes by samples. Copying a few at a time reads the memory in order."""
    for start in range(0, values.shape[1], 32):
        yield from enumerate(values[:, start : start + 32].T.copy(), start)


def gene_key(name: str) -> str:
    """Without an Ensembl version, the number in `ESR1|2099`, R's X before a digit, or case."""
    if found := ENSEMBL.search(name):
        return found[1].casefold()
    return name_key(re.sub(r"^X(?=\d)|(?<=\w)\|\d+$", "", name))


def match_genes(genes: Sequence[str], table: Table) -> dict[str, str]:
    """Each gene's column. One that is spelt otherwise must be the only one that could be meant."""
    found = {gene: gene for gene in genes if gene in table.cells}
    if len(found) < len(genes):
        wanted = _by_only_key([gene for gene in genes if gene not in found])
        spare = _by_only_key([name for name in table.cells if name not in found])
        found |= {gene: spare[key] for key, gene in wanted.items() if key in spare}
    return found


def _by_only_key(names: list[str]) -> dict[str, str]:
    keys = list(map(gene_key, names))
    counts = Counter(keys)
    return {key: name for key, name in zip(keys, names, strict=True) if counts[key] == 1}
