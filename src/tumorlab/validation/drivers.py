"""The few columns that carry a model. No audit knows every leak, but a reader may know these."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np

from tumorlab.io.cohort import Cohort
from tumorlab.model.model import Model
from tumorlab.model.summary import feature_groups
from tumorlab.options import Progress
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Ints
from tumorlab.scoring.decision import to_probabilities
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.metrics import measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.fold import CVConfig, Split
from tumorlab.validation.importance import importance_of, permutation_losses
from tumorlab.validation.nested import run_folds
from tumorlab.validation.results import Results, within_batches

MAX_NAMED = 5
# As shares of all the columns' importance.
ENOUGH, DOMINANT = 0.8, 2 / 3
MAX_ROWS_SHUFFLED, MAX_CELLS_SHUFFLED = 200, 400_000


def drivers_of(importance: Mapping[str, Estimate]) -> dict[str, float]:
    """The most important columns and their shares, until they hold most of the whole."""
    rises = {name: each.value for name, each in importance.items() if each.value and each.value > 0}
    shares: dict[str, float] = {}
    for name in list(rises)[:MAX_NAMED]:
        if sum(shares.values()) < ENOUGH:
            shares[name] = rises[name] / sum(rises.values())
    return shares


def drivers_in(model: Model, cohort: Cohort) -> Results:
    """Those of a fitted model, by shuffling each among these patients."""
    place = {kind.name: j for j, kind in enumerate(cohort.predictors)}
    dataset = Dataset.of_cohort(cohort).columns(np.array([place[p.name] for p in model.predictors]))
    tried = set(model.summary.explained.tolist())
    units = {name: js for name, js in feature_groups(model.predictors).items() if js[0] in tried}
    n_rows = min(MAX_ROWS_SHUFFLED, MAX_CELLS_SHUFFLED // len(model.predictors))
    losses = permutation_losses(
        lambda X: to_probabilities(model.scorer(X)),
        dataset,
        np.arange(len(dataset)),
        units,
        0,
        n_rows,
    )
    return {"shares": drivers_of(importance_of([losses]))}


def validated_drivers(
    importance: Mapping[str, Estimate],
    cohort: Cohort,
    plan: CVConfig,
    folds: Ints,
    seed: int,
    progress: Progress,
) -> Results:
    """Where one column dominates, the study is validated again without it, on these `folds`."""
    shares = drivers_of(importance)
    first = next(iter(shares), "")
    others = np.flatnonzero([kind.name != first for kind in cohort.predictors])
    is_clear = shares.get(first, 0) > DOMINANT and (importance[first].low or 0) > 0
    if not is_clear or not 0 < len(others) < len(cohort.predictors):
        return {"shares": shares}
    plan = replace(plan, dataset=plan.dataset.columns(others))
    splits = [Split(folds != k, folds == k, seed + k + 1) for k in range(folds.max() + 1)]
    predictions = CVPredictions.blank(1, len(cohort.classes), cohort.y, cohort.groups, len(splits))
    trials = run_folds(plan, splits, progress, "Without the main column")
    for split, trial in zip(splits, trials, strict=True):
        predictions.enter(0, split.is_held, trial.predictions[0], trial.cutoffs[0])
    auroc = measure(within_batches(cohort, predictions), seed).estimate("auroc")
    return {"shares": shares, "without": {"column": first, "auroc": asdict(auroc)}}
