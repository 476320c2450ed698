"""Which rows of a sheet are patients, what its columns are called, and what its cells show."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from cohorts import clinic, cohort_of, column, found, message

from tumorlab.io.read import read_table
from tumorlab.options import FileOptions

FRAME = clinic(60).assign(patient_id=lambda f: "P" + f.patient_id)
HEADER, *ROWS = FRAME.to_csv(index=False).splitlines()
NUMBERS = FRAME[["age", "size", "marker"]]


@pytest.fixture
def read(tmp_path):
    def read_lines(lines, wanted=("diagnosis",)):
        (tmp_path / "t.csv").write_text("\n".join(lines), "utf-8")
        return read_table(tmp_path / "t.csv", FileOptions(), wanted)

    return read_lines


def line(label, numbers):
    return ",".join([label, *(f"{value:.2f}" for value in numbers), "", ""])


@pytest.mark.parametrize("at", [0, 30, 60])
@pytest.mark.parametrize(
    "lines",
    [
        [line("", NUMBERS.sum())],
        [line("Yhteensä", NUMBERS.sum())],
        [line("Keskiarvo", NUMBERS.mean())],
        [line("", NUMBERS.mean()), line("", NUMBERS.std())],
        [line("Min", NUMBERS.min()), line("Max", NUMBERS.max())],
        [line("Mittelwert", NUMBERS[:9].mean())],
        [line("合计", NUMBERS[:9].sum())],
        ["Mean ± SD,60 ± 9,16 ± 5,900 ± 80,,"],
        [HEADER],
    ],
    ids=lambda lines: lines[0][:12],
)
def test_summary_rows_are_no_patients(read, lines, at):
    table = read([HEADER, *ROWS[:at], *lines, *ROWS[at:]])
    assert table.cells["patient_id"].to_pylist() == FRAME.patient_id.tolist()
    assert "Skipped" in table.findings[0].message


@pytest.mark.parametrize("at", [0, 60])
@pytest.mark.parametrize(
    "patient",
    [
        "Max,61,12.5,,,",
        "Sum,61,12.5,,,",
        "Smith,sixty,haemolysed,not seen,odd,unclear",
        "Total,61,12.5,300,smooth,benign",
        "P900,61,12.5,,total,",
        "P900,sixty,haemolysed,not seen,,",
        ",sixty,haemolysed,clotted,,",
        ",".join(["P900", *map(str, NUMBERS.mean()), "smooth", "benign"]),
    ],
)
def test_an_odd_first_or_last_patient_stays(read, patient, at):
    table = read([HEADER, *ROWS[:at], patient, *ROWS[at:]])
    assert (len(table), table.findings) == (61, [])


@pytest.mark.parametrize("wanted", [["diagnosis"], ["age", "margin"], []])
@pytest.mark.parametrize(
    ("upper", "lower", "names"),
    [
        ("patient_id,age,Tumour,,margin,diagnosis", ",,size,marker,,", HEADER),
        ("patient_id,age,Tumour,Tumour,margin,diagnosis", ",years,size,marker,,", HEADER),
        (",,Tumour,,,diagnosis", "patient_id,age,size,marker,margin,", HEADER),
        (
            ",,Left,Right,,",
            "patient_id,age,size,size,margin,diagnosis",
            "patient_id,age,Left size,Right size,margin,diagnosis",
        ),
    ],
)
def test_a_header_of_two_rows(read, upper, lower, names, wanted):
    table = read([upper, lower, *ROWS], wanted)
    assert (",".join(table.cells), len(table)) == (names, 60)


def test_a_row_of_descriptions_below_the_names(read):
    table = read([HEADER, "Patient,Age at visit,Diameter,CA 125,Edge,Pathology", *ROWS])
    assert (",".join(table.cells), len(table)) == (HEADER, 60)


def with_notes(notes, at):
    def noted(row, note):
        cells = row.split(",")
        return ",".join([*cells[:at], note, *cells[at:]])

    return [noted(HEADER, "note"), *(noted(r, notes.get(i, "ok")) for i, r in enumerate(ROWS))]


@pytest.mark.parametrize("at", [0, 1, 4, 6])
@pytest.mark.parametrize(
    "notes",
    [
        {10: '"big mass', 50: 'about 3"'},
        {0: '"big mass', 1: 'about 3"'},
        {20: '"', 21: '"', 22: '"'},
        {59: '"big mass'},
        {5: '"big mass', 30: '"large, firm"'},
        {5: '"seen\nagain, twice\n\nand ""once"" more"', 6: '"big mass'},
    ],
)
def test_stray_quotes_swallow_no_patient(read, notes, at):
    table = read(with_notes(notes, at))
    assert table.cells["patient_id"].to_pylist() == FRAME.patient_id.tolist()
    assert table.cells["diagnosis"].to_pylist() == FRAME.diagnosis.tolist()


@pytest.mark.parametrize("at", [0, 1, 6])
def test_a_cell_of_several_lines_stays_whole(read, at):
    note = "seen\nfirm, fixed, red, hot, sore, large, new\nagain"
    assert read(with_notes({5: f'"{note}"'}, at)).cells["note"][5].as_py() == note


@pytest.mark.parametrize(("shown_as", "scale"), [("0%", 100), ("0.0 %", 100), ('0.00"%"', 1)])
def test_percent_cells_are_the_percentages_shown(shown_as, scale, tmp_path):
    shares = np.random.default_rng(0).integers(0, 100, 60) / 100
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        FRAME.assign(ki67=shares).to_excel(book, index=False, startrow=1, startcol=1)
        for cell in book.sheets["Sheet1"]["H"]:
            cell.number_format = shown_as
    np.testing.assert_allclose(column(cohort_of(tmp_path / "t.xlsx"), "ki67"), scale * shares)


def test_percent_cells_and_hidden_rows_in_ods(tmp_path):
    FRAME.assign(ki67=[0.755, 0.255] * 30).to_excel(tmp_path / "t.ods", index=False, engine="odf")
    with (
        zipfile.ZipFile(tmp_path / "t.ods") as old,
        zipfile.ZipFile(tmp_path / "new.ods", "w") as new,
    ):
        for entry in old.namelist():
            content = old.read(entry).replace(
                b'"float" office:value="0.', b'"percentage" office:value="0.'
            )
            row = b"<table:table-row"
            new.writestr(entry, content.replace(row, row + b' table:visibility="filter"', 3))
    cohort = cohort_of(tmp_path / "new.ods")
    np.testing.assert_array_equal(column(cohort, "ki67")[:2], [75.5, 25.5])
    assert "2 hidden rows (rows 2 and 3)" in message(cohort, "hidden_cells")


def test_hidden_rows_and_columns_are_read_and_named_and_a_hidden_sheet_is_not(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as writer:
        FRAME.to_excel(writer, sheet_name="now", index=False)
        FRAME[:30].to_excel(writer, sheet_name="old", index=False)
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    book["old"].sheet_state = "hidden"
    book["now"].row_dimensions[5].hidden = book["now"].column_dimensions["C"].hidden = True
    book.save(tmp_path / "t.xlsx")
    cohort = cohort_of(tmp_path / "t.xlsx")
    assert (cohort.n_rows_read, found(cohort, "hidden_cells")) == (60, {"size"})
    assert "1 hidden row (row 5)" in message(cohort, "hidden_cells")
    assert found(cohort_of(tmp_path / "t.xlsx", sheet="old"), "hidden_cells") == set()
