"""What a cohort's follow-up amounts to, before any model."""

from dataclasses import dataclass, field
from typing import override

from tumorlab.errors import counted, listing
from tumorlab.io.records import Measure
from tumorlab.outcomes.survival.horizons import DAYS, Horizon
from tumorlab.results import CohortResults, OutcomeFacts


@dataclass(frozen=True)
class FollowUpFacts(OutcomeFacts, kind="time to event"):
    """The counts are of rows. `median_follow_up` is the reverse Kaplan-Meier's.

    `events`, `censored` and `competing` are the statuses of each cause.
    """

    n_events: int
    n_competing: int
    n_censored: int
    events: list[str]
    time: str
    time_unit: str | None
    median_follow_up: Measure
    horizons: list[Horizon]
    is_horizon_default: bool
    censored: list[str] = field(default_factory=list)
    competing: list[str] = field(default_factory=list)

    @override
    def describe(self, results: CohortResults) -> str:
        counts = [
            f"{counted(self.n_events, 'event')} ({listing(self.events)} in {results.target!r})"
        ]
        counts += [counted(self.n_competing, "competing event")] * bool(self.n_competing)
        text = f"{listing([*counts, f'{self.n_censored:,} censored'], quote=False)}."
        if self.median_follow_up > 0:
            return f"{text} Median follow-up is {self.duration(self.median_follow_up)}."
        return f"{text} Most were followed until an event."

    def duration(self, time: float) -> str:
        if self.time_unit is None:
            return f"{float(f'{time:.4g}'):,g} in the unit of {self.time!r}"
        years = time * DAYS[self.time_unit] / DAYS["years"]
        number, unit = (years, "years") if years >= 2 else (time, self.time_unit)
        return f"{float(f'{number:.3g}'):,g} {unit}"

    def by(self, name: str) -> str:
        return Horizon(name, 0).in_words(self.time_unit)
