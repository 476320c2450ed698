"""The support vector machine."""

from collections.abc import Sequence
from itertools import combinations
from typing import Self, get_args, override

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_is_fitted

from tumorlab.estimators.base import Classifier, PathStep, parameter, with_parameters
from tumorlab.options.allowed import POSITIVE, OneOf
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.machine import Kernel, KernelMachine, KernelName, OneAgainstOne
from tumorlab.solvers.kernel_sums import kernel_sums
from tumorlab.solvers.smo import MAX_STEPS_PER_ROW, DualProblem

TOLERANCE = 1e-3


@with_parameters
class SVM(Classifier, PathStep):
    """A C-support vector classifier, one against one, solved to libsvm's tolerance.

    `predict_proba` is a fixed function of the margins. The named methods calibrate it.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a row on the wrong side of its margin: smaller is smoother.
    gamma : float or "auto", default="auto"
        "auto" is `relative_gamma` over the summed variance of the columns.
    relative_gamma : float, default=1.0
        Without effect unless `gamma` is "auto".
    kernel : {"rbf", "poly", "sigmoid", "linear"}, default="rbf"
        The polynomial is ``(gamma * x.z + 1) ** 3``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    gamma_ : float
        The gamma in use.
    machine_ : KernelMachine
        The support vectors, with a column of dual coefficients for each pair of classes.

    Examples
    --------
    >>> from tumorlab.estimators import SVM
    >>> X, y = [[size] for size in range(20)], ["benign"] * 10 + ["malignant"] * 10
    >>> SVM(C=10).fit(X, y).predict([[2], [17]]).tolist()
    ['benign', 'malignant']
    """

    path_parameters = ("C",)
    self_tuned = ("gamma",)
    resumes = True
    max_rows = 200_000

    C: float = parameter(POSITIVE, default=1.0)
    gamma: float | str = parameter(POSITIVE, default="auto")
    relative_gamma: float = parameter(POSITIVE, default=1.0)
    kernel: KernelName = parameter(OneOf(get_args(KernelName.__value__)), default="rbf")

    @classmethod
    @override
    def without_effect(cls, fixed: Sequence[str]) -> tuple[str, ...]:
        return ("relative_gamma",) if "gamma" in fixed else ()

    def margins(self, X: ArrayLike) -> Floats:
        """Give each row's decision values.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_pairs)
            A column for each pair of classes, positive towards the later class.
        """
        check_is_fitted(self, "machine_")
        return self.machine_(check_array(X, dtype=np.float64))

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        """Each value of C starts from the one before, unless another fold gave it a start."""
        scale = self.relative_gamma / (dataset.X.var(axis=0).sum() or 1.0)
        kernel = Kernel(self.kernel, float(scale if self.gamma == "auto" else self.gamma))
        pairs = list(combinations(range(dataset.n_classes), 2))
        alphas = np.zeros((len(path), len(dataset), dataset.n_classes))
        biases = np.zeros((len(path), len(pairs)))
        for pair, (a, b) in enumerate(pairs):
            rows = np.flatnonzero((dataset.y == a) | (dataset.y == b))
            X, y = dataset.X[rows], dataset.y[rows]
            sign, other = np.where(y == b, 1.0, -1.0), a + b - y
            coef, fitted = np.zeros((2, len(rows)))
            for i, each in enumerate(path):
                if each.start is not None:
                    coef = _balanced(sign * each.start[rows, other])
                    fitted = kernel_sums(kernel, X)(np.flatnonzero(coef), coef[coef != 0])
                coef, fitted, biases[i, pair] = _solve(kernel, X, sign, float(each.C), coef, fitted)
                alphas[i, rows, other] = np.abs(coef)
        for estimator, alpha, bias in zip(path, alphas, biases, strict=True):
            support = alpha.any(axis=1)
            X, y, own = dataset.X[support], dataset.y[support], alpha[support]
            coefs = [(y == b) * own[:, a] - (y == a) * own[:, b] for a, b in pairs]
            estimator.machine_ = KernelMachine(kernel, X, np.column_stack(coefs), bias, True)
            estimator.gamma_, estimator.row_state_ = kernel.gamma, alpha
        return [Chain((each.machine_, OneAgainstOne(dataset.n_classes))) for each in path]


def _balanced(coef: Floats) -> Floats:
    """Make another fold's coefficients sum to zero, by zeroing some on the heavier side."""
    excess = coef.sum()
    heavier = np.maximum(coef * np.sign(excess), 0)
    taken = np.diff(np.minimum(heavier.cumsum(), abs(excess)), prepend=0)
    reduced = coef - np.sign(excess) * np.minimum(taken, heavier)
    return np.where(np.abs(taken - heavier) < 1e-9 * heavier, 0, reduced)


def _solve(
    kernel: Kernel, X: Floats, sign: Floats, C: float, coef: Floats, fitted: Floats
) -> tuple[Floats, Floats, float]:
    """From a start whose `K @ coef` is `fitted`: the solution, its `K @ coef` and intercept."""
    size, largest = coef @ fitted, np.abs(coef).max()
    # The multiple of the start that has the best objective costs no kernel value.
    multiple = min(np.abs(coef).sum() / size, C / largest) if size > 0 else 0.0
    low, high = np.minimum(sign * C, 0), np.maximum(sign * C, 0)
    start = np.where(np.abs(multiple * coef) > C * (1 - 1e-12), sign * C, multiple * coef)
    problem = DualProblem(kernel, X, low, high, start, sign - multiple * fitted)
    problem.solve(TOLERANCE, MAX_STEPS_PER_ROW * len(X))
    return problem.coef, sign - problem.slack, problem.offset()
