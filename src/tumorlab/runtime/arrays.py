"""The array types that pass between layers, and the small functions of them that many need."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]

# Work on a large matrix goes faster, and in less memory, in pieces of this size.
CELLS_IN_CACHE = 2**16


def spread_evenly(n: int, max_count: int) -> Ints:
    """Up to `max_count` positions in range(n), from the first to the last."""
    return np.linspace(0, n - 1, min(n, max_count)).round().astype(np.int64)


def known_mean(values: Floats) -> Floats:
    """Each column's mean without its gaps, or zero if it has nothing else."""
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def asinh(values: Floats) -> Floats:
    """To within 1e-15. NumPy's own takes one value at a time on most processors."""
    sizes = np.minimum(np.abs(values), 1e150)
    out = sizes * sizes
    out += 1
    np.sqrt(out, out=out)
    out += sizes
    return np.copysign(np.log(out, out=out), values, out=out)


def count_values(X: Floats) -> Ints:
    """How many different values each column has, gaps aside."""
    ordered = np.sort(X, axis=0)
    return (np.diff(ordered, axis=0) > 0).sum(axis=0) + ~np.isnan(ordered[:1]).all(axis=0)


def listed(values: ArrayLike) -> list[float]:
    """As a curve's points are kept in the results."""
    return np.round(np.asarray(values, float), 6).tolist()
