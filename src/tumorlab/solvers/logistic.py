"""Ridge logistic regression, solved for a whole path of penalties at once."""

from collections.abc import Sequence

import numpy as np

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import LOG2_E, exp2, kernel, vector_kernel
from tumorlab.scoring.linear import Affine

# Past this size an eigendecomposition costs more than the iterations that it saves.
MAX_ROTATED = 2000
REMEMBERED_STEPS = 8


def logistic_path(dataset: Dataset, variances: Sequence[float]) -> list[Affine]:
    """One fit for each prior variance, each started from the one before."""
    centre = dataset.X.mean(axis=0)
    basis, components = _decorrelate(dataset.X - centre)
    design = np.vstack([components, np.ones(len(dataset))])
    sizes = np.einsum("ij,ij->i", design, design)
    prior = prior_scores(dataset)
    theta = np.column_stack([np.zeros((len(prior), len(components))), prior])
    shares = dataset.class_counts() / len(dataset)
    curvature = float((shares * (1 - shares)).mean())
    fits = []
    for variance in variances:
        penalty = np.append(np.full(len(components), 1 / variance), 0.0)
        curvature = _minimise(design, dataset.y, penalty, sizes, curvature, theta)
        weights = theta[:, :-1].T if basis is None else basis @ theta[:, :-1].T
        bias = theta[:, -1] - centre @ weights
        fits.append(as_class_scores(weights, bias))
    return fits


def prior_scores(dataset: Dataset) -> Floats:
    """The log share of each class or, for two classes, the log odds alone."""
    logs = np.log((dataset.class_counts() + 0.5) / (len(dataset) + 0.5 * dataset.n_classes))
    return np.diff(logs) if dataset.n_classes == 2 else logs


def as_class_scores(weights: Floats, bias: Floats) -> Affine:
    to_classes = np.array([[0.0, 1.0]]) if len(bias) == 1 else np.eye(len(bias))
    return Affine(weights @ to_classes, bias @ to_classes)


def _decorrelate(X: Floats) -> tuple[Floats | None, Floats]:
    """An orthonormal basis, which leaves the penalty as it is, and X's coordinates in it."""
    if min(X.shape) > MAX_ROTATED:
        return None, X.T
    is_wide = X.shape[1] > len(X)
    sizes, vectors = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
    kept = sizes > 1e-14 * sizes.max(initial=1e-100)
    vectors, lengths = vectors[:, kept], np.sqrt(sizes[kept])
    if is_wide:
        return X.T @ (vectors / lengths), (vectors * lengths).T
    return vectors, vectors.T @ X.T


@kernel
def _minimise(
    design: Floats, y: Ints, penalty: Floats, sizes: Floats, curvature: float, theta: Floats
) -> float:
    """L-BFGS on theta, in place, preconditioned by the Hessian's diagonal.

    Returns the mean of p(1 - p), from which the next fit estimates that diagonal.
    """
    n_outputs, width = theta.shape
    scores, gradient = np.empty((n_outputs, len(y))), np.empty_like(theta)
    x, g = theta.reshape(-1), gradient.reshape(-1)
    moves, changes = np.zeros((2, REMEMBERED_STEPS, len(x)))
    direction, inverse, products = np.empty(len(x)), np.empty(len(x)), np.empty(REMEMBERED_STEPS)
    loss, curvature = _objective(design, y, penalty, theta, scores, gradient)
    for step in range(1000):
        for i in range(len(x)):
            inverse[i] = 1 / (max(curvature, 1e-6) * sizes[i % width] + penalty[i % width])
            direction[i] = -g[i]
        first = max(0, step - REMEMBERED_STEPS)
        for past in range(step - 1, first - 1, -1):
            slot = past % REMEMBERED_STEPS
            products[slot] = dot(moves[slot], direction) / dot(moves[slot], changes[slot])
            add_multiple(direction, -products[slot], changes[slot])
        for i in range(len(x)):
            direction[i] *= inverse[i]
        for past in range(first, step):
            slot = past % REMEMBERED_STEPS
            back = dot(changes[slot], direction) / dot(moves[slot], changes[slot])
            add_multiple(direction, products[slot] - back, moves[slot])
        slope = dot(direction, g)
        if not -slope > 1e-9 * len(y):
            break
        slot = step % REMEMBERED_STEPS
        for i in range(len(x)):
            changes[slot, i], moves[slot, i] = -g[i], -x[i]
        length, previous = 1.0, loss
        add_multiple(x, length, direction)
        loss, curvature = _objective(design, y, penalty, theta, scores, gradient)
        while loss > previous + 1e-4 * length * slope and length > 1e-10:
            length /= 2
            add_multiple(x, -length, direction)
            loss, curvature = _objective(design, y, penalty, theta, scores, gradient)
        add_multiple(changes[slot], 1.0, g)
        add_multiple(moves[slot], 1.0, x)
        if not dot(moves[slot], changes[slot]) > 0:
            break
    return curvature


@vector_kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@vector_kernel
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@vector_kernel
def _objective(
    design: Floats, y: Ints, penalty: Floats, theta: Floats, scores: Floats, gradient: Floats
) -> tuple[float, float]:
    scores[:] = 0.0
    loss = 0.0
    for j in range(len(design)):
        for k in range(len(theta)):
            add_multiple(scores[k], theta[k, j], design[j])
            loss += penalty[j] * theta[k, j] ** 2 / 2
    misfit, curvature = residuals_in_place(scores, y)
    for j in range(len(design)):
        for k in range(len(theta)):
            gradient[k, j] = dot(scores[k], design[j]) + penalty[j] * theta[k, j]
    return loss + misfit, curvature


@vector_kernel
def residuals_in_place(scores: Floats, y: Ints) -> tuple[float, float]:
    """Turn scores (outputs by rows) into p - y. Returns the log loss and the mean p(1 - p).

    A single output is the log odds of class 1 against class 0.
    """
    n_outputs, n = scores.shape
    first = 1 if n_outputs == 1 else 0
    top = np.zeros(n) if first else scores[0].copy()
    for k in range(n_outputs):
        for i in range(n):
            top[i] = max(top[i], scores[k, i])
    total, loss = np.empty(n), 0.0
    for i in range(n):
        total[i] = first * exp2(-top[i] * LOG2_E)
        loss += top[i]
    for k in range(n_outputs):
        row = scores[k]
        for i in range(n):
            loss -= row[i] * (y[i] == k + first)
            row[i] = exp2((row[i] - top[i]) * LOG2_E)
            total[i] += row[i]
    curvature = 0.0
    for k in range(n_outputs):
        row = scores[k]
        for i in range(n):
            p = row[i] / total[i]
            curvature += p * (1 - p)
            row[i] = p - (y[i] == k + first)
    # One logarithm serves 32 rows, whose product cannot overflow.
    for start in range(0, n, 32):
        product = 1.0
        for i in range(start, min(start + 32, n)):
            product *= total[i]
        loss += np.log(product)
    return loss, curvature / (n * n_outputs)
