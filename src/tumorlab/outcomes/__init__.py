"""The kinds of outcome. To add one, subclass `Outcome` in a package here, and import it below."""

from tumorlab.io.table import Table
from tumorlab.options import DataOptions
from tumorlab.outcomes.base import Outcome, Targets
from tumorlab.outcomes.classes import Classes
from tumorlab.outcomes.survival import TimeToEvent

__all__ = ["Classes", "Outcome", "Targets", "TimeToEvent", "read_targets"]


def read_targets(table: Table, options: DataOptions) -> Targets:
    """Classes take any column, so every other kind is asked first."""
    kinds = sorted(Outcome.kinds.values(), key=lambda kind: kind is Classes)
    return next(targets for kind in kinds if (targets := kind.read(table, options)))
