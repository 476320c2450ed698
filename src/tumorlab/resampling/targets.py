"""The outcome as plain numbers, for the steps that only ask which columns bear on it."""

import numpy as np

from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.periods import causes_of
from tumorlab.runtime.arrays import Floats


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
