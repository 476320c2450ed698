"""Rows with the same predictors, which must not be on both sides of a split."""

import numpy as np
from scipy import special

from tumorlab.auditing.groups import join_shared
from tumorlab.errors import counted
from tumorlab.io.findings import Finding
from tumorlab.resampling.splits import class_counts_by_group
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly
from tumorlab.runtime.compiled import kernel

MAX_COLUMNS = 100
MAX_ANSWERS = 5


def group_duplicates(X: Floats, y: Ints, patients: Ints) -> tuple[Ints, list[Finding]]:
    """Join the patients who share a row that chance would not have given them both."""
    hashes = hash_rows(np.ascontiguousarray(X))
    if np.diff(np.sort(hashes)).all():
        return patients, []
    _, firsts, patterns = np.unique(hashes, return_index=True, return_inverse=True)
    # A patient's own rows may repeat one another.
    holders = np.bincount(np.unique(patterns * len(y) + patients) // len(y))
    is_copy = _are_copies(X[firsts], holders)[patterns]
    if not is_copy.any():
        return patients, []
    by_class = class_counts_by_group(y[is_copy], patterns[is_copy])
    message = (
        f"The predictors of {counted(is_copy.sum() - len(by_class), 'row')} repeat those of "
        "another exactly, beyond chance. Copies stay in one fold. Delete any that are errors."
    )
    findings = [Finding("duplicates", (), "grouped", message)]
    if n_conflicting := by_class[(by_class > 0).sum(axis=1) > 1].sum():
        message = (
            f"{n_conflicting:,} rows have the same predictors as a row with another outcome. All "
            "are kept: check their outcomes."
        )
        findings.append(Finding("conflicting_duplicates", (), "reported", message))
    return join_shared(patients, np.where(is_copy, patterns, -1)), findings


def _are_copies(patterns: Floats, holders: Ints) -> Mask:
    """Patterns that would hardly recur by chance, or rare ones where those recur far too often."""
    expected = _expected_matches(patterns, holders)
    is_rare, is_shared = expected < 1, holders > 1
    n_seen, n_expected = is_shared[is_rare].sum(), expected[is_rare].sum()
    is_excess = n_seen > 3 * n_expected and special.pdtrc(n_seen - 1, n_expected) < 1e-3
    return is_shared & (is_rare if is_excess else expected * len(patterns) < 0.01)


def _expected_matches(patterns: Floats, holders: Ints) -> Floats:
    """How many strangers would have each pattern.

    Columns that go together make a pattern commoner than its values' shares suggest. The patterns
    that differ from it in a single column show by how much.
    """
    columns = patterns[:, spread_evenly(patterns.shape[1], MAX_COLUMNS)].T
    generator, n = np.random.default_rng(0), holders.sum()
    codes = [np.unique(column, return_inverse=True)[1] for column in columns]
    parts = [generator.integers(2**55, size=each.max() + 1)[each] for each in codes]
    whole = sum(parts)
    log_chance, n_near, n_beside, odds = np.zeros((4, len(holders)))
    is_commonest = np.ones(len(holders), bool)
    for each, part in zip(codes, parts, strict=True):
        # Without the pattern's own copies, which would make its values look common.
        share = (np.bincount(each, holders)[each] - holders + 1) / (n - holders + 1)
        alike = np.unique(whole - part, return_inverse=True)[1]
        log_chance += np.log(share)
        # To miss in a finely measured column is no near miss.
        n_near += (np.bincount(alike, holders)[alike] - holders) * min(1, 4 / (int(each.max()) + 1))
        n_beside += (np.bincount(alike)[alike] > 1) * (each.max() < MAX_ANSWERS)
        odds += (1 - share) / share
        is_commonest &= share > 0.5
    # Capped, so that one rare value does not outweigh the near misses in all the other columns.
    by_near_misses = n_near / np.minimum(odds + 1e-9, len(columns))
    return np.max([n * np.exp(log_chance), by_near_misses, is_commonest | (n_beside >= 3)], axis=0)


@kernel
def hash_rows(X: Floats) -> np.ndarray:
    """64 bits for each row: among a million rows, a false match has odds of one in 37 million."""
    hashes = np.empty(len(X), np.uint64)
    for i in range(len(X)):
        state = np.uint64(0)
        for value in X[i]:
            # Every NaN, and either zero, must have the same bits.
            bits = np.float64(np.inf if np.isnan(value) else value + 0.0).view(np.uint64)
            state = (state ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ (state >> np.uint64(29))) + np.uint64(0x9E3779B97F4A7C15)
        hashes[i] = state
    return hashes
