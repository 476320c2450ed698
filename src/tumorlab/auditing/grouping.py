"""The rows that belong together beyond what the patient column says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tumorlab.auditing.baselines import find_baseline_columns, find_steady_columns, key_of
from tumorlab.auditing.duplicates import group_duplicates
from tumorlab.auditing.groups import join_shared, leaves_enough
from tumorlab.auditing.keys import Key
from tumorlab.auditing.relatives import find_relatives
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


def group_by_values(
    dataset: Dataset, names: Sequence[str], *, may_stop: bool
) -> tuple[Ints, list[Finding]]:
    """Join the sample's groups further. Unless it `may_stop` the study, what is left is told."""
    groups, findings = group_duplicates(dataset.X, dataset.y, dataset.groups)

    def join(joined: Ints, reason: str, columns: Sequence[str] = ()) -> Ints:
        if joined.max() == groups.max():
            return groups
        message = (
            t"{reason}, as one patient's visits or noisy copies are. They make "
            t"{counted(joined.max() + 1, 'set')} of rows, and each stays in one fold. If a column "
            t"names the patient, give it with {Option('patient')}."
        )
        findings.append(Finding("relatives", tuple(columns), "grouped", message))
        return joined

    if columns := find_baseline_columns(replace(dataset, groups=groups)):
        joined = join_shared(groups, np.nan_to_num(key_of(dataset.X, columns), nan=-1).astype(int))
        if leaves_enough(joined, groups, dataset.y):
            shared = [names[j] for j in columns]
            groups = join(joined, f"Rows are equal in outcome and {listing(shared)}", shared)
    joined = join_runs(replace(dataset, groups=groups))
    if np.bincount(joined).max() <= len(joined) / 4:
        groups = join(joined, "Rows that follow one another are far more alike than others")
    relatives = find_relatives(replace(dataset, groups=groups))
    groups = join(relatives.groups, "Some rows are far closer together than strangers")
    if relatives.is_resolved and (columns := find_steady_columns(replace(dataset, groups=groups))):
        steady = replace(dataset, groups=groups).columns(np.array(columns))
        relatives = find_relatives(steady, are_certain=True)
        shared = [names[j] for j in columns]
        groups = join(relatives.groups, f"Rows are all but equal in {listing(shared)}", shared)
    if not relatives.is_resolved:
        rest = (
            t"would be far too good. Add a column that names the patient and remove made-up rows, "
            t"or give {Option('patient', 'none')} if every row is a different patient."
            if may_stop
            else t"may be far too good, unless {Option('patient')} is right."
        )
        message = t"{UNRESOLVED}{rest}"
        findings.append(Finding("possible_relatives", (), "reported", message, stops=may_stop))
    return groups, findings
