"""An outcome that is the time to an event, such as death or relapse, which others may compete with.

The metrics and the report are imported when they are asked for, since `predict` needs neither.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, override

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option, format_value, listing
from tumorlab.io.columns import Column
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Label, Labels
from tumorlab.io.table import Table, is_none
from tumorlab.io.text import name_key
from tumorlab.io.toml import Section
from tumorlab.options import DataOptions, HorizonOptions, StudyOptions
from tumorlab.outcomes.base import Assessor, Outcome, Recalibrator, Reporter, Stated, Targets
from tumorlab.outcomes.survival import later, layout, results, stated
from tumorlab.outcomes.survival.clock import Clock, read_times, usable_rows
from tumorlab.outcomes.survival.facts import FollowUpFacts
from tumorlab.outcomes.survival.horizons import (
    DAYS,
    MIN_EVENTS,
    RISK_GROUPS,
    Horizon,
    check_support,
    default_horizon,
    grid_for,
    parse_horizon,
    risks_at,
)
from tumorlab.outcomes.survival.link import Hazards
from tumorlab.outcomes.survival.proposal import refuse_unasked_follow_up
from tumorlab.outcomes.survival.rule import RiskGroups
from tumorlab.outcomes.survival.status import Statuses, read_status, understand
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import CENSORED, COMPETING, EVENT, FollowUp
from tumorlab.results import Metrics
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.decision import Rule
from tumorlab.scoring.incidence import Incidence
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.intervals import Estimate

if TYPE_CHECKING:
    from tumorlab.resampling.combining import Combination
    from tumorlab.resampling.cutoffs import DecisionGoals

__all__ = ["TimeToEvent", "results"]
FOR_CLASSES = ("sensitivity", "miss_rate", "prevalence")
# With fewer rows, a cause is no class of its own.
MIN_IN_CLASS = 15
# Events this many times earlier or later than in training show another unit.
MAX_TIME_RATIO = 6
# Where the model's is known, another name casts doubt. A month is over four weeks.
MAX_DOUBTED_RATIO = 2
MIN_SWAPPED_GAIN = 0.1


@dataclass(frozen=True, kw_only=True)
class TimeToEvent(Outcome, kind="time to event"):
    """The `classes` are the causes. Where nearly all have the event, they are the events up to the
    time `early`, and the rest. An equation `is_stated` at its `times` alone, and not between them.
    """

    is_prognosis, stated_keys = True, stated.KEYS

    statuses: Statuses
    clock: Clock
    early: float | None = None
    horizons: tuple[Horizon, ...] = ()
    is_horizon_default: bool = False
    is_stated: bool = False

    def __post_init__(self) -> None:
        require(self.clock.unit in (None, *DAYS) and 0 < len(self.clock.columns) < 4, "clock")
        require(
            all(0 < each.time <= self.times[-1] and each.name for each in self.horizons), "horizons"
        )
        require(self.statuses.events and bool(self.horizons) == bool(self.times), "outcome")

    @property
    @override
    def columns(self) -> tuple[str, ...]:
        """The start of follow-up is known at the start, and is audited like any column."""
        return self.target, *(self.clock.columns[1:] or self.clock.columns)

    @property
    @override
    def positive(self) -> Label:
        return ",".join(self.statuses.events)

    @property
    @override
    def n_scores(self) -> int:
        return len(self.times)

    @classmethod
    @override
    def read(cls, table: Table, options: DataOptions) -> Targets | None:
        if not options.time:
            refuse_unasked_follow_up(table, options)
        if not options.time or _asks_for_classes(table, options):
            return None
        labels = read_status(table, options)
        clock, times = read_times(table, options.time, options)
        outcome = cls(labels.name, (), statuses=understand(labels, options), clock=clock)
        targets = outcome._targets(labels, times)
        outcome = outcome._with_classes(FollowUp.of(targets.y_extra).only(targets.rows))
        return outcome._targets(labels, times)

    @classmethod
    @override
    def read_stated(cls, file: Section) -> Stated:
        competing = file.section("competing") if "competing" in file else None
        if competing:
            competing.allow((*stated.OF_A_CAUSE, "event", "terms"))
        (times, horizons), causes = stated.stated_times(file), [file, *filter(None, [competing])]
        unit = stated.stated_unit(file)
        outcome = cls(
            file.text("outcome"),
            ("no event" if competing else "censored", "event"),
            times,
            statuses=stated.stated_statuses(file, competing),
            clock=Clock((file.text("time"),), unit),
            horizons=tuple(Horizon(f"{format_value(time)}{unit[0]}", time) for time in horizons),
            is_stated=True,
        )
        return Stated(outcome, causes, stated.baseline_steps(causes, len(times)))

    @override
    def read_again(self, table: Table, options: StudyOptions) -> Targets:
        if _asks_for_classes(table, options):
            raise InputError(t"This model predicts a time to event, and needs {Option('time')}.")
        labels, statuses = read_status(table, options), self.statuses
        if options.positive is not None or options.censored or not statuses.cover(labels):
            statuses = understand(labels, options)
        clock, times = read_times(table, options.time or self.clock.columns, options)
        if clock.unit and self.clock.unit:
            times = times * (DAYS[clock.unit] / DAYS[self.clock.unit])
        outcome = replace(
            self.at_horizons(options),
            target=labels.name,
            statuses=statuses,
            clock=Clock(clock.columns, self.clock.unit),
        )
        targets = outcome._targets(labels, times)
        follow_up = FollowUp.of(targets.y_extra).only(targets.rows)
        found = list(targets.findings)
        if not (clock.unit and self.clock.unit):
            found += self._check_unit(follow_up, clock, table.source)
        if self.statuses.competing and not (follow_up.cause == COMPETING).any():
            message = (
                f"The model allows for a competing event ({listing(self.statuses.competing)}), and "
                f"{labels.name!r} has none. If they are coded as censored, the observed risks are "
                "too high: give them a value of their own."
            )
            found.append(Finding("competing_events", (labels.name,), "reported", message))
        for horizon in outcome.horizons:
            check_support(horizon, follow_up, f" in {table.source}", 1)
        return replace(targets, findings=tuple(found))

    def _targets(self, labels: Labels, times: Floats) -> Targets:
        causes = self.statuses.causes(labels)
        is_usable, findings = usable_rows(labels.table, self.clock, times, causes)
        y = (
            causes
            if len(self.classes) > 2
            else (causes == EVENT) & (times <= (self.early or np.inf))
        )
        found = (*labels.findings, *findings, *self.statuses.findings(labels))
        return Targets(self, np.where(is_usable, y, -1), found, FollowUp(times, causes).y_extra)

    def _with_classes(self, follow_up: FollowUp) -> Self:
        counts = np.bincount(follow_up.cause, minlength=3)
        if min(counts[CENSORED], counts[COMPETING]) >= MIN_IN_CLASS:
            return replace(self, classes=("censored", "event", "competing event"))
        if counts[CENSORED] + counts[COMPETING] >= min(MIN_IN_CLASS, counts[EVENT] / 2):
            return replace(self, classes=("no event" if counts[COMPETING] else "censored", "event"))
        early = float(f"{np.median(follow_up.time[follow_up.time > 0]):.2g}")
        return replace(self, classes=("later or no event", "early event"), early=early)

    def _check_unit(self, follow_up: FollowUp, clock: Clock, source: str) -> list[Finding]:
        events = follow_up.time[follow_up.cause == EVENT]
        ratio = np.median(events) / np.median(self.times) if len(events) >= 5 else 1
        if self.is_stated:
            # Its few times say nothing of when events come, but follow-up must be of their size.
            ratio = max(np.quantile(follow_up.time, 0.9) / self.times[-1], 1)
        is_renamed = list(map(name_key, clock.columns)) != list(map(name_key, self.clock.columns))
        most = (
            MAX_DOUBTED_RATIO
            if is_renamed and self.clock.unit and not self.is_stated
            else MAX_TIME_RATIO
        )
        if ratio > most or 0 < ratio < 1 / most:
            remedy = (
                "End its name with days, months or years."
                if self.clock.unit
                else "Convert the column."
            )
            raise InputError(
                f"In {source}, {clock.name!r} seems to be in another unit than the model's "
                f"{self.clock.name!r}: its events come about {max(ratio, 1 / ratio):.0f} times "
                f"{'later' if ratio > 1 else 'sooner'}. {remedy}",
                "bad_values",
                clock.columns,
            )
        unit = self.clock.unit or f"the unit of {self.clock.name!r}"
        message = (
            f"{clock.name!r} is taken to be in {unit}, as the model's times are. Check that it is."
        )
        return [Finding("time_unit", clock.columns, "reported", message)] * is_renamed

    @override
    def facts(self, truth: Dataset) -> FollowUpFacts:
        from tumorlab.statistics.time_dependent import median_follow_up

        follow_up = FollowUp.of(truth.y_extra)
        counts = np.bincount(follow_up.cause, minlength=3).tolist()
        return FollowUpFacts(
            *(counts[EVENT], counts[COMPETING], counts[CENSORED]),
            *(list(self.statuses.events), self.clock.name, self.clock.unit),
            float(f"{median_follow_up(follow_up):.3g}"),
            list(self.horizons),
            self.is_horizon_default,
            *(list(self.statuses.censored), list(self.statuses.competing)),
        )

    @override
    def known_later(self, columns: Mapping[str, Column], targets: Targets) -> list[str]:
        return later.known_later(
            columns, targets.rows, FollowUp.of(targets.y_extra).only(targets.rows)
        )

    @override
    def check_rows(
        self, columns: Mapping[str, Column], targets: Targets, patients: Ints, source: str
    ) -> None:
        rows = targets.rows
        if n_distinct(patients) < len(rows):
            follow_up = FollowUp.of(targets.y_extra).only(rows)
            values = {name: column.values.numbers[rows] for name, column in columns.items()}
            starts = np.nan_to_num(values.get(self.clock.columns[0], 0))
            layout.refuse_intervals(follow_up, starts, patients, source)
            layout.refuse_stacked(follow_up, values, patients, source)

    @override
    def scarcest(self, truth: Dataset) -> tuple[int, str]:
        is_event = FollowUp.of(truth.y_extra).cause == EVENT
        return n_distinct(truth.groups[is_event]), "The group with the event"

    @override
    def contrasts(self, truth: Dataset) -> Floats:
        """A late batch has fewer events only because it was followed for less long."""
        return later.martingale_residuals(FollowUp.of(truth.y_extra))[:, None]

    @override
    def pictured(self, truth: Dataset) -> tuple[Ints, list[str]]:
        """By the state at the horizon, since "censored" mixes long survivors with the soon lost."""
        follow_up, horizon = FollowUp.of(truth.y_extra), self.horizons[0]
        is_over, when = follow_up.time <= horizon.time, horizon.in_words(self.clock.unit)
        states = {
            f"event by {when}": is_over & (follow_up.cause == EVENT),
            "competing event": is_over & (follow_up.cause == COMPETING),
            f"event-free at {when}": follow_up.time >= horizon.time,
            "censored earlier": is_over,
        }
        found, codes = np.unique(np.argmax([*states.values()], axis=0), return_inverse=True)
        return codes, [[*states][k] for k in found]

    @override
    def settled(self, truths: Sequence[Dataset], options: HorizonOptions) -> Self:
        own, *others = follow_ups = [FollowUp.of(truth.y_extra) for truth in truths]
        if (n_events := np.count_nonzero(own.cause == EVENT)) < MIN_EVENTS:
            raise InputError(
                f"Only {n_events} of the patients to fit on had the event "
                f"({listing(self.statuses.events)} in {self.target!r}), and at least "
                f"{MIN_EVENTS} must.",
                "too_few",
                [self.target],
            )
        asked = self._asked(options) or (default_horizon(follow_ups, self.clock.unit),)
        for horizon in asked:
            check_support(horizon, own, " outside the holdout" * bool(others), MIN_EVENTS)
            for other in others:
                check_support(horizon, other, " in the holdout", 0)
        times = grid_for(own, asked)
        return replace(self, times=times, horizons=asked, is_horizon_default=not options.horizon)

    @override
    def at_horizons(self, options: HorizonOptions) -> Self:
        asked = self._asked(options)
        if self.is_stated and (others := [h.name for h in asked if h.time not in self.times]):
            stated = listing(map(format_value, self.times), quote=False)
            raise InputError(
                t"The equation has a baseline at {stated} {self.clock.unit} alone, so "
                t"{Option('horizon')} cannot be {listing(others)}.",
                "limit",
                values=others,
            )
        if beyond := [each.name for each in asked if each.time > self.times[-1]]:
            raise InputError(
                t"The model's own follow-up supports a {Option('horizon')} of at most "
                t"{self.times[-1]:g} {self.clock.unit or f'in the unit of {self.clock.name!r}'}, "
                t"and not {listing(beyond)}.",
                "limit",
                values=beyond,
            )
        return replace(self, horizons=asked or self.horizons, is_horizon_default=False)

    def _asked(self, options: HorizonOptions) -> tuple[Horizon, ...]:
        # A comma after a unit is no decimal mark.
        parts = (re.split(r"(?<=[^\W\d]),", str(entry)) for entry in options.horizon)
        names = dict.fromkeys(name.strip() for part in parts for name in part)
        return tuple(parse_horizon(name, self.clock.unit, self.clock.name) for name in names)

    @override
    def check_options(self, options: StudyOptions) -> None:
        for name in FOR_CLASSES:
            if getattr(options, name, None):
                raise InputError(t"{Option(name)} is for classes, and this is a time to event.")

    @override
    def check_reading(
        self, auroc: Estimate, scores: Floats, truth: Dataset, options: DataOptions, source: str
    ) -> None:
        from tumorlab.statistics.concordance import harrell_c

        read = FollowUp.of(truth.y_extra)
        risks = risks_at(self.horizons[0].time, self.times, scores)
        # A concordance's standard error is about 0.3 over the root of its events.
        doubt = 1 / np.sqrt(max(1, min(np.bincount(read.cause, minlength=2)[:2])))
        gain = harrell_c(risks, read.swapped()) - max(0.5, harrell_c(risks, read))
        if options.positive is None and gain > max(doubt, MIN_SWAPPED_GAIN):
            raise InputError(
                t"In {source}, the model foretells who is censored better than who has the event, "
                t"so the statuses may be coded otherwise. Name the event with "
                t"{Option('positive')}.",
                "ambiguous",
                [self.target],
            )

    @override
    def losses(self, scores: Floats, truth: Dataset) -> Floats:
        from tumorlab.resampling.incidence import incidence_losses

        return incidence_losses(scores, truth)

    @override
    def calibrate(self, scores: list[Floats], truth: Dataset) -> Combination:
        from tumorlab.resampling.incidence import calibrate_incidence

        return calibrate_incidence(scores, truth)

    @override
    def fit_rule(
        self, scores: Floats, truth: Dataset, training: Dataset, goals: DecisionGoals
    ) -> tuple[None, RiskGroups]:
        """Without a cut-off, the groups are thirds of the held-out risks at the first horizon."""
        risks = RiskGroups.at(self.times, self.horizons[0].time, None).probabilities(scores)
        return None, self._rule(risks, goals.cutoff)

    def _rule(self, risks: Floats, cutoff: float | None) -> RiskGroups:
        if cutoff is None:
            return RiskGroups.in_thirds(self.times, self.horizons[0].time, risks)
        return self.rule_at(cutoff)

    @override
    def rule_at(self, cutoff: float, rule: Rule | None = None) -> RiskGroups:
        return RiskGroups.at(self.times, self.horizons[0].time, cutoff)

    @override
    def recalibrator(
        self, scorer: FittedStep, dataset: Dataset, assumed: Sequence[float], options: StudyOptions
    ) -> Recalibrator:
        from tumorlab.outcomes.survival.recalibration import HazardRecalibrator

        return HazardRecalibrator(scorer, dataset, self.horizons)

    @override
    def calibration_of(self, whole: Assessor) -> Metrics:
        from tumorlab.outcomes.survival.assessor import SurvivalAssessor

        assert isinstance(whole, SurvivalAssessor)
        return whole.first.estimates(("oe_ratio", "calibration_slope"))

    @override
    def decisions_of(self, whole: Assessor) -> Metrics:
        from tumorlab.outcomes.survival.threshold import threshold_metrics

        return threshold_metrics(whole.predictions, self.horizons[0].time)

    @override
    def for_score(self, truth: Dataset, options: StudyOptions, *, is_risk: bool) -> Self:
        if is_risk and len(options.horizon) != 1:
            raise InputError(
                t"A risk is that of the event by one time, and nothing in the data says which. "
                t"Give that time once with {Option('horizon')}. To judge only how it ranks, give "
                t"{Option('scale', 'marker')}.",
                "ambiguous",
            )
        settled = self.settled([truth], options)
        return replace(settled, times=tuple(sorted({each.time for each in settled.horizons})))

    @override
    def given(self, risks: Floats, cutoff: float | None, prevalence: float) -> tuple[Rule, Floats]:
        probabilities = np.repeat(risks[:, None], len(self.times), axis=1)
        return self._rule(probabilities, cutoff), probabilities

    @property
    @override
    def risk_columns(self) -> list[str]:
        return [f"risk_{each.name}" for each in self.horizons]

    @override
    def output_columns(
        self, probabilities: Floats, predicted: Ints, decided: Ints, *, typed: bool
    ) -> dict[str, Any]:
        groups = pa.array([*RISK_GROUPS, "refer"]).take(decided % (len(RISK_GROUPS) + 1))
        return {
            name: risks_at(each.time, self.times, probabilities).round(12)
            for name, each in zip(self.risk_columns, self.horizons, strict=True)
        } | {"risk_group": groups.to_numpy(zero_copy_only=False) if typed else groups}

    @override
    def link(self, log_hazards: Floats | None, incidence: Incidence | None) -> Hazards | None:
        if log_hazards is None or incidence is None:
            return None
        baseline = log_hazards.tolist(), incidence.n_jumps.tolist()
        return Hazards(list(self.horizons), self.clock.unit, self.times, *baseline)

    @override
    def truth_columns(self, truth: Dataset, *, typed: bool) -> dict[str, Any]:
        follow_up = FollowUp.of(truth.y_extra)
        return {"time": follow_up.time, "event": follow_up.cause}

    @override
    def assessor(self) -> type[Assessor]:
        from tumorlab.outcomes.survival.assessor import SurvivalAssessor

        return SurvivalAssessor

    @classmethod
    @override
    def reporter(cls) -> type[Reporter]:
        from tumorlab.outcomes.survival.reporter import SurvivalReporter

        return SurvivalReporter


def _asks_for_classes(table: Table, options: DataOptions) -> bool:
    return len(options.time) == 1 and is_none(options.time[0], table)
