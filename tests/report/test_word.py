"""`report.docx` against the page that it follows, and a run's files for a paper."""

import html
import random
import re
import time
import zipfile

import docx
import lxml.html
import numpy as np
import pandas as pd
import pytest
from cohorts import clinic
from docx.enum.section import WD_ORIENT

import tumorlab
from tumorlab.report.manuscript import manuscript_of
from tumorlab.report.page import Report
from tumorlab.report.word import write_document

ODD = "<w:b/> & =cmd\x0b"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home of ms okafor")
    frame = clinic(200).rename(columns={"size": ODD})
    frame["patient_id"] = [f"MRN{i}X" for i in range(200)]
    frame.to_csv(data := folder / "my patients.csv", index=False)
    quick = {"effort": "quick", "target": "diagnosis"}
    classes = tumorlab.train(data, method="logistic", out=folder / "classes", **quick)
    other = clinic(120, seed=1).rename(columns={"size": ODD})
    tumorlab.evaluate(classes, other, out=folder / "evaluation")
    frame["days"] = np.random.default_rng(0).exponential(500, 200).round() + 1
    survival = frame.assign(diagnosis=frame.diagnosis == "malignant")
    tumorlab.train(survival, time="days", method="cox", out=folder / "survival", **quick)
    return folder, classes


@pytest.fixture(params=["classes", "evaluation", "survival"])
def folder(runs, request):
    return runs[0] / request.param


def words(text):
    return " ".join(text.replace("\x0b", "�").replace("−", "-").split())


def styled(document, *styles):
    return [p.text for p in document.paragraphs if p.style.name in styles]


def cells(table):
    return [[words(cell.text) for cell in row.cells] for row in table.rows]


def page_of(folder):
    return lxml.html.fromstring(words((folder / "report.html").read_text("utf-8")))


def converted(folder, body):
    write_document(folder / "a.docx", manuscript_of(f"<h1>T</h1>{body}", {}))
    return docx.Document(folder / "a.docx")


def table_html(rows):
    head, *body = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tr>{'</tr><tr>'.join(body)}</tr></table>"


def test_the_document_has_the_order_of_a_paper(folder):
    document, page = docx.Document(folder / "report.docx"), page_of(folder)
    parts = ["Summary", "Methods", "Results", "References", "Appendix"]
    assert styled(document, "Heading 1") == parts
    sections = page.xpath("//h2/text()")
    sections.remove("Methods")
    assert styled(document, "Heading 2") == sections
    texts = [p.text for p in document.paragraphs]
    assert texts[texts.index("Methods") + 1].startswith("We analysed")
    assert texts.index("Appendix") < texts.index("TRIPOD+AI")
    cited = {n for found in re.findall(r"\[([\d,]+)]", "".join(texts)) for n in found.split(",")}
    assert len(styled(document, "Bibliography")) == len(cited) > 3
    assert cells(document.tables[0])[0][0] == "Step"


def test_every_sentence_table_and_figure_of_the_page_is_in_the_document(folder):
    document, page = docx.Document(folder / "report.docx"), page_of(folder)
    text = words(" ".join(p.text for p in document.paragraphs))
    for element in page.xpath("//p | //li | //figcaption | //footer"):
        for piece in re.split("(?:on )?this page", words(element.text_content())):
            assert piece in text
    assert "this page" not in text
    tables = [
        [[words(cell.text_content()) for cell in row] for row in table.iter("tr")]
        for table in page.iter("table")
    ]
    assert sorted(map(cells, document.tables)) == sorted(tables)
    assert all(len(t._tbl.xpath("w:tr[w:trPr/w:tblHeader]")) == 1 for t in document.tables)
    pictures = {part.blob for part in document.part.package.image_parts}
    assert pictures == {path.read_bytes() for path in folder.glob("figures/*.png")}
    for kind, n in (("Table", len(tables)), ("Figure", len(page.xpath("//img")))):
        numbers = document.element.xpath(f"//w:fldSimple[contains(@w:instr, '{kind}')]//w:t/text()")
        assert numbers == [str(k + 1) for k in range(n)]


def test_every_style_in_use_is_defined(folder):
    document = docx.Document(folder / "report.docx")
    used = document.element.xpath("//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val")
    assert {"ThreeLines", "Caption"} <= set(used) <= {style.style_id for style in document.styles}


def test_the_workbook_has_what_the_csv_files_do(folder):
    sheets = pd.read_excel(folder / "tables.xlsx", None, header=1, engine="openpyxl")
    names = sheets.pop("Contents").Sheet.tolist()
    assert list(sheets) == names and len(names) == len(list(folder.glob("tables/*.csv")))
    for name in ("performance", "baseline", "flow"):
        expected = pd.read_csv(folder / f"tables/{name}.csv").iloc[:, 1:]
        pd.testing.assert_frame_equal(sheets[name].iloc[:, 1:], expected, check_dtype=False)


def test_each_figure_is_a_pdf_too(folder):
    names = [{path.stem for path in folder.glob(f"figures/*.{kind}")} for kind in ("pdf", "svg")]
    assert names[0] == names[1] and "roc" in names[0]


def test_no_patient_folder_author_or_date_is_in_the_files(runs):
    folder = runs[0] / "classes"
    assert "okafor" in (folder / "report.html").read_text("utf-8")
    for name in ("report.docx", "tables.xlsx"):
        with zipfile.ZipFile(folder / name) as archive:
            text = b"".join(archive.read(n) for n in archive.namelist() if n.endswith("xml"))
            assert {entry.date_time[0] for entry in archive.infolist()} == {1980}
        assert b"&lt;w:b/&gt; &amp; =cmd" in text
        assert not re.search(rb"MRN\d|okafor|python-docx|20\d\d-\d\d-\d\dT|creator>\w", text)
    [command] = styled(docx.Document(folder / "report.docx"), "Code")[:1]
    assert command.startswith("tumorlab train 'my patients.csv' --target")


def test_the_same_results_give_the_same_bytes_at_another_time(runs, tmp_path, monkeypatch):
    folder, run = runs
    monkeypatch.setattr(time, "time", lambda: 2e9)
    Report(run.typed_results).write(tmp_path)
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert {".docx", ".xlsx", ".pdf", ".png"} <= {file.suffix for file in files}
    for file in files:
        assert (tmp_path / file).read_bytes() == (folder / "classes" / file).read_bytes(), file


def test_markup_that_no_page_has_yet_is_carried_over(tmp_path):
    document = converted(
        tmp_path,
        """<nav>Skip</nav><section id="new"><h2>New</h2><!-- unseen -->
        <aside>Loose  <em>text</em><p>S<sub>0</sub>(t)<sup>e<sub>x</sub></sup> by
        <code>f</code><br><b>next</b></p>tail</aside>
        <pre><code>lp = 1\n   + 2 × age\n</code></pre>
        <ol><li>one<ul><li>inner</li></ul></li><li>two</li></ol><ol><li>anew</li></ol>
        <figure><img src="unknown"><figcaption>Lost</figcaption></figure>
        <table><caption>Own</caption><tr><td colspan="2">a</td><td>b</td></tr><tr><td>c</td></tr>
        </table></section>""",
    )
    paragraphs = {p.text: p for p in document.paragraphs}
    mixed, code = "S0(t)ex by f\nnext", "lp = 1\n   + 2 × age"
    assert list(paragraphs)[:12] == [
        *("T", "Results", "New", "Loose text", mixed, "tail", code),
        *("one", "inner", "two", "anew", "Lost"),
    ]
    runs = {run.text.strip(): run for run in paragraphs[mixed].runs}
    assert runs["0"].font.subscript and runs["e"].font.superscript and runs["next"].bold
    assert runs["f"].style.font.name == paragraphs[code].style.font.name == "Courier New"
    one, inner, two, anew = document.element.xpath("//w:numId/@w:val")
    assert one == two and len({one, inner, anew}) == 3
    assert cells(document.tables[0]) == [["a", "", "b"], ["c", "", ""]]
    assert styled(document, "Table Caption")[0].endswith("Own")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("/home/kim/a.csv --unit /ml", "a.csv --unit /ml"),
        (r"'C:\Users\kim\a b.csv' '\\host\kim\x\scans'", "'a b.csv' scans"),
        ("""'/home/o'"'"'neil/a.csv' data/b.csv""", "a.csv data/b.csv"),
        ("it's\n  unquoted \\", "it's\n  unquoted \\"),
    ],
)
def test_a_command_names_no_folder_of_the_users(tmp_path, typed, shown):
    document = converted(tmp_path, f"<pre>tumorlab {typed}</pre>")
    assert styled(document, "Code") == [f"tumorlab {shown}"]


def test_a_negative_number_cannot_lose_its_sign_at_a_lines_end(tmp_path):
    text = "IL-6, 20-50: -0.04 (-0.7 to 1e-05)"
    body = f"<p>{text}</p><pre>{text}</pre><p><code>{text}</code></p>{table_html([['a'], [text]])}"
    document = converted(tmp_path, body)
    signed = "IL-6, 20-50: −0.04 (−0.7 to 1e-05)"
    assert styled(document, "Body Text", "Code") == [signed, text, text]
    assert document.tables[0].cell(1, 0).text.split() == signed.split()


def test_a_wide_table_takes_its_heading_and_note_to_a_landscape_page(tmp_path):
    wide = table_html([["Heading"] * 9, ["0.912 (0.850 to 0.974)"] * 9])
    document = converted(tmp_path, f'<h2>A</h2><p>a</p><h2>B</h2>{wide}<p class="note">b</p><p>c')
    turns = [WD_ORIENT.PORTRAIT, WD_ORIENT.LANDSCAPE, WD_ORIENT.PORTRAIT]
    assert [section.orientation for section in document.sections] == turns
    texts = [getattr(each, "text", "table") for each in document.sections[1].iter_inner_content()]
    assert (texts[0], texts[2], texts[3]) == ("B", "table", "b")


@pytest.mark.parametrize("n_columns", [1, 2, 7, 14, 80])
def test_any_table_fits_its_page_and_loses_no_cell(tmp_path, n_columns):
    rng = random.Random(n_columns)
    texts = ["", "12", "0.912 (0.850 to 0.974)", "W" * 90, "some words " * 20 + "end"]
    rows = [rng.choices(texts, [3, 9, 3, 1, 1], k=n_columns) for _ in range(4)]
    document = converted(tmp_path, table_html(rows))
    section = document.sections[-1]
    room = section.page_width - section.left_margin - section.right_margin
    found = [row[:1] for row in rows]
    for table in document.tables:
        assert 0.99 * room < sum(column.width for column in table.columns) <= room
        for whole, row in zip(found, cells(table), strict=True):
            assert row[0] == whole[0]
            whole += row[1:]
    assert found == rows
