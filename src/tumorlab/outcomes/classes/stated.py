"""The outcome of a published logistic equation."""

from tumorlab.errors import format_value
from tumorlab.io.labels import Label
from tumorlab.io.text import key_of
from tumorlab.io.toml import Section

KEYS = ("intercept", "positive", "negative")


def stated_classes(file: Section) -> tuple[Label, Label]:
    """Unless the other class is named, it is whatever is not the positive one."""
    positive = file.label("positive")
    negative: Label = f"not {format_value(positive)}"
    if positive == 1:
        negative = type(positive)(0)
    if "negative" in file:
        negative = file.label("negative")
    if key_of(negative) == key_of(positive):
        raise file.fault("'positive' and 'negative' are the same label.")
    return negative, positive
