"""The audit on its own."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tumorlab.auditing.cohort import build_cohort
from tumorlab.auditing.rare import without_rarities
from tumorlab.auditing.results import cohort_results
from tumorlab.errors import InputError, Option
from tumorlab.io.atomic import atomic_write
from tumorlab.io.cohort import Cohort
from tumorlab.io.limits import MAX_NETWORK_IMAGES, check_limit
from tumorlab.io.outcome import CLASS_REMEDY
from tumorlab.io.output import check_output_file, write_json
from tumorlab.io.read import read_table_or_images
from tumorlab.io.table import Table
from tumorlab.options import AuditOptions, DataOptions, Progress, silent
from tumorlab.options.declaration import takes
from tumorlab.runtime.extras import require_extra
from tumorlab.runtime.parallel import using_cores

if TYPE_CHECKING:
    from tumorlab.methods.declaration import Method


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
    if out := options.out_path:
        check_output_file(out, [data], overwrite=options.overwrite)
    with using_cores():
        cohort = without_rarities(read_cohort(data, options, options.progress))
    results = cohort_results(cohort)
    for finding, record in zip(cohort.findings, results["findings"], strict=True):
        record |= {"files": list(finding.files)} if finding.files else {}
    if out:
        with atomic_write(out, overwrite=options.overwrite) as scratch:
            write_json(scratch, results)
    return results


def read_cases(data: Any, options: DataOptions) -> Table:
    """A table with a row for each case, which holds its outcome."""
    # Only lesions have regions, so those are used when nothing else is analysed.
    by_lesion = {str(label).casefold() for label in options.classes} == {"benign", "malignant"}
    wanted = [name for name in (options.target, options.image) if name]
    table = read_table_or_images(data, options, wanted, by_lesion=by_lesion)
    if table.imaging and not table.target:
        raise InputError(
            f"Nothing gives the classes of the images in {table.source}. {CLASS_REMEDY}"
        )
    if not (options.target or table.target):
        raise InputError(t"Name the column that holds the outcome with {Option('target')}.")
    return table


def cohort_of(
    table: Table,
    options: DataOptions,
    progress: Progress = silent,
    methods: Sequence[Method] = (),
    site: str | None = None,
) -> Cohort:
    """Audit the cases. Their images, if any, are measured as far as `methods` need."""
    blocks = {block for method in methods for block in method.blocks if block}
    if options.encoder and any(method.reads("encoder") for method in methods):
        blocks.add("encoder")
    if "pixels" in blocks and (table.imaging or options.image):
        require_extra("deep", "The convolutional network")
        remedy = t"The network holds every picture in memory; {Option('method', 'auto')} does not."
        check_limit(table.source, len(table), MAX_NETWORK_IMAGES, "images", remedy)
    return build_cohort(table, options, sorted(blocks), progress, site)


def read_cohort(data: Any, options: DataOptions, progress: Progress = silent) -> Cohort:
    return cohort_of(read_cases(data, options), options, progress)
