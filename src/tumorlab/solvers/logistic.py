"""Ridge and elastic-net regression, solved for a whole path of penalties at once.

The loss is the logistic one or, given `Periods`, that of a hazard in each period.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import LOG2_E, exp2, kernel, vector_kernel
from tumorlab.scoring.linear import Affine
from tumorlab.solvers.hazards import Periods, hazard_residuals_in_place

# Past this size an eigendecomposition costs more than the iterations that it saves.
MAX_ROTATED = 2000
REMEMBERED_STEPS = 8

type Basis = Floats | LinearOperator | None


def logistic_path(dataset: Dataset, variances: Sequence[float]) -> list[Affine]:
    centre = dataset.X.mean(axis=0)
    basis, components = decorrelate(dataset.X - centre)
    theta = null_model(dataset, len(components))
    shares = dataset.class_counts() / len(dataset)
    curvature = float((shares * (1 - shares)).mean())
    fits = ridge_fits(basis, components, dataset.y, None, variances, theta, curvature)
    return [_as_class_scores(weights, bias, centre) for weights, bias in fits]


def ridge_fits(
    basis: Basis,
    components: Floats,
    y: Ints,
    periods: Periods | None,
    variances: Sequence[float],
    theta: Floats,
    curvature: float,
) -> Iterator[tuple[Floats, Floats]]:
    """The weights and the bias for each prior variance, each started from the one before."""
    design = np.vstack([components, np.ones(len(y))])
    sizes = np.einsum("ij,ij->i", design, design)
    for variance in variances:
        penalty = np.append(np.full(len(components), 1 / variance), 0.0)
        curvature = _minimise(design, y, periods, penalty, sizes, curvature, theta)
        yield theta[:, :-1].T if basis is None else basis @ theta[:, :-1].T, theta[:, -1]


def elastic_net_path(dataset: Dataset, penalties: Sequence[tuple[float, float]]) -> list[Affine]:
    centre = dataset.X.mean(axis=0)
    theta = null_model(dataset, len(centre))
    fits = elastic_net_fits(dataset.X - centre, dataset.y, None, penalties, theta)
    return [_as_class_scores(weights, bias, centre) for weights, bias in fits]


def elastic_net_fits(
    X: Floats,
    y: Ints,
    periods: Periods | None,
    penalties: Sequence[tuple[float, float]],
    theta: Floats,
) -> Iterator[tuple[Floats, Floats]]:
    """The same for each penalty and the lasso's share of it. Hazards take a single output."""
    design = np.vstack([X.T, np.ones(len(y))])
    for penalty, l1_ratio in penalties:
        _descend(design, y, periods, penalty * l1_ratio, penalty * (1 - l1_ratio), theta)
        yield theta[:, :-1].T.copy(), theta[:, -1]


def null_model(dataset: Dataset, n_weights: int) -> Floats:
    """For each output, weights of zero and then the log of its class's share.

    Two classes have one output, whose intercept is the log odds.
    """
    logs = np.log((dataset.class_counts() + 0.5) / (len(dataset) + 0.5 * dataset.n_classes))
    intercepts = np.diff(logs) if dataset.n_classes == 2 else logs
    return np.column_stack([np.zeros((len(intercepts), n_weights)), intercepts])


def _as_class_scores(weights: Floats, bias: Floats, centre: Floats) -> Affine:
    """A model of centred rows, as a score for each class of the rows themselves."""
    to_classes = np.array([[0.0, 1.0]]) if len(bias) == 1 else np.eye(len(bias))
    return Affine(weights @ to_classes, (bias - centre @ weights) @ to_classes)


def decorrelate(X: Floats) -> tuple[Basis, Floats]:
    """An orthonormal basis, which leaves the penalty as it is, and X's coordinates in it."""
    if min(X.shape) > MAX_ROTATED:
        return None, X.T
    is_wide = X.shape[1] > len(X)
    sizes, vectors = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
    kept = sizes > 1e-14 * sizes.max(initial=1e-100)
    vectors, lengths = vectors[:, kept], np.sqrt(sizes[kept])
    if is_wide:
        # Multiplied out, the basis would cost twice as much as all the rest.
        return aslinearoperator(X.T) @ aslinearoperator(vectors / lengths), (vectors * lengths).T
    return vectors, vectors.T @ X.T


@kernel
def _minimise(
    design: Floats,
    y: Ints,
    periods: Periods | None,
    penalty: Floats,
    sizes: Floats,
    curvature: float,
    theta: Floats,
) -> float:
    """L-BFGS on theta, in place, preconditioned by the Hessian's diagonal.

    Returns the mean of p(1 - p), from which the next fit estimates that diagonal.
    """
    n_outputs, width = theta.shape
    scores, gradient = np.empty((n_outputs, len(y))), np.empty_like(theta)
    x, g = theta.reshape(-1), gradient.reshape(-1)
    moves, changes = np.zeros((2, REMEMBERED_STEPS, len(x)))
    direction, inverse, products = np.empty(len(x)), np.empty(len(x)), np.empty(REMEMBERED_STEPS)
    loss, curvature = _objective(design, y, periods, penalty, theta, scores, gradient)
    for step in range(1000):
        for i in range(len(x)):
            inverse[i] = 1 / (max(curvature, 1e-6) * sizes[i % width] + penalty[i % width])
            direction[i] = -g[i]
        first = max(0, step - REMEMBERED_STEPS)
        for past in range(step - 1, first - 1, -1):
            slot = past % REMEMBERED_STEPS
            products[slot] = _dot(moves[slot], direction) / _dot(moves[slot], changes[slot])
            _add_multiple(direction, -products[slot], changes[slot])
        for i in range(len(x)):
            direction[i] *= inverse[i]
        for past in range(first, step):
            slot = past % REMEMBERED_STEPS
            back = _dot(changes[slot], direction) / _dot(moves[slot], changes[slot])
            _add_multiple(direction, products[slot] - back, moves[slot])
        slope = _dot(direction, g)
        if not -slope > 1e-9 * len(y):
            break
        slot = step % REMEMBERED_STEPS
        for i in range(len(x)):
            changes[slot, i], moves[slot, i] = -g[i], -x[i]
        length, previous = 1.0, loss
        _add_multiple(x, length, direction)
        loss, curvature = _objective(design, y, periods, penalty, theta, scores, gradient)
        while loss > previous + 1e-4 * length * slope and length > 1e-10:
            length /= 2
            _add_multiple(x, -length, direction)
            loss, curvature = _objective(design, y, periods, penalty, theta, scores, gradient)
        _add_multiple(changes[slot], 1.0, g)
        _add_multiple(moves[slot], 1.0, x)
        if not _dot(moves[slot], changes[slot]) > 0:
            break
    return curvature


@kernel
def _descend(
    design: Floats, y: Ints, periods: Periods | None, l1: float, l2: float, theta: Floats
) -> None:
    """Newton steps for one output at a time, each solved over the columns that can be non-zero."""
    n_outputs, width = theta.shape
    scores = np.zeros((n_outputs, len(y)))
    weights, active, curvatures = np.empty(len(y)), np.empty(width, np.int64), np.empty(width)
    for k in range(n_outputs):
        for j in range(width):
            if theta[k, j] != 0:
                _add_multiple(scores[k], theta[k, j], design[j])
    tolerance = 1e-6 * len(y)
    for _ in range(100):
        progress = 0.0
        for k in range(n_outputs):
            residuals = scores.copy()
            loss_in_place(residuals, y, periods)
            slope, before = residuals[k], theta[k].copy()
            for i in range(len(y)):
                # A floor on the curvature keeps a step short where the fit is confidently wrong.
                weights[i] = max(curvature_at(slope[i], y[i], periods), abs(slope[i]) / 4, 1e-4)
            n_active = 0
            for j in range(width):
                if theta[k, j] != 0 or j == width - 1 or abs(_dot(design[j], slope)) > l1:
                    active[n_active] = j
                    curvatures[j] = _weighted_square(design[j], weights) + 1e-12
                    n_active += 1
            for _ in range(30):
                gained = 0.0
                for j in active[:n_active]:
                    is_penalised = j < width - 1
                    pull = curvatures[j] * theta[k, j] - _dot(design[j], slope)
                    shrunk = np.sign(pull) * max(abs(pull) - l1 * is_penalised, 0.0)
                    change = shrunk / (curvatures[j] + l2 * is_penalised) - theta[k, j]
                    if change != 0:
                        theta[k, j] += change
                        _add_weighted(slope, change, design[j], weights)
                        gained += curvatures[j] * change**2
                progress += gained
                if gained < max(tolerance, 0.01 * progress):
                    break
            for j in active[:n_active]:
                _add_multiple(scores[k], theta[k, j] - before[j], design[j])
        if progress < tolerance:
            break


@vector_kernel
def _weighted_square(values: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += weights[i] * values[i] ** 2
    return total


@vector_kernel
def _add_weighted(target: Floats, factor: float, source: Floats, weights: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i] * weights[i]


@vector_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@vector_kernel
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@vector_kernel
def _objective(
    design: Floats,
    y: Ints,
    periods: Periods | None,
    penalty: Floats,
    theta: Floats,
    scores: Floats,
    gradient: Floats,
) -> tuple[float, float]:
    scores[:] = 0.0
    loss = 0.0
    for j in range(len(design)):
        for k in range(len(theta)):
            _add_multiple(scores[k], theta[k, j], design[j])
            loss += penalty[j] * theta[k, j] ** 2 / 2
    misfit, curvature = loss_in_place(scores, y, periods)
    for j in range(len(design)):
        for k in range(len(theta)):
            gradient[k, j] = _dot(scores[k], design[j]) + penalty[j] * theta[k, j]
    return loss + misfit, curvature


@kernel
def loss_in_place(scores: Floats, y: Ints, periods: Periods | None) -> tuple[float, float]:
    """Turn scores into the loss's gradient. Only the branch that is taken gets compiled."""
    if periods is None:
        return residuals_in_place(scores, y)
    return hazard_residuals_in_place(scores, y, periods)


@kernel
def curvature_at(residual: float, y: int, periods: Periods | None) -> float:
    """The loss's second derivative, from its first: p(1 - p), or a row's expected events."""
    if periods is None:
        return abs(residual) * (1 - abs(residual))
    return max(residual + (y >= 0), 0.0)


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
