"""The largest input that is accepted."""

from tumorlab.errors import InputError

MOST_FILE_BYTES = 4 * 2**30
MOST_COLUMNS = 100_000
MOST_CELLS = 300_000_000
MOST_UNPACKED_WORKBOOK_BYTES = 2**30
MOST_WORKBOOK_CELLS = 50_000_000
MOST_CATEGORIES = 1000
MOST_CLASSES = 50
MOST_PIXELS = 64_000_000
MOST_IMAGES = 200_000
MOST_NETWORK_IMAGES = 10_000


def check_limit(source: str, size: int, limit: int, unit: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{source} has {size:,} {unit}, past the limit of {limit:,}. {remedy}")


def check_shape(source: str, n_rows: int, n_columns: int) -> None:
    check_limit(source, n_columns, MOST_COLUMNS, "columns", "Keep only the candidate predictors.")
    check_limit(source, n_rows * n_columns, MOST_CELLS, "cells", "Use fewer rows or columns.")
