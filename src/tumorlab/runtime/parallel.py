"""Threads for independent tasks.

The outermost loop is spread over the cores, an inner loop borrows a core only when one is idle, and
BLAS keeps to one thread. So cores are never oversubscribed, and no sum changes its order with the
number of jobs.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from threading import Semaphore

import numpy as np
from threadpoolctl import ThreadpoolController

MAX_DEPTH = 8

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_team: ContextVar[_Team | None] = ContextVar("team", default=None)


def all_cores() -> int:
    return os.process_cpu_count() or 1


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
    with _jobs.set(jobs), _native_pools(len(sys.modules)).limit(limits=1):
        yield jobs


def keep_to_one_core() -> None:
    """For good: a worker's other threads would undo one another's limits."""
    _jobs.set(1)
    _native_pools(len(sys.modules)).limit(limits=1)


def parallel_map[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Apply `task` to each item, and keep their order."""
    results = dict(as_they_finish(task, items))
    return [results[place] for place in range(len(results))]


def as_they_finish[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[int, Result]]:
    """Yield each item's position and result.

    After an error or Ctrl-C nothing is waited for, and the other threads stop at their next loop.
    """
    items, team = list(items), _team.get()
    if team:
        yield from enumerate(team.share(task, items))
    elif len(items) < 2 or _jobs.get() == 1:
        yield from enumerate(map(task, items))
    else:
        with using_cores() as jobs:
            team = _Team(jobs, len(items))
            pool = ThreadPoolExecutor(jobs, initializer=team.join)
            try:
                places = {pool.submit(team.run, task, item): n for n, item in enumerate(items)}
                for future in as_completed(places):
                    yield places.pop(future), future.result()
            finally:
                team.is_abandoned = True
                for each in (pool, team.helpers):
                    each.shutdown(wait=False, cancel_futures=True)


class _Team:
    """The threads of one outermost loop. A thread works only while it holds one of the `cores`."""

    def __init__(self, jobs: int, n_tasks: int) -> None:
        self.jobs, self.cores, self.is_abandoned = jobs, Semaphore(jobs), False
        self.unstarted = list(range(n_tasks))
        self.helpers = ThreadPoolExecutor(MAX_DEPTH * jobs, initializer=self.join)

    def join(self) -> None:
        _jobs.set(1)
        _team.set(self)

    def run[Item, Result](self, task: Callable[[Item], Result], item: Item) -> Result:
        with self.cores:
            self.unstarted.pop()
            return task(item)

    def share[Item, Result](
        self, task: Callable[[Item], Result], items: list[Item]
    ) -> list[Result]:
        """An inner loop. Once every outer task has started, a core that falls idle helps."""

        def unless_abandoned(item: Item) -> Result:
            if self.is_abandoned:
                raise CancelledError
            return task(item)

        if self.unstarted or len(items) < 2 or self.is_abandoned:
            return list(map(unless_abandoned, items))
        results: list[Future[Result]] = [Future() for _ in items]
        turns = deque(zip(items, results, strict=True))

        def work() -> None:
            with suppress(IndexError):
                while True:
                    item, result = turns.popleft()
                    try:
                        result.set_result(unless_abandoned(item))
                    except BaseException as error:
                        result.set_exception(error)
                        turns.clear()

        def help_out() -> None:
            with self.cores:
                work()

        helpers = [self.helpers.submit(help_out) for _ in range(min(len(items), self.jobs) - 1)]
        work()
        for helper in helpers:
            helper.cancel()
        with ExitStack() as afterwards:
            if not all(result.done() for result in results):
                # Our core is free for others while we wait.
                self.cores.release()
                afterwards.callback(self.cores.acquire)
            return [result.result() for result in results]


def by_blocks(task: Callable[[slice], np.ndarray], n_rows: int, size: int = 128) -> np.ndarray:
    """Run `task` on each block of rows, and stack the results."""
    blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    return np.concatenate(parallel_map(task, blocks))
