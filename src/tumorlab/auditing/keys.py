"""The columns, and parts of identifiers, whose values are shared by one patient's rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from tumorlab.auditing.groups import join_shared, key_of
from tumorlab.auditing.likeness import Witnesses, class_agreement, pairs_by_key, rows_to_judge
from tumorlab.auditing.profile import Profile
from tumorlab.io import names
from tumorlab.io.table import Table
from tumorlab.io.text import NO_NUMBER, Cells, Distinct, as_text, matches
from tumorlab.io.vocabulary import VERDICT
from tumorlab.resampling.splits import class_counts_by_group
from tumorlab.runtime.arrays import Ints, spread_evenly

MAX_CANDIDATES = 40
MAX_IDENTIFIERS = 6
MIN_KEYS, MANY_KEYS = 4, 12
# The part of a TCGA barcode that names the participant; a shorter one names the hospital.
TCGA_PARTICIPANT = r"(?P<part>(?i:TCGA)[-._]\w\w[-._]\w{4})"
# A number, and letters that may say which of its samples this is: 039A and 039B, 7_T and 7_N.
LETTERED = r"^(?P<part>.*\d)[-_. ]?\pL+$"
MIN_PAIRED = 5


@dataclass(frozen=True)
class Key:
    """A column, or the part of its cells that `pattern` captures."""

    column: str
    pattern: str = ""
    is_date: bool = False

    @property
    def title(self) -> str:
        return f"{'A part of' if self.pattern else 'Column'} {self.column!r}"

    def read(self, table: Table, rows: Ints | None = None) -> Distinct:
        cells = table.cells[self.column] if rows is None else table.cells[self.column].take(rows)
        if self.pattern:
            text = pc.utf8_trim_whitespace(as_text(cells))
            cells = pc.coalesce(pc.struct_field(pc.extract_regex(text, self.pattern), "part"), text)
        return Distinct.of(cells).merged(NO_NUMBER)


def find_keys(
    table: Table, profiles: dict[str, Profile], roles: dict[str, str], y: Ints, patients: Ints
) -> list[Key]:
    """From the finest to the coarsest, each key that joins rows which those before left apart."""
    sampled = rows_to_judge(len(patients))
    rows = np.flatnonzero(y >= 0)[sampled]
    groups = np.unique(patients[sampled], return_inverse=True)[1]
    measured = {name: p for name, p in profiles.items() if name not in roles}
    witnesses, found = Witnesses(measured, rows, y[rows]), []
    candidates = sorted(
        _candidates(table, profiles, roles, rows),
        key=lambda c: (-c[1].max(), not names.names_person(c[0].column)),
    )
    for key, codes in candidates:
        # Text that seldom repeats may be a diagnosis, so a label has a name or holds codes.
        is_label = names.names_identifier(key.column) or (
            key.column in roles and _has_digits(profiles[key.column])
        )
        if _is_patients(key, codes, groups, witnesses, is_label=is_label):
            found.append(key)
            groups = join_shared(groups, codes)
    return found


def _is_patients(
    key: Key, codes: Ints, groups: Ints, witnesses: Witnesses, *, is_label: bool
) -> bool:
    """A hospital's or a subtype's rows are alike too, so a key of many rows must show more."""
    same, near = pairs_by_key(codes, groups)
    if key.pattern == TCGA_PARTICIPANT or not same.size:
        return bool(same.size)
    # A tumour and the tissue beside it are not alike, but come in pairs.
    is_paired = same.shape[1] >= MIN_PAIRED and np.not_equal(*witnesses.y[same]).mean() >= 0.9
    if key.pattern == LETTERED and is_paired:
        return True
    counts = class_counts_by_group(witnesses.y[codes >= 0], codes[codes >= 0])
    is_pure = counts.max(axis=1).sum() > 0.97 * counts.sum()
    is_small = counts.sum() <= 8 * len(counts)
    is_many = len(counts) >= max(MANY_KEYS, 0.5 * len(codes) ** 0.5)
    if len(counts) < MIN_KEYS or not (is_many or is_pure):
        return False
    kappa, z = class_agreement(same, near, witnesses.y)
    if is_label and is_small and not key.is_date and kappa > 0.8 and z > 4.5:
        return True
    likeness = witnesses.compare(same, near, key.column)
    threshold = 0.15 if is_label and (is_pure or is_small) else 0.25 if is_pure else 0.4
    return likeness.exceeds(threshold) or (likeness.has_constant and is_many and not key.is_date)


def _candidates(
    table: Table, profiles: dict[str, Profile], roles: dict[str, str], rows: Ints
) -> Iterator[tuple[Key, Ints]]:
    """Each with its rows' codes, which ascend with a number's value."""
    profiles = {n: p for n, p in profiles.items() if not set(names.words_of(n)) & VERDICT}
    labels = [n for n in profiles if roles.get(n) in ("identifier", "row_counter", "free_text")]
    dates = [name for name in profiles if roles.get(name) == "date"]
    codes = [n for n in profiles if n not in roles and _could_be_code(profiles[n])]
    codes.sort(key=lambda name: not profiles[name].is_text)
    for name in (labels + dates + codes[:-10])[:MAX_CANDIDATES] + codes[-10:]:
        values = profiles[name].column.values.numbers[rows]
        if not np.isnan(values).all():
            yield Key(name, is_date=name in dates), key_of(values)
    for name in [n for n in labels if roles[n] == "identifier"][:MAX_IDENTIFIERS]:
        seen = {int(Key(name).read(table, rows).codes.max())}
        for pattern, max_rows in _patterns(table.cells[name].take(rows)):
            part = Key(name, pattern).read(table, rows)
            if part.codes.max() not in seen and 0 < part.counts().max(initial=0) <= max_rows:
                seen.add(int(part.codes.max()))
                yield Key(name, pattern), part.per_row(np.argsort(pc.sort_indices(part.keys)), -1)


def _has_digits(profile: Profile) -> bool:
    return not profile.is_text or bool(matches(profile.texts, r"\d").mean() > 0.9)


def _could_be_code(profile: Profile) -> bool:
    n = len(profile.known)
    if not profile.is_whole or not MIN_KEYS <= profile.n_distinct < n:
        return False
    if np.unique(profile.known, return_counts=True)[1].max() > 0.3 * n:
        return False
    if not profile.is_text:
        return True
    # Words name subtypes, unless there are too many of them.
    is_phrase = matches(profile.texts, " .* ").mean() > 0.2
    return not is_phrase and (profile.n_distinct > n / 8 or all(matches(profile.texts, r"\d|^.$")))


def _patterns(cells: Cells) -> Iterator[tuple[str, float]]:
    """Where the patient could be, as P007 is in P007a and V1_P007, and the most rows to allow."""
    examples = as_text(cells.take(spread_evenly(len(cells), 200))).drop_null().to_pylist()
    if any(re.search(TCGA_PARTICIPANT, example) for example in examples):
        yield TCGA_PARTICIPANT, np.inf
        return
    n_numbers, n_fields = (
        min(max((len(re.findall(part, example)) for example in examples), default=0), 5)
        for part in (r"\d+", r"[^\W_]+")
    )
    yield LETTERED, np.inf
    field, mark = r"[\pL\d]+", r"[^\pL\d]+"
    for n in range(1, n_fields):
        yield rf"^(?P<part>.+?)(?:{mark}{field}){{{n}}}$", np.inf
        yield rf"^(?:{field}{mark}){{{n}}}(?P<part>.+)", np.inf
        yield rf"^(?:{field}{mark}){{{n}}}(?P<part>{field})", np.inf
    for n in range(n_numbers):
        yield rf"^(?P<part>(?:\D*\d+){{{n + 1}}})", np.inf
        yield rf"^\D*(?:\d+\D+){{{n}}}(?P<part>\d+)", np.inf
    # A visit's number may follow with no mark between. A running number uses every ending.
    for n in (1, 2):
        yield rf"^(?P<part>.+).{{{n}}}$", 10**n - 1
