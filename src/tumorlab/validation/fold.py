"""One fit of the whole procedure, and its answers for the rows that it did not see.

A trial depends on its arguments alone and changes nothing, so it can run anywhere.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tumorlab.methods.declaration import Method
from tumorlab.methods.procedure import FittedMethod, fit_methods
from tumorlab.methods.settings import FitSettings
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.scoring.decision import Predictions
from tumorlab.validation.importance import Losses, permutation_losses, worth_trying


@dataclass(frozen=True)
class CVConfig:
    """What the trials of a study share.

    `units` are the predictors whose importance to the first method is wanted.
    """

    methods: Sequence[Method]
    dataset: Dataset
    settings: FitSettings
    units: Mapping[str, Ints] | None = None


@dataclass(frozen=True)
class Split:
    """With no row `is_held`, the trial fits the model to save."""

    is_training: Mask
    is_held: Mask
    seed: int
    wants_importance: bool = False


@dataclass(frozen=True)
class FoldResult:
    """Each list has an entry for each method. `model` is set where no row was held out."""

    predictions: list[Predictions]
    cutoffs: list[float | None]
    used: list[Ints]
    losses: Losses | None = None
    model: FittedMethod | None = None


def run_fold(plan: CVConfig, split: Split) -> FoldResult:
    dataset, held = plan.dataset, np.flatnonzero(split.is_held)
    training = dataset.rows(split.is_training) if len(held) else dataset
    fitted = fit_methods(plan.methods, training, plan.settings, split.seed)
    cutoffs = [one.rule.cutoff for one in fitted]
    used = [one.columns_behind_score() for one in fitted]
    if not len(held):
        return FoldResult([], cutoffs, used, model=fitted[0])
    losses = None
    if split.wants_importance and plan.units:
        units = worth_trying(plan.units, used[0], training)
        probabilities = partial(_at_sample_prevalence, fitted[0], plan.settings, training)
        losses = permutation_losses(probabilities, dataset, held, units, split.seed)
    return FoldResult([one.judge(dataset.X[held]) for one in fitted], cutoffs, used, losses)


def _at_sample_prevalence(
    fitted: FittedMethod, settings: FitSettings, training: Dataset, X: Floats
) -> Floats:
    """Log loss on the sample's rows rewards only risks that are meant for its class shares."""
    probabilities, prevalence = fitted.probabilities(X), settings.goals.prevalence
    if prevalence is None:
        return probabilities
    odds = probabilities * training.class_counts() / [1 - prevalence, prevalence]
    return odds / odds.sum(axis=1, keepdims=True)
