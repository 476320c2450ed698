"""The genes of new samples: matched by name, normalised as in training, or refused."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from tumorlab.assays.assay import Assay
from tumorlab.assays.reading import match_genes, read_gene, samples_in
from tumorlab.assays.rescaling import NO_LIBRARY, Rescaler, Sample
from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType, Decimal
from tumorlab.io.table import Table
from tumorlab.model.summary import Summary
from tumorlab.options import FileOptions
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.scoring.base import FittedStep

# The share of the model's variance that may rest on absent genes.
MAX_ABSENT = 0.2
# The share of a sample's genes that may be blank, beyond what was usual in training.
MAX_BLANK = 0.25
# Up to this many genes are a signature, whose flags name each.
MAX_NAMED = 30
N_PROBES = 128


@dataclass(frozen=True)
class Genes:
    """`X` has room for every column, and holds those marked in `is_gene`.

    `names` are the table's columns that were read. The rows with `faults` have no values.
    """

    is_gene: Mask
    X: Floats
    names: set[str]
    flags: list[tuple[int, str]]
    is_referred: Mask
    faults: list[str]
    findings: list[Finding]


def are_genes(predictors: Sequence[ColumnType], assay: Assay | None) -> Mask:
    genes = set(assay.genes if assay else ())
    return np.array([kind.name in genes and kind.kind == "number" for kind in predictors])


def read_genes(
    table: Table,
    assay: Assay,
    predictors: Sequence[ColumnType],
    summary: Summary,
    scorer: FittedStep,
    options: FileOptions,
) -> Genes:
    decimal = Decimal(options.decimal, is_stated=bool(options.decimal))
    is_gene = are_genes(predictors, assay)
    kinds = list(compress(predictors, is_gene))
    # Under a heading such as "log2 CPM of ESR1", a value is normalised already.
    is_ready = any(kind.scale and kind.heading in table.cells for kind in kinds)
    wanted = [kind.heading for kind in kinds] if is_ready else assay.genes
    place = {name: j for j, name in enumerate(wanted)}
    used = np.array([place[kind.heading if is_ready else kind.name] for kind in kinds])
    columns = match_genes(wanted, table)
    given, is_read = _read(
        table, assay, columns, place, dict(zip(used, kinds, strict=True)), decimal
    )
    absent = [kind.name for kind in compress(kinds, ~is_read[used])]
    lost = _resting_on(np.flatnonzero(is_gene)[~is_read[used]], predictors, summary, scorer)
    if lost > MAX_ABSENT or len(absent) == len(kinds):
        raise _too_many_absent(table, assay, absent, len(kinds), lost)
    X = np.zeros((len(table), sum(not kind.block for kind in predictors)))
    samples, places = [], np.flatnonzero(is_gene)
    rescaled = Sample if is_ready else Rescaler(assay)
    taken = used if is_ready else np.searchsorted(assay.expressed, used)
    for row, library in samples_in(given):
        sample = rescaled(library)
        X[row, places] = sample.values[taken]
        samples.append(replace(sample, values=np.empty(0)))
    n_blank = np.isnan(X).sum(axis=1) - len(absent)
    usual_blank = summary.missing_shares[is_gene].sum()
    is_blank = (n_blank > usual_blank + MAX_BLANK * len(kinds)) & (len(kinds) > MAX_NAMED)
    lack = f"{len(absent):,} of {len(kinds):,} absent, with {_percent(lost)} of the model"

    def flag_of(sample: Sample, n: int) -> str:
        said = [*sample.notes, *[lack] * bool(absent)]
        if sample.fault:
            said = [f"not used, being {sample.fault.split('. ')[0]}"]
        elif (
            n > min(1.5 * usual_blank, usual_blank + MAX_BLANK * len(kinds))
            and len(kinds) > MAX_NAMED
        ):
            said.append(f"{n:,} missing")
        return "; ".join(f"{assay.noun}s: {each}" for each in said)

    findings = [*_matching(assay, columns, absent, len(kinds), lost), *_rescaling(assay, samples)]
    return Genes(
        is_gene,
        X,
        set(columns.values()),
        [
            (i, flag)
            for i, flag in enumerate(map(flag_of, samples, n_blank.tolist(), strict=True))
            if flag
        ],
        np.array([each.is_referred for each in samples]) | is_blank,
        [each.fault for each in samples],
        findings,
    )


def _read(
    table: Table,
    assay: Assay,
    columns: dict[str, str],
    place: dict[str, int],
    kinds: dict[int, ColumnType],
    decimal: Decimal,
) -> tuple[np.ndarray, Mask]:
    """Genes by rows, and which of them the table has."""
    dtype = np.float64 if assay.kind == "as given" else np.float32
    given, is_read = np.full((len(place), len(table)), np.nan, dtype), np.zeros(len(place), bool)
    plain = ColumnType("", "number", missing=assay.missing, decimal=assay.decimal)
    for gene, name in columns.items():
        own = kinds.get(j := place[gene])
        kind = replace(plain, missing=plain.missing + own.missing) if own and own.missing else plain
        if (numbers := read_gene(table, name, kind, decimal)) is not None:
            given[j], is_read[j] = numbers, True
    return given, is_read


def _resting_on(
    absent: np.ndarray, predictors: Sequence[ColumnType], summary: Summary, scorer: FittedStep
) -> float:
    """The share of the scores' variance that is lost, where every number varies by itself."""
    if not len(absent):
        return 0.0
    spreads = np.where([bool(kind.levels) for kind in predictors], 0, summary.deviations)
    signs = np.random.RandomState(0).choice([-1, 1], (N_PROBES, len(predictors)))
    X = summary.typical + signs * spreads
    whole = scorer(X)
    X[:, absent] = np.nan
    return min(float((whole - scorer(X)).var(axis=0).sum() / (whole.var(axis=0).sum() + 1e-18)), 1)


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"about {share:.0%}"


def _too_many_absent(
    table: Table, assay: Assay, absent: list[str], n_genes: int, lost: float
) -> InputError:
    remedy = (
        t"Its columns are {listing(table.cells, 5)}: if those are identifiers of another kind, "
        t"translate them.{table.header_hint}"
        if len(absent) > 0.9 * n_genes
        else t"Up to {MAX_ABSENT:.0%} may. Add them, or train again on those that both cohorts "
        t"have, with {Option('predictors')} or {Option('drop')}."
    )
    return InputError(
        t"{table.source} lacks {len(absent):,} of the model's {counted(n_genes, assay.noun)}, and "
        t"{_percent(lost)} of the model rests on them: {listing(absent)}. {remedy}",
        "unknown_column",
        absent,
    )


def _matching(
    assay: Assay, columns: dict[str, str], absent: list[str], n_genes: int, lost: float
) -> Iterator[Finding]:
    if renamed := [f"{name!r} for {gene!r}" for gene, name in columns.items() if name != gene]:
        message = (
            f"The names of {counted(len(renamed), assay.noun)} were matched without regard to "
            f"case, punctuation or version: {listing(renamed, 2, quote=False)}."
        )
        yield Finding("matched_genes", (), "reported", message)
    if absent:
        message = (
            f"Of the model's {counted(n_genes, assay.noun)}, the cohort lacked {len(absent):,} "
            f"({listing(absent, 5)}), which counted as missing; {_percent(lost)} of the model "
            "rests on them."
        )
        yield Finding("absent_genes", (), "set_missing", message)


def _rescaling(assay: Assay, samples: list[Sample]) -> Iterator[Finding]:
    """No count is given, as it could be that of a patient or two."""
    seen = Counter(note for each in samples for note in each.notes)
    seen.update(f"not used, being {s.fault.split('. ')[0]}" for s in samples if s.fault)
    if assay.kind != "as given" and any(not (each.notes or each.fault) for each in samples):
        message = (
            f"Each sample was normalised by itself to {assay.normalisation.scale}, as in training."
        )
        yield Finding("normalised", (), "reported", message)
    for note, n in seen.most_common():
        which = (
            "every sample"
            if n == len(samples)
            else "most samples"
            if 2 * n > len(samples)
            else "some samples"
        )
        message = f"In {which}, the {assay.noun}s' values were {note}."
        yield Finding("rescaled", (), "reported", message)


def check_faults(faults: Counter[str], predictors: Sequence[ColumnType], source: str) -> None:
    """The odd failed sample is referred, and a file of them is refused. No fault counts as ""."""
    if 2 * faults[""] >= faults.total():
        return
    fault = max(filter(None, faults), key=faults.__getitem__)
    scaled = next((kind for kind in predictors if kind.scale), None)
    other = ""
    if scaled and (fault == NO_LIBRARY or len(predictors) <= MAX_NAMED):
        other = (
            f", or values that are normalised already, under headings such as {scaled.heading!r}"
        )
    raise InputError(f"In {source}, the assay's values are {fault}{other}.", "bad_values")
