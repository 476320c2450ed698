"""Writing results: whole or not at all, never over an input, and with text kept as text."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tumorlab.errors import InputError, listing
from tumorlab.io.read import is_path
from tumorlab.io.text import matches

# What a spreadsheet would run as a formula. A lone sign or a signed number is harmless.
FORMULA = r"^\s*(?:[=@]|[-+].*[^\d.eE+-])"


def check_output_file(out: Path, inputs: Iterable[Any], *, overwrite: bool) -> None:
    _refuse_inputs([out], inputs)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists. Choose another --out, or add --overwrite.")
    _check_writable(out.parent)


def check_output_folder(
    out: Path, names: Iterable[str], inputs: Iterable[Any], *, overwrite: bool
) -> None:
    """`names` are the entries that belong to a run. Other files in the folder are left alone."""
    present = [out / name for name in names if (out / name).exists()]
    _refuse_inputs(present, inputs)
    if present and not overwrite:
        raise InputError(
            f"{out} already holds {listing(path.name for path in present)}. "
            "Choose another --out, or add --overwrite."
        )
    _check_writable(out)


def _refuse_inputs(outputs: list[Path], inputs: Iterable[Any]) -> None:
    for source in (Path(each).expanduser().resolve() for each in inputs if is_path(each)):
        for output in outputs:
            if source.is_relative_to(output.resolve()):
                raise InputError(f"Writing {output} would replace an input. Choose another --out.")


def _check_writable(folder: Path) -> None:
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another --out.")


@contextmanager
def _scratch_beside(out: Path, folder: Path) -> Iterator[Path]:
    scratch = folder / f".partial-{secrets.token_hex(4)}"
    try:
        scratch.mkdir(parents=True)
        yield scratch
    except OSError as error:
        raise InputError(f"{out} could not be written: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def whole_file(out: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `out` once the writing has succeeded."""
    with _scratch_beside(out, out.parent) as scratch:
        yield scratch / out.name
        (scratch / out.name).replace(out)


@contextmanager
def whole_folder(out: Path, names: Iterable[str]) -> Iterator[Path]:
    """Yield a folder to fill. Its content then replaces the entries `names` of `out`."""
    is_new = not out.exists()
    with _scratch_beside(out, out.parent if is_new else out) as scratch:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        yield new
        if is_new:
            new.rename(out)
            return
        old.mkdir()
        for name in names:
            if (out / name).exists():
                (out / name).rename(old / name)
        for entry in new.iterdir():
            entry.rename(out / entry.name)


def write_json(path: Path, content: Any) -> None:
    path.write_text(
        json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", "utf-8"
    )


def write_csv(path: Path, columns: Mapping[str, Any]) -> None:
    names = _as_inert_text(pa.array(list(columns))).to_pylist()
    cells = [c if isinstance(c, pa.ChunkedArray) else pa.array(c) for c in columns.values()]
    cells = [_as_inert_text(c) if pa.types.is_string(c.type) else c for c in cells]
    pyarrow.csv.write_csv(pa.table(cells, names=names), str(path))


def write_table(out: str | os.PathLike[str] | None, columns: Mapping[str, Any]) -> pa.Table:
    """The columns as a table, which is also written to `out` if that is given."""
    if out is not None:
        with whole_file(Path(out)) as scratch:
            write_csv(scratch, columns)
    return pa.table(columns)


def _as_inert_text(text: pa.Array) -> pa.Array:
    is_formula = matches(text, FORMULA)
    return (
        pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
        if is_formula.any()
        else text
    )
