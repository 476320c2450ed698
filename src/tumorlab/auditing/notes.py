"""Things that the user should know, and that the audit does not act on."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from tumorlab.errors import counted, listing
from tumorlab.io.findings import Finding
from tumorlab.resampling.sample import Sample
from tumorlab.runtime.arrays import Floats, Mask

USUAL_CODES = (-9999, -999, -99, -9, -1, 77, 88, 99, 777, 888, 999, 9999, 99999)
STRONG_AUROC = 0.95
EVENTS_PER_PREDICTOR = 10


def column_notes(sample: Sample, names: list[str], strength: Floats) -> Iterator[Finding]:
    ordered = np.sort(sample.X, axis=0)
    n_known = (~np.isnan(ordered)).sum(axis=0)
    low, high = ordered[0], ordered[n_known - 1, np.arange(len(names))]
    is_number = sample.n_levels == 0
    has_code, has_zeros = np.zeros((2, len(names)), bool)
    suspects = is_number & (np.isin(low, USUAL_CODES) | np.isin(high, USUAL_CODES) | (low == 0))
    # Where hundreds of columns have zeros, they are counts.
    for j in np.flatnonzero(suspects) if suspects.sum() <= 500 else []:
        levels, counts = np.unique(ordered[: n_known[j], j], return_counts=True)
        has_code[j], has_zeros[j] = _has_stray_code(levels), _has_stray_zeros(levels, counts)
    upper = np.abs(
        ordered[[n_known // 100, n_known - 2 - n_known // 100], np.arange(len(names))]
    ).max(axis=0)
    has_spike = is_number & (upper > 0) & (np.maximum(-low, high) > 1000 * upper) & ~has_code
    notes: list[tuple[str, Mask, str]] = [
        (
            "strong_marker",
            strength >= STRONG_AUROC,
            f"Alone, each of these reaches an AUROC of {STRONG_AUROC} or more: {{}}. An honest "
            "marker can, so they are kept. Use --drop for any that is known only after diagnosis.",
        ),
        (
            "uneven_missingness",
            _is_unevenly_missing(sample),
            "How often a value is missing differs between the classes in {}. The model can learn "
            "from that, which helps only if new patients are tested alike. If not, use --drop.",
        ),
        (
            "possible_missing_code",
            has_code,
            "A value such as 999 or -1 stands apart from the rest in {}. It is read as a number. "
            "If it means missing, use --missing COLUMN=CODE.",
        ),
        (
            "possible_missing_code",
            has_zeros,
            "Zeros stand apart from the other values in {}. They are read as numbers. If they "
            "mean missing, use --missing COLUMN=0.",
        ),
        (
            "extreme_value",
            has_spike,
            "A value is over 1,000 times the size of nearly all the others in {}. It is kept. "
            "Correct it if it is a typing error or in another unit.",
        ),
        (
            "constant",
            low == high,
            "Every patient has the same value in {}. It is kept, and cannot help; see --drop.",
        ),
    ]
    for kind, found, message in notes:
        columns = tuple(names[j] for j in np.flatnonzero(found))
        if columns:
            yield Finding(kind, columns, "reported", message.format(listing(columns)))


def few_events_note(n_events: int, label: str, n_predictors: int) -> Iterator[Finding]:
    if n_events < max(EVENTS_PER_PREDICTOR * n_predictors, 50):
        per_predictor = (
            f" for {counted(n_predictors, 'predictor')}; {EVENTS_PER_PREDICTOR} for each, and 50 "
            "in all,"
        )
        message = (
            f"The smallest class, {label!r}, has {counted(n_events, 'patient')}"
            f"{per_predictor if n_predictors else '; 50'} is a common minimum. The analysis goes "
            "ahead. More patients would steady it."
        )
        yield Finding("few_events", (), "reported", message)


def _is_unevenly_missing(sample: Sample) -> Mask:
    sizes, missing = sample.class_counts(), np.isnan(sample.X).T @ sample.one_hot()
    rates, overall = missing / sizes, missing.sum(axis=1) / len(sample)
    statistic = (sizes * (rates - overall[:, None]) ** 2).sum(axis=1)
    statistic /= np.maximum(overall * (1 - overall), 1e-12)
    chance = special.chdtrc(sample.n_classes - 1, statistic)
    return (chance * np.count_nonzero(overall) < 0.01) & (np.ptp(rates, axis=1) > 0.05)


def _has_stray_code(levels: Floats) -> bool:
    if len(levels) < 3:
        return False
    is_low = levels[0] in USUAL_CODES and levels[1] >= 0 and (levels[0] < -1 or levels[-1] > 2)
    is_high = levels[-1] in USUAL_CODES and levels[-1] - levels[-2] > levels[-2] - levels[0]
    return bool(is_low or is_high)


def _has_stray_zeros(levels: Floats, counts: np.ndarray) -> bool:
    if len(levels) < 3 or levels[0] != 0:
        return False
    is_far_below = levels[1] > 0.2 * (levels[-1] - levels[1]) and levels[1] > 2 * (
        levels[2] - levels[1]
    )
    is_spike = len(levels) > 20 and counts[0] > max(0.05 * counts.sum(), 5 * counts[1:].max())
    is_below_scale = levels[1] == 1 and counts[1] == counts.max() and counts[0] < 0.1 * counts[1]
    return bool(is_far_below or is_spike or is_below_scale)
