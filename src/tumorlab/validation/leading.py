"""The measurements that lead a wide model, and how often the folds agree on them.

Shuffling one of thousands changes nothing, as the others stand in for it. So each fit ranks the
columns that its model uses, by how strongly they go with the outcome in its own training rows.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import betainc

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.matrix import measured_in
from tumorlab.model.summary import feature_groups
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.targets import residuals_of
from tumorlab.results import Marker
from tumorlab.runtime.arrays import Floats, Ints, Mask, known_mean

BLOCK_CELLS = 2**20


def sheet_features(cohort: Cohort) -> dict[str, Ints]:
    """All the features but a matrix's measurements."""
    measured = set(measured_in(cohort).tolist())
    return {n: js for n, js in feature_groups(cohort.predictors).items() if js[0] not in measured}


def standardised(X: Floats) -> Floats:
    """A gap, or a constant column, is zero."""
    centred = np.nan_to_num(X - known_mean(X))
    return centred / np.maximum(np.sqrt(np.square(centred).mean(axis=0)), 1e-9)


def strengths_in(dataset: Dataset, trainings: Sequence[Mask]) -> Floats:
    """Fits by columns: the mean squared correlation with the outcome's residuals, in those rows.

    One pass over the matrix serves every fit. A gap counts as its column's mean in that fit.
    """
    inside, truth = np.array(trainings, float), dataset.truth
    by_fit = [residuals_of(truth.rows(rows)) for rows in trainings]
    residuals = np.zeros((len(inside), by_fit[0].shape[1], len(truth)))
    for own, rows, found in zip(residuals, trainings, by_fit, strict=True):
        own[:, rows] = standardised(found).T / np.sqrt(rows.sum())
    width = max(BLOCK_CELLS // len(truth), 1)

    def of_block(X: Floats) -> Floats:
        is_known = ~np.isnan(X)
        X = np.where(is_known, X - known_mean(X), 0)
        means = inside @ X / np.maximum(inside @ is_known, 1)
        whole = inside @ X**2
        squares = whole - means * (inside @ X)
        products = residuals @ X - means[:, None] * (residuals @ is_known)
        return np.square(products).mean(axis=1) / np.where(squares > 1e-9 * whole, squares, np.inf)

    starts = range(0, len(dataset.n_levels), width)
    return np.hstack([of_block(dataset.X[:, start : start + width]) for start in starts])


def leading(strengths: Floats, candidates: Ints, most: int) -> Ints:
    return candidates[np.argsort(-strengths[candidates], kind="stable")[:most]]


def markers_of(
    cohort: Cohort, columns: Sequence[int], counts: Mapping[int, int], n_tried: int
) -> list[Marker]:
    """Each with the class that it goes with most. A patient's rows count once in its p-value."""
    contrasts = cohort.outcome.contrasts(cohort.dataset.truth)
    is_several = contrasts.shape[1] > 2
    contrasts = standardised(contrasts if is_several else contrasts[:, -1:])
    ties = standardised(cohort.X[:, columns]).T @ contrasts / len(contrasts)
    freedom, markers = max(int(cohort.groups.max()) - 1, 1), []
    for j, own in zip(columns, ties, strict=True):
        k = int(np.abs(own).argmax())
        p = betainc(freedom / 2, 0.5, max(1 - own[k] ** 2, 0)) * n_tried * len(own)
        label = cohort.outcome.labels[k if is_several else 1]
        name = cohort.predictors[j].name
        markers.append(Marker(name, label, bool(own[k] > 0), counts[j], min(float(p), 1)))
    return markers
