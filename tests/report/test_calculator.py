"""`calculator.html` in Chromium, against `predict`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from printed_studies import PUBLISHED, STUDIES, new_patients, predicted_risks, study
from regression_studies import biopsies, followed, logistic

import tumorlab
from tumorlab.scoring.terms import FUNCTIONS, PAIRED
from tumorlab.workflows.calculator import write_calculator


@pytest.fixture
def opened(browser, tmp_path):
    """Any script error, blocked resource or request fails the test."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: faults.append(line.text))
    page.on("request", lambda r: r.url.endswith("/calculator.html") or faults.append(r))

    def open_for(run):
        write_calculator(tmp_path, run.model, run.typed_results)
        page.goto((tmp_path / "calculator.html").as_uri())
        return page

    yield open_for
    page.close()
    assert faults == []


ENTER = """(patient) => {
  for (const label of document.querySelectorAll("label")) {
    const field = label.control, text = patient[label.textContent];
    const option = [...(field.options ?? [])].find((each) => each.text === text);
    field.value = field.options && text ? (option ?? [...field.options].find(
      (each) => each.text === "Another value")).value : text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const all = (selector, part) => [...document.querySelectorAll(selector)].map((e) => e[part]);
  return [all("data", "value"), all("dd", "textContent"), all("#result li", "textContent")];
}"""


def check_against_predict(page, run, patients):
    """One at a time, since `predict` refuses a table whose values are mostly strange."""
    decisions = []
    for patient in patients.astype(object).fillna("").astype(str).to_dict("records"):
        risks, shown, flags = page.evaluate(ENTER, patient)
        [expected] = run.predict(row := pd.DataFrame([patient])).to_dict("records")
        np.testing.assert_allclose(np.array(risks, float), predicted_risks(run, row)[0], atol=1e-9)
        names = [name for name in ("prediction", "decision", "risk_group") if name in expected]
        assert shown[len(risks) :] == [str(expected[name]) for name in names]
        assert "; ".join(flags) == expected["flags"].replace(" 'odd'", "")
        decisions.append(shown[-1])
    return decisions


@pytest.mark.parametrize("name", STUDIES)
def test_it_scores_and_flags_as_predict_does(opened, name):
    patients = new_patients(24).astype(object)
    odd = [("age", 99), ("age", 999), ("age", 400), ("age", 3), ("psa", 0), ("psa", -99)]
    odd += [("psa", "4,5"), ("psa", "NA"), ("psa", 110), ("seen", "2031-05-06")]
    for row, (column, value) in enumerate(odd):
        patients.loc[row, column] = value
    decisions = check_against_predict(opened(study(name)), study(name), patients)
    assert decisions[1] == "refer"
    assert len(set(decisions)) > 1


def test_every_operator_and_a_rare_category(opened):
    frame = biopsies()
    frame.loc[:5, "zone"] = ["a", "a", "b", "b", "c", "c"]
    formula = (
        "log10(psa) + log1p(volume) + sqrt(abs(age - 60)) + exp(-volume / 50) + logit(age / 200)"
        " + pmin(psa, 9) + pmax(psa * 2, 7) + I(age^2 + psa) + (age < 55) + (age <= 60) + zone"
        " + (psa >= 8) + (volume > 50):log(age) + I((volume == 50) + (volume != 30) + age)"
    )
    run = logistic(frame, formula)
    terms = run.typed_results.model.equation.terms
    assert {node.op for term in terms for node in term.nodes()} >= {*FUNCTIONS, *PAIRED} - {"log2"}
    patients = new_patients(30)
    patients.loc[:20, "zone"], patients.loc[:3, "volume"] = "odd", [30, 50, 30, 50]
    check_against_predict(opened(run), run, patients)


def test_an_updated_equation_gives_no_risk_where_it_has_none(opened, tmp_path):
    (tmp_path / "equation.toml").write_text(
        PUBLISHED.replace("psa = {}", "psa = { range = [0, 90] }")
    )
    run = tumorlab.evaluate(tumorlab.define(tmp_path / "equation.toml"), followed(), update="slope")
    page = opened(run := replace(run, model=run.updated_model))
    patients = followed(6, 3).assign(psa=[1, 5, 20, 60, 95, 999])
    assert check_against_predict(page, run, patients)[-2:] == ["refer", "refer"]
    for psa in ("", "0"):
        assert page.evaluate(ENTER, {"psa": psa, "zone": "central"})[0] == []
        assert "no answer" in page.inner_text("#result")


def test_by_keyboard_on_a_phone_with_text_that_stays_text(opened):
    name, level = "</script><b>{{ psa }} " + "long" * 20, "<img src=x>"
    frame = biopsies().rename(columns={"psa": name}).replace({"family": {"yes": level}})
    run = logistic(frame[[name, "family", "cancer"]])
    page = opened(run)
    assert "For research use only" in page.inner_text("main")
    assert "Enter the patient's values" in page.inner_text("#result")
    for predictor in run.model.predictors:
        page.keyboard.press("Tab")
        page.keyboard.type("12,5" if predictor.name == name else "<")
    page.keyboard.press("Enter")
    expected = run.predict(pd.DataFrame({name: [12.5], "family": [level]})).p_1[0]
    assert f"{expected:.1%}" in page.inner_text("#result")
    assert page.locator("b, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for typed, words in (("1,234", "Write 1234 or 1.234"), ("12 ng", "plain number")):
        page.get_by_label(name).fill(typed)
        assert words in page.inner_text("#result")
        assert page.locator("data").count() == 0
    page.get_by_role("button", name="Clear").click()
    page.get_by_text("Enter the patient's values").wait_for(timeout=5000)


def test_only_a_linear_model_has_one_and_a_later_run_removes_it(tmp_path):
    logistic(biopsies(150), out=tmp_path / "run")
    assert "no estimate of its accuracy" in (tmp_path / "run/calculator.html").read_text()
    logistic(biopsies(150), method="knn", out=tmp_path / "run", overwrite=True)
    assert not (tmp_path / "run/calculator.html").exists()


def test_a_number_with_two_values_is_chosen_from_a_list(opened):
    frame = biopsies().assign(side=lambda f: np.where(f.family == "yes", 2.125, 1))
    page = opened(run := logistic(frame, "psa + side"))
    options = page.get_by_label("side").locator("option").all_inner_texts()
    assert options == ["Not known", "1", "2.125"]
    check_against_predict(page, run, pd.DataFrame({"psa": [4, 9], "side": ["1", "2.125"]}))
