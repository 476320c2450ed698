"""One fit of the whole procedure, and its answers for the rows that it did not see.

A fold depends on its arguments alone and changes nothing, so it can run anywhere.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tumorlab.methods.declaration import Method
from tumorlab.methods.procedure import FittedMethod, fit_final, fit_methods
from tumorlab.methods.settings import FitSettings
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Ints, Mask
from tumorlab.scoring.decision import Predictions
from tumorlab.validation.importance import Losses, permutation_losses, worth_trying
from tumorlab.validation.points import predict_by_points


@dataclass(frozen=True)
class CVConfig:
    """What the folds of a study share.

    `features` are the predictors whose importance to the first method is wanted.
    """

    methods: Sequence[Method]
    dataset: Dataset
    settings: FitSettings
    features: Mapping[str, Ints] | None = None


@dataclass(frozen=True)
class Split:
    """With no row `is_held`, the fold fits the model to save."""

    is_training: Mask
    is_held: Mask
    seed: int
    wants_importance: bool = False


@dataclass(frozen=True)
class FoldResult:
    """Each list has an entry for each method. `model` is set where no row was held out.

    `by_points` are the answers of the first method's points score, if it has one.
    """

    predictions: list[Predictions]
    used: list[Ints]
    losses: Losses | None = None
    model: FittedMethod | None = None
    by_points: Predictions | None = None


def run_fold(config: CVConfig, split: Split) -> FoldResult:
    dataset, held = config.dataset, np.flatnonzero(split.is_held)
    if not len(held):
        return FoldResult(
            [], [], model=fit_final(config.methods[0], dataset, config.settings, split.seed)
        )
    training = dataset.rows(split.is_training)
    fitted = fit_methods(config.methods, training, config.settings, split.seed)
    used = [one.columns_behind_score() for one in fitted]
    losses, outcome = None, config.settings.outcome
    if split.wants_importance and config.features:
        features = worth_trying(config.features, used[0], training)
        scores = fitted[0].sample_scores
        losses = permutation_losses(scores, outcome, dataset, held, features, split.seed)
    X, wants_points = dataset.X[held], config.features and config.methods[0].is_linear
    by_points = predict_by_points(fitted[0], training, X, outcome) if wants_points else None
    return FoldResult([one.predict(X) for one in fitted], used, losses, by_points=by_points)
