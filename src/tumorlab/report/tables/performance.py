"""Tables of how well a model did. A `part` is a whole study's results, or its holdout's."""

from collections.abc import Sequence

import numpy as np

from tumorlab.report.cells import count, number, percent, shown, with_interval
from tumorlab.report.opening import per_1000
from tumorlab.report.tables.table import Table, Tables
from tumorlab.report.wording import METRIC_NAMES, Results, saved_results, within

CALIBRATION_NAMES = {
    "intercept": "Intercept (ideal 0)",
    "slope": "Slope (ideal 1)",
    "observed_over_expected": "Observed / expected (ideal 1)",
    "ici": "Mean error, ICI",
    "e50": "Median error, E50",
    "e90": "90th centile, E90",
    "emax": "Largest error, Emax",
}
NAMES = METRIC_NAMES | {"observed_over_expected": "Observed / expected"}


def _cells(metrics: Results, names: Sequence[str]) -> list[str]:
    return [with_interval(metrics[name], name) for name in names]


def _weighting(part: Results) -> str:
    """What a caption must say of figures that are not those of the rows as they came."""
    text = f" Estimated{within(part)}." * bool(within(part))
    if prevalence := part["weighted_to_prevalence"]:
        text += f" The classes are weighted to a prevalence of {percent(prevalence)}."
    return text


def _performance(part: Results) -> Table:
    saved = saved_results(part)
    columns = {
        "Per row" if "per_patient" in saved else "Value": saved["metrics"],
        "DeLong or Wilson": saved["textbook_intervals"],
        "Per patient": saved.get("per_patient"),
        "Pooled": saved.get("pooled"),
        "In development": part.get("development", {}).get("metrics"),
    }
    columns = {title: column for title, column in columns.items() if column}
    rows = [
        [name, *(with_interval(c[m], m) if m in c else "" for c in columns.values())]
        for m, name in METRIC_NAMES.items()
        if m in saved["metrics"] and (part["by_class"] or saved["metrics"][m]["value"] is not None)
    ]
    caption = f"Performance, with 95% intervals.{_weighting(part)}"
    if "In development" in columns:
        caption += " The last column is for the development's own prevalence."
    return Table(caption, ["Measure", *columns], rows)


def _confusion(part: Results, labels: list[str], policy: str, caption: str) -> Table:
    order = list(range(len(labels)))[:: -1 if len(labels) == 2 else 1]
    counts, referred = part["confusion"][policy], ["Referred"] * (policy == "decided")
    rows = [
        [
            labels[k],
            *(count(counts[k][j]) for j in order + [-1] * len(referred)),
            count(sum(counts[k])),
        ]
        for k in order
    ]
    if within(part):
        caption += " Rows are weighted, so that every class has the same mix of "
        caption += f"{saved_results(part)['within']['column']!r}."
    if part.get("validation", {}).get("repeats", 1) > 1:
        caption += " Counts are means over the repeats."
    if prevalence := part["weighted_to_prevalence"]:
        caption += (
            " The totals are the sample's, so accuracy, predictive values and the share referred "
            f"at a prevalence of {percent(prevalence)} follow from the table of 1,000 instead."
        )
    return Table(
        caption, ["Outcome", *(f"Called {labels[k]}" for k in order), *referred, "Total"], rows
    )


def performance_tables(part: Results, labels: list[str]) -> Tables:
    is_binary = len(labels) == 2
    yield "performance", _performance(part)
    if not is_binary:
        names = ("auroc", "sensitivity", "specificity", "ppv", "npv", "missed")
        rows = [[entry["label"], *_cells(entry["metrics"], names)] for entry in part["by_class"]]
        yield (
            "classes",
            Table(
                f"Each class against the rest.{_weighting(part)}",
                ["Class", *(NAMES[n] for n in names)],
                rows,
            ),
        )

    measures = [entry["calibration"] for entry in part["by_class"]]
    grid = [["Measure", *CALIBRATION_NAMES.values()]] + [
        ["Value" if is_binary else entry["label"], *_cells(each, list(CALIBRATION_NAMES))]
        for entry, each in zip(part["by_class"], measures, strict=True)
    ]
    header, *rows = list(map(list, zip(*grid, strict=True))) if len(grid) < 6 else grid
    if measures:
        caption = f"Calibration, with 95% intervals.{_weighting(part)}"
        yield "calibration", Table(caption, header, rows)

    caption = "Outcome against prediction, in rows. Nobody is referred here."
    yield "confusion", _confusion(part, labels, "predicted", caption)
    caption = "Outcome against decision, in rows, when unclear cases are referred."
    yield "referral", _confusion(part, labels, "decided", caption)
    yield "per_1000", _per_1000(part, labels)
    rows = [
        [
            number(c["cutoff"]),
            *_cells(c, ("sensitivity", "specificity")),
            percent(c["ppv"]),
            percent(c["npv"]),
            shown(1000 * c["net_benefit"], "z.1f"),
        ]
        for c in part.get("cutoffs", [])
    ]
    header = ["Cut-off", "Sensitivity", "Specificity", "PPV", "NPV", "Net benefit per 1,000"]
    caption = f"Other cut-offs. A risk at or above the cut-off is positive.{_weighting(part)}"
    yield "cutoffs", Table(caption, header, rows)


def _per_1000(part: Results, labels: list[str]) -> Table:
    rows = []
    for name, policy in (
        ("predicted", "All are answered"),
        ("decided", "Unclear cases are referred"),
    ):
        counts = np.array(part["per_1000"][name])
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
    return Table(f"What happens to 1,000.{_weighting(part)}", header, rows, max_shown=100)


def side_tables(part: Results, labels: list[str]) -> Tables:
    rows = [
        [
            name,
            with_interval(method["metrics"]["auroc"], "auroc"),
            _difference(method, "auroc"),
            with_interval(method["metrics"]["log_loss"], "log_loss"),
            _difference(method, "log_loss"),
        ]
        for name, method in part["methods"].items()
    ]
    header = ["Method", "AUROC", "Difference in AUROC", "Log loss", "Difference in log loss"]
    yield "methods", Table("Methods on the same folds.", header, rows if len(rows) > 1 else [])

    rows = [
        [
            each["column"] + " (low values mean high risk)" * each["is_reversed"],
            count(each["n_rows"]),
        ]
        + [with_interval(each[name], "auroc") for name in ("model", "score")]
        + [with_interval(each["difference"], "auroc", signed=True)]
        for each in part["compared"]
    ]
    header = ["Existing score", "Rows", "Model's AUROC", "Score's AUROC", "Difference"]
    yield (
        "compared",
        Table("The model against existing scores, on the rows that have the score.", header, rows),
    )

    strata = [
        (f"{s['column']}: {level['label']}", level)
        for s in part["subgroups"]
        for level in s["levels"]
    ]
    yield "subgroups", _strata("Results by subgroup.", "Subgroup", strata, labels)
    if sites := part.get("sites"):
        strata = [(level["label"], level) for level in sites["levels"]]
        yield "sites", _strata("Results by site.", sites["column"], strata, labels)
        if left_out := sites.get("left_out"):
            strata = [(level["label"], level) for level in left_out["levels"]]
            strata += [("These sites pooled", left_out["pooled"])] * bool(left_out["pooled"])
            caption = "Each site scored by a model fitted on the other sites."
            yield "sites_left_out", _strata(caption, sites["column"], strata, labels)


def _difference(method: Results, metric: str) -> str:
    if "difference" not in method:
        return "saved model"
    return with_interval(method["difference"][metric], metric, signed=True)


def _strata(
    caption: str, title: str, strata: list[tuple[str, Results]], labels: list[str]
) -> Table:
    is_binary = len(labels) == 2
    names = [
        "auroc",
        "sensitivity",
        "specificity",
        "observed_over_expected" if is_binary else "accuracy",
    ]
    rows = [
        [label, count(level["n_patients"])]
        + (
            [count(level["patients_by_class"][1])] * is_binary + _cells(level["metrics"], names)
            if level["metrics"]
            else [""] * is_binary + ["too few patients", "", "", ""]
        )
        for label, level in strata
    ]
    header = [title, "Patients", *[f"With {labels[1]}"] * is_binary, *(NAMES[n] for n in names)]
    return Table(caption, header, rows, max_shown=120)
