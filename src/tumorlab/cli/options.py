"""The options that commands share, each with its help."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(text: str, panel: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, metavar=metavar, show_default=False)


def _flag(name: str, text: str, panel: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel)


OUTCOME, COLUMNS, FILE = "The outcome", "The columns", "The file"
METHOD, DECISIONS, RUN = "The method", "Decisions", "The run"
Text = str | None
Texts = list[str] | None
Share = float | None

Data = Annotated[
    Path, typer.Argument(help="A table: CSV, Excel, SPSS, Stata, SAS, Parquet or ARFF.")
]

Target = Annotated[Text, _option("The column that holds the diagnosis.", OUTCOME, "COL")]
Positive = Annotated[Text, _option("The class to find, set against the rest.", OUTCOME, "LABEL")]
Classes = Annotated[Text, _option("Analyse only these classes.", OUTCOME, "A,B")]

Patient = Annotated[Text, _option("The column that names the patient, or 'none'.", COLUMNS, "COL")]
Drop = Annotated[Texts, _option("Leave this column out. Repeatable.", COLUMNS, "COL")]
Keep = Annotated[Texts, _option("Use a column that the audit would leave out.", COLUMNS, "COL")]
Categorical = Annotated[Texts, _option("Read this column as categories.", COLUMNS, "COL")]
Numeric = Annotated[Texts, _option("Read this column as numbers.", COLUMNS, "COL")]
Missing = Annotated[
    Texts, _option("A value that means missing: CODE or COL=CODE.", COLUMNS, "CODE")
]

Sheet = Annotated[Text, _option("A workbook's sheet, by name or number.", FILE, "NAME")]
Encoding = Annotated[Text, _option("If not UTF-8, UTF-16 or Windows-1252.", FILE, "NAME")]
Columns = Annotated[Text, _option("Names for a file with no header.", FILE, "A,B,...")]
Decimal = Annotated[Text, _option("The decimal mark, where 1,234 is ambiguous.", FILE, "MARK")]

Methods = Annotated[
    Texts, _option("Default: auto. The first is saved; others are compared.", METHOD, "NAME")
]
Fixed = Annotated[Texts, _option("Fix a parameter, so it is not searched.", METHOD, "KEY=VALUE")]
MaxFeatures = Annotated[int | None, _option("Find a panel of at most N columns.", METHOD, "N")]
Effort = Annotated[str, _option("quick, normal (the default) or thorough.", METHOD, "LEVEL")]

Sensitivity = Annotated[Share, _option("Choose the cut-off that gives this.", DECISIONS, "0.95")]
Cutoff = Annotated[Share, _option("Call a risk of this or more positive.", DECISIONS, "0.1")]
MissRate = Annotated[float, _option("Refer cases so that fewer are missed.", DECISIONS, "0.05")]
Prevalence = Annotated[Share, _option("The clinic's, if not the sample's.", DECISIONS, "0.02")]

Folder = Annotated[Path, _option("The folder to write.", RUN, "DIR")]
Overwrite = Annotated[bool, _flag("--overwrite", "Replace earlier output.", RUN)]
NoValidation = Annotated[bool, _flag("--no-validation", "Only fit the model.", RUN)]
Seed = Annotated[int, _option("The seed of every random choice. Default: 0.", RUN, "N")]
Jobs = Annotated[int | None, _option("How many cores to use. Default: all.", RUN, "N")]
