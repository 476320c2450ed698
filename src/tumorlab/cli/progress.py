"""The progress bars, on standard error: one for each stage of a job."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

from tumorlab.options import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    lock = Lock()

    # Started late, so that a quick job or a refused input leaves nothing on the screen.
    @cache
    def bars() -> Any:
        from rich import progress
        from rich.console import Console

        columns = (progress.BarColumn(), progress.MofNCompleteColumn())
        name, clock = progress.TextColumn("{task.description}"), progress.TimeElapsedColumn()
        return stack.enter_context(
            progress.Progress(name, *columns, clock, console=Console(stderr=True))
        )

    task_of = cache(lambda stage: bars().add_task(stage))

    def show(stage: str, done: int, total: int) -> None:
        with lock:
            bars().update(task_of(stage), completed=done, total=total)

    with ExitStack() as stack:
        yield show
