"""Rows of totals and averages among the patients, known by their labels and their values."""

import re
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.io.numbers import ABSURD, parse_numbers, plain_numbers
from tumorlab.io.text import MISSING, Cells, Distinct, as_text, is_one_of, matches, to_mask
from tumorlab.runtime.arrays import Floats, Ints, Mask, spread_evenly

WORDS = (
    "(?:grand |sub-? ?|sous-)?tota(?:le?s?|al|ux)|overall|averages?|avg|median[ae]?|médiane|count"
    "|mean|std|stdev|standard deviation|minimum|maximum|(?:gesamt|zwischen)?summe|anzahl"
    "|gesamt(?:ergebnis)?|mittelwert|durchschnitt"
    "|moyenne|somme|suma|somma|promedio|m[eé]dia|gemiddelde|итого"
)
# These are also names and initials, so only the row's values can show it to be a summary.
SHORT_WORDS = r"sum|min|max|s\.?d|n|soma"
LABEL = (
    r"(?i)^\s*(?:(?:{})(?:$|[\s:.(±][^\d]*$|\W+n ?=)|(?:合计|总计|小计|合計|總計|平均值?|均值)\W*$)"
)
CLEAR_LABEL, ANY_LABEL = LABEL.format(WORDS), LABEL.format(f"{WORDS}|{SHORT_WORDS}")
NUMBER_START = r"^[-+<>.,]*\d[\d.,e+-]*(?:$|[ %])"
N_EDGE_ROWS = 8
MAX_INSPECTED_COLUMNS = 24
MAX_CANDIDATES = 200
# In a longer table, only a row with a label or a telling blank is worth the arithmetic.
MAX_ROWS_WITHOUT_A_SIGN = 20_000


def summary_rows(columns: list[Cells]) -> Ints:
    """Positions, in columns that have no blank rows."""
    n_rows = len(columns[0])
    if n_rows < 2:
        return np.empty(0, np.int64)
    picked = {*range(len(columns))[:3], *spread_evenly(len(columns), MAX_INSPECTED_COLUMNS)}
    grid = _Grid([columns[j] for j in sorted(picked)])
    is_found = np.zeros(n_rows, bool)
    for row in grid.candidates():
        is_found[row] = grid.is_summary(row, is_found)
    return np.flatnonzero(is_found)


class _Grid:
    def __init__(self, columns: list[Cells]) -> None:
        self.columns, self.n_rows = columns, len(columns[0])
        self.samples = [Distinct.of(cells.slice(0, 100)) for cells in columns]
        self.is_numeric = [
            2 * each.counts()[matches(each.keys, NUMBER_START)].sum()
            >= each.counts()[~is_one_of(each.keys, MISSING)].sum()
            for each in self.samples
        ]
        self.is_labelled, self.is_unlike = np.zeros((2, self.n_rows), bool)
        for j, cells in enumerate(columns):
            if pa.types.is_string(cells.type) and (j < 3 or not self.is_numeric[j]):
                is_label = _labels(cells)
                # "total" may be a kind of surgery, and "N" a no.
                if is_label.sum() <= max(N_EDGE_ROWS, self.n_rows / 5):
                    self.is_labelled |= is_label
            if 0 < cells.null_count <= max(N_EDGE_ROWS, self.is_labelled.sum()):
                self.is_unlike |= to_mask(pc.is_null(cells))

    @cached_property
    def categories(self) -> list[set[str]]:
        """The words that recur in each column."""
        found = []
        for sample, is_numeric in zip(self.samples, self.is_numeric, strict=True):
            recurs = (sample.counts() > 1) & ~is_one_of(sample.keys, MISSING)
            words = [] if is_numeric else sample.text.filter(recurs).to_pylist()
            found.append({word for word in words if not re.match(CLEAR_LABEL, word)})
        return found

    @cached_property
    def numbers(self) -> Floats:
        """The numeric columns, by row."""
        found = [_numbers(c) for c, flag in zip(self.columns, self.is_numeric, strict=True) if flag]
        return np.array(found).reshape(-1, self.n_rows).T.clip(-ABSURD, ABSURD)

    def candidates(self) -> list[int]:
        rows = {*np.flatnonzero(self.is_labelled)[:MAX_CANDIDATES]}
        rows |= {*np.flatnonzero(self.is_unlike)[-MAX_CANDIDATES:]}
        if self.n_rows <= MAX_ROWS_WITHOUT_A_SIGN:
            rows |= {*range(self.n_rows)[:N_EDGE_ROWS], *range(self.n_rows)[-N_EDGE_ROWS:]}
            # A sum is its column's largest value.
            rows |= {*np.nan_to_num(self.numbers).argmax(axis=0)}
        else:
            rows = {row for row in rows if self.is_labelled[row] or row > self.n_rows - N_EDGE_ROWS}
        return sorted(map(int, rows))

    def is_summary(self, row: int, is_found: Mask) -> bool:
        cells = [(as_text(c.slice(row, 1))[0].as_py() or "").strip() for c in self.columns]
        first = next(filter(None, cells), "")
        words = [j for j, cell in enumerate(cells) if re.search(r"[^\W\d]|[±(]", cell)]
        is_unlike = bool(self.is_unlike[row]) or sum(self.is_numeric[j] for j in words) > 1
        is_labelled = bool(re.match(ANY_LABEL, first))
        n_shared = sum(cells[j] in self.categories[j] for j in words)
        follows_one = is_unlike and is_found[max(row - 1, 0)]
        # A subtotal may name its group, but a patient has something in every category.
        if n_shared > is_labelled:
            return False
        is_clear = (is_unlike and re.match(CLEAR_LABEL, first)) or (follows_one and is_labelled)
        if (is_clear and not n_shared) or (is_labelled and is_unlike and self._is_huge(row)):
            return True
        if not (is_unlike or is_labelled or self._is_possible_summary(row)):
            return False
        place = np.arange(self.n_rows)
        is_other = ~is_found & ~self.is_labelled & (place != row)
        has_more = np.zeros(self.n_rows, bool)
        for column, cell in zip(self.columns, cells, strict=True):
            has_more |= not cell and to_mask(pc.is_valid(column))
        above = is_other & (place < row)
        since = np.flatnonzero(is_found[:row]).max(initial=-1)
        is_signed = bool((is_labelled or follows_one) and not n_shared)
        return any(
            self._sums_up(row, rows, is_signed=is_signed)
            for rows in (is_other, is_other & has_more, above, above & (place > since))
            if rows.sum() > 2
        )

    def _is_possible_summary(self, row: int) -> bool:
        """A full row with no label must hold a sum, or a fraction among whole numbers."""
        is_whole = (np.nan_to_num(self.numbers) % 1 > 0).sum(axis=0) <= N_EDGE_ROWS
        return self._is_huge(row) or bool((is_whole & (self.numbers[row] % 1 > 0)).any())

    def _is_huge(self, row: int) -> bool:
        others = self.numbers[~self.is_labelled & (np.arange(self.n_rows) != row)]
        return bool((self.numbers[row] > 2 * np.fmax.reduce(others, initial=0)).any())

    def _sums_up(self, row: int, rows: Mask, *, is_signed: bool) -> bool:
        """Whether most of the row's numbers are one statistic of those `rows`, beyond chance."""
        others = self.numbers[rows]
        is_used = ~np.isnan(self.numbers[row]) & ((~np.isnan(others)).sum(axis=0) > 2)
        is_used[is_used] = np.nanstd(others[:, is_used], axis=0) > 0
        if not is_used.any():
            return False
        own, others = self.numbers[row, is_used], others[:, is_used]
        half_digit = np.array([_half_digit(value) for value in own])
        spread, largest = np.nanstd(others, axis=0, ddof=1), np.nanmax(others, axis=0)
        # The chance that a patient's value would match, which for a sum is remote.
        remote = 1e-6 if self.is_unlike[row] and len(others) > 10 else 1e-3
        chance = np.where(own > 2 * largest, remote, np.minimum(half_digit / spread, 1))
        total = np.nansum(others, axis=0)
        statistics = [np.where(is_signed | (total > largest), total, np.nan)]
        is_whole = (np.nan_to_num(others) % 1 == 0).all(axis=0)
        is_yes_or_no = ((others == largest) | (others == largest - 1)).all(axis=0)
        # A patient whose blanks were filled with means still has an outcome and a record number.
        is_nobody = self.is_unlike[row] or (is_whole & (own % 1 != 0)).any()
        if is_signed or (is_nobody and not (is_yes_or_no & (own % 1 == 0)).any()):
            statistics.append(np.nanmean(others, axis=0))
        if is_signed:
            statistics += [np.nanmedian(others, axis=0), np.nanmin(others, axis=0), largest]
            statistics += [spread, np.nanstd(others, axis=0), (~np.isnan(others)).sum(axis=0)]
        for statistic in statistics:
            is_same = np.abs(own - statistic) <= half_digit * 1.001
            max_chance = 1e-5 if not is_signed else 0.2 if self.is_unlike[row] else 0.01
            if is_same.mean() > 0.6 and chance[is_same].prod() < max_chance:
                return True
        return False


def _labels(cells: Cells) -> Mask:
    with suppress(pa.ArrowInvalid):
        cells.cast(pa.float64())
        return np.zeros(len(cells), bool)
    return matches(cells, ANY_LABEL)


def _numbers(cells: Cells) -> Floats:
    if (plain := plain_numbers(cells, None)) is not None:
        return plain
    distinct = Distinct.of(cells)
    return distinct.per_row(parse_numbers(distinct.keys).values, np.nan)


def _half_digit(value: float) -> float:
    """How far rounding to the digits that a value shows can have moved it."""
    decimals = next((n for n in range(6) if round(value, n) == value), 6)
    return 0.5 * 10.0**-decimals
