"""Any named method as a scikit-learn estimator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, override

from tumorlab.estimators.base import BaseStep, Classifier, Seed, seed_from
from tumorlab.estimators.survival import SurvivalEstimator
from tumorlab.methods.catalogue import method_named
from tumorlab.methods.procedure import fit_methods
from tumorlab.methods.settings import CLASSES, FitSettings
from tumorlab.options import TrainOptions
from tumorlab.outcomes import Outcome, TimeToEvent
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import Select
from tumorlab.scoring.compose import Chain


class _Named(BaseStep):
    allow_nan = True

    def __init__(
        self,
        method: str = "auto",
        *,
        effort: str = "normal",
        fixed: Mapping[str, Any] | None = None,
        max_features: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.method = method
        self.effort = effort
        self.fixed = fixed
        self.max_features = max_features
        self.random_state = random_state

    def _outcome(self, dataset: Dataset) -> Outcome:
        return CLASSES

    @override
    def fit_step(self, dataset: Dataset) -> FittedStep:
        methods = [method_named(self.method)]
        options = TrainOptions(effort=self.effort, set=self.fixed, max_features=self.max_features)
        settings = FitSettings.of(options, self._outcome(dataset))
        settings.check(methods, dataset)
        [fitted] = fit_methods(methods, dataset, settings, seed_from(self.random_state))
        self.choices_ = fitted.choices
        return Chain((Select(fitted.columns), fitted.scorer))


class MethodClassifier(_Named, Classifier):
    """A named method: prepared, tuned on inner folds, and calibrated.

    X holds numbers, with NaN for gaps. Each class needs two patients or more. Unlike
    `tumorlab.train`, this runs no audit and `predict` gives the most probable class.

    Parameters
    ----------
    method : str, default="auto"
        A name from `tumorlab methods`.
    effort : {"quick", "normal", "thorough"}, default="normal"
    fixed : dict, optional
        Parameters that are not to be searched, such as `{"spread": 0.75}`.
    max_features : int, optional
        Use a panel of at most this many columns.
    random_state : int, default=0

    Attributes
    ----------
    choices_ : dict
        For each member, its weight and the parameters that were searched.
    """


class MethodSurvival(_Named, SurvivalEstimator):
    """A named method for a time to event: prepared, tuned on inner folds, and calibrated.

    X holds numbers, with NaN for gaps, and y is scikit-survival's structured array. Unlike
    `tumorlab.train`, this runs no audit.

    Parameters
    ----------
    method : str, default="auto"
        Or "cox", "survival-forest" or "survival-boosting".
    effort : {"quick", "normal", "thorough"}, default="normal"
    fixed : dict, optional
        Parameters that are not to be searched, such as `{"penalty": 0}`.
    max_features : int, optional
        Use a panel of at most this many columns.
    random_state : int, default=0

    Attributes
    ----------
    choices_ : dict
        For each member, its weight and the parameters that were searched.
    times_ : ndarray of shape (n_times,)
        The times at which risks were fitted.
    """

    @override
    def _outcome(self, dataset: Dataset) -> Outcome:
        return _BareTimeToEvent("y", (), dataset.times)


@dataclass(frozen=True, kw_only=True)
class _BareTimeToEvent(TimeToEvent):
    """An estimator's outcome has a loss and a calibration, but no columns and no risk groups."""

    statuses: Any = None
    clock: Any = None

    @override
    def __post_init__(self) -> None:
        pass

    @override
    def fit_rule(self, *_: Any, **__: Any) -> Any:
        return None, None
