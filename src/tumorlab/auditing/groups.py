"""Numbering and joining the groups of rows that folds keep whole."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tumorlab.resampling.splits import groups_by_class
from tumorlab.runtime.arrays import Floats, Ints


def in_order_of_appearance(codes: Ints) -> Ints:
    """Renumber codes, which run from -1 to about their count, from 0."""
    first_rows = np.full(codes.max() + 2, len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    is_first = np.bincount(first_rows, minlength=len(codes))[: len(codes)]
    return (is_first.cumsum() - 1)[first_rows[codes]]


def key_of(*columns: Floats) -> Ints:
    """A code for each row's values, ascending with them; -1 where one is missing."""
    codes: Ints = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        ranks = np.unique(column, return_inverse=True)[1]
        codes = np.unique(codes * len(column) + ranks, return_inverse=True)[1]
    return np.where(np.isnan(columns).any(axis=0), -1, codes)


def join_linked(groups: Ints, rows: Ints, partners: Ints) -> Ints:
    """Merge the group of each of the `rows` with that of its partner."""
    size = groups.max() + 1
    links = np.ones(len(rows), bool), (groups[rows], groups[partners])
    components = connected_components(coo_array(links, shape=(size, size)), directed=False)[1]
    return in_order_of_appearance(components[groups])


def join_shared(groups: Ints, codes: Ints) -> Ints:
    """Merge the groups whose rows share a code. A negative code is shared with none."""
    rows = np.flatnonzero(codes >= 0)
    _, firsts, places = np.unique(codes[rows], return_index=True, return_inverse=True)
    return join_linked(groups, rows, rows[firsts[places]])


def leaves_enough(groups: Ints, patients: Ints, y: Ints) -> bool:
    largest = max(0.1 * len(y), 3 * int(np.bincount(patients).max()))
    needed = np.minimum(groups_by_class(y, patients) / 10, 50)
    return int(np.bincount(groups).max()) <= largest and all(groups_by_class(y, groups) >= needed)
