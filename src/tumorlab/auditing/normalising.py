"""Finding a table's assay, and normalising it before anything else looks at its values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import special

from tumorlab.assays.assay import Assay, Normalisation, depth_of
from tumorlab.assays.genes import named_unlike_genes, sort_columns
from tumorlab.assays.kinds import MIN_GENES, kind_of, offset_for
from tumorlab.assays.reading import read_gene
from tumorlab.assays.reference import mid_ranks, reference_of
from tumorlab.auditing.profile import Profile
from tumorlab.auditing.synthetic import without_made_up_rows
from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io.columns import Column, decimal_of, missing_codes
from tumorlab.io.disclosure import MIN_SHOWN, step_beyond
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType, Values
from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.outcomes import Targets
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly

MAX_SEEN_ROWS, MAX_SEEN_GENES = 200, 4000
# A gene is analysed if it has this many reads in a few samples.
MIN_READS = 5
MAX_CHANCE = 0.05


@dataclass(frozen=True)
class Normalised:
    """`columns` stand in for those of the table that are `taken`. `depths` are of all its rows."""

    assay: Assay
    columns: dict[str, Column]
    taken: frozenset[str]
    depths: Floats | None
    targets: Targets


def normalise(table: Table, targets: Targets, options: DataOptions) -> Normalised | None:
    """No option that chooses predictors has a say in which columns make a sample's depth."""
    if len(table.cells) < min(MIN_GENES.values()):
        return None
    codes = missing_codes(table, options)
    names, values = _numbers(table, targets, options, codes)
    rows = targets.rows[spread_evenly(len(targets.rows), MAX_SEEN_ROWS)]
    usual = np.flatnonzero(~named_unlike_genes(names)) if names else np.empty(0, np.int64)
    if len(usual) < min(MIN_GENES.values()):
        return None
    usual = np.array(sorted(usual, key=names.__getitem__))[
        spread_evenly(len(usual), MAX_SEEN_GENES)
    ]
    seen = values[np.ix_(usual, rows)].T.astype(np.float64)
    if (kind := kind_of(seen, [names[j] for j in usual])) is None:
        return None
    is_whole = kind == "counts" and (seen % 1 > 0).any(axis=0).mean() < 0.02

    def is_foreign(column: Floats) -> bool:
        is_signed = kind != "as given" and np.fmin.reduce(column) < 0
        return bool(is_signed or (is_whole and (column > np.floor(column)).any()))

    is_gene, is_tally = sort_columns(names, list(values), is_foreign)
    if is_gene.sum() < min(MIN_GENES.values()):
        return None
    # By name, so that the order of a file's columns changes nothing.
    places = np.array(sorted(np.flatnonzero(is_gene), key=names.__getitem__))
    genes = tuple(names[j] for j in places)
    if kind != "as given":
        # Made-up rows lie on straight lines only before the logarithm.
        raw = [Column(ColumnType(names[j], "number"), Values(values[j])) for j in usual[:200]]
        targets = without_made_up_rows(targets, [Profile(table, column) for column in raw])
    normalisation = Normalisation(kind, offset_for(seen) if kind == "intensities" else 1.0)
    shares, depths = np.zeros(len(genes)), np.ones(len(table))
    if kind == "counts":
        shares, depths = _depths(table, values, places, targets.rows)
        if _goes_with_outcome(depths[targets.rows], targets):
            normalisation = replace(normalisation, common_depth=_low(depths[targets.rows]))
    for start in range(0, len(table) if kind != "as given" else 0, 32):
        block = values[places, start : start + 32].T.copy()
        for sample, depth in zip(block, depths[start:], strict=False):
            sample[:] = normalisation(sample, depth) if depth else np.nan
        values[places, start : start + 32] = block.T
    is_expressed = np.ones(len(genes), bool)
    if kind == "counts":
        depth = normalisation.common_depth or np.median(depths[targets.rows])
        is_expressed = _are_expressed(values, places, targets.rows, depth)
    reference = reference_of(values[np.ix_(places[is_expressed], rows)].T)
    low_depth = _low(depths[targets.rows]) if kind == "counts" else 0.0
    expressed = np.flatnonzero(is_expressed)
    assay = Assay(normalisation, genes, expressed, shares, reference, low_depth, codes[None])
    if kind == "as given":
        return Normalised(assay, {}, frozenset(), None, targets)
    asked = {table.find(part.strip()) for entry in options.predictors for part in entry.split(",")}
    asked |= (kept := table.select(options.keep, "keep"))
    columns = {
        name: Column(ColumnType(name, "number", scale=normalisation.scale), Values(values[j]))
        for name, j, is_used in zip(genes, places, is_expressed, strict=True)
        if is_used or name in asked
    }
    tallies = tuple(name for name in compress(names, is_tally) if name not in kept)
    tallies *= kind == "counts"
    findings = _findings(assay, len(genes) - len(columns), list(compress(names, ~is_gene)), tallies)
    targets = replace(targets, findings=(*targets.findings, *findings))
    taken = frozenset(genes + tallies)
    return Normalised(assay, columns, taken, depths if kind == "counts" else None, targets)


def _numbers(
    table: Table, targets: Targets, options: DataOptions, codes: dict[str | None, tuple[str, ...]]
) -> tuple[list[str], np.ndarray]:
    """The columns that may be genes, by rows. Single precision halves a study's memory."""
    stated = (*options.numeric, *options.categorical, options.patient or "", options.site or "")
    others = {*targets.outcome.columns, *map(table.find, stated), *table.categorical}
    others |= table.value_labels.keys()
    decimal, names = decimal_of(table, options), list[str]()
    values = np.empty((len(table.cells), len(table)), np.float32)
    for name in table.cells:
        if name not in others:
            numbers = read_gene(table, name, decimal, codes[None] + codes.get(name, ()))
            if numbers is not None:
                values[len(names)] = numbers
                names.append(name)
    return names, values[: len(names)]


def _depths(table: Table, values: np.ndarray, places: Ints, rows: Ints) -> tuple[Floats, Floats]:
    """Each gene's usual share of the reads, and each row's depth."""
    blocks = np.array_split(places, -(-len(places) // 2048))
    totals = np.concatenate([np.nansum(values[np.ix_(b, rows)], 1, np.float64) for b in blocks])
    shares = (totals / totals.sum()).astype(np.float32).astype(np.float64)
    depths = np.array(
        [
            depth_of(sample, shares)
            for start in range(0, len(table), 32)
            for sample in values[places, start : start + 32].T.copy()
        ]
    )
    if len(empty := rows[depths[rows] == 0]):
        raise InputError(
            f"In {table.source}, no gene has a read in {table.name_rows(empty)}. Remove the "
            "samples that were not sequenced.",
            "bad_values",
        )
    return shares, depths


def _goes_with_outcome(depths: Floats, targets: Targets) -> bool:
    """A looser test than a batch must pass, as thinning costs little and claims nothing."""
    rows, extra = targets.rows, targets.y_extra
    truth = Dataset(
        np.empty((len(rows), 0)),
        targets.y[rows],
        np.arange(len(rows)),
        len(targets.outcome.classes),
        np.empty(0, np.int64),
        y_extra=None if extra is None else extra[rows],
    )
    contrasts = [each for each in targets.outcome.contrasts(truth).T if np.ptp(each)]
    # Totals that agree to a few percent were scaled already.
    if not contrasts or np.ptp(np.log(depths)) < 0.05:
        return False
    strongest = np.abs(np.corrcoef(mid_ranks(depths), contrasts)[0, 1:]).max()
    chance = special.chdtrc(1, (len(rows) - 1) * strongest**2) * max(len(contrasts) - 1, 1)
    return bool(chance < MAX_CHANCE)


def _low(depths: Floats) -> float:
    """A round number just under the least depth. One failed library does not set it."""
    least = np.array(max(depths.min(), np.quantile(depths, 0.05) / 2))
    return max(float(step_beyond(least, -least / 10)), 1.0)


def _are_expressed(values: np.ndarray, places: Ints, rows: Ints, depth: float) -> Mask:
    """After any thinning, so that neither the outcome nor the depth has a say."""
    least = np.log2(1 + (MIN_READS - 0.5) * 1e6 / depth)
    blocks = np.array_split(places, -(-len(places) // 2048))
    n_reaching = np.concatenate([(values[np.ix_(b, rows)] > least).sum(axis=1) for b in blocks])
    is_expressed = n_reaching >= min(MIN_SHOWN, len(rows) // 4)
    return is_expressed if is_expressed.sum() >= MIN_GENES["counts"] else n_reaching >= 0


def _findings(
    assay: Assay, n_low: int, others: list[str], tallies: tuple[str, ...]
) -> Iterator[Finding]:
    own, genes = assay.normalisation, counted(len(assay.genes), "column")
    message = (
        f"The {genes} of sequencing counts were normalised, each sample by itself, to log2 counts "
        "per million (log2 CPM), as log2(1 + 1,000,000 × count / the sample's total)."
        if assay.kind == "counts"
        else f"The {genes} of skewed intensities were analysed as log2(value + {own.offset:,.0f})."
    )
    if own.common_depth:
        message += (
            " Depth went with the outcome, and also shows in zeros and noise, so each sample's "
            f"reads were first thinned at random to {own.common_depth:,.0f}."
        )
    if n_low:
        message += (
            f" Without regard to the outcome, {counted(n_low, 'gene')} that reached {MIN_READS} "
            f"reads, at a common depth, in under {MIN_SHOWN} samples were left out."
        )
    yield Finding("normalised", (), "reported", message)
    if beside := tuple(name for name in others if name not in tallies):
        said = (
            t"These numbers are no part of the assay, and are not normalised: {listing(beside)}. "
            t"If another column is no gene, say so with {Option('numeric')}."
        )
        yield Finding("beside_assay", (), "reported", said)
    if tallies:
        said = (
            t"Left out, as they are no genes and yet rise with the depth of sequencing: "
            t"{listing(tallies)}. {Option('keep')} overrules that."
        )
        yield Finding("follows_depth", tallies, "dropped", said)
