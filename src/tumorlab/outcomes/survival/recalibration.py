"""A new baseline, or a new baseline and slope, on the scale of the log cumulative hazard.

Where hazards are proportional, each cause is updated apart, and a linear model stays linear.
Otherwise it is the event's cumulative incidence, which already allows for competing events.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import override

import numpy as np

from tumorlab.errors import InputError, Option, counted
from tumorlab.outcomes.base import Recalibrator
from tumorlab.outcomes.survival.horizons import MIN_EVENTS, Horizon
from tumorlab.outcomes.survival.rule import RiskGroups
from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import COMPETING, EVENT, FollowUp
from tumorlab.results import Line
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.compose import Chain, steps_of
from tumorlab.scoring.decision import Rule
from tumorlab.scoring.incidence import MIN_LOG_HAZARD, Incidence
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.recalibration import HazardLine, log_cumulative_hazards
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.survival_calibration import fit_line
from tumorlab.statistics.time_dependent import Status

CAUSES = {EVENT: "Event", COMPETING: "Competing event"}


class HazardRecalibrator(Recalibrator):
    def __init__(self, scorer: FittedStep, dataset: Dataset, horizons: Sequence[Horizon]) -> None:
        self.follow_up, self.times = FollowUp.of(dataset.y_extra), np.array(dataset.times)
        self.horizon = horizons[0].time
        # Follow-up is known to reach the horizons, and so the model's times up to them.
        reached = np.searchsorted(self.times, [each.time for each in horizons], "right")
        self.ends = np.unique(np.maximum(reached - 1, 0)).tolist()
        is_case = (self.follow_up.cause == EVENT) & (
            self.follow_up.time <= self.times[self.ends[-1]]
        )
        if (n_events := n_distinct(dataset.groups[is_case])) < 2 * MIN_EVENTS:
            raise InputError(
                t"{Option('update')} needs {2 * MIN_EVENTS} events by the last "
                t"{Option('horizon')}, and this cohort has {counted(n_events, 'event')}.",
                "too_few",
            )
        *steps, last = steps_of(scorer)
        self.incidence = last if isinstance(last, Incidence) else None
        if self.incidence:
            self.head = Chain(tuple(steps))
            self.scores = self.head(dataset.X)
            if self._is_proportional():
                return
        self.head, self.scores, self.incidence = scorer, scorer(dataset.X), None

    def _is_proportional(self) -> bool:
        """Whether it has a proportional hazard for every cause that these patients have."""
        logs = self.scores.reshape(len(self.scores), -1, len(self.times))
        has_causes = logs.shape[1] >= self.follow_up.cause.max()
        return bool(has_causes and np.ptp(logs - logs.mean(axis=0), axis=2).max() < 1e-8)

    @override
    def fit(self, rows: Mask, *, has_slope: bool) -> tuple[FittedStep, list[Line]]:
        follow_up, scores = self.follow_up.only(rows), self.scores[rows]
        if self.incidence is None:
            logs = log_cumulative_hazards(scores)
            slope, levels, lines = self._fit_cause(logs, follow_up, EVENT, has_slope)
            return HazardLine(slope, levels - slope * logs.mean(axis=0)), lines
        slopes, biases, lines = [], [], []
        for cause, own in enumerate(np.split(scores, len(self.incidence.n_jumps), axis=1), EVENT):
            alone = replace(follow_up, cause=EVENT * (follow_up.cause == cause))
            logs = np.logaddexp.accumulate(own, axis=1)
            slope, levels, found = self._fit_cause(logs, alone, cause, has_slope)
            periods = np.maximum(np.diff(np.exp(levels), prepend=0), np.exp(2 * MIN_LOG_HAZARD))
            slopes += [slope] * len(levels)
            biases.append(np.log(periods) - slope * own.mean(axis=0))
            lines += found
        return Chain((Affine(np.diag(slopes), np.concatenate(biases)), self.incidence)), lines

    def _fit_cause(
        self, logs: Floats, follow_up: FollowUp, cause: int, has_slope: bool
    ) -> tuple[float, Floats, list[Line]]:
        """The slope, and the average row's new log cumulative hazard at each time.

        That is fitted at each horizon with enough events. The model's shape fills in the rest.
        """
        table, means = LifeTable(follow_up), logs.mean(axis=0)
        states = {k: Status(table, self.times[k]) for k in self.ends}
        states = {k: own for k, own in states.items() if own.is_case.sum() >= MIN_EVENTS}
        if not states:
            return 1.0, means, []
        centred, last, slope = logs - means, max(states), 1.0
        if has_slope:
            slope = fit_line(states[last], centred[:, last], has_slope=True)[1]
        fitted = {k: fit_line(own, slope * centred[:, k])[0] for k, own in states.items()}
        shifts = np.interp(self.times, self.times[[*fitted]], [*fitted.values()] - means[[*fitted]])
        levels = np.maximum.accumulate(means + shifts)
        lines = [
            Line(CAUSES[cause], float(levels[k] - slope * means[k]), slope, float(self.times[k]))
            for k in fitted
        ]
        return slope, levels, lines

    @override
    def rule(self, old: Rule, step: FittedStep, scores: Floats, rows: Mask) -> Rule:
        """A threshold is a clinical choice, and stays. Thirds are taken afresh."""
        if old.cutoff is not None:
            return old
        return RiskGroups.in_thirds(
            tuple(self.times.tolist()), self.horizon, old.probabilities(scores)
        )
