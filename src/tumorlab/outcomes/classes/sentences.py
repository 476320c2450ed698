"""What the figures of a study of classes say, in plain words."""

import numpy as np

from tumorlab.errors import counted
from tumorlab.exhibits import origins
from tumorlab.exhibits.cells import (
    Cell,
    count,
    percent,
    with_interval,
)
from tumorlab.exhibits.phrases import (
    describe_adequacy,
    describe_calibration_faults,
    describe_net_benefit,
    describe_parameters,
    describe_ranking,
)
from tumorlab.outcomes.classes.results import ClassPart, ClassResults
from tumorlab.scoring.decision import DecisionRule


def verdict(results: ClassResults) -> str:
    metrics = results.metrics
    auroc = metrics["auroc"]
    if not auroc.is_defined:
        label = next(c.label for c in results.classes if c.n_rows)
        name = "specificity" if not metrics["sensitivity"].is_defined else "sensitivity"
        return (
            f"Everyone in this cohort is {label!r}, so it has no AUROC and shows only the model's "
            f"{name}: {with_interval(metrics[name], name)}."
        )
    pair = (
        "a case of {1.label!r} above a case of {0.label!r}".format(*results.classes)
        if len(results.classes) == 2
        else "a true member of a class above a non-member"
    )
    return describe_ranking(results, pair)


def describe_sample_size(results: ClassResults) -> str:
    size = results.assessment.sample_size
    if results.development:
        return (
            f"The cohort is {'large enough' if size.is_enough else 'too small'} for a firm "
            f"validation: that takes about {size.required_per_class} patients in each class, "
            f"and the smallest has {size.n_in_smallest_class:,}."
        )
    n_patients = size.n_independent
    asked = (
        f"Riley's criteria ask for {'at least ' * bool(size.is_lower_bound)}{size.required:,} "
        f"patients for {describe_parameters(size)}, and there are {n_patients:,}"
        f"{' independent ones' * (n_patients < results.n_patients)}."
    )
    return describe_adequacy(asked, "logistic", size, results)


def describe_cutoff(results: ClassResults) -> list[str]:
    model, settings = results.model, results.settings
    if model.rule.cutoff is None:
        return []
    if results.development:
        rest = f" {origins.whose_cutoff(results)}{origins.describe_assumption(results)}"
    else:
        source = "that of this sample" if settings.prevalence is None else "as given"
        share = percent(model.prevalence[1])
        rest = f" Risks and predictive values assume a prevalence of {share}, {source}."
    sentences = [
        f"The model predicts {results.classes[1].label!r} when the risk is "
        f"{model.rule.cutoff:.3g} or more.{rest}"
    ]
    if results.development and results.assessment.by_class:
        sentences.append(
            "Predictive values and calibration here are for "
            f"{percent(results.assessment.by_class[0].prevalence)}, "
            f"{'that of this cohort' if settings.prevalence is None else 'as given'}."
        )
    return sentences


def describe_referral_limits(results: ClassResults) -> list[str]:
    """Where the sample could not support the miss rate."""
    asked, rule = results.settings.miss_rate, results.model.rule
    if asked is None or not isinstance(rule, DecisionRule):
        return []
    return [
        f"Class {entry.label!r} has too few patients for a miss rate of {percent(asked)}; "
        f"referral keeps it to {percent(rate)}."
        for entry, rate in zip(results.classes, rule.miss_rates, strict=True)
        if rate > asked
    ]


def describe_sensitivity_limit(results: ClassResults) -> list[str]:
    asked, n_cases = results.settings.sensitivity, results.classes[-1].n_patients
    if asked is None or asked <= n_cases / (n_cases + 1):
        return []
    return [
        f"{counted(n_cases, 'positive patient')} can support a sensitivity of "
        f"{n_cases / (n_cases + 1):.1%} at most, so the cut-off aims at that."
    ]


def describe_rule(results: ClassResults) -> str:
    """How the prediction follows from the risks, and when that was settled."""
    settings = results.settings
    if results.model.rule.cutoff is None:
        return "The predicted class was the most probable one."
    if results.development:
        return origins.whose_cutoff(results)
    if settings.cutoff is not None:
        return "The cut-off was fixed in advance."
    if settings.sensitivity is not None:
        return (
            "The cut-off was chosen anew inside each training fold, to give a sensitivity of "
            f"{100 * settings.sensitivity:g}%."
        )
    return (
        "The cut-off was not searched for: it was the prevalence that the risks assume, which for "
        "calibrated risks maximises sensitivity plus specificity."
    )


def noun_of(results: ClassResults) -> str:
    if results.n_rows == results.n_patients:
        return "patients"
    return "images" if results.model.image_blocks else "rows"


def describe_accuracy(results: ClassResults) -> list[str]:
    metrics, classes = results.metrics, results.classes
    if not results.assessment.by_class:
        return []
    sensitivity, specificity, accuracy = (
        with_interval(metrics[m], m) for m in ("sensitivity", "specificity", "accuracy")
    )
    if len(classes) > 2:
        commonest = max(c.n_rows for c in classes) / results.n_rows
        return [
            f"It names the right one of {len(classes)} classes for {accuracy} of "
            f"{noun_of(results)}. Always naming the commonest would give {commonest:.1%}."
        ]
    return [
        f"At its cut-off it finds {sensitivity} of {classes[1].label!r}, and clears "
        f"{specificity} of {classes[0].label!r}. The ranges in brackets say how sure that is."
    ]


def per_1000(results: ClassPart, policy: str) -> list[list[Cell]]:
    """A rare error must not be rounded away."""
    return [
        [count(n) if n or not seen else Cell("under 1", 0) for n, seen in zip(*rows, strict=True)]
        for rows in zip(
            results.assessment.per_1000[policy], results.assessment.confusion[policy], strict=True
        )
    ]


def describe_1000(results: ClassResults) -> list[str]:
    if not results.assessment.by_class:
        return []
    counts, prevalence = results.assessment.per_1000, results.weighted_to_prevalence
    unit, referred = noun_of(results), sum(row[-1] for row in counts["decided"])

    def outcomes(policy: str) -> str:
        (_, alarms, *_), (missed, found, *_) = per_1000(results, policy)
        plural = "" if alarms in ("1", "under 1") else "s"
        return f"finds {found}, misses {missed} and raises {alarms} false alarm{plural}"

    if len(results.classes) > 2:
        right, decided_right = (np.trace(table) for table in counts.values())
        text = (
            f"Of 1,000 such {unit}, {right} are put in the right class and {1000 - right} in a "
            "wrong one."
        )
        referral = (
            f"{referred} are referred and {1000 - referred - decided_right} are still put in a "
            "wrong class"
        )
    else:
        who = f"{unit} at a prevalence of {percent(prevalence)}" if prevalence else f"such {unit}"
        text = (
            f"Of 1,000 {who}, {sum(counts['predicted'][1]) or 'under 1'} are "
            f"{results.classes[1].label!r}. The model {outcomes('predicted')}."
        )
        referral = f"it refers {referred}, {outcomes('decided')}"
    return [
        text
        + f" If unclear cases are referred, {referral}." * bool(results.settings.is_miss_rate_given)
    ]


def describe_miscalibration(part: ClassPart) -> str:
    """What is shown to be wrong with the level or the slope of the risks, if anything."""
    entries = part.assessment.by_class
    faults = {
        entry.label: describe_calibration_faults(
            entry.calibration.observed_over_expected, entry.calibration.slope
        )
        for entry in entries
    }
    sentences = [
        f"The predicted risks{f' of {label!r}' * (len(entries) > 1)} are {found}."
        for label, found in faults.items()
        if found
    ]
    return " ".join(sentences[:3])


def describe_calibration(part: ClassPart) -> str:
    entries = part.assessment.by_class
    if not entries:
        return "Calibration cannot be judged on patients of one class."
    if faults := describe_miscalibration(part):
        return faults
    if any(not entry.calibration.slope.is_defined for entry in entries):
        return "Calibration cannot be judged in full, since the classes' risks do not overlap."
    return "Neither the level nor the spread of the predicted risks is shown to be wrong."


def describe_benefit(part: ClassPart) -> str:
    [entry], prevalence = part.assessment.by_class, part.weighted_to_prevalence
    curves = entry.curves.cutoffs, entry.curves.net_benefit, entry.curves.net_benefit_of_all
    where = f"At a prevalence of {percent(prevalence)}" if prevalence else "In this sample"
    return describe_net_benefit(np.array(curves), entry.prevalence, where)
