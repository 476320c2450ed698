"""The outcome as plain numbers, for the steps that serve classes and a time to event alike."""

import numpy as np

from tumorlab.resampling.censoring import aalen_johansen
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.resampling.periods import causes_of
from tumorlab.runtime.arrays import Floats, Ints, known_mean


def null_scores(dataset: Dataset) -> Floats:
    """Those of a model with no predictors: log class shares, or the log odds by each time."""
    if dataset.times:
        cases = len(dataset) * aalen_johansen(FollowUp.of(dataset.y_extra), dataset.times)
        return np.log((cases + 0.5) / (len(dataset) - cases + 0.5))
    return np.log(dataset.class_counts() / len(dataset))


def residuals_of(dataset: Dataset) -> Floats:
    """Rows by outputs: what was seen, less what a model with no predictors expects.

    There is an output for each class, or a martingale residual for each cause of an event.
    """
    if dataset.times:
        return np.column_stack([cause.is_event - cause.expected for cause in causes_of(dataset)])
    return dataset.one_hot() - dataset.class_counts() / len(dataset)


def marginal_chi_squares(dataset: Dataset) -> Floats:
    """How strongly each column's known values go with the outcome: near 1 for noise."""
    residuals = residuals_of(dataset)
    residuals /= np.sqrt(np.maximum((residuals**2).mean(axis=0), 1e-12))

    def of(slab: Floats) -> Floats:
        if np.isnan(means := slab.mean(axis=0)).any():
            centred = np.nan_to_num(slab - known_mean(slab))
        else:
            centred = slab - means
        # What rounding leaves of a constant column is no evidence.
        floor = 1e-20 * np.nan_to_num(means) ** 2 + 1e-300
        sizes = np.einsum("ij,ij->j", centred, centred) + floor
        return ((residuals.T @ centred) ** 2).mean(axis=0) / sizes

    return np.concatenate([np.empty(0), *map(of, dataset.slabs())])


def column_strengths(dataset: Dataset) -> Floats:
    """Of columns as they were read. The order of codes means nothing, so categories come first."""
    return np.where(dataset.n_levels > 2, np.inf, marginal_chi_squares(dataset))


def strongest_columns(dataset: Dataset, n_kept: int) -> Ints:
    """In the order of the dataset."""
    if dataset.n_columns <= n_kept:
        return np.arange(dataset.n_columns)
    return np.sort(np.argsort(-column_strengths(dataset), kind="stable")[:n_kept])


def tree_targets(dataset: Dataset) -> Floats:
    """Outputs by rows. Two classes need only the second."""
    if dataset.times:
        return np.ascontiguousarray(residuals_of(dataset).T)
    return np.ascontiguousarray(dataset.one_hot().T[1 if dataset.n_classes == 2 else 0 :])
