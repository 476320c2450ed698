"""What the results by site and by subgroup say, in plain words."""

from collections.abc import Iterable, Sequence

from tumorlab.errors import counted
from tumorlab.exhibits.cells import METRIC_NAMES, describe_p, with_interval
from tumorlab.outcomes.base import Reporter
from tumorlab.results import CountsAndMetrics, Part, Stratified
from tumorlab.statistics.heterogeneity import MIN_TESTED, SLOPE
from tumorlab.statistics.intervals import Estimate

LEVEL = 0.05


def known(levels: Iterable[CountsAndMetrics], name: str) -> dict[str, Estimate]:
    found = {level.label: (level.metrics or {}).get(name) for level in levels}
    return {label: each for label, each in found.items() if each and each.is_defined}


def _range(levels: Sequence[CountsAndMetrics], name: str) -> str:
    values = [each.value for each in known(levels, name).values()]
    low, high = (f"{f(values):z.{3 if name == 'auroc' else 2}f}" for f in (min, max))
    return low if low == high else f"from {low} to {high}"


def describe_sites(part: Part, reporter: Reporter) -> list[str]:
    """Figures that pool the sites mix their levels of risk, so none is given."""
    if not part.sites:
        return []
    sites, is_holdout = part.sites.left_out or part.sites, part is not reporter.results
    n_judged = len(known(sites.levels, "auroc"))
    if is_holdout and len(sites.levels) < 2:
        return []
    if not n_judged:
        whose = " of the holdout" * is_holdout
        return [f"No site{whose} has the patients of each class needed to test it alone."]
    where = "By site in the holdout" if is_holdout else "By site"
    where = "At a site that the model was not fitted on" if part.sites.left_out else where
    text = (
        f"{where}, the AUROC{reporter.at} is {_range(sites.levels, 'auroc')} ({n_judged} of "
        f"{counted(len(sites.levels), 'site')} could be judged)"
    )
    if known(sites.levels, reporter.ratio):
        text += f", and observed over expected is {_range(sites.levels, reporter.ratio)}"
    if not (auroc := sites.summary.get("auroc")):
        return [f"{text}."]
    text += f". The random-effects average AUROC is {with_interval(auroc.average, 'auroc')}."
    if not (ahead := auroc.prediction):
        return [f"{text} Two sites are too few to say what another would give."]
    text += f" A new site can expect {ahead.low:.2f} to {ahead.high:.2f}"
    ratio = sites.summary.get(reporter.ratio)
    if not ratio or not (ahead := ratio.prediction):
        return [f"{text} (95% prediction interval)."]
    limits = f"{ahead.low:.2f} to " + (f"{ahead.high:.2f}" if ahead.high < 100 else "over 100")
    return [f"{text}, with observed over expected of {limits} (95% prediction intervals)."]


def describe_subgroups(reporter: Reporter, *, only_asked: bool = False) -> list[str]:
    """Those that nobody asked for are many looks at the data, and so do not lead."""
    shown = [each for each in reporter.results.subgroups if each.is_asked or not only_asked]
    return [_interactions(each, reporter) + _at_the_cutoff(each, reporter) for each in shown]


def _interactions(strata: Stratified, reporter: Reporter) -> str:
    measures = {
        "discrimination": {"auroc": "AUROC"},
        "calibration": {reporter.ratio: "observed over expected", SLOPE: "slope"},
    }
    clauses = []
    for question, test in strata.interaction.items():
        levels = [level for level in strata.levels if level.label in test.levels]
        ranges = ", ".join(
            f"{words} {_range(levels, m)}" for m, words in measures[question].items()
        )
        verb = "differs" if test.p < LEVEL else "is not shown to differ"
        clauses.append(f"{question} {verb} ({ranges}; {describe_p(test.p)})")
    if not clauses:
        return (
            f"No difference by {strata.column!r} could be tested: that takes two subgroups with "
            f"{MIN_TESTED} patients who have the outcome and {MIN_TESTED} who do not."
        )
    return f"By {strata.column!r}, {', and '.join(clauses)}."


def _at_the_cutoff(strata: Stratified, reporter: Reporter) -> str:
    """The first measure that no test covers, and whose intervals in two subgroups do not meet."""
    for name in (m for m in reporter.core if m not in (*reporter.ranking, reporter.ratio)):
        if len(own := known(strata.levels, name)) < 2:
            continue
        worst = min(own, key=lambda label: own[label].high)
        best = max(own, key=lambda label: own[label].low)
        if own[worst].high < own[best].low:
            found = (f"{with_interval(own[s], name)} for {s!r}" for s in (worst, best))
            return f" {METRIC_NAMES[name]} differs by {strata.column!r}: {' and '.join(found)}."
    return ""
