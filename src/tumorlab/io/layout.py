"""Finding the header and the first patient among a sheet's top rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

from tumorlab.io.text import NO_NUMBER, name_key
from tumorlab.io.units import is_unit

HEAD_ROWS = 100
MAX_ROWS_ABOVE = 40
MAX_INSPECTED_COLUMNS = 200
NUMBER = re.compile(r"[<>≤≥=\s]*[-+−]?[\d.,'\s]*\d[.,]?(e[-+]?\d+)?\s*%?", re.IGNORECASE)
# What a row of units holds besides the units that can be converted.
UNIT = re.compile(r"[(\[].*[)\]]|.*[%°=^²³].*|\S+/\S+|n|s|min|mmhg|bpm|score|count|ratio|fl|gy")

type Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    first_row: int
    n_other_rows: int


def find_layout(head: Sequence[Row], wanted: Sequence[str]) -> Layout:
    """`wanted` are the column names that the caller expects; they settle most cases."""
    positions = [i for i, row in enumerate(head) if any(cell.strip() for cell in row)]
    if not positions:
        return Layout(None, len(head), 0)
    sheet = _Sheet([head[i] for i in positions])
    header = sheet.row_naming(wanted)
    if header is None:
        header = sheet.row_of_words()
    expects_no_header = all(re.fullmatch(r"column\d+", name_key(name)) for name in wanted)
    if header is None and not sheet.numeric and not expects_no_header:
        header = next(i for i in sheet.all if sheet.is_full(i))
    if header is None:
        first = next(i for i in sheet.all if sheet.is_full(i) or sheet.is_data(i))
        return Layout(None, positions[first], first)
    first = header + 1
    while first < min(len(positions), header + 3) and sheet.is_subheading(first, header):
        first += 1
    names = sheet.names(header, first, {name_key(name) for name in wanted})
    return Layout(names, positions[first - 1] + 1, first - 1)


def _is_unit(cell: str) -> bool:
    word = cell.lower().replace("µ", "μ").removeprefix("in ")
    return is_unit(word) or bool(UNIT.fullmatch(word))


def _joined(
    upper: list[str], lower: list[str], wanted: set[str], *, is_upper_header: bool
) -> list[str]:
    """One name from two rows. A member's name gets its group's where it would not be unique."""
    groups = list(upper)
    for j in range(1, len(groups)):
        groups[j] = groups[j] or groups[j - 1]
    names = []
    for j, (above, below) in enumerate(zip(upper, lower, strict=True)):
        is_grouped = bool(below) and groups[j] in groups[max(j - 1, 0) : j] + groups[j + 1 : j + 2]
        keeps_upper = is_upper_header and (_is_unit(below) or not is_grouped)
        # Whichever row was taken for the header, a name that the caller expects is kept.
        if (name_key(above) in wanted) != (name_key(below) in wanted) and not is_grouped:
            keeps_upper = name_key(above) in wanted
        names.append(above or below if keeps_upper else below or above)
    counts = Counter(names)
    return [
        f"{group} {name}" if counts[name] > 1 and name and group not in ("", name) else name
        for group, name in zip(groups, names, strict=True)
    ]


class _Sheet:
    """The top rows that are not empty. The lower half of them shows what data looks like."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.all = rows, range(len(rows))
        inspected = [[cell.strip() for cell in row[:MAX_INSPECTED_COLUMNS]] for row in rows]
        self.filled = [sum(map(bool, row)) for row in inspected]
        self.numbers = [{j for j, c in enumerate(row) if NUMBER.fullmatch(c)} for row in inspected]
        self.words = [
            {j for j, cell in enumerate(row) if j not in numbers and cell.lower() not in NO_NUMBER}
            for row, numbers in zip(inspected, self.numbers, strict=True)
        ]
        body = self.all[len(rows) // 2 :]
        self.typical = median(self.filled[i] for i in body)
        self.numeric = {
            j
            for j in range(max(map(len, inspected)))
            if sum(j in self.numbers[i] for i in body) > sum(j in self.words[i] for i in body)
        }

    def cell(self, i: int, j: int) -> str:
        return self.rows[i][j].strip() if j < len(self.rows[i]) else ""

    def is_full(self, i: int) -> bool:
        return self.filled[i] > self.typical / 2

    def is_data(self, i: int) -> bool:
        return len(self.numbers[i] & self.numeric) > len(self.words[i] & self.numeric)

    def is_heading(self, i: int) -> bool:
        return len(self.words[i] & self.numeric) > len(self.numbers[i] & self.numeric)

    def is_subheading(self, i: int, header: int) -> bool:
        """A rule, units or descriptions. A patient's unreadable values are none of these."""
        if self.filled[i] > 2 and not "".join(self.rows[i]).strip("-–—= "):
            return True
        if not self.is_heading(i) or self.numbers[i] & self.numeric or self._has_a_record(i):
            return False
        words = self.words[i] & self.numeric
        if 2 * sum(_is_unit(self.cell(i, j)) for j in words) >= len(words):
            return True
        names = [self.cell(header, j) for j in sorted(words)]
        is_below_groups = "" in names or len(set(names)) < len(names)
        # Descriptions differ from one another, and some echo the name above them.
        n_echoes = sum(
            bool(name := name_key(self.cell(header, j))[:3])
            and any(word.startswith(name) for word in self.cell(i, j).casefold().split())
            for j in self.words[i]
        )
        is_described = self._variety(i) >= len(self.words[i]) and n_echoes > 1
        return is_below_groups or is_described

    def names(self, header: int, first: int, wanted: set[str]) -> list[str]:
        """The header, with a row of groups above it or of their members below it."""
        names = [cell.strip() for cell in self.rows[header]]
        if header + 1 < first:
            lower = [self.cell(header + 1, j).strip("-–—=") for j in range(len(names))]
            return _joined(names, lower, wanted, is_upper_header=True)
        upper = [self.cell(header - 1, j) if header else "" for j in range(len(names))]
        # A title fills a cell or two, and names no column.
        is_repeated = len(set(filter(None, names))) < len(list(filter(None, names)))
        completes = any(upper[j] and not names[j] for j in range(1, len(names)))
        if header and self.filled[header - 1] > (1 if is_repeated or completes else 2):
            return _joined(upper, names, wanted, is_upper_header=False)
        return names

    def _has_a_record(self, i: int) -> bool:
        """Whether the row has a category that others have, or an identifier shaped like theirs."""
        others = [other for other in self.all if other > i]
        for j in self.words[i] - self.numeric:
            shape = re.sub(r"\d+", "0", self.cell(i, j))
            alike = [re.sub(r"\d+", "0", self.cell(other, j)) == shape for other in others]
            if any(alike) and (not _is_unit(self.cell(i, j)) or self._recurs(i, j)):
                return True
        return False

    def row_naming(self, wanted: Sequence[str]) -> int | None:
        keys = {name_key(name) for name in wanted}
        ranked = []
        for i in self.all[:MAX_ROWS_ABOVE]:
            hits = [j for j, cell in enumerate(self.rows[i]) if name_key(cell) in keys]
            if not self.is_heading(i):
                hits = [j for j in hits if not self._recurs(i, j)]
                # A data row can hold a number that is also a column's name.
                if self.is_data(i) and len(hits) * 2 <= len(keys):
                    hits = []
            if hits and self.is_full(i):
                ranked.append((len(hits), self._variety(i), -i))
            elif ranked and self.is_data(i):
                break
        return -max(ranked)[2] if ranked else None

    def row_of_words(self) -> int | None:
        full = filter(self.is_full, self.all[:MAX_ROWS_ABOVE])
        headings = takewhile(lambda i: self.is_heading(i) and not self._has_a_record(i), full)
        return max(headings, key=self._variety, default=None)

    def _variety(self, i: int) -> int:
        return len({cell.strip() for cell in self.rows[i]} - {""})

    def _recurs(self, i: int, j: int) -> bool:
        return any(self.cell(other, j) == self.cell(i, j) for other in self.all if other != i)
