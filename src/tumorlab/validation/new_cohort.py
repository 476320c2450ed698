"""Reading another cohort's images and patients, in the terms of a frozen model."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tumorlab.auditing.grouping import group_by_keys, group_by_values
from tumorlab.auditing.origins import find_origins
from tumorlab.auditing.patients import find_patients
from tumorlab.auditing.roles import find_roles
from tumorlab.errors import InputError, counted
from tumorlab.io.cohort import Cohort
from tumorlab.io.columns import missing_codes, type_columns
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import imaging_of
from tumorlab.io.imaging import Imaging
from tumorlab.io.outcome import Outcome
from tumorlab.io.table import Table
from tumorlab.model.model import Model
from tumorlab.model.scores import Scores
from tumorlab.options import DataOptions
from tumorlab.resampling.dataset import Dataset

if TYPE_CHECKING:
    from tumorlab.auditing.images import ImageStudy


def images_for(
    model: Model, table: Table, outcome: Outcome, options: DataOptions
) -> tuple[Outcome, ImageStudy | None]:
    """The images of the analysed rows. A model of lesions is judged on outlined lesions alone."""
    imaging = model.imaging and imaging_of(table, options, model.imaging)
    if not imaging or not model.imaging:
        return outcome, None
    from tumorlab.auditing.images import ImageStudy, outlined_alike

    if model.imaging.outline is None:
        imaging = Imaging(imaging.image)
    imaging, outcome = outlined_alike(table, imaging, outcome, options)
    if model.imaging.outline and not imaging.outline:
        raise InputError(
            f"The model scores outlined lesions, and too many rows of {table.source} have no "
            f"{model.imaging.outline}. Complete them, or remove those rows."
        )
    return outcome, ImageStudy.of(table, imaging, np.flatnonzero(outcome.y >= 0), options)


def with_missing_codes(model: Model, table: Table, options: DataOptions) -> Model:
    if not options.missing:
        return model
    codes = missing_codes(table, options)
    predictors = tuple(
        replace(
            kind, missing=(*kind.missing, *codes[None], *codes.get(table.find(kind.name) or "", ()))
        )
        for kind in model.predictors
    )
    return replace(model, predictors=predictors)


def cohort_for(
    model: Model,
    table: Table,
    outcome: Outcome,
    scores: Scores,
    images: ImageStudy | None,
    options: DataOptions,
) -> Cohort:
    rows = np.flatnonzero(outcome.y >= 0)
    X, y = scores.inputs.X[rows], outcome.y[rows]
    unread = {outcome.name, *(images.imaging.columns[1:] if images else ())}
    columns = type_columns(table, [name for name in table.cells if name not in unread], options)
    profiles, roles = find_roles(table, columns)
    # The training data's patient column need not look like one.
    roles |= {name: "identifier" for name in map(table.find, model.identifiers) if name}
    patients = find_patients(table, profiles, roles, outcome.y, options.patient)
    present = np.unique(y, return_inverse=True)[1]
    other_keys = patients.other_keys
    if images:
        patients = images.patients(table, patients, present, options)
    groups, joined = group_by_keys(table, other_keys, patients.codes, rows, present)
    if images:
        fingerprints = images.fingerprints({column.block for column in model.predictors})
        groups, duplicates = images.audit(fingerprints, present, groups)
    else:
        n_levels = np.array([len(kind.levels) for kind in model.predictors], np.int64)
        dataset = Dataset(X, present, groups, int(present.max()) + 1, n_levels)
        groups, duplicates = group_by_values(dataset, model.features, may_stop=False)
    unused = {name: role for name, role in roles.items() if name not in model.features}
    findings = [*table.findings, *outcome.findings, *patients.findings, *joined, *duplicates]
    if n_flagged := sum(bool(scores.inputs.flags[row]) for row in rows):
        message = (
            f"{counted(n_flagged, 'row')} had a value that was missing, unreadable or unlike the "
            "training data. All were scored; predict's flags name each value."
        )
        findings.append(Finding("flagged_rows", (), "reported", message))
    return Cohort(
        source=table.source,
        target=outcome.name,
        classes=model.classes,
        predictors=model.predictors,
        features=tuple(model.features),
        identifiers=tuple(scores.inputs.identifiers),
        patient_column=patients.column,
        X=X,
        y=y,
        rows=rows,
        patients=patients.codes,
        patient_names=patients.names,
        groups=groups,
        findings=tuple(findings),
        n_rows_read=len(table),
        imaging=images.imaging if images else None,
        cases=tuple(images.cases) if images else (),
        origins=find_origins(table, profiles, unused, options.site, rows),
    )
