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
from tumorlab.results import CohortResults, Results
from tumorlab.web.faults import Refusal
from tumorlab.web.fields import as_keywords, as_label
from tumorlab.web.store import Options, Record, Store, read_json
from tumorlab.web.tasks import TASKS
from tumorlab.web.uploads import Receiver
from tumorlab.web.workers import Workers
from tumorlab.workflows.preview import Preview, preview
from tumorlab.workflows.rows import score_rows
from tumorlab.workflows.sources import Source, find_sources

# A job this quick shows its result with no progress bar first.
QUICK_SECONDS = 0.5
WARMING_ROWS = 50
INTERRUPTED = "This stopped before it had finished: tumorlab was closed, or ran out of memory."


@dataclass(frozen=True)
class Job:
    """It has `stages` while it runs, and then a `result` or an `error`."""

    record: Record
    stages: dict[str, tuple[int, int]] | None = None
    result: Any = None
    error: Refusal | None = None

    @property
    def is_between_stages(self) -> bool:
        return all(done >= total for done, total in (self.stages or {}).values())


class Lab:
    def __init__(self, folder: Path, model: Path | None, encoder: str | None) -> None:
        self.encoder = encoder
        self.store, self.workers, self.receiver = Store(folder), Workers(), Receiver()
        self._load = lru_cache(maxsize=4)(load)
        self._outcome = lru_cache(maxsize=256)(self._read_outcome)
        self._preview = lru_cache(maxsize=4)(self._look)
        # An upload that has grown is looked at again.
        self._sources = lru_cache(maxsize=4)(lambda folder, n_files: find_sources(folder))
        self.served = self._keep_model(model_path(model)) if model else None

    def _keep_model(self, path: Path) -> Record:
        """A copy, so that the form, the API and the workers agree even if the file is replaced."""
        model = load(path)
        if not model.imaging:
            # Loads the compiled kernels, for which an early request would otherwise wait.
            score_rows(model, [dict.fromkeys(model.features)] * WARMING_ROWS)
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

    def sources(self, upload: Record) -> list[Source]:
        folder = self.store.files(upload.id)
        return self._sources(folder, self.receiver.counts[folder])

    def _source(self, upload: Record, options: Options) -> Source:
        """Only a source that we found ever becomes a path."""
        sources = self.sources(upload)
        return next((s for s in sources if s.path == options.get("source")), sources[0])

    def preview(self, upload: Record, options: Options) -> tuple[Preview, Refusal | None]:
        source, keywords = self._source(upload, options), as_keywords(options, "preview")
        return self._preview(upload.id, source, json.dumps(keywords))

    def _look(self, upload: str, source: Source, keywords: str) -> tuple[Preview, Refusal | None]:
        """The question comes apart, since a cached error would keep its frames' tables alive."""
        seen = preview(self.store.files(upload), source, **json.loads(keywords))
        if seen.question is None:
            return seen, None
        question = self.store.without_folders(Refusal.of(seen.question, as_label))
        return replace(seen, question=None), question

    def reading(self, upload: str | None, model: Model | None) -> Options:
        """The keywords that say what may be read: this upload, and the user's own encoder."""
        folder = self.store.files(self.store.get(upload, "upload").id) if upload else None
        has_use = model is None or (model.imaging and model.imaging.encoder)
        return {
            "within": folder or self.store.nowhere,
            "encoder": self.encoder if has_use else None,
        }

    def start(
        self, kind: str, upload: Record, options: Options, model: str | None = None
    ) -> Record:
        source, store = self._source(upload, options), self.store
        frozen = self.model(model) if model else None
        if frozen and source.is_folder and not frozen.imaging:
            raise InputError("This model takes a table of patients, with no images.", "model")
        keywords = self.reading(upload.id, frozen) | as_keywords(options, kind)
        if not (source.is_folder or model or keywords.get("image")):
            del keywords["encoder"]
        if model:
            keywords["model"] = store.files(model) / FILE_NAME
        if kind in ("train", "evaluate"):
            keywords["shown_as"] = [FILE_NAME] * bool(model) + [source.path]
        record = store.save(Record(kind, upload.name, options, upload.id, model))
        data, out = store.files(upload.id) / source.path, store.files(record.id)
        task = partial(TASKS[kind], data, out, **keywords)
        self.workers.start(record.id, task, store.outcome_path(record.id)).ended.wait(QUICK_SECONDS)
        return record

    def job(self, record: Record) -> Job:
        if running := self.workers.running.get(record.id):
            return Job(record, stages=running.stages)
        path = self.store.outcome_path(record.id)
        if not path.exists():
            return Job(record, error=Refusal(INTERRUPTED))
        return Job(record, None, *self._outcome(path, record.kind))

    def _read_outcome(self, path: Path, kind: str) -> tuple[Any, Refusal | None]:
        outcome = read_json(path)
        if "error" in outcome:
            return None, self.store.without_folders(Refusal.from_json(outcome["error"]))
        if kind == "score":
            return outcome["result"], None
        return (CohortResults if kind == "audit" else Results).from_dict(outcome["result"]), None

    def dependants(self, record: Record) -> list[Record]:
        return [other for other in self.store.records() if record.id in (other.upload, other.model)]

    def discard(self, record: Record) -> None:
        """Stop and remove a job, and leave its upload for another try."""
        self.workers.cancel(record.id)
        self.store.remove(record.id)
        self._outcome.cache_clear()

    def delete(self, record: Record) -> None:
        """Remove a record, whatever was made from it, and data that no other run has used."""
        for other in self.dependants(record):
            (self.delete if other.model == record.id else self.discard)(other)
        self.discard(record)
        # What is deleted from the disk should not stay in memory.
        (self._preview if record.kind == "upload" else self._load).cache_clear()
        if record.upload:
            upload = self.store.get(record.upload)
            if all(other.kind == "audit" for other in self.dependants(upload)):
                self.delete(upload)


async def _lab_of(request: Request) -> Lab:
    return request.app.state.lab


TheLab = Annotated[Lab, Depends(_lab_of)]
