"""Any scikit-learn classifier as a method, to compare with ours on the same folds."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np
from sklearn.base import clone, is_classifier

from tumorlab.errors import InputError, Option
from tumorlab.estimators.base import BaseStep, Seed, with_parameters
from tumorlab.methods.classifiers import PREPARE
from tumorlab.methods.declaration import Method, step
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep


def foreign_method(estimator: Any, name: str) -> Method:
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    has_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if not (is_estimator and is_classifier(estimator) and has_scores):
        raise InputError(
            t"{Option('method')} takes a method's name, or a scikit-learn classifier that gives "
            t"scores, such as LogisticRegression(), and not {estimator!r}."
        )
    summary = f"A scikit-learn estimator, {' '.join(repr(estimator).split())}"
    space = PREPARE, step(Foreign, estimator=estimator)
    return Method(name, summary, lambda shape: {name: space}, is_storable=False)


@with_parameters
class Foreign(BaseStep):
    estimator: Any = None
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> FittedStep:
        own = clone(self.estimator)
        unseeded = [
            k for k, v in own.get_params().items() if k.endswith("random_state") and v is None
        ]
        own.set_params(**dict.fromkeys(unseeded, self.random_state))
        return FittedForeign(own.fit(dataset.X, dataset.y))


@dataclass(frozen=True, eq=False)
class FittedForeign(FittedStep):
    """It has no `kind`, since a model file holds no code."""

    estimator: Any

    @override
    def __call__(self, X: Floats) -> Floats:
        if hasattr(self.estimator, "predict_proba"):
            return np.log(np.maximum(self.estimator.predict_proba(X), 1e-12), dtype=np.float64)
        margins = self.estimator.decision_function(X)
        return margins if margins.ndim == 2 else np.column_stack([np.zeros(len(X)), margins])

    @override
    def check(self, n_inputs: int) -> int:
        return len(self.estimator.classes_)
