"""Things that the user should know, and that the audit does not act on."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from tumorlab.errors import Option, Text, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Mask

STRONG_AUROC = 0.95
EVENTS_PER_PREDICTOR = 10


def column_notes(
    dataset: Dataset, names: list[str], strength: Floats, is_constant: Mask, is_suspect: Mask
) -> Iterator[Finding]:
    """`is_suspect` marks the columns that may follow from the outcome."""
    ordered = np.sort(dataset.X, axis=0)
    n_known = (~np.isnan(ordered)).sum(axis=0)
    low, high = ordered[0], ordered[n_known - 1, np.arange(len(names))]
    is_number = dataset.n_levels == 0
    has_zeros = np.zeros(len(names), bool)
    suspects = is_number & (low == 0)
    if dataset.types is not None:
        suspects &= np.array([not kind.scale for kind in dataset.types])
    # Where hundreds of columns have zeros, they are counts.
    for j in np.flatnonzero(suspects) if suspects.sum() <= 500 else []:
        is_off_scale = (is_number & (low == 1) & (high == high[j])).sum() >= 3
        has_zeros[j] = _has_stray_zeros(ordered[: n_known[j], j], is_off_scale=bool(is_off_scale))
    trimmed = ordered[[n_known // 100, n_known - 2 - n_known // 100], np.arange(len(names))]
    upper = np.abs(trimmed).max(axis=0)
    has_spike = is_number & (upper > 0) & (np.maximum(-low, high) > 1000 * upper)

    def note(kind: str, found: Mask, before: str, after: Text) -> Iterator[Finding]:
        if columns := tuple(names[j] for j in np.flatnonzero(found)):
            yield Finding(kind, columns, "reported", t"{before} {listing(columns)}{after}")

    drop, zero = Option("drop"), f"{names[has_zeros.argmax()]}=0"
    yield from note(
        "strong_marker",
        strength >= STRONG_AUROC,
        f"Alone, each of these reaches an AUROC of {STRONG_AUROC} or more:",
        t". An honest marker can, so they are kept. Use {drop} for any that is known only after "
        t"diagnosis.",
    )
    yield from note(
        "uneven_missingness",
        _is_unevenly_missing(dataset),
        "How often a value is missing differs between the classes in",
        t", which suggests that they were not tested alike. Gaps are not learnt from, unless you "
        t"ask with {Option('set', 'mark_gaps=true')}.",
    )
    yield from note(
        "timing",
        is_suspect,
        "These may be known only later, being a treatment, a stage or a time, or absent from a "
        "whole class:",
        t". They may also be honest, so they are kept. Use {drop} for any that is unknown when a "
        t"prediction is needed.",
    )
    yield from note(
        "possible_missing_code",
        has_zeros,
        "Zeros stand apart from the other values in",
        t". They are read as numbers. If they mean missing, use {Option('missing', zero)}.",
    )
    yield from note(
        "extreme_value",
        has_spike,
        "A value is over 1,000 times the size of nearly all the others in",
        ". It is kept. Correct it if it is a typing error or in another unit.",
    )
    yield from note(
        "constant",
        is_constant,
        "Every patient has the same value in",
        t". It is kept, and cannot help; see {drop}.",
    )


def few_events_note(n_events: int, subject: str, n_predictors: int) -> Iterator[Finding]:
    if n_events < max(EVENTS_PER_PREDICTOR * n_predictors, 50):
        per_predictor = (
            f" for {counted(n_predictors, 'predictor')}; {EVENTS_PER_PREDICTOR} for each, and 50 "
            "in all,"
        )
        message = (
            f"{subject} has "
            f"{counted(n_events, 'patient')}{per_predictor if n_predictors else '; 50'} is a "
            "common minimum. That stops nothing, but more patients would steady the analysis."
        )
        yield Finding("few_events", (), "reported", message)


def _is_unevenly_missing(dataset: Dataset) -> Mask:
    sizes, missing = dataset.class_counts(), np.isnan(dataset.X).T @ dataset.one_hot()
    rates, overall = missing / sizes, missing.sum(axis=1) / len(dataset)
    statistic = (sizes * (rates - overall[:, None]) ** 2).sum(axis=1)
    statistic /= np.maximum(overall * (1 - overall), 1e-12)
    chance = special.chdtrc(dataset.n_classes - 1, statistic)
    return (chance * np.count_nonzero(overall) < 0.01) & (np.ptp(rates, axis=1) > 0.05)


def _has_stray_zeros(values: Floats, *, is_off_scale: bool) -> bool:
    """A few zeros far below all else, or below a scale that the other columns start at 1.

    A count or a dose runs down to zero, or has many.
    """
    others = values[values > 0]
    if len(np.unique(others)) < 3 or len(others) < 0.8 * len(values):
        return False
    is_far_below = others[0] > 2 * others.std() or np.median(others) > 4 * others.std()
    is_rare = len(others) > 0.95 * len(values)
    return bool((is_far_below and others[0] > 1) or (is_off_scale and is_rare))
