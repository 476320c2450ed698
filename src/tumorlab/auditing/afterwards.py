"""Columns that their names suggest, and their values show, to follow from the outcome."""

from collections.abc import Iterator, Sequence

import numpy as np

from tumorlab.auditing.association import Association
from tumorlab.io import names
from tumorlab.io import vocabulary as v
from tumorlab.io.schema import ColumnType
from tumorlab.outcomes import Outcome
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask


def classify_timing(
    dataset: Dataset, association: Association, predictors: Sequence[ColumnType], outcome: Outcome
) -> Iterator[tuple[int, str | None]]:
    """Each suspect column, with the kind of leak that it is, or None if it may well be honest."""
    # Stage and treatment follow a diagnosis, and precede a relapse.
    target = outcome.target
    is_prognosis = outcome.is_prognosis or names.mentions(target, v.PROGNOSIS)
    is_diagnosis = names.mentions(target, v.DIAGNOSIS) and not is_prognosis
    for j, kind in enumerate(predictors):
        name, values = kind.name, dataset.X[:, j]
        if names.is_symbol(name) or names.is_beforehand(name):
            continue
        is_tied = _is_tied(association, j)
        if names.mentions(name, v.TREATMENT):
            is_leak = _is_one_sided(_is_given(values, kind), dataset.y) or (
                is_diagnosis and association.strength[j] >= 0.7 and _is_bare_treatment(name)
            )
            yield j, "after_diagnosis" if is_tied and is_leak and not is_prognosis else None
        elif is_tied and not kind.levels and _names_duration(name):
            is_leak = names.is_bare_duration(name) and _ends_early(values, dataset.y)
            yield j, "follow_up" if is_leak else None


def _is_tied(association: Association, j: int) -> bool:
    n_in, n_out = association.n_in[j], association.n_out[j]
    error = np.sqrt((n_in + n_out + 1) / (12 * np.maximum(n_in * n_out, 1)))
    return bool((association.auroc[j] - 0.5 > np.maximum(3 * error, 0.08)).any())


def _names_duration(name: str) -> bool:
    return names.mentions(name, v.DURATION) and not {"age", "pack"} & set(names.words_of(name))


def _is_bare_treatment(name: str) -> bool:
    return all(v.TREATMENT.search(w) or w in v.BESIDE_TREATMENT for w in names.words_of(name))


def _is_given(values: Floats, kind: ColumnType) -> np.ndarray:
    absent = [k for k, level in enumerate(kind.levels) if names.folded(level).lower() in v.ABSENT]
    return ~np.isnan(values) & ~np.isin(values, absent if kind.levels else 0)


def _is_one_sided(is_given: np.ndarray, y: Ints) -> bool:
    rates = np.bincount(y, is_given) / np.maximum(np.bincount(y), 1)
    return bool(rates.min() <= min(0.1, rates.max() / 5))


def _ends_early(values: Floats, y: Ints) -> bool:
    """An event cuts follow-up short at any time, so the cases' times reach down to zero."""
    by_class = [values[(y == k) & ~np.isnan(values)] for k in np.unique(y)]
    low, middle = np.array([np.quantile(each, [0.1, 0.5]) for each in by_class if len(each)]).T
    k = 1 if len(middle) == 2 else middle.argmin()
    return bool(0 <= low[k] < 0.25 * middle.max() and middle[k] < 0.7 * middle.max())


def only_in_one_class(dataset: Dataset) -> Mask:
    """Yes/no columns that some class never has, as a drug or a tumour's mutation would be."""
    X, classes = dataset.X, dataset.one_hot()
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    n_low, n_high = ((end == X).T @ classes for end in (low, high))
    is_binary = (low < high) & ((n_low + n_high).sum(axis=1) == (~np.isnan(X)).sum(axis=0))
    found = np.zeros(X.shape[1], bool)
    for counts in (n_low, n_high):
        rates = counts / np.maximum(n_low + n_high, 1)
        expected = rates.max(axis=1, keepdims=True) * (n_low + n_high)
        found |= ((counts == 0) & (expected > 20)).any(axis=1)
    return found & is_binary
