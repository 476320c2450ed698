"""Least-squares classification, for few patients and very many features."""

from collections.abc import Sequence
from typing import Self, override

import numpy as np

from tumorlab.estimators.base import Classifier, PathStep, parameter, with_parameters
from tumorlab.options.allowed import POSITIVE
from tumorlab.resampling.calibration import row_weights
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.linear import Affine


@with_parameters
class RidgeClassifier(Classifier, PathStep):
    """Ridge regression on the classes, in which a patient's many rows count as at most two.

    Where rows can be separated by chance, it is steadier than logistic regression. Its scores are
    the log probabilities to first order, and should be calibrated.

    Parameters
    ----------
    penalty : float, default=1.0
        The weight of the squared coefficients, against the summed squared errors.
    gain : float, default=1.3
        The factor on its scores, since least squares stops short of the likelihood's own slope.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Affine
        The coefficients, as ``weights`` and ``bias``, with a column for each class.
    """

    path_parameters = ("penalty",)

    penalty: float = parameter(POSITIVE, default=1.0)
    gain: float = parameter(POSITIVE, default=1.3)

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        weights, classes = row_weights(dataset.groups), dataset.one_hot()
        centre, typical = (weights @ values / weights.sum() for values in (dataset.X, classes))
        roots = np.sqrt(weights)[:, None]
        X, Y = dataset.X - centre, (classes - typical) * roots
        X *= roots
        shares = (dataset.class_counts() + 0.5) / (len(dataset) + 0.5 * dataset.n_classes)
        bias = np.log(shares) + self.gain * (typical / shares - 1)
        solved = ridge_weights(X, Y, [each.penalty for each in path])
        slopes = (self.gain * each / shares for each in solved)
        return [Affine(each, bias - centre @ each) for each in slopes]


def ridge_weights(X: Floats, Y: Floats, penalties: Sequence[float]) -> list[Floats]:
    """Of centred columns, solved among the rows where those are fewer."""
    is_wide = X.shape[1] > len(X)
    gram, wanted = (X @ X.T, Y) if is_wide else (X.T @ X, X.T @ Y)
    solved = [np.linalg.solve(gram + penalty * np.eye(len(gram)), wanted) for penalty in penalties]
    return [(each.T @ X).T for each in solved] if is_wide else solved
