"""How often the intervals of time to event hold the true value, under heavy censoring.

    python benchmarks/survival_coverage.py REPEATS [RUNS] [FIRST_SEED]

With no repeats, the model is frozen: the true one, with its coefficients a fifth too large.
Otherwise it is a cause-specific Cox fit in five folds, and the truth is that of the saved model,
which is fitted on all the patients.
"""

import sys
import time
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np

from tumorlab.outcomes.survival.assessor import SurvivalAssessor
from tumorlab.outcomes.survival.horizons import Horizon
from tumorlab.outcomes.survival.performance import MEASURES
from tumorlab.resampling.follow_up import EVENT, FollowUp
from tumorlab.resampling.splits import assign_folds
from tumorlab.solvers.cox import fit_cox
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.predictions import CVPredictions

EFFECTS = np.array([[0.8, 0.5, 0.33, 0], [0.3, 0, -0.3, 0.3]])
N_FOLDS = 5
# Their true values depend on the censoring. The others' are taken without any.
TIED_TO_CENSORING = ("harrell_c", "calibration_slope")


@dataclass(frozen=True)
class Design:
    """The horizon is 1. Patients leave at times spread evenly up to `closing`."""

    n_patients: int
    signal: float = 0.8
    rate: float = 0.3
    competing_rate: float = 0.0
    max_rows: int = 1
    closing: float = 1.6

    def hazards(self, X, exaggeration=1.0):
        rates = np.array([[self.rate], [self.competing_rate]])
        return rates * np.exp(exaggeration * EFFECTS * [[self.signal], [1]] @ X.T)

    def draw(self, seed):
        """Predictors, follow-up and patients. A patient's rows are noisy measurements of them."""
        generator, n = np.random.default_rng(seed), self.n_patients
        X = generator.normal(size=(n, EFFECTS.shape[1]))
        waits = generator.exponential(size=(2, n)) / np.maximum(self.hazards(X), 1e-300)
        times = np.vstack([generator.uniform(size=n) * self.closing, waits])
        groups = np.repeat(np.arange(n), generator.integers(1, self.max_rows + 1, n))
        X = X[groups] + (self.max_rows > 1) * generator.normal(0, 0.3, (len(groups), X.shape[1]))
        return X, FollowUp(times.min(axis=0), times.argmin(axis=0)).only(groups), groups


DESIGNS = {
    "60 patients": Design(60),
    "150 patients": Design(150),
    "600 patients": Design(600),
    "150, no signal": Design(150, signal=0),
    "150, strong signal": Design(150, signal=2, rate=0.15),
    "300, 90% censored": Design(300, rate=0.09),
    "300, few reach the horizon": Design(300, closing=1.1),
    "150, competing": Design(150, rate=0.2, competing_rate=0.15),
    "600, competing": Design(600, rate=0.2, competing_rate=0.15),
    "150, 1 to 5 rows each": Design(150, max_rows=5),
    "150, competing, 1 to 5 rows": Design(150, rate=0.2, competing_rate=0.15, max_rows=5),
}


def incidence(hazards, times=(1.0,)):
    """Rows by times, from each cause's constant hazard."""
    total = hazards.sum(axis=0)[:, None] + 1e-300
    return hazards[0][:, None] / total * -np.expm1(-total * times)


def assessor_of(risks, follow_up, groups=None, times=(1.0,), horizons=None, **fields):
    """`risks` are repeats by rows by times. The risk groups are the thirds of each repeat."""
    n_rows, horizons = risks.shape[1], horizons or times[-1:]
    groups = np.arange(n_rows) if groups is None else groups
    thirds = [np.searchsorted(np.quantile(p, [1 / 3, 2 / 3]), p) for p in risks[:, :, -1]]
    predictions = replace(
        CVPredictions.blank(len(risks), len(times), np.zeros(n_rows, np.int64), groups),
        probabilities=risks,
        y_extra=follow_up.y_extra,
        **{"predicted": np.array(thirds)} | fields,
    )
    outcome = SimpleNamespace(times=times, horizons=[Horizon(f"{h:g}y", h) for h in horizons])
    return SurvivalAssessor(outcome, predictions, groups, 0, None)


def cox_model(X, follow_up):
    fits = [fit_cox(X, follow_up.time, follow_up.cause == k, penalty=1) for k in (1, 2)]
    return lambda X: incidence(
        np.array([f.baseline([1]) * np.exp(X @ f.coefficients) for f in fits])
    )


def true_values(design, n_patients):
    """A function from a model to its measures on many new patients."""
    large = replace(design, n_patients=n_patients)
    (X, censored, _), complete = large.draw(2**31), replace(large, closing=1e9).draw(2**31)[1]

    blanks = [assessor_of(X[None, :, :1], follow_up).first for follow_up in (complete, censored)]

    def measure(model):
        risks = model(X).T
        own = [replace(each, risks=risks) for each in blanks]
        values = [own[name in TIED_TO_CENSORING].estimate(name).value for name in MEASURES]
        return np.array([*values, own[0].status.incidence.value])

    return measure


def held_out(X, follow_up, groups, n_repeats):
    """Repeats by rows by one time, in the folds that a study would use."""
    risks = np.empty((n_repeats, len(X), 1))
    for repeat, own in enumerate(risks):
        folds = assign_folds((follow_up.cause == EVENT) * 1, groups, N_FOLDS, repeat)
        for is_held in folds == np.unique(folds)[:, None]:
            own[is_held] = cox_model(X[~is_held], follow_up.only(~is_held))(X[is_held])
    return risks


def runs(design, n_repeats, seeds):
    """For each seed, the estimates and their true values. With no repeats, the model is frozen."""

    def frozen(X):
        return incidence(replace(design, signal=design.signal or 0.3).hazards(X, 1.2))

    measure = true_values(design, 15_000 if n_repeats else 200_000)
    truth = measure(frozen)
    for seed in seeds:
        X, follow_up, groups = design.draw(seed)
        if n_repeats:
            risks, truth = (
                held_out(X, follow_up, groups, n_repeats),
                measure(cox_model(X, follow_up)),
            )
            own = assessor_of(risks, follow_up, groups, n_folds=N_FOLDS).first
        else:
            own = assessor_of(frozen(X)[None], follow_up, groups).first
        estimates = [
            *own.estimates(MEASURES).values(),
            own.status.observed(Clusters(own.rows.clusters.groups)),
        ]
        yield np.array([[*each.numbers, true] for each, true in zip(estimates, truth, strict=True)])


def coverage(design, n_repeats, seeds):
    """For each measure and the observed risk, the share of the defined intervals that are right."""
    _, low, high, truth = np.array([*runs(design, n_repeats, seeds)]).T
    return ((low <= truth) & (truth <= high)).sum(axis=1) / np.isfinite(low).sum(axis=1)


def main(n_repeats, n_runs=200, first_seed=0):
    seeds, rows = range(int(first_seed), int(first_seed) + int(n_runs)), []
    print("| Cohort | Censored |", " | ".join([*MEASURES, "observed"]), "|")
    for name, design in DESIGNS.items():
        censored = np.mean(replace(design, n_patients=20_000).draw(0)[1].cause == 0)
        rows.append(100 * coverage(design, int(n_repeats), [(len(rows), seed) for seed in seeds]))
        print(
            f"| {name} | {censored:.0%} |",
            " | ".join(f"{x:.1f}" for x in rows[-1]),
            "|",
            flush=True,
        )
    print("| **All** | |", " | ".join(f"{x:.1f}" for x in np.mean(rows, axis=0)), "|")
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
