"""What some predictions show beyond the headline: curves, calibration, counts and cut-offs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tumorlab.outcomes.classes.results import (
    AtCutoff,
    Calibration,
    ClassAssessment,
    Curves,
    OneClass,
    SampleSize,
)
from tumorlab.runtime.arrays import Floats, Ints, listed
from tumorlab.scoring.decision import REFER
from tumorlab.statistics import calibration
from tumorlab.statistics.calibration import Risks
from tumorlab.statistics.counting import n_calibration_points
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.ranking import Ranking, StratifiedRanking
from tumorlab.statistics.thresholds import (
    RATES,
    ROUND_CUTOFFS,
    net_benefit,
    positive_rates,
    precision,
    whole_numbers,
)

BY_CLASS = ("auroc", "sensitivity", "specificity", "ppv", "npv", "missed")


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """With a `prevalence`, the classes are weighted to it."""

    predictions: CVPredictions
    seed: int
    prevalence: float | None

    @cached_property
    def shares(self) -> Floats:
        if self.prevalence is None:
            return np.bincount(self.predictions.y, minlength=self.predictions.n_classes) / len(
                self.predictions.y
            )
        return np.array([1 - self.prevalence, self.prevalence])

    @property
    def classes(self) -> list[int]:
        """A cohort may hold one class alone, which has no curve."""
        return self.predictions.reported_classes if self.predictions.has_contrast else []

    def risks(self, k: int) -> Risks:
        """Every row's, even one that has no weight."""
        a, n_repeats = self.predictions, len(self.predictions.probabilities)
        weights = a.weights_at(self.prevalence) / n_repeats
        by_row: tuple[np.ndarray, ...] = a.y == k, a.groups, weights
        is_case, groups, weights = (np.tile(x, n_repeats) for x in by_row)
        return Risks(a.probabilities[:, :, k].ravel(), is_case, groups, weights, a.widening)

    def assess(self, labels: list[str], size: SampleSize) -> ClassAssessment:
        a = self.predictions
        counts = {
            "predicted": self._counts(a.predicted)[:, :-1],
            "decided": self._counts(np.where(a.decided == REFER, a.n_classes, a.decided)),
        }
        shares = self.shares[a.reported_classes]
        return ClassAssessment(
            confusion={policy: table.tolist() for policy, table in counts.items()},
            per_1000={policy: self._per_1000(table) for policy, table in counts.items()},
            brier_of_prevalence=float(np.mean(shares * (1 - shares))),
            by_class=[self._of_class(k, labels[k]) for k in self.classes],
            sample_size=size,
            cutoffs=self._cutoffs() if self.classes == [1] else (),
        )

    def _counts(self, said: Ints) -> Floats:
        """True class by answer, averaged over the repeats. The last answer is "refer"."""
        a, n = self.predictions, self.predictions.n_classes
        cells = np.bincount(
            (a.y * (n + 1) + said).ravel(), np.tile(a.weights, len(said)), n * (n + 1)
        )
        return cells.reshape(n, n + 1) / len(said)

    def _per_1000(self, counts: Floats) -> list[list[int]]:
        sizes = whole_numbers(self.shares, 1000)
        return [
            whole_numbers(row, size).tolist() if size and row.any() else [0] * len(row)
            for row, size in zip(counts, sizes, strict=True)
        ]

    def thresholds(self, k: int) -> Floats:
        """Where the curves of a class are read. Past the highest risks, nobody is treated."""
        weighted, share = self.risks(k), float(self.shares[k])
        highest = weighted.risks[weighted.rows_at(np.array([0.999]))[0]]
        last = np.clip(1.1 * highest, 2 * min(share, 0.495), 0.99)
        # The curves pass through the table's cut-offs and the default one, however rare the class.
        marks = [mark for mark in (*ROUND_CUTOFFS, share) if mark < last]
        return np.union1d(np.linspace(0, last, 100), marks)

    def _of_class(self, k: int, label: str) -> OneClass:
        a, share = self.predictions, float(self.shares[k])
        risks, is_case = a.probabilities[:, :, k], a.y == k
        has_weight = a.weights > 0
        by_row = is_case[has_weight], a.groups[has_weight], a.weights[has_weight]
        rocs = [Ranking(p[has_weight], *by_row).curve() for p in risks]
        precisions = [precision(true[1:], false[1:], share) for false, true in rocs]
        at_recall = [
            p[np.searchsorted(true[1:], RATES[1:] - 1e-12)]
            for p, (_, true) in zip(precisions, rocs, strict=True)
        ]
        areas = [np.diff(true) @ p for p, (_, true) in zip(precisions, rocs, strict=True)]
        weighted, cutoffs = self.risks(k), self.thresholds(k)
        found, alarms = positive_rates(risks, is_case, a.weights, cutoffs)
        curves = Curves(
            mean_roc(a, k),
            listed(np.mean(at_recall, axis=0)),
            listed(cutoffs),
            listed(found),
            listed(1 - alarms),
            listed(net_benefit(found, alarms, share, cutoffs)),
            listed(net_benefit(1, 1, share, cutoffs)),
        )
        metrics = (
            measure(a.against_rest(k), self.seed).estimates(BY_CLASS) if a.n_classes > 2 else {}
        )
        calibration = self._calibration(weighted.only(weighted.weights > 0))
        return OneClass(label, share, float(np.mean(areas)), calibration, curves, metrics)

    def _calibration(self, risks: Risks) -> Calibration:
        curve = calibration.smooth_curve(risks, self.seed)
        n_points = n_calibration_points(len(self.predictions.y))
        bounds = risks.risks[risks.rows_at(np.arange(1, n_points) / n_points)]
        places = np.searchsorted(bounds, risks.risks)
        groups = [places == place for place in np.flatnonzero(np.bincount(places))]
        edges = np.linspace(0, min(1, max(1.2 * curve.risks[-1], 1e-6)), 41)
        heights = np.histogram(risks.risks.clip(0, edges[-1]), edges, weights=risks.weights)[0]
        return Calibration(
            calibration.intercept(risks),
            calibration.line(risks)[1],
            calibration.observed_over_expected(risks),
            **curve.errors,
            n_knots=curve.n_knots,
            curve={n: listed(getattr(curve, n)) for n in ("risks", "observed", "low", "high")},
            points=[
                listed([np.average(x[rows], weights=risks.weights[rows]) for rows in groups])
                for x in (risks.risks, risks.is_case)
            ],
            histogram={"edges": listed(edges), "shares": listed(heights / heights.sum())},
        )

    def _cutoffs(self) -> list[AtCutoff]:
        """Round cut-offs, so that none is chosen for how well it does here."""
        a, share = self.predictions, float(self.shares[1])
        risks, is_case = a.probabilities[:, :, 1], a.y == 1
        cutoffs = np.array([c for c in ROUND_CUTOFFS if c >= min(share / 10, 0.05)])
        found, alarms = positive_rates(risks, is_case, a.weights, cutoffs)
        ppv, npv = precision(found, alarms, share), precision(1 - alarms, 1 - found, 1 - share)
        benefit = net_benefit(found, alarms, share, cutoffs)
        rows = []
        for i in np.flatnonzero((found + alarms > 0) & (found + alarms < 2)):
            at_cutoff = measure(replace(a, predicted=(risks >= cutoffs[i]).astype(int)), self.seed)
            rates = at_cutoff.estimate("sensitivity"), at_cutoff.estimate("specificity")
            rows.append(AtCutoff(cutoffs[i], *rates, ppv[i], npv[i], benefit[i]))
        return rows


def mean_roc(predictions: CVPredictions, k: int) -> list[float]:
    """Sensitivity for class k at each false positive rate in RATES, averaged over the repeats."""
    by_row = predictions.y == k, predictions.groups, predictions.weights
    rankings = (
        StratifiedRanking(p[:, k], *by_row, predictions.strata) for p in predictions.probabilities
    )
    return listed(np.mean([ranking.sensitivities(RATES) for ranking in rankings], axis=0))
