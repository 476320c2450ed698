"""`report.html`: one file that needs no network, and holds no patient."""

from pathlib import Path
from typing import Any

import jinja2

from tumorlab.report import wording
from tumorlab.report.figures import Gallery
from tumorlab.report.plots import draw_roc, mean_roc
from tumorlab.report.summary import HEADINGS
from tumorlab.report.wording import Results
from tumorlab.validation.nested import Validation

MOST_CURVES = 7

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


def write_report(folder: Path, results: Results, validation: Validation) -> None:
    gallery = Gallery(folder)
    saved = results["methods"][results["saved_method"]]
    answers = validation.answers[results["saved_method"]]
    with gallery.plot("roc", "ROC curve on unseen patients, averaged over the repeats.") as axes:
        if answers.n_classes == 2:
            shown = list(validation.answers.items())[:MOST_CURVES]
            specificity, sensitivity = (
                saved["metrics"][m]["value"] for m in ("specificity", "sensitivity")
            )
            draw_roc(
                axes, {name: mean_roc(a, 1) for name, a in shown}, (1 - specificity, sensitivity)
            )
        else:
            labels = [f"{entry['label']} against the rest" for entry in results["classes"]]
            draw_roc(axes, {label: mean_roc(answers, k) for k, label in enumerate(labels)})
    write_page(
        folder,
        "report.html",
        results=results,
        saved=saved,
        pictures=gallery.pictures,
        headings=HEADINGS,
    )
