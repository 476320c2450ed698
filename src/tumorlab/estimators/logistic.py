"""Ridge logistic regression."""

from collections.abc import Sequence
from typing import Self, override

from tumorlab.estimators.base import Classifier, PathStep, parameter, with_parameters
from tumorlab.estimators.parameters import POSITIVE
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.base import FittedStep
from tumorlab.solvers.logistic import logistic_path


@with_parameters
class Logistic(Classifier, PathStep):
    """Logistic regression with a ridge penalty; multinomial for three classes or more.

    It minimises the same objective as scikit-learn's `LogisticRegression`.

    Parameters
    ----------
    C : float, default=1.0
        The prior variance of each weight: smaller is stronger shrinkage.
    """

    path_parameters = ("C",)
    fits_likelihood = True

    C: float = parameter(POSITIVE, default=1.0)

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        return logistic_path(dataset, [estimator.C for estimator in path])
