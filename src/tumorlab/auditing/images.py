"""The audit of a study's images, and their features as further columns of the cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.groups import join_shared
from tumorlab.auditing.image_patients import ask_for_patients, patients_in_paths, patients_of_images
from tumorlab.auditing.lookalikes import group_lookalikes
from tumorlab.auditing.patients import Patients
from tumorlab.auditing.shortcuts import find_shortcuts
from tumorlab.auditing.study import StudyImages
from tumorlab.errors import InputError, Option, counted
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import Case
from tumorlab.io.imaging import Imaging
from tumorlab.io.names import names_person, words_of
from tumorlab.io.table import Table, is_none
from tumorlab.options import DataOptions
from tumorlab.runtime.arrays import Ints

if TYPE_CHECKING:
    from tumorlab.imaging.features import Measured
    from tumorlab.imaging.fingerprints import ImageFingerprints


def with_patients_in_files(
    images: StudyImages, table: Table, by_columns: Patients, y: Ints, options: DataOptions
) -> Patients:
    """What the table's columns say of patients, joined with what the files say."""
    if is_none(options.patient, table):
        if options.patient_pattern:
            raise InputError(
                t"Give {Option('patient_pattern')} or {Option('patient', 'none')}, not both."
            )
        return by_columns
    names = [case.name for case in images.cases]
    pattern, column = options.patient_pattern, by_columns.column
    by_files = patients_of_images(names, images.headers, pattern, in_part=not table.imaging)
    if options.patient is not None and not pattern:
        return by_columns
    if by_files is None and table.imaging:
        raise ask_for_patients(table.source, names, y)
    # Some anonymisers give each file a new patient, and a "case" may be one image.
    is_named = column and names_person(column) and "case" not in words_of(column)
    is_grouped = by_files and by_files.codes.max() + 1 < len(set(names))
    if not (pattern or is_named or is_grouped):
        by_files = patients_in_paths(names, y) or by_files
    if by_files is None:
        return by_columns
    if by_columns.codes.max() + 1 == len(names):
        return by_files
    codes = join_shared(by_columns.codes, by_files.codes)
    joined = by_columns.names.take(pa.array(np.unique(codes, return_index=True)[1][codes]))
    is_changed = codes.max() < by_columns.codes.max()
    findings = by_columns.findings + by_files.findings * bool(is_changed)
    return Patients(by_columns.column, codes, joined, findings)


def with_images(cohort: Cohort, images: StudyImages, fingerprints: ImageFingerprints) -> Cohort:
    """Keep look-alikes in one fold, and note what could be a shortcut."""
    y, cases = cohort.present_classes, images.cases
    groups, findings = group_lookalikes(cases, fingerprints, y, cohort.groups)
    findings += find_shortcuts(images.headers, fingerprints.is_colour, y, cohort.groups)
    cohort = cohort.noting(*findings, *_warnings(cases, fingerprints))
    return replace(cohort, groups=groups, imaging=images.imaging, cases=tuple(cases))


def with_features(cohort: Cohort, imaging: Imaging, measured: Measured) -> Cohort:
    # A grey study's colour features say nothing. The network's picture must stay whole.
    is_pixel = np.array([column.block == "pixels" for column in measured.columns], bool)
    kept = np.flatnonzero(is_pixel | (np.ptp(measured.X, axis=0) > 0))
    return replace(
        cohort,
        predictors=(*cohort.predictors, *(measured.columns[j] for j in kept)),
        features=(*cohort.features, *imaging.columns),
        X=np.hstack([cohort.X, measured.X.take(kept, axis=1)]),
        imaging=imaging,
    )


def _warnings(cases: Sequence[Case], fingerprints: ImageFingerprints) -> Iterator[Finding]:
    warnings = fingerprints.warnings().items()
    for kind, (warning, rows) in zip(("flat_image", "mask_values"), warnings, strict=True):
        if files := tuple(case.name for case in compress(cases, rows)):
            message = f"In {counted(len(files), 'row')}, the image is kept but {warning}."
            yield Finding(kind, (), "reported", message, files)
