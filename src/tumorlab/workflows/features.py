"""Image features as a table."""

import logging
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tumorlab.auditing.image_patients import patients_of_images
from tumorlab.errors import InputError, listing
from tumorlab.imaging.blocks import HAND_MADE
from tumorlab.imaging.encoder_files import choose_encoder
from tumorlab.imaging.measure import FeatureConfig, measure_cases, read_headers
from tumorlab.io.images.cases import cases_of, imaging_of
from tumorlab.io.images.folder import FILE, warn_of_files_set_aside
from tumorlab.io.options import DataOptions
from tumorlab.io.output import check_output_file, write_table
from tumorlab.io.read import read_table_or_images
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.runtime.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd


def features(data: Any, **options: Any) -> "pd.DataFrame":
    """Measure a folder of images, or those that a table names: one row for each.

    The keywords are the options of `tumorlab features`. Nothing is written without `out`.
    """
    return feature_table(data, **options).to_pandas()


def feature_table(
    data: Any,
    *,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> pa.Table:
    chosen = DataOptions(**options)
    if out is not None:
        check_output_file(Path(out), [data], overwrite=overwrite)
    table = read_table_or_images(data, chosen, [chosen.image] if chosen.image else [])
    imaging = imaging_of(table, chosen)
    if imaging is None:
        raise InputError(f"Name the column of {table.source} that holds the images with --image.")
    warn_of_files_set_aside(table)
    cases = cases_of(table, imaging, np.arange(len(table)), chosen)
    patients = patients_of_images(
        [c.name for c in cases], read_headers(cases), chosen.patient_pattern
    )
    encoder = choose_encoder(chosen.encoder, by_default=False)
    config = FeatureConfig(HAND_MADE + ("encoder",) * bool(encoder), imaging.outline, encoder)
    with using_cores(jobs), using_scheduler(scheduler):
        measured = measure_cases(cases, config, progress)
    for warning, rows in measured.fingerprints.warnings().items():
        _warn(warning, [case.name for case, is_so in zip(cases, rows, strict=True) if is_so])
    if imaging.outline:
        bare = [case.name for case in cases if not case.is_outlined]
        _warn(f"has no {imaging.outline}, and is measured whole", bare)
    columns = {FILE: table.cells[imaging.image]}
    columns |= {"patient": patients.names} if patients else {}
    own = {n: cells for n, cells in table.cells.items() if n not in imaging.columns}
    columns |= {"file (in the table)" if n == FILE else n: cells for n, cells in own.items()}
    columns |= {
        column.name: values for column, values in zip(measured.columns, measured.X.T, strict=True)
    }
    return write_table(out, columns, overwrite=overwrite)


def _warn(warning: str, names: list[str]) -> None:
    if names:
        logging.getLogger("tumorlab").warning("Warning: %s: the image %s.", listing(names), warning)
