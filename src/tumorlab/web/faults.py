"""Saying that something went wrong, with no patient's value in the log."""

import logging
import sys
import traceback
import warnings


def silence_libraries(own: logging.Handler) -> None:
    """Their warnings quote the values that they object to. Our own notices go to `own`."""
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("tumorlab").addHandler(own)


def explain_crash(error: Exception) -> str:
    """Log where the error arose but not its text, and give the user's message."""
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Use fewer rows, columns or images."
    frames = "".join(traceback.format_tb(error.__traceback__))
    print(f"{type(error).__name__}, with its text withheld:\n{frames}", file=sys.stderr)
    return (
        f"tumorlab met a fault of its own ({type(error).__name__}). The window that it was "
        "started from shows where; please report that."
    )
