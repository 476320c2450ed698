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
from tumorlab.scoring.decision import Predictions
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.checkpoints import current_checkpoints, keep, recall
from tumorlab.validation.fold import CVConfig, FoldResult, Split, run_fold
from tumorlab.validation.importance import Losses

# Further repeats are not shuffled once this many held-out rows have been.
ENOUGH_FOR_IMPORTANCE = 1000


@dataclass(frozen=True)
class Validation:
    """`folds` are repeats by rows. `used` holds, for each fold, the columns that its model used.

    `losses` are the first method's, and `by_points` are the answers of its points score.
    """

    folds: Ints
    predictions: dict[str, CVPredictions]
    used: dict[str, list[Ints]]
    losses: list[Losses]
    by_points: CVPredictions | None = None


def validate_and_fit(
    methods: Sequence[Method],
    dataset: Dataset,
    settings: FitSettings,
    seed: int,
    progress: Progress,
    features: Mapping[str, Ints] | None = None,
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
    config = CVConfig(methods, dataset, settings, features)
    final, *results = run_folds(
        config, [Split(everyone, ~everyone, seed), *splits], progress, "Validating"
    )

    def joined(answers: Sequence[Predictions]) -> CVPredictions:
        parts = zip(places, splits, answers, strict=True)
        held_out = [(repeat, split.is_held, own) for (repeat, _), split, own in parts]
        return CVPredictions.of(dataset, held_out, int(folds.max()) + 1)

    predictions = {
        method.name: joined([result.predictions[m] for result in results])
        for m, method in enumerate(methods)
    }
    used = {method.name: [result.used[m] for result in results] for m, method in enumerate(methods)}
    assert final.model is not None
    losses = [result.losses for result in results if result.losses]
    answers = [result.by_points for result in results if result.by_points]
    by_points = joined(answers) if len(answers) == len(results) else None
    return Validation(folds, predictions, used, losses, by_points), final.model


def predict_held_out(
    config: CVConfig,
    splits: list[Split],
    progress: Progress,
    stage: str,
    n_folds: int | None = None,
) -> CVPredictions:
    """The first method's predictions for the rows that each split holds out."""
    results = zip(splits, run_folds(config, splits, progress, stage), strict=True)
    parts = [(0, split.is_held, result.predictions[0]) for split, result in results]
    return CVPredictions.of(config.dataset, parts, n_folds)


def run_folds(
    config: CVConfig, splits: list[Split], progress: Progress, stage: str
) -> list[FoldResult]:
    """Those that an interrupted run of the very same study finished are not run again."""
    places = current_checkpoints().places(config, splits)
    results = {n: result for n, place in enumerate(places) if (result := recall(place))}
    if results:
        message = "Resuming: %d of %d fits were finished by an interrupted run."
        logging.getLogger("tumorlab").warning(message, len(results), len(splits))
    waiting = [n for n in range(len(splits)) if n not in results]
    progress(stage, len(results), len(splits))
    for k, result in distributed_imap(partial(run_fold, config), [splits[n] for n in waiting]):
        results[waiting[k]] = result
        keep(places[waiting[k]], result)
        progress(stage, len(results), len(splits))
    return [results[n] for n in range(len(splits))]
