"""The page's own text, worked by hand, against `predict`."""

import html
import math
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from printed_studies import (
    PUBLISHED,
    STUDIES,
    VALIDATED,
    new_patients,
    predicted_risks,
    study,
    with_extras,
)
from regression_studies import biopsies, cox, followed, logistic

import tumorlab
from tumorlab.report.page import Report
from tumorlab.results import Results

POCKET = {"ln": math.log, "log2": math.log2, "exp": math.exp, "max": max, "min": min}


def page_of(run):
    """Without its plots, which are slow."""
    report = Report(Results.from_dict(run.results))
    report.gallery = type("Empty", (), {"pictures": {}})
    report.reporter.__dict__["template"] = "report.html"
    return report.page()


def table_after(page, caption):
    table = page.split(f'"caption">{caption}')[1].split("</table>")[0]
    rows = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in table.split("<tr>")[1:]]
    return [dict(zip(rows[0], map(html.unescape, row), strict=True)) for row in rows[1:]]


def by_hand(page, patient, horizons):
    text = html.unescape(re.search(r'<pre class="equation">(.*?)</pre>', page, re.DOTALL)[1])
    text, values = re.sub(r"\n +", " ", text), dict(POCKET)
    for entry in table_after(page, "What to enter"):
        name, fill = entry["Predictor"], entry["If missing"]
        cell = patient[name]
        if entry["Enter"].startswith("Category"):
            for level, share in re.findall(r"\[(.*?)\] = ([\d.]+)", fill):
                text = text.replace(f"[{name} = {level}]", share) if pd.isna(cell) else text
            text = re.sub(rf"\[{name} = (.*?)\]", rf"({cell!r}=='\1')", text)
        elif entry["Enter"] == "Days since 1970-01-01":
            values[name] = (date.fromisoformat(cell) - date(1970, 1, 1)).days
        else:
            values[name] = float(fill.removeprefix("Use ") if pd.isna(cell) else cell)
    text = text.translate(str.maketrans({"×": "*", "−": "-", "^": "**", "[": "(", "]": ")"}))
    lines = dict(line.split(" = ") for line in text.splitlines() if line)

    def work(name):
        values[name] = eval(lines[name], dict(values))
        return values[name]

    for name in sorted(
        filter(re.compile(r"s\d|LP|D").match, lines), key=lambda n: "sLD".find(n[0])
    ):
        work(name)
    if not horizons:
        return [work(name) for name in lines if name.startswith("risk")]
    risks, values["S"] = {}, 1
    for row in table_after(page, "The baseline"):
        t, *_ = numbers = list(map(float, row.values()))
        values |= dict(zip(row, numbers, strict=True))
        if "gain" in lines:
            gain = [work(name) for name in ("a", "b", "gain")][-1]
            risks[t], values["S"] = max(risks.values(), default=0) + gain, work("next S")
        else:
            values |= {"S0": lambda _, s=numbers[1]: s, "t": t}
            risks[t] = work("risk(t)")
    values["risk"] = risks.get
    return [risks[t] if t in risks else work(f"risk({t})") for t in horizons]


def horizons_of(run):
    return [each["time"] for each in run.results.get("horizons", [])]


@pytest.mark.parametrize("name", STUDIES)
def test_the_printed_equation_gives_what_predict_does(name):
    run, patients = study(name), new_patients()
    page = page_of(run)
    found = [by_hand(page, patient, horizons_of(run)) for _, patient in patients.iterrows()]
    np.testing.assert_allclose(found, predicted_risks(run, patients), atol=1e-5)


@pytest.mark.parametrize("name", ["two classes", "survival", "competing"])
def test_the_worked_example_is_what_predict_gives(name):
    page = page_of(run := study(name))
    patient = {
        row["Predictor"]: row["Example"].split("(")[-1].strip(")")
        for row in table_after(page, "What to enter")
    }
    stated = re.findall(r" is (0\.\d+), or", page)
    expected = predicted_risks(run, pd.DataFrame([patient]))[0]
    np.testing.assert_allclose(np.array(stated, float), expected, rtol=1e-3)


@pytest.mark.parametrize("name", ["survival", "competing"])
def test_a_frozen_model_is_printed_at_any_horizon_and_without_errors(name):
    cohort = with_extras(followed(300, 5, competing=name == "competing"), 5)
    run = tumorlab.evaluate(study(name), cohort, horizon=[2.5, 41.5])
    page, patients = page_of(run), new_patients(8)
    found = [by_hand(page, patient, [2.5, 41.5]) for _, patient in patients.iterrows()]
    expected = predicted_risks(run, patients, horizon=[2.5, 41.5])
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert "p" not in run.tables["coefficients"]
    assert "The model is frozen" in page


def test_a_published_equation_and_its_update_are_printed(tmp_path):
    (tmp_path / "equation.toml").write_text(PUBLISHED)
    model, patients = tumorlab.define(tmp_path / "equation.toml"), followed(9, 3)
    run = tumorlab.evaluate(model, followed(), update="slope")
    page = page_of(run)
    assert "No risk can be given" in page
    after = re.sub(r'<pre class="equation">.*?</table>', "", page, count=1, flags=re.DOTALL)
    for text, own in (
        (page, model),
        (after.replace("The updated base", "The base"), run.updated_model),
    ):
        found = [by_hand(text, patient, [60])[0] for _, patient in patients.iterrows()]
        np.testing.assert_allclose(found, own.predict(patients).risk_60m, atol=1e-5)


def test_a_year_is_centred_so_that_the_baseline_is_a_patients():
    page = page_of(study("survival"))
    assert re.search(r"\(born − 19\d\d\)", page)
    assert all(0.01 < float(row["S0(t)"]) < 0.999 for row in table_after(page, "The baseline"))


def test_ratios_and_their_limits_equal_statsmodels():
    frame = biopsies().assign(tiny=lambda f: f.volume / 1000).drop(columns="volume")
    run = logistic(frame, "age * family + log2(psa) + zone + poly(tiny, 2)", **VALIDATED)
    formula = "cancer ~ age * family + np.log2(psa) + zone + tiny + I(tiny**2)"
    fit, table = smf.logit(formula, frame).fit(disp=0), run.tables["ratios"]
    table = table.set_index(["Predictor", "Comparison", "Where"]).sort_index()
    [(step, _)] = table.loc["tiny"].index
    high, low = map(float, step.split(" vs "))
    np.testing.assert_allclose([low, high], frame.tiny.quantile([0.25, 0.75]), atol=0.001)
    where = table.loc["family", "yes"].index[0]
    age = float(where.removeprefix("age = "))
    contrasts = {
        ("psa", "per doubling", ""): {"np.log2(psa)": 1},
        ("zone", "central", ""): {"zone[T.central]": 1},
        ("age", "per 1 unit", "family = yes"): {"age": 1, "age:family[T.yes]": 1},
        ("family", "yes", where): {"family[T.yes]": 1, "age:family[T.yes]": age},
        ("tiny", step, ""): {"tiny": high - low, "I(tiny ** 2)": high**2 - low**2},
    }
    for row, contrast in contrasts.items():
        test = fit.t_test(pd.Series(contrast).reindex(fit.params.index, fill_value=0).to_numpy())
        expected = np.exp([*test.effect, *test.conf_int()[0]])
        np.testing.assert_allclose(table.loc[row].to_numpy(float), expected, rtol=1e-5)
    assert table.loc["zone", "anterior", ""]["Odds ratio"] == 1
    assert "psa, per doubling" in run.summary()


def test_the_page_says_how_the_errors_came_about_or_why_there_are_none():
    assert "imputed 20 times" in page_of(study("survival"))
    assert "shrunk towards zero" in page_of(study("ridge"))
    assert "p" not in study("ridge").tables["coefficients"]
    frame = biopsies(150).assign(patient=np.arange(150) // 2)
    frame["sign"] = np.where((frame.cancer == 1) & (frame.index % 3 == 0), "yes", "no")
    run = logistic(frame, "age + I(age / 10) + sign", patient="patient", keep="sign", **VALIDATED)
    page = html.unescape(page_of(run))
    for words in ("had Firth's correction", "each of 75 patients", "were left out: age / 10"):
        assert page.count(words) == 2
    selected = logistic(biopsies(200), max_features=2, **VALIDATED)
    assert "selected on these data" in page_of(selected)


def test_item_22_says_whether_there_is_an_equation():
    def answer(run):
        return run.tables["tripod_ai"].set_index("Item").Where["22"]

    assert answer(study("ridge")) == "The equation"
    other = logistic(biopsies(120), method="knn", **VALIDATED)
    assert answer(other).startswith("Open: there is no equation")
    assert 'id="equation"' not in page_of(other)


def test_a_wide_model_has_every_term_in_its_table_and_the_largest_first():
    rng = np.random.default_rng(0)
    genes = pd.DataFrame(rng.normal(5, 1, (150, 400))).add_prefix("g")
    months = rng.exponential(60 * np.exp(5 - genes.g321)).round(1) + 0.1
    frame = genes.assign(months=months, status=(rng.random(150) < 0.8) * 1)
    run = cox(frame, method="cox", **VALIDATED)
    table, page = run.tables["coefficients"].set_index("Term"), page_of(run)
    assert len(table) == 400
    assert table.index[0] == "g321"
    assert len(run.results["model"]["equation"]["variables"]) == 30
    assert "at most 15 predictors" in page
    constant = re.search(r"× term(.*)", page)[1].replace("−", "-").replace(" ", "") or 0
    patients = genes[:5].assign(g321=np.nan)
    linear = patients.fillna(table["Term if missing"]) @ table.Coefficient + float(constant)
    risks = 1 - float(table_after(page, "The baseline")[0]["S0(t)"]) ** np.exp(linear)
    np.testing.assert_allclose(risks, run.predict(patients).risk_60, atol=1e-5)
