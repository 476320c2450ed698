"""Finding the assay in a training table."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tumorlab.assays.assay import SCALES, Kind
from tumorlab.assays.genes import named_unlike_genes, sort_columns
from tumorlab.assays.kinds import MIN_GENES, kind_of
from tumorlab.assays.reading import read_gene
from tumorlab.errors import InputError, listing
from tumorlab.io.columns import decimal_of, missing_codes
from tumorlab.io.schema import ColumnType, Decimal
from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly

MAX_SEEN_GENES = 2000
FEWEST = min(MIN_GENES.values())
# HTSeq and STAR list the reads that belong to no gene among the genes.
UNASSIGNED = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)")


@dataclass(frozen=True)
class Found:
    """`values` are the `genes` by the table's rows, and `seen` is some rows by some of them.

    `tallies` are other columns that rise with the depth, and `beside` the remaining numbers.
    """

    kind: Kind
    genes: tuple[str, ...]
    values: np.ndarray
    seen: Floats
    tallies: tuple[str, ...]
    beside: tuple[str, ...]
    decimal: str | None


def find_assay(
    table: Table, outcome: Collection[str], rows: Ints, options: DataOptions
) -> Found | None:
    """No option that chooses predictors has a say, so none changes a sample's depth."""
    if len(table.cells) < FEWEST:
        return None
    stated = (*options.numeric, *options.categorical, options.patient or "", options.site or "")
    others = {*outcome, *map(table.find, stated), *table.categorical, *table.value_labels}
    free = [name for name in table.cells if name not in others]
    decimal = decimal_of(table, options)
    reader = _Reader(table, missing_codes(table, options), decimal)
    assays = []
    for block in [[name for name in free if name in each] for each in table.matrices] or [free]:
        if len(block) >= FEWEST:
            usual = sorted(compress(block, ~named_unlike_genes(block)))
            names, values = reader(usual[j] for j in spread_evenly(len(usual), MAX_SEEN_GENES))
            seen = values[:, rows].T.astype(np.float64)
            if len(names) >= FEWEST and (kind := kind_of(seen, names)):
                assays.append((kind, block, seen))
    if len(counts := [block[0] for kind, block, _ in assays if kind == "counts"]) > 1:
        raise InputError(
            f"{table.source} joins several matrices of counts, which start with {listing(counts)}. "
            "Each has depths of its own, and a model holds one. Give the others as log CPM.",
            "bad_values",
        )
    if not assays:
        return None
    kind, block, seen = min(assays, key=lambda each: (list(SCALES).index(each[0]), -len(each[1])))
    # By name, so that the order of a file's columns changes nothing.
    names, values = reader(sorted(block))
    if table.matrices:
        is_gene = ~(is_tally := np.array([bool(UNASSIGNED.fullmatch(name)) for name in names]))
    else:
        is_gene, is_tally = _sorted_out(kind, block, names, values, seen)
    if (n_genes := int(is_gene.sum())) < FEWEST:
        return None
    for to, j in enumerate(np.flatnonzero(is_gene)):
        values[to] = values[j]
    is_tally &= kind == "counts"
    parts = is_gene, is_tally, ~(is_gene | is_tally)
    genes, tallies, beside = (tuple(compress(names, part)) for part in parts)
    return Found(kind, genes, values[:n_genes], seen, tallies, beside, decimal.mark)


@dataclass(frozen=True)
class _Reader:
    table: Table
    codes: dict[str | None, tuple[str, ...]]
    decimal: Decimal

    def __call__(self, wanted: Iterable[str]) -> tuple[list[str], np.ndarray]:
        """Those that hold numbers, by rows. Single precision halves a study's memory."""
        wanted, names = list(wanted), list[str]()
        values = np.empty((len(wanted), len(self.table)), np.float32)
        for name in wanted:
            kind = ColumnType(name, "number", missing=self.codes[None] + self.codes.get(name, ()))
            if (numbers := read_gene(self.table, name, kind, self.decimal)) is not None:
                values[len(names)] = numbers
                names.append(name)
        return names, values[: len(names)]


def _sorted_out(
    kind: Kind, in_order: list[str], names: list[str], values: np.ndarray, seen: Floats
) -> tuple[Mask, Mask]:
    """`sort_columns` needs the file's order."""
    usual = (seen % 1 > 0).any(axis=0).mean()
    has_fractions = np.array([(column > np.floor(column)).any() for column in values])
    lows, highs = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    if kind == "as given":
        is_foreign = ~has_fractions & (highs > lows) & (usual > 0.98)
    else:
        is_foreign = (lows < 0) | (has_fractions & (usual < 0.02))
    place = {name: j for j, name in enumerate(names)}
    order = [place[name] for name in in_order if name in place]
    is_gene, is_tally = sort_columns(
        [names[j] for j in order],
        [values[j] for j in order],
        is_foreign[order],
        has_depth=kind != "as given",
    )
    back = np.argsort(order)
    return is_gene[back], is_tally[back]
