"""What is said of a model of thousands of measurements."""

from tumorlab.errors import Message, Option, Spelling, counted, in_plain_words, listing
from tumorlab.exhibits.cells import count, count_of, p_value, with_interval
from tumorlab.exhibits.phrases import is_chance, within
from tumorlab.exhibits.table import Table, Tables
from tumorlab.report.wording import reporter_of
from tumorlab.results import Marker, Results, Signature, SignatureSize

MAX_NAMED = 5
# A signature may give up this much AUROC for being shorter.
TOLERANCE = 0.02
LEVEL = 0.05


def describe_signature(results: Results, spell: Spelling = in_plain_words) -> list[str]:
    if not (signature := results.signature):
        return []
    return [*describe_markers(results, signature), *describe_sizes(results, signature, spell)]


def describe_markers(results: Results, signature: Signature) -> list[str]:
    if not signature.markers:
        return [f"The model uses none of the {signature.n_measured:,} measurements."]
    clear = [marker for marker in signature.markers if marker.p < LEVEL]
    first = (clear or signature.markers)[:MAX_NAMED]
    ways: dict[str, list[str]] = {}
    for marker in first:
        ways.setdefault(_direction(results, marker), []).append(marker.name)
    named = "; ".join(f"{listing(names)} ({way})" for way, names in ways.items())
    is_one = len(first) == 1
    share = "all" if signature.n_used == signature.n_measured else f"{signature.n_used:,} of the"
    text = f"The model uses {share} {signature.n_measured:,} measurements"
    n_others = len(results.features) - signature.n_used
    text += f", and {counted(n_others, 'other predictor')}." if n_others > 0 else "."
    text += f" The leading {'one is' if is_one else 'ones are'} {named}."
    if signature.n_fits:
        low, high = first[-1].n_chosen, first[0].n_chosen
        span = low if low == high else f"{low} to {high}"
        text += f" {'It' if is_one else 'These'} led in {span} of the {signature.n_fits} folds."
    if not clear:
        text += " None is stronger than chance makes the best of so many, so they may be noise."
    return [text]


def _direction(results: Results, marker: Marker) -> str:
    return reporter_of(results).direction(marker.label, is_higher=marker.is_higher)


def proposed_size(results: Results, signature: Signature) -> SignatureSize | None:
    """The shortest that beats chance, and is all but as good as any other and as the model."""
    aurocs = [results.metrics["auroc"], *(size.auroc for size in signature.sizes)]
    enough = max(auroc.value for auroc in aurocs) - TOLERANCE
    return next((s for s in signature.sizes if s.auroc.value >= enough and s.auroc.low > 0.5), None)


def describe_sizes(
    results: Results, signature: Signature, spell: Spelling = in_plain_words
) -> list[str]:
    if not signature.sizes or results.settings.max_features:
        return []
    size, own = proposed_size(results, signature), results.metrics["auroc"].value
    if size is None and is_chance(results):
        return []
    shown = size or max(signature.sizes, key=lambda each: each.auroc.value)
    found = (
        f"signature of {shown.n_predictors}, chosen afresh in each fold, has an AUROC of "
        f"{with_interval(shown.auroc, 'auroc')}{within(results)}, against {own:.3f} for this model."
    )
    option = Option("max_features", shown.n_predictors)
    if size:
        message = t"A {found} To fit one, give {option}."
    else:
        message = t"No short signature does as well. At best, a {found} {option} fits one."
    return [Message(message).worded(spell)]


def describe_choice(signature: Signature) -> str:
    return (
        "In each fold, the measurements that the fold's model used were ranked by their "
        f"correlation with the outcome in its training rows, and the first {signature.n_leading} "
        "counted as leading."
    )


def describe_shuffling(results: Results) -> str:
    """How importance was measured, where there were too many predictors to shuffle each."""
    n_predictors = results.baseline.n_predictors if results.baseline else 0
    if results.signature and results.signature.is_shuffled_whole:
        return " The measurements are shuffled together, since one alone would make no difference."
    return (
        f" Of the {n_predictors:,} predictors, each fold tried at most 60: those whose class means "
        "differed most in its training rows."
    ) * (n_predictors > 60)


def signature_tables(results: Results) -> Tables:
    if not (signature := results.signature):
        return
    rows = [
        [
            marker.name,
            _direction(results, marker),
            count_of(marker.n_chosen, signature.n_fits),
            p_value(marker.p),
        ]
        for marker in signature.markers
    ]
    caption = "The saved model's leading measurements."
    yield (
        "signature",
        Table(caption, ["Measurement", "Direction", "Folds in which it led", "Corrected p"], rows),
    )
    rows = [[count(s.n_predictors), with_interval(s.auroc, "auroc")] for s in signature.sizes]
    caption = f"AUROC on unseen patients{within(results)}, by the size of the signature."
    yield "signature_size", Table(caption, ["Predictors", "AUROC"], rows)
