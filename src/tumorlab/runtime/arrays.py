"""The array types that pass between layers."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]


def spread_evenly(n: int, max_count: int) -> Ints:
    """Up to `max_count` positions in range(n), from the first to the last."""
    return np.linspace(0, n - 1, min(n, max_count)).round().astype(np.int64)
