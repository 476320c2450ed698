"""A paper's own protocol beside an honest one."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from tumorlab.errors import InputError, listing
from tumorlab.io.atomic import atomic_folder
from tumorlab.io.output import check_output_folder, write_json
from tumorlab.report.page import write_page
from tumorlab.report.sheet import Sheet
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.runtime.progress import Progress, silent
from tumorlab.workflows.reproduce.comparison import Reproduction
from tumorlab.workflows.reproduce.study import Study

PAPERS = ("spdtrs-pnn", "fusion", "pclda", "bcicm", "ml-dstnet")
ENTRIES = ("report.html", "results.json", "figures", "tables")


def reproduce(
    paper: str,
    *,
    out: str | PathLike[str],
    data: Any = None,
    overwrite: bool = False,
    progress: Progress = silent,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Reproduction:
    """Write a page with the published figures, ours under the paper's protocol, and ours under
    leak-proof validation. Other keywords are `effort`, `seed` and those for reading `data`.
    """
    if paper.lower() not in PAPERS:
        raise InputError(f"There is no paper {paper!r}. Choose from {listing(PAPERS)}.")
    check_output_folder(Path(out), ENTRIES, [data], overwrite=overwrite)
    module = import_module(f"{__name__}.{paper.lower().replace('-', '_')}")
    with using_cores(jobs), using_scheduler(scheduler):
        study = Study.of(data, module.SOURCE, options, progress)
        with atomic_folder(Path(out), ENTRIES, overwrite=overwrite) as folder:
            sheet = Sheet(folder)
            reproduction: Reproduction = module.run(study, sheet)
            reproduction.put_first(sheet)
            write_json(folder / "results.json", reproduction.results())
            write_page(
                folder,
                "sheet.html",
                title=f"Reproducing “{paper.lower()}”",
                lead=reproduction.lead(),
                sections=sheet.sections,
            )
    return reproduction
