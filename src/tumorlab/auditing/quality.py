"""Traits of a whole sample, such as its depth of sequencing, that go with the outcome."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tumorlab.assays.assay import Assay
from tumorlab.assays.kinds import are_reads
from tumorlab.assays.reading import match_genes, read_gene
from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.leaks import independent_rows
from tumorlab.auditing.matrix import MIN_GENES, are_genes
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType, Decimal
from tumorlab.io.table import Table
from tumorlab.runtime.arrays import Floats, Ints, known_mean, spread_evenly
from tumorlab.statistics.ranking import midranks

DEPTH, ZEROS, LIMIT = "sequencing depth", "share of zeros", "limit of detection"
MAX_GENES = 2000
MAX_CHANCE, MIN_CORRELATION = 0.01, 0.14
# How much samples must differ: in a share of their genes, and in a typical gene's deviations.
MIN_SHARE, MIN_SHIFT = 0.005, 0.15
MIN_DEPTH_SPREAD = 0.02
# A wider band leaves some of the trait's effect inside it.
BAND_SIZE, MAX_BANDS = 10, 20


@dataclass(frozen=True)
class Tie:
    """A trait that goes with the outcome: its `auroc` alone, and the band of each row."""

    name: str
    auroc: float
    bands: Ints


def traits_of(cohort: Cohort) -> dict[str, Floats]:
    genes = np.flatnonzero(are_genes(cohort))
    X = cohort.X[:, genes[spread_evenly(len(genes), MAX_GENES)]] if len(genes) else cohort.X[:, :0]
    return _traits(X, cohort.depths, cohort.assay)


def traits_in(table: Table, rows: Ints, assay: Assay, mark: str | None) -> dict[str, Floats]:
    """Those of a new cohort as it was given, since a model may read few of its genes."""
    names = list(match_genes(assay.genes, table).values())
    decimal = Decimal(mark, is_stated=bool(mark))

    def read(chosen: list[str]) -> Floats:
        kinds = (
            ColumnType(n, "number", missing=assay.missing, decimal=assay.decimal) for n in chosen
        )
        genes = (read_gene(table, kind.name, kind, decimal) for kind in kinds)
        return np.reshape([each[rows] for each in genes if each is not None], (-1, len(rows))).T

    if len(names) < MIN_GENES and assay.kind != "counts":
        return {}
    X, depths = read([names[j] for j in spread_evenly(len(names), MAX_GENES)]), None
    if assay.kind == "counts" and are_reads(X[~np.isnan(X)]):
        parts = (names[start : start + MAX_GENES] for start in range(0, len(names), MAX_GENES))
        depths = np.maximum(np.sum([np.nansum(read(part), axis=1) for part in parts], axis=0), 1)
        # The model sees the zeros that thinning leaves, and not these.
        X = X[:, :0] if assay.normalisation.common_depth else X
    return _traits(X, depths, assay)


def _traits(X: Floats, depths: Floats | None, assay: Assay | None) -> dict[str, Floats]:
    traits = {}
    if depths is not None:
        depths = np.minimum(depths, (assay and assay.normalisation.common_depth) or np.inf)
        if np.log(depths).std() > MIN_DEPTH_SPREAD:
            traits[DEPTH] = depths
    # What a few chosen genes have in common says nothing of the whole sample.
    if X.shape[1] < MIN_GENES:
        return traits
    # After a logarithm, a zero is the sample's lowest value.
    floors = np.fmin.reduce(X, axis=1, keepdims=True)
    shares = {
        ZEROS: (floors == X).mean(axis=1),
        "share of missing values": np.isnan(X).mean(axis=1),
    }
    traits |= {name: each for name, each in shares.items() if each.std() > MIN_SHARE}
    if depths is not None:
        return traits
    # Counts that were scaled still show their depth, in the value of a single read.
    if (shares[ZEROS] * X.shape[1] > 2).mean() > 0.25:
        limits = np.nan_to_num(np.fmin.reduce(np.where(floors < X, X, np.nan), axis=1))
        if limits.std() > MIN_DEPTH_SPREAD * np.abs(limits).mean():
            traits[LIMIT] = limits
    centred = X - known_mean(X)
    # The median, since even many genes that differ leave the others where they were.
    shifts = np.ma.median(np.ma.masked_invalid(centred), axis=1).filled(0)
    is_varied = shifts.std() > MIN_SHIFT * np.median(np.sqrt(known_mean(centred**2)))
    return ({"overall intensity": shifts} if is_varied else {}) | traits


def tied_traits(cohort: Cohort) -> list[Tie]:
    """The strongest first. What the cohort's batches explain has been allowed for already."""
    if not cohort.traits:
        return []
    truth = cohort.dataset.truth
    rows = independent_rows(truth, len(truth))
    contrasts = [each for each in cohort.outcome.contrasts(truth.rows(rows)).T if np.ptp(each)]
    batches = cohort.batches.codes[rows] if cohort.batches else np.zeros(len(rows))
    codes = np.unique(batches, return_inverse=True)[1]

    def within(values: Floats) -> Floats:
        centred = values - (np.bincount(codes, values) / np.bincount(codes))[codes]
        return centred / max(np.linalg.norm(centred), 1e-9)

    n_tests, ties = len(cohort.traits) * max(len(contrasts) - 1, 1), []
    for name, values in cohort.traits.items():
        ranks = midranks(values[rows, None])[:, 0]
        r, k = max(
            ((abs(within(ranks) @ within(c)), k) for k, c in enumerate(contrasts)), default=(0, 0)
        )
        chance = special.chdtrc(1, (len(rows) - codes.max() - 1) * r**2) * n_tests
        if chance < MAX_CHANCE and r > MIN_CORRELATION:
            is_case = contrasts[k] > 0
            auroc = 0.5 + abs(ranks[is_case].mean() - ranks[~is_case].mean()) / len(rows)
            n_bands = np.clip(len(rows) // BAND_SIZE, 3, MAX_BANDS)
            edges = np.quantile(values[rows], np.arange(1, n_bands) / n_bands)
            ties.append(
                Tie(name, auroc, np.unique(np.searchsorted(edges, values), return_inverse=True)[1])
            )
    return sorted(ties, key=lambda each: -each.auroc)


def quality_warning(cohort: Cohort, ties: list[Tie], *, is_allowed_for: bool) -> Finding:
    first, *others = ties
    message = (
        f"The result may be too good: the samples' {first.name} goes with the outcome, and alone "
        f"gives an AUROC of {first.auroc:.2f}"
        + "".join(f"; their {each.name} gives {each.auroc:.2f}" for each in others)
        + ". That may be biology, but often shows that they were stored or measured differently, "
        "which a model can learn in place of the disease. "
    )
    message += (
        f"So patients are compared only within narrow bands, or levels, of {first.name}, which "
        "may not remove all of it."
        if is_allowed_for
        else f"Too few samples of each class are alike in {first.name} to tell the two apart, so "
        "all of the model's performance may come from it."
    )
    if (
        DEPTH not in cohort.traits
        and any(each.name in (ZEROS, LIMIT) for each in ties)
        and cohort.depths is None
    ):
        message += (
            " If these are sequencing data, give the raw counts, which training thins to one depth."
        )
    message += (
        " Add any column that records the batch, and test the model on samples that were all "
        "processed alike."
    )
    return Finding("sample_quality", (), "reported", message)
