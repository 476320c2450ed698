"""The report's answer in plain words, and its readings of the figures."""

import numpy as np

from tumorlab.errors import counted, listing
from tumorlab.report.cells import Cell, count, percent, with_interval
from tumorlab.report.wording import (
    METRIC_NAMES,
    Results,
    findings_of,
    is_external,
    is_referral_asked,
    saved_metrics,
)

# In standard deviations.
LARGE_SHIFT = 0.5


def unit_of(results: Results) -> str:
    if results["n_rows"] == results["n_patients"]:
        return "patients"
    return "images" if results["model"]["image_blocks"] else "rows"


def describe_accuracy(results: Results) -> list[str]:
    metrics, classes = saved_metrics(results), results["classes"]
    if not results["by_class"]:
        return []
    sensitivity, specificity, accuracy = (
        with_interval(metrics[m], m) for m in ("sensitivity", "specificity", "accuracy")
    )
    if len(classes) > 2:
        commonest = max(c["n_rows"] for c in classes) / results["n_rows"]
        return [
            f"It names the right one of {len(classes)} classes for {accuracy} of "
            f"{unit_of(results)}. Always naming the commonest would give {commonest:.1%}."
        ]
    return [
        f"At its cut-off it finds {sensitivity} of {classes[1]['label']!r}, and clears "
        f"{specificity} of {classes[0]['label']!r}. The ranges in brackets say how sure that is."
    ]


def per_1000(results: Results, policy: str) -> list[list[Cell]]:
    """A rare error must not be rounded away."""
    return [
        [count(n) if n or not seen else Cell("under 1", 0) for n, seen in zip(*rows, strict=True)]
        for rows in zip(results["per_1000"][policy], results["confusion"][policy], strict=True)
    ]


def describe_1000(results: Results) -> list[str]:
    if not results["by_class"]:
        return []
    counts, prevalence = results["per_1000"], results["weighted_to_prevalence"]
    unit, referred = unit_of(results), sum(row[-1] for row in counts["decided"])

    def outcomes(policy: str) -> str:
        (_, alarms, *_), (missed, found, *_) = per_1000(results, policy)
        plural = "" if alarms in ("1", "under 1") else "s"
        return f"finds {found}, misses {missed} and raises {alarms} false alarm{plural}"

    if len(results["classes"]) > 2:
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
            f"{results['classes'][1]['label']!r}. The model {outcomes('predicted')}."
        )
        referral = f"it refers {referred}, {outcomes('decided')}"
    return [text + f" If unclear cases are referred, {referral}." * is_referral_asked(results)]


def describe_subgroups(results: Results) -> list[str]:
    """For each column, the first measure whose intervals in two subgroups do not overlap."""
    sentences = []
    for strata in results["subgroups"]:
        for name in ("sensitivity", "specificity", "auroc"):
            known = {s["label"]: s["metrics"][name] for s in strata["levels"] if s["metrics"]}
            known = {label: each for label, each in known.items() if each["value"] is not None}
            if len(known) < 2:
                continue
            worst = min(known, key=lambda label: known[label]["high"])
            best = max(known, key=lambda label: known[label]["low"])
            if known[worst]["high"] < known[best]["low"]:
                found = (f"{with_interval(known[s], name)} for {s!r}" for s in (worst, best))
                sentences.append(
                    f"{METRIC_NAMES[name]} differs by {strata['column']!r}: {' and '.join(found)}."
                )
                break
    return sentences


def describe_audit(results: Results) -> str:
    findings = findings_of(results)
    dropped = list(
        dict.fromkeys(c for f in findings if f["action"] == "dropped" for c in f["columns"])
    )
    n_excluded = (
        results["n_rows_read"] - results["n_rows"] - results.get("holdout", {}).get("n_rows", 0)
    )
    removed = [f"{counted(len(dropped), 'column')} ({listing(dropped, 6)})"] * bool(dropped)
    removed += [counted(n_excluded, "row")] * bool(n_excluded)
    n_notes = sum(f["action"] in ("reported", "set_missing") for f in findings)
    kept = [c for f in findings if "retains" in f["message"] for c in f["columns"]]
    return (
        f"The audit removed {' and '.join(removed) or 'nothing'}"
        + (f", and lists {counted(n_notes, 'point')} to check." if n_notes else ".")
        + f" It was overruled to keep {listing(kept)}, so the result may be too good." * bool(kept)
    )


def describe_missing(results: Results) -> str:
    if is_external(results):
        return "Missing values were handled as the model handles any new patient's."
    if results["settings"]["set"].get("mark_gaps"):
        return "As asked, the model could learn from which values were missing, inside each fold."
    return (
        "Missing values were imputed inside each fold: a training row's by a random draw, so that "
        "the model could not learn which were missing, and a new patient's by a typical value. "
        "Where the data allowed, both depended on the row's other numbers (a Gaussian copula)."
    )


def describe_drivers(results: Results) -> list[str]:
    drivers = results.get("drivers", {})
    if not drivers.get("shares"):
        return []
    text = f"The model relies most on {listing(drivers['shares'])}."
    if without := drivers.get("without"):
        auroc = with_interval(without["auroc"], "auroc")
        text += f" Without {without['column']!r}, which dominates it, the AUROC is {auroc}."
    return [f"{text} Check that nothing there is known only afterwards."]


def describe_shift(part: Results) -> str:
    columns = part["shift"]["columns"]
    moved = [c["name"] for c in columns if abs(c["difference"] or 0) >= LARGE_SHIFT]
    emptier = [c["name"] for c in columns if c["missing"][1] - c["missing"][0] > 0.2]
    text = (
        f"{listing(moved, 5)} moved by half a standard deviation or more since development: check "
        "units, assays and who was recruited."
        if moved
        else "No predictor moved by as much as half a standard deviation since development."
    )
    return text + f" Far more is missing or unreadable in {listing(emptier, 5)}." * bool(emptier)


def describe_miscalibration(part: Results) -> str:
    """What is shown to be wrong with the level or the slope of the risks, if anything."""
    entries = part["by_class"]
    faults = {entry["label"]: _calibration_faults(entry["calibration"]) for entry in entries}
    sentences = [
        f"The predicted risks{f' of {label!r}' * (len(entries) > 1)} are {' and '.join(found)}."
        for label, found in faults.items()
        if found
    ]
    return " ".join(sentences[:3])


def describe_calibration(part: Results) -> str:
    entries = part["by_class"]
    if not entries:
        return "Calibration cannot be judged on patients of one class."
    if faults := describe_miscalibration(part):
        return faults
    if any(entry["calibration"]["slope"]["value"] is None for entry in entries):
        return "Calibration cannot be judged in full, since the classes' risks do not overlap."
    return "Neither the level nor the spread of the predicted risks is shown to be wrong."


def _calibration_faults(measures: Results) -> list[str]:
    ratio, slope, faults = measures["observed_over_expected"], measures["slope"], []
    if ratio["value"] is not None and not ratio["low"] <= 1 <= ratio["high"]:
        way = "low" if ratio["value"] > 1 else "high"
        faults.append(f"too {way} on average ({ratio['value']:.2f} cases seen for each expected)")
    if slope["value"] is not None and not slope["low"] <= 1 <= slope["high"]:
        way = "cautious" if slope["value"] > 1 else "extreme"
        faults.append(f"too {way} (calibration slope {slope['value']:.2f}, where 1 is ideal)")
    return faults


def describe_benefit(part: Results) -> str:
    entry = part["by_class"][0]
    cutoffs, own, of_all = (
        np.array(entry["curves"][name]) for name in ("cutoffs", "net_benefit", "net_benefit_of_all")
    )
    gain = own - np.maximum(of_all, 0)
    is_better = gain > 0.01 * entry["prevalence"]
    if not is_better.any():
        return "At no threshold does the model clearly beat treating everyone or no one."
    edges = np.flatnonzero(np.diff(is_better, prepend=False, append=False)).reshape(-1, 2)
    first, end = max(edges, key=lambda edge: gain[slice(*edge)].max())
    prevalence = part["weighted_to_prevalence"]
    where = f"At a prevalence of {percent(prevalence)}" if prevalence else "In this sample"
    return (
        f"{where}, acting on the model clearly beats treating everyone and treating no one at "
        f"thresholds from {cutoffs[first]:.2g} to {cutoffs[end - 1]:.2g}"
        + ", and at some others" * (len(edges) > 1)
        + "."
    )


def describe_rule(results: Results) -> str:
    """How the prediction follows from the risks, and when that was settled."""
    settings = results["settings"]
    if results["model"]["cutoff"] is None:
        return "The predicted class was the most probable one."
    if is_external(results):
        return "The cut-off was fixed when the model was developed."
    if settings["cutoff"] is not None:
        return "The cut-off was fixed in advance."
    if settings["sensitivity"] is not None:
        return (
            "The cut-off was chosen anew inside each training fold, to give a sensitivity of "
            f"{100 * settings['sensitivity']:g}%."
        )
    return (
        "The cut-off was not searched for: it was the prevalence that the risks assume, which for "
        "calibrated risks maximises sensitivity plus specificity."
    )
