"""`tables.xlsx`: a list of contents, then each table on a sheet, with its numbers as numbers."""

import io
import math
import re
import textwrap
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import quote_sheetname

from tumorlab.exhibits.table import Table
from tumorlab.report.blocks import printable

CONTENTS = "Contents"
# Excel's limits, in characters.
MAX_NAME, MAX_TEXT = 31, 32_767
MIN_WIDTH, MAX_WIDTH = 12, 60
LINE_HEIGHT, MAX_LINES = 15, 25
HEADING = {"bold": True, "top": 1, "bottom": 1, "text_wrap": True}


def write_workbook(path: Path, tables: Mapping[str, Table]) -> None:
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        # Or it would hold the time of day.
        book.set_properties({"created": datetime(1980, 1, 1)})
        writer = _Writer(book)
        names = sheet_names(tables)
        captions = [table.caption for table in tables.values()]
        title = (
            "Shares run from 0 to 1. Numbers are unrounded, with limits in columns of their own."
        )
        contents = writer.sheet(CONTENTS, title, {"Sheet": names, "Table": captions})
        link = writer.style(font_color="blue", underline=1)
        for row, (name, table) in enumerate(zip(names, tables.values(), strict=True), 2):
            writer.sheet(name, table.caption, table.columns())
            contents.write_url(row, 0, f"internal:{quote_sheetname(name)}!A1", link, name)
    path.write_bytes(content.getvalue())


def sheet_names(names: Iterable[str]) -> list[str]:
    """Names that Excel takes. It ignores case, and keeps "History" for itself."""
    taken, chosen = {CONTENTS.casefold(), "history"}, []
    for name in names:
        stem = re.sub(r"[][:*?/\\'!#\t\n\r\U00010000-\U0010ffff]", "_", printable(name)) or "_"
        endings = (f" ({n})" * (n > 1) for n in count(1))
        tries = (stem[: MAX_NAME - len(ending)] + ending for ending in endings)
        chosen.append(next(each for each in tries if each.casefold() not in taken))
        taken.add(chosen[-1].casefold())
    return chosen


class _Writer:
    def __init__(self, book: Workbook) -> None:
        self.book = book
        self.style = cache(lambda **look: book.add_format({"valign": "top"} | look))

    def sheet(self, name: str, caption: str, columns: Mapping[str, list[Any]]) -> Any:
        sheet = self.book.add_worksheet(name)
        self._cell(sheet, 0, 0, caption, bold=True)
        n_lines: dict[int, int] = {}
        for j, (title, values) in enumerate(columns.items()):
            texts = [value for value in values if isinstance(value, str)]
            longest = max(map(len, [*texts, *title.split()]), default=0)
            sheet.set_column(j, j, (width := min(max(longest, MIN_WIDTH), MAX_WIDTH)) + 3)
            self._cell(sheet, 1, j, title, align="left" if texts else "right", **HEADING)
            for i, value in enumerate(values, 2):
                self._cell(sheet, i, j, value)
            for i, value in enumerate([title, *values], 1):
                if isinstance(value, str) and len(value) > width:
                    n_lines[i] = max(n_lines.get(i, 1), len(textwrap.wrap(value, width)))
        # Not every spreadsheet makes a row as tall as its text.
        for i, n in n_lines.items():
            sheet.set_row(i, LINE_HEIGHT * min(n, MAX_LINES))
        sheet.freeze_panes(2, 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def _cell(self, sheet: Any, row: int, column: int, value: Any, **look: Any) -> None:
        if isinstance(value, str):
            if len(value) > MAX_WIDTH and row:
                look["text_wrap"] = True
            # The prefix keeps "=1+1" text even when someone edits the cell.
            style = self.style(quote_prefix=True, **look)
            sheet.write_string(row, column, printable(value)[:MAX_TEXT], style)
        elif value is not None and math.isfinite(value):
            sheet.write_number(row, column, value, self.style(num_format=_number_format(value)))


def _number_format(value: float) -> str:
    if value == round(value):
        return "#,##0"
    return "0.00E+00" if abs(value) < 0.001 else "0.000" if abs(value) < 100 else "#,##0.0"
