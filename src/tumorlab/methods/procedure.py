"""The whole procedure whose result is saved, and which validation repeats inside each fold.

One round of inner folds gives every candidate's held-out scores. The choice among candidates, the
blend, the calibration, the conformal thresholds and any cut-off are all fitted on those.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from tumorlab.methods.declaration import Method, Pipeline, SearchSpace, pipelines_of
from tumorlab.methods.inner import HeldOut, panel_of, score_inner_folds
from tumorlab.methods.pipelines import FittedPipeline, fit_pipelines
from tumorlab.methods.settings import FitSettings
from tumorlab.resampling.combining import Combination
from tumorlab.resampling.dataset import Dataset, columns_worth_copying
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import Select
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.decision import Predictions, Rule
from tumorlab.statistics.summaries import Inference


@dataclass(frozen=True)
class FittedMethod:
    """`scorer` takes the dataset's `columns`. `choices` says what each member settled on.

    Where its risks were moved to a clinic's prevalence, `unshifted` gives them before that.
    """

    scorer: FittedStep
    columns: Ints
    rule: Rule
    choices: dict[str, dict[str, Any]]
    unshifted: FittedStep | None = None
    inference: Inference | None = None

    @property
    def sample_scores(self) -> FittedStep:
        """A loss on the sample's rows rewards only risks that are meant for its class shares."""
        return Chain((Select(self.columns), self.unshifted or self.scorer))

    def predict(self, X: Floats) -> Predictions:
        return self.rule.apply(self.scorer, X.take(self.columns, axis=1))

    def columns_behind_score(self) -> Ints:
        every_score = np.ones(self.rule.n_scores, bool)
        return self.columns[self.scorer.inputs_behind(every_score, len(self.columns))]


def fit_methods(
    methods: Sequence[Method], dataset: Dataset, settings: FitSettings, seed: int
) -> list[FittedMethod]:
    """The methods that read the same columns are fitted together. All get the same inner folds."""
    is_large = dataset.n_columns > columns_worth_copying(len(dataset))
    by_columns: dict[tuple[bool, tuple[int, ...]], list[Method]] = {}
    for method in methods:
        adapted, read = settings.adapted(method, dataset), method.columns_of(dataset).tolist()
        by_columns.setdefault((is_large and adapted.shortlists, tuple(read)), []).append(adapted)
    fitted = {}
    for (shortlists, read), alike in by_columns.items():
        columns, most = np.array(read), None if alike[0].only else settings.max_features
        own = replace(settings, max_features=most, shortlists=shortlists)
        together = _fit_together(alike, dataset.columns(columns), own, seed)
        for method, one in zip(alike, together, strict=True):
            fitted[method.name] = replace(one, columns=columns[one.columns])
    return [fitted[method.name] for method in methods]


def fit_final(method: Method, dataset: Dataset, settings: FitSettings, seed: int) -> FittedMethod:
    return fit_methods([method], dataset, replace(settings, is_final=True), seed)[0]


def _fit_together(
    methods: Sequence[Method], dataset: Dataset, settings: FitSettings, seed: int
) -> list[FittedMethod]:
    spaces = [settings.spaces(method, dataset) for method in methods]
    candidates = [pipelines_of(space) for members in spaces for space in members.values()]
    held_out = score_inner_folds([p for each in candidates for p in each], dataset, settings, seed)
    chosen = [
        {
            name: held_out.best_of(pipelines_of(space), settings.outcome)
            for name, space in members.items()
        }
        for members in spaces
    ]
    combinations = [
        (method.combine or settings.outcome.calibrate)(
            [held_out.scores[p] for p in members.values()], held_out.truth
        )
        for method, members in zip(methods, chosen, strict=True)
    ]
    chosen = [
        dict(compress(members.items(), combination.weights))
        for members, combination in zip(chosen, combinations, strict=True)
    ]
    needed = [pipeline for members in chosen for pipeline in members.values()]
    columns = panel_of(dataset, settings)
    fitted = fit_pipelines(needed, dataset.columns(columns), seed, starts=held_out.starts)
    return [
        _finish(*parts, fitted, columns, held_out, dataset, settings)
        for parts in zip(spaces, chosen, combinations, strict=True)
    ]


def _assembled(combination: Combination, members: list[tuple[FittedStep, ...]]) -> FittedStep:
    """The steps with which all of several members begin are run, and stored, once."""
    openings = zip(*(steps[:-1] for steps in members), strict=False)
    n_shared = sum(len(set(steps)) == 1 for steps in openings) if len(members) > 1 else 0
    joined = combination.assemble(tuple(Chain(steps[n_shared:]) for steps in members))
    return Chain((*members[0][:n_shared], joined)) if n_shared else joined


def _finish(
    spaces: Mapping[str, SearchSpace],
    chosen: Mapping[str, Pipeline],
    combination: Combination,
    fitted: Mapping[Pipeline, FittedPipeline],
    columns: Ints,
    held_out: HeldOut,
    dataset: Dataset,
    settings: FitSettings,
) -> FittedMethod:
    weights = dict(zip(spaces, combination.weights, strict=True))
    members = {name: fitted[pipeline] for name, pipeline in chosen.items()}
    scorer = _assembled(combination, [member.scorers for member in members.values()])
    shift, rule = settings.outcome.fit_rule(
        combination.held_out, held_out.truth, dataset, settings.goals
    )
    choices = {}
    for name, member in members.items():
        decided = {
            key: value
            for step, setting in zip(spaces[name], chosen[name], strict=True)
            for key, value in setting.parameters
            if len(step.choices[key]) > 1 or key in settings.fixed
        }
        share = {"weight": float(weights[name] / sum(weights.values()))} if len(spaces) > 1 else {}
        choices[name] = share | decided | dict(member.found)
    # Errors and p-values take no account of a selection.
    is_selected = len(columns) < dataset.n_columns
    inference = None if is_selected else next(iter(members.values())).inference
    if shift:
        return FittedMethod(Chain((scorer, shift)), columns, rule, choices, scorer, inference)
    return FittedMethod(scorer, columns, rule, choices, inference=inference)
