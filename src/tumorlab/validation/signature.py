"""What a model of thousands of measurements rests on, and how few of them would do."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.matrix import measured_in
from tumorlab.estimators.panel import PanelSelector
from tumorlab.methods.catalogue import method_named
from tumorlab.methods.procedure import fit_methods
from tumorlab.methods.settings import FitSettings
from tumorlab.model.model import Model
from tumorlab.model.summary import feature_groups
from tumorlab.options import TrainOptions
from tumorlab.resampling.effort import EFFORTS
from tumorlab.results import Signature, SignatureSize
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.decision import Predictions
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.importance import MAX_FEATURES
from tumorlab.validation.leading import leading, markers_of, sheet_features, strengths_in
from tumorlab.validation.nested import Validation
from tumorlab.validation.results import assessor_of

N_LEADING = 20
SIZES = (1, 2, 3, 5, 10, 20)
N_SCREENED = 1000
RIDGES = ("logistic", "cox")


def shuffled_together(cohort: Cohort, max_features: int | None) -> dict[str, Ints]:
    """The features whose importance is measured. A matrix is one, unless the model is a panel."""
    measured = measured_in(cohort)
    if not len(measured) or _is_panel(max_features):
        return feature_groups(cohort.predictors)
    return sheet_features(cohort) | {f"all {len(measured):,} measurements": measured}


def _is_panel(max_features: int | None) -> bool:
    return max_features is not None and max_features <= MAX_FEATURES


def signature_of(
    cohort: Cohort, model: Model, validation: Validation | None, options: TrainOptions
) -> Signature | None:
    if not len(measured := measured_in(cohort)):
        return None
    folds = validation.folds if validation else ()
    places = [(r, own == k) for r, own in enumerate(folds) for k in range(own.max() + 1)]
    trainings = [np.ones(len(cohort.y), bool), *(~is_held for _, is_held in places)]
    strengths = strengths_in(cohort.dataset, trainings)
    used = [_behind_score(model, cohort), *(validation.used[model.method] if validation else ())]
    most = options.max_features or N_LEADING
    final, *by_fold = (
        leading(own, np.intersect1d(columns, measured), most)
        for own, columns in zip(strengths, used, strict=True)
    )
    chosen = [set(each.tolist()) for each in by_fold]
    counts = Counter(j for each in chosen for j in each)
    ranked = sorted(final.tolist(), key=lambda j: -counts[j])
    markers = markers_of(cohort, ranked, counts, len(measured))
    signature = Signature(
        len(measured),
        int(np.isin(used[0], measured).sum()),
        most,
        markers,
        not _is_panel(options.max_features),
    )
    if not validation:
        return signature
    kept = [len(a & b) / max(len(a), len(b), 1) for a, b in combinations(chosen, 2)]
    sizes = _by_size(cohort, places, strengths[1:], options)
    return replace(signature, n_fits=len(chosen), overlap=float(np.mean(kept)), sizes=sizes)


def _behind_score(model: Model, cohort: Cohort) -> Ints:
    behind = model.scorer.inputs_behind(np.ones(model.rule.n_scores, bool), len(model.predictors))
    names = np.array([kind.name for kind in model.predictors], object)[behind]
    wanted = set(names.tolist())
    return np.flatnonzero([kind.name in wanted for kind in cohort.predictors])


def _by_size(
    cohort: Cohort, places: list[tuple[int, Mask]], strengths: Floats, options: TrainOptions
) -> list[SignatureSize]:
    """Each fold makes one forward selection from its training rows, and fits its first columns.

    As with `max_features`, the sample sheet's columns compete with the measurements.
    """
    ridges = [m for m in map(method_named, RIDGES) if cohort.outcome.kind in m.outcomes]
    if not ridges:
        return []
    dataset, measured = cohort.dataset, measured_in(cohort)
    is_own = np.array([not kind.block for kind in cohort.predictors])
    others = np.setdiff1d(np.flatnonzero(is_own), measured)
    # More than the rows, so that the selector still treats them as a wide table.
    n_screened = max(N_SCREENED, len(dataset) + 1)
    settings = FitSettings(replace(EFFORTS["quick"], inner_folds=2), outcome=cohort.outcome)

    def of_fold(f: int) -> list[Predictions]:
        is_held = places[f][1]
        screened = dataset.columns(np.append(leading(strengths[f], measured, n_screened), others))
        order = PanelSelector(max_features=SIZES[-1]).fit_step(screened.rows(~is_held)).sources
        return [
            fit_methods(ridges, panel.rows(~is_held), settings, options.seed)[0].predict(
                panel.X[is_held]
            )
            for panel in (screened.columns(order[:size]) for size in SIZES)
        ]

    by_fold, n_folds = parallel_map(of_fold, range(len(places))), sum(not r for r, _ in places)
    sizes = []
    for size, found in zip(SIZES, zip(*by_fold, strict=True), strict=True):
        parts = [(*place, each) for place, each in zip(places, found, strict=True)]
        predictions = CVPredictions.of(dataset, parts, n_folds)
        sizes.append(SignatureSize(size, assessor_of(cohort, predictions, options).auroc()))
    return sizes
