"""The classes of an outcome column. Of two, the positive one comes second."""

from dataclasses import replace

import numpy as np

from tumorlab.errors import InputError, Option, Text, counted, listing
from tumorlab.io.columns import missing_codes
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Labels, read_labels
from tumorlab.io.outcome import CLASS_REMEDY, understand_positive
from tumorlab.io.table import Table
from tumorlab.options import DataOptions


def read_classes(table: Table, options: DataOptions) -> Labels:
    labels = read_labels(table, options, missing_codes(table, options)).as_chosen(options)
    if len(labels.values) < 2:
        raise InputError(_too_few_classes(labels, options), "outcome", [labels.name], labels.names)
    if options.positive is not None:
        return against_the_rest(labels, labels.require(options.positive, "positive"))
    return (
        labels if len(labels.values) > 2 else against_the_rest(labels, understand_positive(labels))
    )


def against_the_rest(labels: Labels, positive: int) -> Labels:
    values, findings = labels.values, labels.findings
    other = values[1 - positive] if len(values) == 2 else f"not {labels.names[positive]}"
    if len(values) > 2:
        counts = {k: n for k, n in enumerate(labels.counts()) if k != positive}
        pooled = [f"{labels.names[k]!r} ({n:,})" for k, n in counts.items() if n >= MIN_SHOWN]
        if rare := [n for n in counts.values() if n < MIN_SHOWN]:
            pooled.append(f"{counted(len(rare), 'rare label')} ({sum(rare):,})")
        message = (
            t"The rows of {listing(pooled, 12, quote=False)} all count as {other!r}. To leave any "
            t"out, choose classes with {Option('classes')}."
        )
        findings += (Finding("pooled_classes", (labels.name,), "reported", message),)
    binary = np.where(labels.y < 0, -1, labels.y == positive)
    return replace(labels, values=[other, values[positive]], y=binary, findings=findings)


def _too_few_classes(labels: Labels, options: DataOptions) -> Text:
    table = labels.table
    if options.classes:
        return t"{Option('classes')} needs two classes or more."
    held = f"only one class, {listing(labels.values)}" if labels.values else "no values"
    if table.imaging:
        return t"The folders in {table.source} give {held}. {CLASS_REMEDY}"
    return (
        t"Column {labels.name!r} of {table.source} holds {held}. A classifier needs patients of "
        t"two classes or more: check {Option('target', choices=tuple(table.cells))}."
    )
