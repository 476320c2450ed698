"""Writing results: never over an input, and with text kept as text."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tumorlab.errors import InputError, Option
from tumorlab.io.atomic import atomic_write, refuse_existing
from tumorlab.io.images.kinds import is_picture
from tumorlab.io.ownership import output_error, replaceable, run_files
from tumorlab.io.read import is_path
from tumorlab.io.scratch import sole_turn
from tumorlab.io.text import matches

# What a spreadsheet would run as a formula. A lone sign or a signed number is harmless.
FORMULA = r"^\s*(?:[=@]|[-+].*[^\d.eE+-])"


def check_output_file(out: Path, inputs: Iterable[Any], *, overwrite: bool) -> None:
    _refuse_inputs([out], inputs)
    if out.is_dir():
        raise InputError(t"{out} is a folder. Give {Option('out')} the name of a file.", "output")
    if out.is_file() and is_picture(out):
        raise output_error(f"Writing {out} would replace an image.")
    refuse_existing(out, overwrite=overwrite)
    _check_writable(out.parent)


def check_output_folder(
    out: Path, names: Iterable[str], inputs: Iterable[Any], *, overwrite: bool
) -> None:
    """`names` are the entries that this kind of run may have. Other files are left alone."""
    names = list(names)
    files = [name for name in run_files(out) if name.parts[0] in names]
    files += [Path(name) for name in names if (out / name).is_file()]
    _refuse_inputs([out / name for name in files], inputs)
    _check_writable(out)
    if out.is_dir():
        # Halfway through another run's turn, its files would look like the user's.
        with sole_turn(out.resolve()):
            replaceable(out, names, overwrite=overwrite)


def _refuse_inputs(outputs: list[Path], inputs: Iterable[Any]) -> None:
    for source in (Path(each).expanduser().resolve() for each in inputs if is_path(each)):
        for output in outputs:
            if source.is_relative_to(output.resolve()):
                raise output_error(f"Writing {output} would replace an input.")


def _check_writable(folder: Path) -> None:
    nearest = next(filter(Path.exists, (folder.absolute(), *folder.absolute().parents)))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise output_error(f"{nearest} is not a folder that you can write to.")


def write_json(path: Path, content: Any) -> None:
    path.write_text(
        json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", "utf-8"
    )


def write_csv(path: Path, columns: Mapping[str, Any], *, append: bool = False) -> None:
    names = _as_inert_text(pa.array(list(columns))).to_pylist()
    cells = [c if isinstance(c, pa.ChunkedArray) else pa.array(c) for c in columns.values()]
    cells = [_as_inert_text(c) if pa.types.is_string(c.type) else c for c in cells]
    with path.open("ab" if append else "wb") as file:
        options = pyarrow.csv.WriteOptions(include_header=not append)
        pyarrow.csv.write_csv(pa.table(cells, names=names), file, options)


def write_table(
    out: str | os.PathLike[str] | None, columns: Mapping[str, Any], *, overwrite: bool = True
) -> pa.Table:
    """The columns as a table, which is also written to `out` if that is given."""
    if out is not None:
        with atomic_write(Path(out), overwrite=overwrite) as scratch:
            write_csv(scratch, columns)
    return pa.table(columns)


def _as_inert_text(text: pa.Array) -> pa.Array:
    is_formula = matches(text, FORMULA)
    if not is_formula.any():
        return text
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)


def with_index(table: pa.Table, source: Any) -> Any:
    """A data frame, with the index of the `source` if that is one."""
    frame = table.to_pandas()
    return frame.set_axis(source.index) if hasattr(source, "iloc") else frame
