"""Sparse logistic regression."""

from collections.abc import Sequence
from typing import Self, override

import numpy as np

from tumorlab.estimators.base import Classifier, PathStep, parameter, with_parameters
from tumorlab.estimators.parameters import SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel, vector_kernel
from tumorlab.scoring.base import FittedStep
from tumorlab.solvers.logistic import (
    add_multiple,
    as_class_scores,
    dot,
    prior_scores,
    residuals_in_place,
)


@with_parameters
class ElasticNetClassifier(Classifier, PathStep):
    """Logistic regression with a lasso and a ridge penalty, by coordinate descent.

    It minimises the log loss summed over the n rows, plus
    `penalty * sqrt(n) * (l1_ratio * |w| + (1 - l1_ratio) * w**2 / 2)`. The scores of noise columns
    grow with sqrt(n), so one `penalty` means much the same on tables of any length.

    Parameters
    ----------
    penalty : float, default=0.3
    l1_ratio : float, default=0.7
    """

    path_parameters = ("penalty", "l1_ratio")
    fits_likelihood = True

    penalty: float = parameter(Between(1e-4, 1e3), default=0.3)
    l1_ratio: float = parameter(SHARE, default=0.7)

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        """Each fit starts from the one before."""
        centre = dataset.X.mean(axis=0)
        design = np.vstack([(dataset.X - centre).T, np.ones(len(dataset))])
        prior = prior_scores(dataset)
        theta = np.column_stack([np.zeros((len(prior), len(centre))), prior])
        fits: list[FittedStep] = []
        for estimator in path:
            penalty = estimator.penalty * np.sqrt(len(dataset))
            _descend(
                design,
                dataset.y,
                penalty * estimator.l1_ratio,
                penalty * (1 - estimator.l1_ratio),
                theta,
            )
            weights = theta[:, :-1].T.copy()
            fits.append(as_class_scores(weights, theta[:, -1] - centre @ weights))
        return fits


@kernel
def _descend(design: Floats, y: Ints, l1: float, l2: float, theta: Floats) -> None:
    """Newton steps for one output at a time, each solved over the columns that can be non-zero."""
    n_outputs, width = theta.shape
    scores, residuals = np.zeros((n_outputs, len(y))), np.empty((n_outputs, len(y)))
    weights, active, curvatures = np.empty(len(y)), np.empty(width, np.int64), np.empty(width)
    for k in range(n_outputs):
        for j in range(width):
            if theta[k, j] != 0:
                add_multiple(scores[k], theta[k, j], design[j])
    tolerance = 1e-6 * len(y)
    for _ in range(100):
        progress = 0.0
        for k in range(n_outputs):
            for output in range(n_outputs):
                for i in range(len(y)):
                    residuals[output, i] = scores[output, i]
            residuals_in_place(residuals, y)
            slope, before = residuals[k], theta[k].copy()
            for i in range(len(y)):
                # A floor on the curvature keeps a step short where the fit is confidently wrong.
                weights[i] = max(abs(slope[i]) * (1 - abs(slope[i])), abs(slope[i]) / 4, 1e-4)
            n_active = 0
            for j in range(width):
                if theta[k, j] != 0 or j == width - 1 or abs(dot(design[j], slope)) > l1:
                    active[n_active], curvatures[j] = (
                        j,
                        _weighted_square(design[j], weights) + 1e-12,
                    )
                    n_active += 1
            for _ in range(30):
                gained = 0.0
                for j in active[:n_active]:
                    is_penalised = j < width - 1
                    pull = curvatures[j] * theta[k, j] - dot(design[j], slope)
                    shrunk = np.sign(pull) * max(abs(pull) - l1 * is_penalised, 0.0)
                    change = shrunk / (curvatures[j] + l2 * is_penalised) - theta[k, j]
                    if change != 0:
                        theta[k, j] += change
                        _add_weighted(slope, change, design[j], weights)
                        gained += curvatures[j] * change**2
                progress += gained
                if gained < max(tolerance, 0.01 * progress):
                    break
            for j in active[:n_active]:
                add_multiple(scores[k], theta[k, j] - before[j], design[j])
        if progress < tolerance:
            break


@vector_kernel
def _weighted_square(values: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += weights[i] * values[i] ** 2
    return total


@vector_kernel
def _add_weighted(target: Floats, factor: float, source: Floats, weights: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i] * weights[i]
