"""The columns of a sample sheet that describe its deposit in an archive, and not the samples."""

from tumorlab.auditing.profile import Profile
from tumorlab.io import names
from tumorlab.io import vocabulary as v
from tumorlab.io.text import matches
from tumorlab.runtime.arrays import Ints

DATED = r"\b(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL* \d\d?,? \d{4}\b"


def with_bookkeeping(
    profiles: dict[str, Profile], roles: dict[str, str], rows: Ints
) -> dict[str, str]:
    """Whatever else a constant is, it is listed with the other constants."""
    found = {name: role for name, profile in profiles.items() if (role := _role(profile, rows))}
    return found | {name: role for name, role in roles.items() if found.get(name) != "constant"}


def _role(profile: Profile, rows: Ints) -> str | None:
    """A laboratory or a protocol that varies is a batch."""
    name = profile.column.name
    values = profile.column.values.numbers[rows]
    if (values == values[0]).all():
        return "constant"
    if not profile.is_text or not profile.n_distinct:
        return None
    if names.mentions(name, v.LABORATORY) and profile.n_distinct <= len(profile.known) / 4:
        return "site"
    if names.mentions(name, v.DEPOSIT) or matches(profile.texts, DATED).all():
        return "bookkeeping"
    return None
