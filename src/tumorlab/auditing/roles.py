"""Columns that describe the record and not the patient: identifiers, sites, dates, follow-up."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.auditing.profile import Profile
from tumorlab.io import names
from tumorlab.io import vocabulary as v
from tumorlab.io.columns import Column
from tumorlab.io.images.kinds import SUFFIXES
from tumorlab.io.limits import MAX_CATEGORIES
from tumorlab.io.table import Table
from tumorlab.io.text import matches

REASONS = {
    "identifier": "identifies a record, and says nothing about a new patient",
    "row_counter": "counts the rows, and so carries the order of the file",
    "free_text": "is free text, which often states the diagnosis",
    "date": "is a date, which tells when a patient was recruited or followed up",
    "site": "names a site or batch, which a model would learn in place of the disease",
    "bookkeeping": "describes the record, and may state the diagnosis",
    "constant": "has the same value for every sample",
    "follow_up": "is known only after follow-up, not when a prediction is needed",
}
NAMING_ROLES = ("identifier", "row_counter")
SITE_LEVEL = re.compile(rf"(?:{'|'.join(sorted(v.PLACE))}) (?:\d+|[a-z])$")
MAX_SITE_CODES = 100
FIRST_YEAR = 1940
FILE_NAME = rf".({'|'.join(map(re.escape, SUFFIXES))})$"
# Among this many columns of large counts, one that looks like a serial number is a count too.
MAX_SERIAL_COLUMNS = 12


def find_roles(
    table: Table, columns: dict[str, Column]
) -> tuple[dict[str, Profile], dict[str, str]]:
    """Every column's profile, and the role of each that has one of those in REASONS."""
    profiles = {name: Profile(table, column) for name, column in columns.items()}
    roles = {name: role for name, profile in profiles.items() if (role := _role(profile))}
    large = [name for name, profile in profiles.items() if _is_large_and_distinct(profile)]
    if len(large) <= MAX_SERIAL_COLUMNS:
        first = next(iter(table.cells))
        for name in large:
            if _looks_issued(profiles[name], is_first=name == first):
                roles.setdefault(name, "identifier")
    return profiles, roles


def _role(profile: Profile) -> str | None:
    table, name = profile.table, profile.column.name
    # Most of a wide table, and no name need be read.
    if names.is_symbol(name) and not profile.is_whole and name not in table.descriptions:
        return None
    if _is_date(profile):
        return "date"
    if _is_site(profile):
        return "site"
    if _is_named_identifier(profile) or (
        profile.is_text and matches(profile.texts, FILE_NAME).mean() > 0.5
    ):
        return "identifier"
    if _is_follow_up(profile, name) or _is_follow_up(profile, table.descriptions.get(name, "")):
        return "follow_up"
    if profile.is_text and profile.n_distinct <= 4 and _is_vital_status(profile):
        return "follow_up"
    if names.names_bare_time(name) and not profile.is_text and profile.n_distinct > 10:
        return "follow_up"
    if profile.is_text:
        return _text_role(profile)
    return _counter_role(profile) if profile.is_whole else None


def _is_date(profile: Profile) -> bool:
    """Dates, day numbers under a date's name, and calendar years. A year of birth is an age."""
    name = profile.column.name
    if profile.column.type.kind == "date":
        return True
    if names.mentions(name, v.DATE) and "age" not in names.words_of(name):
        if profile.is_text:
            return bool(matches(profile.texts, r"\d").mean() > 0.5)
        return not len(profile.known) or bool(np.median(profile.known) > 1000)
    if profile.is_text or not profile.is_whole or profile.known[:50].min() < FIRST_YEAR:
        return False
    is_year = profile.levels[0] >= FIRST_YEAR and profile.levels[-1] <= date.today().year
    return bool(is_year and profile.n_distinct > 1 and not names.mentions(name, v.BIRTH))


def _is_follow_up(profile: Profile, name: str) -> bool:
    """A time or a status. A gene's level under such a name, as OS9 or SURV, is neither."""
    if not names.names_follow_up(name):
        return False
    if profile.is_text or profile.n_distinct <= 2:
        return True
    is_gene = names.is_symbol(name) or (len(profile.table.cells) > 1000 and name.isupper())
    is_named_time = names.mentions(name, v.DURATION)
    return is_named_time or not (is_gene or bool(np.mean(profile.known < 0) > 0.1))


def _is_vital_status(profile: Profile) -> bool:
    levels = [set(names.words_of(text)) & v.VITAL for text in profile.texts.to_pylist()]
    return sum(map(bool, levels)) > 1 and not names.is_beforehand(profile.column.name)


def _is_site(profile: Profile) -> bool:
    """Places and batches have codes or proper names, and a part of the body is neither."""
    name = profile.column.name
    is_only_site = names.names_only_a_site(name)
    is_named = is_only_site or (
        names.mentions(name, v.INSTITUTION) and not names.mentions(name, v.MEASURE)
    )
    if not (profile.is_text or (is_named and profile.is_whole)):
        return False
    min_distinct = 1 if is_only_site and profile.is_text else 2
    if not min_distinct <= profile.n_distinct <= max(len(profile.known) / 4, 3):
        return False
    if not profile.is_text:
        is_answer = profile.levels[0] == 0 and profile.n_distinct == 2
        return is_only_site or (profile.n_distinct <= MAX_SITE_CODES and not is_answer)
    levels = [" ".join(names.words_of(text)) for text in profile.texts.to_pylist()]
    n_places = sum(bool(v.INSTITUTION.search(each) or SITE_LEVEL.match(each)) for each in levels)
    if n_places > 0.7 * len(levels):
        return True
    if not is_named or (set(levels) <= v.ANSWERS and not is_only_site):
        return False
    is_anatomy = sum(bool(v.ANATOMY.search(each)) for each in levels) >= 0.3 * len(levels)
    return not is_anatomy or (is_only_site and names.mentions(name, v.INSTITUTION))


def _is_named_identifier(profile: Profile) -> bool:
    name = profile.column.name
    if not names.names_identifier(name):
        return False
    # "case" may be a yes or no, and "sex_id" a category under another name.
    min_distinct = 3 if names.names_person(name) else min(11, len(profile.known))
    is_certain = bool(set(names.words_of(name)) & v.IDENTIFIER)
    # Record 12.1 is a visit, but nobody numbers records from below zero.
    is_numbered = is_certain and not (profile.known < 0).any()
    is_coded = profile.is_whole or bool(profile.column.problem) or is_numbered
    is_varied = profile.n_distinct >= min_distinct or len(profile.column.values.unread) > 10
    return is_coded and is_varied


def _text_role(profile: Profile) -> str | None:
    n_distinct, n_known = profile.n_distinct, len(profile.known)
    if n_distinct < min(15, max(n_known, 8)):
        return None
    n_words = np.mean(pc.count_substring(profile.texts, " ")) + 1
    if n_words >= 3 and n_distinct > min(0.2 * n_known, MAX_CATEGORIES):
        return "free_text"
    return "identifier" if n_distinct > min(0.4 * n_known, MAX_CATEGORIES) else None


def _counter_role(profile: Profile) -> str | None:
    n, n_distinct = len(profile.known), profile.n_distinct
    if n < 10 or n_distinct < 10:
        return None
    cells = profile.table.cells[profile.column.name]
    if pa.types.is_string(cells.type) and matches(cells[:500], r"^0\d{2,}$").any():
        return "identifier"
    if n_distinct < n:
        return None
    steps = np.diff(profile.known)
    typical_step = np.median(np.diff(profile.levels))
    if ((steps > 0).all() or (steps < 0).all()) and (np.abs(steps) == typical_step).mean() > 0.5:
        return "row_counter"
    # Measurements packed this densely would have repeated a value many times over.
    span = np.subtract(*np.percentile(profile.levels, [90, 10])) + 1
    return "row_counter" if (0.8 * n) ** 2 / (2 * span) > 7 else None


def _is_large_and_distinct(profile: Profile) -> bool:
    if profile.is_text or not profile.is_whole or profile.n_distinct < 20:
        return False
    is_large = profile.levels[0] >= 0 and profile.levels[profile.n_distinct // 2] >= 1e4
    return is_large and profile.n_distinct > 0.8 * len(profile.known)


def _looks_issued(profile: Profile, *, is_first: bool) -> bool:
    """Whether large whole numbers were handed out, and not measured."""
    levels, gaps = profile.levels, np.diff(profile.levels)
    # Record numbers come in blocks. Under any smooth density, only one gap in ten is over 19
    # times, or under a 19th of, the next.
    share = gaps[1:] / (gaps[1:] + gaps[:-1])
    if (np.abs(share - 0.5) > 0.45).mean() > 0.13 + 1.2 / len(levels) ** 0.5:
        return True
    if names.mentions(profile.column.name, v.MEASURE):
        return False
    if (np.diff(profile.known) >= 0).mean() > 0.5 + max(0.2, 2 / len(levels) ** 0.5):
        return True
    # Drawn at random, they fill most numbers of one length evenly, which makes their range 3.5
    # standard deviations wide. A measurement has tails, or keeps to a part of that range.
    is_even = np.ptp(levels) < min(3.3 + len(levels) / 100, 3.9) * levels.std()
    is_one_length = len(str(int(levels[0]))) == len(str(int(levels[-1])))
    if is_one_length and is_even and levels[-1] > 4 * levels[0]:
        return True
    middle = np.subtract(*np.percentile(levels, [75, 25])) / np.median(levels)
    return bool(is_first and levels[len(levels) // 2] >= 1e6 and not 0.05 < middle < 0.3)
