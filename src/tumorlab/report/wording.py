"""The sentences that the terminal's summary and the report share."""

from tumorlab.errors import Spelling, counted, in_plain_words, listing
from tumorlab.exhibits.cells import in_a_sentence, with_interval
from tumorlab.exhibits.phrases import describe_size, is_chance, within
from tumorlab.io.findings import Finding
from tumorlab.outcomes import Outcome
from tumorlab.outcomes.base import Reporter
from tumorlab.report import comparisons, heterogeneity
from tumorlab.report.marker import MarkerReporter
from tumorlab.results import CohortResults, Results

# Findings that put the figures themselves in doubt.
WARNINGS = (
    "drawn_in",
    "training_data",
    "leak_in_test_data",
    "possible_relatives",
    "confounded",
    "sample_quality",
)
# Below this share of the patients, the independent groups are worth a mention.
FEW_GROUPS = 0.9


def reporter_of(results: Results) -> Reporter:
    if results.origin.kind == "marker":
        return MarkerReporter(results)
    return Outcome.kinds[results.outcome.kind].reporter()(results)


def describe_cohort(results: CohortResults) -> str:
    n_groups = results.n_groups or results.n_patients
    joined = (
        f" Some are copies or near copies, which leaves {counted(n_groups, 'independent group')}."
    ) * (n_groups < FEW_GROUPS * results.n_patients)
    outcome = results.outcome.describe(results)
    return f"{describe_size(results)}: {outcome}{joined} {_predictors(results)}."


def _predictors(results: CohortResults) -> str:
    image_columns = (
        results.model.image_columns if isinstance(results, Results) else results.image_columns
    )
    n_columns = len(set(results.features) - set(image_columns))
    if not image_columns:
        return counted(n_columns, "predictor")
    return "The model reads the images" + f" and {counted(n_columns, 'column')}" * bool(n_columns)


def findings_of(results: CohortResults, action: str, spell: Spelling = in_plain_words) -> list[str]:
    return [f.text.worded(spell) for f in listed_findings(results) if f.action == action]


def listed_findings(results: CohortResults) -> list[Finding]:
    """A sample size replaces the audit's rule of thumb, and a warning stands first on its own."""
    replaced = "few_events" if isinstance(results, Results) and results.metrics else None
    return [f for f in results.findings if f.kind not in (replaced, *WARNINGS)]


def warnings_of(results: CohortResults, spell: Spelling = in_plain_words) -> list[str]:
    return [f.text.worded(spell) for f in results.findings if f.kind in WARNINGS]


def describe_drivers(results: Results) -> list[str]:
    if not (drivers := results.drivers) or not drivers.shares:
        return []
    text = f"The model relies most on {listing(drivers.shares)}."
    if without := drivers.without:
        auroc = with_interval(without.auroc, "auroc")
        text += f" Without {without.column!r}, the AUROC is {auroc}."
    return [f"{text} Check that nothing there is known only afterwards."]


def describe_further_tests(results: Results, spell: Spelling = in_plain_words) -> list[str]:
    """Other models, the holdout, the sites and any subgroups that were asked for."""
    reporter = reporter_of(results)
    sentences = describe_comparisons(results, spell)
    development = results.development and results.development.metrics
    if development and results.metrics["auroc"].is_defined:
        own, then = (with_interval(m["auroc"], "auroc") for m in (results.metrics, development))
        sentences.append(f"The AUROC is {own} here, and was {then} in development.")
    if holdout := results.holdout:
        metrics = holdout.metrics
        found = [
            f"{in_a_sentence(name)} {with_interval(metrics[name], name)}"
            for name in reporter.core
            if metrics[name].is_defined
        ]
        ranks_well = any(metrics[name].low > 0.5 for name in reporter.ranking)
        sentences.append(
            f"In the holdout of {describe_size(holdout)} ({', '.join(holdout.entries)}), which "
            "was never fitted on: "
            f"{listing(found, quote=False)}{reporter.at}{within(holdout)}."
            + " It holds one class, and so has no AUROC." * (not metrics["auroc"].is_defined)
            + " There the model is no better than chance." * (is_chance(holdout) and not ranks_well)
        )
        sentences += heterogeneity.describe_sites(holdout, reporter)
    sentences += heterogeneity.describe_sites(results, reporter)
    return sentences + heterogeneity.describe_subgroups(reporter, only_asked=True)


def describe_comparisons(results: Results, spell: Spelling = in_plain_words) -> list[str]:
    reporter = reporter_of(results)
    messages = [comparisons.describe_existing_score(results, each) for each in results.compared]
    messages += comparisons.describe_complexity(reporter)
    return comparisons.describe_added_value(reporter) + [each.worded(spell) for each in messages]


def describe_storage(results: Results) -> list[str]:
    stored = (
        f"The method {results.saved_method!r} stores training rows in the model file. "
        "Handle that file as patient data."
    )
    unsaved = "A model file holds no code, so a scikit-learn estimator's model is not saved."
    return [stored] * results.model.holds_training_rows + [unsaved] * (
        not results.model.is_storable
    )
