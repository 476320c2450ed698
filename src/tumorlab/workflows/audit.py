"""The audit on its own."""

from os import PathLike
from pathlib import Path
from typing import Any

from tumorlab.auditing.cohort import build_cohort
from tumorlab.auditing.results import cohort_results
from tumorlab.io.cohort import Cohort
from tumorlab.io.options import DataOptions
from tumorlab.io.output import check_output_file, whole_file, write_json
from tumorlab.io.read import read_table
from tumorlab.runtime.parallel import using_cores


def audit(
    data: Any, *, out: str | PathLike[str] | None = None, overwrite: bool = False, **options: Any
) -> dict[str, Any]:
    """Read a file or data frame, and say what `train` would use, leave out and group.

    The keywords are the options of `tumorlab audit`, such as `target="diagnosis"`. Returns a
    dictionary with `n_rows`, `n_patients`, `positive`, `features` and `findings`.
    """
    settings = DataOptions(**options)
    if out is not None:
        check_output_file(Path(out), [data], overwrite=overwrite)
    with using_cores():
        results = cohort_results(read_cohort(data, settings))
    if out is not None:
        with whole_file(Path(out)) as scratch:
            write_json(scratch, results)
    return results


def read_cohort(data: Any, options: DataOptions) -> Cohort:
    return build_cohort(read_table(data, options, [options.target]), options)
