"""Columns that give away how long a patient was followed, without being a time themselves."""

from collections.abc import Iterator, Mapping

import numpy as np

from tumorlab.resampling.follow_up import CENSORED, EVENT, FollowUp
from tumorlab.runtime.arrays import Floats, Mask, known_mean
from tumorlab.statistics.ranking import midranks

MAX_PAIRED = 1000
MIN_ROWS = 20
SPLIT_AUROC, ACCRUING_C = 0.97, 0.66


def clock_readings(values: Mapping[str, Floats], follow_up: FollowUp) -> list[str]:
    """Numbers that were read off at the end of follow-up: an age, or a count of visits."""
    if not values:
        return []
    names, X = list(values), np.column_stack(list(values.values()))
    accruing = list(_accruing(X, follow_up))
    rest = np.delete(np.arange(len(names)), accruing)[:MAX_PAIRED]
    return [names[j] for j in (*accruing, *rest[_ends_of_pairs(X[:, rest], follow_up.time)])]


def time_ranks(follow_up: FollowUp) -> list[tuple[Mask, Floats]]:
    """Among the events, and among all rows."""
    subsets = follow_up.cause == EVENT, follow_up.time >= 0
    return [(rows, midranks(follow_up.time[rows, None])[:, 0]) for rows in subsets if rows.any()]


def splits_time(is_level: Mask, ranked: list[tuple[Mask, Floats]]) -> bool:
    """As "alive at five years" does. No marker sorts the times of the events so cleanly."""
    for rows, ranks in ranked:
        own, n = ranks[is_level[rows]], len(ranks)
        has_both = MIN_ROWS <= len(own) <= n - MIN_ROWS
        if has_both and 0.5 + abs(own.mean() - (n + 1) / 2) / (n - len(own)) > SPLIT_AUROC:
            return True
    return False


def _accruing(X: Floats, follow_up: FollowUp) -> Iterator[int]:
    """What grows with time foretells a late censoring as well as a late event.

    A marker, however strong, foretells only the event, and a period of entry only the censoring.
    """
    is_censored = follow_up.cause == CENSORED
    ways = rank_correlations(X[is_censored], follow_up.time[is_censored])
    for j in np.flatnonzero(np.abs(ways) > max(0.3, 4.5 / max(is_censored.sum(), 1) ** 0.5)):
        from tumorlab.statistics.concordance import harrell_c

        is_known = ~np.isnan(X[:, j])
        own, risks = follow_up.only(is_known), -np.sign(ways[j]) * X[is_known, j]
        if all(harrell_c(risks, each) > ACCRUING_C for each in (own, own.swapped())):
            yield int(j)


def _ends_of_pairs(X: Floats, time: Floats) -> list[int]:
    """Of two columns whose difference is the follow-up, as with two ages, the later."""
    centred = np.nan_to_num(X - known_mean(X))
    scales = np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    Z, elapsed = centred / scales, time - time.mean()
    among, r = Z.T @ Z, Z.T @ elapsed / max(float(np.linalg.norm(elapsed)), 1e-300)
    # Least squares for every pair at once: [i, j] is the weight of i beside j.
    weights = (r[:, None] - among * r) / np.maximum(1 - among**2, 1e-9)
    explained = weights * r[:, None] + weights.T * r
    ends = set()
    for i, j in np.argwhere((explained > 0.4) & (weights > 0) & (weights.T < 0))[:MAX_PAIRED]:
        if rank_correlations((X[:, i] - X[:, j])[:, None], time)[0] > 0.9:
            ends.add(int(i))
    return sorted(ends)


def rank_correlations(X: Floats, time: Floats) -> Floats:
    """Spearman's, among the rows that have each column, or 0 where those are few."""
    is_known = ~np.isnan(X)
    n = is_known.sum(axis=0)
    if not n.any():
        return np.zeros(X.shape[1])
    a, b = (
        np.where(is_known, midranks(each) - (n + 1) / 2, 0)
        for each in (X, np.where(is_known, time[:, None], np.nan))
    )
    scale = np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))
    return np.where(n >= 20, (a * b).sum(axis=0) / np.maximum(scale, 1e-300), 0)
