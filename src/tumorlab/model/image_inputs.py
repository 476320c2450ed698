"""Measuring new patients' images as a model's own were measured."""

from collections.abc import Sequence

import numpy as np

from tumorlab.errors import InputError, Option, Text, listing
from tumorlab.imaging.encoder_files import encoder_of
from tumorlab.imaging.measure import FeatureConfig, measure_cases, read_headers
from tumorlab.io.images.cases import cases_of, imaging_of
from tumorlab.io.imaging import Imaging
from tumorlab.io.schema import ColumnType
from tumorlab.io.table import Table
from tumorlab.options import FileOptions, Progress
from tumorlab.runtime.arrays import Floats, Ints


def feature_config(
    predictors: Sequence[ColumnType], imaging: Imaging, encoder: str | None
) -> FeatureConfig:
    blocks = tuple(dict.fromkeys(predictor.block for predictor in predictors if predictor.block))
    files = encoder_of(imaging, encoder) if "encoder" in blocks else None
    return FeatureConfig(blocks, imaging.outline, files)


def positions_in(columns: Sequence[ColumnType], predictors: Sequence[ColumnType]) -> Ints:
    """Where each of a model's measured predictors is among the columns of its recipe."""
    place = {column.name: j for j, column in enumerate(columns)}
    wanted = [predictor.name for predictor in predictors if predictor.block]
    if unknown := [name for name in wanted if name not in place]:
        raise InputError(
            f"This tumorlab cannot measure {listing(unknown, 3)}. Upgrade it.", "model"
        )
    return np.array([place[name] for name in wanted], np.int64)


def read_image_inputs(
    table: Table,
    predictors: Sequence[ColumnType],
    trained: Imaging,
    options: FileOptions,
    progress: Progress,
) -> tuple[str, Floats, list[tuple[int, str]]]:
    """The column that names the files, their features, and rows with what to say of each."""
    imaging = imaging_of(table, options, trained) or trained
    if imaging.outline != trained.outline:
        raise InputError(_other_outline(table, trained))
    cases = cases_of(table, imaging, np.arange(len(table)), options)
    read_headers(cases)
    measured = measure_cases(cases, feature_config(predictors, trained, options.encoder), progress)
    X = measured.X.take(positions_in(measured.columns, predictors), axis=1)
    flags = [
        (int(row), f"{imaging.image}: {warning}")
        for warning, rows in measured.fingerprints.warnings().items()
        for row in np.flatnonzero(rows)
    ]
    for row, case in enumerate(cases):
        if trained.outline and not case.is_outlined:
            X[row] = np.nan
            flags.append((row, f"{trained.outline}: missing, so the image was not used"))
    return imaging.image, X, flags


def _other_outline(table: Table, trained: Imaging) -> Text:
    if trained.outline is None:
        return (
            t"This model was trained on whole pictures, so it takes no {Option('mask')} or "
            t"{Option('region')}."
        )
    how = Option("mask", "FILE") if trained.mask else Option("region", "X,Y,RADIUS")
    return (
        t"This model scores lesions, each outlined by a {trained.outline}, and {table.source} "
        t"gives none. Give a table with the columns {listing(trained.columns)}, or one image "
        t"with {how}."
    )
