"""Numbers as people write them: decimal commas, thousands marks, laboratory limits and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.io.text import Cells, matches
from tumorlab.io.units import UNITS, conversion
from tumorlab.runtime.arrays import Floats, Mask, spread_evenly

EXPONENT = r"(?:e[-+]?\d+)?"
PLAIN = rf"^[-+]?(?:\d+\.?\d*|\.\d+){EXPONENT}$"
# A lone letter after a number is more often a grade's, as in 4d.
JOINED_UNITS = "|".join(unit for unit in UNITS if len(unit) > 1 or unit in "y岁周天")
# Arrow compiles a pattern at each call, and \pL would take milliseconds.
LETTER = r"[a-z°\x{c0}-\x{2ff}\x{370}-\x{1fff}\x{3040}-\x{d7ff}]"
PARTS = (
    rf"^(?P<limit>[<>≤≥]=?)? ?(?P<number>[-+]?(?:\d[\d.,' ]*\d|\d|[.,]\d+)\.?{EXPONENT})"
    rf"(?P<unit> ?%| ?[a-zμ°]+/[a-zμ]+\d?| {LETTER}+\d?|{JOINED_UNITS}|)(?: old)?$"
)
COMPOUND = rf"^\d+ ?{LETTER}+(?:,? ?(?:and )?\d+ ?{LETTER}+)+$"
WITH_POINT = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[,' ]\d{{3}})+)(?:\.\d*)?|\.\d+){EXPONENT}$"
WITH_COMMA = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[.' ]\d{{3}})+)(?:,\d+)?|,\d+){EXPONENT}$"
BOTH_WAYS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
NUMERALS = {
    word: float(value)
    for words in (
        "zero one two three four five six seven eight nine ten",
        "zero i ii iii iv v vi vii viii ix",
    )
    for value, word in enumerate(words.split())
}
# Past this no measurement makes sense, and squares would overflow in sums.
ABSURD = 1e20


@dataclass(frozen=True)
class Parsed:
    """Cells as numbers, each by itself: NaN where a cell is none.

    `decimals` and `thousands` hold the point or comma that each cell uses as such, or "". One
    that `is_doubtful`, such as 1,234, is read as if its mark were the decimal one.
    """

    values: Floats
    units: np.ndarray
    is_limit: Mask
    is_doubtful: Mask
    decimals: np.ndarray
    thousands: np.ndarray

    def marks_shown(self) -> set[str]:
        """The decimal marks that some cell shows beyond doubt."""
        shown = {mark for mark in ".," if (self.decimals[~self.is_doubtful] == mark).any()}
        return shown or {mark for mark, other in (".,", ",.") if (self.thousands == other).any()}


def plain_numbers(cells: Cells, decimal: str | None) -> Floats | None:
    """The quick way, for a column that holds nothing but ordinary numbers and empty cells."""
    if pa.types.is_boolean(cells.type):
        return None
    if pa.types.is_float64(cells.type):
        return cells.to_numpy(zero_copy_only=False)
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


def parse_numbers(keys: pa.Array) -> Parsed:
    values, units = np.full(len(keys), np.nan), np.full(len(keys), "", object)
    is_limit, is_doubtful = np.zeros(len(keys), bool), matches(keys, BOTH_WAYS)
    decimals, thousands = np.where(matches(keys, r"\.\d*$"), ".", ""), np.full(len(keys), "")
    is_odd = ~matches(keys, PLAIN)
    values[~is_odd] = keys.filter(~is_odd).cast(pa.float64())
    if not is_odd.any():
        return Parsed(values, units, is_limit, is_doubtful, decimals, thousands)
    parts = pc.extract_regex(pc.replace_substring(keys.filter(is_odd), "−", "-"), PARTS)
    number = parts.field("number")
    by_point, by_comma = matches(number, WITH_POINT), matches(number, WITH_COMMA)
    has_point, has_comma = matches(number, r"\."), matches(number, ",")
    by_comma &= ~by_point | has_comma
    by_point &= ~by_comma
    as_comma = pc.replace_substring(pc.replace_substring_regex(number, "[.' ]", ""), ",", ".")
    digits = pc.if_else(by_comma, as_comma, pc.replace_substring_regex(number, "[,' ]", ""))
    read = pc.if_else(by_point | by_comma, digits, None).cast(pa.float64())
    values[is_odd] = read.to_numpy(zero_copy_only=False)
    units[is_odd] = pc.utf8_trim_whitespace(parts.field("unit")).fill_null("").to_pylist()
    is_limit[is_odd] = matches(parts.field("limit"), ".")
    is_doubtful[is_odd] = matches(number, BOTH_WAYS)
    shows_point = by_point & matches(number, r"\.\d*$")
    decimals[is_odd] = np.select([shows_point, by_comma & has_comma], [".", ","], "")
    thousands[is_odd] = np.select([by_comma & has_point, by_point & has_comma], [".", ","], "")
    unread = np.flatnonzero(np.isnan(values))
    for i in unread[matches(keys.take(unread), COMPOUND)]:
        values[i], units[i] = _compound(keys[i].as_py())
    return Parsed(values, units, is_limit, is_doubtful, decimals, thousands)


def _compound(key: str) -> tuple[float, str]:
    """A sum such as "51 years 108 days" or "5 ft 4 in", in its first unit."""
    terms = re.findall(r"(\d+) ?([^\W\d]+)", key)
    unit = terms[0][1]
    # After years, "m" is months.
    units = ["mo" if each == "m" and conversion(unit, "y") else each for _, each in terms]
    factors = np.array([conversion(each, unit) for each in units], np.float64)
    if not (np.diff(factors) < 0).all():
        return np.nan, ""
    return float(factors @ [float(amount) for amount, _ in terms]), unit


def table_decimal(columns: Sequence[Cells]) -> str | None:
    """The decimal mark that a sample of the table's cells shows beyond doubt, if only one."""
    texts = [cells for cells in columns if pa.types.is_string(cells.type)]
    if not texts:
        return None
    starts = spread_evenly(max(len(texts[0]) - 100, 1), 1 if len(texts[0]) <= 100 else 3).tolist()
    picked = [
        texts[j].slice(start, 100) for j in spread_evenly(len(texts), 100) for start in starts
    ]
    sample = pa.chunked_array(
        [part for c in picked for part in getattr(c, "chunks", [c])], "string"
    )
    keys = pc.utf8_trim_whitespace(sample.combine_chunks().drop_null())
    shown = parse_numbers(keys).marks_shown()
    return shown.pop() if len(shown) == 1 else None
