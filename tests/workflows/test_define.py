"""A published equation as a model. The manual's examples are the ones tried."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, followed
from scipy.integrate import quad
from scipy.special import expit

import tumorlab

PAGE = (Path(__file__).parents[2] / "docs" / "other-models.md").read_text("utf-8")
LOGISTIC, MCLERNON = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
COMPETING = """
outcome = "status"
event = 1
censored = 0
time = "months"
unit = "years"
times = [1, 3]
horizon = [3, 1]
survival = [0.9, 0.7]
centre = 0.8
cutoff = 0.3
columns = { size = {}, age = {}, grade = { levels = ["low", "high"], missing = "high" } }
terms = { "log(size / 20)" = 1.5, "grade=high" = 0.8 }
competing = { event = 2, survival = [0.95, 0.6], terms = { "age - 60" = 0.05 } }
"""


@pytest.fixture
def define(tmp_path):
    def made(text):
        (tmp_path / "e.toml").write_text(text, "utf-8")
        tumorlab.define(tmp_path / "e.toml", out=tmp_path / "e.tumorlab", overwrite=True)
        return tumorlab.load(tmp_path / "e.tumorlab")

    return made


def by_hand(f):
    spiky = f.margin == "spiculated"
    marker = 0.5 * np.log2(f.marker.fillna(600))
    return expit(-9.5 + 0.06 * f.age + marker + 2.1 * spiky - 0.4 * spiky * (f.age > 70))


def test_a_logistic_equation_scores_as_by_hand(define):
    scores = define(LOGISTIC).predict(clinic())
    assert np.allclose(scores.p_malignant, by_hand(clinic()), atol=1e-11)
    assert (scores.decision == "malignant").equals(by_hand(clinic()) >= 0.2)


def test_nothing_is_quietly_filled(command):
    frame = clinic(8).astype({"marker": object})
    frame.loc[0, "age"], frame.loc[1, "margin"], frame.loc[2, "marker"] = np.nan, "round", 0
    frame.loc[3, "marker"], frame.loc[4, "age"] = "haemolysed", 12
    frame.to_csv("new.csv", index=False)
    Path("e.toml").write_text(LOGISTIC, "utf-8")
    assert "log2(marker)" in command("define e.toml --out m.tumorlab").out
    assert command("define e.toml --out e.toml --overwrite").status == 2
    assert command("predict m.tumorlab new.csv --out s.csv").status == 0
    assert "nan" not in Path("s.csv").read_text("utf-8").replace("malignant", "")
    for scores in (pd.read_csv("s.csv"), tumorlab.predict("m.tumorlab", "new.csv")):
        is_unscored = [True] * 4 + [False] * 4
        assert (
            scores.p_malignant.isna().tolist() == scores.prediction.isna().tolist() == is_unscored
        )
        assert (scores.decision == "refer").tolist() == [True] * 5 + [False] * 3
        assert scores["flags"][2] == "log2(marker): undefined; not scored"
        assert "age: below the equation's range" in scores["flags"][4]


def test_other_units_are_refused(define):
    with pytest.raises(tumorlab.InputError, match=r"'age' \(18 to 95 years\)"):
        define(LOGISTIC).predict(clinic().eval("age = age * 12"))
    with pytest.raises(tumorlab.InputError, match="another unit"):
        tumorlab.evaluate(define(COMPETING), followed().rename(columns={"months": "t"}), time="t")


def test_its_report_pretends_no_training_data_and_it_can_be_updated(define, tmp_path):
    frame = clinic(300)
    frame.loc[:9, "age"] = np.nan
    run = tumorlab.evaluate(define(LOGISTIC), frame, update="slope", out=tmp_path / "run")
    assert run.results["n_rows"] == 290 and "shift" not in run.results
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    assert "10 of 300 rows" in page and "published equation (An example)" in page
    for words in ("developed on", "training data", "Shift since", "In development", "conformal"):
        assert words not in page
    update = run.typed_results.update
    found = {each.term: each.estimate for each in update.coefficients}
    assert found["log2(marker)"] == pytest.approx(0.5 * update.lines[0].slope)
    assert tumorlab.predict(tmp_path / "run", frame).p_malignant.isna().sum() == 10
    assert "updated on" in tumorlab.evaluate(tmp_path / "run", frame).findings[0].message


def test_two_causes_give_the_cumulative_incidence(define):
    model, frame = define(COMPETING), followed(300, competing=1)
    frame.loc[0, "grade"] = None
    scores = model.predict(frame)
    for row in frame.head(3).itertuples():
        own = np.exp(1.5 * np.log(row.size / 20) + 0.8 * (row.grade != "low") - 0.8)
        own, other = (
            own * -np.log([1, 0.9, 0.7]),
            np.exp(0.05 * (row.age - 60)) * -np.log([1, 0.95, 0.6]),
        )

        def density(t, own=own, other=other):
            hazard = own[1] if t < 1 else (own[2] - own[1]) / 2
            return hazard * np.exp(-np.interp(t, [0, 1, 3], own + other))

        assert scores.risk_3y[row.Index] == pytest.approx(quad(density, 0, 3, points=[1])[0])
    with pytest.raises(tumorlab.InputError, match="baseline at 1 and 3 years alone"):
        model.predict(frame, horizon="2y")
    run = tumorlab.evaluate(model, frame, update="slope")
    assert len(run.typed_results.update.lines) == 4
    assert run.typed_results.update.metrics["oe_ratio"].value == pytest.approx(1, abs=0.06)
    assert "risk_groups" in run.figures


@pytest.mark.parametrize(
    ("text", "old", "new", "words"),
    [
        (LOGISTIC, "intercept", "intercep", "did you mean 'intercept'"),
        (LOGISTIC, "intercept = -9.5", "", "exactly one of"),
        (LOGISTIC, "cutoff = 0.2", "cutoff = 20", "between 0 and 1"),
        (LOGISTIC, "cutoff = 0.2", "", "'cutoff' is needed"),
        (LOGISTIC, "cutoff = 0.2", "cutoff = 0.2\ncentre = 1", "no key 'centre'"),
        (LOGISTIC, "range", "rnage", r"\[columns.age\].*did you mean 'range'"),
        (LOGISTIC, "log2(marker)", "log2(markr)", "did you mean 'marker'"),
        (LOGISTIC, '"log2(marker)"', "log2(marker)", "line 14"),
        (LOGISTIC, "log2(marker)", "open(marker)", "no function 'open'"),
        (LOGISTIC, "log2(marker)", "log2(age)", "no term uses 'marker'"),
        (LOGISTIC, 'spiculated" = 2.1', 'spicy" = 2.1', "no category 'spicy'"),
        (LOGISTIC, "= 2.1", '= "2,1"', "takes a number"),
        (LOGISTIC, "= 2.1", "= nan", "takes a number"),
        (LOGISTIC, "age / 10", "rcs(age, 4)", "their places"),
        (LOGISTIC, "(age > 70)", "age > 70", "in brackets"),
        (LOGISTIC, "age / 10", "margin", "two coefficients"),
        (LOGISTIC, "[18, 95]", "[18, 95], missing = 999", "within 'range'"),
        (MCLERNON, "[0.303965, -0.811167]", "0.3", "a coefficient for each"),
        (MCLERNON, "[0.803806]", "[80.4]", "between 0 and 1"),
        (MCLERNON, "[5]", "[3, 5]", "'horizon' is needed"),
        (MCLERNON, 'unit = "years"', 'unit = "moons"', "one of 'days'"),
        (COMPETING, "[0.9, 0.7]", "[0.1, 0.3]", "never rises"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_is_named(define, text, old, new, words):
    with pytest.raises(tumorlab.InputError, match=rf"e\.toml.*{words}"):
        define(text.replace(old, new))


def test_mclernons_models_match_their_external_validation(define, shared):
    gbsg = pd.read_csv(shared / "survival" / "gbsg.csv").eval("years = rfstime / 365.25")
    gbsg = gbsg.assign(status=gbsg.status * (gbsg.years <= 5), years=gbsg.years.clip(upper=5))
    with_pgr = MCLERNON + '"rcs(min(pgr, 1360), c(0, 41, 486))" = [-0.002930, 0.012672]'
    basic = ("0.341842", "0.573555", "0.303965", "0.811167", "0.361710", "0.803806", "[columns]")
    fuller = ("0.320448", "0.554186", "0.304993", "0.819818", "0.305189", "0.760495")
    for old, new in zip(basic, (*fuller, "[columns]\npgr = {}"), strict=True):
        with_pgr = with_pgr.replace(old, new)
    names = ("harrell_c", "c_index", "oe_ratio", "calibration_slope", "net_benefit")
    for text, expected in (
        (MCLERNON, [0.65240, 0.63537, 1.01739, 1.05620, 0.36150]),
        (with_pgr, [0.67458, 0.65698, 0.99379, 1.14375, 0.35948]),
    ):
        metrics = tumorlab.evaluate(define(text), gbsg).metrics
        assert [metrics[name].value for name in names] == pytest.approx(expected, abs=1e-4)
