"""From a file, a frame or a folder to a study that can be audited."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.study import StudyData, StudyImages
from tumorlab.errors import InputError, Option, Text, counted, listing
from tumorlab.io.columns import type_columns
from tumorlab.io.files import read_files
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import Case, cases_of
from tumorlab.io.imaging import Imaging
from tumorlab.io.joining import unmatched
from tumorlab.io.outcome import CLASS_REMEDY
from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.outcomes import Targets

# Up to this share of rows may lack an outline, and be left out.
MAX_UNOUTLINED = 0.2


def read_cases(data: Any, options: DataOptions) -> Table:
    """A table with a row for each case, which holds its outcome."""
    # Only lesions have regions, so those are used when nothing else is analysed.
    by_lesion = {str(label).casefold() for label in options.classes} == {"benign", "malignant"}
    wanted = [name for name in (options.target, options.image) if name]
    table = read_files(data, options, wanted, by_lesion=by_lesion)
    if table.imaging and not table.target:
        raise InputError(
            t"Nothing gives the classes of the images in {table.source}. {CLASS_REMEDY}", "outcome"
        )
    if not (options.target or table.target):
        raise InputError(
            t"Name the column that holds the outcome with "
            t"{Option('target', choices=tuple(table.cells))}."
        )
    return table


def without_keys(table: Table, options: DataOptions) -> DataOptions:
    """What joins files is no predictor, and rows that share an outcome by it are one patient's."""
    keys = _keys(table, options)
    if kept := sorted(table.select(options.keep, "keep").intersection(keys)):
        raise InputError(
            t"{listing(kept)} names the rows of {table.source}, so {Option('keep')} cannot make it "
            t"a predictor.",
            columns=kept,
        )
    return replace(options, drop=(*options.drop, *keys), patient=options.patient or table.patient)


def key_findings(table: Table, options: DataOptions) -> list[Finding]:
    return [
        Finding("identifier", (name,), "dropped", f"{name!r} names the rows, and is no predictor.")
        for name in _keys(table, options)
    ]


def _keys(table: Table, options: DataOptions) -> list[str]:
    return [name for name in table.keys if name != table.find(options.target or "")]


def with_keys(table: Table, cohort: Cohort) -> Cohort:
    """Its rows are named by the keys, and those that a join left out count as read."""
    n_unmatched = sum(f.n_rows or 0 for f in table.findings if f.kind == "unmatched_rows")
    for file, (is_lacking, _) in table.unmatched.items():
        if is_lacking[cohort.rows].any():
            cohort = cohort.noting(unmatched(table, file, is_lacking[cohort.rows], "reported"))
    named = tuple(dict.fromkeys([*cohort.identifiers, *table.keys]))
    return replace(cohort, identifiers=named, n_rows_read=cohort.n_rows_read + n_unmatched)


def read_study(
    table: Table,
    targets: Targets,
    imaging: Imaging | None,
    options: DataOptions,
    genes: Collection[str] = (),
) -> StudyData:
    """An assay's `genes` are read apart, and are not typed."""
    # A file's name may start with its patient's, so that column is typed.
    unread, images = {*targets.outcome.columns, *(imaging.columns[1:] if imaging else ())}, None
    unread.update(genes)
    if imaging:
        from tumorlab.imaging.measure import read_headers

        cases = cases_of(table, imaging, targets.rows, options)
        imaging, cases, targets = _outlined_alike(imaging, cases, targets)
        images = StudyImages(imaging, cases, read_headers(cases))
    elif options.encoder or options.patient_pattern:
        given = Option("encoder" if options.encoder else "patient_pattern")
        raise InputError(t"{given} is for images, and there are none: see {Option('image')}.")
    columns = type_columns(table, [name for name in table.cells if name not in unread], options)
    return StudyData(table, targets, columns, images)


def _outlined_alike(
    imaging: Imaging, cases: list[Case], targets: Targets
) -> tuple[Imaging, list[Case], Targets]:
    """Every analysed row has an outline, or none has: having one often gives the class away."""
    rows, is_outlined = targets.rows, np.array([case.is_outlined for case in cases])
    if imaging.outline is None or is_outlined.all():
        return imaging, cases, targets
    bare, names = rows[~is_outlined], tuple(case.name for case in compress(cases, ~is_outlined))
    sizes = np.bincount(targets.y[rows])
    lost = np.bincount(targets.y[bare], minlength=len(sizes))
    y, columns = targets.y.copy(), tuple(imaging.columns[1:])
    lack = f"There is no {imaging.outline} in {counted(len(bare), 'row')}"
    message: Text
    if len(bare) <= MAX_UNOUTLINED * len(rows) and (lost <= sizes / 2).all():
        y[bare], cases = -1, list(compress(cases, is_outlined))
        message = f"{lack}, which were left out: a whole picture among lesions would stand out."
        finding = Finding("missing_outline", columns, "excluded", message, names)
    else:
        imaging, cases = Imaging(imaging.image), [replace(c, masks=(), region=()) for c in cases]
        message = (
            t"{lack}, and having one could give the class away, so every picture is taken whole. "
            t"To use the outlines, complete them, or choose the classes that have them with "
            t"{Option('classes')}."
        )
        finding = Finding("missing_outline", columns, "dropped", message, names)
    return imaging, cases, replace(targets, y=y, findings=(*targets.findings, finding))
