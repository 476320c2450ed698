"""Principal components, linear discriminants, and the two side by side."""

from typing import override

import numpy as np
import scipy.linalg
from sklearn.decomposition import PCA

from tumorlab.estimators.base import Transformer, parameter, with_parameters
from tumorlab.options.allowed import COUNT
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.linear import Affine

ROWS_PER_DIRECTION = 5
MAX_DIRECTIONS = 300


def principal_axes(X: Floats, n_axes: int) -> Floats:
    """Columns by axes; fewer axes where X has fewer rows or columns."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return PCA(min(n_axes, *X.shape), random_state=0).fit(X).components_.T


def discriminant_axes(dataset: Dataset) -> Floats:
    """Fisher's directions, scaled to unit variance within the classes.

    With as many columns as rows they would separate any labels, so a wide table is first cut to
    one principal component for every five rows.
    """
    width, max_width = dataset.X.shape[1], len(dataset) // ROWS_PER_DIRECTION
    max_width = int(np.clip(max_width, dataset.n_classes, MAX_DIRECTIONS))
    basis = principal_axes(dataset.X, max_width) if width > max_width else np.eye(width)
    X = (dataset.X - dataset.X.mean(axis=0)) @ basis
    means = (dataset.one_hot().T @ X / dataset.class_counts()[:, None])[dataset.y]
    between, within = means.T @ means, (X - means).T @ (X - means)
    within += np.eye(len(within)) * (1e-8 * np.trace(within + between) / len(within) + 1e-12)
    vectors = scipy.linalg.eigh(between, within / len(X))[1]
    return basis @ vectors[:, ::-1][:, : dataset.n_classes - 1]


def centred_projection(X: Floats, axes: Floats) -> Affine:
    return Affine(axes, -X.mean(axis=0) @ axes)


@with_parameters
class PrincipalComponents(Transformer):
    """Scores on the leading principal components.

    Parameters
    ----------
    n_components : int, default=10
        The number of components; fewer where X has fewer rows or columns.

    Attributes
    ----------
    scorer_ : Affine
        The projection, as ``weights`` and ``bias``.
    """

    supervised = False

    n_components: int = parameter(COUNT, default=10)

    @override
    def fit_step(self, dataset: Dataset) -> Affine:
        return centred_projection(dataset.X, principal_axes(dataset.X, self.n_components))


class LinearDiscriminants(Transformer):
    """Scores on Fisher's linear discriminants: one fewer than there are classes.

    Attributes
    ----------
    scorer_ : Affine
        The projection, as ``weights`` and ``bias``.
    """

    @override
    def fit_step(self, dataset: Dataset) -> Affine:
        return centred_projection(dataset.X, discriminant_axes(dataset))


class PCLDA(PrincipalComponents):
    """The principal components' scores, followed by the linear discriminants'.

    Parameters
    ----------
    n_components : int, default=10
        The number of principal components.

    Attributes
    ----------
    scorer_ : Affine
        The projection, as ``weights`` and ``bias``.
    """

    supervised = True

    @override
    def fit_step(self, dataset: Dataset) -> Affine:
        axes = principal_axes(dataset.X, self.n_components), discriminant_axes(dataset)
        return centred_projection(dataset.X, np.hstack(axes))
