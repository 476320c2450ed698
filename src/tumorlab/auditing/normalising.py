"""Finding a table's assay, and normalising it before anything else looks at its values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import special

from tumorlab.assays.assay import Assay, Normalisation, depth_of
from tumorlab.assays.finding import find_assay
from tumorlab.assays.kinds import are_reads, offset_for
from tumorlab.assays.reading import samples_in
from tumorlab.assays.reference import mid_ranks, reference_of
from tumorlab.auditing.profile import Profile
from tumorlab.auditing.synthetic import without_made_up_rows
from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io.columns import Column, missing_codes
from tumorlab.io.disclosure import step_beyond
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType, Values
from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.outcomes import Targets
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly
from tumorlab.runtime.parallel import by_blocks

MAX_SEEN_ROWS = 200
# A gene is analysed if it has this many reads in a tenth of the samples, or in half as many as
# a rare class has.
MIN_READS = 10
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
    rows = targets.rows[spread_evenly(len(targets.rows), MAX_SEEN_ROWS)]
    if (found := find_assay(table, targets.outcome.columns, rows, options)) is None:
        return None
    kind, genes, values, codes = (
        found.kind,
        found.genes,
        found.values,
        missing_codes(table, options),
    )
    own = Normalisation(kind, offset_for(found.seen) if kind == "intensities" else 1.0)
    shares, depths, low_depth = np.zeros(len(genes)), np.ones(len(table)), 0.0
    if kind != "as given":
        # Made-up rows lie on straight lines only before the logarithm.
        some = spread_evenly(len(genes), 200)
        raw = [
            Column(ColumnType(genes[j], "number"), Values(values[j].astype(float))) for j in some
        ]
        targets = without_made_up_rows(targets, [Profile(table, column) for column in raw])
    if kind == "counts":
        shares, depths = _depths(table, values, targets.rows)
        low_depth = _low(depths[targets.rows])
        if _goes_with_outcome(depths[targets.rows], targets):
            own = replace(own, common_depth=low_depth)
    for row, sample in samples_in(values) if kind != "as given" else ():
        values[:, row] = own(sample, depths[row]) if depths[row] else np.nan
    kept = table.select(options.keep, "keep")
    asked = {table.find(part.strip()) for entry in options.predictors for part in entry.split(",")}
    is_used = np.array([kind != "counts" or name in kept or name in asked for name in genes])
    if kind == "counts":
        depth = own.common_depth or float(np.median(depths[targets.rows]))
        is_used |= _are_expressed(values, targets.rows, depth, _enough(targets))
    expressed = np.flatnonzero(is_used)
    reference = reference_of(values[np.ix_(expressed, rows)].T)
    reading = are_reads(found.seen[found.seen >= 0]), codes[None], found.decimal
    assay = Assay(own, genes, expressed, shares, reference, low_depth, *reading)
    if kind == "as given":
        return Normalised(assay, {}, frozenset(), None, targets)
    columns = {
        name: Column(
            ColumnType(name, "number", missing=codes.get(name, ()), scale=own.scale),
            Values(numbers),
        )
        for name, numbers in compress(zip(genes, values, strict=True), is_used)
    }
    tallies = tuple(name for name in found.tallies if name not in kept)
    targets = replace(
        targets,
        findings=(*targets.findings, *_findings(assay, found.beside, tallies, _enough(targets))),
    )
    taken = frozenset(genes + tallies)
    return Normalised(assay, columns, taken, depths if kind == "counts" else None, targets)


def _depths(table: Table, values: np.ndarray, rows: Ints) -> tuple[Floats, Floats]:
    """Each gene's usual share of the reads, and each row's depth."""
    totals = by_blocks(lambda b: np.nansum(values[b, rows], 1, np.float64), len(values), 2048)
    shares = (totals / totals.sum()).astype(np.float32).astype(np.float64)
    depths = np.array([depth_of(sample, shares) for _, sample in samples_in(values)])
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


def _enough(targets: Targets) -> int:
    sizes = np.unique(targets.y[targets.rows], return_counts=True)[1]
    return max(int(min(sizes.sum() // 10, sizes.min() // 2)), 2)


def _are_expressed(values: np.ndarray, rows: Ints, depth: float, n_needed: int) -> Mask:
    """After any thinning, so that neither the outcome nor the depth has a say."""

    def reached_in(genes: slice) -> Floats:
        return np.sort(np.nan_to_num(values[genes, rows]), axis=1)[:, -min(n_needed, len(rows))]

    reached = by_blocks(reached_in, len(values), 2048)
    # In a shallow study, the better half of the genes is all that there is to learn from.
    middle = np.median(reached[reached > 0]) if reached.any() else 0
    return reached >= min(np.log2(1 + (MIN_READS - 0.5) * 1e6 / depth), middle)


def _findings(
    assay: Assay, beside: tuple[str, ...], tallies: tuple[str, ...], n_needed: int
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
    if n_low := len(assay.genes) - len(assay.expressed):
        message += (
            f" Without regard to the outcome, {counted(n_low, 'gene')} that reached {MIN_READS} "
            f"reads, at a common depth, in under {n_needed} samples were left out."
        )
    yield Finding("normalised", (), "reported", message)
    if beside:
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
