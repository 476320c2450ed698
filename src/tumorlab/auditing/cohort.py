"""From a table as read to the cohort that may be analysed."""

from collections.abc import Iterator

import numpy as np

from tumorlab.auditing.duplicates import group_duplicates
from tumorlab.auditing.leaks import find_leaks, leave_out
from tumorlab.auditing.notes import few_events_note
from tumorlab.auditing.patients import find_patients
from tumorlab.auditing.roles import REASONS, Profile, find_roles
from tumorlab.errors import InputError, counted, listing
from tumorlab.io.cohort import Cohort
from tumorlab.io.columns import as_predictor, missing_codes, stack_columns, type_columns
from tumorlab.io.findings import Finding
from tumorlab.io.options import DataOptions
from tumorlab.io.outcome import read_outcome
from tumorlab.io.schema import ColumnType, Values
from tumorlab.io.table import Table
from tumorlab.io.text import name_key, spelled
from tumorlab.resampling.sample import Sample
from tumorlab.resampling.splits import groups_by_class


def build_cohort(table: Table, options: DataOptions) -> Cohort:
    outcome = read_outcome(table, options, missing_codes(table, options))
    rows = np.flatnonzero(outcome.y >= 0)
    y = outcome.y[rows]
    dropped, kept = _chosen_columns(table, options, outcome.name)
    columns = type_columns(table, [name for name in table.cells if name != outcome.name], options)
    profiles = {name: Profile(table, column) for name, column in columns.items()}
    roles = find_roles(table, profiles)
    # A dropped column still says who the patient is.
    patients = find_patients(table, profiles, roles, outcome.y, options.patient)
    if patients.column:
        roles[patients.column] = roles.get(patients.column, "identifier")
    findings = [*table.findings, *outcome.findings, *patients.findings]
    for name in columns:
        if name in roles and name not in dropped:
            findings += leave_out(roles[name], [name], REASONS[roles[name]], kept)
    candidates = [n for n in columns if n not in dropped and (n in kept or n not in roles)]
    candidates.sort(key=lambda name: (name_key(name), name))
    typed = [as_predictor(table, columns[name], rows) for name in candidates]
    findings += _cell_findings(table, typed)
    X = stack_columns([values.numbers for _, values in typed], rows)
    is_used = ~np.isnan(np.fmax.reduce(X))
    if empty := tuple(candidates[j] for j in np.flatnonzero(~is_used)):
        message = f"There are no values in {listing(empty)}, so nothing is taken from there."
        findings.append(Finding("empty", empty, "dropped", message))
    predictors = [kind for kind, _ in typed]
    n_levels = np.array([len(kind.levels) for kind in predictors], np.int64)
    sample = Sample(X, y, patients.codes, len(outcome.classes), n_levels)
    if is_used.any():
        sample, predictors = _only(sample, predictors, is_used)
        is_used, leaks = find_leaks(sample, predictors, outcome.name, kept)
        findings += leaks
    sample, predictors = _only(sample, predictors, is_used)
    groups = patients.codes
    if predictors:
        groups, duplicates = group_duplicates(sample.X, y, patients.codes)
        findings += duplicates
    by_class = groups_by_class(y, patients.codes)
    findings += few_events_note(
        by_class.min(), spelled(outcome.classes[by_class.argmin()]), len(predictors)
    )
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
        X=sample.X,
        y=y,
        rows=rows,
        patients=patients.codes,
        patient_names=patients.names,
        groups=groups,
        findings=tuple(findings),
        n_rows_read=len(table),
    )


def _chosen_columns(table: Table, options: DataOptions, target: str) -> tuple[set[str], set[str]]:
    dropped = {table.require(name, "--drop") for name in options.drop}
    kept = {table.require(name, "--keep") for name in options.keep}
    if dropped & kept:
        raise InputError(f"{listing(sorted(dropped & kept))}: choose either --drop or --keep.")
    if target in dropped | kept:
        raise InputError(f"{target!r} is the outcome, so --drop and --keep cannot name it.")
    return dropped, kept


def _only(
    sample: Sample, predictors: list[ColumnType], is_used: np.ndarray
) -> tuple[Sample, list[ColumnType]]:
    used = np.flatnonzero(is_used)
    return sample.columns(used), [predictors[j] for j in used]


def _cell_findings(table: Table, typed: list[tuple[ColumnType, Values]]) -> Iterator[Finding]:
    for kind, values in typed:
        if len(values.unread):
            message = (
                f"{kind.name!r} holds {kind.kind}s, but {counted(len(values.unread), 'cell')} "
                f"({table.name_rows(values.unread)}) could not be read as a finite one, and "
                "count as missing. Correct them, or use --categorical if they are categories."
            )
            yield Finding("damaged_cells", (kind.name,), "set_missing", message)
    if limited := tuple(kind.name for kind, values in typed if values.n_limits):
        message = (
            f"Laboratory limits, written with < or >, are read as the limit itself in "
            f"{listing(limited)}. Edit the cells to use another value."
        )
        yield Finding("laboratory_limits", limited, "reported", message)
