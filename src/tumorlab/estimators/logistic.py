"""Penalised logistic regression."""

from collections.abc import Sequence
from math import sqrt
from typing import Self, override

from tumorlab.estimators.base import Classifier, PathStep, parameter, with_parameters
from tumorlab.options.allowed import POSITIVE, SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.base import FittedStep
from tumorlab.solvers.logistic import elastic_net_path, logistic_path


@with_parameters
class Logistic(Classifier, PathStep):
    """Logistic regression with a ridge penalty; multinomial for three classes or more.

    It minimises the same objective as scikit-learn's `LogisticRegression`.

    Parameters
    ----------
    C : float, default=1.0
        The prior variance of each weight: smaller is stronger shrinkage.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Affine
        The coefficients, as ``weights`` and ``bias``, with a column for each class.

    Examples
    --------
    >>> from tumorlab.estimators import Logistic
    >>> X, y = [[size] for size in range(20)], ["benign"] * 10 + ["malignant"] * 10
    >>> Logistic(C=0.1).fit(X, y).predict([[2], [17]]).tolist()
    ['benign', 'malignant']
    """

    path_parameters = ("C",)
    fits_likelihood = True

    C: float = parameter(POSITIVE, default=1.0)

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        return logistic_path(dataset, [estimator.C for estimator in path])


@with_parameters
class ElasticNetClassifier(Classifier, PathStep):
    """Logistic regression with a lasso and a ridge penalty, by coordinate descent.

    It minimises the log loss summed over the n rows, plus
    ``penalty * sqrt(n) * (l1_ratio * |w| + (1 - l1_ratio) * w**2 / 2)``. The scores of noise
    columns grow with sqrt(n), so one `penalty` means much the same on tables of any length.

    Parameters
    ----------
    penalty : float, default=0.3
        Larger leaves fewer columns with a weight.
    l1_ratio : float, default=0.7
        The lasso's share of the penalty.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Affine
        The coefficients, as ``weights`` and ``bias``, with a column for each class.

    Examples
    --------
    >>> from tumorlab.estimators import ElasticNetClassifier
    >>> X, y = [[size] for size in range(20)], ["benign"] * 10 + ["malignant"] * 10
    >>> ElasticNetClassifier(penalty=0.1).fit(X, y).predict([[2], [17]]).tolist()
    ['benign', 'malignant']
    """

    path_parameters = ("penalty", "l1_ratio")
    fits_likelihood = True

    penalty: float = parameter(Between(1e-4, 1e3), default=0.3)
    l1_ratio: float = parameter(SHARE, default=0.7)

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        penalties = [(each.penalty * sqrt(len(dataset)), each.l1_ratio) for each in path]
        return elastic_net_path(dataset, penalties)
