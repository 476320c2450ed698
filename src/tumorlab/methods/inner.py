"""The inner folds: every candidate's scores on rows that it was not fitted to."""

from dataclasses import dataclass

import numpy as np

from tumorlab.estimators.panel import PanelSelector
from tumorlab.methods.declaration import Pipeline
from tumorlab.methods.pipelines import Fits, fit_pipelines
from tumorlab.methods.settings import FitSettings
from tumorlab.outcomes import Outcome
from tumorlab.resampling.dataset import Dataset, columns_worth_copying
from tumorlab.resampling.effort import rows_to_hold_out
from tumorlab.resampling.splits import assign_folds
from tumorlab.resampling.targets import null_scores, strongest_columns
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.cluster import distributed_map

# Below this, waiting for the first fold costs more than starting from it saves.
MIN_ROWS_TO_RESUME = 5000


@dataclass(frozen=True)
class HeldOut:
    """`starts` holds, for every row of the sample, a state from which a fit can resume."""

    scores: dict[Pipeline, Floats]
    truth: Dataset
    starts: dict[Pipeline, Floats]

    def best_of(self, candidates: list[Pipeline], outcome: Outcome) -> Pipeline:
        def loss(pipeline: Pipeline) -> float:
            scores = self.scores[pipeline]
            if not pipeline[-1].estimator.fits_likelihood:
                scores = outcome.calibrate([scores], self.truth).held_out
            return float(outcome.losses(scores, self.truth).mean())

        return min(candidates, key=loss) if len(candidates) > 1 else candidates[0]


def panel_of(dataset: Dataset, settings: FitSettings) -> Ints:
    """The columns that a fit on this sample may use."""
    if settings.max_features is not None and settings.max_features < dataset.n_columns:
        marks = settings.marks_missing
        selector = PanelSelector(max_features=settings.max_features, mark_gaps=marks)
        return np.sort(selector.fit_step(dataset).sources)
    if settings.shortlists and dataset.blocks is None:
        return strongest_columns(dataset, columns_worth_copying(len(dataset)))
    return np.arange(dataset.n_columns)


def score_inner_folds(
    pipelines: list[Pipeline], dataset: Dataset, settings: FitSettings, seed: int
) -> HeldOut:
    folds = assign_folds(dataset.y, dataset.groups, settings.effort.inner_folds, seed)
    n_folds = folds.max() + 1
    n_wanted = rows_to_hold_out(len(dataset), int(dataset.class_counts().min()))
    n_fitted = max(1, round(n_folds * n_wanted / len(dataset)))
    held = [np.flatnonzero(folds == fold) for fold in range(n_fitted)]
    if len(held[0]) > 2 * n_wanted:
        held[0] = np.sort(np.random.default_rng(seed).choice(held[0], 2 * n_wanted, replace=False))
    starts: dict[Pipeline, Floats] = {}

    def score_fold(fold: int) -> Fits:
        is_training = folds != fold
        training = dataset.rows(is_training)
        columns = panel_of(training, settings)
        own_starts = {pipeline: state[is_training] for pipeline, state in starts.items()}
        held_out = dataset.rows(held[fold]).columns(columns).X
        return fit_pipelines(pipelines, training.columns(columns), seed, held_out, own_starts)

    by_fold = []
    if len(dataset) >= MIN_ROWS_TO_RESUME and any(p[-1].estimator.resumes for p in pipelines):
        by_fold.append(score_fold(0))
        for pipeline, fitted in by_fold[0].items():
            if fitted.row_state is not None:
                starts[pipeline] = np.zeros((len(dataset), *fitted.row_state.shape[1:]))
                starts[pipeline][folds != 0] = fitted.row_state
    by_fold += distributed_map(score_fold, range(len(by_fold), len(held)))
    scores = {p: np.concatenate([fold[p].held_out for fold in by_fold]) for p in by_fold[0]}
    rows = np.concatenate(held)
    shifts = _to_whole_sample(dataset.truth, folds)[folds[rows]]
    scores |= {p: own + shifts for p, own in scores.items() if p[-1].estimator.fits_likelihood}
    return HeldOut(scores, dataset.truth.rows(rows), starts)


def _to_whole_sample(truth: Dataset, folds: Ints) -> Floats:
    """By Bayes' rule, from each fold's training class shares, or risks, to the whole sample's.

    A fold that holds out more cases learns from fewer, and so scores them all lower. Where the
    signal is weak that outweighs it, and calibration would misplace every risk about the cut-off.
    """
    by_fold = [null_scores(truth.rows(folds != fold)) for fold in range(folds.max() + 1)]
    return null_scores(truth) - np.array(by_fold)
