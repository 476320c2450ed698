"""Numba's settings, and an exponential that its loops can vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic, to run without the interpreter's lock."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def vector_kernel(function: Function) -> Function:
    """Compile a loop whose sums may be reordered. It must meet no NaN or infinity."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function)


@vector_kernel
def exp2(power: float) -> float:
    """2**power for power <= 0, to eleven digits. libm's version runs one value at a time."""
    power = max(power, -1000.0)
    whole = np.floor(power + 0.5)
    r = (power - whole) * 0.6931471805599453
    tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))))
    return series * np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)
