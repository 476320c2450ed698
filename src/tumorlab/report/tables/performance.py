"""Tables of how well a model did, whatever its outcome."""

from tumorlab.exhibits.cells import (
    METRIC_NAMES,
    count,
    in_a_sentence,
    intervals,
    with_interval,
)
from tumorlab.exhibits.phrases import (
    describe_weights,
)
from tumorlab.exhibits.table import Table, Tables
from tumorlab.outcomes.base import Reporter
from tumorlab.results import (
    CountsAndMetrics,
    MethodResults,
    Metrics,
    Part,
)

NAMES = METRIC_NAMES | {"observed_over_expected": "Observed / expected"}


def _performance(part: Part, development: Metrics | None, at: str) -> Table:
    saved = part.saved
    given = {
        "Per row" if saved.per_patient else "Value": saved.metrics,
        "DeLong or Wilson": saved.textbook_intervals,
        "Per patient": saved.per_patient,
        "Pooled": saved.pooled,
        "In development": development,
    }
    columns = {title: column for title, column in given.items() if column}
    lists_all = part.metrics["auroc"].is_defined and part.assessment.kind != "marker"
    rows = [
        [name, *(with_interval(c[m], m) if m in c else "" for c in columns.values())]
        for m, name in METRIC_NAMES.items()
        if m in saved.metrics and (saved.metrics[m].is_defined or lists_all)
    ]
    caption = f"Performance{at}, with 95% intervals.{describe_weights(part)}"
    if "In development" in columns and not at:
        caption += " The last column is for the development's own prevalence."
    return Table(caption, ["Measure", *columns], rows)


def performance_tables(part: Part, reporter: Reporter) -> Tables:
    then, loss = reporter.results.development, reporter.loss
    yield "performance", _performance(part, then.metrics if then else None, reporter.at)
    rows = [
        [
            name,
            with_interval(method.metrics["auroc"], "auroc"),
            _difference(method, "auroc"),
            with_interval(method.metrics[loss], loss),
            _difference(method, loss),
        ]
        for name, method in part.methods.items()
    ]
    header = [
        "Method",
        "AUROC",
        "Difference in AUROC",
        NAMES[loss],
        f"Difference in {in_a_sentence(loss)}",
    ]
    yield (
        "methods",
        Table(f"Methods on the same folds{reporter.at}.", header, rows if len(rows) > 1 else []),
    )

    rows = [
        [
            each.column + " (low values mean high risk)" * each.is_reversed,
            count(each.n_rows),
        ]
        + [with_interval(auroc, "auroc") for auroc in (each.model, each.score)]
        + [with_interval(each.difference, "auroc", signed=True)]
        for each in part.compared
    ]
    header = ["Existing score", "Rows", "Model's AUROC", "Score's AUROC", "Difference"]
    yield (
        "compared",
        Table("The model against existing scores, on the rows that have the score.", header, rows),
    )

    strata = [(f"{s.column}: {level.label}", level) for s in part.subgroups for level in s.levels]
    yield "subgroups", _strata(f"Results by subgroup{reporter.at}.", "Subgroup", strata, reporter)
    if sites := part.sites:
        strata = [(level.label, level) for level in sites.levels]
        yield "sites", _strata(f"Results by site{reporter.at}.", sites.column, strata, reporter)
        if left_out := sites.left_out:
            strata = [(level.label, level) for level in left_out.levels]
            strata += [("These sites pooled", left_out.pooled)] if left_out.pooled else []
            caption = "Each site scored by a model fitted on the other sites."
            yield "sites_left_out", _strata(caption, sites.column, strata, reporter)


def _difference(method: MethodResults, metric: str) -> str:
    if not method.difference:
        return "reference"
    return with_interval(method.difference[metric], metric, signed=True)


def _strata(
    caption: str, title: str, strata: list[tuple[str, CountsAndMetrics]], reporter: Reporter
) -> Table:
    classes, names = reporter.results.classes, reporter.by_stratum()
    has_cases = reporter.results.positive is not None
    rows = [
        [label, count(level.n_patients)]
        + (
            [count(level.patients_by_class[1])] * has_cases + intervals(level.metrics, names)
            if level.metrics
            else [""] * has_cases + ["too few patients"] + [""] * (len(names) - 1)
        )
        for label, level in strata
    ]
    header = [
        title,
        "Patients",
        *[reporter.patients_with(classes[1].label)] * has_cases,
        *(NAMES[n] for n in names),
    ]
    return Table(caption, header, rows, max_shown=120)
