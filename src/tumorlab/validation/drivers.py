"""The few columns that carry a model. No audit knows every leak, but a reader may know these."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.matrix import measured_in
from tumorlab.model.model import Model
from tumorlab.model.summary import feature_groups
from tumorlab.options import StudyOptions
from tumorlab.results import Drivers, Without
from tumorlab.runtime.arrays import Ints
from tumorlab.statistics.intervals import Estimate
from tumorlab.validation.fold import CVConfig, Split
from tumorlab.validation.importance import importance_of, permutation_losses
from tumorlab.validation.leading import sheet_features
from tumorlab.validation.nested import predict_held_out
from tumorlab.validation.results import assessor_of

MAX_NAMED = 5
# As shares of all the columns' importance.
ENOUGH, DOMINANT = 0.8, 2 / 3
MAX_ROWS_SHUFFLED, MAX_CELLS_SHUFFLED = 200, 400_000


def drivers_of(importance: Mapping[str, Estimate]) -> dict[str, float]:
    """The most important columns and their shares, until they hold most of the whole."""
    rises = {name: each.value for name, each in importance.items() if each.value > 0}
    shares: dict[str, float] = {}
    for name in list(rises)[:MAX_NAMED]:
        if sum(shares.values()) < ENOUGH:
            shares[name] = rises[name] / sum(rises.values())
    return shares


def _on_the_sheet(names: Iterable[str], cohort: Cohort) -> list[str]:
    """A matrix's measurements are left to the signature."""
    own = sheet_features(cohort)
    return [name for name in names if name in own]


def drivers_in(model: Model, cohort: Cohort) -> Drivers:
    """Those of a fitted model, by shuffling each among these patients."""
    dataset = cohort.with_predictors(model.predictors).dataset
    summary, predictors = model.summary, model.predictors
    features = summary.explained_groups(predictors) if summary else feature_groups(predictors)
    n_rows = min(MAX_ROWS_SHUFFLED, MAX_CELLS_SHUFFLED // len(model.predictors))
    rows = np.arange(len(dataset))
    features = {name: features[name] for name in _on_the_sheet(features, cohort)}
    losses = permutation_losses(model.scorer, model.outcome, dataset, rows, features, 0, n_rows)
    return Drivers(drivers_of(importance_of([losses])))


def validated_drivers(
    importance: Mapping[str, Estimate],
    cohort: Cohort,
    config: CVConfig,
    folds: Ints,
    options: StudyOptions,
) -> Drivers:
    """Where one column dominates, the study is validated again without it, on these `folds`."""
    shares = drivers_of(importance)
    if len(measured_in(cohort)):
        # Beside a matrix, the sheet's columns are named only where they clearly count.
        shares = {n: shares[n] for n in _on_the_sheet(shares, cohort) if importance[n].low > 0}
    first = next(iter(shares), "")
    others = np.flatnonzero([kind.name != first for kind in cohort.predictors])
    is_clear = shares.get(first, 0) > DOMINANT and importance[first].low > 0
    if not is_clear or not 0 < len(others) < len(cohort.predictors):
        return Drivers(shares)
    config = replace(config, dataset=config.dataset.columns(others))
    splits = [Split(folds != k, folds == k, options.seed + k + 1) for k in range(folds.max() + 1)]
    stage = "Without the main column"
    predictions = predict_held_out(config, splits, options.progress, stage, len(splits))
    return Drivers(shares, Without(first, assessor_of(cohort, predictions, options).auroc()))
