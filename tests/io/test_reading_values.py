"""Cells to numbers, dates, categories and classes."""

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, cohort_of, column, found, message

import tumorlab
from tumorlab import InputError

N = 60
FRAME = clinic(N)


def with_cells(*cells, filler=None):
    rest = filler or [f"{value:.1f}" for value in np.random.default_rng(0).uniform(1, 90, N)]
    return FRAME.assign(level=[*cells, *(rest * N)[: N - len(cells)]])


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("<0.6", 0.6), (">5000.00\t", 5000), ("≤ 2", 2), ("1.5E+03", 1500), ("1,234.5", 1234.5),
        ("1,234", 1234), ("1\u00a0234.5", 1234.5), ("1'234.5", 1234.5), ("−3.5", -3.5),
        ("１２.５", 12.5), ("+7", 7), (".5", 0.5), ("12,5", 12.5), ("not done", np.nan),
    ],
)  # fmt: skip
def test_a_number_among_decimal_points(cell, value):
    cohort = cohort_of(with_cells(cell))
    np.testing.assert_equal(column(cohort, "level")[0], value)
    assert not found(cohort, "damaged_cells")


@pytest.mark.parametrize(
    ("cell", "value"),
    [("1.234,5", 1234.5), ("1.234", 1234), ("250.000", 250_000), ("1,234", 1.234), ("<0,6", 0.6)],
)
def test_a_number_among_decimal_commas(cell, value):
    cohort = cohort_of(with_cells(cell, filler=["12,5", "3,25", "40", "0,1"]))
    np.testing.assert_array_equal(column(cohort, "level")[:3], [value, 12.5, 3.25])


def test_a_number_that_reads_both_ways_is_not_guessed():
    frame = with_cells("1,234", filler=[str(n) for n in range(30)])
    with pytest.raises(InputError, match=r"'level', row 1, '1,234'.*`decimal="):
        cohort_of(frame)
    assert column(cohort_of(frame, decimal=","), "level")[0] == 1.234
    assert column(cohort_of(frame, decimal="."), "level")[0] == 1234


def test_units_are_converted_where_that_is_certain():
    cohort = cohort_of(with_cells("2 cm", "3 kg", filler=[f"{n} mm" for n in range(5, 25)]))
    np.testing.assert_array_equal(column(cohort, "level")[:4], [20, np.nan, 5, 6])
    assert found(cohort, "damaged_cells") == {"level"}


@pytest.mark.parametrize("cell", ["approx 12", "1O.5", "3..2", "inf", "-Infinity", "1e300"])
def test_a_damaged_cell_is_named_and_the_column_stays_numeric(cell):
    cohort = cohort_of(with_cells("4.5", "7.25", cell))
    np.testing.assert_array_equal(column(cohort, "level")[:3], [4.5, 7.25, np.nan])
    assert "'level'" in message(cohort, "damaged_cells")
    assert "row 3" in message(cohort, "damaged_cells")


def test_many_words_among_numbers_need_the_users_word():
    frame = with_cells(*["not detected"] * 15)
    with pytest.raises(InputError, match=r"'level'.*'not detected'.*rows 1, 2"):
        cohort_of(frame)
    assert np.isnan(column(cohort_of(frame, numeric="level"), "level")).sum() == 15
    assert np.isnan(column(cohort_of(frame, missing="level=not detected"), "level")).sum() == 15
    assert "level" not in cohort_of(frame, drop="level").features


@pytest.mark.parametrize(
    "levels", [["2", "3", "4a", "4b", "5"], ["<50", ">=50"], ["+", "-"], ["mild", "none"]]
)
def test_scales_and_bands_are_categories(levels):
    cohort = cohort_of(with_cells(filler=levels))
    assert [set(p.levels) for p in cohort.predictors if p.name == "level"] == [set(levels)]


def test_missing_codes_apply_to_one_column_or_all():
    frame = with_cells("123", "123.0").assign(age=lambda f: f.age.mask(f.index == 0, 123))
    one, every = cohort_of(frame, missing="level=123"), cohort_of(frame, missing=123)
    assert np.isnan(column(one, "level")).sum() == 2
    assert column(one, "age")[0] == 123
    assert np.isnan(column(every, "age")[0])


def test_a_missing_code_of_zero_spares_the_outcome():
    frame = FRAME.assign(diagnosis=np.arange(N) % 3)
    assert cohort_of(frame, missing=0).classes == (0, 1, 2)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y/%m/%d 14:30",
        None,
    ],
)
def test_dates_are_left_out_and_read_as_days_if_kept(spelling):
    days = np.random.default_rng(0).integers(18_000, 19_000, N)
    dates = pd.to_datetime(days, unit="D")
    frame = FRAME.assign(seen=dates.strftime(spelling) if spelling else dates)
    assert found(cohort_of(frame), "date") == {"seen"}
    np.testing.assert_array_equal(column(cohort_of(frame, keep="seen"), "seen"), days)


def test_a_date_that_reads_both_ways_is_not_guessed():
    with pytest.raises(InputError, match="day first or month first"):
        cohort_of(with_cells(filler=["01/02/2024", "03/04/2024"]), keep="level")


def labelled(negative, positive):
    return FRAME.assign(
        diagnosis=[positive if d == "malignant" else negative for d in FRAME.diagnosis]
    )


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("B", "M"), ("no", "Yes"), (False, True), (0, 1), (-1, 1), ("normal", "Cancer"),
        ("no cancer", "cancer"), ("non-malignant", "malignant"), ("control", "case"),
    ],
)  # fmt: skip
def test_a_plain_positive_class_is_understood(negative, positive):
    assert cohort_of(labelled(negative, positive)).classes == (negative, positive)


@pytest.mark.parametrize(
    "labels", [(1, 2), (2, 4), ("F", "M"), ("A", "B"), ("lung cancer", "liver cancer")]
)
def test_an_unclear_positive_class_is_asked_for(labels):
    with pytest.raises(InputError, match="`positive`"):
        cohort_of(labelled(*labels))
    assert cohort_of(labelled(*labels), positive=str(labels[0])).outcome.positive == labels[0]


@pytest.mark.parametrize(
    "labels", [(False, True), (-1, 1), (2, 4), ("B", "M"), ("0", "1"), (0.0, 1.0)]
)
def test_labels_keep_their_values_and_type_through_the_model_file(labels, tmp_path):
    frame = labelled(*labels)
    tumorlab.train(
        frame,
        target="diagnosis",
        positive=labels[1],
        method="logistic",
        no_validation=True,
        out=tmp_path,
    )
    predictions = tumorlab.load(tmp_path).predict(frame).prediction.tolist()
    assert {(type(p), p) for p in predictions} == {(type(label), label) for label in labels}


def test_rows_without_an_outcome_are_excluded_and_counted():
    frame = FRAME.assign(diagnosis=[None, "-", *FRAME.diagnosis[2:]])
    cohort = cohort_of(frame)
    assert (cohort.classes, len(cohort.y), cohort.n_rows_read) == (
        ("benign", "malignant"),
        N - 2,
        N,
    )
    assert "rows 1 and 2" in message(cohort, "missing_outcome")


def test_several_classes_can_be_chosen_or_set_against_the_rest():
    frame = FRAME.assign(diagnosis=["normal", "benign", "malignant"] * (N // 3))
    assert cohort_of(frame).outcome.positive is None
    chosen = cohort_of(frame, classes="Benign, malignant")
    assert (chosen.classes, len(chosen.y)) == (("benign", "malignant"), 40)
    against = cohort_of(frame, positive="benign")
    assert (against.classes, against.y.sum()) == (("not benign", "benign"), 20)
    assert "'malignant' (20) and 'normal' (20)" in message(against, "pooled_classes")


def test_too_many_categories_or_classes_are_refused():
    frame = clinic(1100)
    with pytest.raises(InputError, match="1,100 categories, past the limit"):
        cohort_of(frame, keep="patient_id", categorical="patient_id")
    with pytest.raises(InputError, match="limit is 50 classes"):
        cohort_of(frame, target="marker")
