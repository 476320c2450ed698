"""Traits of a whole sample, such as its depth of sequencing, that go with the outcome."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from tumorlab.auditing.batches import MAX_CHANCE
from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.leaks import independent_rows
from tumorlab.auditing.matrix import MIN_GENES, are_genes
from tumorlab.errors import listing
from tumorlab.io.findings import Finding
from tumorlab.runtime.arrays import Floats, known_mean, spread_evenly
from tumorlab.statistics.ranking import midranks

MAX_GENES = 2000
# How much samples must differ: in a share of their genes, and in a typical gene's deviations.
MIN_SHARE, MIN_SHIFT = 0.005, 0.15
MIN_DEPTH_SPREAD = 0.02


def quality_notes(cohort: Cohort) -> Iterator[Finding]:
    if not (traits := _traits(cohort)):
        return
    truth = cohort.dataset.truth
    rows = independent_rows(truth, len(truth))
    contrasts = [each for each in cohort.outcome.contrasts(truth.rows(rows)).T if np.ptp(each)]
    n_tests, tied = len(traits) * max(len(contrasts) - 1, 1), []
    for name, values in traits.items():
        ranks = midranks(values[rows, None])[:, 0]
        if contrasts and np.ptp(ranks):
            r = np.abs(np.corrcoef(ranks, contrasts)[0, 1:]).max()
            if special.chdtrc(1, (len(rows) - 1) * r**2) * n_tests < MAX_CHANCE:
                tied.append(f"{name} (correlation {r:.2f})")
    if tied:
        message = (
            f"The outcome goes with the samples' {listing(tied, quote=False)}. That may be "
            "biology, but often shows that they were stored or measured differently, which a model "
            "can learn in place of the disease. Add any column that records the batch, and test "
            "the model on samples that were all processed alike."
        )
        yield Finding("sample_quality", (), "reported", message)


def _traits(cohort: Cohort) -> dict[str, Floats]:
    genes, traits = np.flatnonzero(are_genes(cohort)), {}
    if cohort.depths is not None and np.log(cohort.depths).std() > MIN_DEPTH_SPREAD:
        traits["sequencing depth"] = cohort.depths
    # What a few chosen genes have in common says nothing of the whole sample.
    if len(genes) < MIN_GENES:
        return traits
    X = cohort.X[:, genes[spread_evenly(len(genes), MAX_GENES)]]
    shares = {
        "share of zeros": (X == 0).mean(axis=1),
        "share of missing values": np.isnan(X).mean(axis=1),
    }
    traits |= {name: each for name, each in shares.items() if each.std() > MIN_SHARE}
    if cohort.depths is not None:
        return traits
    centred = X - known_mean(X)
    # The median, since even many genes that differ leave the others where they were.
    shifts = np.ma.median(np.ma.masked_invalid(centred), axis=1).filled(0)
    is_varied = shifts.std() > MIN_SHIFT * np.median(np.sqrt(known_mean(centred**2)))
    return ({"overall intensity": shifts} if is_varied else {}) | traits
