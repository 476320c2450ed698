"""The largest input that is accepted."""

from collections.abc import Iterable

from tumorlab.errors import InputError, Text

MAX_FILE_BYTES = 4 * 2**30
MAX_COLUMNS = 250_000
MAX_CELLS = 300_000_000
MAX_UNPACKED_WORKBOOK_BYTES = 2**30
MAX_WORKBOOK_CELLS = 50_000_000
MAX_CATEGORIES = 1000
MAX_CLASSES = 50
MAX_PIXELS = 64_000_000
MAX_IMAGES = 200_000
MAX_NETWORK_IMAGES = 10_000


def check_limit(
    source: str, size: int, limit: int, unit: str, remedy: Text, columns: Iterable[str] = ()
) -> None:
    if size > limit:
        raise InputError(
            t"{source} has {size:,} {unit}, past the limit of {limit:,}. {remedy}", "limit", columns
        )


def no_rows(source: object) -> InputError:
    return InputError(f"{source} has no rows of data.", "too_few")


def check_shape(source: str, n_rows: int, n_columns: int) -> None:
    check_limit(source, n_columns, MAX_COLUMNS, "columns", "Keep only the candidate predictors.")
    check_limit(source, n_rows * n_columns, MAX_CELLS, "cells", "Use fewer rows or columns.")
