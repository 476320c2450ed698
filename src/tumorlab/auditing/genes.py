"""The audit of an assay's genes, a few at a time.

No rule reads a gene's name, and none removes a gene for being strong: between two tissues, hundreds
separate the classes perfectly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from tumorlab.assays.genes import named_unlike_genes
from tumorlab.auditing.association import measure_association
from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.leaks import independent_rows, leave_out
from tumorlab.auditing.notes import STRONG_AUROC
from tumorlab.auditing.restating import restate_by_value
from tumorlab.errors import Option, Text, counted, listing
from tumorlab.io.columns import Column, stack_columns
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Action, Finding
from tumorlab.io.text import name_key
from tumorlab.runtime.arrays import Floats, Ints, Mask, count_values, known_mean

BLOCK_CELLS = 2**19
MAX_LISTED = 20
MAX_ROWS_RANKED = 500
# In standard deviations. A gene whose class means lie closer is not worth ranking.
MIN_APART = 0.6


@dataclass(frozen=True)
class _Survey:
    """An entry for each gene."""

    is_filled: Mask
    is_constant: Mask
    is_strong: Mask
    restates: Mask


def with_genes(cohort: Cohort, genes: Sequence[Column], kept: set[str]) -> Cohort:
    """Add the genes to the sheet's predictors. Their matrix is made once, when all is settled."""
    names = [gene.name for gene in genes]
    found = _survey(cohort, genes)
    findings = list(_notes(names, found))
    for name in compress(names, found.restates):
        reason = "is unlike the genes around it, and all but restates the outcome"
        findings += leave_out("restates_outcome", [name], reason, kept)
    is_used = found.is_filled & ~(found.restates & ~np.isin(names, list(kept)))
    genes = list(compress(genes, is_used))
    kinds = [*cohort.predictors, *(gene.type for gene in genes)]
    order = sorted(range(len(kinds)), key=lambda j: (name_key(kinds[j].name), kinds[j].name))
    places, n_own = np.argsort(order), len(cohort.predictors)
    X = np.empty((len(cohort.y), len(kinds)))
    X[:, places[:n_own]] = cohort.X
    for part, block in _blocks(genes, cohort.rows):
        X[:, places[n_own:][part]] = block
    return replace(cohort.noting(*findings), predictors=tuple(kinds[j] for j in order), X=X)


def _blocks(genes: Sequence[Column], rows: Ints) -> Iterator[tuple[slice, Floats]]:
    width = max(BLOCK_CELLS // len(rows), 16)
    for start in range(0, len(genes), width):
        part = slice(start, start + width)
        yield part, stack_columns([gene.values.numbers for gene in genes[part]], rows)


def _survey(cohort: Cohort, genes: Sequence[Column]) -> _Survey:
    truth = cohort.dataset.truth
    judged = independent_rows(truth, MAX_ROWS_RANKED)
    sample = truth.rows(judged)
    weights = sample.one_hot() / np.maximum(sample.class_counts(), 1)
    is_coded = np.zeros(len(genes), bool)
    found = _Survey(*np.zeros((4, len(genes)), bool))
    for part, X in _blocks(genes, cohort.rows):
        found.is_filled[part] = (~np.isnan(X)).sum(axis=0) >= MIN_SHOWN
        found.is_constant[part] = np.fmin.reduce(X) == np.fmax.reduce(X)
        centred = np.nan_to_num(X[judged] - known_mean(X[judged]))
        apart = np.ptp(weights.T @ centred, axis=0)
        js = np.flatnonzero(apart > MIN_APART * np.sqrt(np.square(centred).mean(axis=0)))
        if len(js):
            strong = sample.with_numbers(X[np.ix_(judged, js)])
            association, js = measure_association(strong), part.start + js
            found.is_strong[js] = association.strength >= STRONG_AUROC
            found.restates[js] = restate_by_value(strong, association, np.zeros(len(js), bool))
            is_coded[js] = association.n_values <= truth.n_classes
    # A sheet's column that strayed among the genes holds codes, or has an odd name and no peers.
    is_coded &= np.median(count_values(X)) > truth.n_classes
    is_odd = named_unlike_genes([gene.name for gene in genes])
    is_odd &= found.is_strong[~is_odd].sum() <= MAX_LISTED
    return replace(found, restates=found.restates & (is_coded | is_odd))


def _notes(names: list[str], found: _Survey) -> Iterator[Finding]:
    def note(kind: str, is_found: Mask, before: str, after: Text) -> Iterator[Finding]:
        if own := list(compress(names, is_found)):
            message = t"{before.format(counted(len(own), 'gene'))}: {listing(own, 5)}. {after}"
            action: Action = "dropped" if kind == "few_values" else "reported"
            yield Finding(kind, tuple(own[:MAX_LISTED]), action, message)

    yield from note(
        "few_values",
        ~found.is_filled,
        f"Under {MIN_SHOWN} samples have a value for {{}}",
        "Nothing is taken from there.",
    )
    yield from note(
        "constant",
        found.is_constant & found.is_filled,
        "Every sample has the same value, such as zero, for {}",
        "That does no harm.",
    )
    yield from note(
        "strong_marker",
        found.is_strong & ~found.restates,
        f"An AUROC of {STRONG_AUROC} or more is reached alone by {{}}",
        t"Honest genes can, so none is removed. Use {Option('drop')} for any that is no gene.",
    )
