"""The array types that pass between layers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def spread_evenly(n: int, most: int) -> Ints:
    """Up to `most` positions in range(n), from the first to the last."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)
