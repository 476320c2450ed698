"""Threads for independent tasks.

Only the outermost loop is spread over the cores, and BLAS keeps to one thread inside it. So cores
are never oversubscribed, and no sum changes its order with the number of jobs.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from threading import Event
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from tumorlab.errors import InputError

MOST_JOBS = 1024
Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_is_abandoned: ContextVar[Event | None] = ContextVar("is_abandoned", default=None)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@lru_cache(maxsize=1)
def _native_pools(n_modules: int) -> ThreadpoolController:
    """Looking for BLAS takes milliseconds, and only a new import can bring another."""
    return ThreadpoolController()


@contextmanager
def using_cores(jobs: int | None = None) -> Iterator[int]:
    """Give `parallel_map` this many threads; by default those already granted, or every core."""
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"--jobs must be from 1 to {MOST_JOBS}, not {jobs!r}.")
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


def keep_to_one_core() -> None:
    """For good: a worker's other threads would undo one another's limits."""
    _jobs.set(1)
    _native_pools(len(sys.modules)).limit(limits=1)


def parallel_map(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `task` to each item, and keep their order."""
    results = dict(as_they_finish(task, items))
    return [results[place] for place in range(len(results))]


def as_they_finish(
    task: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[int, Result]]:
    """Yield each item's position and result.

    After an error or Ctrl-C nothing is waited for, and the other threads stop at their next loop.
    """
    items, is_abandoned = list(items), _is_abandoned.get()
    if len(items) < 2 or _jobs.get() == 1:
        for place, item in enumerate(items):
            if is_abandoned and is_abandoned.is_set():
                raise CancelledError
            yield place, task(item)
        return
    stop = Event()

    def start_thread() -> None:
        _jobs.set(1)
        _is_abandoned.set(stop)

    with using_cores() as jobs:
        pool = ThreadPoolExecutor(jobs, initializer=start_thread)
        try:
            places = {pool.submit(task, item): place for place, item in enumerate(items)}
            for future in as_completed(places):
                yield places.pop(future), future.result()
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)


def by_blocks(task: Callable[[slice], np.ndarray], n_rows: int, size: int = 128) -> np.ndarray:
    """Run `task` on each block of rows, and stack the results."""
    blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    return np.concatenate(parallel_map(task, blocks))
