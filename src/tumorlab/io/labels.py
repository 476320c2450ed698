"""The labels in an outcome column, each class under one spelling."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from tumorlab.errors import InputError, Option, Text, counted, format_value, listing
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Finding
from tumorlab.io.limits import MAX_CLASSES
from tumorlab.io.spellings import are_opposites, may_be_one, may_belong_to, standard_spellings
from tumorlab.io.table import Table
from tumorlab.io.text import MISSING, UNKNOWN, Distinct, is_one_of, key_of
from tumorlab.options import DataOptions
from tumorlab.runtime.arrays import Ints

type Label = str | int | float | bool
type Codes = dict[str | None, tuple[str, ...]]

WHOLE_NUMBER = re.compile(r"[-+]?\d+")
# Classes are numbered from 0 or 1, and a code for "unknown" stands well clear of them.
TOP_CLASS_CODE = 10


@dataclass(frozen=True)
class Labels:
    """`y` holds each row's place among the `values`, or -1 where the row is not analysed.

    `standard` maps the key of each spelling to that of its value.
    """

    table: Table
    name: str
    values: list[Label]
    y: Ints
    standard: dict[str, str]
    findings: tuple[Finding, ...]

    @property
    def where(self) -> str:
        return f"column {self.name!r} of {self.table.source}"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(format_value, self.values))

    def counts(self) -> Ints:
        return np.bincount(self.y + 1, minlength=len(self.values) + 1)[1:]

    def shown(self, k: int) -> str:
        return f"{self.names[k]!r} ({counted(self.counts()[k], 'row')})"

    def find(self, asked: object) -> int | None:
        keys = [key_of(label) for label in self.values]
        labelled = self.table.value_labels.get(self.name, {}).get(key_of(asked), asked)
        meant = (self.standard.get(key_of(each)) for each in (asked, labelled))
        return next((keys.index(key) for key in meant if key in keys), None)

    def require(self, asked: object, option: str) -> int:
        if (found := self.find(asked)) is None:
            named = Option(option, choices=self.names)
            raise InputError(
                t"{named} names {format_value(asked)!r}, but {self.where} holds "
                t"{listing(named.choices, 12)}.",
                "unknown_value",
                [self.name],
                [asked],
            )
        return found

    def only(self, kept: Sequence[int], why: Text) -> Labels:
        y, findings = _recode(self.y, kept, len(self.values)), self.findings
        if n_other := np.count_nonzero(y < 0) - np.count_nonzero(self.y < 0):
            message = t"{counted(n_other, 'row')} of other classes were left out, as {why}."
            findings += (Finding("other_classes", (self.name,), "excluded", message),)
        return replace(self, values=[self.values[k] for k in kept], y=y, findings=findings)

    def as_chosen(self, options: DataOptions) -> Labels:
        """Those that `classes` names. Without it, a label that may be no class stops the run."""
        if options.classes:
            chosen = sorted({self.require(label, "classes") for label in options.classes})
            return self.only(chosen, t"{Option('classes')} asks")
        is_several = len(self.values) > 2
        is_pooling = is_several and options.positive is not None
        positive = self.find(options.positive) if is_pooling else None
        if doubt := (is_several and self._stray_code()) or self._twins(positive):
            raise doubt
        return self

    def _twins(self, positive: int | None) -> InputError | None:
        text, is_rare = self.names, self.counts() < MIN_SHOWN
        for a, b in combinations(range(len(text)), 2):
            other = a + b - positive if positive in (a, b) else None
            if may_be_one(text[a], text[b]) or (
                other is not None
                and may_belong_to(text[other], text[a + b - other], is_rare=is_rare[other])
            ):
                rarer = min(a, b, key=self.counts().__getitem__)
                return self._doubt(
                    f"{self.shown(a)} and {self.shown(b)} may be one class, spelt in two ways. "
                    f"Correct the labels ({self._rows([rarer])}).",
                    [a, b],
                )
        return None

    def _stray_code(self) -> InputError | None:
        if not (strays := _strays(list(map(key_of, self.values)), self.counts())):
            return None
        code = Option("missing", f"{self.name}={self.names[strays[0]]}")
        return self._doubt(
            t"{listing(map(self.shown, strays), quote=False)} may be no class, but a code for "
            t"another or for an unknown outcome. Correct the labels ({self._rows(strays)}), or "
            t"leave them out with {code}.",
            strays,
        )

    def _doubt(self, cause: Text, classes: list[int]) -> InputError:
        message = (
            t"In {self.where}, {cause} If they are right, name every class to analyse with "
            t"{Option('classes', choices=self.names)}; the rows of any other are left out."
        )
        return InputError(message, "outcome", [self.name], [self.names[k] for k in classes])

    def _rows(self, classes: list[int]) -> str:
        return self.table.name_rows(np.flatnonzero(np.isin(self.y, classes)))


def read_labels(table: Table, options: DataOptions, codes: Codes) -> Labels:
    name = table.require(options.target, "target")
    distinct = _known_cells(table, name, codes)
    text, keys = distinct.text.to_pylist(), distinct.keys.to_pylist()
    meant = standard_spellings(text)
    # Two spellings that `classes` names are two classes.
    asked = [keys.index(key) for key in dict.fromkeys(map(key_of, options.classes)) if key in keys]
    if len({meant[k] for k in asked}) == 1 < len(asked):
        meant = list(range(len(text)))
    kept = sorted(set(meant))
    values = _with_own_type(table, name, [text[k] for k in kept], [keys[k] for k in kept])
    order = sorted(range(len(values)), key=lambda k: _sort_key(values[k]))
    y = _recode(distinct.per_row(np.searchsorted(kept, meant), -1), order, len(kept))
    findings = _missing_findings(table, name, np.flatnonzero(y < 0))
    for k in kept:
        variants = [other for other, right in enumerate(meant) if right == k != other]
        if len(rows := np.flatnonzero(np.isin(distinct.codes, variants))):
            message = (
                f"In {counted(len(rows), 'row')} ({table.name_rows(rows)}), {name!r} is "
                f"{text[k]!r} spelt in another way, and was read as that."
            )
            findings.append(Finding("misspelt_outcome", (name,), "reported", message))
    own_keys = dict(zip(kept, map(key_of, values), strict=True))
    standard = {key: own_keys[k] for key, k in zip(keys, meant, strict=True)}
    return Labels(table, name, [values[k] for k in order], y, standard, tuple(findings))


def _known_cells(table: Table, name: str, codes: Codes) -> Distinct:
    distinct = table.distinct(name)
    value_labels = table.value_labels.get(name, {})
    own = {key_of(value_labels.get(code, code)) for code in codes.get(name, ())}
    # A dash is a negative result only beside a plus.
    dashes = set() if is_one_of(distinct.keys, ["+"]).any() else {"-", "--", "–", "—"}
    missing = MISSING | UNKNOWN | dashes | own
    # A code for every column, such as 0, is not meant for one of the outcome's own classes.
    general = {key_of(value_labels.get(code, code)) for code in codes[None] if code != "0"}
    merged = distinct.merged(missing | general)
    if len(merged.text) < 2:
        merged = distinct.merged(missing)
    if len(merged.text) > MAX_CLASSES:
        target = Option("target", choices=tuple(table.cells))
        raise InputError(
            t"Column {name!r} of {table.source} has {len(merged.text):,} different values, and "
            t"the limit is {MAX_CLASSES} classes. {target} must name a diagnosis, not a "
            t"measurement or an identifier.",
            "outcome",
            [name],
        )
    return merged


def _missing_findings(table: Table, name: str, rows: Ints) -> list[Finding]:
    if not len(rows):
        return []
    message = (
        f"{name!r} is empty or unknown in {counted(len(rows), 'row')} "
        f"({table.name_rows(rows)}), which were left out. Fill it in to include them."
    )
    files: tuple[str, ...] = ()
    if table.imaging:
        message = f"Left out, as no folder gives their class: {counted(len(rows), 'image')}."
        files = tuple(table.cells[table.imaging.image].take(rows).to_pylist())
    return [Finding("missing_outcome", (name,), "excluded", message, files)]


def _strays(keys: list[str], counts: Ints) -> list[int]:
    """The labels that do not belong to the coding of the others."""
    numbers = {int(key): k for k, key in enumerate(keys) if WHOLE_NUMBER.fullmatch(key)}
    words = [k for k, key in enumerate(keys) if re.fullmatch(r"(?![iv]+[a-d]?$)[^\W\d]\D*", key)]
    common = [key for key, count in zip(keys, counts, strict=True) if count >= MIN_SHOWN]
    # Beside a plain yes and no, a handful of anything else is a slip.
    if len(common) == 2 and are_opposites(*common) and max(map(len, common)) <= len("false"):
        return np.flatnonzero(counts < MIN_SHOWN).tolist()
    if numbers and words and (len(words) > 1 or len(numbers) == 2):
        return min(list(numbers.values()), words, key=lambda kind: counts[kind].sum())
    codes = sorted(code for code in numbers if code >= 0)
    if len(codes) < 2:
        return []
    below = [k for code, k in numbers.items() if code < 0]
    # -1, 0 and 1 may be three classes, if the first is as common as a class is.
    if below and (min(numbers) < -1 or 5 * counts[below].sum() < counts.sum()):
        return below if len(below) < len(codes) or 0 not in numbers else []
    steps = [b - a for a, b in pairwise(codes)]
    for n in range(1, len(steps)):
        if steps[n] > 2 * max(steps[:n]) and codes[n] <= TOP_CLASS_CODE:
            return [numbers[code] for code in codes[n + 1 :]]
    return []


def _sort_key(label: Any) -> Any:
    return label.casefold() if isinstance(label, str) else label


def _with_own_type(table: Table, name: str, text: list[str], keys: list[str]) -> list[Any]:
    """Labels keep the type that they have in a frame, or that pandas would give a file's."""
    stored = table.cells[name].type
    if table.is_typed and pa.types.is_string(stored):
        return text
    if table.is_typed and pa.types.is_floating(stored):
        return list(map(float, text))
    if set(keys) <= {"true", "false"}:
        return [key == "true" for key in keys]
    return list(map(int, keys)) if all(map(WHOLE_NUMBER.fullmatch, keys)) else text


def _recode(y: Ints, kept: Sequence[int], n_old: int) -> Ints:
    new = np.full(n_old + 1, -1)
    new[list(kept)] = np.arange(len(kept))
    return new[y]
