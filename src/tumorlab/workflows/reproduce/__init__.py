"""A paper's own protocol beside an honest one."""

from importlib import import_module

from tumorlab.errors import InputError, Option, listing
from tumorlab.io.atomic import atomic_folder
from tumorlab.io.output import check_output_folder, write_json
from tumorlab.options import ReproduceOptions
from tumorlab.options.declaration import takes
from tumorlab.report.page import render, write_report
from tumorlab.report.sheet import Sheet
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.workflows.reproduce.comparison import Reproduction
from tumorlab.workflows.reproduce.study import Study

PAPERS = ("spdtrs-pnn", "fusion", "pclda", "bcicm", "ml-dstnet")
ENTRIES = ("report.html", "report.docx", "tables.xlsx", "results.json", "figures", "tables")


@takes(ReproduceOptions)
def reproduce(paper: str, options: ReproduceOptions) -> Reproduction:
    """Run a paper's own protocol beside leak-proof validation, and write a page to `out`.

    Parameters
    ----------
    paper : {"spdtrs-pnn", "fusion", "pclda", "bcicm", "ml-dstnet"}
        The paper.

    Returns
    -------
    Reproduction
        The published figures and ours. Print it for a summary.
    """
    if paper.lower() not in PAPERS:
        message = f"There is no paper {paper!r}. Choose from {listing(PAPERS)}."
        raise InputError(message, "unknown_value", values=[paper])
    paper = paper.lower()
    if not (out := options.out_path):
        raise InputError(t"Name the folder for the page with {Option('out')}.")
    check_output_folder(out, ENTRIES, [options.data, *options.with_], overwrite=options.overwrite)
    module = import_module(f"{__name__}.{paper.replace('-', '_')}")
    with using_cores(options.jobs), using_scheduler(options.scheduler):
        study = Study.of(module.SOURCE, options)
        with atomic_folder(out, ENTRIES, overwrite=options.overwrite) as folder:
            sheet = Sheet()
            reproduction: Reproduction = module.run(study, sheet)
            reproduction.put_first(sheet)
            write_json(folder / "results.json", reproduction.results())
            title, lead = f"Reproducing “{paper}”", reproduction.lead()
            page = render("sheet.html", title=title, lead=lead, sections=sheet.sections)
            write_report(folder, page, sheet.tables, sheet.gallery)
    return reproduction
