"""The commands that look at data and methods, and save no model."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import tumorlab
from tumorlab.cli import options as o
from tumorlab.cli.progress import progress_bar
from tumorlab.cli.studies import print_run
from tumorlab.errors import counted, listing
from tumorlab.options import ClusterOptions, FeatureOptions

MAX_LISTED = 10
CLUSTERING = o.group(
    "The clusters",
    clusters=(o.Count, "K", "How many to find. Default: 2."),
    target=(o.Text, "COL", "A known outcome, to copy beside the clusters and not to use."),
)


@o.with_options(o.COHORT, o.OVERWRITE)
def audit(
    data: o.Data,
    out: Annotated[Path | None, typer.Option(help="Also write JSON here.", metavar="FILE")] = None,
    **options: Any,
) -> None:
    """Check the data for leaks, without fitting anything."""
    with progress_bar() as progress:
        results = tumorlab.audit(data, out=out, progress=progress, **options)
    from tumorlab.report.summary import summarise_audit

    print(summarise_audit(results))
    for finding in (f for f in results["findings"] if "files" in f):
        more = " (--out lists all)" if len(finding["files"]) > MAX_LISTED else ""
        print(f"\n{finding['kind'].replace('_', ' ').capitalize()}{more}:")
        print(*(f"  {name}" for name in finding["files"][:MAX_LISTED]), sep="\n")


@o.with_options(o.FILE, o.IMAGES, o.PATIENT_PATTERN, o.OVERWRITE, o.JOBS, o.SCHEDULER)
def features(data: o.Data, out: o.CsvFile, **options: Any) -> None:
    """Write each image's texture, intensity and shape as a table."""
    from tumorlab.workflows.features import feature_table

    with progress_bar() as progress:
        table = feature_table(data, FeatureOptions(out=out, progress=progress, **options))
    print(f"Wrote {counted(len(table), 'row')} of {table.num_columns:,} columns to {out}.")
    if table.column_names[1] != "patient":
        print("Before training on it, see that a column says which patient each image is from.")


@o.with_options(CLUSTERING, o.COLUMNS, o.FILE, o.IMAGES[:3], o.RUN, o.SCHEDULER)
def cluster(data: o.Data, out: o.CsvFile, **options: Any) -> None:
    """Group unlabelled images or rows."""
    from tumorlab.workflows.cluster import cluster_table

    with progress_bar() as progress:
        table = cluster_table(data, ClusterOptions(out=out, progress=progress, **options))
    sizes = sorted(Counter(table["cluster"].to_pylist()).values(), reverse=True)
    print(f"Found clusters of {listing(sizes, 20, quote=False)} rows. Wrote {out}.")


def methods() -> None:
    """List the methods."""
    from tumorlab.methods.catalogue import METHODS

    for method in METHODS.values():
        print(f"{method.name:<19}{method.summary}")


@o.with_options(o.COHORT, o.EFFORT, o.RUN, o.SCHEDULER)
def reproduce(
    paper: Annotated[str, typer.Argument(help="spdtrs-pnn, fusion, pclda, bcicm or ml-dstnet.")],
    out: o.Folder,
    data: Annotated[Path | None, typer.Option(help="Your own table or images.")] = None,
    **options: Any,
) -> None:
    """Run a paper's own protocol beside an honest one."""
    with progress_bar() as progress:
        reproduction = tumorlab.reproduce(paper, out=out, data=data, progress=progress, **options)
    print_run(reproduction, out)


COMMANDS = (audit, features, cluster, methods, reproduce)
