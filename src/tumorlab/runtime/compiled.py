"""Kernels that Numba compiles on first use, and an exponential that its loops can vectorise."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import update_wrapper
from threading import Lock
from typing import Any, cast, override

import numpy as np

from tumorlab.runtime.kernel_cache import CacheFiles

LOG2_E = 1.4426950408889634
# Python does this many steps in less time than Numba takes to load.
MAX_INTERPRETED_STEPS = 40_000

_is_interpreting: ContextVar[bool] = ContextVar("is_interpreting", default=False)
_making = Lock()
_cached: dict[_Kernel, CacheFiles] = {}


class _Kernel:
    n_interpreted_steps = 0

    def __init__(self, function: Callable[..., Any], *, fastmath: bool) -> None:
        update_wrapper(self, function)
        self.function, self.fastmath = function, fastmath
        self.count_steps: Callable[..., int] | None = None
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if _is_interpreting.get():
            return self.function(*arguments)
        if self.count_steps and "numba" not in sys.modules:
            _Kernel.n_interpreted_steps += self.count_steps(*arguments)
            if _Kernel.n_interpreted_steps <= MAX_INTERPRETED_STEPS:
                with _is_interpreting.set(True):
                    return self.function(*arguments)
        compiled = self._compiled or self._dispatcher()
        n_signatures = len(compiled.signatures)
        try:
            return compiled(*arguments)
        except OSError:
            # The disk is full, or the like.
            _stop_caching()
            return self(*arguments)
        finally:
            if len(compiled.signatures) > n_signatures:
                _save_checksums()

    def _dispatcher(self) -> Any:
        with _making:
            if self._compiled is None:
                try:
                    compiled = self._njit(cache=True)
                    files = CacheFiles(compiled.stats.cache_path, self.function)
                    files.discard_if_damaged()
                    self._compiled, _cached[self] = compiled, files
                except RuntimeError, OSError:
                    # With no folder to write to, each run compiles afresh.
                    self._compiled = self._njit(cache=False)
        return self._compiled

    def _njit(self, *, cache: bool) -> Any:
        import numba.extending

        # A kernel that another calls is typed as its dispatcher.
        numba.extending.typeof_impl.register(_Kernel, lambda k, _: numba.typeof(k._dispatcher()))
        options = {"nogil": True, "error_model": "numpy", "fastmath": self.fastmath}
        return numba.njit(cache=cache, **options)(self.function)

    @override
    def __reduce__(self) -> str:
        return self.function.__qualname__


def _save_checksums() -> None:
    """Of every kernel that this process has compiled, since one call may compile several."""
    with _making:
        for each, files in _cached.items():
            if each._compiled.stats.cache_misses:
                files.save_checksum()


def _stop_caching() -> None:
    with _making:
        for each in _cached:
            each._compiled = each._njit(cache=False)
        _cached.clear()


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
