"""The scikit-learn face that every estimator shares.

A subclass writes `fit_step`, which turns a checked `Dataset` into a `FittedStep`. The named
methods call `fit_step` directly, and the model file stores its result.
"""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from inspect import signature
from itertools import chain
from typing import Any, ClassVar, Self, dataclass_transform, override

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from tumorlab.errors import InputError
from tumorlab.options.allowed import Allowed
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.runtime.parallel import parallel_map, using_cores
from tumorlab.scoring.base import FittedStep, softmax
from tumorlab.scoring.columns import Select
from tumorlab.statistics.summaries import Inference

type Seed = int | np.random.RandomState | None


def seed_from(random_state: Seed) -> int:
    """None draws from the operating system, never from NumPy's global state."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return secrets.randbits(31) if random_state is None else int(random_state)


class BaseStep(BaseEstimator):
    """The base of every estimator. A subclass writes `fit_step`.

    Attributes
    ----------
    scorer_ : FittedStep
        What `fit_step` returned: the fitted numbers, as the model file stores them.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels, if the estimator is supervised.
    n_features_in_ : int
        The number of columns that `fit` was given.
    """

    supervised: ClassVar[bool] = True
    allow_nan: ClassVar[bool] = False
    # Parameters that the estimator finds itself, and then holds with a trailing underscore.
    self_tuned: ClassVar[tuple[str, ...]] = ()
    allowed: ClassVar[dict[str, Allowed]] = {}
    # Whether its scores are fitted as log probabilities, and so can be compared as they are.
    fits_likelihood: ClassVar[bool] = False
    # Past this, a fit would take hours, and the named methods refuse.
    max_rows: ClassVar[float] = math.inf
    # One that resumes leaves a `row_state_`, an entry for each row, that can `start` another fold.
    resumes: ClassVar[bool] = False
    start: Floats | None = None
    random_state: Seed

    def fit_step(self, dataset: Dataset) -> FittedStep:
        """Fit to rows that are already checked.

        Parameters
        ----------
        dataset : Dataset
            The training rows, with their class codes and patients.

        Returns
        -------
        FittedStep
            The fitted numbers. A classifier's maps a row to a log score for each class.
        """
        raise NotImplementedError

    @classmethod
    def fit_steps(cls, estimators: Sequence[Self], dataset: Dataset) -> list[FittedStep]:
        """Fit several settings to one dataset. A subclass may share work between them.

        Parameters
        ----------
        estimators : sequence of estimators
            Instances of this class.
        dataset : Dataset
            The training rows, with their class codes and patients.

        Returns
        -------
        list of FittedStep
            One for each estimator, in order.
        """
        return [estimator.fit_step(dataset) for estimator in estimators]

    def passed_on(self, dataset: Dataset, step: FittedStep) -> Dataset:
        """Give the dataset that the next step of a pipeline is fitted to.

        Parameters
        ----------
        dataset : Dataset
            The training rows, with their class codes and patients.
        step : FittedStep
            What `fit_step` returned for that dataset.

        Returns
        -------
        Dataset
            By default, the same rows mapped by `step`.
        """
        blocks = dataset.blocks_of(step.sources) if isinstance(step, Select) else None
        return dataset.with_numbers(step(dataset.X), blocks)

    def inference(self) -> Inference | None:
        """Give the standard errors and tests of the last fit.

        Returns
        -------
        Inference or None
            None unless the estimator is a plain regression, whose likelihood supports them.
        """
        return None

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Check the parameters and the data, and fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,), default=None
            Each row's class. An unsupervised estimator ignores it.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient. By default each row is a patient of its own.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.check_parameters()
        if self.supervised:
            rows, labels = validate_data(self, X, y, **self._input_rules())
            check_classification_targets(labels)
            self.classes_, codes = np.unique(labels, return_inverse=True)
            if len(self.classes_) < 2:
                raise ValueError(f"{type(self).__name__} needs two classes or more; y has 1 class.")
        else:
            rows = validate_data(self, X, **self._input_rules())
            codes = np.zeros(len(rows), np.int64)
        check_consistent_length(rows, groups)
        patients = None if groups is None else np.unique(groups, return_inverse=True)[1]
        with using_cores():
            self.scorer_ = self.fit_step(Dataset.of(rows, codes, patients))
        return self

    @classmethod
    @cache
    def parameter_names(cls) -> tuple[str, ...]:
        """List the constructor's parameters.

        Returns
        -------
        tuple of str
            Their names, in the signature's order.
        """
        return tuple(signature(cls).parameters)

    @classmethod
    def without_effect(cls, fixed: Sequence[str]) -> tuple[str, ...]:
        """List the parameters that there is no use in searching once others are fixed.

        Parameters
        ----------
        fixed : sequence of str
            The names of the fixed parameters.

        Returns
        -------
        tuple of str
            The names of those that then have no effect.
        """
        return ()

    def check_parameters(self) -> None:
        """Check each parameter against the values that it may take.

        Raises
        ------
        InputError
            Naming the first parameter that is out of range.
        """
        for name, allowed in self.allowed.items():
            value = getattr(self, name)
            if value not in allowed and not (value == "auto" and name in self.self_tuned):
                raise InputError(f"{name} must be {allowed}, not {value!r}.")

    def _seed(self) -> int:
        return seed_from(self.random_state)

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._seed())

    def _apply(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "scorer_")
        return self.scorer_(validate_data(self, X, reset=False, **self._input_rules()))

    def _input_rules(self) -> dict[str, Any]:
        finite = "allow-nan" if self.allow_nan else True
        return {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.allow_nan
        tags.target_tags.required = self.supervised
        return tags


def parameter[Value](allowed: Allowed, *, default: Value, kw_only: bool = True) -> Value:
    """Declare a constructor parameter, with the values that `fit` accepts for it."""
    return field(default=default, kw_only=kw_only, metadata={"allowed": allowed})


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(parameter,))
def with_parameters[Step: BaseStep](cls: type[Step]) -> type[Step]:
    """Give an estimator the constructor that scikit-learn expects, which only stores its fields."""
    made: Any = dataclass(kw_only=True, eq=False, repr=False)(cls)
    cls.allowed = {each.name: each.metadata["allowed"] for each in fields(made) if each.metadata}
    return cls


class PathStep(BaseStep):
    """Settings that differ only in `path_parameters` share their work, in one `_fit_path`."""

    path_parameters: ClassVar[tuple[str, ...]]

    def _fit_path(self, path: Sequence[Self], dataset: Dataset) -> Sequence[FittedStep]:
        """A fitted step for each estimator of the path, of which this one is the first."""
        raise NotImplementedError

    @override
    def fit_step(self, dataset: Dataset) -> FittedStep:
        return self._fit_path([self], dataset)[0]

    @classmethod
    @override
    def fit_steps(cls, estimators: Sequence[Self], dataset: Dataset) -> list[FittedStep]:
        shared = [name for name in cls.parameter_names() if name not in cls.path_parameters]
        paths: dict[tuple[Any, ...], list[Self]] = {}
        for each in estimators:
            paths.setdefault(tuple(getattr(each, name) for name in shared), []).append(each)
        steps = parallel_map(lambda path: path[0]._fit_path(path, dataset), paths.values())
        step_of = dict(zip(chain(*paths.values()), chain(*steps), strict=True))
        return [step_of[each] for each in estimators]


class Classifier(ClassifierMixin, BaseStep):
    """An estimator whose fitted step gives a log score for each class."""

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each class's probability.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns are in the order of ``classes_``.
        """
        return softmax(self._apply(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Give the most probable class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class Transformer(TransformerMixin, BaseStep):
    """An estimator whose fitted step gives new columns."""

    def transform(self, X: ArrayLike) -> Floats:
        """Map each row, independently of the others.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_outputs)
            The mapped rows.
        """
        return self._apply(X)


class Selector(SelectorMixin, BaseStep):
    """Keeps some of the columns. ``selected_`` lists them in the order they were chosen."""

    selected_: np.ndarray

    @override
    def passed_on(self, dataset: Dataset, step: FittedStep) -> Dataset:
        return dataset.columns(self.selected_)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "selected_")
        return np.isin(np.arange(self.n_features_in_), self.selected_)
