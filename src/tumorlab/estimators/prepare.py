"""Imputing, one-hot coding and scaling, fitted on training rows alone."""

from collections.abc import Callable
from dataclasses import replace
from typing import override

import numpy as np

from tumorlab.estimators.base import Seed, Transformer, parameter, with_parameters
from tumorlab.io.disclosure import coarse_quantiles, moments
from tumorlab.options.allowed import FLAG, SHARE, OneOf
from tumorlab.resampling.dataset import Dataset, hot_deck
from tumorlab.runtime.arrays import CELLS_IN_CACHE, Floats, known_mean, spread_evenly
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import IS_MISSING, VALUE, Encode

# Rarer categories and missing values get no column of their own: they teach nothing.
MIN_ROWS = 3
MAX_LEVELS = 64
# A yes/no column keeps the scale of an even split, so that a rare level is not an outlier.
INDICATOR_SCALE = 0.5
MAX_SUMMARY_ROWS = 50_000


def _medians(X: Floats) -> Floats:
    """Rounded, since a median is some patient's value."""
    return coarse_quantiles(np.sort(X, axis=0), (0.5,))[0]


def _mode(column: Floats) -> float:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    return values[counts.argmax()] if len(values) else np.nan


FILLS: dict[str, Callable[[Floats], Floats]] = {
    "median": _medians,
    "mean": known_mean,
    "minimum": np.fmin.reduce,
    "maximum": np.fmax.reduce,
    "mode": lambda X: np.array([_mode(column) for column in X.T]),
}


@with_parameters
class Preparer(Transformer):
    """Fill missing values, one-hot code categories, and standardise.

    Parameters
    ----------
    mark_gaps : bool, default=True
        Add a column that says where a value was missing. Without it, the later steps of a method
        learn from random draws of the column in those places, and so cannot tell them.
    fill : {"median", "mean", "minimum", "maximum", "mode"}, default="median"
        What a missing number becomes.
    most_missing : float, default=1.0
        Leave out the columns that have a larger share of missing values, unless all do.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    scorer_ : Encode
        Each output's source column, fill, centre and scale.
    """

    supervised = False
    allow_nan = True

    mark_gaps: bool = parameter(FLAG, default=True)
    fill: str = parameter(OneOf(tuple(FILLS)), default="median")
    most_missing: float = parameter(SHARE, default=1.0)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Encode:
        if len(dataset) > MAX_SUMMARY_ROWS:
            dataset = dataset.rows(spread_evenly(len(dataset), MAX_SUMMARY_ROWS))
        X = dataset.X
        is_missing = np.isnan(X)
        missing_shares = is_missing.mean(axis=0)
        is_used = missing_shares <= max(self.most_missing, missing_shares.min())
        numeric = np.flatnonzero(is_used & (dataset.n_levels == 0))
        parts = np.array_split(numeric, len(X) * len(numeric) // CELLS_IN_CACHE + 1)
        summary = np.hstack([_summarise(X[:, part], self.fill) for part in parts])
        outputs: list[tuple[np.ndarray, ...]] = [(numeric, np.full(len(numeric), VALUE), *summary)]
        for j in np.flatnonzero(is_used & (dataset.n_levels > 0)):
            counts = np.bincount(X[~is_missing[:, j], j].astype(np.int64), minlength=1)
            common = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
            levels = np.sort(common[counts[common] >= min(MIN_ROWS, int(counts.max()))])
            if len(levels) == np.count_nonzero(counts) == 2:
                levels = levels[1:]
            share = counts[levels] / np.maximum(counts.sum(), 1)
            ones = np.ones(len(levels), np.int64)
            outputs.append((j * ones, levels, share, share, INDICATOR_SCALE * ones))
        if self.mark_gaps:
            marked = np.flatnonzero(is_used & (is_missing.sum(axis=0) >= MIN_ROWS))
            # Tests ordered together are missing together; one column says so for all.
            marked = np.sort(list({is_missing[:, j].tobytes(): j for j in marked[::-1]}.values()))
            marked, ones = marked.astype(np.int64), np.ones(len(marked), np.int64)
            share = missing_shares[marked]
            outputs.append((marked, IS_MISSING * ones, 1.0 * ones, share, INDICATOR_SCALE * ones))
        return Encode(*map(np.concatenate, zip(*outputs, strict=True)))

    @override
    def passed_on(self, dataset: Dataset, step: FittedStep) -> Dataset:
        # One value for all that are missing is as plain to a tree or a spline as an indicator.
        if dataset.has_missing and not self.mark_gaps and self.fill == "median":
            dataset = replace(dataset, X=hot_deck(dataset.X, self._seed()))
        return super().passed_on(dataset, step)


def _summarise(X: Floats, how: str) -> tuple[Floats, Floats, Floats]:
    fill = np.nan_to_num(FILLS[how](X))
    filled = np.where(np.isnan(X), fill, X)
    centre, deviation = moments(filled)
    is_constant = deviation <= 1e-12 * np.abs(centre)
    return fill, centre, np.where(is_constant, 1.0, deviation)
