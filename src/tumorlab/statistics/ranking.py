"""The ROC curve and its area, for many resamples of the patients from one sort."""

from collections.abc import Sequence

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.compiled import kernel


class Ranking:
    """Rows sorted by score. Ties between a case and a control count half."""

    def __init__(
        self, scores: Floats, is_case: Mask, groups: Ints, weights: Floats | None = None
    ) -> None:
        order = np.argsort(-scores, kind="stable")
        self._is_case, self._groups = is_case[order], groups[order]
        self._weights = np.ones(len(order)) if weights is None else weights[order]
        self._ends_tie = np.diff(scores[order], append=-np.inf) != 0

    def auroc(self, counts: np.ndarray) -> Floats:
        """The area for each column of `counts`, which says how often each group is drawn."""
        return _areas(self._is_case, self._groups, self._weights, self._ends_tie, counts)

    def curve(self) -> tuple[Floats, Floats]:
        """False and true positive rates, from (0, 0) to (1, 1)."""
        false, true = (
            np.cumsum(self._weights * flags)[self._ends_tie]
            for flags in (~self._is_case, self._is_case)
        )
        return np.append(0, false / false[-1]), np.append(0, true / true[-1])


class StratifiedRanking:
    """Rows ranked only against those of their stratum, which counts by its weight.

    This gives the covariate-adjusted ROC curve of Janes and Pepe (2008).
    """

    def __init__(
        self, scores: Floats, is_case: Mask, groups: Ints, weights: Floats, strata: Sequence[Ints]
    ) -> None:
        self._parts = [Ranking(scores[s], is_case[s], groups[s], weights[s]) for s in strata]
        self._shares = np.array([weights[rows].sum() for rows in strata])

    def auroc(self, counts: np.ndarray) -> Floats:
        areas = np.array([part.auroc(counts) for part in self._parts])
        # A resample may leave a stratum without one of the classes.
        return self._shares @ np.nan_to_num(areas) / (self._shares @ np.isfinite(areas))

    def sensitivities(self, false_rates: Floats) -> Floats:
        curves = [np.interp(false_rates, *part.curve()) for part in self._parts]
        return np.average(curves, axis=0, weights=self._shares)


def midranks(X: Floats) -> Floats:
    """Each column's ranks from 1, ties sharing their mean, NaN last. SciPy's is slow to load."""
    columns = np.ascontiguousarray(np.where(np.isnan(X), np.inf, X).T)
    places = columns.argsort() + len(X) * np.arange(len(columns))[:, None]
    ordered, starts_tie = columns.take(places), np.ones(columns.shape, bool)
    starts_tie[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    firsts = np.flatnonzero(starts_tie)
    sizes = np.diff(firsts, append=X.size)
    columns.put(places, np.repeat(firsts % len(X) + (sizes + 1) / 2, sizes))
    return columns.T


def auroc(scores: Floats, is_case: Mask) -> float:
    ranking = Ranking(scores, is_case, np.zeros(len(scores), np.int64))
    return float(ranking.auroc(np.ones((1, 1), np.float32))[0])


@kernel
def _areas(
    is_case: Mask, groups: Ints, weights: Floats, ends_tie: Mask, counts: np.ndarray
) -> Floats:
    n = counts.shape[1]
    wins, cases, controls = np.zeros(n), np.zeros(n), np.zeros(n)
    tied_cases, tied_controls = np.zeros(n), np.zeros(n)
    for i in range(len(groups)):
        tied, drawn = tied_cases if is_case[i] else tied_controls, counts[groups[i]]
        weight = weights[i]
        for b in range(n):
            tied[b] += weight * drawn[b]
        if ends_tie[i]:
            for b in range(n):
                wins[b] += tied_controls[b] * (cases[b] + tied_cases[b] / 2)
                cases[b] += tied_cases[b]
                controls[b] += tied_controls[b]
                tied_cases[b] = tied_controls[b] = 0.0
    return wins / (cases * controls)
