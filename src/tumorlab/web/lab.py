"""What the routes share: the store, the workers, and the jobs and models that join them."""

import hashlib
import json
import shutil
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from tumorlab.errors import InputError
from tumorlab.model.file import FILE_NAME, load, model_path
from tumorlab.model.model import Model
from tumorlab.web.fields import as_keywords
from tumorlab.web.store import Options, Record, Store, read_json
from tumorlab.web.tasks import TASKS
from tumorlab.web.uploads import Receiver
from tumorlab.web.workers import Workers
from tumorlab.workflows.preview import Preview, find_sources, preview

# A job this quick shows its result with no progress bar first.
QUICK_SECONDS = 0.5
INTERRUPTED = "This stopped before it had finished: tumorlab was closed, or ran out of memory."


@dataclass(frozen=True)
class Job:
    """It has `stages` while it runs, and then a `result` or an `error`."""

    record: Record
    stages: dict[str, tuple[int, int]] | None = None
    result: Any = None
    error: str | None = None

    @property
    def is_between_stages(self) -> bool:
        return all(done >= total for done, total in (self.stages or {}).values())


class Lab:
    def __init__(self, folder: Path, model: Path | None) -> None:
        self.store, self.workers, self.receiver = Store(folder), Workers(), Receiver()
        self._load = lru_cache(maxsize=4)(load)
        self._preview = lru_cache(maxsize=4)(lambda data, text: preview(data, **json.loads(text)))
        self.served = self._keep_model(model_path(model)) if model else None

    def _keep_model(self, path: Path) -> Record:
        """A copy, so that the form, the API and the workers agree even if the file is replaced."""
        load(path)
        id = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        name = f"{path.resolve().parent.name}/{path.name}" if path.name == FILE_NAME else path.name
        record = self.store.save(Record("model", name, id=id))
        shutil.copyfile(path, self.store.files(id) / FILE_NAME)
        return record

    def model(self, id: str) -> Model:
        self.store.get(id, "model", "train")
        if not (path := self.store.files(id) / FILE_NAME).exists():
            raise HTTPException(404, "That run has no model yet.")
        return self._load(path)

    def sources(self, upload: Record) -> list[str]:
        if sources := find_sources(self.store.files(upload.id)):
            return sources
        raise InputError("The upload holds no table and no image.")

    def _data(self, upload: Record, options: Options, kind: str) -> tuple[Path, Options]:
        """The path to read, and the keywords. Only a source that we found becomes a path."""
        sources, folder = self.sources(upload), self.store.files(upload.id)
        source = options["source"] if options.get("source") in sources else sources[0]
        return folder / source, as_keywords(options, kind)

    def preview(self, upload: Record, options: Options) -> Preview:
        data, keywords = self._data(upload, options, "audit")
        seen = self._preview(data, json.dumps(keywords, default=str, sort_keys=True))
        return replace(seen, question=seen.question and self.store.without_folders(seen.question))

    def start(
        self, kind: str, upload: Record, options: Options, model: str | None = None
    ) -> Record:
        data, keywords = self._data(upload, options, kind)
        record = Record(kind, upload.name, options, upload.id, model)
        if model:
            self.model(model)
            keywords["model"] = self.store.files(model) / FILE_NAME
        self.store.save(record)
        task = partial(TASKS[kind], data, self.store.files(record.id), **keywords)
        running = self.workers.start(record.id, task, self.store.outcome_path(record.id))
        running.ended.wait(QUICK_SECONDS)
        return record

    def job(self, record: Record) -> Job:
        if running := self.workers.running.get(record.id):
            return Job(record, stages=running.stages)
        path = self.store.outcome_path(record.id)
        outcome = read_json(path) if path.exists() else {"error": INTERRUPTED}
        if "error" in outcome:
            return Job(record, error=self.store.without_folders(outcome["error"]))
        return Job(record, result=outcome["result"])

    def dependants(self, record: Record) -> list[Record]:
        return [other for other in self.store.records() if record.id in (other.upload, other.model)]

    def discard(self, record: Record) -> None:
        """Stop and remove a job, and leave its upload for another try."""
        self.workers.cancel(record.id)
        self.store.remove(record.id)

    def delete(self, record: Record) -> None:
        """Remove a record, whatever was made from it, and data that no other run has used."""
        for other in self.dependants(record):
            (self.delete if other.model == record.id else self.discard)(other)
        self.discard(record)
        self._load.cache_clear()
        self._preview.cache_clear()
        if record.upload:
            upload = self.store.get(record.upload)
            if all(other.kind == "audit" for other in self.dependants(upload)):
                self.delete(upload)

    def close(self) -> None:
        self.workers.close()


async def _lab_of(request: Request) -> Lab:
    return request.app.state.lab


TheLab = Annotated[Lab, Depends(_lab_of)]
