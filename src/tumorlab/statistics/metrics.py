"""The headline measures, averaged over repeats, with their intervals.

Each starts as the textbook interval for one fixed model. After cross-validation every one is
widened by the same factor, `CVPredictions.widening`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.decision import REFER
from tumorlab.statistics.auroc_interval import auroc_estimates
from tumorlab.statistics.bootstrap import bootstrap
from tumorlab.statistics.intervals import UNDEFINED, Estimate, Z, combined
from tumorlab.statistics.measures import Measures, confusion_measures
from tumorlab.statistics.predictions import CVPredictions

CORE = ("auroc", "sensitivity", "specificity")
FROM_THE_CUTOFF = ("accuracy", "ppv", "npv", "f1", "mcc", "kappa")
RATIOS = ("lr_positive", "lr_negative")
OTHERS = ("log_loss", "brier", "referred", "missed", "accuracy_of_decided")
# With several classes, these are means over each class against the rest.
AVERAGED = (*CORE, "ppv", "npv", "f1", "missed")
NEED_TWO_CLASSES = ("auroc", "ppv", "npv", "f1", "mcc", "kappa", *RATIOS)
RANGES = {"log_loss": (0, np.inf), "mcc": (-1, 1), "kappa": (-1, 1)}
N_DRAWS = 4000


def measure(predictions: CVPredictions, seed: int, prevalence: float | None = None) -> Performance:
    """With a `prevalence`, the classes are weighted to it, as they would come in that clinic."""
    return Performance(predictions, seed, prevalence if predictions.has_contrast else None)


@dataclass(frozen=True, eq=False)
class Performance:
    """Each part is worked out when it is first asked for."""

    predictions: CVPredictions
    seed: int
    prevalence: float | None

    @property
    def names(self) -> tuple[str, ...]:
        return (
            *CORE,
            *FROM_THE_CUTOFF,
            *(RATIOS if self.predictions.n_classes == 2 else ()),
            *OTHERS,
        )

    @cached_property
    def _bootstrapped(self) -> tuple[dict[str, float], dict[str, Floats]]:
        measures = Measures(self.predictions, self.prevalence)
        return bootstrap(measures, measures.n_groups, self.seed)

    @property
    def values(self) -> dict[str, float]:
        return self._bootstrapped[0]

    @property
    def resampled(self) -> dict[str, Floats]:
        return self._bootstrapped[1]

    @cached_property
    def by_class(self) -> list[Performance]:
        """Each of several classes against the rest."""
        return [
            measure(self.predictions.against_rest(k), self.seed)
            for k in self.predictions.reported_classes
        ]

    def estimate(self, name: str) -> Estimate:
        a = self.predictions
        if name in NEED_TWO_CLASSES and not a.has_contrast:
            return UNDEFINED
        if name in AVERAGED and a.n_classes > 2:
            return self._averaged(name, [part.estimate(name) for part in self.by_class])
        if name == "auroc":
            return self._aurocs[0]
        if name in RATIOS:
            return self._ratio(name)
        if textbook := self.textbook(name):
            return textbook.widened(a.widening).clipped(0, 1)
        if name in FROM_THE_CUTOFF and a.n_classes == 2:
            return Estimate.from_resamples(self.values[name], self._drawn[name])
        resampled = Estimate.from_resamples(self.values[name], self.resampled[name])
        return resampled.widened(a.widening).clipped(*RANGES.get(name, (0, 1)))

    def estimates(self, names: Iterable[str]) -> dict[str, Estimate]:
        return {name: self.estimate(name) for name in names}

    def textbook(self, name: str) -> Estimate | None:
        """DeLong's or Wilson's interval, which takes the model as fixed, where there is one."""
        a = self.predictions
        if name in NEED_TWO_CLASSES and not a.has_contrast:
            return None
        if name in AVERAGED and a.n_classes > 2:
            parts = [own for part in self.by_class if (own := part.textbook(name))]
            return self._averaged(name, parts) if parts else None
        if name == "auroc":
            return self._aurocs[1]
        is_right, is_decided = a.predicted == a.y, a.decided != REFER
        shares: dict[str, tuple[np.ndarray, np.ndarray | bool]] = {
            "sensitivity": (is_right, a.y == 1),
            "specificity": (is_right, a.y == 0),
            "accuracy": (is_right, True),
            "referred": (~is_decided, True),
            "missed": (is_decided & (a.decided != a.y), a.y == 1),
            "accuracy_of_decided": (a.decided == a.y, is_decided),
        }
        # At another prevalence, a predictive value is no share of the rows that were called so.
        if self.prevalence is None:
            shares |= {"ppv": (is_right, a.predicted == 1), "npv": (is_right, a.predicted == 0)}
        if name not in shares:
            return None
        hits, among = shares[name]
        return Estimate.of_hits(hits, a.groups, self._weights * among)

    def minus(self, other: Performance, name: str) -> Estimate:
        """The paired difference. Both must come from the same patients and seed."""
        value, resampled = (
            self.values[name] - other.values[name],
            self.resampled[name] - other.resampled[name],
        )
        paired = Estimate.from_resamples(value, resampled)
        if name != "log_loss" and paired.is_defined and np.nanstd(resampled) < 1e-9:
            # Two scores that never disagree here may yet disagree on new patients.
            return combined([self.estimate(name), other.estimate(name).map(np.negative)], np.eye(2))
        return paired.widened(max(self.predictions.widening, other.predictions.widening))

    @cached_property
    def _weights(self) -> Floats:
        return self.predictions.weights_at(self.prevalence)

    @cached_property
    def _aurocs(self) -> tuple[Estimate, Estimate]:
        return auroc_estimates(self.predictions)

    @cached_property
    def _drawn(self) -> dict[str, Floats]:
        """Measures of 2x2 tables, drawn to match the intervals of sensitivity and specificity.

        Every resample of a faultless sample is faultless; these tables are not.
        """
        generator = np.random.default_rng(self.seed)
        rates = []
        for name in ("specificity", "sensitivity"):
            z, (value, low, high) = generator.normal(size=N_DRAWS) / Z, self.estimate(name).numbers
            rates.append((value + z * np.where(z < 0, value - low, high - value)).clip(0, 1))
        specificity, sensitivity = rates
        cases = generator.choice(self.resampled["prevalence"], N_DRAWS)
        tables = [
            [(1 - cases) * specificity, (1 - cases) * (1 - specificity)],
            [cases * (1 - sensitivity), cases * sensitivity],
        ]
        with np.errstate(divide="ignore", invalid="ignore"):
            return confusion_measures(np.transpose(tables, (2, 0, 1)), [1]) | _ratios(*rates)

    def _ratio(self, name: str) -> Estimate:
        rates = (self.estimate(rate).numbers[:1] for rate in ("specificity", "sensitivity"))
        with np.errstate(divide="ignore", invalid="ignore"):
            value = _ratios(*rates)[name][0]
            low, high = np.quantile(np.nan_to_num(self._drawn[name], posinf=1e300), [0.025, 0.975])
        if not np.isfinite(value):
            return UNDEFINED
        # With few false alarms, the ratio has no upper limit.
        return Estimate(
            float(value), float(min(low, value)), float(max(high, value)) if high < 1e9 else np.inf
        )

    def _averaged(self, name: str, parts: list[Estimate]) -> Estimate:
        """The mean over the classes, whose errors correlate as they do in the resamples."""
        resampled = np.array([part.resampled[name] for part in self.by_class])
        resampled = resampled[:, np.isfinite(resampled).all(axis=0)]
        correlations = np.eye(len(parts))
        varied = np.flatnonzero((np.abs(resampled - resampled[:, :1]) > 1e-9).any(axis=1))
        if len(varied) > 1:
            correlations[np.ix_(varied, varied)] = np.corrcoef(resampled[varied])
        return combined(parts, correlations).map(lambda total: total / len(parts)).clipped(0, 1)


def _ratios(specificity: Floats, sensitivity: Floats) -> dict[str, Floats]:
    return {
        "lr_positive": sensitivity / (1 - specificity),
        "lr_negative": (1 - sensitivity) / specificity,
    }
