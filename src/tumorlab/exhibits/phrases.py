"""Phrases about a study's results, whatever its outcome."""

from typing import Any

import numpy as np

from tumorlab.errors import counted
from tumorlab.exhibits.cells import percent, with_interval
from tumorlab.results import Counts, Part, Results
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.intervals import Estimate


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


def describe_ranking(results: Results, pair: str, at: str = "") -> str:
    auroc = results.metrics["auroc"]
    if is_chance(results):
        return (
            "This model is no better than chance, as far as these patients can show: the "
            f"interval of its AUROC{at}{within(results)}, {with_interval(auroc, 'auroc')}, does "
            f"not lie above 0.5.{describe_pooled(results)}"
        )
    where = "In this cohort" if results.development else "On patients it had not seen"
    where += f", and{within(results)}" * bool(within(results))
    # As a share, like an accuracy.
    share, _, interval = with_interval(auroc, "accuracy").partition(" (")
    return (
        f"{where}, the model ranks {pair} {share} "
        f"of the time (95% interval {interval[:-1]}; chance is 50%).{describe_pooled(results)}"
    )


def describe_calibration_faults(ratio: Estimate, slope: Estimate) -> str:
    faults = []
    if ratio.is_defined and not ratio.low <= 1 <= ratio.high and abs(ratio.value - 1) > 0.02:
        way = "low" if ratio.value > 1 else "high"
        faults.append(f"too {way} on average ({ratio.value:.2f} cases seen for each expected)")
    if slope.is_defined and not slope.low <= 1 <= slope.high:
        way = "cautious" if slope.value > 1 else "extreme"
        faults.append(f"too {way} (calibration slope {slope.value:.2f}, where 1 is ideal)")
    return " and ".join(faults)


def describe_net_benefit(curves: Floats, prevalence: float, where: str) -> str:
    """`curves` are the thresholds, and the net benefit of the model and of treating everyone."""
    cutoffs, own, of_all = curves
    gain = own - np.maximum(of_all, 0)
    is_better = gain > 0.01 * prevalence
    edges = np.flatnonzero(np.diff(is_better, prepend=False, append=False)).reshape(-1, 2)
    # A gain at a threshold or two is the curve's own noise.
    if not len(edges := edges[edges[:, 1] - edges[:, 0] > 2]):
        return "Over no range of thresholds does the model beat treating everyone or no one."
    first, end = max(edges, key=lambda edge: gain[slice(*edge)].max())
    return (
        f"{where}, the model's estimated net benefit is above that of treating everyone or no one "
        f"at thresholds from {cutoffs[first]:.2g} to {cutoffs[end - 1]:.2g}"
        + ", and at some others" * (len(edges) > 1)
        + "."
    )


def describe_parameters(size: Any) -> str:
    return counted(size.n_parameters, "parameter") + " or more" * bool(size.is_lower_bound)


def describe_adequacy(asked: str, model: str, size: Any, results: Results) -> str:
    """`asked` says what Riley's criteria need for a plain `model`."""
    if results.signature:
        n_supported = (
            size.n_independent * size.n_parameters // max(size.for_shrinkage, size.for_optimism)
        )
        n = size.n_independent
        of_whom = f", who count as {n:,} independent ones," * (n < results.n_patients)
        return (
            f"Riley's criteria are for predictors named in advance: these {results.n_patients:,} "
            f"patients{of_whom} would support a {model} model of about "
            f"{counted(max(n_supported, 1), 'parameter')}. "
            f"No formula gives the sample that a search among {results.signature.n_measured:,} "
            "measurements needs. Judge this one by the width of the intervals and by how far the "
            "folds agree, and treat the signature as a discovery until another cohort confirms it."
        )
    if not size.is_enough:
        return (
            f"The sample is too small, unless the predictors were known to be strong: {asked} "
            "Another sample of this size could give a different model and different risks."
        )
    if results.model.image_blocks:
        return f"The sample may or may not be large enough: {asked} A model of images needs more."
    flexible = f" That is a lower bound, since {results.saved_method!r} is more flexible."
    flexible *= bool(size.is_lower_bound)
    return f"The sample is large enough for a {model} model: {asked}{flexible}"
