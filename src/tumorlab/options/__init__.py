"""Every option, declared once. The functions, the command line and the page follow from here."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, override

from tumorlab.errors import InputError, Option, format_value
from tumorlab.options.allowed import Between, OneOf
from tumorlab.options.declaration import (
    COLUMNS,
    DECISIONS,
    FILE,
    IMAGES,
    METHOD,
    OUTCOME,
    RUN,
    SCORES,
    SERVER,
    VALIDATION,
    Options,
    as_list,
    option,
)

FLAG, SHARE = OneOf((True, False)), Between(1e-6, 1 - 1e-6)
MAX_JOBS = 1024
OTHER_CUTOFF = "Call this risk or more positive, or high. Default: the model's own."

# Called, from any thread, with the name of a stage, the steps done and the steps in all.
type Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The progress of a job that nobody watches."""


def _column(group: str, text: str) -> Any:
    return option(None, group, text, "COL", convert=str)


def _columns(group: str, text: str, metavar: str = "COL") -> Any:
    return option((), group, text, metavar, "repeated", convert=str)


def _names(group: str, text: str, metavar: str) -> Any:
    return option((), group, text, metavar, "commas", convert=str)


def _share(text: str, example: str, allowed: Between = SHARE) -> Any:
    return option(None, DECISIONS, text, example, allowed=allowed)


@dataclass(kw_only=True)
class RunOptions(Options):
    out: str | PathLike[str] | None = option(
        None, RUN, "Where to write the output. Without it, nothing is written.", convert=Path
    )
    overwrite: bool = option(False, RUN, "Replace earlier output.", allowed=FLAG)
    seed: int = option(
        0, RUN, "The seed of every random choice.", "N", allowed=Between(0, 2**31, whole=True)
    )
    jobs: int | None = option(
        None, RUN, "How many cores to use. Default: all.", "N", allowed=Between(1, MAX_JOBS, True)
    )
    scheduler: str | None = option(None, RUN, "Work on this Dask scheduler's machines.", "ADDRESS")
    progress: Callable[[str, int, int], None] = option(
        silent, None, "Called with the name of a stage, its steps done and its steps in all."
    )

    @override
    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.progress):
            raise InputError(t"{Option('progress')} takes a function, not {self.progress!r}.")

    @property
    def out_path(self) -> Path | None:
        return None if self.out is None else Path(self.out)


@dataclass(kw_only=True)
class FileOptions(Options):
    with_: Any = option(
        (),
        FILE,
        "Another table or a matrix, to join by the identifier that they share.",
        "FILE",
        "repeated",
    )
    on: Sequence[str] = _columns(FILE, "That identifier, where it is in doubt: COL, or COL=OTHER.")
    sheet: str | int | None = option(None, FILE, "A workbook's sheet, by name or number.", "NAME")
    encoding: str | None = option(
        None, FILE, "The text's encoding, if not UTF-8, UTF-16 or Windows-1252.", "NAME"
    )
    columns: Sequence[str] = _names(FILE, "Names for a file with no header.", "A,B,...")
    decimal: str | None = option(
        None, FILE, "The decimal mark, where 1,234 is ambiguous.", "MARK", allowed=OneOf((".", ","))
    )
    image: str | None = _column(IMAGES, "The column that names each row's image file.")
    mask: str | None = _column(IMAGES, "The column that names each row's mask file.")
    region: Sequence[str] = _names(
        IMAGES, "The columns that place the lesion, in pixels from the top left.", "X,Y,RADIUS"
    )
    encoder: str | None = option(
        None, IMAGES, "A pretrained encoder's name or folder, or 'none'.", "NAME", convert=str
    )
    within: Path | None = option(
        None,
        None,
        "Where a frame's relative image paths start. No image is read from outside this folder.",
        convert=Path,
    )

    @override
    def __post_init__(self) -> None:
        super().__post_init__()
        region = Option("region")
        if len(self.region) not in (0, 3):
            raise InputError(t"{region} takes three names: those of x, y and the radius.")
        if self.mask and self.region:
            raise InputError(t"{Option('mask')} and {region} both outline the lesion. Give one.")

    def refuse_images(self) -> None:
        if self.image or self.mask or self.region or self.encoder:
            raise InputError("This model takes no images, only a table's columns.")


@dataclass(kw_only=True)
class DataOptions(FileOptions):
    target: str | None = _column(OUTCOME, "The column that holds the diagnosis or the status.")
    positive: str | float | None = option(
        None, OUTCOME, "The class to find, set against the rest; or the event.", "LABEL"
    )
    classes: Sequence[str | float] = option(
        (), OUTCOME, "Analyse only these classes.", "A,B", "commas"
    )
    time: Sequence[str] = option(
        (),
        OUTCOME,
        "The column of follow-up time, or dates as START,END or START,END,LAST_SEEN; or 'none' "
        "for classes.",
        "COL",
        "commas",
        convert=str,
    )
    censored: Sequence[str | float] = option(
        (), OUTCOME, "A status that means still event-free.", "LABEL", "repeated"
    )
    patient: str | None = _column(
        COLUMNS, "The column that names the patient, or 'none'. Default: found in the data."
    )
    predictors: Sequence[str] = _columns(COLUMNS, "Use only these: names or patterns, as A,B,Dx*.")
    drop: Sequence[str] = _columns(COLUMNS, "Leave this column, list or pattern out.")
    keep: Sequence[str] = _columns(COLUMNS, "Use a column that the audit would leave out.")
    categorical: Sequence[str] = _columns(
        COLUMNS, "Read this column, list or pattern as categories."
    )
    numeric: Sequence[str] = _columns(
        COLUMNS, "Read this column, list or pattern as plain numbers."
    )
    missing: Sequence[str] = _columns(
        COLUMNS, "A value that means missing: CODE, or COL=CODE for one column.", "COL=CODE"
    )
    patient_pattern: str | None = option(
        None, IMAGES, "The part of a file's path that names the patient.", "REGEX"
    )
    site: str | None = _column(
        VALIDATION, "Give results by site, and leave each out in training; or 'none'."
    )


@dataclass(kw_only=True)
class AuditOptions(RunOptions, DataOptions):
    without = ("site", "seed", "jobs", "scheduler")


@dataclass(kw_only=True)
class HorizonOptions(Options):
    horizon: Sequence[str | float] = option(
        (),
        OUTCOME,
        "Give the risk by this time, in the follow-up's unit or with one, such as 5y.",
        "T",
        "repeated",
        convert=format_value,
    )


@dataclass(kw_only=True)
class ScoringOptions(HorizonOptions, FileOptions):
    cutoff: float | None = _share(OTHER_CUTOFF, "0.1")
    explain: bool = option(
        False, SCORES, "Add the columns that moved each risk most.", allowed=FLAG
    )


@dataclass(kw_only=True)
class PredictOptions(RunOptions, ScoringOptions):
    without = ("seed",)


@dataclass(kw_only=True)
class FeatureOptions(RunOptions, DataOptions):
    without = (
        *("target", "positive", "classes", "time", "censored", "patient", "site", "seed"),
        *("predictors", "drop", "keep", "categorical", "numeric", "missing", "with_", "on"),
    )


@dataclass(kw_only=True)
class ClusterOptions(RunOptions, DataOptions):
    without = (
        *("positive", "classes", "time", "censored"),
        *("patient", "patient_pattern", "site", "encoder"),
    )

    target: str | None = _column(OUTCOME, "A known outcome, to copy and not to use.")
    clusters: int = option(
        2, METHOD, "How many clusters to find.", "K", allowed=Between(2, 1000, whole=True)
    )


@dataclass(kw_only=True)
class StudyOptions(RunOptions, HorizonOptions, DataOptions):
    prevalence: float | None = _share("The clinic's prevalence, if not the sample's.", "0.02")
    subgroup: Sequence[str] = _columns(
        VALIDATION,
        "Give results by this column, at any cut points: age=50,65. Default: sex, age, ethnicity.",
        "COL[=CUTS]",
    )
    compare: Sequence[str] = _columns(VALIDATION, "An existing score to compare with, such as PSA.")
    # How the command that repeats the study names its arguments, in place of their paths.
    shown_as: Sequence[str] = ()


@dataclass(kw_only=True)
class EvaluateOptions(StudyOptions):
    # A frozen model's columns and their types are settled.
    without = ("predictors", "drop", "keep", "categorical", "numeric")

    cutoff: float | None = _share(OTHER_CUTOFF, "0.1")
    update: str | None = option(
        None,
        METHOD,
        "Also save the model recalibrated to this cohort: intercept, or slope for both.",
        "WHAT",
        allowed=OneOf(("intercept", "slope")),
    )


@dataclass(kw_only=True)
class AssessOptions(StudyOptions):
    without = (
        *("predictors", "drop", "keep", "categorical", "scheduler"),
        *("image", "mask", "region", "encoder", "within", "patient_pattern"),
    )

    score: str | None = _column(SCORES, "The column that holds the risk or the marker.")
    scale: str | None = option(
        None,
        SCORES,
        "What the score is: risk (0 to 1), percent or marker. Default: found in the data.",
        "KIND",
        allowed=OneOf(("risk", "percent", "marker")),
    )
    direction: str | None = option(
        None,
        SCORES,
        "Which values mean the outcome: higher, or lower as for a chance of survival.",
        "WAY",
        allowed=OneOf(("higher", "lower")),
    )
    cutoff: str | float | None = option(
        None,
        DECISIONS,
        "Call this risk, or this value of a marker, positive or high.",
        "VALUE",
        convert=format_value,
    )


@dataclass(kw_only=True)
class DefineOptions(RunOptions):
    without = ("seed", "jobs", "scheduler", "progress")


@dataclass(kw_only=True)
class TrainOptions(StudyOptions):
    method: Any = option(
        (),
        METHOD,
        "A method's name, or in Python a scikit-learn classifier. Of several, the first is saved, "
        "and the others are compared with it on the same folds. Default: auto.",
        "NAME",
        "repeated",
    )
    formula: Any = option(
        None,
        METHOD,
        'The terms of a regression, such as "log2(psa) + rcs(age, 4) + grade * stage".',
        "TERMS",
    )
    set: Any = option(
        (),
        METHOD,
        "Fix a parameter, so that it is not searched: KEY=VALUE.",
        "KEY=VALUE",
        "repeated",
    )
    max_features: int | None = option(
        None,
        METHOD,
        "Find a panel of so many columns at most.",
        "N",
        allowed=Between(1, whole=True),
    )
    effort: str = option(
        "normal",
        METHOD,
        "Time against accuracy: quick, normal or thorough.",
        "LEVEL",
        allowed=OneOf(("quick", "normal", "thorough")),
    )
    sensitivity: float | None = _share("Choose the cut-off that gives this sensitivity.", "0.95")
    cutoff: float | None = _share(
        "Call this risk or more positive. Default: the prevalence.", "0.1"
    )
    miss_rate: float | None = _share(
        "Refer cases so that fewer than this are missed. Default: 0.05.", "0.05", Between(1e-6, 0.5)
    )
    base: Sequence[str] = _columns(
        VALIDATION, "Test what the other predictors add to a model of these alone.", "A,B"
    )
    holdout: Any = _columns(
        VALIDATION, "Rows to test on, and never fit on: COL=VALUE.", "COL=VALUE"
    )
    no_validation: bool = option(False, VALIDATION, "Only fit the model.", allowed=FLAG)

    @override
    def __post_init__(self) -> None:
        if isinstance(self.method, str):
            self.method = as_list(self.method, split=True)
        super().__post_init__()
        self.set = dict(self.set if isinstance(self.set, Mapping) else map(_fixed, self.set))
        needing = next((n for n in ("subgroup", "compare", "base") if getattr(self, n)), None)
        if self.no_validation and (needing or len(self.method) > 1):
            subject = Option(needing) if needing else "Comparing methods"
            raise InputError(t"{subject} needs validation: drop {Option('no_validation')}.")
        if self.sensitivity is not None and self.cutoff is not None:
            raise InputError(
                t"{Option('sensitivity')} and {Option('cutoff')} both set the cut-off. Give one."
            )


@dataclass(kw_only=True)
class DemoOptions(TrainOptions):
    without = (
        *FileOptions.declared(),
        "target",
        "patient",
        "patient_pattern",
        "time",
        "censored",
        "horizon",
    )


@dataclass(kw_only=True)
class ReproduceOptions(TrainOptions):
    without = (
        *("method", "set", "max_features", "sensitivity", "cutoff", "miss_rate", "prevalence"),
        *("formula", "base"),
        *("site", "subgroup", "compare", "holdout", "no_validation", "time", "censored", "horizon"),
    )

    data: Any = option(None, FILE, "Your own table or images, in place of the paper's.", "PATH")


@dataclass(kw_only=True)
class ServeOptions(Options):
    port: int = option(
        0, SERVER, "The port, or 0 for any free one.", "N", allowed=Between(0, 65535, whole=True)
    )
    folder: Path | None = option(
        None, SERVER, "Where uploads and runs are kept. Default: TUMORLAB_HOME, if set.", "DIR"
    )
    encoder: str | None = option(None, SERVER, "A pretrained encoder's name or folder.", "NAME")
    browser: bool = option(True, SERVER, "Open the page in your browser.", allowed=FLAG)


def _fixed(entry: str) -> tuple[str, Any]:
    name, equals, text = map(str.strip, str(entry).partition("="))
    if not equals:
        raise InputError(
            t"{Option('set')} takes KEY=VALUE, such as spread=0.75, not {entry!r}.", values=[entry]
        )
    for read in (int, float, lambda word: json.loads(word.lower())):
        with suppress(ValueError):
            return name, read(text)
    return name, text
