"""The columns of a sample sheet that describe its deposit in an archive, and not the samples."""

from tumorlab.auditing.profile import Profile
from tumorlab.io import names
from tumorlab.io import vocabulary as v
from tumorlab.io.text import matches

DATED = r"\b(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL* \d\d?,? \d{4}\b"


def bookkeeping_role(profile: Profile) -> str | None:
    """A laboratory or a protocol that varies is a batch."""
    name = profile.column.name
    if profile.n_distinct == 1 and len(profile.known) == len(profile.table):
        return "constant"
    if not profile.is_text or not profile.n_distinct:
        return None
    if names.mentions(name, v.LABORATORY) and profile.n_distinct <= len(profile.known) / 4:
        return "site"
    if names.mentions(name, v.DEPOSIT) or matches(profile.texts, DATED).all():
        return "bookkeeping"
    return None
