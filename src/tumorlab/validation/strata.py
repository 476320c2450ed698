"""Results by subgroup and by site, and beside an existing score."""

from dataclasses import asdict, replace

import numpy as np

from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.options import Progress
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.statistics.calibration import observed_over_expected
from tumorlab.statistics.counting import patients_by_level
from tumorlab.statistics.metrics import CORE, measure
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.assessment import Assessment
from tumorlab.validation.evaluation_columns import EvaluationColumns, Strata
from tumorlab.validation.fold import CVConfig, Split
from tumorlab.validation.nested import MIN_PATIENTS, run_folds
from tumorlab.validation.results import Results, estimates, head_count, mean_roc


def side_results(whole: Assessment, sides: EvaluationColumns) -> Results:
    found: Results = {
        "subgroups": [_by_stratum(whole, strata) for strata in sides.subgroups],
        "compared": [
            _compared(whole, name, sides.scores[name])
            for name in sides.comparable(whole.cohort.y)
            if whole.predictions.only(~np.isnan(sides.scores[name])).weights.any()
        ],
    }
    return found | ({"sites": _by_stratum(whole, sides.site)} if sides.site else {})


def _by_stratum(whole: Assessment, strata: Strata) -> Results:
    levels = [
        {"label": label} | _of_rows(whole, strata.codes == code)
        for code, label in enumerate(strata.labels)
    ]
    return {"column": strata.column, "levels": levels}


def _of_rows(whole: Assessment, rows: Mask, *, is_scored: bool = True) -> Results:
    counts, predictions = head_count(whole.cohort, rows), whole.predictions
    if counts["n_patients"] < MIN_SHOWN:
        # Counts by class would tell these few patients' outcomes.
        return {name: counts[name] for name in ("n_rows", "n_patients")} | {"metrics": None}
    own = predictions.only(rows)
    if not is_scored or not own.weights.any():
        return counts | {"metrics": None}
    metrics = estimates(measure(own, whole.seed), (*CORE, "accuracy"))
    if predictions.n_classes == 2:
        risks = whole.risks(1).only(np.tile(rows, len(predictions.probabilities)))
        # Weights that level the batches would hide how far off one site's own risks are.
        weights = replace(predictions, batches=None).weights_at(whole.prevalence)[rows]
        risks = replace(risks, weights=np.tile(weights, len(predictions.probabilities)))
        metrics["observed_over_expected"] = asdict(observed_over_expected(risks))
    return counts | {"metrics": metrics}


def leave_sites_out(
    whole: Assessment, sites: Strata, plan: CVConfig, progress: Progress
) -> Results:
    """Score each site by a model fitted without it, and without its patients' rows elsewhere.

    A site has no result where the others hold too few patients of some class.
    """
    dataset, splits = plan.dataset, {}
    for code in range(len(sites.labels)):
        is_held = sites.codes == code
        is_free = ~np.isin(dataset.groups, dataset.groups[is_held])
        sizes = patients_by_level(dataset.y[is_free], dataset.groups[is_free], dataset.n_classes)
        if sizes.min() >= MIN_PATIENTS:
            splits[code] = Split(is_free, is_held, whole.seed + code + 1)
    predictions = CVPredictions.blank(1, dataset.n_classes, dataset.y, dataset.groups)
    trials = run_folds(plan, list(splits.values()), progress, "Leaving each site out")
    for split, trial in zip(splits.values(), trials, strict=True):
        predictions.enter(0, split.is_held, trial.predictions[0], trial.cutoffs[0])
    left_out = Assessment(whole.cohort, predictions, whole.seed, whole.prevalence)
    levels = [
        {"label": label} | _of_rows(left_out, sites.codes == code, is_scored=code in splits)
        for code, label in enumerate(sites.labels)
    ]
    pooled = _of_rows(left_out, np.isin(sites.codes, list(splits))) if len(splits) > 1 else None
    return {"levels": levels, "pooled": pooled}


def _compared(whole: Assessment, name: str, scores: Floats) -> Results:
    """On the rows that have the score. It is read in whichever direction flatters it."""
    rows = ~np.isnan(scores)
    own = whole.predictions.only(rows)
    ranks = np.unique(scores[rows], return_inverse=True)[1]
    other = replace(CVPredictions.blank(1, 2, own.y, own.groups), batches=own.batches)
    other.probabilities[0, :, 1] = (ranks + 1) / (ranks.max() + 2)
    if is_reversed := bool(measure(other, whole.seed).estimate("auroc").numbers[0] < 0.5):
        other.probabilities[0, :, 1] = 1 - other.probabilities[0, :, 1]
    ours, theirs = measure(own, whole.seed), measure(other, whole.seed)
    return head_count(whole.cohort, rows) | {
        "column": name,
        "is_reversed": is_reversed,
        "model": asdict(ours.estimate("auroc")),
        "score": asdict(theirs.estimate("auroc")),
        "difference": asdict(ours.minus(theirs, "auroc")),
        "curves": {"model": mean_roc(own, 1), "score": mean_roc(other, 1)},
    }
