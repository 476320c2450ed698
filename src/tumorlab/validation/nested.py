"""Nested, repeated cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tumorlab.methods.declaration import Method
from tumorlab.methods.procedure import FittedMethod, fit_methods
from tumorlab.methods.settings import FitSettings
from tumorlab.resampling.sample import Sample
from tumorlab.resampling.splits import assign_folds
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.parallel import parallel_map
from tumorlab.runtime.progress import Progress
from tumorlab.statistics.answers import Answers


@dataclass(frozen=True)
class Validation:
    """`folds` are repeats by rows. `selected` is the share of folds whose model used a column."""

    folds: Ints
    answers: dict[str, Answers]
    selected: dict[str, Floats]


def validate_and_fit(
    methods: Sequence[Method], sample: Sample, settings: FitSettings, seed: int, progress: Progress
) -> tuple[Validation, FittedMethod]:
    """Run the whole procedure in each outer fold, and the first method once more on all rows."""
    repeats = range(settings.effort.repeats(len(sample)))
    n_folds = settings.effort.outer_folds
    folds = np.array(
        [assign_folds(sample.y, sample.groups, n_folds, (seed, 1, r)) for r in repeats]
    )
    splits = [(repeat, fold) for repeat in repeats for fold in range(folds[repeat].max() + 1)]
    answers = {method.name: _blank_answers(sample, len(repeats)) for method in methods}
    used = np.zeros((len(methods), len(splits), sample.X.shape[1]), bool)
    saved: list[FittedMethod] = []
    done: list[int] = []

    def run(task: int) -> None:
        if task == len(splits):
            saved.extend(fit_methods(methods[:1], sample, settings, seed))
        else:
            repeat, fold = splits[task]
            is_held = folds[repeat] == fold
            fitted = fit_methods(methods, sample.rows(~is_held), settings, seed + task + 1)
            for m, (one, into) in enumerate(zip(fitted, answers.values(), strict=True)):
                verdicts = one.judge(sample.X[is_held])
                into.probabilities[repeat, is_held] = verdicts.probabilities
                into.predicted[repeat, is_held] = verdicts.predicted
                into.decided[repeat, is_held] = verdicts.decided
                into.cutoffs[repeat, is_held] = one.rule.cutoff
                used[m, task, one.columns_behind_score()] = True
        done.append(task)
        progress("Validating", len(done), len(splits) + 1)

    progress("Validating", 0, len(splits) + 1)
    parallel_map(run, range(len(splits) + 1))
    return Validation(folds, answers, dict(zip(answers, used.mean(axis=1), strict=True))), saved[0]


def _blank_answers(sample: Sample, n_repeats: int) -> Answers:
    shape = n_repeats, len(sample)
    predicted, decided = np.empty((2, *shape), np.int64)
    probabilities = np.empty((*shape, sample.n_classes))
    return Answers(probabilities, predicted, decided, np.empty(shape), sample.y, sample.groups)
