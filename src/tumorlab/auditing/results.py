"""The audit's part of the results."""

from dataclasses import replace

from tumorlab.auditing.cohort import Cohort
from tumorlab.results import CohortResults, Counts


def cohort_results(cohort: Cohort, *, with_files: bool = False) -> CohortResults:
    """A file's name may be a patient's, so the findings lose theirs unless they are asked for."""
    counts = cohort.head_count()
    by_class = zip(
        cohort.outcome.labels, counts["rows_by_class"], counts["patients_by_class"], strict=True
    )
    return CohortResults(
        n_rows=len(cohort.y),
        n_patients=cohort.n_patients,
        n_groups=int(cohort.groups.max()) + 1,
        positive=cohort.outcome.positive,
        features=list(cohort.features),
        findings=[each if with_files else replace(each, files=()) for each in cohort.findings],
        outcome=cohort.outcome.facts(cohort.dataset),
        target=cohort.outcome.target,
        image_columns=cohort.imaging.columns if cohort.imaging else [],
        patient_column=cohort.patient_column,
        n_rows_read=cohort.n_rows_read,
        classes=[Counts(label=label, n_rows=n, n_patients=m) for label, n, m in by_class],
    )
