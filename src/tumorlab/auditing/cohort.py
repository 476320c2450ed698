"""From a table as read to the cohort that may be analysed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tumorlab.auditing.batches import with_batches
from tumorlab.auditing.grouping import group_by_keys, group_by_values
from tumorlab.auditing.leaks import find_leaks, leave_out
from tumorlab.auditing.notes import few_events_note
from tumorlab.auditing.origins import find_origins, stand_ins, without_doubtful_sites
from tumorlab.auditing.patients import find_patients
from tumorlab.auditing.roles import REASONS, find_roles
from tumorlab.auditing.synthetic import without_made_up_rows
from tumorlab.errors import InputError, Option, format_value, listing
from tumorlab.io.cell_findings import cell_findings
from tumorlab.io.cohort import Cohort
from tumorlab.io.columns import as_predictor, missing_codes, stack_columns, type_columns
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import imaging_of
from tumorlab.io.outcome import Outcome, read_outcome
from tumorlab.io.schema import ColumnType
from tumorlab.io.table import Table
from tumorlab.io.text import name_key
from tumorlab.options import DataOptions, Progress, silent
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import groups_by_class

if TYPE_CHECKING:
    from tumorlab.auditing.images import ImageStudy

MIN_COLUMNS_OF_A_COPY = 5


def build_cohort(
    table: Table,
    options: DataOptions,
    blocks: Sequence[str] = (),
    progress: Progress = silent,
    site: str | None = None,
) -> Cohort:
    """Where the rows have images, the named `blocks` of features are measured.

    `site` is the column that the user says names the site, or "none".
    """
    options = replace(options, target=options.target or table.target)
    outcome = read_outcome(table, options, missing_codes(table, options))
    imaging = imaging_of(table, options)
    if imaging is None:
        if options.encoder or options.patient_pattern:
            raise InputError(
                t"{Option('encoder')} and {Option('patient_pattern')} are for images: see "
                t"{Option('image')}."
            )
        cohort = _audit_columns(table, outcome, options, site)
    else:
        from tumorlab.auditing.images import ImageStudy, outlined_alike, with_images

        used, outcome = outlined_alike(table, imaging, outcome, options)
        study = ImageStudy.of(table, used, np.flatnonzero(outcome.y >= 0), options)
        cohort = _audit_columns(table, outcome, options, site, study, imaging.columns)
        cohort = with_images(cohort, study, blocks, options, progress)
    by_class = groups_by_class(cohort.y, cohort.groups)
    rarest = format_value(cohort.classes[by_class.argmin()])
    n_columns = sum(not predictor.block for predictor in cohort.predictors)
    notes = few_events_note(int(by_class.min()), rarest, n_columns)
    return with_batches(replace(cohort, findings=(*cohort.findings, *notes)))


def _audit_columns(
    table: Table,
    outcome: Outcome,
    options: DataOptions,
    site: str | None,
    images: ImageStudy | None = None,
    image_columns: Sequence[str] = (),
) -> Cohort:
    dropped, kept = chosen_columns(table, options, outcome.name)
    dropped |= set(image_columns)
    # A file's name may start with its patient's, so that column is looked at.
    unread = {outcome.name, *image_columns[1:]}
    columns = type_columns(table, [name for name in table.cells if name not in unread], options)
    profiles, roles = find_roles(table, columns)
    if not images:
        outcome = without_made_up_rows(outcome, [p for n, p in profiles.items() if n not in roles])
    rows = np.flatnonzero(outcome.y >= 0)
    y = outcome.y[rows]
    roles = without_doubtful_sites(profiles, roles, rows, y)
    # A dropped site counts all the same, and a kept one is a predictor.
    left_out = {name: role for name, role in roles.items() if name not in kept}
    origins = find_origins(table, profiles, left_out, site, rows)
    roles = stand_ins(profiles, origins, rows) | roles
    # A dropped column still says who the patient is.
    patients = find_patients(table, profiles, roles, outcome.y, options.patient)
    other_keys = patients.other_keys
    if images:
        patients = images.patients(table, patients, y, options)
    groups, joined = group_by_keys(table, other_keys, patients.codes, rows, y)
    roles = {key.column: "identifier" for key in other_keys} | roles
    if patients.column:
        roles[patients.column] = roles.get(patients.column, "identifier")
    findings = [*table.findings, *outcome.findings, *patients.findings, *joined]
    for name in columns:
        if name in roles and name not in dropped:
            findings += leave_out(roles[name], [name], REASONS[roles[name]], kept)
    candidates = [n for n in columns if n not in dropped and (n in kept or n not in roles)]
    candidates.sort(key=lambda name: (name_key(name), name))
    typed = [as_predictor(table, columns[name], rows) for name in candidates]
    findings += cell_findings(table, typed)
    X = stack_columns([values.numbers for _, values in typed], rows)
    is_used = ~np.isnan(np.fmax.reduce(X))
    if empty := tuple(candidates[j] for j in np.flatnonzero(~is_used)):
        message = f"There are no values in {listing(empty)}, so nothing is taken from there."
        findings.append(Finding("empty", empty, "dropped", message))
    predictors = [kind for kind, _ in typed]
    n_levels = np.array([len(kind.levels) for kind in predictors], np.int64)
    dataset = Dataset(X, y, groups, len(outcome.classes), n_levels)
    if is_used.any():
        dataset, predictors = _only(dataset, predictors, is_used)
        is_used, leaks = find_leaks(dataset, predictors, outcome.name, kept)
        findings += leaks
    dataset, predictors = _only(dataset, predictors, is_used)
    # Beside images, a few columns that match are no sign of a copy.
    if len(predictors) >= (MIN_COLUMNS_OF_A_COPY if images else 1):
        names = [kind.name for kind in predictors]
        groups, joined = group_by_values(dataset, names, may_stop=options.patient is None)
        findings += joined
    used = {kind.name for kind in predictors}
    return Cohort(
        source=table.source,
        target=outcome.name,
        classes=outcome.classes,
        predictors=tuple(predictors),
        features=tuple(name for name in table.cells if name in used),
        identifiers=tuple(
            name
            for name in columns
            if name == patients.column or roles.get(name) in ("identifier", "row_counter")
        ),
        patient_column=patients.column,
        X=dataset.X,
        y=y,
        rows=rows,
        patients=patients.codes,
        patient_names=patients.names,
        groups=groups,
        findings=tuple(findings),
        n_rows_read=len(table),
        origins=origins,
    )


def chosen_columns(
    table: Table, options: DataOptions, target: str | None
) -> tuple[set[str], set[str]]:
    dropped = {table.require(name, "drop") for name in options.drop}
    kept = {table.require(name, "keep") for name in options.keep}
    if dropped & kept:
        raise InputError(
            t"{listing(sorted(dropped & kept))}: choose either {Option('drop')} or "
            t"{Option('keep')}."
        )
    if target in dropped | kept:
        raise InputError(
            t"{target!r} is the outcome, so {Option('drop')} and {Option('keep')} cannot name it."
        )
    return dropped, kept


def _only(
    dataset: Dataset, predictors: list[ColumnType], is_used: np.ndarray
) -> tuple[Dataset, list[ColumnType]]:
    used = np.flatnonzero(is_used)
    return dataset.columns(used), [predictors[j] for j in used]
