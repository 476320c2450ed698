"""A model against its base model, a plain regression and existing scores, in plain words."""

import numpy as np

from tumorlab.errors import Message, Option, listing
from tumorlab.exhibits.cells import describe_p, in_a_sentence, per_1000, percent, with_interval
from tumorlab.exhibits.phrases import describe_size, is_chance, within
from tumorlab.outcomes.base import Reporter
from tumorlab.report.heterogeneity import LEVEL
from tumorlab.results import AddedValue, Comparison, Part, Results
from tumorlab.statistics.intervals import Estimate

# What stands beside `auto`: the last two where the first would overfit.
PLAIN = {"regression": "plain", "logistic": "ridge", "cox": "ridge"}
MAX_NAMED = 4


def _signed(difference: Estimate, metric: str) -> str:
    return with_interval(difference, metric, signed=True)


def _direction(auroc: Estimate, loss: Estimate) -> int:
    """1 where either difference shows a gain and neither a loss, -1 for the reverse, or else 0."""
    return int(auroc.low > 0 or loss.high < 0) - int(auroc.high < 0 or loss.low > 0)


def describe_added_value(reporter: Reporter) -> list[str]:
    """The test says whether there is information, and the differences how much it helps."""
    results = reporter.results
    if not (found := results.added_value):
        return []
    # One interval that just clears zero is too little to say that a marker helps.
    helps = found.auroc.low > 0 and found.log_loss.high < 0
    added, direction = found.added_columns, min(_direction(found.auroc, found.log_loss), int(helps))
    subject = listing(added) if len(added) <= MAX_NAMED else f"The other {len(added):,} predictors"
    if is_panel := bool(results.settings.max_features):
        subject, added = "The selected panel", [""]
    base, is_one = listing(found.base_columns, 2 * MAX_NAMED), len(added) == 1
    test = found.lr_p is not None and f"{found.test}, {describe_p(found.lr_p)}"
    if found.lr_p is not None and found.lr_p < LEVEL:
        claim = f"{subject} add{'s' * is_one} information to {base} ({test})."
        size = {
            1: "That helps on unseen patients",
            0: "How much that helps on unseen patients is uncertain",
            -1: "Yet this model does worse than the base model on unseen patients",
        }[direction]
    else:
        if direction > 0:
            claim = f"{subject} improve{'s' * is_one} on {base}"
            claim += f", though the test does not show it ({test})." if test else "."
        else:
            claim = f"{subject} {'is' if is_one else 'are'} not shown to add to {base}"
            claim += f" ({test})." if test else "."
        lack = "A selection allows" if is_panel else "So many parameters allow"
        claim += f" {lack} no likelihood-ratio test." * (not test)
        size = "On unseen patients" + " the model does worse than the base model" * (direction < 0)
    if (other := found.lr_p_competing) is not None:
        claim += " That test is of the event's own hazard. For the competing event's, "
        claim += describe_p(other) + ", and that moves the risk too" * (other < LEVEL) + "."
    said = [f"{claim} {size}{within(results)}: {_gains(found, results, reporter.at)}."]
    if held := results.holdout and results.holdout.added_value:
        said.append(f"Against the base model in the holdout: {_gains(held, results, reporter.at)}.")
    return said


def _gains(found: AddedValue, results: Results, at: str) -> str:
    gains = []
    if found.auroc.is_defined:
        gains.append(
            f"the AUROC{at} goes from {found.base['auroc'].value:.3f} to "
            f"{found.model['auroc'].value:.3f}, by {_signed(found.auroc, 'auroc')}"
        )
    gains.append(f"log loss changes by {_signed(found.log_loss, 'log_loss')}")
    where = "a threshold" if results.model.rule.cutoff is None else "the cut-off"
    gains += [
        f"net benefit at {where} of {percent(each.threshold)} by {per_1000(each.difference)} "
        "per 1,000"
        for each in found.net_benefit
        if each.is_main
    ]
    n = found.n_complete_rows
    return f"in the {n or 0:,} rows that have every base column, " * bool(n) + "; ".join(gains)


def other_methods(part: Part) -> list[str]:
    """Those beside the saved one, less any base model, which comes last."""
    return list(part.methods)[1 : -1 if part.added_value else None]


def plain_method(results: Results) -> str | None:
    """The better of the regressions that a more complex model ran beside."""
    if results.saved_method in PLAIN:
        return None
    names = PLAIN if results.saved_method == "auto" else ["regression"]
    aurocs = {n: results.methods[n].metrics["auroc"].value for n in names if n in results.methods}
    return max(aurocs, key=aurocs.__getitem__, default=None)


def describe_complexity(reporter: Reporter) -> list[Message]:
    results, loss = reporter.results, reporter.loss
    if not (name := plain_method(results)) or not (gaps := results.methods[name].difference):
        return []
    auroc, lost = (gaps[metric].map(np.negative) for metric in ("auroc", loss))
    if not auroc.is_defined or is_chance(results):
        return []
    figures = (
        f"against a {PLAIN[name]} regression on the same folds, {results.saved_method!r} changes "
        f"the AUROC{reporter.at} by {_signed(auroc, 'auroc')} and the {in_a_sentence(loss)} by "
        f"{_signed(lost, loss)}"
    )
    if (direction := _direction(auroc, lost)) > 0:
        return [Message(f"The complexity bought something: {figures}.")]
    verdict = "The complexity did harm" if direction else "No gain from the complexity is shown"
    remedy = t"For a model that can be printed, use {Option('method', name)}."
    return [Message(t"{verdict}: {figures}. {remedy}")]


def describe_existing_score(results: Results, each: Comparison) -> Message:
    gain, name = each.difference, each.column
    noun = "score" if results.origin.is_score else "model"
    relation = (
        "does better than"
        if gain.low > 0
        else "does worse than"
        if gain.high < 0
        else "is not shown to differ in AUROC from"
    )
    if name in results.features:
        use = t"The model uses {name!r} too"
        if not results.development:
            use = t"{use}; to set the two apart, name it in {Option('compare')} alone"
    elif any(f.kind == "comparator" and name in f.columns for f in results.findings):
        remedy = t"use {Option('keep', name)}"
        if results.settings.formula:
            remedy = t"put it in {Option('formula')}"
        use = t"The model does not use {name!r}; to make it a predictor too, {remedy}"
    else:
        use = t"The model does not use {name!r}"
    # What someone else's score is made of is not known.
    last = t" {use}." if noun == "model" else ""
    return Message(
        t"The {noun} {relation} {name!r}{within(results)}: AUROC {each.model.value:.3f} against "
        t"{each.score.value:.3f}, a difference of {_signed(gain, 'auroc')} in "
        t"{describe_size(each)}.{last}"
    )
