"""`calculator.html`: one file that scores a patient, and needs no network."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2

from tumorlab.exhibits.cells import with_interval
from tumorlab.exhibits.phrases import describe_size
from tumorlab.report.wording import reporter_of
from tumorlab.results import CountsAndMetrics, Results

# Not the report's, which would load Matplotlib for a run that draws nothing.
TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("tumorlab.report"), autoescape=True)


def calculator_page(record: dict[str, Any], results: Results, fitted: CountsAndMetrics) -> str:
    """`record` is the model, and `fitted` its patients and validation."""
    script = "".join(
        (files(f"tumorlab.{package}") / "templates" / name).read_text("utf-8")
        for package, name in (("outcomes", record["script"]), ("report", "calculator.js"))
    )
    reporter = reporter_of(results)
    auroc = fitted.metrics and with_interval(fitted.metrics["auroc"], "auroc")
    return TEMPLATES.get_template("calculator.html").render(
        record=record,
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        subject=reporter.subject,
        is_updated=bool(results.update),
        size=fitted.n_rows and describe_size(fitted),
        auroc=auroc and f"{reporter.at} was {auroc}",
    )
