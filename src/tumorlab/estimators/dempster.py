"""Dempster's rule over any scikit-learn classifiers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from tumorlab.resampling.reliability import fit_reliabilities
from tumorlab.resampling.splits import assign_folds
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.evidence import Beliefs, pooled


@dataclass(eq=False, repr=False)
class DempsterShafer(ClassifierMixin, BaseEstimator):
    """Join classifiers by Dempster's rule, each discounted by its out-of-fold reliability.

    Parameters
    ----------
    estimators : list of classifiers
        Each has `predict_proba`, and is given X as it is, so a pipeline may pick its own columns.
    n_folds : int, default=5
        The folds on which the reliabilities are measured.
    random_state : int, default=0
        The seed of the folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    reliabilities_ : ndarray of shape (n_estimators,)
        The share of each classifier's probabilities that is trusted.
    estimators_ : list of classifiers
        Clones of `estimators`, fitted to all rows.
    """

    estimators: Sequence[Any]
    _: KW_ONLY
    n_folds: int = 5
    random_state: int = 0

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Measure each classifier's reliability, and fit it to all rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            Each row's class.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient. By default each row is a patient of its own.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.classes_, codes = np.unique(y, return_inverse=True)
        names = range(len(codes)) if groups is None else groups
        _, patients = np.unique(names, return_inverse=True)
        folds = PredefinedSplit(assign_folds(codes, patients, self.n_folds, self.random_state))
        held_out, self.estimators_ = [], []
        for member in self.estimators:
            given = {"groups": patients} if has_fit_parameter(member, "groups") else {}
            held_out.append(
                cross_val_predict(member, X, codes, cv=folds, method="predict_proba", params=given)
            )
            self.estimators_.append(clone(member).fit(X, codes, **given))
        self.reliabilities_ = fit_reliabilities(held_out, codes, patients)
        return self

    def beliefs(self, X: ArrayLike) -> Beliefs:
        """Join the classifiers' evidence.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` was given.

        Returns
        -------
        Beliefs
            Each row's ``belief``, ``plausibility``, ``ignorance`` and ``conflict``.
        """
        check_is_fitted(self)
        return pooled([member.predict_proba(X) for member in self.estimators_], self.reliabilities_)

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
        return self.beliefs(X).probabilities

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
