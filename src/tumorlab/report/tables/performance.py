"""Tables of how well a model did, whatever its outcome."""

from tumorlab.errors import counted, listing
from tumorlab.exhibits.cells import (
    METRIC_NAMES,
    count,
    describe_p,
    in_a_sentence,
    intervals,
    p_value,
    per_1000,
    percent,
    shown,
    with_interval,
)
from tumorlab.exhibits.phrases import (
    describe_weights,
)
from tumorlab.exhibits.table import Table, Tables
from tumorlab.outcomes.base import Reporter
from tumorlab.report.comparisons import other_methods
from tumorlab.results import (
    AddedValue,
    CountsAndMetrics,
    MethodResults,
    Metrics,
    Part,
)
from tumorlab.statistics.heterogeneity import MIN_TESTED
from tumorlab.statistics.summaries import RandomEffects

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
        if method is part.saved or name in other_methods(part)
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
    yield "interactions", _interactions(part)
    if part.added_value:
        yield from _added_value(part.added_value, reporter.at)
    if sites := part.sites:
        yield "sites_summary", _summary((sites.left_out or sites).summary, reporter.at)
        strata = [(level.label, level) for level in sites.levels]
        yield "sites", _strata(f"Results by site{reporter.at}.", sites.column, strata, reporter)
        if left_out := sites.left_out:
            strata = [(level.label, level) for level in left_out.levels]
            caption = "Each site scored by a model fitted on the other sites."
            yield "sites_left_out", _strata(caption, sites.column, strata, reporter)


def _added_value(found: AddedValue, at: str) -> Tables:
    rows = [
        [
            NAMES[name],
            *(with_interval(each[name], name) for each in (found.base, found.model)),
            with_interval(getattr(found, name), name, signed=True),
        ]
        for name in found.model
    ]
    caption = f"The model against one of {listing(found.base_columns, 20)} alone{at}."
    caption += " In cross-validation, patients are ranked only within their fold."
    if found.n_complete_rows:
        caption += f" These are the {found.n_complete_rows:,} rows that have every base column."
    if found.lr_p is not None:
        caption += (
            f" By the {found.test}, the statistic is {found.lr_statistic:.2f} with "
            f"{counted(found.lr_df or 0, 'degree')} of freedom, and {describe_p(found.lr_p)}."
        )
    yield "added_value", Table(caption, ["Measure", "Base model", "The model", "Difference"], rows)
    rows = [
        [
            percent(each.threshold),
            *(shown(1000 * benefit, "z.1f") for benefit in (each.base, each.model)),
            per_1000(each.difference),
        ]
        for each in found.net_benefit
    ]
    caption = (
        f"Net benefit per 1,000{at}: true positives, less false ones weighted by the threshold's "
        "odds. Choose the threshold on clinical grounds, and not for its result."
    )
    yield (
        "added_benefit",
        Table(caption, ["Threshold", "Base model", "The model", "Difference"], rows),
    )


def _interactions(part: Part) -> Table:
    rows = [
        [
            f"{strata.column}: {question}",
            count(len(test.levels)),
            *(shown(test.chi_square, ".2f"), count(test.df), p_value(test.p)),
        ]
        for strata in part.subgroups
        for question, test in strata.interaction.items()
    ]
    caption = (
        f"Tests of interaction, among subgroups with {MIN_TESTED} patients or more of each "
        "outcome. They are not adjusted for their number."
    )
    return Table(caption, ["Test", "Subgroups", "Chi-square", "Degrees of freedom", "p"], rows)


def _summary(summary: dict[str, RandomEffects], at: str) -> Table:
    rows = [
        [
            NAMES[name],
            count(each.n_sites),
            with_interval(each.average, name),
            with_interval(each.prediction, name) if each.prediction else "too few sites",
            *(shown(each.tau, ".2f"), shown(each.i_squared, ".0%")),
        ]
        for name, each in summary.items()
    ]
    caption = (
        f"Random-effects summary of the sites{at}. τ is the standard deviation between sites, of "
        "the AUROC's logit and the ratio's log. I² is the share of the variation beyond chance. "
        "Small sites can hide their differences, and the prediction interval is then too narrow."
    )
    header = [
        "Measure",
        "Sites",
        "Average (95% interval)",
        "A new site (95% prediction)",
        "τ",
        "I²",
    ]
    return Table(caption, header, rows)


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
