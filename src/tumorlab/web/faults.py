"""Saying that something went wrong, with no patient's value in the log."""

import logging
import sys
import traceback
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

from tumorlab.errors import ErrorKind, InputError, Option, Spelling


@dataclass(frozen=True)
class Refusal:
    """`detail` gives the cause and the remedy. Only bad input has a `kind`, the `columns` and
    `values` that it concerns, and the `options` that would mend it.
    """

    detail: str
    kind: ErrorKind | None = None
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()

    @classmethod
    def of(cls, error: InputError, spell: Spelling) -> Self:
        detail = error.message.worded(spell)
        return cls(detail, error.kind, error.columns, error.values, error.options)

    @classmethod
    def from_json(cls, stored: str | dict[str, Any]) -> Self:
        """Release 0.1.0 stored the text alone."""
        if isinstance(stored, str):
            return cls(stored)
        return replace(cls(**stored), options=tuple(Option(**each) for each in stored["options"]))


def silence_libraries(own: logging.Handler) -> None:
    """Their warnings quote the values that they object to. Our own notices go to `own`."""
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("tumorlab").addHandler(own)


def explain_crash(error: Exception) -> Refusal:
    """Log where the error arose but not its text, and give the user's message."""
    if isinstance(error, MemoryError):
        return Refusal("This computer ran out of memory. Use fewer rows, columns or images.")
    frames = "".join(traceback.format_tb(error.__traceback__))
    print(f"{type(error).__name__}, with its text withheld:\n{frames}", file=sys.stderr)
    return Refusal(
        f"tumorlab met a fault of its own ({type(error).__name__}). The window that it was "
        "started from shows where; please report that."
    )
