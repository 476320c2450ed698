"""Columns that give the outcome away in one cohort, though not in the whole file or in training."""

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.leaks import find_leaks
from tumorlab.auditing.matrix import are_genes
from tumorlab.errors import listing
from tumorlab.io.findings import Finding
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import MIN_PATIENTS
from tumorlab.statistics.counting import patients_by_level


def leaks_in(cohort: Cohort, kept: set[str]) -> list[Finding]:
    """What the audit would remove from these rows alone. A class of few patients shows nothing."""
    sizes = patients_by_level(cohort.y, cohort.patients, len(cohort.classes))
    classes = np.flatnonzero(sizes >= MIN_PATIENTS)
    if len(classes) < 2:
        return []
    rows, y = np.isin(cohort.y, classes), np.searchsorted(classes, cohort.y)
    is_column = np.array([not kind.block for kind in cohort.predictors]) & ~are_genes(cohort)
    columns = np.flatnonzero(is_column & ~np.isnan(cohort.X)[rows].all(axis=0))
    if not len(columns):
        return []
    predictors = [cohort.predictors[j] for j in columns]
    dataset = Dataset(cohort.X, y, cohort.patients, len(classes), cohort.n_levels)
    findings = find_leaks(dataset.columns(columns).rows(rows), predictors, cohort.outcome, kept)[1]
    return [finding for finding in findings if finding.action == "dropped"]


def leak_warnings(cohort: Cohort, where: str) -> list[Finding]:
    """A frozen model keeps its columns, so a leak in the patients that test it can only be told."""
    columns = tuple(name for finding in leaks_in(cohort, set()) for name in finding.columns)
    if not columns:
        return []
    message = (
        f"In {where}, the outcome can be read from {listing(columns)} suspiciously well, so the "
        "results there may be too good. Check that the values, and their gaps, date from before "
        "the diagnosis."
    )
    return [Finding("leak_in_test_data", columns, "reported", message)]
