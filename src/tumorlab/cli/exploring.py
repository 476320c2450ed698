"""The commands that look at data and methods, and save no model."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tumorlab
from tumorlab.cli import options as o
from tumorlab.cli.progress import progress_bar
from tumorlab.cli.studies import print_run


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


def methods() -> None:
    """List the methods."""
    from tumorlab.methods.catalogue import METHODS

    for method in METHODS.values():
        print(f"{method.name:<19}{method.summary}")


@o.with_options(o.COHORT, o.EFFORT, o.RUN)
def reproduce(
    paper: Annotated[str, typer.Argument(help="spdtrs-pnn, fusion or pclda.")],
    out: o.Folder,
    data: Annotated[Path | None, typer.Option(help="Your own table or images.")] = None,
    **options: Any,
) -> None:
    """Run a paper's own protocol beside an honest one."""
    with progress_bar() as progress:
        reproduction = tumorlab.reproduce(paper, out=out, data=data, progress=progress, **options)
    print_run(reproduction, out)


COMMANDS = (audit, methods, reproduce)
