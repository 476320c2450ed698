"""How often the tests of interaction reject at 5%, and prediction intervals hold a new site.

    python benchmarks/heterogeneity_simulation.py [RUNS]

Subgroups are drawn at random, so every rejection is false, except in the last design of each
outcome. The model is a plain regression, in three repeats of five folds, or else frozen.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtr
from survival_coverage import Design, assessor_of, held_out, incidence

from tumorlab.outcomes.classes.assessor import ClassAssessor
from tumorlab.resampling.splits import assign_folds
from tumorlab.statistics.calibration import Risks
from tumorlab.statistics.heterogeneity import interactions, summaries
from tumorlab.statistics.predictions import CVPredictions

EFFECTS = np.array([0.9, 0.6, 0.3, 0])


@dataclass(frozen=True)
class Study:
    """With `by_row`, a patient's rows may lie in several subgroups.

    In the first subgroup, the predictors are `blurred` by noise that is so large.
    """

    n_patients: int
    n_levels: int = 2
    n_repeats: int = 3
    max_rows: int = 1
    by_row: bool = False
    competing_rate: float = 0
    blurred: float = 0

    def levels(self, X, groups, generator):
        units = np.arange(len(X)) if self.by_row else groups
        levels = generator.integers(self.n_levels, size=len(X))[units]
        noise = generator.normal(size=X.shape) * self.blurred
        return levels, np.where(levels[:, None] == 0, (X + noise) / np.hypot(1, self.blurred), X)


def of_classes(risks, y, groups, n_folds=None):
    blank = CVPredictions.blank(len(risks), 2, y, groups, n_folds)
    predictions = replace(blank, probabilities=np.stack([1 - risks, risks], axis=2))
    return ClassAssessor(None, predictions, groups, 0, None)


def classes(study, seed):
    generator, n = np.random.default_rng(seed), study.n_patients
    X = generator.normal(size=(n, len(EFFECTS)))
    y = (generator.random(n) < expit(X @ EFFECTS - 1)) * 1
    groups = np.repeat(np.arange(n), generator.integers(1, study.max_rows + 1, n))
    X = X[groups] + (study.max_rows > 1) * generator.normal(0, 0.3, (len(groups), len(EFFECTS)))
    (levels, X), y = study.levels(X, groups, generator), y[groups]
    if not study.n_repeats:
        return of_classes(expit(X @ EFFECTS - 1)[None], y, groups), levels
    design, risks = np.vstack([np.ones(len(y)), X.T]), np.empty((study.n_repeats, len(y)))
    null = Risks(np.full(len(y), 0.5), y == 1, groups, np.ones(len(y)))
    for repeat, own in enumerate(risks):
        for is_held in assign_folds(y, groups, 5, repeat) == np.arange(5)[:, None]:
            own[is_held] = expit(
                null.only(~is_held).fit(design[:, ~is_held])[0] @ design[:, is_held]
            )
    return of_classes(risks, y, groups, 5), levels


def survival(study, seed):
    design = Design(study.n_patients, 0.8, 0.4, study.competing_rate, study.max_rows, 2.5)
    X, follow_up, groups = design.draw(seed)
    levels, X = study.levels(X, groups, np.random.default_rng((seed, 1)))
    if not study.n_repeats:
        return assessor_of(incidence(design.hazards(X))[None], follow_up, groups), levels
    risks = held_out(X, follow_up, groups, study.n_repeats)
    return assessor_of(risks, follow_up, groups, n_folds=5), levels


def rejections(draw, study, n_runs):
    """The share of the tests of discrimination, and of calibration, with p under 0.05."""
    found = {"discrimination": [], "calibration": []}
    for seed in range(n_runs):
        whole, levels = draw(study, seed)
        strata = {str(k): whole.stratum(levels == k) for k in range(study.n_levels)}
        for question, test in interactions(strata).items():
            found[question].append(test.p < 0.05)
    return [float(np.mean(each)) for each in found.values()]


def site_coverage(n_sites, n_patients, n_runs):
    """The share of intervals that hold the average AUROC, and that of one more site."""
    held = []
    for seed in range(n_runs):
        generator = np.random.default_rng(seed)
        *shifts, new = generator.normal(1.2, 0.25, n_sites + 1)
        sites = np.arange(n_sites * n_patients) // n_patients
        y = (generator.random(len(sites)) < 0.3) * 1
        risks = expit(generator.normal(np.take(shifts, sites) * y) - 1)
        whole = of_classes(risks[None], y, np.arange(len(y)))
        found = summaries([whole.stratum(sites == k) for k in range(n_sites)])["auroc"]
        pairs = zip((found.average, found.prediction), ndtr([1.2, new] / np.sqrt(2)), strict=True)
        held.append([each.low <= truth <= each.high for each, truth in pairs])
    return np.mean(held, axis=0).tolist()


STUDIES = {
    "100 patients": Study(100),
    "600 patients": Study(600),
    "600, frozen": Study(600, n_repeats=0),
    "400, five subgroups": Study(400, 5),
    "400, five subgroups, frozen": Study(400, 5, 0),
    "200, 1 to 5 rows each": Study(200, max_rows=5),
    "200, rows in both subgroups": Study(200, max_rows=5, by_row=True),
    "600, a true difference": Study(600, blurred=1.5),
}

if __name__ == "__main__":
    n_runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for draw in (classes, survival):
        competing = {"400, competing": Study(400, competing_rate=0.2)} if draw is survival else {}
        for name, study in (competing | STUDIES).items():
            shares = rejections(draw, study, n_runs)
            print(f"{draw.__name__}, {name}:", *(f"{share:.1%}" for share in shares), flush=True)
    for n_sites, n_patients in ((3, 200), (5, 200), (10, 60), (10, 500)):
        shares = site_coverage(n_sites, n_patients, n_runs)
        print(f"{n_sites} sites of {n_patients}:", *(f"{share:.1%}" for share in shares))
