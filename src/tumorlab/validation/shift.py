"""How another cohort differs from the one that a model was fitted on."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.io.disclosure import MIN_SHOWN, coarse_quantiles, moments
from tumorlab.io.schema import ColumnType
from tumorlab.model.model import Model
from tumorlab.model.summary import Imprint, Summary, feature_groups
from tumorlab.resampling.dataset import Dataset
from tumorlab.results import ColumnShift, Shift
from tumorlab.runtime.arrays import Floats, Ints, Mask, known_mean, spread_evenly
from tumorlab.statistics.counting import n_distinct
from tumorlab.validation.importance import worth_trying
from tumorlab.validation.overlap import Overlap, find_overlap, sketch_of

ENOUGH_ROWS_FOR_A_MEDIAN = 20_000
# No two cohorts agree this closely, in standard deviations, in every column and in their counts.
SAME_MEANS = 0.005


def summarise(dataset: Dataset, predictors: Sequence[ColumnType], used: Ints) -> Summary:
    """`used` are the columns that the model's score depends on. The groups are patients."""
    means, deviations, missing = _moments(dataset.X)
    ordered = np.sort(dataset.X[spread_evenly(len(dataset), ENOUGH_ROWS_FOR_A_MEDIAN)], axis=0)
    [medians] = coarse_quantiles(ordered, (0.5,))
    is_block = np.array([bool(kind.block) for kind in predictors])
    typical = np.where(is_block | np.isnan(medians), means, medians)
    shares = {j: _shares(dataset.X[:, j], kind) for j, kind in enumerate(predictors) if kind.levels}
    typical[list(shares)] = [each.argmax() for each in shares.values()]
    tried = worth_trying(feature_groups(predictors), used, dataset)
    return Summary(
        typical,
        means,
        deviations,
        missing,
        np.concatenate([np.empty(0), *shares.values()]),
        dataset.class_counts(),
        np.array([columns[0] for columns in tried.values()], np.int64),
        *sketch_of(dataset.X, dataset.groups, predictors),
        "filter",
    )


def imprint_of(cohort: Cohort) -> Imprint:
    sketch = sketch_of(cohort.X, cohort.patients, cohort.predictors)
    totals = np.where(_is_told(cohort), moments(cohort.X), 0)
    return Imprint(totals[0], totals[1], _told_counts(cohort), *sketch)


def _is_told(cohort: Cohort) -> Mask:
    """The columns that enough patients have for their totals to be kept."""
    is_known = ~np.isnan(cohort.X)
    return np.array([n_distinct(cohort.patients[rows]) >= MIN_SHOWN for rows in is_known.T])


def _told_counts(cohort: Cohort) -> Ints:
    counts = cohort.dataset.class_counts()
    return counts * (counts >= MIN_SHOWN)


def _moments(X: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's mean, standard deviation and share of missing values."""
    return *moments(X), np.isnan(X).mean(axis=0)


def _shares(codes: Floats, kind: ColumnType) -> Floats:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(kind.levels))
    return counts / np.maximum(counts.sum(), 1)


def _standardised(difference: Floats, variance: Floats, other_variance: Floats) -> Floats:
    spread = np.sqrt((variance + other_variance) / 2)
    return (difference / np.maximum(spread, 1e-9 * np.abs(difference) + 1e-300)).clip(-99, 99)


def shift_results(model: Model, cohort: Cohort) -> Shift | None:
    """The cohort's predictors are the model's. Those that moved farthest are listed first."""
    then, predictors, X = model.summary, model.predictors, cohort.X
    if then is None:
        return None
    means, deviations, missing = _moments(X)
    moved = _standardised(means - then.means, deviations**2, then.deviations**2)
    shares_then = then.shares_by_predictor(predictors)
    n_known_then = model.development.n_patients * (1 - then.missing_shares)

    def shift_of(name: str, members: Ints) -> ColumnShift:
        j, kind = members[0], predictors[members[0]]
        shift = partial(
            ColumnShift, name, [each[members].max() for each in (then.missing_shares, missing)]
        )
        n_known = n_distinct(cohort.patients[~np.isnan(X[:, j])])
        if min(n_known, n_known_then[j]) < MIN_SHOWN - 0.5:
            return shift(None)
        if kind.block:
            return shift(float(np.sqrt(np.mean(moved[members] ** 2))))
        if kind.levels:
            old, new = shares_then[j], _shares(X[:, j], kind)
            by_level = _standardised(new - old, new * (1 - new), old * (1 - old))
            # A rare category is not named.
            is_common = old * n_known_then[j] > MIN_SHOWN - 0.5
            k = (np.abs(by_level) + 1000 * is_common).argmax()
            level = kind.levels[k] if is_common[k] else "(a rare value)"
            return shift(by_level[k], level, [old[k], new[k]])
        return shift(
            moved[j],
            means=[then.means[j], means[j]],
            deviations=[then.deviations[j], deviations[j]],
            outside_range=((X[:, j] < kind.low) | (X[:, j] > kind.high)).mean(),
        )

    columns = [shift_of(*each) for each in feature_groups(predictors).items()]
    columns.sort(key=lambda c: -np.inf if c.difference is None else -abs(c.difference))
    counts = [then.class_counts.tolist(), cohort.head_count()["rows_by_class"]]
    overlap = overlap_with(then, cohort)
    return Shift(columns, counts, overlap.n_rows if overlap else None)


def overlap_with(then: Summary | Imprint, cohort: Cohort) -> Overlap | None:
    """The training data as a whole is known by its totals, even with its values rounded."""
    X = cohort.X
    if np.array_equal(_told_counts(cohort), then.class_counts):
        # The model's means are rounded in some columns, and in format 1 in none.
        exact, (rounded, _) = known_mean(X), moments(X)
        moved = np.fmin(abs(exact - then.means), abs(rounded - then.means))
        is_same = moved <= SAME_MEANS * then.deviations + 1e-9 * abs(then.means)
        if is_same.all() or (is_same.any() and is_same[_is_told(cohort)].all()):
            return Overlap(len(X), np.ones(len(X), bool))
    return find_overlap(X, cohort.patients, cohort.predictors, then)
