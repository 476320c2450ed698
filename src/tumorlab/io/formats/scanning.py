"""Reading lines of plain numbers straight into an array.

Arrow builds each column apart, which takes several times as long on a matrix of many samples.
"""

from fractions import Fraction
from functools import cache

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import kernel

SKIPPED = -1
MAX_EXPONENT = 250
NEWLINE, RETURN, QUOTE, PLUS, MINUS, ZERO, NINE, LOWER_E = b'\n\r"+-09e'
# In lower case, and packed a letter to a byte.
NA, NAN, NULL = (int.from_bytes(word) for word in (b"na", b"nan", b"null"))


def scan_lines(
    text: bytes, separator: str, decimal: str, width: int, labels: list[int], samples: list[int]
) -> tuple[list[list[str]], Floats] | None:
    """The columns of `labels`, and lines by `samples`. None if anything in the text is unusual."""
    text = text if text.endswith(b"\n") else text + b"\n"
    codes = np.frombuffer(text, np.uint8)
    places = np.full(width, SKIPPED)
    places[samples], places[labels] = range(len(samples)), SKIPPED - 1 - np.arange(len(labels))
    n_lines = int(np.count_nonzero(codes == NEWLINE))
    if n_lines * width > len(text):
        return None
    values, spans = np.empty((n_lines, len(samples))), np.empty((len(labels), n_lines, 2), np.int64)
    if not _scan(codes, ord(separator), ord(decimal), places, _powers_of_ten(), values, spans):
        return None
    return [[text[a:b].decode() for a, b in column] for column in spans.tolist()], values


@cache
def _powers_of_ten() -> Floats:
    """Each as the nearest double, and the remainder."""
    exact = (Fraction(10) ** n for n in range(-MAX_EXPONENT, MAX_EXPONENT + 1))
    return np.array([(float(power), float(power - Fraction(float(power)))) for power in exact])


@kernel
def _scan(
    text: np.ndarray,
    separator: int,
    decimal: int,
    places: Ints,
    powers: Floats,
    values: Floats,
    spans: Ints,
) -> bool:
    """Every loop stops at a newline, and the text ends in one."""
    at, one = np.uint64(0), np.uint64(1)
    for line in range(len(values)):
        for column in range(len(places)):
            place, is_quoted = places[column], text[at] == QUOTE
            if is_quoted:
                at += one
            start = at
            if place < 0:
                end = QUOTE if is_quoted else separator
                while text[at] != end and text[at] != NEWLINE and text[at] != RETURN:
                    at += one
                if place < SKIPPED:
                    spans[SKIPPED - 1 - place, line, 0] = start
                    spans[SKIPPED - 1 - place, line, 1] = at
            else:
                is_negative, digits, exponent = text[at] == MINUS, 0, 0
                if is_negative:
                    at += one
                first = at
                while ZERO <= text[at] <= NINE:
                    digits, at = 10 * digits + (text[at] - ZERO), at + one
                if at - first > 18:
                    return False
                if at == first:
                    while text[at] > NINE and text[at] != separator and at - start < 5:
                        digits, at = 256 * digits + (text[at] | 32), at + one
                    if is_negative or not (at == first or digits in (NA, NAN, NULL)):
                        return False
                    value = np.nan
                else:
                    if text[at] == decimal:
                        at += one
                        while ZERO <= text[at] <= NINE:
                            if digits >= 4 * 10**17:
                                return False
                            digits, at = 10 * digits + (text[at] - ZERO), at + one
                            exponent -= 1
                    if text[at] | 32 == LOWER_E:
                        at += one
                        sign, power = -1 if text[at] == MINUS else 1, 0
                        if text[at] == MINUS or text[at] == PLUS:
                            at += one
                        first = at
                        while ZERO <= text[at] <= NINE and power < 1000:
                            power, at = 10 * power + (text[at] - ZERO), at + one
                        if at == first:
                            return False
                        exponent += sign * power
                    if exponent == 0:
                        value = float(digits)
                    elif -22 <= exponent < 0 and digits < 2**53:
                        value = digits / powers[MAX_EXPONENT - exponent, 0]
                    elif abs(exponent) <= MAX_EXPONENT:
                        row = MAX_EXPONENT + exponent
                        value = _product(digits, powers[row, 0], powers[row, 1])
                    else:
                        return False
                values[line, place] = -value if is_negative else value
            if is_quoted:
                if text[at] != QUOTE:
                    return False
                at += one
            is_last = column == len(places) - 1
            if is_last and text[at] == RETURN:
                at += one
            if text[at] != (NEWLINE if is_last else separator):
                return False
            at += one
    return True


@kernel
def _product(digits: int, power: float, remainder: float) -> float:
    """Rounded once, from twice a double's precision (Dekker 1971)."""
    whole = float(digits)
    rough, split = whole * power, 2.0**27 + 1
    a = split * whole - (split * whole - whole)
    b = split * power - (split * power - power)
    error = a * b - rough + a * (power - b) + (whole - a) * b + (whole - a) * (power - b)
    return rough + (error + whole * remainder + (digits - int(whole)) * power)
