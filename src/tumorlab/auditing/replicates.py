"""Samples of one patient that only their expression shows.

A subtype or a batch makes many samples alike, and so does not survive in the partial correlation of
two samples given all the others: among m that are equally alike, it is under 1 / (m - 1). What one
tumour's samples alone share does survive.
"""

import numpy as np

from tumorlab.auditing.groups import join_linked
from tumorlab.auditing.likeness import class_agreement, pairs_by_key
from tumorlab.auditing.neighbours import scores_of
from tumorlab.runtime.arrays import Floats, Ints

MIN_ROWS, MAX_ROWS = 15, 3000
# Strangers in eight public studies, of expression and of radiomics, hardly ever passed this.
MIN_PARTIAL = 0.3
MIN_DEVIATIONS = 6
RIDGE = 0.2
MIN_SETS = 8
BLOCK_CELLS = 2**18


def join_replicates(X: Floats, groups: Ints) -> Ints:
    if not MIN_ROWS <= len(X) <= MAX_ROWS:
        return groups
    products = np.zeros((len(X), len(X)))
    for part in np.array_split(X, -(-X.size // BLOCK_CELLS), axis=1):
        scores = np.nan_to_num(scores_of(part))
        scores -= scores.mean(axis=0)
        products += scores @ scores.T
    lengths = np.sqrt(products.diagonal()) + 1e-9
    # Centred rows sum to nothing, which would tie each to all; adding 1 undoes that.
    precision = np.linalg.inv(products / lengths / lengths[:, None] + 1 + RIDGE * np.eye(len(X)))
    rows, others = np.triu_indices(len(X), 1)
    sizes = np.sqrt(precision.diagonal())
    partial = -precision[rows, others] / (sizes[rows] * sizes[others])
    usual = np.median(partial)
    deviation = 1.48 * np.median(np.abs(partial - usual))
    is_pair = partial > max(MIN_PARTIAL, usual + MIN_DEVIATIONS * deviation)
    return join_linked(groups, rows[is_pair], others[is_pair])


def are_patients(joined: Ints, groups: Ints, y: Ints) -> bool:
    """Whether larger sets of like samples are patients: subtypes are few, and batches are mixed."""
    kappa, z = class_agreement(*pairs_by_key(joined, groups), y)
    return bool((np.bincount(joined) > 1).sum() >= MIN_SETS and kappa > 0.5 and z > 3)
