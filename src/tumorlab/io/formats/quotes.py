"""Telling a cell of several lines from a stray quotation mark that would swallow patients."""

import re
from itertools import islice

import pyarrow as pa

from tumorlab.io.layout import NUMBER
from tumorlab.io.text import matches

MAX_LINES_IN_A_CELL = 1000
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


class Quotes:
    """A quotation mark is stray if it is never closed, or takes in lines that are rows."""

    def __init__(self, separator: str) -> None:
        mark = re.escape(separator)
        rest, opened = rf'(?:[^"{mark}\r\n][^{mark}\r\n]*)?', r'"(?:[^"\r\n]|"")*'
        left_open = rf'(?:(?:{opened}")?{rest}{mark})*'
        self.cell = re.compile(rf'(?:^|{mark})("(?:[^"]|"")*+"[^{mark}]*|[^{mark}]*)')
        self.open_line = re.compile(rf"(?<![^\r\n]){left_open}({opened})(?![^\r\n])")
        self.anywhere = rf"(?:^|[\r\n]){left_open}{opened}(?:[\r\n]|$)"

    def mended(self, text: str, *, is_last: bool = True) -> tuple[str, str]:
        """The text without stray opening marks, and an unfinished last row for the next part."""
        # Arrow's search is many times faster, and most files end here.
        quoted = text[: text.rfind('"') + 1]
        if not quoted or not matches(pa.array([quoted], pa.large_string()), self.anywhere)[0]:
            return text, ""
        pieces: list[str] = []
        copied = at = 0
        while found := self.open_line.search(text, at):
            below, end = self._lines_taken_in(text, found.end())
            if end is None and not is_last and len(below) < MAX_LINES_IN_A_CELL:
                return "".join([*pieces, text[copied : found.start()]]), text[found.start() :]
            before = text[max(found.start() - 2**16, 0) : found.start()].splitlines()
            if end is not None and not self._are_rows(found[0], below, before[-1:]):
                at = end
                continue
            pieces.append(text[copied : found.start(1)])
            at = found.end()
            copied = at - len(found[1].lstrip('"'))
        return "".join([*pieces, text[copied:]]), ""

    def _lines_taken_in(self, text: str, start: int) -> tuple[list[str], int | None]:
        """The lines down to the end of the row, and that end if it comes."""
        lines = []
        for line in islice(LINE.finditer(text, start), 1, MAX_LINES_IN_A_CELL + 1):
            lines.append(line[1])
            if not self.open_line.fullmatch(f'"{line[1]}'):
                return lines, line.end(1)
        return lines, None

    def _are_rows(self, first: str, below: list[str], above: list[str]) -> bool:
        """Whether a line below has a row's number of cells, and numbers where rows have them."""
        whole, *others = (self.cell.findall(row) for row in ["\n".join([first, *below]), *above])
        widths = {len(row) for row in [whole, *others]} - {1}
        own = self.cell.findall(first)

        def is_like(cells: list[str], row: list[str]) -> bool:
            numbers = [
                {j for j, cell in enumerate(each) if NUMBER.fullmatch(cell.strip('" '))}
                for each in (cells, row)
            ]
            is_alike = bool(numbers[0] & numbers[1]) or not any(numbers)
            return len(cells) == len(row) and len(row) in widths and is_alike

        # The last line of a true cell may well hold the rest of its row.
        *inner, last = map(self.cell.findall, below)
        if len(whole) == len(own) == 1:
            return not any(len(row) > 1 for row in others) and len(inner) > 0
        return is_like(last, own) or any(is_like(c, row) for c in inner for row in [own, *others])
