"""The one way in: any file or data frame to a `Table`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tumorlab.errors import InputError, Option, near_match
from tumorlab.io.formats.decoding import is_gzip, open_bytes
from tumorlab.io.formats.typed import read_frame, read_parquet
from tumorlab.io.images.kinds import is_picture
from tumorlab.io.limits import MAX_FILE_BYTES, check_limit, no_rows
from tumorlab.io.matrix import Block, Matrix
from tumorlab.io.table import Table
from tumorlab.options import FileOptions

PACKAGE_SUFFIXES = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
OTHER_SIGNATURES = (b"\x1f\x8b", b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"BZh9", b"\xfd7zX", b"RDX")


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def existing_file(location: str | os.PathLike[str]) -> Path:
    path = Path(location).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.", "missing_file")
    if not path.is_file():
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(
            f"There is no file {path}{near_match(path.name, beside)}.",
            "missing_file",
            values=[path],
        )
    return path


def is_images(data: Any) -> bool:
    return is_path(data) and (Path(data).expanduser().is_dir() or is_picture(existing_file(data)))


def is_workbook(data: Any) -> bool:
    return is_path(data) and not is_images(data) and _format_of(existing_file(data)) == "workbook"


def read_matrix(data: Any, options: FileOptions, name: str | None = None) -> Matrix | None:
    """The head of a file or frame, if it has the shape of a matrix."""
    from tumorlab.io.formats import matrices

    if not is_path(data):
        is_frame = getattr(data, "ndim", 2) == 2 and hasattr(data, "__arrow_c_stream__")
        return (
            matrices.matrix_in_frame(data, name or "the data frame", options) if is_frame else None
        )
    readers = {
        "text": matrices.matrix_in_file,
        "workbook": matrices.matrix_in_workbook,
        "parquet": matrices.matrix_in_parquet,
    }
    path = existing_file(data)
    reader = readers.get(_format_of(path))
    with _naming_damage(path):
        matrix = reader(path, options) if reader else None
    if matrix is None:
        return None

    def blocks(own: Matrix) -> Iterator[Block]:
        with _naming_damage(path):
            yield from matrix.blocks(own)

    return replace(matrix, blocks=blocks)


def read_table(data: Any, options: FileOptions, wanted: Sequence[str] = ()) -> Table:
    """`wanted` are names that the caller expects, by which a sheet and its header are found."""
    [table] = read_parts(data, options, wanted, in_parts=False)
    return table


def read_parts(
    data: Any, options: FileOptions, wanted: Sequence[str], *, in_parts: bool = True
) -> Iterator[Table]:
    """Delimited text and Parquet come a part of the rows at a time; anything else comes whole."""
    path = existing_file(data) if is_path(data) else None
    last_row, source = None, path and path.name
    for table in _read_file(path, options, wanted, in_parts) if path else [read_frame(data)]:
        table.folder, source = path and path.parent, table.source
        if len(table):
            if last_row:
                table.first_row = last_row + 1
            last_row = int(table.row_numbers[-1])
            yield table
    if last_row is None:
        raise no_rows(source)


def read_table_or_images(
    data: Any, options: FileOptions, wanted: Sequence[str] = (), *, by_lesion: bool = False
) -> Table:
    """A folder of images, or one image, is a table of files."""
    if not is_images(data):
        return read_table(data, options, wanted)
    from tumorlab.io.images.folder import read_folder, read_single_image

    path = Path(data).expanduser()
    if path.is_file():
        return read_single_image(path, options.mask, options.region)
    if options.image or options.mask or options.region:
        raise InputError(
            t"{path} is a folder, and {Option('image')}, {Option('mask')} and {Option('region')} "
            t"name a table's columns. Give the table in its place."
        )
    return read_folder(path, by_lesion=by_lesion)


def _read_file(
    path: Path, options: FileOptions, wanted: Sequence[str], in_parts: bool
) -> Iterator[Table]:
    if not in_parts:
        check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes", "Use fewer rows.")
    with _naming_damage(path):
        yield from _read_by_format(path, options, () if options.columns else wanted, in_parts)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        # Each reader has its own errors for a damaged file.
        raise InputError(
            f"{path.name} could not be read as a table ({error}). It may be damaged or protected "
            "by a password: open it, and save it again as CSV or .xlsx.",
            "unreadable_file",
        ) from error


def _format_of(path: Path) -> str:
    """Go by content where possible: laboratory systems save plain text as ".xls"."""
    with _naming_damage(path), open_bytes(path) as file:
        start = file.read(16)
    if start.lstrip(b'\xef\xbb\xbf"').startswith((b"!Series_", b"!Sample_")):
        return "geo"
    suffix = path.suffix.lower()
    if start.startswith(WORKBOOK_SIGNATURES):
        kind = "workbook"
    elif start.startswith(b"PAR1"):
        kind = "parquet"
    elif suffix in PACKAGE_SUFFIXES:
        kind = "package"
    elif start.startswith(OTHER_SIGNATURES) or ".tar." in path.name or suffix == ".tgz":
        kind = "other"
    else:
        return "arff" if suffix == ".arff" else "text"
    return "other" if is_gzip(path) else kind


def _read_by_format(
    path: Path, options: FileOptions, wanted: Sequence[str], in_parts: bool
) -> Iterable[Table]:
    match _format_of(path):
        case "workbook":
            from tumorlab.io.formats.workbook import read_workbook

            return [read_workbook(path, options, wanted)]
        case "parquet":
            return read_parquet(path, in_parts=in_parts)
        case "package":
            from tumorlab.io.formats.packages import read_package_file

            return [read_package_file(path, options.encoding)]
        case "arff":
            from tumorlab.io.formats.arff import read_arff

            return [read_arff(path, options.encoding)]
        case "geo":
            from tumorlab.io.formats.geo import read_geo

            return [read_geo(path, options, wanted)]
        case "text":
            from tumorlab.io.formats.delimited import read_delimited

            return read_delimited(path, options, wanted, in_parts=in_parts)
    raise InputError(
        f"{path.name} is not a table. If it is a compressed one, unpack it first.",
        "unreadable_file",
    )
