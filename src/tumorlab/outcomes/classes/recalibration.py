"""What a new intercept, or a new intercept and slope, would give on another cohort."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from tumorlab.outcomes.base import Assessor
from tumorlab.outcomes.classes.curves import ClassCurves
from tumorlab.outcomes.classes.results import Recalibration, Update
from tumorlab.resampling.splits import MIN_PATIENTS, assign_folds, groups_by_class
from tumorlab.results import Metrics
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics import calibration
from tumorlab.statistics.calibration import SUREST, Risks

N_FOLDS = 5
# A weak pull towards no change, so that a training fold whose classes separate still has a slope.
PRECISION = 0.1


def precision_for(*classes: Risks) -> float:
    """Next to none, which is maximum likelihood, unless some class is separated from the rest."""
    return 1e-9 if all(risks.has_slope for risks in classes) else PRECISION


def calibration_metrics(whole: Assessor) -> Metrics:
    if whole.predictions.n_classes > 2:
        return {}
    risks = ClassCurves(whole.predictions, whole.seed, whole.prevalence).risks(1)
    risks = risks.only(risks.weights > 0)
    return {
        "oe_ratio": calibration.observed_over_expected(risks),
        "calibration_slope": calibration.line(risks)[1],
    }


def recalibration_results(whole: ClassCurves) -> list[Recalibration]:
    """Each class against the rest. An update is judged on patients that it was not fitted to."""
    found = []
    for k in whole.classes:
        risks = whole.risks(k)
        risks = risks.only(risks.weights > 0)
        y = risks.is_case.astype(np.int64)
        if groups_by_class(y, risks.groups).min() < MIN_PATIENTS:
            continue
        folds = assign_folds(y, risks.groups, N_FOLDS, whole.seed)
        updates = [_update("none", 0.0, 1.0, risks, whole.seed)]
        for name, n_terms in (("intercept", 1), ("intercept and slope", 2)):
            design, updated = np.array([np.ones(len(y)), risks.log_odds])[:n_terms], risks.log_odds
            for is_held in (folds == fold for fold in range(folds.max() + 1)):
                training = risks.only(~is_held)
                theta = training.regress(design[:, ~is_held], precision_for(training))[0]
                updated[is_held] += theta @ design[:, is_held]
            a, b = np.append(risks.regress(design, precision_for(risks))[0], 0)[:2]
            after = replace(risks, risks=expit(updated))
            updates.append(_update(name, a, 1 + b, after, whole.seed))
        found.append(Recalibration(k, updates))
    return found


def _update(name: str, intercept: float, slope: float, risks: Risks, seed: int) -> Update:
    own: Floats = np.where(risks.is_case, risks.risks, 1 - risks.risks)
    losses = risks.mean((1 - own) ** 2), risks.mean(-np.log(np.maximum(own, SUREST)))
    ici = calibration.smooth_curve(risks, seed).errors["ici"]
    return Update(name, intercept, slope, *losses, calibration.observed_over_expected(risks), ici)
