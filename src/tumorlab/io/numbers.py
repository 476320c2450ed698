"""Numbers as people write them: decimal commas, thousands marks, laboratory limits and units."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.io.text import Cells, matches
from tumorlab.runtime.arrays import Floats, Mask, spread_evenly

EXPONENT = r"(?:e[-+]?\d+)?"
PLAIN = rf"^[-+]?(?:\d+\.?\d*|\.\d+){EXPONENT}$"
PARTS = (
    rf"^(?P<limit>[<>≤≥]=?)? ?(?P<number>[-+]?(?:\d[\d.,' ]*\d|\d|[.,]\d+)\.?{EXPONENT})"
    r"(?P<unit> ?%| ?[a-zμ°]+/[a-zμ]+\d?| [a-zμ°]+\d?|[mcμ]m|kg|ml|)$"
)
WITH_POINT = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[,' ]\d{{3}})+)(?:\.\d*)?|\.\d+){EXPONENT}$"
WITH_COMMA = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[.' ]\d{{3}})+)(?:,\d+)?|,\d+){EXPONENT}$"
# Past this no measurement makes sense, and squares would overflow in sums.
ABSURD = 1e20


@dataclass(frozen=True)
class Parsed:
    """Distinct cells as numbers: NaN where a cell is none, or `is_ambiguous` such as 1,234."""

    values: Floats
    units: np.ndarray
    is_limit: Mask
    is_ambiguous: Mask
    decimal: str | None


def plain_numbers(cells: Cells, decimal: str | None) -> Floats | None:
    """The quick way, for a column that holds nothing but ordinary numbers and gaps."""
    if pa.types.is_boolean(cells.type):
        return None
    if pa.types.is_string(cells.type) and decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        # A failing cast still visits every cell, so try a few first.
        if len(cells) > 1000:
            cells[:100].cast(pa.float64(), safe=False)
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def parse_numbers(keys: pa.Array, decimal: str | None, *, is_stated: bool = False) -> Parsed:
    """Read each cell. `decimal` settles only the cells that could be read both ways.

    Unless it `is_stated` by the user, the column's own unambiguous cells come before it.
    """
    values, units = np.full(len(keys), np.nan), np.full(len(keys), "", object)
    is_limit, is_ambiguous = np.zeros((2, len(keys)), bool)
    is_odd = ~matches(keys, PLAIN)
    if decimal == "," or matches(keys.filter(is_odd), r"\d,\d").any():
        is_odd[:] = True
    values[~is_odd] = keys.filter(~is_odd).cast(pa.float64())
    parts = pc.extract_regex(pc.replace_substring(keys.filter(is_odd), "−", "-"), PARTS)
    number = parts.field("number")
    by_point, by_comma = matches(number, WITH_POINT), matches(number, WITH_COMMA)
    if not is_stated:
        shown = _marks_shown(by_point, by_comma)
        decimal = decimal if not shown else shown.pop() if len(shown) == 1 else None
    both_ways = by_point & by_comma & matches(number, "[.,]")
    unsettled = both_ways & matches(number, ",") if decimal is None else np.zeros_like(both_ways)
    if decimal is None and (by_comma & ~by_point).any():
        unsettled = both_ways
    use_comma = by_comma & (~by_point | (decimal == ","))
    as_comma = pc.replace_substring(pc.replace_substring_regex(number, "[.' ]", ""), ",", ".")
    digits = pc.if_else(use_comma, as_comma, pc.replace_substring_regex(number, "[,' ]", ""))
    is_read = (by_point | by_comma) & ~unsettled
    read = pc.if_else(is_read, digits, None).cast(pa.float64())
    values[is_odd] = read.to_numpy(zero_copy_only=False)
    units[is_odd] = pc.utf8_trim_whitespace(parts.field("unit")).fill_null("").to_pylist()
    is_limit[is_odd], is_ambiguous[is_odd] = matches(parts.field("limit"), "."), unsettled
    return Parsed(values, units, is_limit, is_ambiguous, decimal)


def table_decimal(columns: Iterable[Cells]) -> str | None:
    """The decimal mark that a sample of the table's cells shows beyond doubt, if only one."""
    texts = [cells for cells in columns if pa.types.is_string(cells.type)]
    if not texts:
        return None
    starts = spread_evenly(max(len(texts[0]) - 100, 1), 1 if len(texts[0]) <= 100 else 3).tolist()
    picked = [
        texts[j].slice(start, 100) for j in spread_evenly(len(texts), 100) for start in starts
    ]
    sample = pc.utf8_trim_whitespace(
        pa.chunked_array([part for cells in picked for part in getattr(cells, "chunks", [cells])])
    )
    shown = _marks_shown(matches(sample, WITH_POINT), matches(sample, WITH_COMMA))
    return shown.pop() if len(shown) == 1 else None


def _marks_shown(by_point: Mask, by_comma: Mask) -> set[str]:
    only = {".": by_point & ~by_comma, ",": by_comma & ~by_point}
    return {mark for mark, cells in only.items() if cells.any()}
