"""Refusing a table whose rows are pieces of one follow-up, or several endpoints in turn."""

from collections.abc import Mapping

import numpy as np

from tumorlab.errors import InputError
from tumorlab.resampling.follow_up import CENSORED, FollowUp
from tumorlab.runtime.arrays import Floats, Ints, Mask

MIN_PATIENTS, MAX_ENDPOINTS = 10, 5


def refuse_intervals(
    follow_up: FollowUp, starts: Floats | float, patients: Ints, source: str
) -> None:
    """A patient's lesions, in contrast, have their events first and are censored last."""
    ends = follow_up.time + starts
    order = np.lexsort((ends, patients))
    goes_on = (np.diff(patients[order]) == 0) & (np.diff(ends[order]) > 0)
    causes, next_causes = follow_up.cause[order[:-1]][goes_on], follow_up.cause[order[1:]][goes_on]
    if (next_causes != CENSORED).sum() >= MIN_PATIENTS and (causes == CENSORED).mean() > 0.98:
        raise InputError(
            f"In {source}, a patient's rows are intervals or visits of one follow-up: only the "
            "last can hold the event. Counting each as a patient's whole follow-up would give "
            "wrong risks. Keep one row for each patient, with the predictors as they were at the "
            "start, and the last time and status.",
            "bad_values",
        )


def refuse_stacked(
    follow_up: FollowUp, values: Mapping[str, Floats], patients: Ints, source: str
) -> None:
    sizes = np.bincount(patients)
    n = int(np.median(sizes[sizes > 0]))
    rows = np.flatnonzero(sizes[patients] == n)
    if not 1 < n <= MAX_ENDPOINTS or len(rows) < n * MIN_PATIENTS:
        return
    for name, numbers in values.items():
        if len(np.unique(numbers[rows])) != n:
            continue
        by_patient = rows[np.lexsort((numbers[rows], patients[rows]))].reshape(-1, n)
        if (np.diff(numbers[by_patient]) > 0).all() and _are_nested(follow_up.only(by_patient)):
            raise InputError(
                f"In {source}, each patient has a row for each value of {name!r}, with a time and "
                "status of its own, so these seem to be several endpoints. Keep the rows of one.",
                "bad_values",
                [name],
            )


def _are_nested(by_patient: FollowUp) -> bool:
    """One endpoint, such as relapse, never comes after another. Paired organs take turns."""
    steps = np.diff(by_patient.time)
    sooner, later = (steps < 0).sum(axis=0), (steps > 0).sum(axis=0)
    is_ordered: Mask = (sooner + later >= MIN_PATIENTS) & (
        np.minimum(sooner, later) <= 0.02 * (sooner + later)
    )
    return bool((is_ordered & np.diff(by_patient.cause).any(axis=0)).any())
