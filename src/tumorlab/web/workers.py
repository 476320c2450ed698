"""Child processes for the jobs: the page stays responsive, and cancelling stops the work."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, override

from tumorlab.errors import InputError
from tumorlab.options import Progress
from tumorlab.web.faults import Refusal, explain_crash, silence_libraries
from tumorlab.web.fields import as_label
from tumorlab.web.store import write_whole

# Called with the keyword `progress`.
type Task = Callable[..., Any]


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=[theirs])
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


@dataclass
class Running:
    worker: Worker
    stages: dict[str, tuple[int, int]] = field(default_factory=dict)
    ended: threading.Event = field(default_factory=threading.Event)


class Workers:
    """One idle worker is kept, since loading the libraries takes longer than most audits."""

    def __init__(self) -> None:
        self.running: dict[str, Running] = {}
        self._idle: Worker | None = None
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        with self._lock:
            if not self.running:
                self._idle = self._take()

    def start(self, id: str, task: Task, outcome: Path) -> Running:
        """The worker writes the task's `result`, or an `error`, to the JSON file `outcome`."""
        with self._lock:
            job = self.running[id] = Running(self._take())
        job.worker.pipe.send((task, outcome))
        threading.Thread(target=self._follow, args=[id, job], daemon=True).start()
        return job

    def cancel(self, id: str) -> None:
        with self._lock:
            if job := self.running.pop(id, None):
                job.worker.stop()

    def close(self) -> None:
        for id in list(self.running):
            self.cancel(id)
        if self._idle:
            self._idle.stop()

    def _take(self) -> Worker:
        idle, self._idle = self._idle, None
        return idle if idle and idle.process.is_alive() else Worker()

    def _follow(self, id: str, job: Running) -> None:
        with suppress(EOFError, OSError):
            for stage, done, total in iter(job.worker.pipe.recv, None):
                job.stages = job.stages | {stage: (done, total)}
        with self._lock:
            if self.running.pop(id, None):
                if self._idle:
                    self._idle.stop()
                self._idle = job.worker
        job.ended.set()


def _work(pipe: Any) -> None:
    # Ctrl+C reaches every process of the terminal, and the server stops its own workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    lock = threading.Lock()

    def progress(stage: str, done: int, total: int) -> None:
        with lock:
            pipe.send((stage, done, total))

    class Notices(logging.Handler):
        @override
        def emit(self, record: logging.LogRecord) -> None:
            """A notice, such as that of a download, shows as a stage with no steps."""
            progress(record.getMessage(), 0, 0)

    silence_libraries(Notices())
    import_module("tumorlab.workflows.train")
    with suppress(EOFError, ConnectionError):
        while True:
            task, outcome = pipe.recv()
            write_whole(outcome, _outcome_of(task, progress))
            pipe.send(None)


def _outcome_of(task: Task, progress: Progress) -> dict[str, Any]:
    try:
        return {"result": task(progress=progress)}
    except InputError as error:
        return {"error": asdict(Refusal.of(error, as_label))}
    except Exception as error:
        return {"error": asdict(explain_crash(error))}


def _end_with_server() -> None:
    server: Any = multiprocessing.parent_process()
    server.join()
    os._exit(1)
