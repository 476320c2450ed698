"""The outcome column: its classes, and which of them is the positive one."""

import re
from dataclasses import dataclass

import numpy as np

from tumorlab.errors import InputError, Option, counted, format_value, listing
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Codes, Label, Labels, read_labels
from tumorlab.io.table import Table
from tumorlab.io.text import key_of
from tumorlab.options import DataOptions
from tumorlab.runtime.arrays import Ints

# Each positive label, with the negative labels that make it unmistakable.
SHORT_PAIRS = {
    "m": ("b",),
    "1": ("0", "-1"),
    "+1": ("0", "-1"),
    "y": ("n",),
    "t": ("f",),
    "+": ("-",),
}
POSITIVE_WORD = re.compile(
    r"\b(malign\w*|cancer\w*|\w*carcinoma|melanoma|tumou?r|yes|true|pos|positive|cases?|"
    r"diseased?|abnormal|present|recurr\w+|relapsed?|dead|died|deceased)\b"
)
NEGATIVE_WORD = re.compile(
    r"\b(no|not|non\w*|free|without|benign\w*|normal|healthy|controls?|neg|negative|false|"
    r"absent|alive|adjacent)\b"
)
CLASS_REMEDY = (
    t"Put each class in a sub-folder of its own, or give a table that lists them, with "
    t"{Option('image')} and {Option('target')}."
)
CANCER_WORD = re.compile(r"malign\w*|cancer")


@dataclass(frozen=True)
class Outcome:
    """`y` holds each row's class, or -1 where the row is not analysed.

    With two classes the positive one is class 1.
    """

    name: str
    classes: tuple[Label, ...]
    y: Ints
    findings: tuple[Finding, ...]


def read_outcome(table: Table, options: DataOptions, codes: Codes) -> Outcome:
    labels = read_labels(table, options, codes).as_chosen(options)
    if len(labels.values) < 2:
        raise _too_few_classes(labels, options)
    if options.positive is not None:
        return against_the_rest(labels, labels.require(options.positive, "positive"))
    if len(labels.values) > 2:
        return Outcome(labels.name, tuple(labels.values), labels.y, labels.findings)
    return against_the_rest(labels, understand_positive(labels))


def against_the_rest(labels: Labels, positive: int) -> Outcome:
    values, findings = labels.values, labels.findings
    other = values[1 - positive] if len(values) == 2 else f"not {format_value(values[positive])}"
    if len(values) > 2:
        counts = {k: n for k, n in enumerate(labels.counts()) if k != positive}
        pooled = [
            f"{format_value(values[k])!r} ({n:,})" for k, n in counts.items() if n >= MIN_SHOWN
        ]
        if rare := [n for n in counts.values() if n < MIN_SHOWN]:
            pooled.append(f"{counted(len(rare), 'rare label')} ({sum(rare):,})")
        message = (
            t"The rows of {listing(pooled, 12, quote=False)} all count as {other!r}. To leave any "
            t"out, choose classes with {Option('classes')}."
        )
        findings += (Finding("pooled_classes", (labels.name,), "reported", message),)
    binary = np.where(labels.y < 0, -1, labels.y == positive)
    return Outcome(labels.name, (other, values[positive]), binary, findings)


def understand_positive(labels: Labels) -> int:
    """Of two labels, the one that plainly is the condition to find."""
    keys = [key_of(label).replace("_", " ") for label in labels.values]
    for k, (this, other) in enumerate([keys, keys[::-1]]):
        if other in SHORT_PAIRS.get(this, ()):
            return k
        is_positive = POSITIVE_WORD.search(this) and not NEGATIVE_WORD.search(this)
        is_plainly_cancer = CANCER_WORD.fullmatch(this) and not POSITIVE_WORD.search(other)
        if is_positive and (NEGATIVE_WORD.search(other) or is_plainly_cancer):
            return k
    raise InputError(
        t"Column {labels.name!r} of {labels.table.source} holds {labels.shown(0)} and "
        t"{labels.shown(1)}, and it is unclear which is the condition to find. Name it with "
        t"{Option('positive')}."
    )


def _too_few_classes(labels: Labels, options: DataOptions) -> InputError:
    table = labels.table
    if options.classes:
        return InputError(
            t"{Option('classes')} needs two classes or more, such as "
            t"{Option('classes', 'benign,malignant')}."
        )
    held = f"only one class, {listing(labels.values)}" if labels.values else "no values"
    if table.imaging:
        return InputError(f"The folders in {table.source} give {held}. {CLASS_REMEDY}")
    return InputError(
        t"Column {labels.name!r} of {table.source} holds {held}. A classifier needs patients of "
        t"two classes or more: check {Option('target')}."
    )
