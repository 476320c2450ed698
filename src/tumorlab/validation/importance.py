"""How much worse a model does on unseen patients when a predictor is shuffled among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from tumorlab.outcomes import Outcome
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.targets import column_strengths
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.base import FittedStep, marked
from tumorlab.scoring.columns import AsinhScale, Select
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.decision import BLOCK_CELLS
from tumorlab.statistics.intervals import Estimate

# Each predictor costs one more scoring, so a wide table's are screened first.
MAX_FEATURES = 60
MAX_ROWS_SHUFFLED = 400
MAX_LOSS = -np.log(1e-12)


@dataclass(frozen=True)
class Losses:
    """The rise in the loss of some rows, for each feature. A row stands for `weights` rows."""

    groups: Ints
    weights: Floats
    rises: dict[str, Floats]


def some_of_each_class(y: Ints, n_rows: int, seed: int) -> Ints:
    """Up to `n_rows` random rows, with an equal allowance for each class."""
    generator, classes = np.random.default_rng(seed), np.unique(y)
    allowance = max(n_rows // len(classes), 20)
    drawn = [generator.permutation(np.flatnonzero(y == k))[:allowance] for k in classes]
    return np.sort(np.concatenate(drawn))


def worth_trying(features: Mapping[str, Ints], used: Ints, dataset: Dataset) -> dict[str, Ints]:
    """The features that a model uses. Of too many, those whose class means differ most."""
    is_used = marked(used, dataset.n_columns)
    kept = {name: columns for name, columns in features.items() if is_used[columns].any()}
    if len(kept) <= MAX_FEATURES:
        return kept
    strengths = column_strengths(dataset)
    # A block of columns is always tried.
    ranked = sorted(kept, key=lambda n: -np.inf if len(kept[n]) > 1 else -strengths[kept[n][0]])
    return {name: kept[name] for name in ranked[:MAX_FEATURES]}


def permutation_losses(
    score: FittedStep,
    outcome: Outcome,
    dataset: Dataset,
    held: Ints,
    features: Mapping[str, Ints],
    seed: int,
    max_rows: int = MAX_ROWS_SHUFFLED,
) -> Losses:
    """Rows of `held` take each feature's values, in turn, from another random row of `held`."""
    rows = held[some_of_each_class(dataset.y[held], max_rows, seed)]
    given = np.random.default_rng((seed, 1)).choice(held, len(rows), replace=False)
    y, truth = dataset.y[rows], dataset.truth.rows(rows)
    steps, owners = _in_order(score), np.arange(dataset.n_columns)
    if type(opening := steps[0]) is Select:
        steps, owners = steps[1:], opening.sources
    X, donors = (dataset.rows(each).columns(owners).X for each in (rows, given))
    # Steps that treat each column apart are the same for every shuffle, and most of a wide model.
    while len(steps) > 1 and isinstance(steps[0], Select | AsinhScale):
        first = steps.pop(0)
        X, donors = first(X), first(donors)
        owners = owners[first.sources] if isinstance(first, Select) else owners
    score = Chain(tuple(steps))
    shuffled = [np.empty(0, np.int64), *features.values()]
    variants = [np.flatnonzero(np.isin(owners, each)) for each in shuffled]
    n_together = max(1, BLOCK_CELLS // X.size)

    def losses_with(batch: Sequence[Ints]) -> Floats:
        varied = np.repeat(X[None], len(batch), axis=0)
        for copy, columns in zip(varied, batch, strict=True):
            copy[:, columns] = donors[:, columns]
        scores = score(varied.reshape(-1, X.shape[1])).reshape(len(batch), len(y), -1)
        return np.minimum([outcome.losses(each, truth) for each in scores], MAX_LOSS)

    losses = np.concatenate(parallel_map(losses_with, batched(variants, n_together, strict=False)))
    weights = np.bincount(dataset.y[held])[y] / np.bincount(y)[y]
    return Losses(
        dataset.groups[rows], weights, dict(zip(features, losses[1:] - losses[0], strict=True))
    )


def _in_order(step: FittedStep) -> list[FittedStep]:
    return (
        [each for p in step.parts for each in _in_order(p)] if isinstance(step, Chain) else [step]
    )


def importance_of(losses: Sequence[Losses]) -> dict[str, Estimate]:
    """The mean rise for each feature, largest first. It is zero where a fold did not try it."""
    groups = np.unique(np.concatenate([each.groups for each in losses]), return_inverse=True)[1]
    weights = np.concatenate([each.weights for each in losses])
    weights /= weights.sum()
    found = {}
    for name in dict.fromkeys(name for each in losses for name in each.rises):
        rises = np.concatenate([e.rises.get(name, np.zeros(len(e.groups))) for e in losses])
        mean = float(weights @ rises)
        found[name] = mean, np.square(np.bincount(groups, weights * (rises - mean))).sum()
    ranked = sorted(found, key=lambda name: -found[name][0])
    return {name: Estimate.normal(*found[name]) for name in ranked}
