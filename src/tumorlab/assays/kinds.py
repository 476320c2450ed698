"""Telling counts, skewed intensities and logarithms apart by their values."""

import re
from collections.abc import Sequence

import numpy as np

from tumorlab.assays.assay import Kind
from tumorlab.runtime.arrays import Floats, count_values, known_mean

# Fewer columns may be a clinic's own. Counts that rise and fall together are known sooner.
MIN_GENES = {"counts": 50, "intensities": 200, "as given": 500}
# No logarithm of a measurement is larger.
MAX_LOGGED = 40
RADIOMIC = re.compile(r"gl(cm|rlm|szm|dm)|ngtdm|first_?order|wavelet", re.IGNORECASE)


def kind_of(X: Floats, names: Sequence[str]) -> Kind | None:
    """Of samples by columns, or None if these are not the like measurements of one assay."""
    is_signed = (X < 0).any(axis=0)
    values = X[:, ~is_signed]
    positive = values[values > 0]
    if sum(map(bool, map(RADIOMIC.search, names))) > len(names) / 4:
        return None
    if is_signed.mean() < 0.02 and len(positive) and not _has_ceiling(positive):
        if _are_counts(values, positive):
            return "counts"
        if is_unlogged(positive) and _are_skewed(values, positive):
            return "intensities" if len(names) >= MIN_GENES["intensities"] else None
    spreads = np.sqrt(known_mean(np.square(X - known_mean(X))))
    if len(names) < MIN_GENES["as given"] or np.median(count_values(X)) < min(len(X) / 3, 12):
        return None
    low, high = np.quantile(spreads[spreads > 0], [0.25, 0.95]) if spreads.any() else (0, 0)
    return "as given" if high < 30 * low else None


def is_unlogged(values: Floats) -> bool:
    return bool(np.quantile(values, 0.999) > MAX_LOGGED)


def are_reads(values: Floats) -> bool:
    """RSEM and Salmon share some reads out between genes, and leave many counts whole."""
    positive = values[values > 0]
    return bool(len(positive) and values.min() >= 0 and (positive % 1 == 0).mean() > 0.2)


def _has_ceiling(positive: Floats) -> bool:
    """Calls, scores, percentages and pixels pile up at the top of their scale."""
    return bool((positive == positive.max()).sum() > max(0.002 * len(positive), 3))


def _are_counts(X: Floats, positive: Floats) -> bool:
    # A mass spectrometer's intensities may be whole too, but none is small.
    if np.quantile(positive, 0.99) < 10 or np.quantile(positive, 0.01) > 1000:
        return False
    means = known_mean(X)
    if not are_reads(positive):
        # Unlike TPM, estimated counts have depths of their own. Unlike FPKM, few are fractions.
        shallow, deep = np.quantile(np.nansum(X, axis=1), [0.1, 0.9])
        is_sparse = (X == 0).mean() > 0.001 and (positive < 0.5).mean() < 0.1
        if not (is_sparse and is_unlogged(positive) and np.quantile(positive, 0.01) < 5):
            return False
        if deep < 1.5 * shallow:
            return False
    low, high = np.quantile(means, [0.1, 0.9])
    return _share_a_depth(X, means) or (X.shape[1] >= MIN_GENES["intensities"] and high > 4 * low)


def _share_a_depth(X: Floats, means: Floats) -> bool:
    """Whether two halves of the columns tell the same depth, and rise in proportion to it."""
    ratios = np.log((np.where(np.isnan(X), means, X) + 0.5) / (means + 0.5))
    ratios = ratios[:, means >= np.median(means)]
    ratios -= ratios.mean(axis=0)
    first, second = ratios[:, ::2].mean(axis=1), ratios[:, 1::2].mean(axis=1)
    if not first @ second > 0.8 * np.sqrt((first @ first) * (second @ second)):
        return False
    slopes = first @ ratios[:, 1::2] / (first @ first)
    return bool(np.quantile(slopes, 0.1) > 0.3)


def _are_skewed(X: Floats, positive: Floats) -> bool:
    """An intensity varies by factors. Raw radiomics hold sums and volumes beside fixed ratios."""
    middle, high = np.quantile(positive, [0.5, 0.99])
    means = known_mean(X)
    varies = np.sqrt(known_mean(np.square(X - means))) >= 0.03 * means
    return bool(high > 5 * middle and varies.mean() > 0.97)


def offset_for(X: Floats) -> float:
    """One, unless zeros would then lie far below all else, as undetected proteins do."""
    least = np.quantile(X[X > 0], 0.01)
    return float(10 ** np.floor(np.log10(least))) if least > 100 and (X == 0).any() else 1.0
