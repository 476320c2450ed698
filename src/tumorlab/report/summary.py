"""The short summaries that the terminal shows."""

import shutil
import textwrap

from tumorlab.errors import Spelling, counted, listing
from tumorlab.exhibits import origins
from tumorlab.exhibits.cells import METRIC_NAMES, with_interval
from tumorlab.exhibits.phrases import within
from tumorlab.report import comparisons, wording
from tumorlab.report.printed.wording import notes_on_ratios, summarise_ratios
from tumorlab.report.signature import describe_signature
from tumorlab.results import CohortResults, Results

HEADINGS = {
    "dropped": "Left out",
    "excluded": "Rows not analysed",
    "set_missing": "Read as missing",
    "grouped": "Kept together",
    "reported": "Worth checking",
}
MAX_FINDINGS_SHOWN = 12


def summarise_audit(results: CohortResults, spell: Spelling, n_shown: int | None = None) -> str:
    blocks = [_wrap(wording.describe_cohort(results))]
    for action, heading in HEADINGS.items():
        messages = wording.findings_of(results, action, spell)
        if n_shown and len(messages) > n_shown:
            messages[n_shown:] = [
                f"{counted(len(messages) - n_shown, 'more finding')}: see results.json."
            ]
        if messages:
            blocks.append("\n".join([heading, *(_wrap(text, "  - ") for text in messages)]))
    return "\n\n".join(blocks)


def summarise_warnings(results: CohortResults, spell: Spelling) -> list[str]:
    return ["\n" + _wrap(warning) for warning in wording.warnings_of(results, spell)]


def summarise_run(results: Results, spell: Spelling) -> str:
    blocks = [summarise_audit(results, spell, MAX_FINDINGS_SHOWN)]
    reporter, sentences = wording.reporter_of(results), wording.warnings_of(results, spell)
    if results.metrics:
        blocks += [_headline(results, reporter.headline(), reporter.at), *_comparison(results)]
        sentences.append(reporter.verdict())
    else:
        blocks.append(
            f"Method {results.saved_method!r} was fitted without validation: its accuracy is "
            "unknown."
        )
    blocks += summarise_ratios(results)
    blocks += map(_wrap, notes_on_ratios(results))
    sentences += wording.describe_drivers(results) + describe_signature(results, spell)
    sentences += wording.describe_further_tests(results, spell)
    if results.settings.max_features:
        sentences.append(f"The panel is {listing(results.features, 20)}.")
    sentences += reporter.remarks() + wording.describe_storage(results)
    sentences += origins.notes_on_origin(results) + origins.describe_update(results)
    return "\n\n".join([*blocks, *map(_wrap, sentences)])


def _headline(results: Results, notes: dict[str, str], at: str) -> str:
    where = "this cohort" if results.development else "unseen patients"
    rows = [
        f"  {METRIC_NAMES[m]:<21}{with_interval(results.metrics[m], m)}{notes[m]}" for m in notes
    ]
    return "\n".join(
        [f"{origins.subject_of(results)} on {where}{at}{within(results)} (95% intervals)", *rows]
    )


def _comparison(results: Results) -> list[str]:
    others = comparisons.other_methods(results)
    if others == [comparisons.plain_method(results)]:
        # A sentence gives that one.
        return []
    width = max(21, *(len(name) + 2 for name in results.methods))
    rows = [
        f"  {name:<{width}}{method.metrics['auroc'].value:.3f}   "
        + with_interval(method.difference["auroc"], "auroc", signed=True)
        for name, method in results.methods.items()
        if method.difference and name in others
    ]
    heading = f"AUROC of other methods, and its difference from {results.saved_method!r}"
    return ["\n".join([heading, *rows])] if rows else []


def _wrap(text: str, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    indent = " " * len(bullet)
    return textwrap.fill(
        text, width, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
