"""`report.html`, one file that needs no network and holds no patient, and its other forms."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2

from tumorlab.exhibits import cells, origins, phrases
from tumorlab.exhibits.figures import Gallery
from tumorlab.exhibits.table import Table
from tumorlab.report import heterogeneity, opening, signature, wording
from tumorlab.report.charts import draw_all
from tumorlab.report.methods_text import methods_paragraph
from tumorlab.report.printed.charts import draw_printed
from tumorlab.report.printed.page import FUNCTIONS
from tumorlab.report.signature_charts import draw_samples, draw_signature
from tumorlab.report.summary import HEADINGS
from tumorlab.report.tables import tables_of
from tumorlab.report.tripod import checklist, sections_of
from tumorlab.results import Results, Samples

TEMPLATES = jinja2.Environment(
    loader=jinja2.ChoiceLoader(
        [jinja2.PackageLoader(f"tumorlab.{name}") for name in ("report", "outcomes")]
    ),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"wording": wording, "opening": opening, "cells": cells, "phrases": phrases}
TEMPLATES.globals["headings"] = HEADINGS
TEMPLATES.globals["printed"] = FUNCTIONS
TEMPLATES.globals["origins"] = origins
TEMPLATES.globals["heterogeneity"] = heterogeneity
TEMPLATES.globals["signature"] = signature


def render(template: str, **content: Any) -> str:
    return TEMPLATES.get_template(template).render(content)


def samples_page(samples: Samples) -> str:
    return render("samples.html", pictures=draw_samples(samples).pictures)


def write_report(folder: Path, page: str, tables: Mapping[str, Table], gallery: Gallery) -> None:
    from tumorlab.report.manuscript import manuscript_of
    from tumorlab.report.word import write_document
    from tumorlab.report.workbook import write_workbook

    (folder / "report.html").write_text(page, "utf-8")
    gallery.write(folder / "figures")
    (folder / "tables").mkdir()
    for name, table in tables.items():
        table.write(folder / "tables" / f"{name}.csv")
    write_workbook(folder / "tables.xlsx", tables)
    pictures = {picture.data_uri: picture.png for picture in gallery.pictures.values()}
    write_document(folder / "report.docx", manuscript_of(page, pictures))


class Report:
    """The page, its figures and its tables. They are made from results alone, which hold no row."""

    def __init__(self, results: Results) -> None:
        self.reporter = wording.reporter_of(results).for_the_page()
        self.results, self.sections = self.reporter.results, sections_of(self.reporter)
        assert self.results.baseline is not None
        self.baseline = self.results.baseline

    @cached_property
    def tables(self) -> dict[str, Table]:
        rows = checklist(self.sections, self.results)
        items = Table("TRIPOD+AI items.", ["Item", "Topic", "Where"], rows)
        return tables_of(self.reporter, self.baseline) | {"tripod_ai": items}

    @cached_property
    def gallery(self) -> Gallery:
        self.reporter.draw(gallery := Gallery())
        draw_all(gallery, self.results)
        draw_signature(gallery, self.results)
        draw_printed(gallery, self.results.model)
        return gallery

    def page(self) -> str:
        paragraph, references = methods_paragraph(self.results, self.baseline)
        return render(
            self.reporter.template,
            **vars(self) | {"tables": self.tables, "pictures": self.gallery.pictures},
            paragraph=paragraph,
            references=references,
        )

    def write(self, folder: Path) -> None:
        write_report(folder, self.page(), self.tables, self.gallery)
