"""The audit on its own."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tumorlab.auditing.cohort import build_cohort
from tumorlab.auditing.results import cohort_results
from tumorlab.errors import InputError
from tumorlab.io.cohort import Cohort
from tumorlab.io.options import DataOptions
from tumorlab.io.output import check_output_file, whole_file, write_json
from tumorlab.io.read import read_table
from tumorlab.io.table import Table
from tumorlab.runtime.parallel import using_cores
from tumorlab.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from tumorlab.methods.declaration import Method


def audit(
    data: Any,
    *,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> dict[str, Any]:
    """Read a file or data frame, and say what `train` would use, leave out and group.

    The keywords are the options of `tumorlab audit`, such as `target="diagnosis"`. Returns a
    dictionary with `n_rows`, `n_patients`, `positive`, `features` and `findings`.
    """
    settings = DataOptions(**options)
    if out is not None:
        check_output_file(Path(out), [data], overwrite=overwrite)
    with using_cores():
        results = cohort_results(read_cohort(data, settings, progress))
    if out is not None:
        with whole_file(Path(out)) as scratch:
            write_json(scratch, results)
    return results


def read_cases(data: Any, options: DataOptions) -> Table:
    """A table with a row for each case, which holds its outcome."""
    if options.target is None:
        raise InputError("Name the column that holds the outcome with --target.")
    return read_table(data, options, [options.target])


def cohort_of(
    table: Table,
    options: DataOptions,
    progress: Progress = silent,
    methods: Sequence["Method"] = (),
) -> Cohort:
    """Audit the cases. Their images, if any, are measured as far as `methods` need."""
    return build_cohort(table, options)


def read_cohort(data: Any, options: DataOptions, progress: Progress = silent) -> Cohort:
    return cohort_of(read_cases(data, options), options, progress)
