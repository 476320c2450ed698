"""Matrices with genes in rows, as labs and repositories write them."""

import gzip
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from tumorlab.errors import InputError, as_flag
from tumorlab.io.files import read_files
from tumorlab.io.formats import decoding, matrices
from tumorlab.io.formats.scanning import scan_lines
from tumorlab.io.text import as_text
from tumorlab.options import DataOptions

GENES = ["TP53", "MAX", "HLA-A", "SDS", *(f"G{i}" for i in range(60))]
SAMPLES = [f"{i}-T" for i in range(12)]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(300, (64, 12)), GENES, SAMPLES)
SHEET = pd.DataFrame({"biopsy": SAMPLES[::-1], "dx": [0, 1] * 6})


def read(first, *others, predictors=(), **options):
    chosen = DataOptions(with_=others, target="dx", **options)
    return read_files(first, chosen, predictors or ["dx"], predictors, keeps_rows=bool(predictors))


def genes_of(table):
    own = [name for name in table.cells if name in table.matrix]
    frame = pd.DataFrame({name: table.cells[name].to_numpy(zero_copy_only=False) for name in own})
    return frame.set_axis(as_text(table.cells[table.keys[0]]).to_pylist()).T


def assert_holds(table, expected):
    found = genes_of(table)
    assert (set(found.index), set(found.columns)) == (set(expected.index), set(expected.columns))
    np.testing.assert_array_equal(found.loc[expected.index, expected.columns], expected)


def annotated(**columns):
    return pd.concat([pd.DataFrame(columns), COUNTS.reset_index(drop=True)], axis=1)


WRITTEN = {
    "pandas": COUNTS.to_csv(),
    "windows": "\ufeff" + COUNTS.to_csv(sep=";", lineterminator="\r\n", index_label="gene"),
    "R": COUNTS.rename(columns=lambda s: f"X{s.replace('-', '.')}").to_csv(
        sep=" ", index_label=False, quoting=2
    ),
    "R with row numbers": annotated(gene=GENES).set_axis(range(1, 65)).to_csv(),
    "cBioPortal": annotated(Hugo_Symbol=GENES, Entrez_Gene_Id=range(64)).to_csv(
        sep="\t", index=False
    ),
    "featureCounts": '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a"\n'
    + annotated(Geneid=GENES, Chr="1;1", Start=5, End=9, Strand="+", Length=4)
    .rename(columns={s: f"bam/{s}.bam" for s in SAMPLES})
    .to_csv(sep="\t", index=False),
    "GCT": "#1.2\n64\t12\n" + annotated(Name=GENES, Description="na").to_csv(sep="\t", index=False),
    "HTSeq": COUNTS.to_csv() + "__no_feature" + ",9999" * 12 + "\n__ambiguous" + ",7" * 12,
    "names last": COUNTS.assign(feature=GENES).to_csv(index=False),
    "an empty margin": "".join(f",{line}\n" for line in COUNTS.to_csv().splitlines()),
    "titled": "Counts" + "," * 12 + "\n\n" + COUNTS.to_csv() + "\n" + "," * 12 + "\n",
    "decimal commas": COUNTS.astype(float).to_csv(sep=";", decimal=","),
}


@pytest.fixture(params=["parsed", "scanned"])
def either_way(request, monkeypatch):
    if request.param == "scanned":
        monkeypatch.setattr(matrices, "MIN_SCANNED_CHARACTERS", 0)
        monkeypatch.setattr(decoding, "PART_CHARACTERS", 400)
        monkeypatch.setattr(decoding, "MIN_PART_LINES", 5)


@pytest.mark.parametrize("writer", WRITTEN)
def test_a_matrix_is_turned_whichever_file_is_first(writer, tmp_path, either_way):
    plain, packed = tmp_path / "m.txt", tmp_path / "m.txt.gz"
    plain.write_bytes(WRITTEN[writer].encode())
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    for table in (read(SHEET, plain), read(packed, SHEET)):
        assert_holds(table, COUNTS)
        assert list(table.cells) == ["biopsy", "dx", *GENES]
        assert [f.kind for f in table.findings] == ["matrix", "joined"]
    np.testing.assert_array_equal(genes_of(read(packed, predictors=["G58", "G59"])), COUNTS)


def test_workbooks_parquet_and_frames_are_turned(tmp_path):
    COUNTS.to_excel(tmp_path / "m.xlsx")
    COUNTS.to_parquet(tmp_path / "m.parquet")
    for matrix in (tmp_path / "m.xlsx", tmp_path / "m.parquet", COUNTS, COUNTS.reset_index()):
        assert_holds(read(SHEET, matrix), COUNTS)
        assert_holds(read(matrix, predictors=GENES), COUNTS)


def test_samples_may_be_numbers_and_genes_too(tmp_path):
    numbered = pd.DataFrame(COUNTS.to_numpy(), range(500, 564), list(map(str, range(101, 113))))
    numbered.to_csv(tmp_path / "m.csv")
    sheet = SHEET.assign(sample_id=range(112, 100, -1)).drop(columns="biopsy")
    assert_holds(read(sheet, tmp_path / "m.csv"), numbered.rename(index=str))


@pytest.mark.parametrize("label", ["gene", None, False])
def test_one_sample_is_turned_for_a_model(label, tmp_path):
    COUNTS.iloc[:, :1].to_csv(tmp_path / "m.tsv", sep="\t", index_label=label)
    assert_holds(read(tmp_path / "m.tsv", predictors=GENES[:2]), COUNTS.iloc[:, :1])


def test_a_file_of_one_sample_needs_no_header(tmp_path):
    COUNTS.iloc[:, :1].to_csv(tmp_path / "0-T.counts", sep="\t", header=False)
    assert_holds(read(tmp_path / "0-T.counts", predictors=GENES), COUNTS.iloc[:, :1])


def test_a_sample_is_never_taken_for_the_names_of_the_genes():
    with pytest.raises(InputError, match="share no identifier"):
        read(SHEET, COUNTS.reset_index(drop=True))


def test_a_table_with_samples_in_rows_is_not_turned():
    table = read(SHEET, COUNTS.T)
    assert not table.matrix
    assert table.cells["MAX"].to_pylist() == list(COUNTS.loc["MAX"])[::-1]


def test_a_lone_matrix_asks_for_its_sheet(tmp_path):
    (tmp_path / "m.txt").write_text(WRITTEN["R"])
    with pytest.raises(InputError) as caught:
        read(tmp_path / "m.txt")
    assert caught.value.message.worded(as_flag).endswith("add its sample sheet with --with.")


def test_a_matrix_of_other_samples_is_refused_with_examples_of_both():
    with pytest.raises(InputError, match=r"share no identifier.*'11-T'.*'other0-T'"):
        read(SHEET, COUNTS.add_prefix("other"))


def test_repeated_genes_give_the_same_columns_in_any_order():
    matrix = COUNTS.set_axis([*GENES[:60], "TP53", "TP53", "G1", "G2"])
    for seed in range(3):
        shuffled = matrix.sample(frac=1, random_state=seed)
        assert_holds(read(SHEET, shuffled), matrix.groupby(level=0).max())


def test_names_that_became_dates_are_genes_again(tmp_path):
    dates = ["2-Sep", "07-Mar", "Sep-09", "44531", datetime(2021, 10, 4), "15-Sep", "10. Mrz"]
    meant = ["SEPT2", "MARCH7", "SEPT9", "DEC1", "OCT4", "SEP15", "MARCH10"]
    COUNTS.set_axis([*dates, *GENES[7:]]).to_excel(path := tmp_path / "m.xlsx")
    assert_holds(read(SHEET, path), COUNTS.set_axis([*meant, *GENES[7:]]))
    assert "SEPTIN2" in read(path, predictors=["SEPTIN2"]).matrix


def test_a_gene_gives_way_to_a_column_of_its_name():
    sheet = SHEET.assign(TP53="mutated")
    for table in (read(sheet, COUNTS), read(COUNTS, sheet, predictors=["TP53", "TP53_2"])):
        assert_holds(table, COUNTS.rename({"TP53": "TP53_2"}))
        assert set(table.cells["TP53"].to_pylist()) == {"mutated"}
    assert "TP53_2" in read(COUNTS, predictors=["TP53_2", "MAX"]).matrix


def test_a_patient_is_matched_to_the_tumour_and_never_to_one_of_two():
    barcodes = [f"TCGA-AB-{i % 8:04}-{'01' if i < 8 else '11'}A-11R" for i in range(12)]
    patients = SHEET[:8].assign(biopsy=[each[:12] for each in barcodes[:8]])
    table = read(patients, COUNTS.set_axis(barcodes, axis=1))
    assert_holds(table, COUNTS.iloc[:, :8].set_axis(patients.biopsy, axis=1))
    assert [f.n_rows for f in table.findings if f.kind == "unused_rows"] == [4]
    matrix = COUNTS.set_axis([*barcodes[:11], "TCGA-AB-0003-06A-11R"], axis=1)
    with pytest.raises(InputError, match="several different samples for 'TCGA-AB-0003"):
        read(patients, matrix)
    table = read(matrix, patients)
    assert (len(table), table.patient) == (9, "biopsy")


def test_samples_are_matched_before_patients_whatever_the_order_of_the_files():
    barcodes = [f"TCGA-AB-{i % 6:04}-{'01' if i < 6 else '11'}" for i in range(12)]
    samples = SHEET.assign(biopsy=barcodes, donor=[each[:12] for each in barcodes])
    patients = pd.DataFrame({"donor": samples.donor[:6], "age": 50.5})
    matrix = COUNTS.set_axis(barcodes, axis=1)
    for files in ((matrix, patients, samples), (samples, matrix, patients)):
        assert_holds(read(*files), matrix)


def test_gaps_stay_gaps_and_damage_is_named(tmp_path, either_way):
    path, gappy = tmp_path / "m.csv", COUNTS.mask(COUNTS > 320)
    gappy.to_csv(path, na_rep="NA")
    assert_holds(read(SHEET, path), gappy)
    damaged = COUNTS.astype(object)
    damaged.iloc[50, 3] = "low"
    damaged.to_csv(path)
    with pytest.raises(InputError, match="sample '3-T', row 52, 'low' is no number"):
        read(SHEET, path)
    path.write_text(COUNTS.to_csv()[:-20])
    with pytest.raises(InputError, match=r"Row 65 of m\.csv has 9 cells"):
        read(SHEET, path)
    path.write_bytes(gzip.compress(COUNTS.to_csv().encode())[:-200])
    with pytest.raises(InputError, match="may be damaged"):
        read(SHEET, path)


def test_scanned_numbers_are_those_that_python_reads():
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=20_000) * 10.0 ** rng.integers(-30, 16, 20_000)).tolist()
    forms = ("{!r}", "{:.3e}", "{:.1f}", "{:.0f}", "{:.15g}", '"{:.8E}"')
    rows = [[form.format(number) for form in forms] for number in numbers]
    text = "".join(f'"a,{i}",{",".join(row)}\r\n' for i, row in enumerate(rows))
    [labels], values = scan_lines(text.encode(), ",", ".", 7, [0], [1, 2, 3, 4, 5, 6])
    assert labels == [f"a,{i}" for i in range(len(rows))]
    np.testing.assert_array_equal(values, [[float(c.strip('"')) for c in row] for row in rows])


@pytest.mark.parametrize("cell", ["1e", "-", "1.2.3", "1 2", "nab", "9" * 19, '"1', "1,2", "1e999"])
def test_the_scanner_leaves_anything_unusual_to_the_parser(cell):
    assert scan_lines(f"a,1\nb,{cell}".encode(), ",", ".", 2, [0], [1]) is None


def geo(with_table=True):
    def line(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)])

    is_short = [i % 4 == 0 for i in range(12)]
    lines = [
        '!Series_title\t"A study"\n',
        line("!Sample_title", [f"case{i}" for i in range(12)]),
        line("!Sample_geo_accession", SAMPLES),
        line("!Sample_contact_city", ["Lund"] * 12),
        line("!Sample_characteristics_ch1", ["dx: 1" if s else "age: 50" for s in is_short]),
        line("!Sample_characteristics_ch1", ["" if s else "Dx: 0" for s in is_short]),
        "!series_matrix_table_begin",
        COUNTS[: 64 * with_table].to_csv(sep="\t", index_label="ID_REF", quoting=2).strip(),
        "!series_matrix_table_end\n",
    ]
    return "\n".join(lines)


def test_a_geo_series_has_its_characteristics_by_name(tmp_path, either_way):
    (path := tmp_path / "series.txt.gz").write_bytes(gzip.compress(geo().encode()))
    table = read(path)
    assert_holds(table, COUNTS)
    assert list(table.cells)[:5] == ["geo_accession", "title", "dx", "age", "TP53"]
    assert table.cells["dx"].to_pylist() == ["1", "0", "0", "0"] * 3
    assert table.cells["age"].to_pylist() == [None, "50", "50", "50"] * 3
    path.write_text(geo()[:-200])
    with pytest.raises(InputError, match="Download it again"):
        read(path)


def test_nested_characteristics_are_named_by_their_own_keys(tmp_path):
    rows = [
        ["Clinical info: Status: DEAD", "Clinical info: Years: 2.5"],
        ["Clinical info: Years: 0.8", "Clinical info: Stage:"],
        ["left: size: 3", "right: size: 5"],
        ["left: taken: 12:30", "right: grade: 2"],
        ["note: seen: twice", ""],
    ]
    lines = [["!Sample_geo_accession", "GSM1", "GSM2"]]
    lines += [["!Sample_characteristics_ch1", *row] for row in rows]
    (path := tmp_path / "series.txt").write_text(
        "\n".join(['!Series_title\t"A study"', *map("\t".join, lines)])
    )
    assert {name: cells.to_pylist() for name, cells in read(path).cells.items()} == {
        "geo_accession": ["GSM1", "GSM2"],
        "Status": ["DEAD", None],
        "Years": ["0.8", "2.5"],
        "Stage": [None, None],
        "left size": ["3", None],
        "right size": [None, "5"],
        "taken": ["12:30", None],
        "grade": [None, "2"],
        "note": ["seen: twice", None],
    }


def test_a_geo_series_without_values_is_a_sheet(tmp_path):
    (path := tmp_path / "series.txt").write_text(geo(with_table=False))
    assert_holds(read(path, COUNTS.set_axis([f"case{i}" for i in range(12)], axis=1)), COUNTS)


def test_cbioportals_lines_above_the_header_are_skipped(tmp_path):
    top = "#Sample\tdx\tAge\n#Its name\tThe class\tYears\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
    sheet = SHEET.assign(AGE=range(50, 62)).to_csv(sep="\t", index=False)
    (path := tmp_path / "data_clinical_sample.txt").write_text(top + sheet)
    table = read(path)
    assert (list(table.cells), list(table.row_numbers)) == (
        ["biopsy", "dx", "AGE"],
        [*range(6, 18)],
    )


def test_the_published_studies_are_read_as_pandas_reads_them(shared):
    counts = shared / "omics/GSE91061_raw_counts.csv.gz"
    table = read_files(counts, DataOptions(with_=shared / "omics/GSE91061_samples.csv"))
    assert_holds(table, pd.read_csv(counts, index_col=0).rename(index=str))
    series = shared / "omics/GSE14520-GPL571_series_matrix.txt.gz"
    expected = pd.read_csv(series, sep="\t", comment="!", index_col=0)
    assert_holds(read_files(series, DataOptions()), expected)
