"""Fitting many pipelines to one sample, with the steps that they share fitted once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tumorlab.estimators.base import Learner
from tumorlab.methods.declaration import Pipeline, Setting
from tumorlab.resampling.sample import Sample
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.base import Scorer

Tree = dict[Setting, "Tree"]


@dataclass(frozen=True)
class FittedPipeline:
    """Holds either the `scorers` and what they found, or the scores of the held-out rows."""

    scorers: tuple[Scorer, ...] = ()
    found: tuple[tuple[str, Any], ...] = ()
    held_out: Floats | None = None


def fit_pipelines(
    pipelines: Iterable[Pipeline], sample: Sample, seed: int, held_out: Floats | None = None
) -> dict[Pipeline, FittedPipeline]:
    tree: Tree = {}
    for pipeline in pipelines:
        branch = tree
        for setting in pipeline:
            branch = branch.setdefault(setting, {})
    return dict(_descend(tree, (), FittedPipeline(held_out=held_out), sample, seed))


def _descend(
    tree: Tree, path: Pipeline, so_far: FittedPipeline, sample: Sample, seed: int
) -> Iterator[tuple[Pipeline, FittedPipeline]]:
    """Depth first, so that only the data on the present path is in memory."""

    def fit_siblings(learner: type[Learner]) -> list[tuple[Pipeline, FittedPipeline]]:
        settings = [setting for setting in tree if setting.learner is learner]
        learners = [setting.build(seed) for setting in settings]
        finished: list[tuple[Pipeline, FittedPipeline]] = []
        for setting, one, scorer in zip(
            settings, learners, learner.learn_each(learners, sample), strict=True
        ):
            if so_far.held_out is None:
                found = tuple((name, getattr(one, f"{name}_")) for name in one.self_tuned)
                fitted = FittedPipeline((*so_far.scorers, scorer), so_far.found + found)
            else:
                fitted = FittedPipeline(held_out=scorer(so_far.held_out))
            if tree[setting]:
                onward = one.passed_on(sample, scorer)
                finished += _descend(tree[setting], (*path, setting), fitted, onward, seed)
            else:
                finished.append(((*path, setting), fitted))
        return finished

    for finished in parallel_map(fit_siblings, dict.fromkeys(setting.learner for setting in tree)):
        yield from finished
