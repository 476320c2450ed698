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
            t"scores by predict_proba or decision_function. {estimator!r} is neither."
            t"{' Make an instance of it, with ().' * isinstance(estimator, type)}"
        )
    if any(
        k.endswith("class_weight") and isinstance(v, dict)
        for k, v in estimator.get_params().items()
    ):
        raise InputError(
            f"{name} is given the classes as 0, 1 and so on, so a class_weight by label could go "
            "to the wrong one. Use class_weight='balanced', or none: its risks are calibrated."
        )
    summary = f"A scikit-learn estimator, {' '.join(repr(estimator).split())}"
    space = PREPARE, step(Foreign, estimator=estimator, name=name)
    return Method(name, summary, lambda shape: {name: space}, is_storable=False)


@with_parameters
class Foreign(BaseStep):
    estimator: Any = None
    name: str = ""
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> FittedStep:
        own = clone(self.estimator)
        unseeded = [
            k for k, v in own.get_params().items() if k.endswith("random_state") and v is None
        ]
        own.set_params(**dict.fromkeys(unseeded, self.random_state))
        # A search with a splitter such as GroupKFold keeps patients whole.
        is_grouped = "Group" in type(getattr(own, "cv", None)).__name__
        try:
            own.fit(dataset.X, dataset.y, **{"groups": dataset.groups} if is_grouped else {})
        except ValueError as error:
            raise InputError(
                f"{self.name} could not be fitted. It is given an array of standardised numbers, "
                f"with no column names, and said: {error}"
            ) from error
        if np.isnan((fitted := FittedForeign(own))(dataset.X[:100])).any():
            raise InputError(f"{self.name} gives scores that are not numbers.")
        return fitted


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
