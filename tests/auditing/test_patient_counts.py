"""Who counts as one patient."""

import numpy as np
import pandas as pd
from cohorts import cohort_of


def visits(ids):
    x = np.random.default_rng(0).normal(size=len(ids))
    return pd.DataFrame({"patient": ids, "x": x, "cancer": np.arange(len(ids)) // 2 % 2})


def test_rows_without_a_patient_count_apart_and_share_a_fold():
    cohort = cohort_of(visits([f"P{i // 2}" for i in range(60)] + [None] * 3), "cancer")
    assert cohort.n_patients == 33
    assert len(set(cohort.groups[-3:])) == 1


def test_a_site_and_a_number_are_no_decimal():
    ids = [f"{site}.{n}" for site in (1, 2, 3) for n in range(1, 21) for _ in range(2)]
    assert cohort_of(visits(ids), "cancer", patient="patient").n_patients == 60
