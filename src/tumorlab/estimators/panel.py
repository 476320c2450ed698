"""Finding a small panel of markers that complement each other."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Selector, parameter, with_parameters
from tumorlab.estimators.prepare import Preparer
from tumorlab.estimators.relevance import WIDE, is_very_wide
from tumorlab.estimators.unskew import Tamer, Unskewer
from tumorlab.options.allowed import COUNT, FLAG
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.periods import causes_of
from tumorlab.resampling.targets import strongest_columns
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import softmax
from tumorlab.scoring.columns import VALUE, Encode, Select
from tumorlab.solvers.cox import fit_cox
from tumorlab.solvers.logistic import logistic_path

MAX_ROWS = 20_000
MAX_ROUNDS = 25
RIDGE = 2.0


@with_parameters
class PanelSelector(Selector):
    """Forward selection by the score test of a ridge logistic model, or of a Cox model.

    A column competes with all its terms: a category's levels, or a number with its bend. So a
    marker that adds nothing to those already chosen is passed over, however strong.

    Where the columns are over 200 and outnumber the rows, only the strongest compete, and the ridge
    is heavy. That keeps a second marker of the same process, and makes the panel far more stable.

    Parameters
    ----------
    max_features : int, default=5
        How many columns to keep.
    mark_gaps : bool, default=False
        Let a column compete with an indicator of its missing values too.

    Attributes
    ----------
    selected_ : ndarray of int
        In the order they were chosen.
    """

    allow_nan = True

    max_features: int = parameter(COUNT, default=5)
    mark_gaps: bool = parameter(FLAG, default=False)

    @override
    def fit_step(self, dataset: Dataset) -> Select:
        dataset, n_columns = dataset.at_most(MAX_ROWS, seed=0), dataset.n_columns
        is_wide = is_very_wide(len(dataset), n_columns)
        terms, owners = self._few_terms(dataset) if is_wide else self._all_terms(dataset)
        # Among thousands, what best completes a panel that is fitted closely is mostly luck.
        ridge = len(dataset) / 2 if is_wide else RIDGE
        n_wanted = min(self.max_features, n_columns)
        selected: list[int] = []
        while len(selected) < n_wanted:
            statistics = _score_tests(dataset, terms, np.isin(owners, selected), ridge)
            # A term counts once it pays for itself, as in Akaike's criterion; the rest breaks ties.
            gains = np.maximum(statistics - 2, 1e-3 * statistics)
            merit = np.bincount(owners, gains, n_columns)
            merit[selected] = -1
            n_added = min(-(-n_wanted // MAX_ROUNDS), n_wanted - len(selected))
            selected += np.argsort(-merit, kind="stable")[:n_added].tolist()
        self.selected_ = np.array(selected, np.int64)
        return Select(self.selected_)

    def _encoded(self, dataset: Dataset) -> tuple[Encode, Dataset]:
        preparer = Preparer(mark_gaps=self.mark_gaps)
        encode = preparer.fit_step(dataset)
        return encode, preparer.passed_on(dataset, encode)

    def _all_terms(self, dataset: Dataset) -> tuple[Floats, Ints]:
        """The terms, and the column of each."""
        encode, encoded = self._encoded(dataset)
        unskewed, is_number = encoded.transformed(Unskewer()).X, encode.reads == VALUE
        terms = np.hstack([unskewed, np.abs(unskewed[:, is_number])])
        return terms, np.concatenate([encode.sources, encode.sources[is_number]])

    def _few_terms(self, dataset: Dataset) -> tuple[Floats, Ints]:
        """The same for the strongest columns alone, tamed, and with no bends."""
        n_kept = max(WIDE, 4 * self.max_features)
        shortlist = strongest_columns(dataset, 5 * n_kept)
        encode, encoded = self._encoded(dataset.columns(shortlist))
        tamed = encoded.transformed(Tamer())
        kept = strongest_columns(tamed, n_kept)
        terms = tamed.columns(kept).transformed(Preparer()).X
        return terms, shortlist[encode.sources[kept]]


def _score_tests(dataset: Dataset, terms: Floats, is_in: np.ndarray, ridge: float) -> Floats:
    """Each term's chi-square for being added to those that are in."""
    design = np.column_stack([terms[:, is_in], np.ones(len(dataset))])
    fits = (_cox_fit if dataset.times else _logistic_fit)(dataset.with_numbers(design), ridge)
    statistics = np.zeros(terms.shape[1])
    for residuals, weights in fits:
        weighted = design * weights[:, None]
        information = weighted.T @ design + np.diag(np.append(np.full(is_in.sum(), ridge), 1e-9))
        shared = weighted.T @ terms
        own = weights @ terms**2 - (shared * np.linalg.solve(information, shared)).sum(axis=0)
        statistics += (residuals @ terms) ** 2 / (own + ridge)
    return statistics / len(fits)


def _logistic_fit(dataset: Dataset, ridge: float) -> list[tuple[Floats, Floats]]:
    """The rows' residuals and their variances, for each class."""
    chances = softmax(logistic_path(dataset, [1 / ridge])[0](dataset.X)).T
    return [((dataset.y == k) - p, p * (1 - p)) for k, p in enumerate(chances)]


def _cox_fit(dataset: Dataset, ridge: float) -> list[tuple[Floats, Floats]]:
    """The same for the event alone: a panel is chosen for its hazard."""
    cause = causes_of(dataset)[0]
    expected = fit_cox(dataset.X, cause.time, cause.is_event, penalty=ridge).expected()
    return [(cause.is_event - expected, expected)]
