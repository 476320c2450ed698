"""Sentences on where a frozen model, its cut-off and any update came from."""

from tumorlab.exhibits.cells import METRIC_NAMES, percent, shown, with_interval
from tumorlab.exhibits.phrases import describe_size
from tumorlab.exhibits.table import Table, Tables
from tumorlab.results import Results, Update

UPDATED = {"intercept": "a new intercept", "slope": "a new intercept and slope"}
SCALES = {"risk": "from 0 to 1", "percent": "from 0 to 100"}
BEFORE_AND_AFTER = (
    *("auroc", "oe_ratio", "calibration_slope", "brier", "log_loss", "ipa"),
    *("sensitivity", "specificity", "net_benefit"),
)


def subject_of(results: Results) -> str:
    """What the headline's figures are of."""
    origin = results.origin
    if origin.is_score:
        return f"{'Marker' if origin.kind == 'marker' else 'Risk'} {origin.name!r}"
    name = f"Method {results.saved_method!r}" if origin.is_trained else "The equation"
    return name + ", as it was given," * bool(results.update)


def describe_origin(results: Results) -> str:
    origin, then = results.origin, results.development
    if origin.kind == "marker":
        way = "Lower" if origin.is_reversed else "Higher"
        return (
            f"“{origin.name}” was assessed as a marker. {way} values count towards the outcome. It "
            "is no risk, so it has no calibration, Brier score or net benefit."
        )
    if origin.is_score:
        what = "the chance of not having the outcome" if origin.is_reversed else "a risk"
        return (
            f"“{origin.name}” was assessed as {what}, {SCALES[origin.kind]}, exactly as given. "
            "Whether it was developed on any of these patients could not be checked."
        )
    text = (
        f"The model is of tumorlab's method “{results.saved_method}”, developed on "
        f"{describe_size(then)}."
        if origin.is_trained and then
        else f"The model is a published equation{f' ({origin.name})' * bool(origin.name)}. Its "
        "development data were not at hand, so neither a shift from them nor an overlap with them "
        "could be checked."
    )
    return " ".join([text, *map(_describe_earlier, origin.updates)])


def notes_on_origin(results: Results) -> list[str]:
    """For the opening, where the model is not simply one that was trained."""
    return [describe_origin(results)] * bool(
        results.origin.updates or not results.origin.is_trained
    )


def _describe_earlier(update: Update) -> str:
    return f"It was then given {UPDATED[update.kind]}, fitted to {describe_size(update)}."


def describe_gaps(results: Results) -> str:
    """For a model that was not trained, and so can impute nothing."""
    return (
        "A missing value took the one that the equation states for it. Where it states none, or a "
        "value is unreadable or of an unknown category, the row has no score."
    ) * (not results.origin.is_score)


def whose_cutoff(results: Results) -> str:
    """For a frozen model with a cut-off."""
    origin = results.origin
    if results.settings.cutoff is not None:
        own = ", in place of the model's own" * (not origin.is_score)
        kept = " Referral keeps the model's thresholds, whose miss rate holds at any cut-off."
        return f"The cut-off was given for this evaluation{own}." + kept * results.model.rule.refers
    if origin.is_score:
        return "No cut-off was given, so it is the prevalence, and was not searched for."
    if origin.updates:
        return "The cut-off is the model's own, fixed when it was last updated."
    if origin.is_trained:
        return "The cut-off is the model's own, fixed when it was developed."
    return "The cut-off is the equation's own."


def describe_assumption(results: Results) -> str:
    """The prevalence that a frozen model's risks assume, where that is known."""
    if not results.model.prevalence:
        return ""
    when = "last update" if results.origin.updates else "development"
    share = percent(results.model.prevalence[1])
    return f" Its risks assume a prevalence of {share}, as in its {when}."


def describe_risk_groups(results: Results) -> str:
    """How the groups of a time to event were cut."""
    if (cutoff := results.model.rule.cutoff) is not None:
        source = whose_cutoff(results) if results.development else "It was fixed in advance."
        is_here = results.settings.cutoff is not None
        when = "the first horizon" if is_here else "the horizon that it was set for"
        return f"Two groups were split at a risk of {percent(cutoff)} by {when}. {source}"
    where = "the model's development" if results.development else "each training fold"
    if results.origin.is_score:
        where = "this cohort"
    elif results.origin.updates:
        where = "the cohort that the model was last updated on"
    return f"The risk groups are thirds of the predicted risk in {where}."


def describe_update(results: Results) -> list[str]:
    if not (update := results.update):
        return []
    now, before = update.metrics or {}, results.metrics | update.before
    names = [
        n for n in ("oe_ratio", "calibration_slope", "brier") if n in now and now[n].is_defined
    ]
    changes = [
        f"{METRIC_NAMES[n].replace('Observed', 'observed').replace('Calib', 'calib')} "
        f"{with_interval(now[n], n)}, from {with_interval(before[n], n).partition(' ')[0]}"
        for n in names
    ]
    cutoff = update.rule.cutoff
    return [
        f"A copy of the model was given {UPDATED[update.kind]}, fitted to this cohort. "
        f"Cross-validated by patient here, it has {'; '.join(changes)}. "
        + (f"Its cut-off is {cutoff:.3g}. " if cutoff is not None else "")
        + "That is no external validation of the copy, which needs a further cohort. Every other "
        "figure is for the model as it was given."
    ]


def describe_updating(results: Results) -> list[str]:
    """For the methods paragraph."""
    if not (update := results.update):
        return []
    return [
        f"Afterwards we fitted {UPDATED[update.kind]} to {_scale(update)}, and estimated the "
        f"updated model's performance by {update.folds}-fold cross-validation over patients, with "
        "its decision rule refitted in each fold."
    ]


def _scale(update: Update) -> str:
    return "the log odds" if update.lines[0].time is None else "the log cumulative hazard"


def update_tables(results: Results) -> Tables:
    if not (update := results.update):
        return
    now, before = update.metrics or {}, results.metrics | update.before
    rows = [
        [METRIC_NAMES[name], *(with_interval(each[name], name) for each in (before, now))]
        for name in BEFORE_AND_AFTER
        if name in now and name in before
    ]
    header = ["Measure", "As given (external)", "Updated (cross-validated)"]
    caption = (
        "Before and after the update, with 95% intervals, each at its own cut-off. Each fold has a "
        "line of its own, which lowers the cross-validated AUROC a little."
    )
    yield "update", Table(caption, header, rows)
    rows = [
        [line.of + ("" if line.time is None else f", at time {line.time:g}")]
        + [shown(number, "z.4f") for number in (line.intercept, line.slope)]
        for line in update.lines
    ]
    caption = f"The update, fitted to all these patients: new = a + b × old, on {_scale(update)}."
    yield "update_lines", Table(caption, ["Of", "a", "b"], rows)
