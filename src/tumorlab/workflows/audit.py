"""The audit on its own."""

from typing import Any

from tumorlab.auditing.rare import without_rarities
from tumorlab.auditing.results import cohort_results
from tumorlab.errors import as_keyword
from tumorlab.io.atomic import atomic_write
from tumorlab.io.output import check_output_file, write_json
from tumorlab.options import AuditOptions
from tumorlab.options.declaration import takes
from tumorlab.results import CohortResults
from tumorlab.runtime.parallel import using_cores
from tumorlab.workflows.cohorts import cohort_of
from tumorlab.workflows.reading import read_cases


@takes(AuditOptions)
def audit(data: Any, options: AuditOptions) -> dict[str, Any]:
    """Say what `train` would use, leave out and group, without fitting anything.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A table, or a folder of images.

    Returns
    -------
    dict
        With `n_rows`, `n_patients`, `positive`, `features` and `findings`.
    """
    return audit_results(data, options).to_dict(as_keyword)


def audit_results(data: Any, options: AuditOptions) -> CohortResults:
    if out := options.out_path:
        check_output_file(out, [data, *options.with_], overwrite=options.overwrite)
    with using_cores():
        cohort = without_rarities(cohort_of(read_cases(data, options), options, options.progress))
    results = cohort_results(cohort, with_files=True)
    if out:
        with atomic_write(out, overwrite=options.overwrite) as scratch:
            write_json(scratch, results.to_dict())
    return results
