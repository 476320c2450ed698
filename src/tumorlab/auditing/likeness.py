"""Whether rows that share a key, such as a birth date or part of an identifier, are one patient's.

The rows of one key are compared with rows of neighbouring keys. That tells a patient number from
an age: two 61-year-olds are no more alike than a 61- and a 62-year-old.
"""

from dataclasses import dataclass

import numpy as np

from tumorlab.auditing.profile import Profile
from tumorlab.runtime.arrays import Ints, known_mean, spread_evenly
from tumorlab.statistics.ranking import midranks

MAX_WITNESSES = 60
MAX_PAIRS = 2000
MIN_PAIRS = 8
MAX_ROWS, BLOCK_ROWS = 10_000, 500


@dataclass(frozen=True)
class Likeness:
    """`overall` is about the intraclass correlation of the measurements, within the classes.

    `has_constant` if some finely divided column never changes within a key, as a height does not.
    """

    overall: float = 0
    z: float = 0
    has_constant: bool = False

    def exceeds(self, least: float) -> bool:
        return self.overall > least and self.z > 4.5


@dataclass(frozen=True)
class Witnesses:
    """The columns by which a key is judged, for the analysed `rows` of a table."""

    profiles: dict[str, Profile]
    rows: Ints
    y: Ints

    def compare(self, same: Ints, near: Ints, apart_from: str = "") -> Likeness:
        """Each of the two holds pairs of rows, as 2 by pairs."""
        others = [profile for name, profile in self.profiles.items() if name != apart_from]
        if min(same.shape[1], near.shape[1]) < MIN_PAIRS or not others:
            return Likeness()
        others = [others[j] for j in spread_evenly(len(others), MAX_WITNESSES)]
        pairs, n = np.hstack([same, near]), same.shape[1]
        rows, y = self.rows[pairs.ravel()], self.y[pairs.ravel()]
        values = np.column_stack([profile.column.values.numbers[rows] for profile in others])
        ranks = np.where(np.isnan(values), np.nan, midranks(values))
        is_tied = np.equal(*np.split(ranks, 2))
        # A hospital's patients may share a diagnosis, and be alike for that reason alone.
        for k in np.unique(y):
            ranks[y == k] -= known_mean(ranks[y == k])
        apart = np.subtract(*np.split(ranks, 2)) ** 2 / (2 * known_mean(ranks**2) + 1e-9)
        is_varied = np.nansum(apart, axis=0) > 0
        if not is_varied.any():
            return Likeness()
        closer = known_mean(apart[n:]) - known_mean(apart[:n])
        by_pair = known_mean(apart[:, is_varied].T)
        # A row is in two pairs.
        error = np.sqrt(1.5 * (by_pair[:n].var() / n + by_pair[n:].var() / near.shape[1])) + 1e-9
        is_constant = (is_tied[:n].mean(axis=0) > 0.95) & (is_tied[n:].mean(axis=0) < 0.2)
        # Copied rows agree on everything; they are found as duplicates, and prove nothing here.
        if (is_tied | np.isnan(apart))[:n].all(axis=1).mean() > 0.5:
            return Likeness()
        is_constant &= [not profile.is_text for profile in others]
        return Likeness(
            # Without the closest, which may follow from the key as a month does from a date.
            float(np.sort(closer[is_varied])[: max(1, int(is_varied.sum()) - 1)].mean()),
            float((by_pair[n:].mean() - by_pair[:n].mean()) / error),
            bool((is_constant & (closer > 0.5)).any()),
        )


def pairs_by_key(key: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows that share a key, and pairs whose keys are neighbours."""
    generator = np.random.default_rng(0)
    rows = generator.permutation(np.flatnonzero(key >= 0))
    rows = rows[np.argsort(key[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(key[rows], prepend=-1))
    sizes = np.diff(starts, append=len(rows))
    own = np.repeat(np.arange(len(starts)), sizes)
    following = own[own + 1 < len(starts)] + 1
    partners = starts[following] + generator.integers(sizes[following])
    same = np.array([rows[:-1], rows[1:]])[:, np.diff(own) == 0]
    near = np.array([rows[: len(partners)], rows[partners]])
    return some_across(same, groups), some_across(near, groups)


def some_across(pairs: Ints, groups: Ints) -> Ints:
    """Of the pairs that lie in two groups, enough to judge by, and one for any two groups."""
    ends = np.sort(groups[pairs], axis=0)
    across = np.flatnonzero(ends[0] != ends[1])
    across = across[spread_evenly(len(across), 4 * MAX_PAIRS)]
    firsts = np.unique(ends[0, across] * len(groups) + ends[1, across], return_index=True)[1]
    return pairs[:, across[firsts[spread_evenly(len(firsts), MAX_PAIRS)]]]


def class_agreement(same: Ints, near: Ints, y: Ints) -> tuple[float, float]:
    """How much of the neighbours' disagreement on the class a shared key removes, and its z."""
    if min(same.shape[1], near.shape[1]) < MIN_PAIRS:
        return 0, 0
    within, between = (float(np.not_equal(*y[pairs]).mean()) for pairs in (same, near))
    mean = (within + between) / 2
    error = np.sqrt(1.5 * mean * (1 - mean) * (1 / same.shape[1] + 1 / near.shape[1]))
    return 1 - within / between if between else 0, (between - within) / (error + 1e-9)


def rows_to_judge(n_rows: int) -> Ints:
    """All of a short table, and runs from a long one, where a patient's rows often adjoin."""
    return np.flatnonzero(np.arange(n_rows) // BLOCK_ROWS % -(-n_rows // MAX_ROWS) == 0)
