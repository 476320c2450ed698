"""Multiple imputation by chained equations.

A number is drawn by predictive mean matching on normal scores, and a category by the discriminant
function. Each is predicted from the other columns and from the outcome, without which every effect
would be diluted. One matrix of cross-products is kept up to date, and serves all the regressions.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtri

from tumorlab.runtime.arrays import Floats, Ints

N_DONORS = 5
BURN_IN = 3
# In rows. It steadies a regression on columns that repeat each other.
RIDGE = 0.01


@dataclass(frozen=True)
class _Gaps:
    """A column with missing values. `own` are its places among the coded columns."""

    column: int
    own: slice
    others: Ints
    missing: Ints
    known: Ints


def imputations(
    X: Floats, n_levels: Ints, outcome: Floats, generator: np.random.Generator, spacing: int
) -> Iterator[Floats]:
    """Without end, values for `X[np.isnan(X)]`, each `spacing` sweeps after the last."""
    is_missing = np.isnan(X)
    blocks = [np.column_stack([np.ones(len(X)), outcome]), *map(_coded, X.T, n_levels, strict=True)]
    ends = np.cumsum([block.shape[1] for block in blocks])
    Z, X = np.hstack(blocks), np.nan_to_num(X)
    all_gaps = [
        _Gaps(
            int(j),
            slice(ends[j], ends[j + 1]),
            np.r_[: ends[j], ends[j + 1] : ends[-1]],
            *(np.flatnonzero(is_missing[:, j]), np.flatnonzero(~is_missing[:, j])),
        )
        for j in np.flatnonzero(is_missing.any(axis=0) & ~is_missing.all(axis=0))
    ]
    for gaps in all_gaps:
        _copy(X, Z, gaps, generator.choice(gaps.known, len(gaps.missing)))
    products, n_sweeps = Z.T @ Z, BURN_IN * spacing
    while True:
        for gaps in all_gaps * n_sweeps:
            rows = Z[gaps.missing]
            products -= rows.T @ rows
            draw = _by_discriminant if n_levels[gaps.column] else _by_matching
            _copy(X, Z, gaps, draw(Z, products, gaps, generator))
            rows = Z[gaps.missing]
            products += rows.T @ rows
        n_sweeps = spacing
        yield X[is_missing]


def _coded(values: Floats, n_levels: int) -> Floats:
    if n_levels:
        return 1.0 * (values[:, None] == np.arange(n_levels))
    known = np.sort(values[~np.isnan(values)])
    ranks = (np.searchsorted(known, values) + np.searchsorted(known, values, "right")) / 2
    return ndtri((ranks + 0.5) / (len(known) + 1))[:, None]


def _copy(X: Floats, Z: Floats, gaps: _Gaps, donors: Ints) -> None:
    X[gaps.missing, gaps.column] = X[donors, gaps.column]
    Z[gaps.missing, gaps.own] = Z[donors, gaps.own]


def _root(products: Floats) -> Floats:
    return np.linalg.cholesky(products + RIDGE * np.eye(len(products)))


def _by_matching(Z: Floats, products: Floats, gaps: _Gaps, generator: np.random.Generator) -> Ints:
    """The donors are a bootstrap sample, and are scored by the same drawn weights as the gaps.

    Scoring them by the fitted weights, as is usual, sends every gap to the same few donors where
    the other columns tell little.
    """
    own, others = gaps.own.start, gaps.others
    root, shared = _root(products[others][:, others]), products[others, own]
    whitened = solve_triangular(root, shared, lower=True, check_finite=False)
    residual = max(products[own, own] - whitened @ whitened, 0)
    spread = np.sqrt(residual / generator.chisquare(max(len(gaps.known) - len(others), 3)))
    whitened += spread * generator.normal(size=len(others))
    weights = np.zeros(Z.shape[1])
    weights[others] = solve_triangular(root.T, whitened, check_finite=False)
    donors, scores = (
        gaps.known[generator.integers(len(gaps.known), size=len(gaps.known))],
        Z @ weights,
    )
    means, wanted = scores[donors], scores[gaps.missing]
    order = np.argsort(means)
    means = means[order]
    near = np.searchsorted(means, wanted)[:, None] + np.arange(-N_DONORS, N_DONORS)
    is_inside = (near >= 0) & (near < len(means))
    distances = np.where(is_inside, np.abs(means.take(near, mode="clip") - wanted[:, None]), np.inf)
    rows = np.arange(len(wanted))
    ranks = generator.integers(min(N_DONORS, len(means)), size=len(wanted))
    matched = means[near[rows, np.argsort(distances, axis=1)[rows, ranks]]]
    # Where the other columns are categories, many donors match equally well.
    ties = np.searchsorted(means, matched), np.searchsorted(means, matched, "right")
    return donors[order[generator.integers(*ties)]]


def _by_discriminant(
    Z: Floats, products: Floats, gaps: _Gaps, generator: np.random.Generator
) -> Ints:
    others, counts = gaps.others[1:], products[0, gaps.own].round()
    levels = gaps.own.start + np.flatnonzero(counts)
    counts = counts[counts > 0]
    means = products[others][:, levels] / counts
    root = _root(products[others][:, others] - (means * counts) @ means.T)
    root /= np.sqrt(max(len(gaps.known) - len(levels), 1))
    centres = solve_triangular(root, means, lower=True, check_finite=False)
    centres += generator.normal(size=centres.shape) / np.sqrt(counts)
    logs = Z[gaps.missing][:, others] @ solve_triangular(root.T, centres, check_finite=False)
    logs += np.log(generator.gamma(counts)) - (centres**2).sum(axis=0) / 2
    drawn = (logs + generator.gumbel(size=logs.shape)).argmax(axis=1)
    return gaps.known[Z[gaps.known[:, None], levels].argmax(axis=0)][drawn]
