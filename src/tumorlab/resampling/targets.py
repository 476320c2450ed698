"""The outcome as plain numbers, for the steps that serve classes and a time to event alike."""

import numpy as np

from tumorlab.resampling.censoring import aalen_johansen
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.resampling.periods import causes_of
from tumorlab.runtime.arrays import Floats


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


def tree_targets(dataset: Dataset) -> Floats:
    """Outputs by rows. Two classes need only the second."""
    if dataset.times:
        return np.ascontiguousarray(residuals_of(dataset).T)
    return np.ascontiguousarray(dataset.one_hot().T[1 if dataset.n_classes == 2 else 0 :])
