"""A new intercept for each class, and perhaps one slope, by maximum likelihood."""

from collections.abc import Sequence
from typing import override

import numpy as np
from scipy.optimize import minimize

from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.options import StudyOptions
from tumorlab.outcomes.base import Recalibrator
from tumorlab.outcomes.classes.recalibration import precision_for
from tumorlab.resampling.cutoffs import DecisionGoals, fit_rule
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import MIN_PATIENTS
from tumorlab.results import Line
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.scoring.base import FittedStep, log_softmax, softmax
from tumorlab.scoring.decision import DecisionRule, Rule
from tumorlab.scoring.linear import Affine
from tumorlab.statistics.calibration import Risks
from tumorlab.statistics.counting import patients_by_level

# A cut-off that someone chose is a round number, and one that was found in data is not.
CHOSEN_PLACES = 6


class OddsRecalibrator(Recalibrator):
    def __init__(
        self,
        scorer: FittedStep,
        dataset: Dataset,
        labels: list[str],
        assumed: Sequence[float],
        options: StudyOptions,
    ) -> None:
        sizes = patients_by_level(dataset.y, dataset.groups, len(labels))
        pairs = zip(labels, sizes, strict=True)
        if few := [f"{k!r} has {counted(n, 'patient')}" for k, n in pairs if n < MIN_PATIENTS]:
            raise InputError(
                t"{Option('update')} needs {MIN_PATIENTS} patients in each of the model's classes, "
                t"and in this cohort {listing(few, quote=False)}.",
                "too_few",
            )
        self.head, self.scores, self.truth = scorer, scorer(dataset.X), dataset.truth
        self.labels, self.assumed, self.options = labels, assumed, options

    @override
    def prevalence(self, rows: Mask) -> tuple[float, ...]:
        if given := self.options.prevalence:
            return 1 - given, given
        return tuple((np.bincount(self.truth.y[rows]) / rows.sum()).tolist())

    @override
    def fit(self, rows: Mask, *, has_slope: bool) -> tuple[FittedStep, list[Line]]:
        truth, logs = self.truth.rows(rows), log_softmax(self.scores[rows])
        y, n_classes = truth.one_hot(), truth.n_classes
        weights = (self.prevalence(rows) / y.mean(axis=0))[truth.y]
        by_class = zip(np.exp(logs).T, y.T > 0, strict=True)
        precision = precision_for(*(Risks(*each, truth.groups, weights) for each in by_class))
        # The first class's intercept stays at zero.
        is_free = np.array([False, *[True] * (n_classes - 1), has_slope])

        def loss(theta: Floats) -> tuple[float, Floats]:
            new = log_softmax(theta[:-1] + (1 + theta[-1]) * logs)
            errors = weights[:, None] * (np.exp(new) - y)
            gradient = np.append(errors.sum(axis=0), (errors * logs).sum()) + precision * theta
            value = precision * theta @ theta / 2 - weights @ (new * y).sum(axis=1)
            return float(value) / len(y), is_free * gradient / len(y)

        *bias, slope = minimize(loss, np.zeros(n_classes + 1), jac=True, tol=1e-10).x.tolist()
        lines = [Line(label, a, 1 + slope) for label, a in zip(self.labels, bias, strict=True)]
        return Affine((1 + slope) * np.eye(n_classes), np.array(bias)), lines[1:]

    @override
    def rule(self, old: Rule, step: FittedStep, scores: Floats, rows: Mask) -> Rule:
        assert isinstance(old, DecisionRule)
        miss_rate = min(old.miss_rates) if old.refers else DecisionGoals.miss_rate
        goals = DecisionGoals(cutoff=self._cutoff(old.cutoff, step), miss_rate=miss_rate)
        y, groups = self.truth.y[rows], self.truth.groups[rows]
        return fit_rule(softmax(scores).round(12), y, groups, self.prevalence(rows)[1], goals)

    def _cutoff(self, old: float | None, step: FittedStep) -> float | None:
        """The default follows the prevalence, and a risk that someone chose stays.

        One that was found for a sensitivity moves with the risks, and so keeps that sensitivity.
        """
        is_given = getattr(self.options, "cutoff", None) is not None
        if old is None or (not is_given and np.isclose(self.assumed[1:], old).any()):
            return None
        if is_given or old == round(old, CHOSEN_PLACES):
            return old
        return float(softmax(step(np.log([[1 - old, old]])))[0, 1].round(12))
