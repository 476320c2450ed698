"""The calculator that goes beside a linear model's file."""

from pathlib import Path

from tumorlab.model.calculator import calculator_record
from tumorlab.model.model import Model
from tumorlab.results import Results

CALCULATOR = "calculator.html"


def write_calculator(folder: Path, model: Model, results: Results) -> None:
    variables = results.model.equation.variables if results.model.equation else []
    # Another cohort may happen to hold only two of a frozen model's values.
    pairs = {
        each.name: each.pair
        for each in variables
        if not results.development
        or (each.pair and each.pair == each.limits and each.pair[1] - each.pair[0] == 1)
    }
    if record := calculator_record(model, pairs):
        from tumorlab.report.calculator import calculator_page

        page = calculator_page(record, results, model.validation)
        (folder / CALCULATOR).write_text(page, "utf-8")
