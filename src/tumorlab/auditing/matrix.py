import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.runtime.arrays import Ints


def measured_in(cohort: Cohort) -> Ints:
    found = np.flatnonzero([k.kind == "number" and not k.block for k in cohort.predictors])
    return found if len(found) >= 500 else found[:0]
