"""Which of a cohort's predictors are the many like measurements of a matrix."""

import numpy as np

from tumorlab.assays.genes import is_clinical
from tumorlab.auditing.cohort import Cohort
from tumorlab.runtime.arrays import Floats, Ints, Mask, known_mean, spread_evenly

MIN_GENES, MIN_OTHERS = 200, 500
N_ROWS_FOR_VARIANCE = 200


def are_genes(cohort: Cohort) -> Mask:
    return np.array([kind.name in cohort.genes for kind in cohort.predictors], bool)


def most_variable(X: Floats, columns: Ints, most: int) -> Ints:
    rows = spread_evenly(len(X), N_ROWS_FOR_VARIANCE)
    parts = (X[np.ix_(rows, js)] for js in np.array_split(columns, 20))
    variances = np.concatenate([known_mean((part - known_mean(part)) ** 2) for part in parts])
    return np.sort(columns[np.argsort(-variances, kind="stable")[:most]])


def measured_in(cohort: Cohort) -> Ints:
    """Those too many to judge one by one: genes, or numbers such as radiomics that outnumber the
    rows. A short panel of genes is reported as any table is.
    """
    if cohort.genes:
        found = np.flatnonzero(are_genes(cohort))
        return found if len(found) >= MIN_GENES else found[:0]
    least = max(MIN_OTHERS, len(cohort.y))
    kinds = cohort.predictors if len(cohort.predictors) >= least else ()
    found = np.flatnonzero(
        [k.kind == "number" and not (k.block or is_clinical(k.name)) for k in kinds]
    )
    return found if len(found) >= least else found[:0]
