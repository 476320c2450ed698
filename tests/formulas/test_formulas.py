import numpy as np
import pytest
import statsmodels.formula.api as smf
from regression_studies import biopsies, cox, followed, logistic, table_of

import tumorlab
from tumorlab.formulas.design import design_of, knots_of
from tumorlab.formulas.formula import Formula


@pytest.fixture(scope="module")
def frame():
    return biopsies(300)


@pytest.fixture(scope="module")
def dataset(frame):
    return logistic(frame).cohort.dataset


def design(text, dataset):
    names = [kind.name for kind in dataset.column_types()]

    def find(name):
        if name not in names:
            raise tumorlab.InputError(name)
        return name

    return design_of(Formula.read(text, names, find), dataset)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("age * family", "age family=yes age:family=yes"),
        ("age + age:zone", "age age:zone=central age:zone=peripheral"),
        ("age:family", "age:family=no age:family=yes"),
        ("(age + psa + volume)^2 - psa:volume", "age psa volume age:psa age:volume"),
        (". - zone - family", "age psa volume"),
        ("1 + age + age^2 + age", "age age^2"),
        ("rcs(age, 4) + poly(psa, 2)", "age age' age'' psa psa^2"),
        ('factor(zone, ref="Central")', "zone=anterior zone=peripheral"),
        ("relevel(family, 'yes') + age * family", "family=no age age:family=no"),
        ('C(zone, Treatment(reference="central"))', "zone=anterior zone=peripheral"),
        ('np.log(Q("psa")) + (zone == "central")', "log(psa) zone=central"),
    ],
)
def test_terms(text, terms, dataset):
    assert [str(term) for term in design(text, dataset).terms] == terms.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("age / 10", lambda f: f.age / 10),
        ("I(psa / volume^2 * 3 - 1 - age)", lambda f: f.psa / f.volume**2 * 3 - 1 - f.age),
        ("I(-age^2 + 2^-1)", lambda f: -(f.age**2) + 0.5),
        ("I(age - (psa - volume))", lambda f: f.age - (f.psa - f.volume)),
        ("I(age / (psa / volume))", lambda f: f.age / (f.psa / f.volume)),
        ("log10(pmin(psa, 10) + 1e-1)", lambda f: np.log10(f.psa.clip(upper=10) + 0.1)),
        ("log(psa, base=3)", lambda f: np.log(f.psa) / np.log(3)),
        ("(age >= 65)", lambda f: f.age >= 65),
        ('I(zone != "central")', lambda f: f.zone != "central"),
    ],
)
def test_values_and_names_that_read_back(text, expected, frame, dataset):
    terms = design(text, dataset)
    np.testing.assert_allclose(terms(dataset.X)[:, 0], expected(frame))
    if "zone" not in text:
        again = design(f"I({terms.terms[0]})", dataset)
        np.testing.assert_allclose(again(dataset.X)[:, 0], expected(frame))


def test_a_spline_is_a_natural_cubic_spline_at_harrells_knots(frame):
    low, *inner, high = frame.age.quantile([0.05, 0.35, 0.65, 0.95])
    peer = smf.logit(
        f"cancer ~ 0 + cr(age, knots={inner}, lower_bound={low}, upper_bound={high})", frame
    ).fit(disp=0)
    risks = logistic(frame, "rcs(age, 4)").predict(frame).p_1
    np.testing.assert_allclose(risks, peer.predict(frame), atol=1e-7)


def test_tied_values_still_give_distinct_knots():
    nodes = np.random.default_rng(0).negative_binomial(0.3, 0.1, 2000).astype(float)
    assert (nodes == 0).mean() > 0.45
    assert len(knots_of(nodes, 4)) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os')", "no function '__import__'"),
        ("age + ", "ends too soon"),
        ("age; psa", "';' is out of place after 'age'"),
        ("agee", "did you mean 'age'"),
        ("age > 60 + psa", "comparison in brackets"),
        ("psa / volume", r"inside I\(\)"),
        ("(age - psa)", "is not there"),
        ("(age - 60)^2", "no term"),
        ("0 + age", "intercept is always there"),
        ("log(zone)", "holds categories"),
        ('factor(zone, "apex")', "no category 'apex'"),
        ("rcs(age, 2)", "from 3 to 10 knots"),
        ("log(age - 65)", "no value in 1.. rows"),
        ("log(rcs(age))", "does not give one number"),
        ("age + cancer", "It is the outcome"),
        ("psa ~ age", "before its ~"),
        ("(" * 99 + "age" + ")" * 99, "nested"),
        ("*".join(f"(age > {n})" for n in range(30)), "more than 1,000 terms"),
    ],
)
def test_refusals(text, message, frame):
    with pytest.raises(tumorlab.InputError, match=message):
        logistic(frame, text)


def test_random_text_gives_a_design_or_an_input_error(dataset):
    words = [*"+-*/:^(),.=<>[]`'\"~", "==", " ", "age", "zone", "psa", "1", "3", "0.5", "1e999"]
    words += ["rcs(", "log(", "I(", "factor(", "poly(", "min(", "c(", "Q(", '"central"', "ref="]
    rng, n_designs = np.random.default_rng(0), 0
    for _ in range(20_000):
        text = rng.choice(["", "age+", "I(", "rcs(age,"]) + "".join(
            rng.choice(words, rng.integers(1, 6))
        )
        try:
            terms = design(text + ")" * (text.count("(") - text.count(")")), dataset)
        except tumorlab.InputError:
            continue
        n_designs += terms.check(5) > 0
    assert n_designs > 200


def test_columns_with_spaces_and_signs_need_no_quotes(frame):
    named = frame.rename(columns={"psa": "CA19-9", "age": "Age (years)", "volume": "gland size"})
    run = logistic(named, "cancer ~ log(CA19-9) + Age (years) + Gland  Size", target=None)
    assert list(table_of(run).index) == ["intercept", "log(CA19-9)", "Age (years)", "gland size"]


def test_the_left_side_names_a_time_to_event():
    frame = followed(200)
    unsaid = {"target": None, "time": None, "positive": None, "horizon": "5y, 2y"}
    run = cox(frame, "Surv(months, status == 1) ~ psa", **unsaid)
    assert run.model.outcome.risk_columns == ["risk_5y", "risk_2y"]
    assert table_of(run).equals(table_of(cox(frame, "psa")))


def test_factor_reads_numbers_as_categories_and_flags_a_new_one(frame):
    run = logistic(frame.assign(grade=np.arange(300) % 3 + 1), "psa + factor(grade, 2)")
    assert list(table_of(run).index) == ["intercept", "psa", "grade=1", "grade=3"]
    assert "unseen category '4'" in run.predict(frame[:1].assign(grade=4))["flags"][0]


def test_a_column_that_the_audit_removes_stops_the_run(frame):
    leaky = frame.assign(report=frame.cancer.map({0: "clear", 1: "tumour"}))
    with pytest.raises(tumorlab.InputError, match=r"names 'report'.*`keep"):
        logistic(leaky, "psa + report")
    assert "report=tumour" not in table_of(logistic(leaky, ". - age")).index


def test_a_patient_for_whom_a_term_is_undefined_is_flagged_and_referred(frame, tmp_path):
    logistic(frame, "log(volume - 19) + psa", out=tmp_path)
    scored = tumorlab.load(tmp_path).predict(frame[:2].assign(volume=[19, 50], psa=40))
    assert ["log(volume - 19): undefined" in flags for flags in scored["flags"]] == [True, False]
    assert scored.decision[0] == "refer"


def test_a_ridge_takes_a_formula_and_a_forest_does_not(frame):
    terms = table_of(logistic(frame, "log2(psa) * family", method="logistic")).index
    assert list(terms) == ["intercept", "log2(psa)", "family=yes", "log2(psa):family=yes"]
    with pytest.raises(tumorlab.InputError, match="finds its own terms"):
        logistic(frame, "log2(psa)", method="random-forest")
