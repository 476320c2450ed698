"""Finding the column that says which rows belong to one patient."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.auditing import names
from tumorlab.auditing.roles import Profile
from tumorlab.errors import InputError, counted
from tumorlab.io.columns import Column
from tumorlab.io.findings import Finding
from tumorlab.io.table import Table
from tumorlab.io.text import NO_NUMBER, Cells, Distinct, as_text, matches
from tumorlab.runtime.arrays import Ints, spread_evenly
from tumorlab.statistics.ranking import midranks

MOST_CANDIDATES = 40
MOST_WITNESSES = 30
MOST_PAIRS = 4000
LAST_PART = r"[-_ ./][^-_ ./]*$"


@dataclass(frozen=True)
class Patients:
    """`codes` number the patients from 0, for the analysed rows."""

    column: str | None
    codes: Ints
    names: Cells
    findings: tuple[Finding, ...] = ()


def find_patients(
    table: Table, profiles: dict[str, Profile], roles: dict[str, str], y: Ints, asked: object
) -> Patients:
    """`y` has an entry for every row of the table, negative where the row is not analysed."""
    rows = np.flatnonzero(y >= 0)
    if is_none(asked, table) or (table.imaging and asked is None):
        return _each_row_alone(rows)
    if asked is not None:
        given = table.require(asked, "--patient")
        if given not in profiles:
            raise InputError(f"{given!r} is the outcome, so it cannot also be --patient.")
        return _by_column(table, given, _identities(table, profiles[given].column), rows, "Column")
    identifiers = [name for name in profiles if roles.get(name) in ("identifier", "row_counter")]
    name = _repeating_column(profiles, identifiers, roles, y)
    if name is None:
        for unique in (n for n in identifiers if profiles[n].is_text):
            stems = _repeating_stems(table, unique, profiles, y)
            if stems is not None:
                return _by_column(table, unique, stems, rows, "The first part of")
        people = [n for n in identifiers if names.names_person(n)]
        unrepeated = [n for n in identifiers if profiles[n].n_distinct == len(table)]
        name = next(iter([n for n in people if n in unrepeated] or people or unrepeated), None)
    if name is None:
        message = (
            "No column names the patient, so each row counts as a different patient. If a patient "
            "can have several rows, add such a column, or the result will be too good."
        )
        return _each_row_alone(rows, Finding("no_patient_column", (), "reported", message))
    return _by_column(table, name, _identities(table, profiles[name].column), rows, "Column")


def is_none(asked: object, table: Table) -> bool:
    """Whether the user says that every row is a different patient."""
    return asked is not None and str(asked).lower() == "none" and not table.find(str(asked))


def _each_row_alone(rows: Ints, *findings: Finding) -> Patients:
    return Patients(None, np.arange(len(rows)), pa.array(rows + 1), findings)


def _identities(table: Table, column: Column) -> Distinct:
    """Text is matched by its keys. Plain numbers need no such care, and sort faster."""
    cells, numbers = table.cells[column.name], column.values.numbers
    if (
        column.distinct is None
        and (np.abs(numbers) < 2**53).all()
        and not column.type.unit
        and not column.values.n_limits
    ):
        _, firsts, codes = np.unique(numbers, return_index=True, return_inverse=True)
        text = as_text(cells.take(firsts))
        return Distinct(text, text, codes)
    return Distinct.of(cells).merged(NO_NUMBER)


def _by_column(table: Table, name: str, who: Distinct, rows: Ints, what: str) -> Patients:
    codes, findings = who.codes[rows], []
    unnamed = rows[codes < 0]
    patient_names = who.text.take(pa.array(codes, mask=codes < 0))
    is_each_named_once = np.bincount(codes + 1)[1:].max(initial=0) <= 1
    if is_each_named_once and not len(unnamed):
        return Patients(name, np.arange(len(rows)), patient_names)
    if is_each_named_once:
        above = np.maximum.accumulate(np.where(who.codes >= 0, np.arange(len(table)), 0))
        codes = who.codes[above[rows]]
        patient_names = who.text.take(pa.array(codes, mask=codes < 0))
        message = (
            f"{name!r} is empty in {table.name_rows(unnamed)}, as merged cells leave it. Each is "
            "taken to be the patient of the row above. Fill it in if that is wrong."
        )
        findings.append(Finding("missing_patient", (name,), "grouped", message))
    elif len(unnamed) > max(2, 0.2 * len(rows)):
        raise InputError(
            f"The patient column {name!r} of {table.source} is empty in {table.name_rows(unnamed)}"
            ", so their patients cannot be kept apart. Fill it in, or use --patient none if every "
            "row is a different patient."
        )
    elif len(unnamed):
        message = (
            f"{name!r} is empty in {table.name_rows(unnamed)}. These are held together as one "
            "patient, in case they are. Fill it in to tell them apart."
        )
        findings.append(Finding("missing_patient", (name,), "grouped", message))
    codes = in_order_of_appearance(codes)
    message = (
        f"{what} {name!r} shows {counted(codes.max() + 1, 'patient')} in {len(rows):,} rows. Each "
        "patient's rows stay in one fold. Overrule that with --patient COL or --patient none."
    )
    return Patients(
        name, codes, patient_names, (Finding("patient", (name,), "grouped", message), *findings)
    )


def in_order_of_appearance(codes: Ints) -> Ints:
    """Renumber codes, which run from -1 to about their count, from 0."""
    first_rows = np.full(codes.max() + 2, len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    is_first = np.bincount(first_rows, minlength=len(codes))[: len(codes)]
    return (is_first.cumsum() - 1)[first_rows[codes]]


def _repeating_column(
    profiles: dict[str, Profile], identifiers: list[str], roles: dict[str, str], y: Ints
) -> str | None:
    """A name that means a person decides. Otherwise behaviour does, and then any identifier."""
    repeating = sorted(
        (n for n in identifiers if profiles[n].n_distinct < len(profiles[n].known)),
        key=lambda n: ("name" in names.words_of(n), profiles[n].n_distinct, n),
    )
    people = [name for name in identifiers if names.names_person(name)]
    numbered = [name for name in people if "name" not in names.words_of(name)]
    for name in repeating:
        if name in (numbered or people):
            return name
    if any("case" not in names.words_of(name) for name in people):
        return None
    repeating = [name for name in repeating if not names.names_shared_identifier(name)]
    others = [n for n in profiles if roles.get(n) in (None, "site") and _could_be_code(profiles[n])]
    others = [] if people else others
    others.sort(key=lambda name: not profiles[name].is_text)
    for name in repeating + others[: MOST_CANDIDATES - 10] + others[MOST_CANDIDATES - 10 :][-10:]:
        if _rows_agree(profiles[name].column.values.numbers, name, profiles, y):
            return name
    complete = [name for name in repeating if len(profiles[name].known) > 0.8 * len(y)]
    return next((n for n in complete if profiles[n].n_distinct >= 0.3 * len(y) ** 0.5), None)


def _could_be_code(profile: Profile) -> bool:
    n = len(profile.known)
    if not profile.is_whole or not max(12, 0.5 * n**0.5) <= profile.n_distinct < n:
        return False
    if np.unique(profile.known, return_counts=True)[1].max() > 0.25 * n:
        return False
    if not profile.is_text:
        return True
    is_phrase = matches(profile.texts, " .* ").mean() > 0.2
    return not is_phrase and (profile.n_distinct > n / 8 or all(matches(profile.texts, r"\d")))


def _repeating_stems(
    table: Table, name: str, profiles: dict[str, Profile], y: Ints
) -> Distinct | None:
    """Specimen names often start with their patient's: P07-left, P07-right."""
    stems = table.cells[name]
    for _ in range(3):
        if not pa.types.is_string(stems.type) or not matches(stems[:50], LAST_PART).all():
            break
        stems = pc.replace_substring_regex(stems, LAST_PART, "")
        who = Distinct.of(stems).merged(NO_NUMBER)
        if max(12, 0.5 * len(y) ** 0.5) <= len(who.text) < len(y) and _rows_agree(
            np.where(who.codes < 0, np.nan, who.codes), name, profiles, y
        ):
            return who
    return None


def _rows_agree(codes: np.ndarray, name: str, profiles: dict[str, Profile], y: Ints) -> bool:
    """Whether rows that share a value are far more alike than rows with neighbouring values.

    That tells a patient number from an age: two 61-year-olds are no more alike than a 61- and a
    62-year-old.
    """
    generator = np.random.default_rng(0)
    rows = generator.permutation(np.flatnonzero(~np.isnan(codes) & (y >= 0)))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    is_same = codes[rows[1:]] == codes[rows[:-1]]
    same, near = (
        generator.permutation(np.flatnonzero(f))[:MOST_PAIRS] for f in (is_same, ~is_same)
    )
    if min(len(same), len(near)) < 8:
        return False
    starts = np.concatenate([same, near])
    pairs = np.concatenate([rows[starts], rows[starts + 1]])
    others = [profile for other, profile in profiles.items() if other != name]
    others = [others[j] for j in spread_evenly(len(others), MOST_WITNESSES)]
    values = np.column_stack([y[pairs], *(p.column.values.numbers[pairs] for p in others)])
    is_label = np.array([True, *(profile.is_text for profile in others)])
    first, second = np.split(midranks(values), 2)

    def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.where(is_label, a != b, np.abs(a - b))

    apart, by_chance = distance(first, second), distance(first, generator.permutation(second))
    within, between = apart[: len(same)], apart[len(same) :]
    closer = between.mean(axis=0) - within.mean(axis=0)
    gain = closer / (by_chance.mean(axis=0) + 1e-12)
    z = closer / (apart.std(axis=0) * np.sqrt(1 / len(same) + 1 / len(near)) + 1e-12)
    is_telling, is_constant = (gain > 0.5) & (z > 4.5), (within == 0).mean(axis=0) > 0.97
    # Copied rows agree on everything; they are found as duplicates, and prove nothing here.
    are_copies = (within == 0).all(axis=1).mean() > 0.5
    is_one_person = is_constant[0] or (is_telling & is_constant).any() or is_telling.mean() > 0.5
    return bool(is_telling.any() and is_one_person and not are_copies)
