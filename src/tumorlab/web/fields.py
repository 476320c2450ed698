"""The options that the page offers. No other option can be set from a request."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import Depends, Request

from tumorlab.options import DataOptions, FileOptions
from tumorlab.web.store import Options
from tumorlab.web.uploads import limited_body

MAX_FORM_BYTES = 2**24
type Form = dict[str, list[str]]


@dataclass(frozen=True)
class Field:
    """`offers` names the list that a value is chosen from; with none, it is typed."""

    label: str
    hint: str = ""
    offers: str = ""
    blank: str = "None"
    is_many: bool = False
    parse: Callable[[str], Any] = str


def _number(text: str) -> float:
    """As a spreadsheet's user would type it: 0.95, 0,95 or 95%."""
    number = float(text.replace(",", ".").removesuffix("%"))
    return round(number / 100, 12) if text.endswith("%") else number


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(";") if entry.strip()]


FIELDS = {
    "source": Field("Data", "Which part of the upload to read.", "sources"),
    "sheet": Field("Sheet", "", "sheets", "Find it for me"),
    "target": Field("Outcome", "The column that holds the diagnosis.", "columns", "Choose…"),
    "positive": Field("Positive class", "The condition to find.", "classes", "Choose…"),
    "classes": Field("Only these classes", "Tick none to analyse all.", "classes", is_many=True),
    "patient": Field(
        "Patient", "A patient's rows are never split between training and testing.", "patients"
    ),
    "drop": Field("Leave out", "", "columns", is_many=True),
    "keep": Field("Use anyway", "", "columns", is_many=True),
    "categorical": Field(
        "Read as categories", "For numbers that are codes.", "numbers", is_many=True
    ),
    "numeric": Field("Read as numbers", "Words then count as missing.", "words", is_many=True),
    "missing": Field("Missing codes", "Such as: -99; insulin=0", parse=_entries),
    "encoding": Field("Text encoding", "Only if letters look wrong. Such as: cp1251"),
    "columns": Field("Column names", "For a file with no header. Such as: id, age, diagnosis"),
    "decimal": Field("Decimal mark", "", "marks", "Find it for me"),
    "image": Field("Image column", "It names each row's file.", "columns", "None: use no images"),
    "mask": Field("Mask column", "It names each lesion's outline.", "columns"),
    "region": Field("Region columns", "In pixels from the top left. Such as: x, y, radius"),
    "patient_pattern": Field(
        "Patient pattern", "A regular expression for the part of a path that names the patient."
    ),
    # Any other value would be a local folder, or a download, of the request's choosing.
    "encoder": Field(
        "Pretrained encoder",
        "Its weights are downloaded once. No data of yours is sent.",
        "encoders",
        "Use one, if installed",
        parse=lambda _: "none",
    ),
    "explain": Field("Add each score's reasons", parse=bool),
    "site": Field("Site", "Also test on each site in turn.", "sites"),
    "holdout": Field("Hold out", "Never trained on. Such as: year=2024", parse=_entries),
    "subgroup": Field("Subgroups", "Report each apart.", "columns", is_many=True),
    "compare": Field("Existing scores", "To beat, such as PSA.", "columns", is_many=True),
    "method": Field("Method", "", "methods", "auto (recommended)"),
    "rivals": Field("Compare with", "Tested on the same patients.", "rivals", is_many=True),
    "effort": Field("Effort", "Time against accuracy.", "efforts", "normal"),
    "max_features": Field("Panel size", "Use at most this many columns.", parse=int),
    "set": Field("Fixed parameters", "Such as: spread=0.75", parse=_entries),
    "seed": Field("Random seed", "The same seed gives the same result. Default: 0", parse=int),
    "sensitivity": Field(
        "Sensitivity", "Set the cut-off to reach this. Such as: 95%", parse=_number
    ),
    "cutoff": Field("Cut-off", "Or call this risk and above positive. Such as: 10%", parse=_number),
    "miss_rate": Field(
        "Miss rate", "Refer unclear cases, to miss no more than this. Default: 5%", parse=_number
    ),
    "prevalence": Field(
        "Prevalence", "In your clinic, if not that of this sample. Such as: 2%", parse=_number
    ),
}
AUDITED = FIELDS.keys() & {field.name for field in fields(DataOptions)}
READING = AUDITED - {"drop", "keep", "encoder"}
TAKEN_BY = {
    "preview": READING,
    "audit": AUDITED,
    "train": FIELDS.keys() - {"source", "explain"},
    "evaluate": READING | {"site", "subgroup", "compare", "prevalence"},
    "score": (READING & {field.name for field in fields(FileOptions)}) | {"explain"},
}
PROPOSED_PATTERN = re.compile(r"suggest --patient-pattern '([^']+)'")
OPTION = re.compile(r"(?<![\w'-])--([a-z][a-z-]*)(?: (none\b|COL\b|'[.,]'))?")


async def _read_form(request: Request) -> Form:
    body = b"".join([chunk async for chunk in limited_body(request, MAX_FORM_BYTES, "The form")])
    return parse_qs(body.decode(errors="replace"), keep_blank_values=True)


TheForm = Annotated[Form, Depends(_read_form)]


def updated(options: Options, form: Form) -> Options:
    """A form lists its fields under `shown`, since an unticked box sends nothing."""
    shown = [name for name in form.get("shown", []) if name in FIELDS]
    new = {name: value for name, value in options.items() if name not in shown}
    for name in shown:
        field, texts = FIELDS[name], [text for text in form.get(name, []) if text.strip()]
        if texts:
            new[name] = list(dict.fromkeys(texts)) if field.is_many else texts[0]
        elif name in ("image", "mask"):
            # Otherwise our guess would come back in place of the user's "none".
            new[name] = ""
    return new


def as_keywords(options: Options, kind: str) -> Options:
    """What was typed, as the workflows take it. They refuse a number that could not be read."""
    keywords = {name: value for name, value in options.items() if value}
    for name, value in keywords.items():
        if isinstance(value, str):
            with suppress(ValueError):
                keywords[name] = FIELDS[name].parse(value if FIELDS[name].offers else value.strip())
    if keywords.get("patient") == "none":
        keywords.pop("patient_pattern", None)
    if "rivals" in keywords:
        keywords["method"] = [keywords.get("method", "auto"), *keywords.pop("rivals")]
    return {name: value for name, value in keywords.items() if name in TAKEN_BY[kind]}


def asked_by(message: str | None, kind: str) -> list[str]:
    """The fields that could answer an error: those of the options that it names."""
    named = (match[1].replace("-", "_") for match in OPTION.finditer(message or ""))
    return [name for name in dict.fromkeys(named) if name in TAKEN_BY[kind]]


def proposed_by(message: str) -> Options:
    match = PROPOSED_PATTERN.search(message)
    return {"patient_pattern": match[1]} if match else {}


def in_page_words(message: str) -> str:
    """A message for the command line, with each option called by its field's label."""

    def label(match: re.Match[str]) -> str:
        field = FIELDS.get(match[1].replace("-", "_"))
        value = f": {match[2]}" if match[2] not in (None, "COL") else ""
        return f"“{field.label}{value}”" if field else match[0]

    return OPTION.sub(label, message)
