"""Nested, repeated cross-validation."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tumorlab.methods.declaration import Method
from tumorlab.methods.procedure import FittedMethod
from tumorlab.methods.settings import FitSettings
from tumorlab.options import Progress
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import assign_folds
from tumorlab.runtime.arrays import Ints
from tumorlab.runtime.cluster import distributed_imap
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.checkpoints import current_checkpoints, keep, recall
from tumorlab.validation.fold import CVConfig, FoldResult, Split, run_fold
from tumorlab.validation.importance import Losses

# Of each class: one for each outer fold, which leaves four for the inner ones.
MIN_PATIENTS = 5
# Further repeats are not shuffled once this many held-out rows have been.
ENOUGH_FOR_IMPORTANCE = 1000


@dataclass(frozen=True)
class Validation:
    """`folds` are repeats by rows. `used` holds, for each fold, the columns that its model used.

    `losses` are the first method's.
    """

    folds: Ints
    predictions: dict[str, CVPredictions]
    used: dict[str, list[Ints]]
    losses: list[Losses]


def validate_and_fit(
    methods: Sequence[Method],
    dataset: Dataset,
    settings: FitSettings,
    seed: int,
    progress: Progress,
    units: Mapping[str, Ints] | None = None,
) -> tuple[Validation, FittedMethod]:
    """Run the whole procedure in each outer fold, and once more on all rows."""
    repeats = range(settings.effort.repeats(len(dataset)))
    n_folds = settings.effort.outer_folds
    folds = np.array(
        [assign_folds(dataset.y, dataset.groups, n_folds, (seed, 1, r)) for r in repeats]
    )
    places = [(repeat, fold) for repeat in repeats for fold in range(folds[repeat].max() + 1)]
    splits = [
        Split(
            folds[repeat] != fold,
            folds[repeat] == fold,
            seed + task + 1,
            repeat * len(dataset) < ENOUGH_FOR_IMPORTANCE,
        )
        for task, (repeat, fold) in enumerate(places)
    ]
    everyone = np.ones(len(dataset), bool)
    plan = CVConfig(methods, dataset, settings, units)
    final, *trials = run_folds(
        plan, [Split(everyone, ~everyone, seed), *splits], progress, "Validating"
    )
    predictions = {}
    for m, method in enumerate(methods):
        predictions[method.name] = CVPredictions.blank(
            len(folds), dataset.n_classes, dataset.y, dataset.groups, int(folds.max()) + 1
        )
        for (repeat, _), split, trial in zip(places, splits, trials, strict=True):
            predictions[method.name].enter(
                repeat, split.is_held, trial.predictions[m], trial.cutoffs[m]
            )
    used = {method.name: [trial.used[m] for trial in trials] for m, method in enumerate(methods)}
    assert final.model is not None
    return Validation(folds, predictions, used, [t.losses for t in trials if t.losses]), final.model


def run_folds(
    plan: CVConfig, splits: list[Split], progress: Progress, stage: str
) -> list[FoldResult]:
    """Those that an interrupted run of the very same study finished are not run again."""
    places = current_checkpoints().places(plan, splits)
    trials = {n: trial for n, place in enumerate(places) if (trial := recall(place))}
    if trials:
        message = "Resuming: %d of %d fits were finished by an interrupted run."
        logging.getLogger("tumorlab").warning(message, len(trials), len(splits))
    waiting = [n for n in range(len(splits)) if n not in trials]
    progress(stage, len(trials), len(splits))
    for k, trial in distributed_imap(partial(run_fold, plan), [splits[n] for n in waiting]):
        trials[waiting[k]] = trial
        keep(places[waiting[k]], trial)
        progress(stage, len(trials), len(splits))
    return [trials[n] for n in range(len(splits))]
