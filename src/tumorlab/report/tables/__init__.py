"""The report's tables, as text for the page and for `tables/`."""

from tumorlab.report.tables.cohort import cohort_tables
from tumorlab.report.tables.external import external_tables
from tumorlab.report.tables.performance import performance_tables, side_tables
from tumorlab.report.tables.table import Table
from tumorlab.report.wording import Results, is_external


def tables_of(results: Results) -> dict[str, Table]:
    labels = [entry["label"] for entry in results["classes"]]
    tables = dict(cohort_tables(results, labels))
    parts = {"": results} | ({"holdout_": results["holdout"]} if "holdout" in results else {})
    for prefix, part in parts.items():
        found = [*performance_tables(part, labels), *side_tables(part, labels)]
        tables |= {prefix + name: table for name, table in found}
    if elsewhere := results if is_external(results) else results.get("holdout"):
        tables |= external_tables(elsewhere, labels)
    return {name: table for name, table in tables.items() if table.rows}
