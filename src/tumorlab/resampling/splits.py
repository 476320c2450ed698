"""Stratified folds that keep each group of rows whole.

scikit-learn's StratifiedGroupKFold loops over groups in Python, and can leave a class out of a
fold when groups are uneven.
"""

import numpy as np

from tumorlab.errors import InputError, Option
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel

# Of each class: one for each outer fold, which leaves four for the inner ones.
MIN_PATIENTS = 5


def class_counts_by_group(y: Ints, groups: Ints) -> Ints:
    """A row for each distinct group, in sorted order, and a column for each class."""
    codes, n_classes = np.unique(groups, return_inverse=True)[1], y.max() + 1
    cells = np.bincount(codes * n_classes + y, minlength=(codes.max() + 1) * n_classes)
    return cells.reshape(-1, n_classes)


def groups_by_class(y: Ints, groups: Ints) -> Ints:
    """How many groups hold each class."""
    return (class_counts_by_group(y, groups) > 0).sum(axis=0)


def assign_folds(y: Ints, groups: Ints, n_folds: int, seed: int | tuple[int, ...]) -> Ints:
    """Give each row a fold. Every fold holds every class; there are fewer folds where need be."""
    codes = np.unique(groups, return_inverse=True)[1]
    counts = class_counts_by_group(y, codes)
    holders = (counts > 0).sum(axis=0)
    shares = counts / counts.sum(axis=0)
    generator = np.random.default_rng(seed)
    # Rare classes and large groups are the hard ones to place, so they go first. Sizes count in
    # coarse steps, or uneven groups would fall the same way in every repeat.
    rarity = np.where(counts > 0, holders, len(counts)).min(axis=1)
    bulk = np.floor(shares.max(axis=1) * 4 * n_folds)
    order = np.lexsort((generator.permutation(len(counts)), -bulk, rarity))
    for tried in range(min(n_folds, int(holders.min())), 1, -1):
        fold_of_group, held = _deal(shares, order, tried)
        if (held > 0).all():
            return fold_of_group[codes]
    raise InputError(
        t"The rows cannot be split so that every fold holds every class: the rarest class comes "
        t"from {holders.min()} patient(s). Add patients, or leave it out with {Option('classes')}.",
        "too_few",
    )


@kernel
def _deal(shares: Floats, order: Ints, n_folds: int) -> tuple[Ints, Floats]:
    """Put each group in the fold that has least of its classes, and then least of all."""
    fold_of_group = np.empty(len(shares), np.int64)
    held = np.zeros((n_folds, shares.shape[1]))
    for group in order:
        best, least = 0, np.inf
        for fold in range(n_folds):
            crowding = 0.0
            for k in range(shares.shape[1]):
                crowding += (shares[group, k] + 1e-12) * held[fold, k]
                if shares[group, k] > 0 and held[fold, k] == 0:
                    crowding -= 1
            if crowding < least:
                best, least = fold, crowding
        fold_of_group[group] = best
        for k in range(shares.shape[1]):
            held[best, k] += shares[group, k]
    return fold_of_group, held
