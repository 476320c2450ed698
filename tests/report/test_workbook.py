"""`tables.xlsx`, as another library reads it."""

import random
import re

import numpy as np
import openpyxl
import pytest

from tumorlab.exhibits.cells import Cell, count
from tumorlab.exhibits.table import Table
from tumorlab.report.workbook import sheet_names, write_workbook


def book(folder, tables):
    write_workbook(folder / "t.xlsx", tables)
    return openpyxl.load_workbook(folder / "t.xlsx")


@pytest.mark.parametrize(
    "text",
    ["=cmd|x", "{=1+1}", "@SUM(A1)", "+1", "007", "1e5", "http://a.example", "<r>a&b</r>", "年龄"],
)
def test_text_stays_text(tmp_path, text):
    found = book(tmp_path, {"a": Table(text, [text], [[text]])})
    cells = [*found["a"]["A"], found["Contents"]["B3"]]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(text, "s", None)] * 4


def test_numbers_are_unrounded_and_a_gap_is_empty(tmp_path):
    values = [1 / 3, np.float32(0.5), np.int64(12), 2e-9, None, np.nan, np.inf]
    rows = [["x", Cell("shown", value, low=-1.25)] for value in values]
    sheet = book(tmp_path, {"a": Table("A.", ["Name", "Value"], rows, max_shown=2)})["a"]
    assert [cell.value for cell in sheet[2]] == ["Name", "Value", "Value low"]
    assert [cell.value for cell in sheet["B"][2:]] == pytest.approx([*values[:4], *[None] * 3])
    assert sheet["C9"].value == -1.25
    assert "E" in sheet["B6"].number_format


def test_control_characters_and_overlong_text_do_not_spoil_the_file(tmp_path):
    rows = [["a\0b\x1b\ud800", count(1)], ["x" * 40_000, count(2)]]
    sheet = book(tmp_path, {"a\x07": Table("A.", ["Name", "n"], rows)}).worksheets[1]
    assert [cell.value for cell in sheet["A"][2:]] == ["a�b��", "x" * 32_767]
    assert 15 < sheet.row_dimensions[4].height <= 409


def test_the_contents_link_to_each_sheet(tmp_path):
    names = ["contents", "History", "a/b", "a:b", "it's", "x" * 40, "X" * 41, "", "A1"]
    found = book(tmp_path, {name: Table(f"On {name}.", ["h"], [["v"]]) for name in names})
    rows = list(found["Contents"].iter_rows(min_row=3))
    assert [caption.value for _, caption in rows] == [f"On {name}." for name in names]
    for link, caption in rows:
        assert link.hyperlink.location.removesuffix("!A1").strip("'") == link.value
        assert found[link.value]["A1"].value == caption.value


def test_any_names_become_distinct_ones_that_excel_takes():
    rng = random.Random(0)
    stems = ["", "a" * 29, "A" * 31]
    names = [rng.choice(stems) + "".join(rng.choices("aA'[*\n (2)😀", k=2)) for _ in range(300)]
    chosen = sheet_names(names)
    assert len({name.lower() for name in chosen}) == len(names)
    assert all(re.fullmatch(r"[^][:*?/\\'\n]+", name) for name in chosen)
    assert max(len(name.encode("utf-16-le")) for name in chosen) == 2 * 31
    assert sheet_names(["flow", "Flow"]) == ["flow", "Flow (2)"]
