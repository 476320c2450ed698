import leak_simulation
import numpy as np
import pytest
from cohorts import clinic, cohort_of, found, message, numbers, visits, wdbc

from tumorlab import InputError

FRAME = clinic(300)
Y = (FRAME.diagnosis == "malignant").to_numpy()
HONEST = ("age", "size", "marker", "margin")


def test_simulated_leaks_are_caught_and_honest_markers_stay():
    trials = leak_simulation.simulate(2, sizes=(300,))
    # Under a neutral name, follow-up time is indistinguishable from a marker.
    visible = trials[trials.telling | (trials.kind != "follow-up")]
    assert visible.caught.mean() >= 0.95
    assert trials.lost.sum() <= 0.01 * trials.honest.sum()


def test_wdbc_keeps_all_its_strong_markers():
    assert len(cohort_of(numbers(*wdbc()), "cancer").features) == 30


def test_two_excellent_honest_markers_are_not_taken_for_a_rule():
    rng = np.random.default_rng(0)
    X = rng.normal(2.9 * Y[:, None], 1, (len(Y), 3))
    assert len(cohort_of(numbers(X, Y), "cancer").features) == 3


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("copy", Y * 1, "restates_outcome"),
        ("stage", np.where(Y, "II", None), "filled_for_one_class"),
        (
            "grading",
            np.where(Y & (np.arange(300) % 2 == 0), "high", "not applicable"),
            "filled_for_one_class",
        ),
        ("Hospital", np.arange(300) % 3, "site"),
        ("OS_months", np.arange(300) % 50 + 0.5, "follow_up"),
        ("n", np.arange(300), "row_counter"),
    ],
)
def test_a_leak_is_left_out_and_keep_brings_it_back(name, values, kind):
    frame = FRAME.assign(**{name: values})
    cohort = cohort_of(frame)
    assert (cohort.features, found(cohort, kind)) == (HONEST, {name})
    assert "`keep`" in message(cohort, kind)
    kept = cohort_of(frame, keep=name)
    assert name in kept.features
    assert "may be too good" in message(kept, kind)


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("site", ["left breast", "right breast"]),
        ("tumour_site", ["C1", "C2", "C3"]),
        ("thyroid", [1, 2, 3]),
        ("family history of recurrence", ["yes", "no"]),
        ("hospital_days", range(20)),
        ("patient_age", range(40, 80)),
        ("T", [1, 2, 3, 4]),
    ],
)
def test_an_innocent_name_is_not_misread(name, levels):
    frame = FRAME.assign(**{name: np.random.default_rng(0).choice(levels, len(FRAME))})
    assert name in cohort_of(frame).features


def test_a_third_class_derived_from_two_results_is_caught():
    a, b = np.random.default_rng(0).integers(3, size=(2, 300))
    frame = FRAME.assign(a=a, b=b, diagnosis=np.maximum(a, b))
    assert found(cohort_of(frame), "determines_outcome") == {"a", "b"}


@pytest.mark.parametrize("name", ["patient", "PatientID", "subject no", "id", "v9"])
@pytest.mark.parametrize("spell", [int, "P{:03}".format])
def test_a_repeating_patient_column_is_found_under_any_name(name, spell):
    frame = visits()
    cohort = cohort_of(
        frame.assign(patient=frame.patient.map(spell)).rename(columns={"patient": name}), "cancer"
    )
    assert (cohort.patient_column, cohort.n_patients) == (name, 60)
    assert name not in cohort.features


def test_the_patient_is_found_at_the_start_of_a_specimen_name():
    frame = visits()
    names = [f"K{patient}-{i}" for i, patient in enumerate(frame.pop("patient"))]
    assert cohort_of(frame.assign(specimen=names), "cancer").n_patients == 60


def test_a_table_sorted_by_age_has_no_patient_column():
    frame = FRAME.drop(columns="patient_id").sort_values(["diagnosis", "age"])
    cohort = cohort_of(frame)
    assert (cohort.patient_column, cohort.features) == (None, HONEST)


def test_a_dropped_patient_column_still_groups_and_none_turns_that_off():
    assert cohort_of(visits(), "cancer", drop="patient").n_patients == 60
    assert cohort_of(visits(), "cancer", patient="none").n_patients == 240


def test_a_patient_named_once_in_merged_cells_keeps_all_their_rows():
    frame = visits().sort_values("patient")
    merged = frame.assign(patient=frame.patient.mask(frame.patient.duplicated()))
    np.testing.assert_array_equal(cohort_of(merged, "cancer").groups, frame.patient)


def test_many_rows_of_unknown_patients_are_refused():
    frame = visits()
    with pytest.raises(InputError, match="cannot be kept apart"):
        cohort_of(frame.assign(patient=frame.patient.mask(frame.index % 3 == 0)), "cancer")


def test_copies_share_a_group_even_with_another_name_or_outcome():
    frame = FRAME.copy()
    frame.loc[:9, list(HONEST)] = frame.loc[10:19, list(HONEST)].to_numpy()
    cohort = cohort_of(frame)
    np.testing.assert_array_equal(cohort.groups[:10], cohort.groups[10:20])
    assert (cohort.groups.max() + 1, cohort.n_patients) == (290, 300)
    assert message(cohort, "conflicting_duplicates").startswith(
        f"{2 * (Y[:10] != Y[10:20]).sum()} rows"
    )


def test_strangers_who_match_on_coarse_columns_are_not_joined():
    cohort = cohort_of(FRAME[["margin", "diagnosis"]])
    assert cohort.groups.max() + 1 == 300


def test_notes_are_reported_and_nothing_is_removed():
    rng = np.random.default_rng(0)
    frame = FRAME.assign(
        flat=np.where(np.arange(300) == 0, np.nan, 0.5),
        patchy=np.where(rng.random(300) < 0.2 + 0.4 * Y, np.nan, rng.random(300)),
        pressure=np.where(np.arange(300) < 9, 0, rng.normal(80, 10, 300).round()),
        typo=np.where(np.arange(300) == 0, 1e9, rng.random(300)),
    )
    cohort = cohort_of(frame)
    assert len(cohort.features) == 8
    assert found(cohort, "constant") == {"flat"}
    assert found(cohort, "uneven_missingness") == {"patchy"}
    assert found(cohort, "possible_missing_code") == {"pressure"}
    assert found(cohort, "damaged_cells") == {"typo"}
    assert "has 16 patients" in message(cohort_of(clinic(40)), "few_events")
