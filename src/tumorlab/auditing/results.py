"""The audit's part of `results.json`."""

from typing import Any

import numpy as np

from tumorlab.errors import format_value
from tumorlab.io.cohort import Cohort
from tumorlab.io.findings import Finding
from tumorlab.resampling.splits import groups_by_class


def finding_record(finding: Finding) -> dict[str, Any]:
    """Without the files' names, which may be patients'."""
    return {
        "kind": finding.kind,
        "columns": list(finding.columns),
        "action": finding.action,
        "message": finding.message,
    }


def cohort_results(cohort: Cohort) -> dict[str, Any]:
    n_patients = groups_by_class(cohort.y, cohort.patients)
    return {
        "n_rows": len(cohort.y),
        "n_patients": cohort.n_patients,
        "n_groups": int(cohort.groups.max()) + 1,
        "positive": cohort.positive,
        "features": list(cohort.features),
        "findings": [finding_record(finding) for finding in cohort.findings],
        "target": cohort.target,
        "image_columns": cohort.imaging.columns if cohort.imaging else [],
        "patient_column": cohort.patient_column,
        "n_rows_read": cohort.n_rows_read,
        "classes": [
            {"label": format_value(label), "n_rows": int(n_rows), "n_patients": int(n)}
            for label, n_rows, n in zip(
                cohort.classes, np.bincount(cohort.y), n_patients, strict=True
            )
        ],
    }
