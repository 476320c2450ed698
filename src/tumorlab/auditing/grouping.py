"""The rows that belong together beyond what the patient column says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tumorlab.auditing.baselines import find_baseline_columns, find_steady_columns
from tumorlab.auditing.duplicates import group_duplicates
from tumorlab.auditing.groups import join_shared, key_of, leaves_enough
from tumorlab.auditing.keys import Key
from tumorlab.auditing.relatives import find_relatives
from tumorlab.auditing.replicates import are_patients, join_replicates
from tumorlab.auditing.runs import join_runs
from tumorlab.errors import Option, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.table import Table
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Ints

UNRESOLVED = (
    "Many rows are far more like a few others than strangers would be, as one patient's visits or "
    "noisy copies are, and their values cannot tell which belong together. The estimate "
)


def group_by_keys(
    table: Table, keys: Sequence[Key], groups: Ints, rows: Ints, y: Ints
) -> tuple[Ints, list[Finding]]:
    findings = []
    for key in keys:
        joined = join_shared(groups, key.read(table).codes[rows])
        if joined.max() < groups.max() and (not key.is_date or leaves_enough(joined, groups, y)):
            message = (
                f"{key.title} repeats as a patient's would, and joins the rows into "
                f"{counted(joined.max() + 1, 'set')}. Each stays in one fold."
            )
            findings.append(Finding("same_patient", (key.column,), "grouped", message))
            groups = joined
    return groups, findings


def group_by_expression(dataset: Dataset, *, may_stop: bool) -> tuple[Ints, list[Finding]]:
    """Pairs and triples stand out from any subtype or batch. Larger sets must share an outcome."""
    before, findings = group_duplicates(dataset.X, dataset.y, dataset.groups)
    groups = join_replicates(dataset.X, before)
    if not leaves_enough(groups, before, dataset.y):
        groups = before
    runs = join_runs(replace(dataset, groups=groups))
    groups = runs if are_patients(runs, groups, dataset.y) else groups
    relatives = find_relatives(replace(dataset, groups=groups))
    groups = relatives.groups if are_patients(relatives.groups, groups, dataset.y) else groups
    if groups.max() < before.max():
        reason = (
            "Some samples are far more alike in their genes than a subtype or a batch makes them, "
            "as one patient's are"
        )
        findings.append(_related(reason, groups))
    return groups, findings + [_unresolved(may_stop=may_stop)] * (not relatives.is_resolved)


def group_by_values(
    dataset: Dataset, names: Sequence[str], *, may_stop: bool
) -> tuple[Ints, list[Finding]]:
    """Join the sample's groups further. Unless it `may_stop` the study, what is left is told."""
    groups, findings = group_duplicates(dataset.X, dataset.y, dataset.groups)
    dataset = replace(dataset, groups=groups)

    def join(joined: Ints, reason: str, columns: Sequence[int] = ()) -> Dataset:
        if joined.max() == dataset.groups.max():
            return dataset
        shared = tuple(names[j] for j in columns)
        reason = f"{reason.format(listing(shared))}, as one patient's visits or noisy copies are"
        findings.append(_related(reason, joined, shared))
        return replace(dataset, groups=joined)

    if columns := find_baseline_columns(dataset):
        joined = join_shared(dataset.groups, key_of(*dataset.X.T[columns]))
        if leaves_enough(joined, dataset.groups, dataset.y):
            dataset = join(joined, "Rows are equal in outcome and {}", columns)
    joined = join_runs(dataset)
    if np.bincount(joined).max() <= len(joined) / 4:
        dataset = join(joined, "Rows that follow one another are far more alike than others")
    relatives = find_relatives(dataset)
    dataset = join(relatives.groups, "Some rows are far closer together than strangers")
    if relatives.is_resolved and (columns := find_steady_columns(dataset)):
        relatives = find_relatives(dataset.columns(np.array(columns)), are_certain=True)
        dataset = join(relatives.groups, "Rows are all but equal in {}", columns)
    return dataset.groups, findings + [_unresolved(may_stop=may_stop)] * (not relatives.is_resolved)


def _related(reason: str, groups: Ints, columns: tuple[str, ...] = ()) -> Finding:
    message = (
        t"{reason}. They make {counted(groups.max() + 1, 'set')} of rows, and each stays in one "
        t"fold. If a column names the patient, give it with {Option('patient')}."
    )
    return Finding("relatives", columns, "grouped", message)


def _unresolved(*, may_stop: bool) -> Finding:
    rest = (
        t"would be far too good. Add a column that names the patient and remove made-up rows, "
        t"or give {Option('patient', 'none')} if every row is a different patient."
        if may_stop
        else t"may be far too good, unless {Option('patient')} is right."
    )
    return Finding("possible_relatives", (), "reported", t"{UNRESOLVED}{rest}", stops=may_stop)
