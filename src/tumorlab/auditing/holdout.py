"""Setting aside a later period or another centre, which is never fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.rare import without_rarities
from tumorlab.errors import InputError, Option, counted, listing, near_match
from tumorlab.io.findings import Finding
from tumorlab.io.table import Table
from tumorlab.io.text import is_one_of, key_of
from tumorlab.runtime.arrays import Mask


@dataclass(frozen=True)
class Holdout:
    """`cohort` is coded as the development cohort is. `n_overlapping` rows are in neither."""

    entries: tuple[str, ...]
    cohort: Cohort
    n_overlapping: int


def holdout_values(table: Table, entries: Sequence[str]) -> dict[str, list[str]]:
    """The values of each column that `COL=VALUE` entries name. Either side may hold an "="."""
    values: dict[str, list[str]] = {}
    for entry in entries:
        cuts = [i for i, mark in enumerate(entry) if mark == "="]
        if not cuts:
            raise InputError(
                t"{Option('holdout')} takes COL=VALUE, such as centre=Leeds, not {entry!r}."
            )
        cut = next((i for i in cuts if table.find(entry[:i])), cuts[0])
        values.setdefault(table.require(entry[:cut], "holdout"), []).append(entry[cut + 1 :])
    return values


def set_aside(table: Table, cohort: Cohort, entries: Sequence[str]) -> tuple[Cohort, Holdout]:
    """The development cohort, and the holdout. A patient with a row in the holdout, or a copy of
    one, is not fitted on at all.
    """
    named = holdout_values(table, entries)
    if cohort.outcome.target in named:
        raise InputError(
            t"{cohort.outcome.target!r} is the outcome, so {Option('holdout')} cannot name it."
        )
    is_held = np.any([_rows_with(table, cohort, c, v) for c in named for v in named[c]], axis=0)
    is_free = ~np.isin(cohort.groups, cohort.groups[is_held])
    if not is_free.any():
        raise InputError(
            t"Every patient of {table.source} has a row in the holdout, which leaves none to fit "
            t"the model on. Choose another {Option('holdout')}.",
            "too_few",
        )
    findings, n_overlapping = list(cohort.findings), int((~is_held & ~is_free).sum())
    if n_overlapping:
        message = (
            f"{counted(n_overlapping, 'row')} outside the holdout were left out, since the same "
            "patient, or a copy of the row, is in the holdout."
        )
        findings.append(Finding("holdout_overlap", tuple(named), "excluded", message))
    cohort = without_rarities(replace(cohort, findings=tuple(findings)), is_free)
    return cohort.only(is_free), Holdout(tuple(entries), cohort.only(is_held), n_overlapping)


def _rows_with(table: Table, cohort: Cohort, name: str, value: str) -> Mask:
    distinct, key = table.distinct(name), key_of(value.strip())
    keys = [key, key_of(table.value_labels.get(name, {}).get(key, key))]
    is_held = distinct.per_row(is_one_of(distinct.keys, keys), False)[cohort.rows]
    if not is_held.any():
        held = distinct.text[:2000].to_pylist()
        named = Option("holdout", choices=tuple(f"{name}={each}" for each in held))
        raise InputError(
            t"{named} names {value!r}{near_match(value, held)}, which no analysed row "
            t"of {table.source} has in column {name!r}. It holds {listing(held, 10)}.",
            "unknown_value",
            [name],
            [value],
        )
    return is_held
