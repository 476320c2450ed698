"""How a time-to-event study was analysed, for the methods paragraph."""

from collections.abc import Callable, Iterator

from tumorlab.errors import listing
from tumorlab.exhibits import origins
from tumorlab.exhibits.references import EVENTS, ICI, NET_BENEFIT, RILEY, describe_widening
from tumorlab.outcomes.survival.facts import FollowUpFacts
from tumorlab.outcomes.survival.results import SurvivalResults
from tumorlab.outcomes.survival.sentences import any_of

MCLERNON = (
    "McLernon DJ, Giardiello D, Van Calster B, et al. Assessing performance and clinical "
    "usefulness in prediction models with survival outcomes: practical guidance for Cox "
    "proportional hazards models. Ann Intern Med 2023;176:105-14."
)
VAN_GELOVEN = (
    "van Geloven N, Giardiello D, Bonneville EF, et al. Validation of prediction models in the "
    "presence of competing risks: a guide through modern methods. BMJ 2022;377:e069249."
)
UNO = (
    "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating overall "
    "adequacy of risk prediction procedures with censored survival data. Stat Med 2011;30:1105-17."
)
GRAMBSCH = (
    "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 1994;81:515-26."
)


def describe_methods(
    results: SurvivalResults, facts: FollowUpFacts, cite: Callable[..., str]
) -> Iterator[str]:
    horizons = listing((facts.by(each.name) for each in facts.horizons), 50, quote=False)
    yield f"The event was {any_of(facts.events)} in “{results.target}”."
    if facts.censored:
        yield f"Patients with {any_of(facts.censored)} were censored at the end of their follow-up."
    if facts.competing:
        yield f"A status of {any_of(facts.competing)} was a competing event."
    unit = f", in {facts.time_unit}" * bool(facts.time_unit)
    yield f"Time was “{facts.time}”{unit}, and the risk of the event was predicted by {horizons}."
    if facts.median_follow_up > 0:
        median = facts.duration(facts.median_follow_up)
        yield f"Median follow-up, by the reverse Kaplan-Meier method, was {median}."
    if facts.n_competing:
        yield (
            "Risks were cumulative incidences that allow for competing events, observed risks were "
            "Aalen-Johansen estimates, and patients with a competing event counted as controls "
            f"{cite(VAN_GELOVEN)}."
        )
    if results.model.coefficients and results.validation:
        yield "Ties were handled by Efron's method." + (
            " Each cause had a Cox model of its own, so hazard ratios are cause-specific."
        ) * bool(facts.n_competing)
    yield origins.describe_risk_groups(results)
    yield (
        f"Following {cite(MCLERNON)}, discrimination was measured by the cumulative/dynamic AUROC "
        f"and by Uno's {cite(UNO)} and Harrell's C, both truncated at the horizon, and overall "
        "accuracy by the Brier score and its scaled form; censoring was allowed for by inverse "
        "probability weights from the reverse Kaplan-Meier estimate."
    )
    if batches := results.saved.within:
        yield (
            f"Since “{batches.column}” was tied to the hazard, patients were ranked only "
            "within its levels."
        )
    regression = "on pseudo-values" if facts.n_competing else "in a Cox model"
    yield (
        "Calibration was assessed by the ratio of observed to expected risk, the calibration slope "
        f"and the integrated calibration index {cite(ICI)}. The last two come from a regression "
        f"on the complementary log-log of the risk, {regression}. Clinical utility was assessed by "
        f"net benefit {cite(NET_BENEFIT)}."
    )
    yield "The 95% intervals come from influence functions, with a patient as the unit."
    if results.validation:
        yield describe_widening(results.validation, cite)
        yield "The whole cohort's observed risk involves no model, so its interval was not widened."
    if results.assessment.proportional_hazards:
        terms = " of the fitted terms, grouped by predictor" * bool(results.model.coefficients)
        yield f"Proportional hazards were tested on Schoenfeld residuals{terms} {cite(GRAMBSCH)}."
    criterion = (
        f"100 events {cite(EVENTS)}" if results.development else f"Riley's criteria {cite(RILEY)}"
    )
    yield f"The sample size was judged against {criterion}."
