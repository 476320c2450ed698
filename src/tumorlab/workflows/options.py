"""The options of `train` and `evaluate`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, override

from tumorlab.errors import InputError
from tumorlab.estimators.parameters import COUNT, Between
from tumorlab.io.options import as_list
from tumorlab.io.text import format_value
from tumorlab.methods.catalogue import method_named
from tumorlab.methods.declaration import Method
from tumorlab.methods.settings import FitSettings, effort_named, parse_fixed
from tumorlab.resampling.cutoffs import DecisionGoals
from tumorlab.runtime.parallel import MAX_JOBS
from tumorlab.validation.evaluation_columns import SideOptions

PROPORTION = Between(1e-6, 1 - 1e-6)
ALLOWED = {
    "max_features": COUNT,
    "jobs": Between(1, MAX_JOBS, whole=True),
    "seed": Between(0, 2**31, whole=True),
    "sensitivity": PROPORTION,
    "cutoff": PROPORTION,
    "prevalence": PROPORTION,
    "miss_rate": Between(1e-6, 0.5),
}


@dataclass(kw_only=True)
class StudyOptions(SideOptions):
    """`shown_as` names the data in the command that repeats the study, in place of its path."""

    prevalence: float | None = None
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    shown_as: str | None = None

    @override
    def __post_init__(self) -> None:
        super().__post_init__()
        for name, allowed in ALLOWED.items():
            value = getattr(self, name, None)
            if value is not None and value not in allowed:
                wanted = "a proportion between 0 and 1" if allowed is PROPORTION else allowed
                raise InputError(f"--{name.replace('_', '-')} must be {wanted}, not {value!r}.")


@dataclass(kw_only=True)
class TrainOptions(StudyOptions):
    method: Any = ()
    set: Any = None
    max_features: int | None = None
    effort: str = "normal"
    sensitivity: float | None = None
    cutoff: float | None = None
    miss_rate: float | None = None
    holdout: Any = ()
    no_validation: bool = False

    @override
    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.holdout, Mapping):
            named = self.holdout.items()
            self.holdout = [
                f"{c}={format_value(v)}" for c, values in named for v in as_list(values)
            ]
        self.holdout = tuple(map(str, as_list(self.holdout)))
        if self.no_validation and (self.subgroup or self.compare):
            raise InputError("--subgroup and --compare need validation: drop --no-validation.")
        if self.sensitivity is not None and self.cutoff is not None:
            raise InputError("--sensitivity and --cutoff both set the cut-off. Give one of them.")
        self.fit_settings()
        if len(self.methods()) > 1 and self.no_validation:
            raise InputError(
                "Methods are compared by validation: drop --no-validation, or name one."
            )

    def methods(self) -> list[Method]:
        methods = map(method_named, as_list(self.method, split=True) or ["auto"])
        return list({method.name: method for method in methods}.values())

    def fit_settings(self) -> FitSettings:
        goals = DecisionGoals(self.sensitivity, self.cutoff, prevalence=self.prevalence)
        if self.miss_rate is not None:
            goals = replace(goals, miss_rate=self.miss_rate, is_miss_rate_given=True)
        return FitSettings(
            effort_named(self.effort), parse_fixed(self.set), self.max_features, goals
        )
