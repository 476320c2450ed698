"""Which of two labels is the condition to find."""

import re

from tumorlab.errors import InputError, Option
from tumorlab.io.labels import Labels
from tumorlab.io.text import key_of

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
        t"{Option('positive', choices=labels.names)}.",
        "ambiguous",
        [labels.name],
        labels.names,
    )
