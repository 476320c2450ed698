"""The tables of a study of classes."""

import numpy as np

from tumorlab.exhibits.cells import (
    METRIC_NAMES,
    count,
    intervals,
    number,
    percent,
    shown,
    with_interval,
)
from tumorlab.exhibits.phrases import (
    describe_weights,
)
from tumorlab.exhibits.table import Table, Tables, riley_table
from tumorlab.outcomes.classes.results import ClassPart
from tumorlab.outcomes.classes.sentences import per_1000

CALIBRATION_NAMES = {
    "intercept": "Intercept (ideal 0)",
    "slope": "Slope (ideal 1)",
    "observed_over_expected": "Observed / expected (ideal 1)",
    "ici": "Mean error, ICI",
    "e50": "Median error, E50",
    "e90": "90th centile, E90",
    "emax": "Largest error, Emax",
}


def class_tables(part: ClassPart, n_repeats: int, labels: list[str]) -> Tables:
    is_binary = len(labels) == 2
    yield from _recalibration(part, labels)
    if part.assessment.sample_size.required:
        yield "sample_size", riley_table(part.assessment.sample_size)
    if not is_binary:
        names = ("auroc", "sensitivity", "specificity", "ppv", "npv", "missed")
        rows = [
            [entry.label, *intervals(entry.metrics, names)] for entry in part.assessment.by_class
        ]
        yield (
            "classes",
            Table(
                f"Each class against the rest.{describe_weights(part)}",
                ["Class", *(METRIC_NAMES[n] for n in names)],
                rows,
            ),
        )

    measures = [entry.calibration for entry in part.assessment.by_class]
    grid = [["Measure", *CALIBRATION_NAMES.values()]] + [
        ["Value" if is_binary else entry.label, *intervals(vars(each), list(CALIBRATION_NAMES))]
        for entry, each in zip(part.assessment.by_class, measures, strict=True)
    ]
    header, *rows = list(map(list, zip(*grid, strict=True))) if len(grid) < 6 else grid
    if measures:
        caption = f"Calibration, with 95% intervals.{describe_weights(part)}"
        yield "calibration", Table(caption, header, rows)

    caption = "Outcome against prediction, in rows. Nobody is referred here."
    yield "confusion", _confusion(part, n_repeats, labels, "predicted", caption)
    caption = "Outcome against decision, in rows, when unclear cases are referred."
    yield "referral", _confusion(part, n_repeats, labels, "decided", caption)
    yield "per_1000", _per_1000(part, labels)
    rows = [
        [
            number(c.cutoff),
            *intervals(vars(c), ("sensitivity", "specificity")),
            percent(c.ppv),
            percent(c.npv),
            shown(1000 * c.net_benefit, "z.1f"),
        ]
        for c in part.assessment.cutoffs
    ]
    header = ["Cut-off", "Sensitivity", "Specificity", "PPV", "NPV", "Net benefit per 1,000"]
    caption = f"Other cut-offs. A risk at or above the cut-off is positive.{describe_weights(part)}"
    yield "cutoffs", Table(caption, header, rows)


def _confusion(
    part: ClassPart, n_repeats: int, labels: list[str], policy: str, caption: str
) -> Table:
    order = list(range(len(labels)))[:: -1 if len(labels) == 2 else 1]
    counts, referred = part.assessment.confusion[policy], ["Referred"] * (policy == "decided")
    rows = [
        [
            labels[k],
            *(count(counts[k][j]) for j in order + [-1] * len(referred)),
            count(sum(counts[k])),
        ]
        for k in order
    ]
    if part.saved.within:
        caption += " Rows are weighted, so that every class has the same mix of "
        caption += f"{part.saved.within.column!r}."
    if n_repeats > 1:
        caption += " Counts are means over the repeats."
    if prevalence := part.weighted_to_prevalence:
        caption += (
            " The totals are the sample's, so accuracy, predictive values and the share referred "
            f"at a prevalence of {percent(prevalence)} follow from the table of 1,000 instead."
        )
    return Table(
        caption, ["Outcome", *(f"Called {labels[k]}" for k in order), *referred, "Total"], rows
    )


def _per_1000(part: ClassPart, labels: list[str]) -> Table:
    rows = []
    for name, policy in (
        ("predicted", "All are answered"),
        ("decided", "Unclear cases are referred"),
    ):
        counts = np.array(part.assessment.per_1000[name])
        called, referred = counts[:, : len(labels)], counts[:, len(labels) :].sum(axis=1)
        if len(labels) == 2:
            (cleared, alarms, *_), (missed, found, *_) = per_1000(part, name)
            rows.append([policy, found, missed, alarms, cleared, count(referred.sum())])
            continue
        for k, label in enumerate(labels):
            errors = called[k].sum() - called[k, k], called[:, k].sum() - called[k, k]
            rows.append([f"{policy}: {label}", *map(count, (called[k, k], *errors, referred[k]))])
    header = [
        "Policy",
        "Found",
        "Missed",
        "False alarms",
        *["Cleared"] * (len(labels) == 2),
        "Referred",
    ]
    return Table(f"What happens to 1,000.{describe_weights(part)}", header, rows, max_shown=100)


def _recalibration(part: ClassPart, labels: list[str]) -> Tables:
    rows = [
        [f"{labels[each.k]}: " * (len(labels) > 2) + update.update.capitalize()]
        + [shown(getattr(update, name), "z.2f") for name in ("intercept", "slope")]
        + [shown(getattr(update, name), ".4f") for name in ("brier", "log_loss")]
        + [with_interval(getattr(update, name), name) for name in ("observed_over_expected", "ici")]
        for each in part.assessment.recalibration
        for update in each.updates
    ]
    header = ["Update", "a", "b", "Brier score", "Log loss", "Observed / expected", "ICI"]
    caption = "Updated log odds = a + b × the model's log odds."
    yield "recalibration", Table(caption, header, rows, max_shown=150)
