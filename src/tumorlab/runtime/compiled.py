"""Kernels that Numba compiles on first use, and an exponential that its loops can vectorise."""

import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import update_wrapper
from threading import Lock
from typing import Any, cast, override

import numpy as np

LOG2_E = 1.4426950408889634
# Python does this many steps in less time than Numba takes to load.
MAX_INTERPRETED_STEPS = 40_000

_is_interpreting: ContextVar[bool] = ContextVar("is_interpreting", default=False)
_making = Lock()


class _Kernel:
    n_interpreted_steps = 0

    def __init__(self, function: Callable[..., Any], *, fastmath: bool) -> None:
        update_wrapper(self, function)
        self.function, self.fastmath = function, fastmath
        self.count_steps: Callable[..., int] | None = None
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is not None:
            return self._compiled(*arguments)
        if _is_interpreting.get():
            return self.function(*arguments)
        if self.count_steps and "numba" not in sys.modules:
            _Kernel.n_interpreted_steps += self.count_steps(*arguments)
            if _Kernel.n_interpreted_steps <= MAX_INTERPRETED_STEPS:
                token = _is_interpreting.set(True)
                try:
                    return self.function(*arguments)
                finally:
                    _is_interpreting.reset(token)
        return self._dispatcher()(*arguments)

    def _dispatcher(self) -> Any:
        import numba
        from numba.extending import typeof_impl

        from tumorlab.runtime.kernel_cache import KernelCache

        with _making:
            if self._compiled is None:
                # A kernel that another calls is typed as its dispatcher.
                typeof_impl.register(_Kernel, _type_of_kernel)
                compiled = numba.njit(nogil=True, error_model="numpy", fastmath=self.fastmath)(
                    self.function
                )
                # With no folder to write to, each run compiles afresh.
                with suppress(RuntimeError):
                    compiled._cache = KernelCache(self.function)
                self._compiled = compiled
        return self._compiled

    @override
    def __reduce__(self) -> str:
        return self.function.__qualname__


def _type_of_kernel(callee: _Kernel, _context: Any) -> Any:
    import numba

    return numba.typeof(callee._dispatcher())


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with exact IEEE arithmetic, to run without the interpreter's lock."""
    return cast(Function, _Kernel(function, fastmath=False))


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop whose sums may be reordered. It must meet no NaN or infinity."""
    return cast(Function, _Kernel(function, fastmath=True))


def interpreted_while_brief[Function: Callable[..., Any]](
    count_steps: Callable[..., int],
) -> Callable[[Function], Function]:
    """Let Python run a kernel's first few calls, so that scoring a patient loads no compiler."""

    def mark(function: Function) -> Function:
        cast(_Kernel, function).count_steps = count_steps
        return function

    return mark


@vector_kernel
def exp2(power: float) -> float:
    """2**power for power <= 0, to eleven digits. libm's version runs one value at a time."""
    power = max(power, -1000.0)
    whole = np.floor(power + 0.5)
    r = (power - whole) * 0.6931471805599453
    tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))))
    return series * np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)
