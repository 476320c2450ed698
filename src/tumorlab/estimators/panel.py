"""Finding a small panel of markers that complement each other."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Selector, parameter, with_parameters
from tumorlab.estimators.prepare import Preparer
from tumorlab.estimators.unskew import Unskewer
from tumorlab.options.allowed import COUNT, FLAG
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.periods import causes_of
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import softmax
from tumorlab.scoring.columns import VALUE, Select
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
        dataset = dataset.at_most(MAX_ROWS, seed=0)
        preparer = Preparer(mark_gaps=self.mark_gaps)
        encode = preparer.fit_step(dataset)
        encoded = preparer.passed_on(dataset, encode)
        unskewed = Unskewer().fit_step(encoded)(encoded.X)
        is_number = encode.reads == VALUE
        terms = np.hstack([unskewed, np.abs(unskewed[:, is_number])])
        owners = np.concatenate([encode.sources, encode.sources[is_number]])
        n_wanted = min(self.max_features, dataset.X.shape[1])
        selected: list[int] = []
        while len(selected) < n_wanted:
            statistics = _score_tests(dataset, terms, np.isin(owners, selected))
            # A term counts once it pays for itself, as in Akaike's criterion; the rest breaks ties.
            gains = np.maximum(statistics - 2, 1e-3 * statistics)
            merit = np.bincount(owners, gains, dataset.X.shape[1])
            merit[selected] = -1
            n_added = min(-(-n_wanted // MAX_ROUNDS), n_wanted - len(selected))
            selected += np.argsort(-merit, kind="stable")[:n_added].tolist()
        self.selected_ = np.array(selected, np.int64)
        return Select(self.selected_)


def _score_tests(dataset: Dataset, terms: Floats, is_in: np.ndarray) -> Floats:
    """Each term's chi-square for being added to those that are in."""
    design = np.column_stack([terms[:, is_in], np.ones(len(dataset))])
    fits = (_cox_fit if dataset.times else _logistic_fit)(dataset.with_numbers(design))
    statistics = np.zeros(terms.shape[1])
    for residuals, weights in fits:
        weighted = design * weights[:, None]
        information = weighted.T @ design + np.diag(np.append(np.full(is_in.sum(), RIDGE), 1e-9))
        shared = weighted.T @ terms
        own = weights @ terms**2 - (shared * np.linalg.solve(information, shared)).sum(axis=0)
        statistics += (residuals @ terms) ** 2 / (own + RIDGE)
    return statistics / len(fits)


def _logistic_fit(dataset: Dataset) -> list[tuple[Floats, Floats]]:
    """The rows' residuals and their variances, for each class."""
    chances = softmax(logistic_path(dataset, [1 / RIDGE])[0](dataset.X)).T
    return [((dataset.y == k) - p, p * (1 - p)) for k, p in enumerate(chances)]


def _cox_fit(dataset: Dataset) -> list[tuple[Floats, Floats]]:
    """The same for the event alone: a panel is chosen for its hazard."""
    cause = causes_of(dataset)[0]
    expected = fit_cox(dataset.X, cause.time, cause.is_event, penalty=RIDGE).expected()
    return [(cause.is_event - expected, expected)]
