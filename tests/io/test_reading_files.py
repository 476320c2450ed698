"""However a table was saved, it gives the cohort that the clean one gives."""

import csv
import re
import shutil
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from cohorts import clinic, cohort_of, column, message

import tumorlab
from tumorlab import InputError
from tumorlab.io import limits
from tumorlab.io.read import read_table
from tumorlab.options import FileOptions

FRAME = clinic(60).rename(columns={"size": "größe"})
NAMES = ",".join(FRAME.columns)


def text(frame=FRAME, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_line(position, line, source=None):
    lines = (source or text()).splitlines()
    lines.insert(len(lines) if position is None else position, line)
    return "\n".join(lines) + "\n"


def assert_as_clean(cohort):
    clean = cohort_of(FRAME)
    np.testing.assert_allclose(cohort.X, clean.X, rtol=1e-12)
    np.testing.assert_array_equal(cohort.y, clean.y)
    assert cohort.n_patients == cohort.n_rows_read == 60


def test_the_clean_cohort_holds_the_frames_values():
    cohort = cohort_of(FRAME)
    np.testing.assert_array_equal(column(cohort, "marker"), FRAME.marker)
    np.testing.assert_array_equal(column(cohort, "margin"), FRAME.margin == "spiculated")
    np.testing.assert_array_equal(cohort.y, FRAME.diagnosis == "malignant")


SPELLINGS = {
    "plain": text(),
    "semicolons": text(sep=";"),
    "tabs": text(sep="\t"),
    "bars": text(sep="|"),
    "aligned with spaces": FRAME.to_string(index=False),
    "decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "spaces after separators": text(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "stray tabs": text().replace(",", "\t ,"),
    "windows line ends": text().replace("\n", "\r\n"),
    "old mac line ends": text().replace("\n", "\r"),
    "title": "Breast clinic, 2024\n\n" + text(),
    "padded title": "Breast clinic,,,,,\n,,,,,\n" + text(),
    "export details": "Outcome,diagnosis\nRows,60\n" + text(),
    "separator hint": "sep=;\n" + text(sep=";"),
    "group headings": ",Patient,Tumour,,,\n" + text(),
    "units": with_line(1, ",years,mm,U/mL,,"),
    "rule below the header": with_line(1, ",-,-,-,,-"),
    "empty line": with_line(7, ""),
    "line of spaces": with_line(7, "   "),
    "line of separators": with_line(None, ",,,,,"),
    "totals": with_line(None, "Total,3500,950.5,61000.1,,"),
    "footnote": with_line(None, "Source: registry"),
    "header ends in a separator": text().replace("\n", ",\n", 1),
    "rows end in a separator": text().replace("\n", ",\n"),
    "empty first column": re.sub(r"(?m)^(?=.)", ",", text()),
    "capital header": text(FRAME.rename(columns=lambda name: name.title() + " ")),
    "reversed columns": text(FRAME.iloc[:, ::-1]),
    "labels in mixed case": text()
    .replace("malignant", "MALIGNANT", 3)
    .replace("smooth", " Smooth", 4),
    **{
        f"missing as {word}": text(na_rep=word)
        for word in ("NA", "n/a", "?", "#N/A", "-", "NULL", ".")
    },
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_delimited_text(name, tmp_path):
    (tmp_path / "t.csv").write_bytes(SPELLINGS[name].encode())
    assert_as_clean(cohort_of(tmp_path / "t.csv"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings_need_no_option(encoding, tmp_path):
    (tmp_path / "t.csv").write_bytes(text().encode(encoding))
    cohort = cohort_of(tmp_path / "t.csv")
    assert "größe" in cohort.features
    assert cohort.patient_column == "patient_id"


def test_another_encoding_can_be_named(tmp_path):
    (tmp_path / "t.csv").write_bytes(
        text(FRAME.rename(columns={"größe": "размер"})).encode("cp1251")
    )
    assert "размер" in cohort_of(tmp_path / "t.csv", encoding="cp1251").features
    with pytest.raises(InputError, match="cannot be read as 'utf-8'"):
        cohort_of(tmp_path / "t.csv", encoding="utf-8")


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for j, value in enumerate(row):
            sheet.write(i, j, None if pd.isna(value) else value)
    book.save(path)


def write_arff(frame, path):
    kinds = ["string", "numeric", "real", "numeric", "{smooth,spiculated}", "{benign,malignant}"]
    header = [f"@ATTRIBUTE '{name}' {kind}" for name, kind in zip(frame, kinds, strict=True)]
    body = text(frame, header=False, na_rep="?").replace("smooth", "'smooth'")
    path.write_text("\n".join(["% a comment", "@relation r", *header, "@data", body]), "utf-8")


WRITERS = {
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "t.ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "t.xls": write_xls,
    "really-text.xls": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "t.arff": write_arff,
    "t.SAV": pyreadstat.write_sav,
    "t.dta": pyreadstat.write_dta,
    "t.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(name, tmp_path):
    WRITERS[name](FRAME.rename(columns={"größe": "groesse"}), tmp_path / name)
    assert_as_clean(cohort_of(tmp_path / name))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.SAV", "t.dta"])
def test_a_truncated_file_is_named(name, tmp_path):
    WRITERS[name](FRAME.rename(columns={"größe": "groesse"}), tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:900])
    with pytest.raises(InputError, match=name):
        cohort_of(tmp_path / name)


def test_an_spss_portable_file(tmp_path):
    names = {"patient_id": "ID", "größe": "SIZE", "diagnosis": "DX"}
    frame = FRAME.rename(columns=names).rename(columns=str.upper)
    pyreadstat.write_por(frame, tmp_path / "t.por")
    cohort, expected = (cohort_of(data, target="DX") for data in (tmp_path / "t.por", frame))
    np.testing.assert_allclose(cohort.X, expected.X)
    np.testing.assert_array_equal(cohort.y, expected.y)


def test_a_sas_format_with_a_width_finds_its_labels(shared, tmp_path, monkeypatch):
    path = shutil.copy(shared / "tables" / "breast_cancer_wisconsin.sas7bdat", tmp_path)
    (tmp_path / "formats.sas7bcat").touch()
    # No library writes a catalogue. The file's columns have the format BEST12.
    catalogue = SimpleNamespace(value_labels={"BEST": {1.0: "few"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda path: (None, catalogue))
    assert read_table(path, FileOptions()).value_labels["mitoses"] == {"1": "few"}


def test_value_labels_and_declared_missing_codes(tmp_path):
    coded = FRAME.assign(
        margin=np.where(FRAME.margin == "smooth", 1, 2),
        diagnosis=np.where(FRAME.diagnosis == "benign", 2, 1),
        marker=FRAME.marker.fillna(-9),
    )
    labels = {"margin": {1: "smooth", 2: "spiculated"}, "diagnosis": {1: "malignant", 2: "benign"}}
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(coded, path, variable_value_labels=labels, missing_ranges={"marker": [-9]})
    assert_as_clean(cohort_of(path))
    assert cohort_of(path, positive=2).outcome.positive == "benign"
    run = tumorlab.train(path, target="diagnosis", method="logistic", no_validation=True)
    by_label = run.predict(FRAME).p_malignant
    np.testing.assert_array_equal(run.predict(path).p_malignant, by_label)
    np.testing.assert_array_equal(
        run.predict(coded.assign(marker=FRAME.marker)).p_malignant, by_label
    )


def test_the_sheet_with_the_outcome_is_found(tmp_path):
    codebook = pd.DataFrame(
        {"name": FRAME.columns[::-1], "meaning": [f"note {c}" for c in "abcdef"]}
    )
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        codebook.to_excel(book, sheet_name="codebook", index=False)
        FRAME.to_excel(book, sheet_name="patients", index=False)
    assert_as_clean(cohort_of(tmp_path / "t.xlsx"))


def test_two_sheets_with_the_outcome_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        FRAME[:30].to_excel(book, sheet_name="2023", index=False)
        FRAME.to_excel(book, sheet_name="All", index=False)
    with pytest.raises(InputError, match=r"'2023' and 'All'.*`sheet`"):
        cohort_of(tmp_path / "t.xlsx")
    assert_as_clean(cohort_of(tmp_path / "t.xlsx", sheet="all"))
    assert_as_clean(cohort_of(tmp_path / "t.xlsx", sheet=2))


@pytest.mark.parametrize(
    "first_row", ["000,61,12.5,300.1,smooth,benign", "000,?,?,?,smooth,benign", "000,,,,,benign"]
)
def test_a_file_with_no_header_keeps_its_first_row(first_row, tmp_path):
    (tmp_path / "t.data").write_text(first_row + "\n" + text(FRAME[1:], header=False))
    numbered = cohort_of(tmp_path / "t.data", target="column_6")
    assert (numbered.n_rows_read, numbered.features[0]) == (60, "column_2")
    named = cohort_of(tmp_path / "t.data", columns=NAMES)
    assert (named.n_rows_read, named.features[0]) == (60, "age")


def test_a_file_of_words_alone_keeps_its_first_row(tmp_path):
    words = FRAME[["margin", "diagnosis"]]
    (tmp_path / "bare.csv").write_text(text(words, header=False))
    (tmp_path / "headed.csv").write_text(text(words))
    assert cohort_of(tmp_path / "bare.csv", target="column_2").n_rows_read == 60
    assert cohort_of(tmp_path / "headed.csv").n_rows_read == 60


def test_numbers_as_column_names_are_still_a_header(tmp_path):
    (tmp_path / "t.csv").write_text(text(FRAME.set_axis(["id", 1, 2, 3, 4, "diagnosis"], axis=1)))
    assert cohort_of(tmp_path / "t.csv").features == ("1", "2", "3", "4")


def test_skipped_rows_are_reported(tmp_path):
    (tmp_path / "t.csv").write_text(SPELLINGS["totals"], "utf-8")
    assert "1 row of totals" in message(cohort_of(tmp_path / "t.csv"), "layout")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "no rows of data"),
        (NAMES + "\n", {}, "no rows of data"),
        (with_line(5, "900,61,12,5,300.1,smooth,benign"), {}, "Row 6 .* 7 cells"),
        (with_line(5, "900,61,smooth,benign"), {}, "Row 6 .* 4 cells"),
        (with_line(None, "P900"), {}, "Row 62 .* 1 cells"),
        (text()[:-25], {}, "Row 61 "),
        (with_line(5, '900,"61,12",300,smooth,benign'), {}, "Row 6 .* quotation mark"),
        (text().replace("marker", "age", 1), {}, "more than one column named 'age'"),
        (text(header=False), {}, "no header; `columns`"),
        (text(header=False), {"columns": "a,diagnosis"}, "2 names, but t.csv has 6"),
        (text().replace("diagnosis", "diagnoses"), {}, "did you mean 'diagnoses'"),
    ],
    ids=lambda value: "" if not isinstance(value, str) or "\n" in value else value,
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, options, cause, tmp_path):
    (tmp_path / "t.csv").write_text(content, "utf-8")
    with pytest.raises(InputError, match=cause):
        cohort_of(tmp_path / "t.csv", **options)


@pytest.mark.parametrize(
    ("name", "limit", "unit"),
    [
        ("really-text.xls", "MAX_COLUMNS", "columns"),
        ("t.parquet", "MAX_CELLS", "cells"),
        ("t.xlsx", "MAX_UNPACKED_WORKBOOK_BYTES", "bytes when unpacked"),
    ],
)
def test_input_past_a_limit_is_refused(name, limit, unit, tmp_path, monkeypatch):
    WRITERS[name](FRAME, tmp_path / name)
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match=f"{unit}, past the limit of 5"):
        cohort_of(tmp_path / name)


def test_a_stray_cell_far_down_a_sheet_is_refused_before_it_is_allocated(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        FRAME.to_excel(book, index=False)
        book.sheets["Sheet1"]["XFD1048576"] = 1
    with pytest.raises(InputError, match="cells, past the limit"):
        cohort_of(tmp_path / "t.xlsx")


def test_an_ods_cell_repeated_billions_of_times_is_refused(tmp_path):
    FRAME.to_excel(tmp_path / "t.ods", index=False, engine="odf")
    row = (
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
        'table:number-columns-repeated="16000" office:value-type="float" office:value="1"/>'
        "</table:table-row></table:table>"
    )
    with (
        zipfile.ZipFile(tmp_path / "t.ods") as old,
        zipfile.ZipFile(tmp_path / "big.ods", "w") as new,
    ):
        for entry in old.namelist():
            new.writestr(entry, old.read(entry).replace(b"</table:table>", row.encode()))
    with pytest.raises(InputError, match=r"big\.ods"):
        cohort_of(tmp_path / "big.ods")


@pytest.mark.parametrize("name", ["年龄 _{", "Größe", "µ}{~"])
def test_valid_utf_8_is_never_taken_for_windows_1252(tmp_path, name):
    frame = clinic(300).rename(columns={"age": name, "size": "<script>size</script> $a$"})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert name in tumorlab.audit(tmp_path / "t.csv", target="diagnosis")["features"]
