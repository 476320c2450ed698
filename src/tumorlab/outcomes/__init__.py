"""The kinds of outcome. To add one, subclass `Outcome` in a package here, and import it below."""

from tumorlab.errors import listing
from tumorlab.io.table import Table
from tumorlab.io.toml import Section
from tumorlab.options import DataOptions
from tumorlab.outcomes.base import Outcome, Stated, Targets
from tumorlab.outcomes.classes import Classes
from tumorlab.outcomes.survival import TimeToEvent

__all__ = ["Classes", "Outcome", "Targets", "TimeToEvent", "read_stated", "read_targets"]


def read_targets(table: Table, options: DataOptions) -> Targets:
    """Classes take any column, so every other kind is asked first."""
    kinds = sorted(Outcome.kinds.values(), key=lambda kind: kind is Classes)
    return next(targets for kind in kinds if (targets := kind.read(table, options)))


def read_stated(file: Section, common: tuple[str, ...]) -> Stated:
    """A published equation's outcome. `common` are the keys that every kind may have."""
    kinds = [kind for kind in Outcome.kinds.values() if kind.stated_keys]
    file.allow([*common, *(key for kind in kinds for key in kind.stated_keys)])
    found = [kind for kind in kinds if kind.stated_keys[0] in file]
    if len(found) != 1:
        keys = listing(
            [f"{kind.stated_keys[0]!r} (for {kind.kind})" for kind in kinds], quote=False
        )
        raise file.fault(f"exactly one of {keys} is needed, above the first [heading].")
    file.allow([*common, *found[0].stated_keys])
    return found[0].read_stated(file)
