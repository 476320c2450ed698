"""Tables of who was studied, and of the model that came of it."""

import numpy as np

from tumorlab.exhibits.cells import Cell, count, count_of, number, shown, with_interval
from tumorlab.exhibits.table import Table, Tables
from tumorlab.results import Baseline, Description, Design, Results


def cohort_tables(
    results: Results, baseline: Baseline, labels: list[str], headings: list[str]
) -> Tables:
    """`headings` are those of each class's count of rows."""
    yield "flow", _flow(results, labels)
    yield "baseline", _baseline(baseline.by_outcome, "outcome", baseline.n_predictors)
    if baseline.by_source:
        yield (
            "baseline_by_source",
            _baseline(baseline.by_source, "source", baseline.n_predictors, headings),
        )
    rows = [[name, count_of(n, results.n_rows)] for name, n in baseline.missing.items()]
    yield "missing", Table("Missing values.", ["Predictor", "Rows missing"], rows, 30)
    if results.validation:
        yield from _development(results, results.validation, headings)


def _flow(results: Results, labels: list[str]) -> Table:
    holdout = results.holdout
    n_held, n_overlapping = (holdout.n_rows, holdout.n_overlapping) if holdout else (0, 0)

    def by_file(step: str, kind: str, action: str) -> list[tuple[str, int, None]]:
        found = [f for f in results.findings if (f.kind, f.action) == (kind, action)]
        return [(step.format(f.joined_file or "a joined file"), f.n_rows or 0, None) for f in found]

    unmatched = by_file("Excluded: no match in {}", "unmatched_rows", "excluded")
    n_unmatched = sum(n for _, n, _ in unmatched)
    n_unlabelled = results.n_rows_read - results.n_rows - n_held - n_overlapping - n_unmatched
    reasons = {
        "missing_outcome": "no outcome",
        "other_classes": "another class",
        "missing_outline": "no outline",
    }
    why = [
        reasons.get(f.kind, f.kind.replace("_", " "))
        for f in results.findings
        if f.action == "excluded"
        and f.kind not in ("holdout_overlap", "unmatched_rows", "unused_rows")
    ]
    steps = [
        (
            "Read",
            results.n_rows_read,
            results.n_patients if results.n_rows_read == results.n_rows else None,
        ),
        *unmatched,
        *[("Excluded" + f": {' or '.join(dict.fromkeys(why))}" * bool(why), n_unlabelled, None)]
        * bool(n_unlabelled or not n_unmatched),
        *[("Excluded: patient or copy also in the holdout", n_overlapping, None)]
        * bool(n_overlapping),
        ("Analysed" + " in development" * bool(holdout), results.n_rows, results.n_patients),
        *[(f"\u2003{c.label}", c.n_rows, c.n_patients) for c in results.classes[::-1]],
    ]
    if holdout:
        steps.append(("Held out", holdout.n_rows, holdout.n_patients))
        by_class = zip(labels, holdout.rows_by_class, holdout.patients_by_class, strict=True)
        steps += [(f"\u2003{label}", n_rows, n) for label, n_rows, n in by_class][::-1]
    steps += by_file("Included with gaps: no match in {}", "unmatched_rows", "reported")
    steps += by_file("Not used: in {} only", "unused_rows", "excluded")
    is_mixed = sum(c.n_patients for c in results.classes) > results.n_patients
    return Table(
        "Flow of participants." + " A patient may have rows of several classes." * is_mixed,
        ["Step", "Rows", "Patients"],
        [[step, count(n_rows), "" if n is None else count(n)] for step, n_rows, n in steps],
        max_shown=200,
    )


def _baseline(
    described: Description, by: str, n_all: int, headings: list[str] | None = None
) -> Table:
    strata = described.strata
    rows = [
        [heading, *(count_of(s.rows_by_class[k], s.n_rows) for s in strata)]
        for k, heading in list(enumerate(headings or []))[::-1]
    ]
    for each in described.predictors:
        if each.levels is not None:
            rows += [
                [f"{each.name}: {level}", *(count_of(*pair) for pair in pairs)]
                for level, pairs in each.levels.items()
            ]
        elif each.quartiles is not None:
            unit = f" ({each.unit})" * bool(each.unit)
            rows.append([each.name + unit, *(_median(q, each.kind) for q in each.quartiles)])
    n_shown = len(described.predictors)
    return Table(
        f"Predictors by {by}: median (quartiles), or rows (share of those with a value)."
        + f" {n_shown} of the {n_all:,} predictors are described." * (n_shown < n_all),
        ["Predictor", *(f"{s.label} (n = {s.n_rows:,})" for s in strata)],
        rows if strata else [],
        max_shown=120,
    )


def _median(quartiles: list[float] | None, kind: str) -> str:
    if quartiles is None:
        return "too few values"
    if kind == "date":
        low, middle, high = (str(np.datetime64(round(q), "D")) for q in quartiles)
        # Dates have columns of their own, so that the others stay numbers.
        dates = {"date": middle, "date_low": low, "date_high": high}
        return Cell(f"{middle} ({low} to {high})", None, **dates)
    text = "{1} ({0} to {2})".format(*map(number, quartiles))
    return Cell(text, quartiles[1], low=quartiles[0], high=quartiles[2])


def _development(results: Results, design: Design, headings: list[str]) -> Tables:
    rows = [
        [f"Repeat {p.repeat}, fold {p.fold}"]
        + [count(n) for n in (p.n_patients, p.n_rows, *p.rows_by_class[::-1])]
        for p in design.partitions
    ]
    header = ["Test fold", "Patients", "Rows", *headings[::-1]]
    yield (
        "folds",
        Table("The outer folds. Each is scored by a model fitted on the others.", header, rows),
    )

    shares = results.saved.selection or {}
    rows = [
        [name, with_interval(e, "importance")] for name, e in (results.importance or {}).items()
    ]
    yield (
        "importance",
        Table("Held-out permutation importance.", ["Predictor", "Rise in log loss"], rows, 20),
    )
    rows = [[name, shown(share, ".0%")] for name, share in shares.items()]
    yield (
        "selection",
        Table("How often each predictor was selected.", ["Predictor", "Share of folds"], rows, 30),
    )

    rows = [
        [
            member,
            ", ".join(
                f"{k} = {number(v) if isinstance(v, float) else v}" for k, v in chosen.items()
            ),
        ]
        for member, chosen in results.model.choices.items()
        if chosen
    ]
    yield "model", Table("What the final fit settled on.", ["Part", "Settings"], rows)
