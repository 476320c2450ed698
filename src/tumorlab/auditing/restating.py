"""Single columns that give the outcome away."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from tumorlab.auditing.association import Association
from tumorlab.io.names import words_of
from tumorlab.io.schema import ColumnType
from tumorlab.io.vocabulary import ANSWERS
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Mask

# No honest marker is taken to be better than this.
HONEST_AUROC = 0.98
# The variance of one patient's share of misordered pairs, for a normal marker of that AUROC.
PLACEMENT_VARIANCE = 0.003
TOO_GOOD = 0.988
# A category named like a verdict ("histology") needs less to be believed one.
TOO_GOOD_FOR_A_VERDICT = 0.95


def restate_by_value(dataset: Dataset, association: Association, is_verdict: Mask) -> Mask:
    """Columns that separate a class better than luck, or the best honest marker, could."""
    is_named = is_verdict & association.is_discrete
    bar = np.where(is_named, TOO_GOOD_FOR_A_VERDICT, TOO_GOOD)
    restates = np.zeros(len(bar), bool)
    for j, k in np.argwhere(association.auroc >= bar[:, None]):
        n_in, n_out = association.n_in[j, k], association.n_out[j, k]
        # A coin for each level is the luck that a discrete column has to beat.
        luck = np.log(2) * association.n_values[j] if association.is_discrete[j] else np.log(2)
        log_orders = -special.betaln(n_in + 1, n_out + 1) - np.log(n_in + n_out + 1)
        if log_orders < luck + np.log(100 * len(bar)):
            continue
        restates[j] |= (
            association.is_discrete[j]
            or is_verdict[j]
            or _chance_if_honest(association.auroc[j, k], n_in, n_out) < 0.005
            or _lie_far_apart(dataset.X[dataset.y == k, j], dataset.X[dataset.y != k, j])
        )
    return restates


def spell_the_class(dataset: Dataset, kinds: Sequence[ColumnType], labels: Sequence[str]) -> Mask:
    """Categories in whose words nearly every row's own class stands, as in "tumour, replicate 2".

    Of "tumour" and "non-tumour", the longer counts.
    """
    spelt = [f" {' '.join(words_of(label))} " for label in labels]
    found = np.zeros(len(dataset.n_levels), bool)
    # Two columns of yes and no agree by their values, if at all.
    if any(
        label.strip() in ANSWERS or len(label.strip()) < 2 or label.strip().isdigit()
        for label in spelt
    ):
        return found
    longest_first = sorted(range(len(spelt)), key=lambda k: -len(spelt[k]))
    for j in np.flatnonzero(dataset.n_levels > len(labels)).tolist():
        texts = [f" {' '.join(words_of(level))} " for level in kinds[j].levels]
        named = [next((k for k in longest_first if spelt[k] in text), -1) for text in texts]
        codes = np.nan_to_num(dataset.X[:, j], nan=-1).astype(np.int64)
        found[j] = np.mean(np.array([*named, -1])[codes] == dataset.y) >= TOO_GOOD_FOR_A_VERDICT
    return found


def _chance_if_honest(auroc: float, n_in: float, n_out: float) -> float:
    """How often the best honest marker would look this good in a sample of this size."""
    mean, pairs = 1 - HONEST_AUROC, n_in * n_out
    variance = PLACEMENT_VARIANCE * (1 / n_in + 1 / n_out) + mean / pairs
    return special.gammainc(mean**2 / variance, (1 - auroc + 1 / pairs) * mean / variance)


def _lie_far_apart(inside: Floats, outside: Floats) -> bool:
    """In a small sample a perfect order can be luck; a constant class or a wide gap cannot."""
    inside, outside = inside[~np.isnan(inside)], outside[~np.isnan(outside)]
    spreads = inside.std(), outside.std()
    if min(len(inside), len(outside)) >= 5 and (np.ptp(inside) == 0 or np.ptp(outside) == 0):
        return True
    return abs(inside.mean() - outside.mean()) > 5 * np.sqrt(np.mean(np.square(spreads)))


def filled_for_some_classes(is_filled: Mask, dataset: Dataset) -> Mask:
    """Columns that are as good as never filled in for one class, or for all classes but one."""
    incomplete = np.flatnonzero(~is_filled.all(axis=0))
    sizes, filled = dataset.class_counts(), is_filled[:, incomplete].T @ dataset.one_hot()
    total = filled.sum(axis=1, keepdims=True)
    sides = np.hstack([filled, total - filled])
    side_sizes = np.concatenate([sizes, len(dataset) - sizes])
    rate, other_rate = sides / side_sizes, (total - sides) / (len(dataset) - side_sizes)
    is_one_sided = (rate <= 0.05 * other_rate) & (total > 0)
    # The mirror image: always filled in for one class, and seldom for the other.
    is_one_sided |= other_rate - rate >= 0.9
    found = np.zeros(is_filled.shape[1], bool)
    for j, side in np.argwhere(is_one_sided):
        from scipy.stats import hypergeom  # Slow to load, and seldom needed.

        chance = hypergeom.cdf(sides[j, side], len(dataset), total[j, 0], side_sizes[side])
        found[incomplete[j]] |= chance * len(incomplete) < 0.005
    return found
