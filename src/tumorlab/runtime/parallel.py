"""Threads for independent tasks.

Only the outermost loop is spread over the cores, and BLAS keeps to one thread inside it. So cores
are never oversubscribed, and no sum changes its order with the number of jobs.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@lru_cache(maxsize=1)
def _native_pools(n_modules: int) -> ThreadpoolController:
    """Looking for BLAS takes milliseconds, and only a new import can bring another."""
    return ThreadpoolController()


@contextmanager
def using_cores(jobs: int | None = None) -> Iterator[int]:
    """Give `parallel_map` this many threads; by default those already granted, or every core."""
    granted = _jobs.get()
    if granted is not None and jobs is None:
        yield granted
        return
    jobs = jobs or all_cores()
    token = _jobs.set(jobs)
    try:
        with _native_pools(len(sys.modules)).limit(limits=1):
            yield jobs
    finally:
        _jobs.reset(token)


def parallel_map(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `task` to each item, and keep their order."""
    items = list(items)
    if len(items) < 2 or _jobs.get() == 1:
        return [task(item) for item in items]
    with (
        using_cores() as jobs,
        ThreadPoolExecutor(jobs, initializer=_jobs.set, initargs=(1,)) as pool,
    ):
        return list(pool.map(task, items))


def by_blocks(task: Callable[[slice], np.ndarray], n_rows: int, size: int = 128) -> np.ndarray:
    """Run `task` on each block of rows, and stack the results."""
    blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    return np.concatenate(parallel_map(task, blocks))
