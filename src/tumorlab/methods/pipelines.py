"""Fitting many pipelines to one sample, with the steps that they share fitted once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tumorlab.estimators.base import BaseStep
from tumorlab.methods.declaration import Pipeline, StepConfig
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.base import FittedStep
from tumorlab.statistics.summaries import Inference

type Tree = dict[StepConfig, Tree]


@dataclass(frozen=True)
class FittedPipeline:
    """Holds either the `scorers` and what they found, or the scores of the held-out rows."""

    scorers: tuple[FittedStep, ...] = ()
    found: tuple[tuple[str, Any], ...] = ()
    held_out: Floats | None = None
    row_state: Floats | None = None
    inference: Inference | None = None

    def followed_by(self, estimator: BaseStep, scorer: FittedStep) -> FittedPipeline:
        if self.held_out is not None:
            state = getattr(estimator, "row_state_", None)
            return FittedPipeline(held_out=scorer(self.held_out), row_state=state)
        found = tuple((name, getattr(estimator, f"{name}_")) for name in estimator.self_tuned)
        return FittedPipeline(
            (*self.scorers, scorer), self.found + found, inference=estimator.inference()
        )


type Fits = dict[Pipeline, FittedPipeline]


def fit_pipelines(
    pipelines: Iterable[Pipeline],
    dataset: Dataset,
    seed: int,
    held_out: Floats | None = None,
    starts: Mapping[Pipeline, Floats] | None = None,
) -> Fits:
    """`starts` gives a pipeline's last step a `row_state_` to resume from."""
    tree: Tree = {}
    for pipeline in pipelines:
        branch = tree
        for setting in pipeline:
            branch = branch.setdefault(setting, {})
    return _Walk(seed, starts or {}).descend(tree, (), FittedPipeline(held_out=held_out), dataset)


@dataclass(frozen=True)
class _Walk:
    """Depth first, so that only the data on the present path is in memory."""

    seed: int
    starts: Mapping[Pipeline, Floats] = field(default_factory=dict)

    def descend(self, tree: Tree, path: Pipeline, so_far: FittedPipeline, dataset: Dataset) -> Fits:
        def fit_siblings(kind: type[BaseStep]) -> Fits:
            estimators = {s: s.build(self.seed) for s in tree if s.estimator is kind}
            for setting, estimator in estimators.items() if self.starts and kind.resumes else ():
                estimator.start = self.starts.get((*path, setting))
            scorers = kind.fit_steps(list(estimators.values()), dataset)
            fits: Fits = {}
            for (setting, estimator), scorer in zip(estimators.items(), scorers, strict=True):
                fitted, onward = so_far.followed_by(estimator, scorer), (*path, setting)
                if tree[setting]:
                    fits |= self.descend(
                        tree[setting], onward, fitted, estimator.passed_on(dataset, scorer)
                    )
                else:
                    fits[onward] = fitted
            return fits

        by_kind = parallel_map(fit_siblings, dict.fromkeys(setting.estimator for setting in tree))
        return {pipeline: fitted for fits in by_kind for pipeline, fitted in fits.items()}
