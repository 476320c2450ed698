"""The sentences that the terminal's summary and the report share."""

from typing import Any

from tumorlab.errors import counted, listing

Results = dict[str, Any]

METRIC_NAMES = {
    "auroc": "AUROC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "f1": "F1 score",
    "mcc": "Matthews correlation",
    "kappa": "Cohen's kappa",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "referred": "Referred as unclear",
    "missed": "Missed despite referral",
}
PERCENTAGES = ("sensitivity", "specificity", "accuracy", "ppv", "npv", "referred", "missed")


def with_interval(estimate: Results, metric: str, *, signed: bool = False) -> str:
    if estimate["value"] is None:
        return "not defined"
    form = ("+" if signed else "") + (".1%" if metric in PERCENTAGES else ".3f")
    return "{:{form}} ({:{form}} to {:{form}})".format(
        estimate["value"], estimate["low"], estimate["high"], form=form
    )


def describe_cohort(results: Results) -> str:
    classes = listing(
        (f"{c['n_rows']:,} {c['label']!r}" for c in results["classes"][::-1]), quote=False
    )
    size = counted(results["n_patients"], "patient")
    if results["n_rows"] > results["n_patients"]:
        size = f"{results['n_rows']:,} rows from {size}"
    is_binary = len(results["classes"]) == 2
    positive = f" The positive class is {results['classes'][1]['label']!r}." if is_binary else ""
    return f"{size}: {classes}.{positive} {counted(len(results['features']), 'predictor')}."


def verdict(results: Results) -> str:
    auroc = results["methods"][results["saved_method"]]["metrics"]["auroc"]
    if auroc["low"] <= 0.5:
        return (
            "This model is no better than chance, as far as these patients can show: the interval "
            f"of its AUROC, {with_interval(auroc, 'auroc')}, does not lie above 0.5."
        )
    pair = (
        "a case of {1[label]!r} above a case of {0[label]!r}".format(*results["classes"])
        if len(results["classes"]) == 2
        else "a case of a class above a case of another"
    )
    return (
        f"On patients it had not seen, the model ranks {pair} {auroc['value']:.1%} of the time "
        f"(95% interval {auroc['low']:.1%} to {auroc['high']:.1%}; chance is 50%)."
    )


def describe_decisions(results: Results) -> list[str]:
    model, settings, classes = results["model"], results["settings"], results["classes"]
    sentences = []
    if model["cutoff"] is not None:
        source = "that of this sample" if settings["prevalence"] is None else "as given"
        sentences.append(
            f"The model predicts {classes[1]['label']!r} when the risk is {model['cutoff']:.3g} or "
            f"more. Risks and predictive values assume a prevalence of "
            f"{model['prevalence'][1]:.1%}, {source}."
        )
    for entry, rate in zip(classes, model["miss_rates"], strict=True):
        if rate > settings["miss_rate"]:
            sentences.append(
                f"Class {entry['label']!r} has too few patients for a miss rate of "
                f"{settings['miss_rate']:.1%}; referral keeps it to {rate:.1%}."
            )
    n_cases = classes[-1]["n_patients"]
    if settings["sensitivity"] is not None and settings["sensitivity"] > n_cases / (n_cases + 1):
        sentences.append(
            f"{counted(n_cases, 'positive patient')} can support a sensitivity of "
            f"{n_cases / (n_cases + 1):.1%} at most, so the cut-off aims at that."
        )
    if model["holds_training_rows"]:
        sentences.append(
            f"The method {results['saved_method']!r} stores training rows in the model file. "
            "Handle that file as patient data."
        )
    return sentences
