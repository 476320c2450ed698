"""A file's bytes as text: whole, or in parts that end where lines do."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

import charset_normalizer

from tumorlab.errors import InputError, Option
from tumorlab.io.limits import MAX_FILE_BYTES, check_limit

PART_CHARACTERS = 2**23
# Each part costs a little for every column, so a wide table's parts are longer.
MIN_PART_LINES = 500


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    return gzip.open(path) if is_gzip(path) else path.open("rb")  # type: ignore[return-value]


def first_lines(path: Path, encoding: str | None, n_lines: int) -> list[str]:
    """Or as many whole ones as its first megabytes hold."""
    with open_bytes(path) as file:
        content = b""
        while content.count(b"\n") < n_lines and len(content) < PART_CHARACTERS:
            content += (more := file.read(max(len(content), 2**14)))
            if not more:
                break
    if more:
        end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
        content = content[: end + end % 2 * (b"\0" in content)]
    with _naming_encoding(path, encoding):
        text = content.decode(encoding, "replace") if encoding else str(_best_match(path, content))
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff"), maxsplit=n_lines)[:n_lines]


def decode(path: Path, encoding: str | None) -> str:
    if is_gzip(path):
        with open_bytes(path) as packed:
            size = packed.seek(MAX_FILE_BYTES + 1)
        check_limit(path.name, size, MAX_FILE_BYTES, "bytes or more unpacked", "Use fewer rows.")
    if not encoding:
        with open_bytes(path) as content:
            return str(_best_match(path, content.read()))
    with _opened(path, encoding) as file:
        return file.read().removeprefix("\ufeff")


def text_parts(path: Path, encoding: str | None, *, in_parts: bool) -> Iterator[tuple[str, bool]]:
    """Each part, and whether it is the last. A short end is joined to the part before it."""
    if not in_parts or (path.stat().st_size <= PART_CHARACTERS and not is_gzip(path)):
        yield decode(path, encoding), True
        return
    with _opened(path, encoding or _best_match(path, _telling_bytes(path)).encoding) as file:
        part = _next_part(file).removeprefix("\ufeff")
        while len(following := _next_part(file)) >= PART_CHARACTERS:
            yield part, False
            part = following
        yield part + following, True


def _best_match(path: Path, content: bytes) -> charset_normalizer.CharsetMatch:
    matches = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=10,
        preemptive_behaviour=False,
    )
    # Valid UTF-8 is no accident, however odd its text looks.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None:
        raise InputError(
            t"{path.name} is not a table in UTF-8, UTF-16 or Windows-1252 text. If it is text, "
            t"name its encoding with {Option('encoding')}.",
            "unreadable_file",
        )
    return match


def _telling_bytes(path: Path) -> bytes:
    """The first run of lines that is not plain ASCII, of even length for UTF-16's sake."""
    with open_bytes(path) as file:
        runs = iter(lambda: file.read(2**18) + file.readline(2**22), b"")
        run = next((run for run in runs if not run.isascii()), b"ascii")
    return run + b"\0" * (len(run) % 2) * (b"\0" in run)


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    with _naming_encoding(path, encoding), open_bytes(path) as content:
        yield io.TextIOWrapper(content, encoding, newline="")


@contextmanager
def _naming_encoding(path: Path, encoding: str | None) -> Iterator[None]:
    try:
        yield
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as {encoding!r}: {error}.",
            "unreadable_file",
            values=[encoding],
        ) from error


def _next_part(file: TextIO) -> str:
    return "".join([*islice(file, MIN_PART_LINES), file.read(PART_CHARACTERS), file.readline()])
