"""Receiving files, so that none lands outside its upload or fills the disk."""

import re
import shutil
import zipfile
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISLNK
from typing import Annotated, BinaryIO
from unicodedata import normalize
from urllib.parse import parse_qs

from fastapi import Depends
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from tumorlab.errors import InputError
from tumorlab.io.limits import MAX_FILE_BYTES
from tumorlab.web.fields import Form

MAX_FORM_BYTES = 2**24
MAX_UPLOAD_BYTES = 32 * 2**30
MAX_FILES = 200_000
MAX_DEPTH = 20
SPARE_DISK_BYTES = 2**28
# Images barely shrink, and tables some tenfold. Blank masks can shrink more, but are small.
MAX_SHRINKING, SURELY_SAFE_BYTES = 200, 2**28
UTF8_FLAG = 0x800
LITTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")


async def limited_body(request: Request, limit: int, what: str) -> AsyncIterator[bytes]:
    remedy = "Send it in parts, or use the command line."
    too_large = HTTPException(413, f"{what} is past the limit of {limit / 2**20:,.0f} MB. {remedy}")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            raise too_large
        yield chunk


async def whole_body(request: Request, max_bytes: int, what: str) -> bytes:
    return b"".join([chunk async for chunk in limited_body(request, max_bytes, what)])


async def _read_form(request: Request) -> Form:
    body = await whole_body(request, MAX_FORM_BYTES, "The form")
    return parse_qs(body.decode(errors="replace"), keep_blank_values=True)


TheForm = Annotated[Form, Depends(_read_form)]


def parts_of(name: str) -> list[str]:
    parts = [part for part in re.split(r"[/\\]", normalize("NFC", name)) if part not in ("", ".")]
    # Windows drops a name's trailing dots and spaces, and reads a colon as a drive.
    if re.match(r"[/\\]", name) or any(re.match(r"[. ]+$|[A-Za-z]:", part) for part in parts):
        raise _refused(f"The name {name!r} leads outside the upload, so it is refused.")
    if not 0 < len(parts) <= MAX_DEPTH or re.search(r"[\x00-\x1f]", name):
        raise _refused(f"{name[:200]!r} cannot be a file's name. Rename it.")
    return parts


def _refused(message: str) -> InputError:
    return InputError(message, "unreadable_file")


def _is_litter(parts: list[str]) -> bool:
    """What file managers leave behind. Dot names also stay free for our own cache."""
    return any(map(LITTER.fullmatch, parts))


class Receiver:
    """Keeps count of what each upload holds, since its files arrive one by one."""

    def __init__(self) -> None:
        self.sizes: Counter[Path] = Counter()
        self.counts: Counter[Path] = Counter()

    async def receive(self, request: Request, folder: Path, name: str) -> None:
        parts = parts_of(name)
        if _is_litter(parts):
            return
        path, declared = folder.joinpath(*parts), int(request.headers.get("content-length", 0))
        self._admit(folder, 1, min(declared, MAX_FILE_BYTES))
        with _new_file(path, name) as file:
            async for chunk in limited_body(request, MAX_FILE_BYTES, name):
                file.write(chunk)
                if not declared:
                    self._admit(folder, 0, len(chunk))
        if path.suffix.lower() == ".zip":
            await run_in_threadpool(self._unpack, path, folder)

    def _admit(self, folder: Path, n_files: int, size: int) -> None:
        if self.counts[folder] + n_files > MAX_FILES:
            raise HTTPException(413, f"An upload may hold {MAX_FILES:,} files at most.")
        if self.sizes[folder] + size > MAX_UPLOAD_BYTES:
            raise HTTPException(413, f"An upload may hold {MAX_UPLOAD_BYTES >> 30} GB at most.")
        if size + SPARE_DISK_BYTES > shutil.disk_usage(folder).free:
            raise HTTPException(413, "The disk has no room for this upload. Delete earlier runs.")
        self.counts[folder] += n_files
        self.sizes[folder] += size

    def _unpack(self, path: Path, folder: Path) -> None:
        try:
            with zipfile.ZipFile(path) as archive:
                entries = _checked_entries(archive, path)
                self._admit(folder, len(entries), sum(entry.file_size for entry in entries))
                # Loose files get a folder, so that benign.zip and malignant.zip are two classes.
                is_loose = any(len(parts) == 1 for parts in entries.values())
                home = path.with_suffix("") if is_loose else path.parent
                for entry, parts in entries.items():
                    with _new_file(home.joinpath(*parts), entry.filename) as file:
                        shutil.copyfileobj(archive.open(entry), file)
        except InputError, HTTPException:
            raise
        except Exception as error:
            # Each kind of compression has its own errors for a damaged file.
            raise _refused(
                f"{path.name} could not be unpacked. It may be damaged or protected by a "
                "password: unpack it yourself, and drop in the folder."
            ) from error
        finally:
            path.unlink()


def _checked_entries(archive: zipfile.ZipFile, path: Path) -> dict[zipfile.ZipInfo, list[str]]:
    """`zipfile` stops at an entry's declared size, so those sizes can be trusted as limits."""
    files = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    entries = {entry: parts_of(_name_of(entry)) for entry in files}
    for entry in entries:
        if S_ISLNK(entry.external_attr >> 16):
            raise _refused(f"In {path.name}, {entry.filename!r} is a link. Zip the file itself.")
    size = sum(entry.file_size for entry in entries)
    if size > max(SURELY_SAFE_BYTES, MAX_SHRINKING * path.stat().st_size):
        raise HTTPException(
            413,
            f"{path.name} would unpack to {size / 2**20:,.0f} MB, over {MAX_SHRINKING} times its "
            "size. If you trust it, unpack it yourself, and drop in the folder.",
        )
    return {entry: parts for entry, parts in entries.items() if not _is_litter(parts)}


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        if not entry.flag_bits & UTF8_FLAG:
            return entry.filename.encode("cp437").decode()
    return entry.filename


@contextmanager
def _new_file(path: Path, name: str) -> Iterator[BinaryIO]:
    """A file that is removed unless it is written whole."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
    except FileExistsError as error:
        raise _refused(f"The upload has two files named {name!r}. Rename one.") from error
    except OSError as error:
        raise _refused(f"{name[:200]!r} could not be saved: {error.strerror}.") from error
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise
