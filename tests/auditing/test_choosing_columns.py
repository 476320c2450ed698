"""Columns are chosen by name, by list and by pattern."""

import numpy as np
import pytest
from cohorts import clinic, cohort_of

import tumorlab

NAMES = ["Dx1", "Dx2", "Dx*", "age,size", "dose [mg]", "dose m"]
NOISE = np.random.default_rng(0).normal(size=(len(NAMES), len(clinic())))
FRAME = clinic().assign(**dict(zip(NAMES, NOISE, strict=True)))


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("size, AGE", {"age", "size"}),
        ("age,size", {"age,size"}),
        ("Dx*", {"Dx*"}),
        (["d?1", "age"], {"Dx1", "age"}),
        ("age,dx?", {"age", "Dx1", "Dx2", "Dx*"}),
        ("*[mg]", {"dose [mg]"}),
    ],
)
def test_predictors_and_drop_name_the_same_columns(asked, meant):
    assert set(cohort_of(FRAME, predictors=asked).features) == meant
    assert set(cohort_of(FRAME).features) - set(cohort_of(FRAME, drop=asked).features) == meant


def test_a_pattern_that_matches_nothing_is_refused():
    with pytest.raises(tumorlab.InputError, match=r"no column 'Rx\*' for `predictors`"):
        cohort_of(FRAME, predictors="age,Rx*")


def test_named_predictors_are_audited_and_the_report_says_who_chose_them(tmp_path):
    frame = clinic().assign(copy=lambda frame: frame.diagnosis)
    study = {"target": "diagnosis", "method": "logistic", "effort": "quick"}
    run = tumorlab.train(frame, **study, predictors="size,copy,patient_id", out=tmp_path)
    assert run.model.features == ["size"]
    assert "choice (size,copy,patient_id)" in (tmp_path / "report.html").read_text("utf-8")
    assert cohort_of(frame, predictors="size", keep="c*").features == ("size", "copy")
