"""The short summaries that the terminal shows."""

import shutil
import textwrap

from tumorlab.errors import counted, listing
from tumorlab.report import wording
from tumorlab.report.wording import METRIC_NAMES, Results, with_interval

HEADINGS = {
    "dropped": "Left out",
    "excluded": "Rows not analysed",
    "set_missing": "Read as missing",
    "grouped": "Kept together",
    "reported": "Worth checking",
}
HEADLINE = ("auroc", "sensitivity", "specificity", "accuracy", "referred")
MOST_FINDINGS_SHOWN = 12


def summarise_audit(results: Results, most: int | None = None) -> str:
    blocks = [_wrap(wording.describe_cohort(results))]
    for action, heading in HEADINGS.items():
        messages = [f["message"] for f in wording.findings_of(results) if f["action"] == action]
        if most and len(messages) > most:
            messages[most:] = [
                f"{counted(len(messages) - most, 'more finding')}: see results.json."
            ]
        if messages:
            blocks.append("\n".join([heading, *(_wrap(text, "  - ") for text in messages)]))
    return "\n\n".join(blocks)


def summarise_run(results: Results) -> str:
    blocks = [summarise_audit(results, MOST_FINDINGS_SHOWN)]
    saved = results["saved_method"]
    if metrics := results["methods"][saved].get("metrics"):
        where = "this cohort" if wording.is_external(results) else "unseen patients"
        rows = [f"  {METRIC_NAMES[m]:<21}{with_interval(metrics[m], m)}" for m in HEADLINE]
        blocks.append("\n".join([f"Method {saved!r} on {where} (95% intervals)", *rows]))
        blocks += _comparison(results)
        sentences = [*wording.warnings_of(results), wording.verdict(results)]
        sentences += wording.describe_further_tests(results)
        sentences += [wording.describe_sample_size(results)] if "sample_size" in results else []
        blocks += map(_wrap, sentences)
    else:
        blocks.append(f"Method {saved!r} was fitted without validation: its accuracy is unknown.")
    if results["settings"].get("max_features"):
        blocks.append(_wrap(f"The panel is {listing(results['features'], 20)}."))
    for describe in (wording.describe_cutoff, wording.describe_limits, wording.describe_storage):
        blocks += map(_wrap, describe(results))
    return "\n\n".join(blocks)


def _comparison(results: Results) -> list[str]:
    rows = [
        f"  {name:<21}{method['metrics']['auroc']['value']:.3f}   "
        + with_interval(method["difference"]["auroc"], "auroc", signed=True)
        for name, method in results["methods"].items()
        if "difference" in method
    ]
    heading = f"AUROC of other methods, and its difference from {results['saved_method']!r}"
    return ["\n".join([heading, *rows])] if rows else []


def _wrap(text: str, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    indent = " " * len(bullet)
    return textwrap.fill(
        text, width, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
