"""The short summaries that the terminal shows."""

import shutil
import textwrap

from tumorlab.errors import counted, listing
from tumorlab.report import opening, wording
from tumorlab.report.cells import percent, with_interval
from tumorlab.report.wording import METRIC_NAMES, Results

HEADINGS = {
    "dropped": "Left out",
    "excluded": "Rows not analysed",
    "set_missing": "Read as missing",
    "grouped": "Kept together",
    "reported": "Worth checking",
}
MAX_FINDINGS_SHOWN = 12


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
    blocks = [summarise_audit(results, MAX_FINDINGS_SHOWN)]
    saved = results["saved_method"]
    if "metrics" in results["methods"][saved]:
        blocks.append(_headline(results))
        blocks += _comparison(results)
        sentences = [*wording.warnings_of(results), wording.verdict(results)]
        sentences += opening.describe_drivers(results)
        sentences += wording.describe_further_tests(results) + _miscalibration(results)
        sentences += [wording.describe_sample_size(results)] if "sample_size" in results else []
        blocks += map(_wrap, sentences)
    else:
        blocks.append(f"Method {saved!r} was fitted without validation: its accuracy is unknown.")
        blocks += map(_wrap, wording.warnings_of(results) + opening.describe_drivers(results))
    if results["settings"].get("max_features"):
        blocks.append(_wrap(f"The panel is {listing(results['features'], 20)}."))
    sentences = wording.describe_cutoff(results) + wording.describe_sensitivity_limit(results)
    if wording.is_referral_asked(results):
        sentences += wording.describe_referral_limits(results)
    return "\n\n".join([*blocks, *map(_wrap, sentences + wording.describe_storage(results))])


def _headline(results: Results) -> str:
    where = "this cohort" if wording.is_external(results) else "unseen patients"
    rows = [
        f"Method {results['saved_method']!r} on {where}{wording.within(results)} (95% intervals)"
    ]
    metrics, prevalence = wording.saved_metrics(results), results.get("weighted_to_prevalence")
    for name in wording.headline(results):
        rows.append(f"  {METRIC_NAMES[name]:<21}{with_interval(metrics[name], name)}")
        if prevalence and name in ("accuracy", "referred"):
            rows[-1] += f" at a prevalence of {percent(prevalence)}"
    return "\n".join(rows)


def _miscalibration(results: Results) -> list[str]:
    """On patients from elsewhere, where a frozen model's risks may no longer hold."""
    part = results if wording.is_external(results) else results.get("holdout")
    faults = part and opening.describe_miscalibration(part)
    where = "this cohort" if part is results else "the holdout"
    return [f"The model is miscalibrated in {where}. {faults}"] if faults else []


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
