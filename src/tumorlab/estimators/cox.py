"""Linear models of a hazard: Cox's, a sparse one, and one whose effects change with time."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import Self, override

import numpy as np

from tumorlab.estimators.base import parameter, with_parameters
from tumorlab.estimators.survival import DriftingHazard, HazardModel
from tumorlab.options.allowed import POSITIVE, SHARE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.periods import Cause
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.incidence import MIN_LOG_HAZARD
from tumorlab.scoring.linear import Affine
from tumorlab.solvers.cox import cox_path
from tumorlab.solvers.logistic import decorrelate, elastic_net_fits, ridge_fits


@with_parameters
class Cox(HazardModel):
    """Cox's proportional hazards model, with a ridge penalty and Efron's ties and baseline.

    It maximises the log partial likelihood less ``penalty * sum(w**2) / 2``. With more columns than
    rows, it is solved in the span of the rows. Each competing cause has a model of its own.

    Parameters
    ----------
    penalty : float, default=1.0
        Larger is stronger shrinkage, and 0 is maximum likelihood.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The log hazard ratios of the event.
    times_ : ndarray of shape (n_times,)
        Where the baseline is kept.

    Examples
    --------
    >>> import numpy as np
    >>> from tumorlab.estimators import Cox
    >>> X = [[size] for size in range(20)]
    >>> y = np.rec.fromarrays([np.arange(20) % 4 > 0, np.arange(40.0, 0, -2)])
    >>> Cox(penalty=10).fit(X, y).predict_risk([[2], [17]], times=[12]).round(1).tolist()
    [[0.0], [1.0]]
    """

    path_parameters = ("penalty",)

    penalty: float = parameter(Between(0, 1e9), default=1.0)

    @property
    def coef_(self) -> Floats:
        step = self.scorer_
        while not isinstance(step, Affine):
            step = vars(step)["parts"][0]
        return step.weights[:, 0]

    @override
    def _fit_cause(self, path: Sequence[Self], dataset: Dataset, cause: Cause) -> Iterator[Chain]:
        centre, times = dataset.X.mean(axis=0), np.array(dataset.times)
        penalties = [each.penalty for each in path]
        for weights, fitted in cox_path(dataset.X - centre, cause.time, cause.is_event, penalties):
            yield proportional_hazards(weights, centre, fitted.log_baseline(times))


def proportional_hazards(weights: Floats, centre: Floats, log_baseline: Floats) -> Chain:
    """Gives each period's log hazard. The cumulative baseline is that of a row at `centre`."""
    linear = Affine(weights[:, None], -centre @ weights[:, None])
    return Chain((linear, Affine(np.ones((1, len(log_baseline))), _log_differences(log_baseline))))


def _log_differences(logs: Floats) -> Floats:
    """Under separation a baseline can be too large or small to leave its logarithm."""
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = logs + np.log(-np.expm1(np.append(-np.inf, logs[:-1]) - logs))
    return np.where(np.isfinite(steps), steps, 100 * MIN_LOG_HAZARD)


def _with_baseline(hazard: DriftingHazard, X: Floats, weights: Floats) -> Chain:
    linear = Affine(weights.copy(), np.zeros(hazard.n_outputs))
    return Chain((linear, hazard.baseline(X @ weights)))


@with_parameters
class RidgeHazards(HazardModel):
    """A ridge model of the hazard, whose effects may grow or fade with time.

    `C` is the prior variance of each weight, and `drift` the size of its changes beside that.
    """

    path_parameters = ("C",)

    C: float = parameter(POSITIVE, default=1.0)
    drift: float = parameter(Between(0, 10), default=0.0)

    @override
    def _fit_cause(self, path: Sequence[Self], dataset: Dataset, cause: Cause) -> Iterator[Chain]:
        hazard = DriftingHazard(cause, dataset.times, self.drift)
        basis, components = decorrelate(dataset.X - dataset.X.mean(axis=0))
        theta, share = np.zeros((hazard.n_outputs, len(components) + 1)), cause.is_event.mean()
        variances = [each.C for each in path]
        fits = ridge_fits(basis, components, hazard.y, hazard.periods, variances, theta, share)
        return (_with_baseline(hazard, dataset.X, weights) for weights, _ in fits)


@with_parameters
class SparseHazards(HazardModel):
    """Proportional hazards with the penalty of `ElasticNetClassifier`, scaled by the events."""

    path_parameters = ("penalty", "l1_ratio")

    penalty: float = parameter(Between(1e-4, 1e3), default=1.0)
    l1_ratio: float = parameter(SHARE, default=0.7)

    @override
    def _fit_cause(self, path: Sequence[Self], dataset: Dataset, cause: Cause) -> Iterator[Chain]:
        hazard = DriftingHazard(cause, dataset.times, drift=0)
        X, theta = dataset.X - dataset.X.mean(axis=0), np.zeros((1, dataset.X.shape[1] + 1))
        penalties = [(each.penalty * sqrt(cause.n_events), each.l1_ratio) for each in path]
        fits = elastic_net_fits(X, hazard.y, hazard.periods, penalties, theta)
        return (_with_baseline(hazard, dataset.X, weights) for weights, _ in fits)
