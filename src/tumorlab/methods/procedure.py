"""The whole procedure whose result is saved, and which validation repeats inside each fold.

One round of inner folds gives every candidate's held-out scores. The choice among candidates, the
blend, the calibration, the referral floors and a cut-off for a sensitivity are all fitted on those.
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
from tumorlab.resampling.cutoffs import fit_rule
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.decision import DecisionRule, Predictions, judge, to_probabilities
from tumorlab.scoring.linear import Affine


@dataclass(frozen=True)
class FittedMethod:
    """`scorer` takes the sample's `columns`. `choices` says what each member settled on."""

    scorer: FittedStep
    columns: Ints
    rule: DecisionRule
    choices: dict[str, dict[str, Any]]

    def probabilities(self, X: Floats) -> Floats:
        return to_probabilities(self.scorer(X.take(self.columns, axis=1)))

    def judge(self, X: Floats) -> Predictions:
        return judge(self.scorer, self.rule, X.take(self.columns, axis=1))

    def columns_behind_score(self) -> Ints:
        every_class = np.ones(len(self.rule.floors), bool)
        return self.columns[self.scorer.inputs_behind(every_class, len(self.columns))]


def fit_methods(
    methods: Sequence[Method], dataset: Dataset, settings: FitSettings, seed: int
) -> list[FittedMethod]:
    """The methods that read the same columns are fitted together. All get the same inner folds."""
    by_columns: dict[tuple[int, ...], list[Method]] = {}
    for method in methods:
        by_columns.setdefault(tuple(method.columns_of(dataset).tolist()), []).append(
            settings.adapted(method, dataset)
        )
    fitted = {}
    for read, alike in by_columns.items():
        columns = np.array(read)
        together = _fit_together(alike, dataset.columns(columns), settings, seed)
        for method, one in zip(alike, together, strict=True):
            fitted[method.name] = replace(one, columns=columns[one.columns])
    return [fitted[method.name] for method in methods]


def _fit_together(
    methods: Sequence[Method], dataset: Dataset, settings: FitSettings, seed: int
) -> list[FittedMethod]:
    spaces = [settings.spaces(method, dataset) for method in methods]
    candidates = [pipelines_of(space) for members in spaces for space in members.values()]
    held_out = score_inner_folds([p for each in candidates for p in each], dataset, settings, seed)
    chosen = [
        {name: held_out.best_of(pipelines_of(space)) for name, space in members.items()}
        for members in spaces
    ]
    combinations = [
        method.combine([held_out.scores[p] for p in members.values()], held_out.y, held_out.groups)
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
    scorer = combination.assemble(tuple(Chain(member.scorers) for member in members.values()))
    scores = combination.held_out
    if (prevalence := settings.goals.prevalence) is None:
        prevalence = float(dataset.class_counts()[1] / len(dataset))
    else:
        # Bayes' rule: the same evidence, from the clinic's odds in place of the sample's.
        shift = Affine(np.eye(2), np.log([1 - prevalence, prevalence] / dataset.class_counts()))
        scorer, scores = Chain((scorer, shift)), shift(scores)
    rule = fit_rule(
        to_probabilities(scores), held_out.y, held_out.groups, prevalence, settings.goals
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
    return FittedMethod(scorer, columns, rule, choices)
