"""From a table as read to the cohort that may be analysed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from tumorlab.auditing.bookkeeping import with_bookkeeping
from tumorlab.auditing.cohort import Batches, Cohort
from tumorlab.auditing.genes import with_genes
from tumorlab.auditing.grouping import group_by_expression, group_by_keys, group_by_values
from tumorlab.auditing.groups import join_linked
from tumorlab.auditing.images import with_patients_in_files
from tumorlab.auditing.leaks import by_role, find_leaks
from tumorlab.auditing.matrix import MIN_GENES, are_genes, most_variable
from tumorlab.auditing.origins import find_origins, stand_ins, without_doubtful_sites
from tumorlab.auditing.patients import find_patients
from tumorlab.auditing.profile import Profile
from tumorlab.auditing.rare import without_rarities
from tumorlab.auditing.roles import NAMING_ROLES, find_roles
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
from tumorlab.runtime.arrays import Floats, Mask, spread_evenly

MIN_COLUMNS_OF_A_COPY = 5
N_GENES_PROFILED, N_GENES_COMPARED = 200, 4000


def audit_study(study: StudyData, options: DataOptions) -> Cohort:
    """Choose the table's predictors. The features of any images are still to come."""
    table, columns, images = study.table, study.sheet, study.images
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
    roles = stand_ins({name: profiles[name] for name in columns}, origins, rows) | roles
    # A dropped column still says who the patient is.
    cohort, keys = _grouped(study, profiles, roles, origins, options)
    roles = dict.fromkeys(keys, "identifier") | roles
    findings = list(
        by_role({n: roles[n] for n in columns if n in roles and n not in dropped}, kept)
    )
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
    naming = [n for n in columns if n == cohort.patient_column or roles.get(n) in NAMING_ROLES]
    cohort = replace(cohort.noting(*findings), identifiers=tuple(naming))
    genes = [c for n, c in study.columns.items() if n not in columns and n not in dropped]
    may_stop = options.patient is None
    # Beside images or genes, a few columns that match are no sign of a copy.
    if len(cohort.predictors) >= (MIN_COLUMNS_OF_A_COPY if images or genes else 1):
        cohort = _with_relatives(cohort, cohort.dataset, may_stop=may_stop)
    if genes:
        cohort = cohort.noting(*cell_findings(table, [(c.type, c.values) for c in genes]))
        # Now, as pooling a category later would copy the genes too.
        cohort = with_genes(without_rarities(cohort), genes, kept)
    if are_genes(cohort).sum() >= MIN_GENES:
        cohort = _with_replicates(cohort, may_stop=may_stop)
    elif genes and cohort.predictors:
        cohort = _with_relatives(cohort, cohort.dataset, may_stop=may_stop)
    used = {kind.name for kind in cohort.predictors}
    return replace(cohort, features=tuple(name for name in table.cells if name in used))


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
    if are_genes(cohort).sum() >= MIN_GENES:
        return _with_replicates(cohort, may_stop=False)
    y = cohort.present_classes
    return _with_relatives(
        cohort, replace(cohort.dataset, y=y, n_classes=int(y.max()) + 1), may_stop=False
    )


def _roles(study: StudyData) -> tuple[dict[str, Profile], dict[str, str]]:
    """Genes have no role. Some are profiled, as they show which rows are one patient's."""
    profiles, roles = find_roles(study.table, study.sheet)
    if study.genes:
        roles = with_bookkeeping(profiles, roles, study.targets.rows)
    genes = sorted(study.columns.keys() - study.sheet.keys())
    for j in spread_evenly(len(genes), N_GENES_PROFILED):
        profiles[genes[j]] = Profile(study.table, study.columns[genes[j]])
    later = study.targets.outcome.known_later(study.sheet, study.targets)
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
    unnamed = np.array(patients.unnamed, np.int64)
    keys, y = patients.other_keys, np.unique(targets.y[rows], return_inverse=True)[1]
    if study.images:
        patients = with_patients_in_files(study.images, table, patients, y, options)
    targets.outcome.check_rows(study.sheet, targets, patients.codes, table.source)
    groups = (
        join_linked(patients.codes, unnamed[1:], unnamed[:-1]) if len(unnamed) else patients.codes
    )
    groups, joined = group_by_keys(table, keys, groups, rows, y)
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
        genes=study.genes,
    )
    return cohort, [name for name in (patients.column, *(key.column for key in keys)) if name]


def _with_relatives(cohort: Cohort, dataset: Dataset, *, may_stop: bool) -> Cohort:
    names = [kind.name for kind in cohort.predictors]
    groups, findings = group_by_values(dataset, names, may_stop=may_stop)
    return replace(cohort.noting(*findings), groups=groups)


def _with_replicates(cohort: Cohort, *, may_stop: bool) -> Cohort:
    columns = most_variable(cohort.X, np.flatnonzero(are_genes(cohort)), N_GENES_COMPARED)
    dataset = Dataset.of(cohort.X[:, columns], cohort.present_classes, cohort.groups)
    groups, findings = group_by_expression(dataset, may_stop=may_stop)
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
