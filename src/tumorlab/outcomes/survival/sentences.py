"""What the figures of a time-to-event study say, in plain words."""

import numpy as np

from tumorlab.errors import listing
from tumorlab.exhibits.cells import percent, with_interval
from tumorlab.exhibits.phrases import (
    describe_adequacy,
    describe_calibration_faults,
    describe_net_benefit,
    describe_parameters,
    describe_pooled,
    describe_ranking,
    is_chance,
    within,
)
from tumorlab.outcomes.survival.facts import FollowUpFacts
from tumorlab.outcomes.survival.results import AtHorizon, SurvivalPart, SurvivalResults

# Many terms are tested, and a large cohort shows even a slight departure.
CHANGING_P = 0.01


def facts_of(results: SurvivalResults) -> FollowUpFacts:
    assert isinstance(results.outcome, FollowUpFacts)
    return results.outcome


def any_of(statuses: list[str]) -> str:
    return " or ".join(f"“{status}”" for status in statuses)


def first_horizon(results: SurvivalResults) -> str:
    facts = facts_of(results)
    return facts.by(facts.horizons[0].name)


def verdict(results: SurvivalResults) -> str:
    auroc, by = results.metrics["auroc"], first_horizon(results)
    if not auroc.is_defined:
        return f"These patients cannot show how well the model ranks the risk by {by}."
    if is_chance(results) and (concordance := results.metrics["c_index"]).low > 0.5:
        return (
            f"The evidence that this model beats chance is mixed. The interval of its AUROC at {by}"
            f"{within(results)}, {with_interval(auroc, 'auroc')}, does not lie above 0.5. That of "
            "Uno's C, which also counts the order of the events until then, does: "
            f"{with_interval(concordance, 'c_index')}.{describe_pooled(results)}"
        )
    pair = f"a patient who has the event by {by} above one who does not"
    return describe_ranking(results, pair, f" at {by}")


def describe_groups(results: SurvivalResults) -> list[str]:
    groups, first = results.assessment.risk_groups, results.assessment.by_horizon[0]
    known = [
        f"{percent(g.observed[0].value)} in the {g.label}"
        for g in groups
        if g.observed[0].is_defined
    ]
    text = (
        f"By {first_horizon(results)}, {with_interval(first.observed, 'accuracy')} have the event"
    )
    text += f": {listing(known, quote=False)} risk group" * (len(known) > 1)
    return [f"{text}."] * first.observed.is_defined


def describe_horizons(results: SurvivalResults) -> str:
    facts = facts_of(results)
    horizons = listing((facts.by(each.name) for each in facts.horizons), quote=False)
    text = f"The model gives the risk of the event by {horizons}"
    text += ", allowing for a competing event that comes first" * bool(facts.n_competing)
    chosen = " No horizon was given, so that is a round one which the follow-up supports."
    return f"{text}.{chosen * facts.is_horizon_default}"


def describe_miscalibration(part: SurvivalPart, facts: FollowUpFacts) -> str:
    return " ".join(
        f"The predicted risks by {facts.by(each.name)} are {faults}."
        for each in part.assessment.by_horizon[:3]
        if (
            faults := describe_calibration_faults(
                each.metrics["oe_ratio"], each.metrics["calibration_slope"]
            )
        )
    )


def describe_calibration(part: SurvivalPart, facts: FollowUpFacts) -> str:
    if not part.metrics["calibration_slope"].is_defined:
        return "These patients have too few events to judge the calibration in full."
    sound = "Neither the level nor the spread of the predicted risks is shown to be wrong."
    return describe_miscalibration(part, facts) or sound


def describe_benefit(each: AtHorizon, facts: FollowUpFacts) -> str:
    curve, where = each.decisions, f"For the risk by {facts.by(each.name)}"
    if not each.metrics["auroc"].low > 0.5:
        # A decision curve has no interval, and noise alone can lift it.
        return (
            f"{where}, no net benefit is established: the AUROC is not shown to be above 0.5, so "
            "any gain in the curve may be chance."
        )
    curves = np.array([curve.cutoffs, curve.net_benefit, curve.net_benefit_of_all])
    return describe_net_benefit(curves, each.observed.value, where)


def describe_hazards(results: SurvivalResults) -> str:
    tests = results.assessment.proportional_hazards
    if not tests:
        return "There are too few events to test whether the hazards are proportional."
    score, *predictors = tests
    way = "weakens" if (score.trend or 0) < 0 else "grows"
    text = (
        f"The effect of the model's score {way} with time, so judge it at each horizon."
        if score.p < CHANGING_P
        else "The effect of the model's score is not shown to change with time."
    )
    if changing := [each.term for each in predictors if each.p < CHANGING_P]:
        text += f" The hazards are not proportional in {listing(changing)}."
    if results.model.equation and any(each.p < CHANGING_P for each in tests):
        text += f" The hazard ratios{' of these' * bool(changing)} are averages over follow-up."
    return text


def doubts_on_ratios(results: SurvivalResults) -> list[str]:
    if not results.metrics:
        return ["Proportional hazards were not tested."]
    tests = results.assessment.proportional_hazards
    if not any(each.p < CHANGING_P for each in tests):
        return []
    changing = [each.term for each in tests[1:] if each.p < CHANGING_P]
    where = listing(changing) if changing else "the model's score"
    return [
        f"The hazards are not proportional in {where} (p < {CHANGING_P}), so the hazard ratios"
        f"{' of these' * bool(changing)} are averages over follow-up, and change with its length."
    ]


def describe_sample_size(results: SurvivalResults) -> str:
    size = results.assessment.sample_size
    if results.development:
        return (
            f"The cohort is {'large enough' if size.is_enough else 'too small'} for a firm "
            f"validation: that takes about {size.required_events} events, and it has "
            f"{size.n_events:,} by {first_horizon(results)}."
        )
    asked = (
        f"Riley's criteria ask for {'at least ' * bool(size.is_lower_bound)}{size.required:,} "
        f"patients with {size.required_events:,} events for "
        f"{describe_parameters(size)}, and there are {size.n_independent:,} with "
        f"{size.n_events:,}."
    )
    return describe_adequacy(asked, "Cox", size, results)
