"""The user's choices about fitting, checked before any work starts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tumorlab.errors import InputError, Option, listing, near_match
from tumorlab.estimators import CopulaImputer
from tumorlab.estimators.regression import Regression
from tumorlab.estimators.relevance import is_very_wide
from tumorlab.formulas.formula import Formula
from tumorlab.methods.declaration import DataShape, Method, SearchSpace, Step
from tumorlab.options import TrainOptions
from tumorlab.outcomes import Classes, Outcome
from tumorlab.resampling.cutoffs import DecisionGoals
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.effort import EFFORTS, Effort

# With more columns, their correlations cost more than they tell.
MAX_IMPUTED = 200
# A fit needs only the kind of its outcome.
CLASSES = Classes("y", ())


@dataclass(frozen=True)
class FitSettings:
    effort: Effort = EFFORTS["normal"]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    max_features: int | None = None
    goals: DecisionGoals = field(default_factory=DecisionGoals)
    outcome: Outcome = CLASSES
    formula: Formula | None = None
    base: tuple[str, ...] = ()
    is_final: bool = False
    shortlists: bool = False

    @classmethod
    def of(cls, options: TrainOptions, outcome: Outcome = CLASSES) -> FitSettings:
        return cls(
            EFFORTS[options.effort],
            options.set,
            options.max_features,
            DecisionGoals.of(options),
            outcome,
            options.formula,
            tuple(options.base),
        )

    @property
    def marks_missing(self) -> bool:
        return self.fixed.get("mark_gaps") is True

    def adapted(self, method: Method, dataset: Dataset) -> Method:
        """A panel is a few columns, whatever their blocks."""
        method = method.for_outcome(self.outcome.kind)
        if dataset.blocks is not None and self.max_features is None:
            return method.for_images or method
        n_columns = min(len(method.columns_of(dataset)), self.max_features or dataset.n_columns)
        return (is_very_wide(len(dataset), n_columns) and method.for_wide) or method

    def spaces(self, method: Method, dataset: Dataset) -> dict[str, SearchSpace]:
        read = method.columns_of(dataset)
        n_columns = min(len(read), self.max_features or len(read))
        blocks = Counter(dataset.block_names()[read].tolist())
        marks_missing = self.marks_missing and dataset.has_missing
        shape = DataShape(
            len(dataset), n_columns, marks_missing, self.effort, blocks, self.formula, self.is_final
        )
        members = self.adapted(method, dataset).members(shape)
        is_imputed = dataset.has_missing and not self.marks_missing and "fill" not in self.fixed
        # An equation cannot be worked by hand unless a missing value is a fixed number.
        imputer = Step(CopulaImputer, {"fills_new": [False]} if method.is_linear else {})

        def whole(space: SearchSpace) -> SearchSpace:
            is_needed = is_imputed and not issubclass(space[-1].estimator, Regression)
            first = [imputer] * (is_needed and n_columns <= MAX_IMPUTED)
            return tuple(step.fixing(self.fixed) for step in (*first, *space))

        return {name: whole(space) for name, space in members.items()}

    def check(self, methods: Sequence[Method], dataset: Dataset) -> None:
        for method in methods:
            if self.outcome.kind not in self.adapted(method, dataset).outcomes:
                raise InputError(
                    t"{method.name} cannot predict {self.outcome.kind}. Choose another "
                    t"{Option('method')}."
                )
            if "pixels" in method.blocks and (dataset.blocks is None or self.max_features):
                raise InputError(
                    t"{method.name} reads whole pictures: it needs a folder of images or "
                    t"{Option('image')}, and takes no {Option('max_features')}. For a table, use "
                    t"{Option('method', 'auto')}."
                )
            if not len(method.columns_of(dataset)):
                raise InputError(
                    f"The images do not differ in anything that {method.name} reads.", "too_few"
                )
        steps = [
            step
            for method in methods
            for space in self.spaces(method, dataset).values()
            for step in space
        ]
        known = sorted(
            {n for step in steps for n in step.estimator.parameter_names()}
            - {"random_state", "blocks", "estimator", "name", "formula", "is_final", "fills_new"}
        )
        for name in self.fixed:
            if name not in known:
                named = Option("set", choices=tuple(known))
                raise InputError(
                    t"{named} names {name!r}{near_match(name, known)}, but the parameters "
                    t"of {listing(method.name for method in methods)} are {listing(known, 30)}.",
                    "unknown_value",
                    values=[name],
                )
        for step in steps:
            step.settings()[0].build(seed=0).check_parameters()
            if len(dataset) > step.estimator.max_rows:
                raise InputError(
                    t"{step.estimator.__name__} takes at most {step.estimator.max_rows:,} rows, "
                    t"and there are {len(dataset):,}. Use {Option('method', 'auto')}, which takes "
                    t"any number.",
                    "limit",
                )
