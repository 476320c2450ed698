"""The tables of a time-to-event study."""

from tumorlab.exhibits.cells import (
    METRIC_NAMES,
    count,
    intervals,
    p_value,
    percent,
    shown,
    with_interval,
)
from tumorlab.exhibits.table import Table, Tables, riley_table
from tumorlab.outcomes.survival.facts import FollowUpFacts
from tumorlab.outcomes.survival.results import HazardTest, SurvivalPart
from tumorlab.outcomes.survival.sentences import CHANGING_P


def survival_tables(part: SurvivalPart, facts: FollowUpFacts) -> Tables:
    found = part.assessment
    names = [name for name in METRIC_NAMES if name in found.by_horizon[0].metrics]
    titles = [
        "Events by then",
        "Still followed, event-free",
        "Observed risk",
        "Mean predicted risk",
    ]
    columns = [[*titles, *map(METRIC_NAMES.__getitem__, names), "Mean calibration error, ICI"]] + [
        [
            *(count(each.n_events), count(each.n_at_risk)),
            *(with_interval(each.observed, "accuracy"), percent(each.expected)),
            *intervals(each.metrics, names),
            with_interval(each.ici, "ici"),
        ]
        for each in found.by_horizon
    ]
    header = ["Measure", *(f"By {facts.by(each.name)}" for each in found.by_horizon)]
    yield (
        "horizons",
        Table("Each horizon, with 95% intervals.", header, list(zip(*columns, strict=True))),
    )

    rows = [
        [group.label.capitalize(), count(group.n_rows), count(group.n_events)]
        + [
            cell
            for observed, expected in zip(group.observed, group.expected, strict=True)
            for cell in (with_interval(observed, "accuracy"), percent(expected))
        ]
        for group in found.risk_groups
    ]
    risks = [
        f"{risk} by {facts.by(h.name)}"
        for h in found.by_horizon
        for risk in ("Observed", "Predicted")
    ]
    yield (
        "risk_groups",
        Table(
            "Risks in each risk group.", ["Group", "Rows", "Events in all follow-up", *risks], rows
        ),
    )

    rows = [[group.label.capitalize(), *map(count, group.n_at_risk)] for group in found.risk_groups]
    yield "at_risk", Table("Numbers at risk.", ["Group", *(f"{t:,g}" for t in found.ticks)], rows)

    rows = [
        [
            test.term,
            *(shown(test.chi_square, ".2f"), count(test.df)),
            p_value(test.p),
            _direction(test),
        ]
        for test in found.proportional_hazards
    ]
    header = ["Term", "Chi-square", "Degrees of freedom", "p", "With time, its hazard ratio"]
    yield "proportional_hazards", Table("Tests of proportional hazards.", header, rows)
    if found.sample_size.required:
        yield "sample_size", riley_table(found.sample_size)


def _direction(test: HazardTest) -> str:
    if test.trend is None or test.p >= CHANGING_P:
        return ""
    return ("rises" if test.trend > 0 else "falls") + f", for {test.contrast}" * bool(test.contrast)
