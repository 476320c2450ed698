"""Files of the statistics packages SPSS, Stata and SAS."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from tumorlab.errors import format_value
from tumorlab.io.formats.package_dates import as_dates
from tumorlab.io.formats.typed import read_frame
from tumorlab.io.limits import check_shape
from tumorlab.io.table import Table, clean_name

READERS: dict[str, Callable[..., Any]] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}


def read_package_file(path: Path, encoding: str | None) -> Table:
    """Declared missing codes arrive as nulls. SAS keeps its labels in a catalogue alongside."""
    read = READERS[path.suffix.lower()]
    options: dict = {"encoding": encoding} if encoding and read is not pyreadstat.read_por else {}
    catalogues = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    catalogue = next((file for file in catalogues if file.is_file()), None)
    _, about = read(str(path), metadataonly=True, **options)
    check_shape(path.name, about.number_rows or 0, about.number_columns or 0)
    frame, about = read(str(path), disable_datetime_conversion=True, **options)
    labels = about.variable_value_labels
    if catalogue and read is pyreadstat.read_sas7bdat:
        formats = pyreadstat.read_sas7bcat(str(catalogue), **options)[1].value_labels
        # A column's format comes with its width, as in SEX8., and the catalogue's has none.
        labels = {
            name: formats.get(used.rstrip("0123456789."), {})
            for name, used in about.variable_to_label.items()
        }
    for name, shown_as in about.original_variable_types.items():
        if frame[name].dtype.kind not in "fi":
            continue
        dates = as_dates(frame[name].to_numpy(np.float64), shown_as or "", path.suffix.lower())
        if dates is not None:
            frame[name] = dates
        elif about.readstat_variable_types[name] == "float":
            frame[name] = frame[name].astype(np.float32)
    table = read_frame(frame, path.name)
    table.is_typed = False
    for name, codes in labels.items():
        cleaned = {format_value(code).strip(): label.strip() for code, label in codes.items()}
        table.value_labels[clean_name(name)] = cleaned
    table.descriptions = {
        clean_name(name): label for name, label in about.column_names_to_labels.items() if label
    }
    return table
