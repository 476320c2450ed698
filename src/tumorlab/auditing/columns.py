"""From a table as read to the cohort that may be analysed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from tumorlab.auditing.cohort import Batches, Cohort
from tumorlab.auditing.grouping import group_by_keys, group_by_values
from tumorlab.auditing.images import with_patients_in_files
from tumorlab.auditing.leaks import find_leaks, leave_out
from tumorlab.auditing.origins import find_origins, stand_ins, without_doubtful_sites
from tumorlab.auditing.patients import find_patients
from tumorlab.auditing.profile import Profile
from tumorlab.auditing.roles import NAMING_ROLES, REASONS, find_roles
from tumorlab.auditing.study import StudyData
from tumorlab.auditing.synthetic import without_made_up_rows
from tumorlab.errors import InputError, Option, listing
from tumorlab.io.cell_findings import cell_findings
from tumorlab.io.columns import as_predictor, stack_columns
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType
from tumorlab.io.table import Table
from tumorlab.io.text import name_key
from tumorlab.options import DataOptions
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Mask

MIN_COLUMNS_OF_A_COPY = 5


def audit_study(study: StudyData, options: DataOptions) -> Cohort:
    """Choose the table's predictors. The features of any images are still to come."""
    table, columns, images = study.table, study.columns, study.images
    dropped, kept = chosen_columns(table, options, study.targets.outcome.columns)
    dropped |= {images.imaging.image} if images else set()
    profiles, roles = _roles(study)
    if not images:
        measured = [profile for name, profile in profiles.items() if name not in roles]
        study = replace(study, targets=without_made_up_rows(study.targets, measured))
    rows = study.targets.rows
    roles = without_doubtful_sites(profiles, roles, rows, study.targets.y[rows])
    # A dropped site counts all the same, and a kept one is a predictor.
    left_out = {name: role for name, role in roles.items() if name not in kept}
    origins = find_origins(table, profiles, left_out, options.site, rows)
    roles = stand_ins(profiles, origins, rows) | roles
    # A dropped column still says who the patient is.
    cohort, keys = _grouped(study, profiles, roles, origins, options)
    roles = dict.fromkeys(keys, "identifier") | roles
    findings = []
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
    cohort = _only(replace(cohort, predictors=tuple(kind for kind, _ in typed), X=X), is_used)
    if cohort.predictors:
        is_used, leaks = find_leaks(cohort.dataset, cohort.predictors, cohort.outcome, kept)
        cohort, findings = _only(cohort, is_used), findings + leaks
    used = {kind.name for kind in cohort.predictors}
    naming = [n for n in columns if n == cohort.patient_column or roles.get(n) in NAMING_ROLES]
    features = tuple(name for name in table.cells if name in used)
    cohort = replace(cohort.noting(*findings), features=features, identifiers=tuple(naming))
    # Beside images, a few columns that match are no sign of a copy.
    if len(used) < (MIN_COLUMNS_OF_A_COPY if images else 1):
        return cohort
    return _with_relatives(cohort, cohort.dataset, may_stop=options.patient is None)


def audit_new_study(
    study: StudyData,
    predictors: Sequence[ColumnType],
    X: Floats,
    identifiers: Sequence[str],
    options: DataOptions,
) -> Cohort:
    """The cohort of a frozen model, which has read its own `predictors` from every row as `X`."""
    table, rows, used = study.table, study.targets.rows, {kind.name for kind in predictors}
    profiles, roles = _roles(study)
    # The training data's patient column need not look like one.
    roles |= {name: "identifier" for name in map(table.find, identifiers) if name}
    unused = {name: role for name, role in roles.items() if name not in used}
    origins = find_origins(table, profiles, unused, options.site, rows)
    cohort = _grouped(study, profiles, roles, origins, options)[0]
    cohort = replace(cohort, predictors=tuple(predictors), X=X[rows])
    if study.images or not predictors:
        return cohort
    y = cohort.present_classes
    return _with_relatives(
        cohort, replace(cohort.dataset, y=y, n_classes=int(y.max()) + 1), may_stop=False
    )


def _roles(study: StudyData) -> tuple[dict[str, Profile], dict[str, str]]:
    profiles, roles = find_roles(study.table, study.columns)
    later = study.targets.outcome.known_later(study.columns, study.targets)
    return profiles, dict.fromkeys(later, "follow_up") | roles


def _grouped(
    study: StudyData,
    profiles: dict[str, Profile],
    roles: dict[str, str],
    origins: tuple[Batches, ...],
    options: DataOptions,
) -> tuple[Cohort, list[str]]:
    """The analysed rows by patient, with no predictor yet, and the columns that name them."""
    table, targets, rows = study.table, study.targets, study.targets.rows
    patients = find_patients(table, profiles, roles, targets.y, options.patient)
    keys, y = patients.other_keys, np.unique(targets.y[rows], return_inverse=True)[1]
    if study.images:
        patients = with_patients_in_files(study.images, table, patients, y, options)
    targets.outcome.check_rows(study.columns, targets, patients.codes, table.source)
    groups, joined = group_by_keys(table, keys, patients.codes, rows, y)
    cohort = Cohort(
        source=table.source,
        outcome=targets.outcome,
        patient_column=patients.column,
        X=np.empty((len(rows), 0)),
        y=targets.y[rows],
        y_extra=None if targets.y_extra is None else targets.y_extra[rows],
        rows=rows,
        patients=patients.codes,
        patient_names=patients.names,
        groups=groups,
        findings=(*table.findings, *targets.findings, *patients.findings, *joined),
        n_rows_read=len(table),
        origins=origins,
    )
    return cohort, [name for name in (patients.column, *(key.column for key in keys)) if name]


def _with_relatives(cohort: Cohort, dataset: Dataset, *, may_stop: bool) -> Cohort:
    names = [kind.name for kind in cohort.predictors]
    groups, findings = group_by_values(dataset, names, may_stop=may_stop)
    return replace(cohort.noting(*findings), groups=groups)


def chosen_columns(
    table: Table, options: DataOptions, outcome: Sequence[str]
) -> tuple[set[str], set[str]]:
    dropped, kept = table.select(options.drop, "drop"), table.select(options.keep, "keep")
    drop, keep = Option("drop"), Option("keep")
    if both := sorted(dropped & kept):
        raise InputError(t"{listing(both)}: choose either {drop} or {keep}.", columns=both)
    if own := [name for name in outcome if name in dropped | kept]:
        message = t"{listing(own)} is the outcome, so {drop} and {keep} cannot name it."
        raise InputError(message, columns=own)
    if options.predictors:
        dropped |= table.cells.keys() - table.select(options.predictors, "predictors") - kept
    return dropped, kept


def _only(cohort: Cohort, is_used: Mask) -> Cohort:
    used = list(compress(cohort.predictors, is_used))
    return cohort if is_used.all() else cohort.with_predictors(used)
