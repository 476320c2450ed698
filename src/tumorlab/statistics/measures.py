"""Every measure, for any weighting of the patients."""

from collections.abc import Sequence

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.decision import REFER
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.ranking import StratifiedRanking


class Measures:
    """Works from sums taken once for each group, and takes how often each group is drawn."""

    def __init__(self, predictions: CVPredictions, prevalence: float | None) -> None:
        self.classes, self.prevalence = predictions.reported_classes, prevalence
        y, n_classes = predictions.y, predictions.n_classes
        groups = np.unique(predictions.groups, return_inverse=True)[1]
        self.n_groups = int(groups.max()) + 1
        self.rankings = [
            StratifiedRanking(repeat[:, k], y == k, groups, predictions.weights, predictions.strata)
            for repeat in predictions.probabilities
            for k in self.classes
        ]
        truth, p = np.eye(n_classes)[y], predictions.probabilities
        per_row = [
            -np.log(np.maximum((p * truth).sum(axis=2), 1e-12)),
            ((p - truth) ** 2)[:, :, self.classes].mean(axis=2),
            predictions.decided == REFER,
            (predictions.decided != REFER) & (predictions.decided != y),
            *(predictions.predicted == k for k in range(n_classes)),
        ]
        cells, size = groups * n_classes + y, self.n_groups * n_classes
        sums = [
            np.bincount(cells, predictions.weights * values.mean(axis=0), size)
            for values in per_row
        ]
        # Groups by true class by measure; the last measures are the confusion matrix's row.
        self.sums = np.stack(sums, axis=1).reshape(self.n_groups, n_classes, -1)

    def __call__(self, counts: np.ndarray) -> dict[str, Floats]:
        totals = np.tensordot(counts.T.astype(np.float64), self.sums, axes=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            sizes = totals[:, :, 4:].sum(axis=2, keepdims=True)
            shares = sizes / sizes.sum(axis=1, keepdims=True)
            if self.prevalence is not None:
                shares = np.array([[[1 - self.prevalence], [self.prevalence]]])
            rates = totals / sizes
            # A class with no rows has no rates, and no weight either.
            weighted = np.where(shares > 0, rates * shares, 0)
            log_loss, brier, referred = weighted[:, :, :3].sum(axis=1).T
            measures = {"auroc": np.mean([r.auroc(counts) for r in self.rankings], axis=0)}
            measures |= confusion_measures(weighted[:, :, 4:], self.classes)
            measures["accuracy_of_decided"] = 1 - weighted[:, :, 3].sum(axis=1) / (1 - referred)
        missed = rates[:, self.classes, 3].mean(axis=1)
        return measures | {
            "log_loss": log_loss,
            "brier": brier,
            "referred": referred,
            "missed": missed,
            "prevalence": np.broadcast_to(shares[:, -1, 0], len(missed)),
        }


def confusion_measures(confusion: Floats, classes: Sequence[int]) -> dict[str, Floats]:
    """From shares of all rows, as resamples by true class by predicted class."""
    hits, actual, called = (
        np.einsum("bkk->bk", confusion),
        confusion.sum(axis=2),
        confusion.sum(axis=1),
    )
    correct_rejections = 1 - actual - called + hits
    accuracy, by_chance = hits.sum(axis=1), (actual * called).sum(axis=1)
    by_class = {
        "sensitivity": hits / actual,
        "specificity": correct_rejections / (1 - actual),
        "ppv": hits / called,
        "npv": correct_rejections / np.where(called > 1 - 1e-12, 0, 1 - called),
        "f1": 2 * hits / (actual + called),
    }
    spreads = (1 - (actual**2).sum(axis=1)) * (1 - (called**2).sum(axis=1))
    return (
        {"accuracy": np.minimum(accuracy, 1)}
        | {
            name: np.clip(np.where(np.isinf(v), np.nan, v), 0, 1)[:, classes].mean(axis=1).round(12)
            for name, v in by_class.items()
        }
        | {
            "mcc": (accuracy - by_chance) / np.sqrt(spreads),
            "kappa": (accuracy - by_chance) / (1 - by_chance),
        }
    )
