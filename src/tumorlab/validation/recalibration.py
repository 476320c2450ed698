"""What a new intercept, or a new intercept and slope, would give on another cohort."""

from dataclasses import asdict, replace

import numpy as np
from scipy.special import expit

from tumorlab.resampling.splits import assign_folds, groups_by_class
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics import calibration
from tumorlab.statistics.calibration import SUREST, Risks
from tumorlab.validation.assessment import Assessment
from tumorlab.validation.nested import MIN_PATIENTS
from tumorlab.validation.results import Results

N_FOLDS = 5
# A weak pull towards no change, so that a training fold whose classes separate still has a slope.
PRECISION = 0.1


def recalibration_results(whole: Assessment) -> list[Results]:
    """Each class against the rest. An update is judged on patients that it was not fitted to."""
    found = []
    for k in whole.judged_classes:
        risks = whole.risks(k)
        risks = risks.only(risks.weights > 0)
        y = risks.is_case.astype(np.int64)
        if groups_by_class(y, risks.groups).min() < MIN_PATIENTS:
            continue
        folds = assign_folds(y, risks.groups, N_FOLDS, whole.seed)
        updates = [{"update": "none", "intercept": 0.0, "slope": 1.0} | _judged(risks, whole.seed)]
        for name, n_terms in (("intercept", 1), ("intercept and slope", 2)):
            design, updated = np.array([np.ones(len(y)), risks.log_odds])[:n_terms], risks.log_odds
            for is_held in (folds == fold for fold in range(folds.max() + 1)):
                theta = risks.only(~is_held).regress(design[:, ~is_held], PRECISION)[0]
                updated[is_held] += theta @ design[:, is_held]
            a, b = np.append(risks.regress(design, PRECISION)[0], 0)[:2]
            after = _judged(replace(risks, risks=expit(updated)), whole.seed)
            updates.append({"update": name, "intercept": a, "slope": 1 + b} | after)
        found.append({"class": k, "updates": updates})
    return found


def _judged(risks: Risks, seed: int) -> Results:
    own: Floats = np.where(risks.is_case, risks.risks, 1 - risks.risks)
    return {
        "brier": risks.mean((1 - own) ** 2),
        "log_loss": risks.mean(-np.log(np.maximum(own, SUREST))),
        "observed_over_expected": asdict(calibration.observed_over_expected(risks)),
        "ici": asdict(calibration.smooth_curve(risks, seed).errors["ici"]),
    }
