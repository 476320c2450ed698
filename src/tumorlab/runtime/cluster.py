"""Sending the outermost loop of a job to the workers of a Dask scheduler."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any

from tumorlab.errors import InputError, Option
from tumorlab.runtime.extras import require_extra
from tumorlab.runtime.parallel import as_they_finish, keep_to_one_core

CONNECT_SECONDS = 10
# Long enough for a worker to start, or for its nanny to start it again.
WORKER_SECONDS = 60
POLL_SECONDS = 0.01
# Results are the same on every machine only where these are.
MATCHED = ("tumorlab", "numpy", "numba")

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def using_scheduler(address: str | None) -> Iterator[None]:
    """Let `distributed_imap` use the scheduler's workers, or with no address this machine."""
    if address is None:
        yield
        return
    require_extra("cluster", Option("scheduler"))
    from distributed import Client

    try:
        client = Client(str(address), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            t"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            t"and give {Option('scheduler')} the address that it prints.",
            "environment",
            values=[address],
        ) from error
    with client, _client.set(client):
        yield


def distributed_imap[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[int, Result]]:
    """Yield each item's position and result as it finishes.

    `task` goes to each worker once, with the data that it refers to, and must change nothing.
    """
    client, items = _client.get(), list(items)
    if client is None or not items:
        yield from as_they_finish(task, items)
        return
    import cloudpickle
    from distributed import KilledWorker, as_completed

    with warnings.catch_warnings():
        # The scheduler holds the data, so that a lost worker loses nothing.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(_unpack, cloudpickle.dumps(task), _versions(), pure=False)
        futures = client.map(_run, items, task=shared, pure=False)
    places = {future.key: place for place, future in enumerate(futures)}
    finishing = as_completed(futures, loop=client.loop, with_results=True)
    del futures
    try:
        for _ in items:
            _wait_while_staffed(client, finishing.has_ready)
            future, result = next(finishing)
            if future.cancelled():
                raise CancelledError
            yield places[future.key], result
    except (KilledWorker, CancelledError, OSError, ImportError) as error:
        raise InputError(
            f"The cluster failed ({str(error)[:300] or type(error).__name__}). Check that the "
            "scheduler runs, and that its workers have this tumorlab and enough memory.",
            "environment",
        ) from error


def _wait_while_staffed(client: Any, is_ready: Callable[[], bool]) -> None:
    """Dask itself waits for ever, and in silence, for a worker."""
    staffed = asked = time.monotonic()
    has_warned = False
    while not is_ready():
        time.sleep(POLL_SECONDS)
        if time.monotonic() < asked + 1:
            continue
        asked = time.monotonic()
        if client.status != "running":
            raise ConnectionError("its scheduler no longer answers")
        if client.nthreads():
            staffed, has_warned = asked, False
        elif asked - staffed > WORKER_SECONDS:
            raise InputError(
                t"The Dask scheduler at {client.scheduler.address} has had no worker for "
                t"{WORKER_SECONDS} seconds. Start one with `dask worker`, or leave out "
                t"{Option('scheduler')}, and repeat the command: train goes on from its finished "
                t"folds.",
                "environment",
            )
        elif not has_warned:
            message = "The Dask scheduler at %s has no worker. Waiting %d seconds for one."
            logging.getLogger("tumorlab").warning(message, client.scheduler.address, WORKER_SECONDS)
            has_warned = True


def distributed_map[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    return [result for _, result in sorted(distributed_imap(task, items), key=lambda pair: pair[0])]


def _versions() -> dict[str, str]:
    return {name: version(name) for name in MATCHED}


def _unpack(packed: bytes, versions: dict[str, str]) -> Any:
    if versions != _versions():
        message = f"A worker has {_versions()}, and this machine {versions}. Match them."
        raise InputError(message, "environment")
    return pickle.loads(packed)


def _run(item: Any, task: Callable[[Any], Any]) -> Any:
    keep_to_one_core()
    return task(item)
