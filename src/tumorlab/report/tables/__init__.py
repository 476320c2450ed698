"""The report's tables, as text for the page and for `tables/`."""

from tumorlab.exhibits.origins import update_tables
from tumorlab.exhibits.table import Table
from tumorlab.outcomes.base import Reporter
from tumorlab.report.printed.tables import printed_tables
from tumorlab.report.signature import signature_tables
from tumorlab.report.tables.cohort import cohort_tables
from tumorlab.report.tables.external import shift_tables
from tumorlab.report.tables.performance import performance_tables
from tumorlab.results import Baseline, Part


def tables_of(reporter: Reporter, baseline: Baseline) -> dict[str, Table]:
    results = reporter.results
    labels = [entry.label for entry in results.classes]
    headings = [reporter.rows_of(label) for label in labels]
    tables = dict(cohort_tables(results, baseline, labels, headings))
    tables |= signature_tables(results)
    tables |= update_tables(results)
    parts: dict[str, Part | None] = {"": results, "holdout_": results.holdout}
    for prefix, part in parts.items():
        if part:
            found = [*performance_tables(part, reporter), *reporter.tables(part)]
            found += shift_tables(part.shift, headings) if part.shift else ()
            # A study has at most one of each of these, so they need no prefix.
            tables |= {prefix * (n not in ("shift", "recalibration")) + n: t for n, t in found}
    if results.signature:
        # Riley's criteria do not cover a search among thousands.
        tables.pop("sample_size", None)
    tables |= dict(printed_tables(results))
    return {name: table for name, table in tables.items() if table.rows}
