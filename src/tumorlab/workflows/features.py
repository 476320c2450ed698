"""Image features as a table."""

import logging
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tumorlab.auditing.image_patients import patients_of_images
from tumorlab.errors import InputError, Option, listing
from tumorlab.imaging.encoder_files import choose_encoder
from tumorlab.imaging.measure import FeatureConfig, measure_cases, read_headers
from tumorlab.io.images.cases import cases_of, imaging_of
from tumorlab.io.images.folder import FILE, warn_of_files_set_aside
from tumorlab.io.output import check_output_file, with_index, write_table
from tumorlab.io.read import read_table_or_images
from tumorlab.options import FeatureOptions
from tumorlab.options.declaration import takes
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores

if TYPE_CHECKING:
    import pandas as pd

HAND_MADE = ("texture", "intensity", "shape")


@takes(FeatureOptions)
def features(data: Any, options: FeatureOptions) -> "pd.DataFrame":
    """Measure each image's texture, intensity and shape.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A folder of images, or a table that names them.

    Returns
    -------
    pandas.DataFrame
        A row for each image.
    """
    return with_index(feature_table(data, options), data)


def feature_table(data: Any, options: FeatureOptions) -> pa.Table:
    if out := options.out_path:
        check_output_file(out, [data], overwrite=options.overwrite)
    table = read_table_or_images(data, options, [options.image] if options.image else [])
    imaging = imaging_of(table, options)
    if imaging is None:
        raise InputError(
            t"Name the column of {table.source} that holds the images with {Option('image')}."
        )
    warn_of_files_set_aside(table)
    cases = cases_of(table, imaging, np.arange(len(table)), options)
    names = [case.name for case in cases]
    patients = patients_of_images(names, read_headers(cases), options.patient_pattern)
    encoder = choose_encoder(options.encoder, by_default=False)
    config = FeatureConfig(HAND_MADE + ("encoder",) * bool(encoder), imaging.outline, encoder)
    with using_cores(options.jobs), using_scheduler(options.scheduler):
        measured = measure_cases(cases, config, options.progress)
    for warning, rows in measured.fingerprints.warnings().items():
        _warn(warning, list(compress(names, rows)))
    if imaging.outline:
        bare = [case.name for case in cases if not case.is_outlined]
        _warn(f"has no {imaging.outline}, and is measured whole", bare)
    columns = {FILE: table.cells[imaging.image]}
    columns |= {"patient": patients.names} if patients else {}
    own = {n: cells for n, cells in table.cells.items() if n not in imaging.columns}
    columns |= {"file (in the table)" if n == FILE else n: cells for n, cells in own.items()}
    columns |= zip((column.name for column in measured.columns), measured.X.T, strict=True)
    return write_table(out, columns, overwrite=options.overwrite)


def _warn(warning: str, names: list[str]) -> None:
    if names:
        logging.getLogger("tumorlab").warning("Warning: %s: the image %s.", listing(names), warning)
