"""How a method is declared: steps, and the values to search for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from tumorlab.estimators.base import BaseStep
from tumorlab.formulas.formula import Formula
from tumorlab.resampling.combining import Combiner, as_fitted
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.effort import Effort
from tumorlab.runtime.arrays import Ints


@dataclass(frozen=True)
class StepConfig:
    """An estimator with every parameter decided. Equal settings share one fit."""

    estimator: type[BaseStep]
    parameters: tuple[tuple[str, Any], ...]

    def build(self, seed: int) -> BaseStep:
        seeded = (
            {"random_state": seed} if "random_state" in self.estimator.parameter_names() else {}
        )
        return self.estimator(**seeded | dict(self.parameters))


type Pipeline = tuple[StepConfig, ...]


@dataclass(frozen=True)
class Step:
    """An estimator with the values that each of its parameters may take."""

    estimator: type[BaseStep]
    choices: Mapping[str, list[Any]]

    def settings(self) -> list[StepConfig]:
        names = list(self.choices)
        return [
            StepConfig(self.estimator, tuple(zip(names, values, strict=True)))
            for values in product(*self.choices.values())
        ]

    def fixing(self, fixed: Mapping[str, Any]) -> Step:
        own = {name: [fixed[name]] for name in self.estimator.parameter_names() if name in fixed}
        idle = self.estimator.without_effect(list(own))
        searched = {name: values for name, values in self.choices.items() if name not in idle}
        return replace(self, choices=searched | own)


def step(estimator: type[BaseStep], /, **parameters: Any) -> Step:
    """A list of values is searched on inner folds; any other value is fixed."""
    return Step(estimator, {k: v if isinstance(v, list) else [v] for k, v in parameters.items()})


type SearchSpace = tuple[Step, ...]


def pipelines_of(space: SearchSpace) -> list[Pipeline]:
    return list(product(*(each.settings() for each in space)))


@dataclass(frozen=True)
class DataShape:
    """What a method may adapt to: the size of the job, never its values."""

    n_rows: int
    n_columns: int
    # Whether there are missing values, and the user asks that they be learnt from.
    marks_missing: bool
    effort: Effort
    # How many columns each block has.
    blocks: Mapping[str, int] = field(default_factory=dict)
    formula: Formula | None = None
    # Whether this is the fit that is saved, and no fold.
    is_final: bool = False

    def by_effort(self, quick: Any, normal: Any, thorough: Any = None) -> Any:
        return {"quick": quick, "normal": normal, "thorough": thorough or normal}[self.effort.name]


# The table's own columns, and the hand-made features of its images.
PLAIN_BLOCKS = ("", "texture", "intensity", "shape")


@dataclass(frozen=True)
class Method:
    """Each member's best pipeline is found on inner folds, and `combine` joins their scores.
    A single member needs none, and is calibrated as its outcome says.

    Given images, a method has its `blocks` of features measured, and reads no others. One that
    takes a table's columns also reads an encoder's, if the run has them.
    """

    name: str
    summary: str
    members: Callable[[DataShape], Mapping[str, SearchSpace]]
    combine: Combiner | None = None
    blocks: tuple[str, ...] = PLAIN_BLOCKS
    # What takes its place where the sample has images.
    for_images: Method | None = None
    # What takes its place where a table has more columns than rows, and hundreds of them.
    for_wide: Method | None = None
    outcomes: tuple[str, ...] = ("classes",)
    is_storable: bool = True
    # What takes its name for other kinds of outcome.
    for_others: tuple[Method, ...] = ()
    # Whether it takes a formula, and has an equation that can be printed.
    is_linear: bool = False
    # The only columns that it reads, if it is the base that a model is compared with.
    only: tuple[str, ...] = ()
    # Whether, of a table too large to copy in every fold, it takes only the strongest columns.
    shortlists: bool = False

    def for_outcome(self, kind: str) -> Method:
        return next((other for other in self.for_others if kind in other.outcomes), self)

    def reads(self, block: str) -> bool:
        return block in self.blocks or (block == "encoder" and "" in self.blocks)

    def columns_of(self, dataset: Dataset) -> Ints:
        if self.only:
            return np.flatnonzero([kind.name in self.only for kind in dataset.column_types()])
        if dataset.blocks is None:
            return np.arange(dataset.n_columns)
        return np.flatnonzero([self.reads(block) for block in dataset.blocks.tolist()])


def single(
    name: str,
    summary: str,
    space: Callable[[DataShape], SearchSpace],
    blocks: tuple[str, ...] = PLAIN_BLOCKS,
) -> Method:
    return Method(name, summary, lambda shape: {name: space(shape)}, blocks=blocks)


def linear(name: str, summary: str, space: Callable[[DataShape], SearchSpace]) -> Method:
    """Its risks stay as its likelihood left them, so that its equation gives them."""
    return replace(single(name, summary, space), combine=as_fitted, is_linear=True)
