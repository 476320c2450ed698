"""Rows that lie far closer together than strangers do: a patient's visits, or noisy copies.

Among strangers, the distance to the k-th neighbour grows smoothly: k times the logarithm of each
step has the same exponential distribution at every k. Relatives make one step far too long, that
from the last of them to the first stranger.
"""

from dataclasses import dataclass

import numpy as np

from tumorlab.auditing.groups import join_linked, join_shared
from tumorlab.auditing.neighbours import Neighbours, nearest, normal_scores, squared_distances
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import class_counts_by_group, groups_by_class
from tumorlab.runtime.arrays import Floats, Ints

MIN_ROWS = 30
# Whether there are relatives at all is seen from a random part of a long table.
MAX_SCREENED, MAX_QUERIES = 20_000, 1000
# Sorting them out takes time that grows with the square of the rows.
MAX_SEARCHED, MAX_CLUSTERED = 50_000, 10_000
MAX_NEIGHBOURS, MAX_IN_FAMILY = 320, 20
# Steps, in multiples of the usual one, that strangers show in under 1% of rows, and hardly ever.
LONG_STEP, CERTAIN_STEP = 7, 20
SCALES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
MIN_SETS_PER_CLASS = 5


@dataclass(frozen=True)
class Relatives:
    """`groups` joins those that were found. `is_resolved` unless others remain beyond reach."""

    groups: Ints
    is_resolved: bool = True


def find_relatives(dataset: Dataset, *, are_certain: bool = False) -> Relatives:
    """Each of the sample's groups counts as one row, at the mean of its own.

    Where relatives `are_certain` from other evidence, they are only sorted out.
    """
    n_groups = int(dataset.groups.max()) + 1
    if n_groups < MIN_ROWS or not dataset.X.shape[1]:
        return Relatives(dataset.groups)
    # Shuffled, so that ties in distance do not fall to the file's order.
    places = np.random.default_rng(0).permutation(n_groups)[dataset.groups]
    screen = _Cloud.of(dataset, places, MAX_SCREENED)
    near = screen.neighbours(MAX_NEIGHBOURS, MAX_QUERIES)
    # Rows so coarse that strangers match lie on a lattice, whose steps say nothing.
    if not are_certain and np.mean(near.squares[:, 0] < 1e-3 * screen.hidden) > 0.1:
        return Relatives(dataset.groups)
    scale = screen.leaking_scale(near) or 2 * are_certain
    share = np.mean(screen.family_sizes(near) > 0)
    if not scale and not share:
        return Relatives(dataset.groups)
    if n_groups > MAX_SEARCHED:
        return Relatives(dataset.groups, not scale and bool(share < 0.01))
    cloud = screen if n_groups <= MAX_SCREENED else _Cloud.of(dataset, places, n_groups)
    sets = cloud.families()
    wider = cloud.clusters(sets, near, scale) if scale and n_groups <= MAX_SCREENED else None
    joined = join_shared(dataset.groups, (sets if wider is None else wider)[places])
    return Relatives(joined, is_resolved=not scale or wider is not None)


@dataclass(frozen=True)
class _Cloud:
    points: Floats
    y: Ints
    hidden: float

    @classmethod
    def of(cls, dataset: Dataset, places: Ints, most: int) -> _Cloud:
        dataset, places = dataset.rows(places < most), places[places < most]
        scores, hidden = normal_scores(dataset)
        sizes, order = np.bincount(places), np.argsort(places, kind="stable")
        scores, starts = scores[order], sizes.cumsum() - sizes
        n_known = np.add.reduceat(~np.isnan(scores), starts, dtype=float)
        means = np.add.reduceat(np.nan_to_num(scores), starts) / np.where(n_known, n_known, np.nan)
        return cls(means, class_counts_by_group(dataset.y, places).argmax(axis=1), hidden)

    def neighbours(self, most: int, n_rows: int | None = None) -> Neighbours:
        return nearest(self.points, min(most, int(0.6 * len(self.y))), n_rows)

    def steps(self, near: Neighbours) -> Floats:
        """Column k - 1 holds k times the log of the step from the k-th neighbour to the next."""
        ratios = np.diff(np.log(near.squares + self.hidden), axis=1) / 2
        return ratios * np.arange(1, ratios.shape[1] + 1)

    def family_sizes(self, near: Neighbours) -> Ints:
        """How many neighbours of each row lie before a step too long for strangers."""
        steps = self.steps(near)[:, : 2 * MAX_IN_FAMILY]
        usual = steps[:, 8:].mean(axis=1, keepdims=True)
        first = steps[:, :MAX_IN_FAMILY]
        ranks = np.arange(1, first.shape[1] + 1)
        lengths = (first > 0.3 * ranks) * first / (np.maximum(usual, usual.mean()) + 1e-9)
        # A class that lies apart from the others is no family.
        lengths *= 3 * ranks < np.bincount(self.y)[self.y[: len(first), None]]
        longest = lengths.max(axis=1)
        are_common = (longest > LONG_STEP).sum() >= 4 + 0.02 * len(longest)
        is_too_long = longest > (LONG_STEP if are_common else CERTAIN_STEP)
        return ranks[lengths.argmax(axis=1)] * is_too_long

    def families(self) -> Ints:
        near = self.neighbours(2 * MAX_IN_FAMILY + 1)
        rows, ranks = np.nonzero(np.arange(near.others.shape[1]) < self.family_sizes(near)[:, None])
        return join_linked(np.arange(len(self.y)), rows, near.others[rows, ranks])

    def leaking_scale(self, near: Neighbours) -> int:
        """About how many relatives a row has, if families overlap and yet give the class away.

        In honest data a near row may tell the class a little better than farther ones, or rows may
        bunch a little, but not both.
        """
        steps, y = self.steps(near), self.y[: len(near.others)]
        differs, class_sizes = self.y[near.others] != y[:, None], np.bincount(self.y)[y]
        found = {0: 3.5}
        for m in SCALES:
            rows = class_sizes >= 5 * m + 5
            if 3 * m + 4 > steps.shape[1] or rows.sum() < MIN_ROWS / 2:
                break
            inner, outer = steps[rows, m - 1 : 2 * m], steps[rows, 2 * m : 6 * m + 8]
            gain, z = class_advantage(differs[rows, m - 1], differs[rows, 2 * m + 2 : 4 * m + 10])
            is_plain = m <= 2 and gain > 0.2 and z > 5.3
            if inner.mean() > (0.85 if is_plain else 1.05 + rows.sum() ** -0.5) * outer.mean():
                found[m] = z
        return max(found, key=lambda m: found[m])

    def clusters(self, families: Ints, near: Neighbours, scale: int) -> Ints | None:
        """Join ever more rows, until the nearest row of another set no longer tells the class."""
        rows = np.arange(len(near.others))
        differs = self.y[near.others] != self.y[rows, None]

        def advantage(sets: Ints) -> tuple[float, float]:
            order = np.argsort(sets[near.others] == sets[rows, None], axis=1, kind="stable")
            outside = np.take_along_axis(differs, order, axis=1)
            return class_advantage(outside[:, 0], outside[:, 2 * scale + 2 : 4 * scale + 10])

        tried = [
            sets
            for sets in (families, *self._cuts(families))
            if groups_by_class(self.y, sets).min() >= MIN_SETS_PER_CLASS
        ]
        at_first = advantage(np.arange(len(self.y)))[0]
        left = [advantage(sets) for sets in tried]
        least, z = min(left, default=(np.inf, np.inf))
        if least > at_first / 3 and z > 2.5:
            return None
        enough = max(least, 0) + at_first / 20
        return next(sets for sets, (gain, _) in zip(tried, left, strict=True) if gain <= enough)

    def _cuts(self, families: Ints) -> list[Ints]:
        from scipy.cluster.hierarchy import fcluster, ward
        from scipy.spatial.distance import squareform

        if len(self.y) > MAX_CLUSTERED:
            return []
        squares = squared_distances(self.points)(slice(None))
        tree = ward(np.sqrt(squareform(squares, checks=False).clip(0)))
        counts = np.unique(np.geomspace(8, 0.9 * len(self.y), 30).astype(int))[::-1]
        return [join_shared(families, fcluster(tree, n, "maxclust")) for n in counts]


def class_advantage(near_differs: np.ndarray, far_differ: np.ndarray) -> tuple[float, float]:
    """How much more often a near row shares the class than farther ones do, and the z of that."""
    far = far_differ.mean(axis=1)
    gains = far - near_differs
    # Two rows are often each other's nearest, and so count once.
    variance = 1.5 * max(gains.var(), far.mean() * (1 - far.mean()), 1e-9) / len(gains)
    return float(gains.mean()), float(gains.mean() / variance**0.5)
