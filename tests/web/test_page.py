"""Whole studies in Chromium, as a user would do them."""

import json
import re
import shlex
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from cohorts import clinic, followed
from pictures import lesions, picture, save, slides
from playwright.sync_api import expect
from serving import PATIENCE_SECONDS, Server, as_csv, files_in, has_ended, zipped

import tumorlab

PATIENT = {"age": "70", "size": "24,5", "marker": ""}
PHONE = {"width": 360, "height": 700}
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("page")) as server:
        yield server


@pytest.fixture
def server(shared_server):
    """With nothing left from an earlier test."""
    for folder in list((shared_server.folder / "studies").iterdir()):
        shared_server.client.post(f"/delete/{folder.name}")
    return shared_server


@pytest.fixture
def page(browser):
    """Any script error, blocked resource or request to another computer fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on(
        "request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r)
    )
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    page.close()
    assert faults == []


def press(page, name, then=None):
    control = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))
    control.first.click()
    if then:
        arrive(page, then)


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)


def field(page, label):
    return page.get_by_label(label, exact=True)


def box(page, label):
    return page.get_by_role("checkbox", name=label, exact=True)


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def choose(page, *files, zone="#new-study"):
    page.locator(zone).get_by_label("Choose files").set_input_files(list(files))


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).click()
    return started.value.path()


def train_quickly(page, method="logistic"):
    page.locator("#methods").evaluate("details => details.open = true")
    field(page, "Method").select_option(method)
    field(page, "Effort").select_option("quick")
    press(page, "Train")
    expect(page.get_by_role("link", name="Use this model")).to_be_visible()


def risk_shown(page):
    return float(page.locator(".risk").inner_text().strip("<>%")) / 100


def test_a_table_from_upload_to_a_scored_patient(page, tmp_path, command):
    patients = clinic().replace({"diagnosis": {"benign": 2, "malignant": 4}})
    patients["stage"] = np.where(patients.diagnosis == 4, "II", "")
    patients["weight"] = np.random.default_rng(0).normal(70, 9, len(patients)).round(1)
    patients.to_excel("my patients.xlsx", index=False)
    with Server(tmp_path) as server:
        page.goto(server.link)
        choose(page, file("letter.pdf", b"%PDF-1.7"))
        expect(page.get_by_role("alert")).to_contain_text("letter.pdf is not a table")
        press(page, "Discard this", then="Start a study")
        assert server.stored() == []

        choose(page, tmp_path / "my patients.xlsx")
        expect(page.get_by_role("columnheader", name="margin")).to_contain_text("category")
        expect(field(page, "Outcome")).to_have_value("diagnosis")
        expect(field(page, "Patient").locator(":checked")).to_contain_text("patient_id")
        # Nothing says whether 2 or 4 is the cancer, so the page asks.
        expect(field(page, "Positive class")).to_have_value("")
        field(page, "Positive class").select_option("4")
        press(page, "Audit the data", then="What the audit found")
        expect(page.locator(".dropped")).to_contain_text("'stage' is filled in for only some")
        expect(page.locator(".dropped")).to_contain_text("“Use anyway” overrules that")
        box(page, "weight").check()

        page.get_by_text("Decisions:").click()
        field(page, "Sensitivity").fill("95")
        press(page, "Train", then="One question first")
        expect(page.get_by_role("alert")).to_contain_text("“Sensitivity” must be a proportion")
        field(page, "Sensitivity").fill("90%")
        press(page, "Continue", then="Training")
        expect(page.locator("progress[value]").first).to_be_visible()
        page.reload()
        [worker] = [child for child in server.children() if "spawn_main" in str(child.cmdline())]
        press(page, "Cancel", then="What the audit found")
        assert has_ended(worker)
        expect(box(page, "weight")).to_be_checked()

        train_quickly(page)
        expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_be_visible()
        assert "AUROC" in download(page, "Report").read_text()
        assert docx.Document(download(page, "Word manuscript")).tables
        with download(page, "Excel workbook").open("rb") as workbook:
            assert "performance" in openpyxl.load_workbook(workbook)
        model = tumorlab.load(download(page, "Model"))
        assert model.features == ["age", "margin", "marker", "size"]
        results = json.loads(download(page, "Results").read_text())
        assert results["settings"]["sensitivity"] == 0.9
        words = shlex.split(download(page, "Command").read_text())
        assert command("", *words[1:]).status == 0
        again = json.loads(Path(words[words.index("--out") + 1], "results.json").read_text())
        assert again["methods"] == results["methods"]

    with Server(tmp_path) as server:
        page.goto(server.link)
        press(page, re.compile("^Use$"), then="Predict diagnosis")
        for name, value in PATIENT.items():
            field(page, name).fill(value)
        field(page, "margin").select_option("spiculated")
        press(page, re.compile("^Score$"))
        row = pd.DataFrame([{"age": 70, "size": 24.5, "marker": None, "margin": "spiculated"}])
        expected = model.predict(row, explain=True).iloc[0]
        assert risk_shown(page) == pytest.approx(expected.p_4, abs=0.001)
        for text in (f"Decision: {expected.decision}", "marker: missing", expected.reason_1):
            expect(page.locator("#answer")).to_contain_text(text)
        field(page, "age").fill("40")
        expect(page.locator("#answer")).to_be_empty()
        field(page, "size").fill("24,500")
        field(page, "age").fill("70")
        press(page, re.compile("^Score$"))
        assert risk_shown(page) == pytest.approx(expected.p_4, abs=0.001)


def test_a_time_to_event_from_upload_to_a_scored_patient(page, server):
    page.goto(server.link)
    choose(page, file("cohort.csv", as_csv(followed(competing=0.4))))
    field(page, "Outcome").select_option("status")
    field(page, "Follow-up time").select_option("months")
    field(page, "Positive class").select_option("1")
    page.get_by_role("group", name="Still event-free").get_by_role("checkbox").first.check()
    press(page, "Audit the data", then="What the audit found")
    page.locator("#decisions").evaluate("details => details.open = true")
    field(page, "Horizons").fill("2y; 5y")
    assert "logistic" not in field(page, "Method").text_content()
    train_quickly(page, "cox")
    assert "Aalen-Johansen" in download(page, "Report").read_text()
    patient = {"age": 70, "size": 30, "grade": "high"}
    expected = tumorlab.load(download(page, "Model")).predict(pd.DataFrame([patient])).iloc[0]
    press(page, "Use this model", then="Predict status")
    field(page, "age").fill("70")
    field(page, "size").fill("30")
    field(page, "grade").select_option("high")
    press(page, re.compile("^Score$"))
    expect(page.locator("#answer")).to_contain_text(f"Risk group: {expected.risk_group}")
    shown = [float(text.strip("%")) / 100 for text in page.locator(".risk").all_inner_texts()]
    assert shown == pytest.approx([expected.risk_2y, expected.risk_5y], abs=0.001)


def test_files_are_scored_and_runs_compared_and_deleted(page, server):
    page.goto(server.link)
    choose(page, file("clinic.csv", as_csv(clinic())))
    press(page, "Audit the data", then="What the audit found")
    train_quickly(page)
    first, model = (
        page.locator(".tiles b").first.inner_text(),
        tumorlab.load(download(page, "Model")),
    )
    press(page, "Change the options")
    press(page, "Audit the data", then="What the audit found")
    box(page, "size").check()
    train_quickly(page)
    second = page.locator(".tiles b").first.inner_text()
    press(page, "earlier runs", then="Start a study")
    for run in page.get_by_label("Compare:").all():
        run.check()
    press(page, "Compare the ticked", then="Runs side by side")
    expect(page.get_by_role("row", name="AUROC")).to_contain_text(re.compile(f"{first}.*{second}"))
    expect(page.get_by_role("row", name="Leave out")).to_contain_text("size")
    page.go_back()
    press(page, "Delete")
    expect(page.get_by_label("Compare:")).to_have_count(1)

    new = clinic(90, seed=1)
    press(page, re.compile("^Use$"), then="Predict diagnosis")
    choose(page, file("short.csv", as_csv(new.drop(columns="age"))), zone="#score")
    expect(page.get_by_role("alert")).to_contain_text("short.csv lacks 1 column")
    press(page, "Go back", then="Predict diagnosis")
    box(page, "Add each score's reasons").check()
    choose(page, file("new.csv", as_csv(new)), zone="#score")
    scores = pd.read_csv(download(page, "Download the scores"))
    np.testing.assert_allclose(scores.p_malignant, model.predict(new).p_malignant)
    assert list(scores.reason_1) == list(model.predict(new, explain=True).reason_1)
    press(page, "Back to the model")
    renamed = new.rename(columns={"diagnosis": "histology"})
    choose(page, file("other.csv", as_csv(renamed)), zone="#evaluate")
    field(page, "Outcome").select_option("histology")
    press(page, "Continue", then="The model on other.csv")
    auroc = tumorlab.evaluate(model, new).results["methods"]["logistic"]["metrics"]["auroc"]
    expect(page.locator(".tiles b").first).to_have_text(f"{auroc['value']:.3f}")

    press(page, "earlier runs", then="Start a study")
    press(page, "Delete")
    expect(page.get_by_role("table")).to_have_count(0)
    assert server.stored() == []


def test_images_from_upload_to_a_scored_patient(page, server, tmp_path):
    files = files_in(slides(tmp_path / "scans", 24))
    page.goto(server.link)
    choose(page, file("scans.zip", zipped(files)[:-50]))
    expect(page.get_by_role("alert")).to_contain_text("scans.zip could not be unpacked")
    assert server.stored() == []
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "scans")
    expect(page.locator(".lead")).to_contain_text("scans: 48 images")
    expect(field(page, "Positive class")).to_have_value("malignant")
    press(page, "Audit the data", then="One question first")
    expect(field(page, "Patient pattern")).not_to_have_value("")
    press(page, "Continue", then="What the audit found")
    expect(page.locator(".lead")).to_contain_text("48 rows from 24 patients")
    page.locator("#methods summary").click()
    field(page, "Pretrained encoder").select_option("none")
    field(page, "Effort").select_option("thorough")
    press(page, "Train", then="Training")
    press(page, "Cancel", then="What the audit found")
    train_quickly(page)
    model = tumorlab.load(download(page, "Model"))

    press(page, "Use this model", then="Predict class")
    kept = server.stored()
    field(page, "Image").set_input_files(file("notes.png", b"no picture"))
    press(page, re.compile("^Score$"))
    expect(page.get_by_role("alert")).to_have_text(re.compile(r"^notes\.png "))
    for label, grain in {"benign": 2.3, "malignant": 0.8}.items():
        new = save(tmp_path / f"{label}.png", picture(9999, grain))
        field(page, "Image").set_input_files(new)
        press(page, re.compile("^Score$"))
        expected = model.predict(new).iloc[0]
        assert risk_shown(page) == pytest.approx(expected.p_malignant, abs=0.001)
        assert expected.prediction == label
    assert server.stored() == kept
    press(page, "earlier runs", then="Start a study")
    press(page, "Delete")
    expect(page.get_by_role("table")).to_have_count(0)
    assert server.stored() == list(server.folder.glob("cache/**/*.npy")) == []


def test_a_table_with_its_images_and_masks_is_dropped_in(page, server, tmp_path):
    table = lesions(tmp_path)
    files = files_in(tmp_path)
    dropped = {"list.csv": list(files.pop(table.name)), "scans.zip": list(zipped(files))}
    page.goto(server.link)
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, bytes] of Object.entries(files))
                transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        dropped,
    )
    page.dispatch_event("#new-study", "drop", {"dataTransfer": transfer})
    expect(field(page, "Image column")).to_have_value("scan")
    expect(field(page, "Mask column")).to_have_value("outline")
    field(page, "Outcome").select_option("age")
    expect(field(page, "Positive class")).not_to_contain_text("malignant")
    field(page, "Outcome").select_option("diagnosis")
    expect(field(page, "Positive class")).to_have_value("malignant")
    press(page, "Audit the data", then="What the audit found")
    train_quickly(page)
    model = tumorlab.load(download(page, "Model"))
    press(page, "Use this model", then="Predict diagnosis")
    row = pd.read_csv(table).iloc[1]
    field(page, "age").fill(str(row.age))
    field(page, "Image").set_input_files(file("same.png", files[row.scan]))
    field(page, "Mask").set_input_files(file("same.png", files[row.outline]))
    press(page, re.compile("^Score$"))
    assert risk_shown(page) == pytest.approx(model.predict(table).p_malignant[1], abs=0.001)


def test_by_keyboard_at_phone_width(page, server):
    def tab_to(name):
        """Every control on the way has a name, and the page does not scroll sideways."""
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        for _ in range(100):
            page.keyboard.press("Tab")
            control = page.locator(":focus").aria_snapshot().splitlines()[0]
            assert '"' in control or ":" in control, control
            if name in control:
                return
        raise AssertionError(f"Tab never reaches {name}")

    def enter(name, then=None):
        tab_to(name)
        page.keyboard.press("Enter")
        if then:
            arrive(page, then)

    page.set_viewport_size(PHONE)
    page.goto(server.link)
    tab_to("Choose files")
    enter("Try the demo", then="What should the model predict?")
    enter("Audit the data", then="What the audit found")
    tab_to("mean radius")
    page.keyboard.press("Space")
    enter("Method")
    tab_to('combobox "Method"')
    page.keyboard.type("logistic")
    page.get_by_role("heading", level=1).focus()
    enter('button "Train"', then="Wisconsin")
    enter("Use this model", then="Predict diagnosis")
    expect(field(page, "mean radius")).to_have_count(0)
    tab_to("area error")
    page.keyboard.type("150\n")
    expect(page.locator(".risk")).to_be_in_viewport()
    page.get_by_role("link", name="earlier runs").press("Enter")
    arrive(page, "Start a study")
    tab_to("Delete")
