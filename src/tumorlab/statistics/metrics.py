"""The headline measures, averaged over repeats, with intervals from resampled patients."""

from dataclasses import dataclass

import numpy as np

from tumorlab.resampling.splits import groups_by_class
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.decision import REFER
from tumorlab.statistics.answers import Answers
from tumorlab.statistics.bootstrap import bootstrap
from tumorlab.statistics.ranking import Ranking

Z = 1.959963984540054
SHARES = ("auroc", "accuracy", "sensitivity", "specificity", "ppv", "npv", "referred", "missed")


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. All are None where the measure is undefined."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def from_resamples(cls, value: float, resampled: Floats) -> "Estimate":
        defined = resampled[np.isfinite(resampled)]
        if not np.isfinite(value) or not len(defined):
            return cls(None, None, None)
        low, high = np.quantile(defined, [0.025, 0.975])
        return cls(value, float(min(low, value)), float(max(high, value)))


@dataclass(frozen=True)
class Performance:
    values: dict[str, float]
    resampled: dict[str, Floats]
    n_in_rarest_class: int

    def estimate(self, name: str) -> Estimate:
        value = self.values[name]
        estimate = Estimate.from_resamples(value, self.resampled[name])
        if name in SHARES and estimate.value is not None and np.nanstd(self.resampled[name]) < 1e-9:
            # Every resample of a faultless sample is faultless; new patients need not be.
            return Estimate(value, *wilson_interval(value, self.n_in_rarest_class))
        return estimate

    def minus(self, other: "Performance", name: str) -> Estimate:
        """The paired difference. Both must come from the same patients and seed."""
        difference = self.resampled[name] - other.resampled[name]
        return Estimate.from_resamples(self.values[name] - other.values[name], difference)


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * np.sqrt(max(share * (1 - share), 0) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))


def measure(answers: Answers, seed: int, prevalence: float | None = None) -> Performance:
    """With a `prevalence`, the classes are weighted to it, as they would come in that clinic."""
    measures = _Measures(answers, prevalence)
    values, resampled = bootstrap(measures, measures.n_groups, seed)
    return Performance(values, resampled, int(groups_by_class(answers.y, answers.groups).min()))


class _Measures:
    """Every measure for any weighting of the groups, from sums taken once for each group."""

    def __init__(self, answers: Answers, prevalence: float | None) -> None:
        self.classes, self.prevalence = answers.reported_classes, prevalence
        y, n_classes = answers.y, answers.n_classes
        groups = np.unique(answers.groups, return_inverse=True)[1]
        self.n_groups = int(groups.max()) + 1
        self.rankings = [
            Ranking(repeat[:, k], y == k, groups)
            for repeat in answers.probabilities
            for k in self.classes
        ]
        truth, p = np.eye(n_classes)[y], answers.probabilities
        per_row = [
            -np.log(np.maximum((p * truth).sum(axis=2), 1e-12)),
            ((p - truth) ** 2)[:, :, self.classes].mean(axis=2),
            answers.decided == REFER,
            (answers.decided != REFER) & (answers.decided != y),
            *(answers.predicted == k for k in range(n_classes)),
        ]
        cells, size = groups * n_classes + y, self.n_groups * n_classes
        sums = [np.bincount(cells, values.mean(axis=0), size) for values in per_row]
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
            log_loss, brier, referred = (rates * shares)[:, :, :3].sum(axis=1).T
            measures = {"auroc": np.mean([r.auroc(counts) for r in self.rankings], axis=0)}
            measures |= confusion_measures((rates * shares)[:, :, 4:], self.classes)
        missed = rates[:, self.classes, 3].mean(axis=1)
        return measures | {
            "log_loss": log_loss,
            "brier": brier,
            "referred": referred,
            "missed": missed,
        }


def confusion_measures(confusion: Floats, classes: range) -> dict[str, Floats]:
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
