"""Another cohort's labels as a frozen model's classes. No label is matched by a guess."""

from dataclasses import replace

import numpy as np

from tumorlab.errors import InputError, Option, Text, format_value, listing
from tumorlab.io.columns import missing_codes
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Label, Labels, read_labels
from tumorlab.io.spellings import may_be_one
from tumorlab.io.table import Table
from tumorlab.io.text import key_of
from tumorlab.options import DataOptions
from tumorlab.outcomes.base import Outcome
from tumorlab.outcomes.classes.reading import against_the_rest
from tumorlab.statistics.intervals import Estimate

# A model that is surely this far below chance is right, about the other class.
INVERTED_AUROC = 0.4


def read_as(model: Outcome, table: Table, options: DataOptions) -> Labels:
    """The cohort may lack any of the model's classes."""
    labels = read_labels(table, options, missing_codes(table, options))
    if not labels.values:
        raise InputError(
            t"There are no values in {labels.where}. Check {Option('target')}.",
            "outcome",
            [labels.name],
        )
    is_binary = len(model.classes) == 2
    if options.positive is not None and not is_binary:
        raise InputError(t"{Option('positive')} needs two classes, and the model has more.")
    wanted = model.classes[1] if is_binary and options.positive is None else options.positive
    labels = labels.as_chosen(replace(options, positive=wanted))
    places = [labels.find(label) for label in model.classes]
    has_all = None not in places
    if options.positive is not None:
        positive = _named_positive(labels, options.positive)
        if positive != places[1] or not has_all:
            return _with_positive(model, labels, positive)
    elif not _are_the_models(model, labels, places, is_chosen=bool(options.classes)):
        raise _question(model, labels)
    elif _is_pooled(model) and not has_all and places[1] is not None:
        return _with_positive(model, labels, places[1])
    present = {k: place for k, place in enumerate(places) if place is not None}
    labels = labels.only(list(present.values()), "the model was not taught them")
    return replace(labels, y=np.array([*present, -1])[labels.y])


def refuse_inverted(model: Outcome, auroc: Estimate, options: DataOptions, source: str) -> None:
    """The model's own codes may stand for the opposite classes in another cohort."""
    is_assumed = options.positive is None and len(model.classes) == 2
    if is_assumed and auroc.high < INVERTED_AUROC and any(map(_is_code, model.classes)):
        other, positive = model.labels
        raise InputError(
            t"In {source}, the model gives its high risks to the patients labelled {other!r}, not "
            t"{positive!r}, so the codes may be the other way round. Say which label means the "
            t"condition with {Option('positive', choices=(other, positive))}.",
            "ambiguous",
            [model.target],
        )


def _are_the_models(
    model: Outcome, labels: Labels, places: list[int | None], *, is_chosen: bool
) -> bool:
    """A word keeps its meaning beside new labels. A code does not: 1 is benign among 1 and 2."""
    if set(range(len(labels.values))) <= set(places):
        return True
    needed = places[1:] if _is_pooled(model) else places
    has_codes = any(map(_is_code, model.classes))
    return None not in needed and (_is_pooled(model) if is_chosen else not has_codes)


def _question(model: Outcome, labels: Labels) -> InputError:
    is_binary = len(model.classes) == 2
    option = Option("positive" if is_binary else "classes", choices=labels.names)
    remedy = t"Use the model's labels, or name those that are its own with {option}."
    if is_binary:
        remedy = t"Say with {option} which label means that condition here."
    if is_binary and len(labels.values) == 1:
        remedy += t" If no patient has it, give the label that they would have."
    wanted = listing(map(format_value, model.classes[1:] if is_binary else model.classes))
    against = f" against {format_value(model.classes[0])!r}" * is_binary
    return InputError(
        t"The model predicts {wanted}{against}, but {labels.where} holds "
        t"{listing(labels.names)}. {remedy}",
        "outcome",
        [labels.name],
        labels.names,
    )


def _named_positive(labels: Labels, asked: object) -> int | None:
    """None for a cohort of controls alone, where no row has the label."""
    is_of_controls = len(labels.values) == 1 and labels.find(asked) is None
    if is_of_controls and not may_be_one(format_value(labels.values[0]), format_value(asked)):
        return None
    return labels.require(asked, "positive")


def _with_positive(model: Outcome, labels: Labels, positive: int | None) -> Labels:
    own = model.labels[1]
    message: Text
    if positive is None:
        message = (
            t"No patient counts as {own!r}, as none has the label that {Option('positive')} names."
        )
        outcome = replace(labels, y=np.minimum(labels.y, 0))
    else:
        outcome, label = against_the_rest(labels, positive), format_value(labels.values[positive])
        if key_of(label) == key_of(own):
            return outcome
        message = t"{label!r} stands for the model's {own!r}, as {Option('positive')} asks."
    finding = Finding("relabelled", (labels.name,), "reported", message)
    return replace(outcome, findings=(*outcome.findings, finding))


def _is_pooled(model: Outcome) -> bool:
    return len(model.classes) == 2 and model.classes[0] == f"not {format_value(model.classes[1])}"


def _is_code(label: Label) -> bool:
    return len(key_of(label).lstrip("+-")) <= 1 or not any(map(str.isalpha, key_of(label)))
