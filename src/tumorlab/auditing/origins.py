"""Where and when each row was collected."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from tumorlab.auditing.batches import tie
from tumorlab.auditing.cohort import Batches
from tumorlab.auditing.keys import Key
from tumorlab.auditing.profile import Profile
from tumorlab.errors import InputError
from tumorlab.io import names
from tumorlab.io import vocabulary as v
from tumorlab.io.columns import as_predictor
from tumorlab.io.table import Table, is_none
from tumorlab.io.text import matches
from tumorlab.runtime.arrays import Floats, Ints, spread_evenly
from tumorlab.statistics.ranking import midranks

ROWS_PER_PERIOD, MAX_PERIODS, MAX_DATES = 15, 20, 20_000
MAX_ORIGINS = 4
# Half of a study's patients are seen within fewer days, and born within more.
LONGEST_RECRUITMENT = 12 * 365


def find_origins(
    table: Table, profiles: dict[str, Profile], roles: dict[str, str], site: str | None, rows: Ints
) -> tuple[Batches, ...]:
    """The `site` that the user names, the others, and the periods."""
    if is_none(site, table):
        return ()
    named = site and table.require(site, "site")
    sites = [p for name, p in profiles.items() if name == named or roles.get(name) == "site"]
    dates = [p for name, p in profiles.items() if name != named and roles.get(name) == "date"]
    places = (Batches(p.column.name, _codes(p.column.values.numbers[rows])) for p in sites)
    labels = [p for name, p in profiles.items() if roles.get(name) == "identifier" and p.is_text]
    return *places, *_periods(dates, rows), *_prefixes(labels[:MAX_ORIGINS], rows)


def without_doubtful_sites(
    profiles: dict[str, Profile], roles: dict[str, str], rows: Ints, y: Ints
) -> dict[str, str]:
    """Common nouns under a name such as `site` may as well describe the tumour, and can leak only
    if they are tied to the outcome.
    """

    def is_harmless(profile: Profile) -> bool:
        distinct = profile.column.distinct
        if distinct is None or not matches(distinct.text, r"^\p{Ll}[\p{Ll} /-]{2,}$").all():
            return False
        words = [profile.column.name, *distinct.text.to_pylist()]
        is_named = any(names.mentions(each, v.INSTITUTION) for each in words)
        return not is_named and not tie(
            _codes(profile.column.values.numbers[rows]), np.eye(y.max() + 1)[y]
        )

    return {n: role for n, role in roles.items() if role != "site" or not is_harmless(profiles[n])}


def stand_ins(
    profiles: dict[str, Profile], origins: tuple[Batches, ...], rows: Ints
) -> dict[str, str]:
    """The roles of columns that only tell an origin again, as "before 1985" tells the year."""
    found: dict[str, str] = {}
    for origin in [each for each in origins if each.kind != "prefix"][:MAX_ORIGINS]:
        judged = spread_evenly(len(rows), 2000)
        judged = judged[np.argsort(origin.codes[judged], kind="stable")]
        is_same_origin = np.diff(origin.codes[judged]) == 0
        judged_rows = rows[judged]
        for name, profile in profiles.items() if is_same_origin.sum() > 30 else ():
            steps = np.abs(np.diff(profile.column.values.numbers[judged_rows]))
            if not steps[is_same_origin].any() and (steps > 0).any():
                found[name] = origin.kind
    return found


def _codes(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True, equal_nan=True)[1]


def _prefixes(identifiers: list[Profile], rows: Ints) -> Iterator[Batches]:
    """The letters that start an identifier often name the site: BER-0001, MUC-0002."""
    for profile in identifiers:
        key = Key(profile.column.name, r"^(?P<part>\pL+)[-_ ./]?\d")
        if (
            1
            < len(key.read(profile.table, rows[spread_evenly(len(rows), 500)]).text)
            <= MAX_PERIODS
        ):
            codes = key.read(profile.table, rows).codes + 1
            yield Batches(f"the prefix of {key.column}", codes, "prefix")


def _periods(dates: list[Profile], rows: Ints) -> Iterator[Batches]:
    """When each patient was first seen. A birth, or a later date, says nothing of that."""
    firsts = {}
    for profile in dates:
        name, values = profile.column.name, profile.column.values.numbers[rows]
        if names.mentions(name, v.BIRTH) or names.names_follow_up(name):
            continue
        if np.isnan(values).mean() > 0.1 or profile.n_distinct > MAX_DATES:
            continue
        if profile.column.type.kind == "number":
            yield _in_periods(name, values)
        elif profile.n_distinct <= min(MAX_PERIODS, len(rows) / ROWS_PER_PERIOD):
            yield Batches(name, _codes(values), "date")
        elif not profile.is_text:
            with suppress(InputError):
                days = as_predictor(profile.table, profile.column, rows)[1].numbers[rows]
                if np.ptp(np.nanquantile(days, [0.25, 0.75])) < LONGEST_RECRUITMENT:
                    firsts[name] = days
    if firsts:
        name = min(firsts, key=lambda name: np.nanmedian(firsts[name]))
        yield _in_periods(name, firsts[name])


def _in_periods(name: str, times: Floats) -> Batches:
    n_periods = np.clip(len(times) // ROWS_PER_PERIOD, 2, MAX_PERIODS)
    shares = (midranks(times[:, None])[:, 0] - 0.5) / len(times)
    return Batches(name, _codes(np.floor(shares * n_periods)), "date")
