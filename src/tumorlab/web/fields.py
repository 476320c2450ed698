"""The options that the page offers, and its words for them. A request can set no other."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tumorlab.errors import Option, in_plain_words
from tumorlab.options import FLAG, AuditOptions, EvaluateOptions, PredictOptions, TrainOptions
from tumorlab.options.allowed import Between, OneOf
from tumorlab.options.declaration import Declaration
from tumorlab.web.store import Options

type Form = dict[str, list[str]]
DECLARED = {
    name: declaration
    for options in (TrainOptions, PredictOptions)
    for name, (_, declaration) in options.declared().items()
} | {
    # The page asks for the saved method apart from those that it is compared with.
    "method": Declaration(None, "The method to save."),
    "rivals": Declaration(None, "The other methods.", many="repeated"),
    "time": Declaration(None, "One column, or several with commas between them."),
    "source": Declaration(None, "The part of an upload that is the data."),
}
CHOICE_LABELS = {".": "Point: 1.5", ",": "Comma: 1,5"}


@dataclass(frozen=True)
class Field:
    """`offers` names the list that a value is chosen from, where that depends on the data."""

    name: str
    label: str
    hint: str = ""
    offers: str = ""
    blank: str = "None"

    @property
    def is_many(self) -> bool:
        """Whether several values are ticked."""
        return bool(self.offers and DECLARED[self.name].many)

    @property
    def fixed(self) -> dict[str, str]:
        """The declared choices with their labels, less the one that `blank` stands for."""
        allowed = DECLARED[self.name].allowed
        choices = map(str, allowed.choices) if isinstance(allowed, OneOf) else ()
        return {each: CHOICE_LABELS.get(each, each) for each in choices if each != self.blank}

    def parse(self, text: str) -> Any:
        if self.offers:
            return text
        text, declared = text.strip(), DECLARED[self.name]
        if isinstance(declared.allowed, Between):
            return int(text) if declared.allowed.whole else _number(text)
        if declared.many == "repeated":
            return [entry.strip() for entry in text.split(";") if entry.strip()]
        return bool(text) if declared.allowed == FLAG else text


def _number(text: str) -> float:
    """As a spreadsheet's user would type it: 0.95, 0,95 or 95%."""
    number = float(text.replace(",", ".").removesuffix("%"))
    return round(number / 100, 12) if text.endswith("%") else number


_FIELDS = (
    Field("source", "Data", "Which part of the upload to read.", "sources"),
    Field("sheet", "Sheet", "", "sheets", "Find it for me"),
    Field(
        "target", "Outcome", "The column that holds the diagnosis or status.", "columns", "Choose…"
    ),
    Field(
        "positive", "Positive class", "The condition to find, or the event.", "classes", "Choose…"
    ),
    Field("time", "Follow-up time", "Until the event or the last contact.", "times", "Choose…"),
    Field("censored", "Still event-free", "Any other status is a competing event.", "classes"),
    Field("horizon", "Horizons", "Give the risk by these times. Such as: 3y; 5y"),
    Field("classes", "Only these classes", "Tick none to analyse all.", "classes"),
    Field(
        "patient",
        "Patient",
        "A patient's rows are never split between training and testing.",
        "patients",
    ),
    Field("predictors", "Only these predictors", "Names or patterns. Such as: age; size; Dx*"),
    Field("drop", "Leave out", "", "columns"),
    Field("keep", "Use anyway", "", "columns"),
    Field("categorical", "Read as categories", "For numbers that are codes.", "numbers"),
    Field("numeric", "Read as numbers", "Words then count as missing.", "words"),
    Field("missing", "Missing codes", "Such as: -99; insulin=0"),
    Field("encoding", "Text encoding", "Only if letters look wrong. Such as: cp1251"),
    Field("columns", "Column names", "For a file with no header. Such as: id, age, diagnosis"),
    Field("decimal", "Decimal mark", blank="Find it for me"),
    Field("image", "Image column", "It names each row's file.", "columns", "None: use no images"),
    Field("mask", "Mask column", "It names each lesion's outline.", "columns"),
    Field("region", "Region columns", "In pixels from the top left. Such as: x, y, radius"),
    Field(
        "patient_pattern",
        "Patient pattern",
        "A regular expression for the part of a path that names the patient.",
    ),
    Field(
        "encoder",
        "Pretrained encoder",
        "Its weights are downloaded once. No data of yours is sent.",
        "encoders",
        "Use one, if installed",
    ),
    Field("explain", "Add each score's reasons"),
    Field("site", "Site", "Also test on each site in turn.", "sites"),
    Field("holdout", "Hold out", "Never trained on. Such as: year=2024"),
    Field("subgroup", "Subgroups", "Report each apart.", "columns"),
    Field("compare", "Existing scores", "To beat, such as PSA.", "columns"),
    Field("base", "Base model", "Test what the others add to these columns.", "columns"),
    Field("method", "Method", "", "methods", "auto (recommended)"),
    Field(
        "formula", "Formula", "For a regression. Such as: log2(psa) + rcs(age, 4) + grade * stage"
    ),
    Field("rivals", "Compare with", "Tested on the same patients.", "rivals"),
    Field("effort", "Effort", "Time against accuracy.", blank=TrainOptions.effort),
    Field("max_features", "Panel size", "Use at most this many columns."),
    Field("set", "Fixed parameters", "Such as: spread=0.75"),
    Field("seed", "Random seed", "The same seed gives the same result. Default: 0"),
    Field("sensitivity", "Sensitivity", "Set the cut-off to reach this. Such as: 95%"),
    Field("cutoff", "Cut-off", "Or call this risk and above positive. Such as: 10%"),
    Field("miss_rate", "Miss rate", "Refer unclear cases, to miss no more than this. Default: 5%"),
    Field("prevalence", "Prevalence", "In your clinic, if not that of this sample. Such as: 2%"),
)
FIELDS = {field.name: field for field in _FIELDS}
TAKEN_BY = {
    "preview": (FIELDS.keys() & AuditOptions.declared())
    - {"predictors", "drop", "keep", "encoder"},
    "audit": FIELDS.keys() & AuditOptions.declared(),
    "train": FIELDS.keys() & TrainOptions.declared(),
    # A frozen model cannot do without its encoder, which is all that the page could say of it.
    "evaluate": (FIELDS.keys() & EvaluateOptions.declared()) - {"encoder"},
    "score": (FIELDS.keys() & PredictOptions.declared()) - {"encoder"},
}


def as_label(option: Option) -> str:
    """The page's spelling of an option in a message."""
    if option.name not in FIELDS:
        return in_plain_words(option)
    return f"“{FIELDS[option.name].label}{f': {option.value}' if option.value else ''}”"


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
                keywords[name] = FIELDS[name].parse(value)
    if "encoder" in keywords:
        # Any other value would be a local folder, or a download, of the request's choosing.
        keywords["encoder"] = "none"
    if keywords.get("patient") == "none":
        keywords.pop("patient_pattern", None)
    if "rivals" in keywords:
        keywords["method"] = [keywords.get("method", "auto"), *keywords.pop("rivals")]
    return {name: value for name, value in keywords.items() if name in TAKEN_BY[kind]}
