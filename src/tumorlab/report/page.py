"""`report.html`: one file that needs no network, and holds no patient."""

from pathlib import Path
from typing import Any

import jinja2

from tumorlab.report import opening, wording
from tumorlab.report.charts import draw_all
from tumorlab.report.figures import Gallery
from tumorlab.report.methods_text import methods_paragraph
from tumorlab.report.summary import HEADINGS
from tumorlab.report.tables import Table, tables_of
from tumorlab.report.tripod import checklist, sections_of
from tumorlab.report.wording import Results

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tumorlab.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(folder: Path, template: str, **content: Any) -> None:
    page = _templates.get_template(template).render(wording=wording, **content)
    (folder / "report.html").write_text(page, "utf-8")


def write_report(folder: Path, results: Results) -> None:
    """The page, `figures/` and `tables/`. They are made from `results` alone, which has no row."""
    gallery, sections = Gallery(folder), sections_of(results)
    draw_all(gallery, results)
    items = Table("TRIPOD+AI items.", ["Item", "Topic", "Where"], checklist(sections))
    tables = tables_of(results) | {"tripod_ai": items}
    (folder / "tables").mkdir()
    for name, table in tables.items():
        table.write(folder / "tables" / f"{name}.csv")
    paragraph, references = methods_paragraph(results)
    write_page(
        folder,
        "report.html",
        results=results,
        saved=results["methods"][results["saved_method"]],
        is_external=wording.is_external(results),
        is_binary=len(results["classes"]) == 2,
        opening=opening,
        sections=sections,
        tables=tables,
        pictures=gallery.pictures,
        headings=HEADINGS,
        paragraph=paragraph,
        references=references,
    )
