"""The private folder. Each upload, job and model has a record and a sub-folder of its own."""

import json
import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from tumorlab.errors import InputError, Option
from tumorlab.io.atomic import atomic_write
from tumorlab.io.output import write_json
from tumorlab.web.faults import Refusal

ID = "[0-9a-f]{16}"
# Messages about images name their folder, and so read well with this one.
FILES = "your files"
type Options = dict[str, Any]


@dataclass(frozen=True)
class Record:
    """`kind` is upload, model, or a job: audit, train, score or evaluate.

    A job reads the file or folder `source` of an `upload`. To score or evaluate, it uses the
    `model` of another record. An upload's `options` are the choices made so far in its study.
    """

    kind: str
    name: str = ""
    options: Options = field(default_factory=dict)
    upload: str | None = None
    model: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created: float = field(default_factory=time.time)


class Store:
    def __init__(self, folder: Path) -> None:
        # A folder of our own, so that the rights of one that the user names stay as they are.
        self.root = folder.expanduser().resolve() / "studies"
        self.nowhere = self.root / "empty"
        try:
            self.nowhere.mkdir(parents=True, exist_ok=True)
            self.root.chmod(0o700)
        except OSError as error:
            cause = f"{self.root} cannot be written: {error.strerror}."
            raise InputError(t"{cause} Choose another {Option('folder')}.", "output") from error

    def save(self, record: Record) -> Record:
        self.files(record.id).mkdir(parents=True, exist_ok=True)
        write_whole(self.root / record.id / "record.json", asdict(record))
        return record

    def get(self, id: str | None, *kinds: str) -> Record:
        with suppress(FileNotFoundError):
            if re.fullmatch(ID, id or ""):
                record = Record(**read_json(self.root / str(id) / "record.json"))
                if record.kind in kinds or not kinds:
                    return record
        raise HTTPException(404, "That is not here. It may have been deleted.")

    def records(self) -> list[Record]:
        """The newest first."""
        found = []
        for path in self.root.glob("*/record.json"):
            with suppress(FileNotFoundError):
                found.append(Record(**read_json(path)))
        return sorted(found, key=lambda record: -record.created)

    def files(self, id: str | None) -> Path:
        """What was uploaded, or what a job wrote."""
        return self.root / str(id) / FILES

    def outcome_path(self, id: str) -> Path:
        return self.root / id / "outcome.json"

    def remove(self, id: str) -> None:
        shutil.rmtree(self.root / id)

    def without_folders(self, refusal: Refusal) -> Refusal:
        """Users know their files by the names that they gave them."""
        folder = re.escape(f"{self.root}{os.sep}") + rf"(?:{ID}.{FILES}|empty)"
        detail, *values = (
            re.sub(folder, "the upload", re.sub(folder + r"[/\\]", "", text))
            for text in (refusal.detail, *refusal.values)
        )
        return replace(refusal, detail=detail, values=tuple(values))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_whole(path: Path, content: Any) -> None:
    with atomic_write(path) as scratch:
        write_json(scratch, content)
