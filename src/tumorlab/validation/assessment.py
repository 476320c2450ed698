"""What a set of answers shows beyond the headline: curves, calibration, counts and cut-offs."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from tumorlab.errors import format_value
from tumorlab.io.cohort import Cohort
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.decision import REFER
from tumorlab.statistics import calibration
from tumorlab.statistics.calibration import Risks
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.ranking import Ranking
from tumorlab.statistics.thresholds import net_benefit, positive_rates, precision, whole_numbers
from tumorlab.validation.results import RATES, Results, estimates, listed, mean_roc, within_batches

ROUND_CUTOFFS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
BY_CLASS = ("auroc", "sensitivity", "specificity", "ppv", "npv", "missed")
ROWS_PER_CALIBRATION_POINT = 20


@dataclass(eq=False)
class Assessment:
    """With a `prevalence`, the classes are weighted to it, as they would come in that clinic."""

    cohort: Cohort
    predictions: CVPredictions
    seed: int
    prevalence: float | None

    def __post_init__(self) -> None:
        self.predictions = within_batches(self.cohort, self.predictions)
        if not self.predictions.has_contrast:
            self.prevalence = None

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.predictions.y, minlength=self.predictions.n_classes)

    @cached_property
    def shares(self) -> Floats:
        if self.prevalence is None:
            return self.sizes / self.sizes.sum()
        return np.array([1 - self.prevalence, self.prevalence])

    @property
    def judged_classes(self) -> list[int]:
        """A cohort may hold one class alone, which has no curve."""
        return self.predictions.reported_classes if self.predictions.has_contrast else []

    def risks(self, k: int) -> Risks:
        """Every row's, even one that has no weight."""
        a, n_repeats = self.predictions, len(self.predictions.probabilities)
        weights = a.weights_at(self.prevalence) / n_repeats
        by_row: tuple[np.ndarray, ...] = a.y == k, a.groups, weights
        is_case, groups, weights = (np.tile(x, n_repeats) for x in by_row)
        return Risks(a.probabilities[:, :, k].ravel(), is_case, groups, weights, a.widening)

    def results(self) -> Results:
        a = self.predictions
        predicted = self._counts(a.predicted)[:, :-1]
        decided = self._counts(np.where(a.decided == REFER, a.n_classes, a.decided))
        spread = self.shares[a.reported_classes]
        found: Results = {
            "confusion": {"predicted": predicted.tolist(), "decided": decided.tolist()},
            "per_1000": {
                "predicted": self._per_1000(predicted),
                "decided": self._per_1000(decided),
            },
            "brier_of_prevalence": float(np.mean(spread * (1 - spread))),
            "by_class": [self._of_class(k) for k in self.judged_classes],
        }
        found["weighted_to_prevalence"] = self.prevalence
        return found | ({"cutoffs": self._cutoffs()} if self.judged_classes == [1] else {})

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

    def _of_class(self, k: int) -> Results:
        a, share = self.predictions, float(self.shares[k])
        risks, is_case = a.probabilities[:, :, k], a.y == k
        has_weight = a.weights > 0
        by_row = is_case[has_weight], a.groups[has_weight], a.weights[has_weight]
        curves = [Ranking(p[has_weight], *by_row).curve() for p in risks]
        precisions = [precision(true[1:], false[1:], share) for false, true in curves]
        at_recall = [
            p[np.searchsorted(true[1:], RATES[1:] - 1e-12)]
            for p, (_, true) in zip(precisions, curves, strict=True)
        ]
        areas = [np.diff(true) @ p for p, (_, true) in zip(precisions, curves, strict=True)]
        # Past the highest risks, the model treats nobody.
        weighted = self.risks(k)
        highest = weighted.risks[weighted.rows_at(np.array([0.999]))[0]]
        last = np.clip(1.1 * highest, 2 * min(share, 0.495), 0.99)
        # The curves pass through the table's cut-offs and the default one, however rare the class.
        marks = [mark for mark in (*ROUND_CUTOFFS, share) if mark < last]
        cutoffs = np.union1d(np.linspace(0, last, 100), marks)
        found, alarms = positive_rates(risks, is_case, a.weights, cutoffs)
        entry = {
            "label": format_value(self.cohort.classes[k]),
            "prevalence": share,
            "average_precision": float(np.mean(areas)),
            "calibration": self._calibration(weighted.only(weighted.weights > 0)),
            "curves": {
                "roc": mean_roc(a, k),
                "precision": listed(np.mean(at_recall, axis=0)),
                "cutoffs": listed(cutoffs),
                "sensitivity": listed(found),
                "specificity": listed(1 - alarms),
                "net_benefit": listed(net_benefit(found, alarms, share, cutoffs)),
                "net_benefit_of_all": listed(net_benefit(1, 1, share, cutoffs)),
            },
        }
        if a.n_classes > 2:
            entry["metrics"] = estimates(measure(a.against_rest(k), self.seed), BY_CLASS)
        return entry

    def _calibration(self, risks: Risks) -> Results:
        curve = calibration.smooth_curve(risks, self.seed)
        measures = {
            "intercept": calibration.intercept(risks),
            "slope": calibration.line(risks)[1],
            "observed_over_expected": calibration.observed_over_expected(risks),
        } | curve.errors
        n_points = int(np.clip(len(self.predictions.y) // ROWS_PER_CALIBRATION_POINT, 1, 10))
        bounds = risks.risks[risks.rows_at(np.arange(1, n_points) / n_points)]
        places = np.searchsorted(bounds, risks.risks)
        groups = [places == place for place in np.flatnonzero(np.bincount(places))]
        edges = np.linspace(0, min(1, max(1.2 * curve.risks[-1], 1e-6)), 41)
        heights = np.histogram(risks.risks.clip(0, edges[-1]), edges, weights=risks.weights)[0]
        return {name: asdict(estimate) for name, estimate in measures.items()} | {
            "n_knots": curve.n_knots,
            "curve": {n: listed(getattr(curve, n)) for n in ("risks", "observed", "low", "high")},
            "points": [
                listed([np.average(x[rows], weights=risks.weights[rows]) for rows in groups])
                for x in (risks.risks, risks.is_case)
            ],
            "histogram": {"edges": listed(edges), "shares": listed(heights / heights.sum())},
        }

    def _cutoffs(self) -> list[Results]:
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
            rows.append(
                {
                    "cutoff": cutoffs[i],
                    **estimates(at_cutoff, ("sensitivity", "specificity")),
                    "ppv": ppv[i],
                    "npv": npv[i],
                    "net_benefit": benefit[i],
                }
            )
        return rows
