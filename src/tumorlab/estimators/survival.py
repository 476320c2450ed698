"""The scikit-learn face of the estimators of a time to event, and what their fits share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self, override

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import check_consistent_length, validate_data

from tumorlab.estimators.base import BaseStep, PathStep
from tumorlab.io.disclosure import coarse
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import CENSORED, COMPETING, EVENT, FollowUp
from tumorlab.resampling.periods import Cause, causes_of
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.parallel import using_cores
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.compose import Chain, Concatenate
from tumorlab.scoring.incidence import MIN_LOG_HAZARD, Incidence
from tumorlab.scoring.linear import Affine
from tumorlab.solvers.hazards import Periods, waves_at
from tumorlab.statistics.concordance import harrell_c

N_TIMES = 24
N_PERIODS = 6
# With fewer events, a cause has the same hazard in every row.
MIN_EVENTS = 3


class SurvivalEstimator(BaseStep):
    """An estimator whose fitted step gives the log odds of the event by each of some times.

    Attributes
    ----------
    times_ : ndarray of shape (n_times,)
        Those times. Between them, the cumulative hazard is taken to rise evenly.
    """

    @override
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Check the parameters and the data, and fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows.
        y : structured array of shape (n_samples,)
            As scikit-survival takes it. The first field says whether the event was seen, and the
            second when follow-up ended. For competing risks the first is an integer: 0 for
            censored, 1 for the event, and more for any competing one.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient. By default each row is a patient of its own.
        times : array-like of shape (n_times,), default=None
            Times at which risks are wanted with no interpolation. They join about 24 round ones,
            which are spread among the events.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.check_parameters()
        follow_up, rows = read_follow_up(y), validate_data(self, X, **self._input_rules())
        check_consistent_length(rows, follow_up.time, groups)
        if not (follow_up.cause == EVENT).any():
            raise ValueError(f"{type(self).__name__} needs an event, and y has none.")
        self.times_ = _round_times(follow_up)
        if times is not None:
            asked = self._within_follow_up(times)
            self.times_ = np.union1d(self.times_, asked[asked > 0])
        patients = None if groups is None else np.unique(groups, return_inverse=True)[1]
        dataset = Dataset.of(rows, _strata(follow_up), patients)
        with using_cores():
            self.scorer_ = self.fit_step(
                replace(dataset, y_extra=follow_up.y_extra, times=tuple(self.times_.tolist()))
            )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Give a score that is higher for a worse outlook: the mean risk over ``times_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_samples,)
            The scores.
        """
        return self.predict_risk(X).mean(axis=1)

    def predict_risk(self, X: ArrayLike, times: ArrayLike | None = None) -> Floats:
        """Give the chance of the event by each time, allowing for competing events.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.
        times : array-like of shape (n_times,), default=None
            From zero to the end of the training follow-up. By default, ``times_``.

        Returns
        -------
        ndarray of shape (n_samples, n_times)
            The cumulative incidence.
        """
        scores = self._apply(X)
        if times is None:
            return expit(scores)
        asked, knots = self._within_follow_up(times), np.append(0.0, self.times_)
        shares = np.array([np.interp(asked, knots, own) for own in np.eye(len(knots))[1:]])
        return -np.expm1(-np.logaddexp(0, scores) @ shares)

    def predict_survival_function(self, X: ArrayLike, times: ArrayLike | None = None) -> Floats:
        """Give the chance of not having had the event by each time: 1 less `predict_risk`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.
        times : array-like of shape (n_times,), default=None
            From zero to the end of the training follow-up. By default, ``times_``.

        Returns
        -------
        ndarray of shape (n_samples, n_times)
            A row with a competing event counts as never having the event.
        """
        return 1 - self.predict_risk(X, times)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Give Harrell's concordance of `predict` with what happened.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.
        y : structured array of shape (n_samples,)
            As for `fit`.

        Returns
        -------
        float
            0.5 for chance, and 1 if every comparable pair is in order.
        """
        follow_up, risks = read_follow_up(y), self.predict(X)
        check_consistent_length(risks, follow_up.time)
        return harrell_c(risks, follow_up)

    def _within_follow_up(self, times: ArrayLike) -> Floats:
        asked = np.asarray(times, float).ravel()
        is_inside = (asked >= 0) & (asked <= self.times_[-1])
        if not is_inside.all():
            raise ValueError(
                f"times must be from 0 to {self.times_[-1]:g}, where follow-up ends, "
                f"not {asked[~is_inside][0]:g}."
            )
        return asked


def read_follow_up(y: ArrayLike | None) -> FollowUp:
    records = np.asarray(y)
    names = records.dtype.names or ()
    if records.ndim != 1 or len(names) != 2 or records.dtype[0].kind not in "biu":
        raise ValueError(
            "y must be a structured array with a boolean or integer event, and then a time, "
            f"such as np.rec.fromarrays([event, time]); its type is {records.dtype}."
        )
    cause, time = records[names[0]].astype(np.int64), records[names[1]].astype(float)
    if not (np.isfinite(time) & (time >= 0) & (cause >= CENSORED)).all():
        raise ValueError("The times and events in y must be finite, and not negative.")
    return FollowUp(time, np.minimum(cause, COMPETING))


def _round_times(follow_up: FollowUp) -> Floats:
    """Rounded, since the model keeps them. The last lies past all follow-up."""
    events, last = follow_up.time[follow_up.cause == EVENT], follow_up.time.max()
    times = np.append(np.quantile(events, np.arange(1, N_TIMES) / N_TIMES), 1.06 * last or 1.0)
    times = np.unique(coarse(times, times))
    return times[times > 0]


def _strata(follow_up: FollowUp) -> np.ndarray:
    """Events against the rest, if there are enough of each for every fold."""
    is_event = follow_up.cause == EVENT
    return is_event.astype(np.int64) * (5 <= is_event.sum() <= len(is_event) - 5)


class HazardModel(SurvivalEstimator, PathStep):
    """Models each cause's hazard apart, with the same settings, and joins them into a risk."""

    fits_likelihood = True

    def _fit_cause(
        self, path: Sequence[Self], dataset: Dataset, cause: Cause
    ) -> Iterable[FittedStep]:
        """For each estimator, a step that gives the log hazard in the period up to each time."""
        raise NotImplementedError

    @override
    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        causes, times = causes_of(dataset), np.array(dataset.times)

        def fit(cause: Cause) -> Iterable[FittedStep]:
            if cause.n_events >= MIN_EVENTS:
                return self._fit_cause(path, dataset, cause)
            return [constant_hazard(cause, dataset.X.shape[1], times)] * len(path)

        return [
            joined_causes(parts, causes, times) for parts in zip(*map(fit, causes), strict=True)
        ]


def constant_hazard(cause: Cause, n_inputs: int, times: Floats) -> Affine:
    return Affine(np.zeros((n_inputs, len(times))), log_hazards(cause.hazards(times)))


def joined_causes(parts: Sequence[FittedStep], causes: Sequence[Cause], times: Floats) -> Chain:
    """From a step that gives each cause's log hazards to one that gives the event's risks."""
    incidence = Incidence(np.maximum([cause.counts(times) for cause in causes], 1))
    return Chain((Concatenate(tuple(parts)) if parts[1:] else parts[0], incidence))


def log_hazards(hazards: Floats) -> Floats:
    return np.log(np.maximum(hazards, np.exp(MIN_LOG_HAZARD)))


class DriftingHazard:
    """Hazard ratios that change smoothly with time, as `solvers.hazards` fits them."""

    def __init__(self, cause: Cause, times: Sequence[float], drift: float) -> None:
        ends, grid = cause.even_ends(N_PERIODS), np.array(times)
        self.y = cause.periods_of_events(ends)
        self.periods = Periods(cause.exposures(ends), waves_at(cause.middles(ends), drift))
        self.n_outputs = self.periods.waves.shape[1]
        self._waves = waves_at(cause.middles(grid), drift)
        self._exposures, self._hazards = cause.exposures(grid), cause.hazards(grid)

    def baseline(self, scores: Floats) -> Affine:
        """From scores to log hazards, at levels where these training rows expect what they had."""
        logs = self._waves @ scores.T
        top = logs.max(axis=1)
        logs -= top[:, None]
        expected = np.einsum("ij,ij->i", self._exposures, np.exp(logs, out=logs))
        ratios = self._exposures.sum(axis=1) / np.maximum(expected, 1e-200)
        return Affine(self._waves.T.copy(), log_hazards(self._hazards * ratios) - top)
