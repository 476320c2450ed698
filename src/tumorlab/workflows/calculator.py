"""The calculator that goes beside a linear model's file."""

from pathlib import Path

from tumorlab.model.calculator import calculator_record
from tumorlab.model.model import Model
from tumorlab.results import Results

CALCULATOR = "calculator.html"


def write_calculator(folder: Path, model: Model, results: Results) -> None:
    if record := calculator_record(model):
        from tumorlab.report.calculator import calculator_page

        page = calculator_page(record, results, model.validation)
        (folder / CALCULATOR).write_text(page, "utf-8")
