"""Finding the column that says which rows belong to one patient."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from tumorlab.auditing.groups import in_order_of_appearance
from tumorlab.auditing.keys import Key, find_keys
from tumorlab.auditing.profile import Profile
from tumorlab.auditing.roles import NAMING_ROLES
from tumorlab.errors import InputError, Option, counted
from tumorlab.io import names
from tumorlab.io.columns import Column
from tumorlab.io.findings import Finding
from tumorlab.io.table import Table, is_none
from tumorlab.io.text import NO_NUMBER, Cells, Distinct, as_text
from tumorlab.runtime.arrays import Ints


@dataclass(frozen=True)
class Patients:
    """`codes` number the patients from 0, for the analysed rows.

    `other_keys` show that some of those patients are one and the same, and the `unnamed` may be.
    """

    column: str | None
    codes: Ints
    names: Cells
    findings: tuple[Finding, ...] = ()
    other_keys: tuple[Key, ...] = ()
    unnamed: tuple[int, ...] = ()


def find_patients(
    table: Table, profiles: dict[str, Profile], roles: dict[str, str], y: Ints, asked: object
) -> Patients:
    """`y` has an entry for every row of the table, negative where the row is not analysed."""
    rows = np.flatnonzero(y >= 0)
    if table.imaging and (asked is None or is_none(asked, table)):
        return _each_row_alone(rows)
    identifiers = [name for name in profiles if roles.get(name) in NAMING_ROLES]
    people = [name for name in identifiers if names.names_person(name)]
    repeating = [n for n in identifiers if profiles[n].n_distinct < len(profiles[n].known)]
    repeating.sort(key=lambda name: (profiles[name].n_distinct, name))
    # Strangers may share a name, so a number comes first.
    numbered = [name for name in people if "name" not in names.words_of(name)]
    plain = [name for name in repeating if name in (numbered or people)]

    def by_column(name: str) -> Patients:
        return _by_key(table, Key(name), _identities(table, profiles[name].column), rows)

    if is_none(asked, table):
        patients = _each_row_alone(rows)
    elif asked is not None:
        given = table.require(asked, "patient")
        if given not in profiles:
            option = Option("patient", choices=tuple(profiles))
            raise InputError(
                t"{given!r} is the outcome, so {option} cannot name it too.", columns=[given]
            )
        patients = by_column(given)
    else:
        patients = by_column(plain[0]) if plain else _each_row_alone(rows)
    keys = [Key(name) for name in plain if name != patients.column]
    keys += find_keys(table, profiles, roles, y, patients.codes)
    if asked is None and not plain:
        has_person = any("case" not in names.words_of(name) for name in people)
        own = [k for k in keys if not k.is_date and (k.column in people or not has_person)]
        own = [key for key in own if _is_mostly_filled(profiles[key.column])]
        unrepeated = [n for n in identifiers if profiles[n].n_distinct == len(table)]
        likely = [] if has_person else [n for n in repeating if _may_name_patients(profiles[n])]
        if own:
            patients = _by_key(table, own[-1], own[-1].read(table), rows)
        elif named := likely or [n for n in people if n in unrepeated] or people or unrepeated:
            patients = by_column(named[0])
        else:
            message = (
                "No column names the patient, so each row counts as a different patient, unless "
                "its values tie it to others."
            )
            patients = _each_row_alone(rows, Finding("no_patient_column", (), "reported", message))
    return replace(patients, other_keys=tuple(keys))


def _may_name_patients(profile: Profile) -> bool:
    """An identifier that repeats is taken for the patient's, unless many patients share one."""
    is_shared = names.names_shared_identifier(profile.column.name)
    is_many = profile.n_distinct >= 0.3 * len(profile.table) ** 0.5
    return _is_mostly_filled(profile) and is_many and not is_shared


def _is_mostly_filled(profile: Profile) -> bool:
    return len(profile.known) > 0.8 * len(profile.table)


def _each_row_alone(rows: Ints, *findings: Finding) -> Patients:
    return Patients(None, np.arange(len(rows)), pa.array(rows + 1), findings)


def _identities(table: Table, column: Column) -> Distinct:
    """Text is matched by its keys. Whole numbers sort faster, but 1.1 is not patient 1.10."""
    cells, numbers = table.cells[column.name], column.values.numbers
    is_plain = column.distinct is None and not column.type.unit and not column.values.n_limits
    if is_plain and (np.abs(numbers) < 2**53).all() and not (numbers % 1).any():
        _, firsts, codes = np.unique(numbers, return_index=True, return_inverse=True)
        text = as_text(cells.take(firsts))
        return Distinct(text, text, codes)
    return Distinct.of(cells).merged(NO_NUMBER)


def _by_key(table: Table, key: Key, who: Distinct, rows: Ints) -> Patients:
    name, codes = key.column, who.codes[rows]
    unnamed = rows[codes < 0]
    is_each_named_once = np.bincount(codes + 1)[1:].max(initial=0) <= 1
    if is_each_named_once and not len(unnamed):
        return Patients(name, np.arange(len(rows)), who.text.take(codes))
    if is_each_named_once:
        above = np.maximum.accumulate(np.where(who.codes >= 0, np.arange(len(table)), 0))
        codes = who.codes[above[rows]]
        treatment = (
            ", as merged cells leave it. Each is taken to be the patient of the row above. Fill it "
            "in if that is wrong."
        )
    elif len(unnamed) > max(2, 0.2 * len(rows)):
        raise InputError(
            t"The patient column {name!r} of {table.source} is empty in "
            t"{table.name_rows(unnamed)}, so their patients cannot be kept apart. Fill it in, or "
            t"use {Option('patient', 'none')} if every row is a different patient.",
            "bad_values",
            [name],
        )
    else:
        treatment = (
            ". Each counts as a patient, and all stay in one fold, in case they are the same. Fill "
            "it in to tell them apart."
        )
    patient_names = who.text.take(pa.array(codes, mask=codes < 0))
    alone = np.flatnonzero(codes < 0)
    codes[alone] = codes.max() + 1 + np.arange(len(alone))
    codes = in_order_of_appearance(codes)
    message = (
        t"{key.title} shows {counted(codes.max() + 1, 'patient')} in {len(rows):,} rows. Each "
        t"patient's rows stay in one fold. If another column names the patient, give "
        t"{Option('patient')}."
    )
    findings = [Finding("patient", (name,), "grouped", message)]
    if len(unnamed):
        gaps = f"{name!r} is empty in {table.name_rows(unnamed)}{treatment}"
        findings.append(Finding("missing_patient", (name,), "grouped", gaps))
    return Patients(name, codes, patient_names, tuple(findings), unnamed=tuple(alone.tolist()))
