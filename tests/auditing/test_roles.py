"""A name suggests a column's role, and its values decide."""

import numpy as np
import pytest
from cohorts import clinic, cohort_of, found, numbers

from tumorlab import InputError

FRAME = clinic(300)
Y = (FRAME.diagnosis == "malignant").to_numpy()
RNG = np.random.default_rng(0)
LEANING = (RNG.random(300) < np.where(Y, 0.8, 0.2)) * 1
GIVEN = (RNG.random(300) < np.where(Y, 0.7, 0.03)) * 1
FOLLOWED = np.where(Y, RNG.exponential(20, 300), RNG.uniform(30, 90, 300)).round(1)
LEVEL = RNG.normal(0.5 * Y, 1).round(3)


def words(codes, *levels):
    return np.array(levels)[codes]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("hospital_of_diagnosis", words(LEANING, "Leeds", "York"), "site"),
        ("recruiting_unit", words(LEANING, "North", "South"), "site"),
        ("Studienzentrum", LEANING + 1, "site"),
        ("Hôpital", words(LEANING, "Lyon", "Nice"), "site"),
        ("就诊医院", words(LEANING, "甲", "乙"), "site"),
        ("v7", words(LEANING, "Klinikum Nord", "Ospedale Sacco"), "site"),
        ("site", words(LEANING, "leeds", "york"), "site"),
        ("chemotherapy", words(GIVEN, "no", "yes"), "after_diagnosis"),
        ("Strahlentherapie", words(GIVEN, "nein", "ja"), "after_diagnosis"),
        ("化疗", GIVEN, "after_diagnosis"),
        ("estadio", GIVEN * RNG.integers(1, 5, 300), "after_diagnosis"),
        ("SITEID", LEANING + 1, "site"),
        ("v9", words(GIVEN, "Alive", "Dead"), "follow_up"),
        ("months", FOLLOWED, "follow_up"),
        ("dtime", FOLLOWED, "follow_up"),
        ("Überlebenszeit", FOLLOWED, "follow_up"),
        ("suivi", FOLLOWED, "follow_up"),
        ("v8", 2008 + 3 * LEANING + RNG.integers(4, size=300), "date"),
    ],
)
def test_what_is_not_medicine_is_left_out(name, values, kind):
    cohort = cohort_of(FRAME.assign(**{name: values}))
    assert name in found(cohort, kind)
    assert name not in cohort.features


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hpv_status", words(Y ^ (np.arange(300) % 30 == 0) * 1, "neg", "pos")),
        ("time_to_peak", RNG.normal(120 - 30 * Y, 20).round(1)),
        ("site", RNG.choice(["Cecum", "Sigmoid", "Ascending"], 300)),
        ("site", RNG.choice(["uvula", "vallecula"], 300)),
        ("germinal_centre", words(LEANING, "no", "yes")),
        ("age_days", RNG.integers(11_000, 30_000, 300)),
        ("year_of_birth", RNG.integers(1945, 1990, 300)),
        ("erythrocytes", RNG.normal(4.7e6, 5e5, 300).round()),
        ("PID1", LEVEL),
        ("OS9", LEVEL + 8),
        ("DSS1", RNG.poisson(900, 300)),
        ("symptom_duration_months", FOLLOWED),
        ("fibrosis_stage", np.where(Y, RNG.integers(3, 5, 300), RNG.integers(5, size=300))),
        ("Site", RNG.choice(["C18.0", "C18.7", "C20.9"], 300)),
        ("exudate", words(LEANING, "no", "yes")),
        ("prior_radiotherapy", GIVEN),
        ("hormone_therapy", (RNG.random(300) < np.where(Y, 0.4, 0.25)) * 1),
    ],
)
def test_an_honest_column_stays_whatever_its_name(name, values):
    frame = FRAME.copy()
    frame.insert(0, name, values)
    cohort = cohort_of(frame)
    assert name in cohort.features
    assert cohort.groups.max() + 1 == 300


def test_a_stage_precedes_a_relapse_so_it_stays_and_is_remarked():
    frame = FRAME.assign(relapse=Y * 1, stage=GIVEN * 2).drop(columns="diagnosis")
    cohort = cohort_of(frame, "relapse")
    assert "stage" in cohort.features
    assert found(cohort, "timing") == {"stage"}


def test_a_column_that_only_tells_the_year_again_goes_with_it():
    year = RNG.integers(2000, 2012, 300)
    cohort = cohort_of(FRAME.assign(year=year, era=words((year > 2005) * 1, "early", "late")))
    assert found(cohort, "date") == {"year", "era"}


def test_a_rare_mutation_is_not_constant():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(100), 3)
    frame = numbers(rng.normal(size=(300, 3)), who % 2, patient=who)
    cohort = cohort_of(frame.assign(flat=1, kras=(np.arange(300) % 30 == 1) * 1), "cancer")
    assert found(cohort, "constant") == {"flat"}


def test_true_zeros_are_not_suspected_and_impossible_ones_are():
    frame = FRAME.assign(
        pregnancies=RNG.poisson(2.5, 300),
        pack_years=RNG.gamma(2, 10, 300).round(1) * (RNG.random(300) < 0.6),
        nodes=RNG.geometric(0.4, 300) * (RNG.random(300) < 0.95),
        glucose=RNG.normal(110, 20, 300).round() * (np.arange(300) > 6),
    )
    assert found(cohort_of(frame), "possible_missing_code") == {"glucose"}


def test_what_one_class_never_has_is_remarked():
    cohort = cohort_of(FRAME.assign(tamoxifen=GIVEN * Y, smoker=GIVEN))
    assert found(cohort, "timing") == {"tamoxifen"}


def test_the_top_of_a_scale_is_no_missing_code():
    cohort = cohort_of(
        FRAME.assign(gleason=np.where(GIVEN, 9, 6 + LEANING), sex=np.where(GIVEN, 9, LEANING))
    )
    assert found(cohort, "missing_code") == {"sex"}


def test_fahrenheit_among_celsius_is_asked_about():
    celsius = RNG.normal(37, 0.5, 300)
    assert "fever" in cohort_of(FRAME.assign(fever=celsius.round(1))).features
    with pytest.raises(InputError, match=r"'fever'.*another unit"):
        cohort_of(FRAME.assign(fever=np.where(GIVEN, 32 + 1.8 * celsius, celsius).round(1)))
