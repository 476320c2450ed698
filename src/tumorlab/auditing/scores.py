"""Whether an existing score is a risk, a percentage or a marker, and which way it runs."""

import re
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from tumorlab.errors import InputError, Option, Text, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.names import words_of
from tumorlab.io.numbers import NUMERALS
from tumorlab.io.schema import ColumnType
from tumorlab.io.table import Table
from tumorlab.io.text import key_of
from tumorlab.options import AssessOptions
from tumorlab.results import Origin
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.intervals import Estimate

type Scale = Literal["risk", "percent", "marker"]

RISK = re.compile(r"\b(risk|risiko|prob\w*|pred\w*|p|phat|chance|likelihood|incidence)\b")
SURVIVAL = re.compile(r"\b(surv\w*|alive|os|dfs|pfs|rfs|efs|css|dss)\b|\w free\b")
MEASUREMENT = re.compile(
    r"\b(ratio|density|psad|fraction|level|conc\w*|expression|methylation|volume|size|ml|dl"
    r"|ki|cores?|cells|f?psa)\b"
)
POINTS = re.compile(r"\b(score|points?|index|group|class|category|grade|stage|factors?)\b")
PERCENT = re.compile(r"\b(pct|perc|percent\w*)\b")
TOP = {"risk": 1, "percent": 100}
# Whole numbers up to here are the steps of a scale, as in risk 1 to 5.
TOP_OF_A_SCALE = 10
# An unnamed score from 0 to 1 passes for a risk where it is within this factor of what happened.
MAX_LEVEL_ERROR = 2
SCALE, LOWER, HIGHER = (
    Option("scale", choices=("risk", "percent", "marker")),
    *(Option("direction", way) for way in ("lower", "higher")),
)


@dataclass(frozen=True)
class Score:
    """`values` are those of every row of the table. A category's is its rank among `levels`.

    It `is_doubtful` where nothing but its range suggests a risk.
    """

    origin: Origin
    values: Floats
    levels: tuple[str, ...]
    findings: tuple[Finding, ...]
    is_doubtful: bool

    @property
    def risks(self) -> Floats:
        shares = self.values / TOP[self.origin.kind]
        return (1 - shares if self.origin.is_reversed else shares).round(15)

    def cutoff(self, text: str) -> float:
        """As a risk, or as one of a marker's `values`."""
        keys, kind, key = [key_of(level) for level in self.levels], self.origin.kind, key_of(text)
        try:
            value = keys.index(key) if keys else NUMERALS.get(key) or float(key.removesuffix("%"))
        except ValueError:
            value = np.nan
        if kind != "marker" and (key.endswith("%") or (kind == "percent" and value >= 1)):
            value = round(value / 100, 15)
        if not (np.isfinite(value) if kind == "marker" else 0 < value < 1):
            wanted = "a number" if kind == "marker" else "a risk, such as 0.1 or 10%"
            raise InputError(
                t"For {self.origin.name!r}, {Option('cutoff', choices=self.levels)} takes "
                t"{f'one of {listing(self.levels, 20)}' if keys else wanted}, not {text!r}.",
                values=[text],
            )
        return value

    def check_result(
        self, auroc: Estimate, level: Estimate | None, options: AssessOptions, source: str
    ) -> None:
        """Stop where the result shows that it was misread. `level` is observed over expected."""
        name = self.origin.name
        if options.direction is None and auroc.high < 0.5:
            raise InputError(
                t"In {source}, it is the low values of {name!r} that go with the outcome (AUROC "
                t"{auroc.value:.2f}). If low means ill, or it is a chance of staying well, give "
                t"{LOWER}. Otherwise check {Option('positive')}, or give {HIGHER}.",
                "ambiguous",
                [name],
            )
        if self.is_doubtful and not (level and is_near(level.value)):
            raise _question(name, source, "lies between 0 and 1, but far from the observed risk")


def read_score(
    table: Table, kind: ColumnType, values: Floats, levels: tuple[str, ...], options: AssessOptions
) -> Score:
    name, known = kind.name, values[~np.isnan(values)]
    words = _words(name, kind.unit)
    if kind.kind == "date" or len(np.unique(known)) < 2:
        held = "holds dates" if kind.kind == "date" else "does not vary, or is empty"
        raise InputError(
            f"In {table.source}, {name!r} {held}, so it is no score.", "bad_values", [name]
        )
    scale, is_doubtful = cast(Scale, options.scale or "marker"), False
    if not (options.scale or levels):
        scale, is_doubtful = scale_of(name, kind.unit, known, table.source)
    findings = []
    if scale != "marker":
        _check_range(table, name, values, levels, scale)
        if options.direction is None and SURVIVAL.search(words) and "risk" not in words.split():
            raise InputError(
                t"{name!r} may be the chance of staying well, and not the risk. Give {LOWER} if it "
                t"is, and {HIGHER} if it is the risk.",
                "ambiguous",
                [name],
            )
        if n_certain := np.count_nonzero((known == 0) | (known == TOP[scale])):
            message = (
                f"{name!r} gives a risk of exactly 0 or 1 in {counted(n_certain, 'row')}. They "
                "count as given, but a logarithm takes them as all but certain, so one that is "
                "wrong can decide the calibration slope and any log loss. Use unrounded risks."
            )
            findings.append(Finding("certain_risks", (name,), "reported", message))
    if options.scale is None and not levels and known.min() >= 0 and known.max() <= 100:
        findings.append(_as_read(name, scale, "risk" if known.max() <= 1 else "percent"))
    origin = Origin(scale, name, is_reversed=options.direction == "lower")
    return Score(origin, values, levels, tuple(findings), is_doubtful)


def scale_of(name: str, unit: str, known: Floats, source: str) -> tuple[Scale, bool]:
    """The reading, and whether it is a risk by nothing but its range."""
    words = _words(name, unit)
    scale = _scale(words, known, name, source)
    return scale, scale != "marker" and not (RISK.search(words) or SURVIVAL.search(words))


def is_near(ratio: float) -> bool:
    return 1 / MAX_LEVEL_ERROR < ratio < MAX_LEVEL_ERROR


def _words(name: str, unit: str) -> str:
    return " ".join(words_of(f"{name} {unit}".replace("%", " percent ")))


def _scale(words: str, known: Floats, name: str, source: str) -> Scale:
    """The range allows a reading, and the name chooses among those that it allows."""
    is_percent = PERCENT.search(words)
    is_named = RISK.search(words) or (SURVIVAL.search(words) and is_percent)
    is_steps = not (known % 1).any() and known.max() <= TOP_OF_A_SCALE and not is_percent
    is_share = (known >= 0) & (known <= 1)
    is_measured = MEASUREMENT.search(words) and not RISK.search(words)
    if is_steps or is_measured or (is_percent and not is_named):
        return "marker"
    if is_share.all():
        if is_percent:
            raise _question(name, source, "is named as a percentage, but lies between 0 and 1")
        return "risk"
    if not is_named or known.min() < 0 or known.max() > 100:
        return "marker"
    if not is_percent and is_share.mean() > 0.5:
        raise _question(name, source, "lies between 0 and 1 in most rows, but not in all")
    return "marker" if POINTS.search(words) and not is_percent else "percent"


def _check_range(
    table: Table, name: str, values: Floats, levels: tuple[str, ...], scale: str
) -> None:
    rows = np.flatnonzero((values < 0) | (values > TOP[scale]))
    if levels or len(rows):
        held = "holds categories" if levels else f"is not in {table.name_rows(rows)}"
        raise InputError(
            t"With {Option('scale', scale)}, a score is from 0 to {TOP[scale]}, and in "
            t"{table.source}, {name!r} {held}. Correct the cells, name a code for a gap with "
            t"{Option('missing')}, or give another {SCALE}.",
            "bad_values",
            [name],
        )


def _question(name: str, source: str, doubt: str) -> InputError:
    return InputError(
        t"In {source}, {name!r} {doubt}. Say what it is with {SCALE}: risk (from 0 to 1), percent "
        t"(a risk from 0 to 100) or marker (anything else).",
        "ambiguous",
        [name],
    )


def _as_read(name: str, scale: Scale, possible: str) -> Finding:
    message: Text = (
        t"{name!r} is read as a risk from 0 to {TOP.get(scale)}. If it is a measurement or a "
        t"points score, give {Option('scale', 'marker')}."
    )
    if scale == "marker":
        message = (
            t"{name!r} is read as a marker. If it is a risk from 0 to {TOP[possible]}, give "
            t"{Option('scale', possible)} to have its calibration judged too."
        )
    return Finding("score_scale", (name,), "reported", message)
