"""Phrases about a study's results, whatever its outcome."""

from tumorlab.errors import counted
from tumorlab.exhibits.cells import percent, with_interval
from tumorlab.results import Counts, Part


def within(part: Part) -> str:
    """The words that follow a figure which is free of a batch's effect."""
    batches = part.saved.within
    return f" within each level of {batches.column!r}" if batches else ""


def describe_size(counts: Counts) -> str:
    size = counted(counts.n_patients, "patient")
    return f"{counts.n_rows:,} rows from {size}" if counts.n_rows > counts.n_patients else size


def is_chance(part: Part) -> bool:
    return part.metrics["auroc"].low <= 0.5


def describe_pooled(part: Part) -> str:
    saved = part.saved
    if not saved.pooled or not saved.within:
        return ""
    n_counted = saved.within.n_rows
    pooled = saved.pooled["auroc"]
    is_higher = pooled.value > saved.metrics["auroc"].value
    text = (
        f" Pooled across them, the AUROC is {with_interval(pooled, 'auroc')}, which is "
        f"{'inflated' if is_higher else 'distorted'} by their tie to the outcome."
    )
    if n_idle := part.n_rows - n_counted:
        text += f" It alone includes {counted(n_idle, 'row')} from levels that lack a class."
    return text


def describe_weights(part: Part) -> str:
    """What a caption must say of figures that are not those of the rows as they came."""
    text = f" Estimated{within(part)}." * bool(within(part))
    if prevalence := part.weighted_to_prevalence:
        text += f" The classes are weighted to a prevalence of {percent(prevalence)}."
    return text
