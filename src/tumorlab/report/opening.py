"""Readings of the figures that only the page gives."""

from tumorlab.errors import counted, listing
from tumorlab.exhibits import origins
from tumorlab.report.wording import listed_findings
from tumorlab.results import Results, Shift

# In standard deviations.
LARGE_SHIFT = 0.5


def describe_audit(results: Results) -> str:
    findings = listed_findings(results)
    dropped = list(dict.fromkeys(c for f in findings if f.action == "dropped" for c in f.columns))
    n_excluded = (
        results.n_rows_read - results.n_rows - (results.holdout.n_rows if results.holdout else 0)
    )
    removed = [f"{counted(len(dropped), 'column')} ({listing(dropped, 6)})"] * bool(dropped)
    removed += [counted(n_excluded, "row")] * bool(n_excluded)
    n_notes = sum(f.action in ("reported", "set_missing") for f in findings)
    kept = [c for f in findings if f.is_overruled for c in f.columns]
    return (
        f"The audit removed {' and '.join(removed) or 'nothing'}"
        + (f", and lists {counted(n_notes, 'point')} to check." if n_notes else ".")
        + f" It was overruled to keep {listing(kept)}, so the result may be too good." * bool(kept)
    )


def describe_missing(results: Results) -> str:
    if not results.origin.is_trained:
        return origins.describe_gaps(results)
    if results.development:
        return "Missing values were handled as the model handles any new patient's."
    if (results.settings.set or {}).get("mark_gaps"):
        return "As asked, the model could learn from which values were missing, inside each fold."
    if results.model.equation:
        drawn = "filled by a random draw, so that the model could not learn which were missing"
        how = "imputed afresh" if results.saved_method == "regression" else drawn
        return (
            f"Inside each fold, the training rows' missing values were {how}, and a held-out "
            "patient's counted as the training median, or as each category by its share."
        )
    return (
        "Missing values were imputed inside each fold: a training row's by a random draw, so that "
        "the model could not learn which were missing, and a new patient's by a typical value. "
        "Where the data allowed, both depended on the row's other numbers (a Gaussian copula)."
    )


def describe_shift(shift: Shift) -> str:
    columns = shift.columns
    moved = [c.name for c in columns if abs(c.difference or 0) >= LARGE_SHIFT]
    emptier = [c.name for c in columns if c.missing[1] - c.missing[0] > 0.2]
    text = (
        f"{listing(moved, 5)} moved by half a standard deviation or more since development: check "
        "units, assays and who was recruited."
        if moved
        else "No predictor moved by as much as half a standard deviation since development."
    )
    return text + f" Far more is missing or unreadable in {listing(emptier, 5)}." * bool(emptier)
