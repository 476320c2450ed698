"""Neighbourhood components analysis, in memory linear in the rows."""

from typing import override

import numpy as np
from scipy.optimize import minimize

from tumorlab.estimators.base import Transformer, parameter, with_parameters
from tumorlab.estimators.projections import centred_projection, principal_axes
from tumorlab.options.allowed import COUNT
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import exp2, vector_kernel
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.density import FAR, smallest
from tumorlab.scoring.distances import Distances
from tumorlab.scoring.linear import Affine

# Time grows with the square of the rows, and a linear map needs no more than these.
MAX_ROWS = 5000
ROWS_PER_TASK = 256
BLOCK_ROWS = 32


@with_parameters
class NCA(Transformer):
    """Neighbourhood components analysis.

    The linear map under which a soft nearest neighbour is most often right, fitted on about 5,000
    rows at most. A patient's own rows are not among their neighbours.

    Parameters
    ----------
    n_components : int, default=10
        The dimensions of the map.
    max_iter : int, default=50
        L-BFGS steps from the principal components. Fewer steps overfit less.

    Attributes
    ----------
    objective_ : float
        The expected share of rows that are classified rightly.
    n_iter_ : int
        The L-BFGS steps taken.
    scorer_ : Affine
        The map, as ``weights`` and ``bias``.
    """

    n_components: int = parameter(COUNT, default=10)
    max_iter: int = parameter(COUNT, default=50)

    @override
    def fit_step(self, dataset: Dataset) -> Affine:
        dataset = dataset.at_most(MAX_ROWS, seed=0)
        start = principal_axes(dataset.X, self.n_components)

        def loss(flat: Floats) -> tuple[float, Floats]:
            n_right, gradient = expected_hits(flat.reshape(start.shape), dataset)
            return -n_right, -gradient.ravel()

        options = {"maxiter": self.max_iter}
        result = minimize(
            loss, start.ravel(), jac=True, method="L-BFGS-B", tol=1e-5, options=options
        )
        self.objective_, self.n_iter_ = -result.fun / len(dataset), max(result.nit, 1)
        return centred_projection(dataset.X, result.x.reshape(start.shape))


def expected_hits(axes: Floats, dataset: Dataset) -> tuple[float, Floats]:
    """The expected number of rows classified rightly, and its gradient in `axes`."""
    X = dataset.X - dataset.X.mean(axis=0)
    Z = X @ axes
    exponents = Distances(Z, 1 / np.log(2))
    # Distances need every digit; the gradient's products do not.
    with_ones = np.column_stack([Z, np.ones(len(Z))]).astype(np.float32)

    def accumulate(start: int) -> tuple[float, Floats]:
        n_right = 0.0
        rows = slice(start, start + ROWS_PER_TASK)
        extended = exponents.extend(Z[rows])
        weights = np.empty((len(extended), len(Z)), np.float32)
        for first in range(0, len(extended), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            tile = extended[block] @ exponents.points.T
            n_right += _pair_weights(tile, start + first, dataset.y, dataset.groups, weights[block])
        pulls = weights.T @ with_ones[rows]
        pulls[rows, :-1] += weights @ with_ones[:, :-1]
        return n_right, X.T @ (pulls[:, -1:] * Z - pulls[:, :-1])

    parts = parallel_map(accumulate, range(0, len(Z), ROWS_PER_TASK))
    n_right, gradients = zip(*parts, strict=True)
    return sum(n_right), -2 * np.sum(gradients, axis=0)


@vector_kernel
def _pair_weights(
    exponents: Floats, first: int, y: Ints, groups: Ints, weights: np.ndarray
) -> float:
    """Fill in p_ij * ([same class] - p_i), where p_i is row i's chance of a right neighbour."""
    n_right = 0.0
    for i in range(len(exponents)):
        row, label, group, out = exponents[i], y[first + i], groups[first + i], weights[i]
        for j in range(len(row)):
            row[j] = FAR if groups[j] == group else row[j]
        low, total, right = smallest(row, FAR), 0.0, 0.0
        for j in range(len(row)):
            row[j] = exp2(max(low - row[j], -50.0))
            total += row[j]
            right += row[j] if y[j] == label else 0.0
        chance = right / total
        n_right += chance
        same, other = (1 - chance) / total, -chance / total
        for j in range(len(row)):
            out[j] = row[j] * (same if y[j] == label else other)
    return n_right
