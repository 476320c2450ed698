"""Tables of how well a model did. A `part` is a whole study's results, or its holdout's."""

from collections.abc import Sequence

import numpy as np

from tumorlab.report.opening import per_1000
from tumorlab.report.tables.table import Table, Tables, count, number
from tumorlab.report.wording import METRIC_NAMES, Results, with_interval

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


def performance_tables(part: Results, labels: list[str]) -> Tables:
    saved, is_binary = next(iter(part["methods"].values())), len(labels) == 2
    columns = {"Value": saved["metrics"]}
    if "per_patient" in saved:
        columns = {"Per row": saved["metrics"], "Per patient": saved["per_patient"]}
    if development := part.get("development", {}).get("metrics"):
        columns["In development"] = development
    rows = [
        [name, *(with_interval(c[m], m) if m in c else "" for c in columns.values())]
        for m, name in METRIC_NAMES.items()
        if m in saved["metrics"]
    ]
    yield "performance", Table("Performance, with 95% intervals.", ["Measure", *columns], rows)

    if not is_binary:
        names = ("auroc", "sensitivity", "specificity", "ppv", "npv", "missed")
        rows = [[entry["label"], *_cells(entry["metrics"], names)] for entry in part["by_class"]]
        yield (
            "classes",
            Table("Each class against the rest.", ["Class", *(NAMES[n] for n in names)], rows),
        )

    measures = [entry["calibration"] for entry in part["by_class"]]
    grid = [["Measure", *CALIBRATION_NAMES.values()]] + [
        ["Value" if is_binary else entry["label"], *_cells(each, list(CALIBRATION_NAMES))]
        for entry, each in zip(part["by_class"], measures, strict=True)
    ]
    header, *rows = list(map(list, zip(*grid, strict=True))) if len(grid) < 6 else grid
    yield "calibration", Table("Calibration, with 95% intervals.", header, rows)

    for name, caption, extra in (
        ("predicted", "Outcome against prediction, in rows. Nobody is referred here.", []),
        (
            "decided",
            "Outcome against decision, in rows, when unclear cases are referred.",
            ["Referred"],
        ),
    ):
        order = list(range(len(labels)))[:: -1 if is_binary else 1]
        counts = part["confusion"][name]
        is_mean = any(n % 1 for row in counts for n in row)
        rows = [
            [
                labels[k],
                *(count(counts[k][j]) for j in order + [-1] * len(extra)),
                count(sum(counts[k])),
            ]
            for k in order
        ]
        header = ["Outcome", *(f"Called {labels[k]}" for k in order), *extra, "Total"]
        caption += " Counts are means over the repeats." * is_mean
        yield "confusion" if not extra else "referral", Table(caption, header, rows)

    yield "per_1000", _per_1000(part, labels)
    rows = [
        [
            number(c["cutoff"]),
            *_cells(c, ("sensitivity", "specificity")),
            f"{c['ppv']:.1%}",
            f"{c['npv']:.1%}",
            f"{1000 * c['net_benefit']:z.1f}",
        ]
        for c in part.get("cutoffs", [])
    ]
    header = ["Cut-off", "Sensitivity", "Specificity", "PPV", "NPV", "Net benefit per 1,000"]
    yield (
        "cutoffs",
        Table("Other cut-offs. A risk at or above the cut-off is positive.", header, rows),
    )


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
            rows.append([policy, found, missed, alarms, cleared, str(referred.sum())])
            continue
        for k, label in enumerate(labels):
            errors = called[k].sum() - called[k, k], called[:, k].sum() - called[k, k]
            rows.append([f"{policy}: {label}", *map(str, (called[k, k], *errors, referred[k]))])
    header = [
        "Policy",
        "Found",
        "Missed",
        "False alarms",
        *["Cleared"] * (len(labels) == 2),
        "Referred",
    ]
    return Table("What happens to 1,000.", header, rows, most_shown=100)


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
            f"{each['n_rows']:,}",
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
        [label, f"{level['n_patients']:,}"]
        + (
            [f"{level['patients_by_class'][1]:,}"] * is_binary + _cells(level["metrics"], names)
            if level["metrics"]
            else [""] * is_binary + ["too few patients", "", "", ""]
        )
        for label, level in strata
    ]
    header = [title, "Patients", *[f"With {labels[1]}"] * is_binary, *(NAMES[n] for n in names)]
    return Table(caption, header, rows, most_shown=120)
