"""Rows that belong together are found from their values, and strangers are left apart."""

import numpy as np
import pandas as pd
import pytest
import relatives_simulation as simulation
from cohorts import clinic, cohort_of, found, metric, numbers, visits, wdbc
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import tumorlab
from tumorlab.auditing import relatives
from tumorlab.auditing.neighbours import nearest
from tumorlab.resampling.splits import assign_folds

GROUPING = {"relatives", "possible_relatives", "same_patient", "synthetic_rows", "duplicates"}


def memorised(cohort, groups):
    """The AUROC of a classifier that does nothing but remember."""
    X, y = np.nan_to_num(cohort.X / np.nanstd(cohort.X, axis=0)), cohort.y
    folds, risks = assign_folds(y, groups, 5, 0), np.zeros(len(y))
    for held in (folds == fold for fold in range(folds.max() + 1)):
        model = KNeighborsClassifier(2).fit(X[~held], y[~held])
        risks[held] = model.predict_proba(X[held])[:, 1]
    return roc_auc_score(y, risks)


def kinds(cohort):
    return {finding.kind for finding in cohort.findings}


@pytest.mark.parametrize("kind", sorted(simulation.RELATED.keys() - {"ten patients"}))
def test_noise_with_related_rows_scores_as_noise_or_is_refused(kind):
    frames = [simulation.RELATED[kind](np.random.default_rng(seed)) for seed in range(3)]
    cohorts = [cohort_of(frame, "cancer") for frame in frames]
    aurocs = [
        0.5 if any(finding.stops for finding in each.findings) else memorised(each, each.groups)
        for each in cohorts
    ]
    assert np.mean(aurocs) < 0.6
    whole = frames[0].drop(columns="cancer").filter(regex=r"^m\d|age|eight")
    control = type("Rows", (), {"X": whole.to_numpy(), "y": frames[0].cancer.to_numpy()})
    assert memorised(control, np.arange(len(whole))) > 0.58


def test_the_whole_study_is_honest_without_an_identifier():
    frame = visits().drop(columns="patient")
    run = tumorlab.train(frame, target="cancer", method="knn", effort="quick")
    assert 55 <= run.results["n_groups"] <= 60
    assert metric(run)["low"] < 0.5


@pytest.mark.parametrize("kind", ["P007a", "V1_P007", "10071", "a TCGA barcode", "a second column"])
def test_the_patients_are_counted_where_a_label_names_them(kind):
    assert cohort_of(simulation.RELATED[kind](np.random.default_rng(0)), "cancer").n_patients == 70


def test_ten_patients_with_many_rows_each_are_ten():
    frame = simulation.RELATED["ten patients"](np.random.default_rng(0))
    assert cohort_of(frame, "cancer").n_patients == 10


def test_honest_tables_are_hardly_ever_grouped_and_none_is_refused():
    cohorts = [
        cohort_of(simulation.honest(np.random.default_rng(seed)), "cancer") for seed in range(40)
    ]
    assert not any(finding.stops for cohort in cohorts for finding in cohort.findings)
    assert sum(cohort.groups.max() + 1 < 0.98 * cohort.n_rows_read for cohort in cohorts) <= 1
    assert not kinds(cohort_of(numbers(*wdbc()), "cancer")) & GROUPING


def test_smote_leaves_exactly_the_real_patients():
    frame = simulation.balanced(np.random.default_rng(1), "smote", decimals=6)
    cohort = cohort_of(frame.round(9), "cancer")
    assert set(range(260)) <= set(cohort.rows) and len(cohort.rows) <= 264


def test_relatives_that_cannot_be_sorted_out_stop_the_study_until_the_user_answers(monkeypatch):
    monkeypatch.setattr(relatives, "MAX_SEARCHED", 100)
    frame = visits().drop(columns="patient")
    with pytest.raises(tumorlab.InputError, match=r"visits or noisy copies.*`patient='none'`"):
        tumorlab.train(frame, target="cancer")
    run = tumorlab.train(frame, target="cancer", patient="none", method="logistic", effort="quick")
    assert "far too good" in str(run)


def test_patient_none_does_not_hide_a_column_that_repeats():
    frame = simulation.visits(np.random.default_rng(0), lambda who, _: {"patient": who}, spread=9)
    cohort = cohort_of(frame, "cancer", patient="none")
    assert found(cohort, "same_patient") == {"patient"}
    assert (cohort.n_patients, cohort.groups.max() + 1) == (210, 70)


@pytest.mark.parametrize("spell", ["TCGA-{:02}-{:04}".format, "H{:02}_{:04}".format])
def test_a_hospital_in_the_identifier_is_not_the_patient(spell):
    frame = clinic(400).sort_values("diagnosis")
    ids = [spell(row // 20, row) for row in range(400)]
    assert cohort_of(frame.assign(patient_id=ids)).groups.max() + 1 == 400


def test_a_day_of_sampling_is_not_the_patient():
    frame = clinic(400).drop(columns="patient_id").sort_values("diagnosis")
    cohort = cohort_of(frame.assign(seen=20190101 + np.arange(400) // 16))
    assert cohort.groups.max() + 1 == 400
    assert "seen" not in cohort.features


@pytest.mark.parametrize(("n_columns", "share"), [(4, 0.5), (10, 0.3), (14, 0.5), (30, 0.04)])
def test_strangers_with_the_same_answers_are_no_copies(n_columns, share):
    rng = np.random.default_rng(0)
    frame = numbers((rng.random((500, n_columns)) < share) * 1, rng.integers(2, size=500))
    assert not kinds(cohort_of(frame, "cancer")) & GROUPING


def test_copied_rows_of_answers_are_still_found():
    rng = np.random.default_rng(0)
    frame = numbers(rng.integers(2, size=(150, 12)), rng.integers(2, size=150))
    groups = cohort_of(pd.concat([frame] * 3), "cancer").groups.reshape(3, -1)
    assert (groups == groups[0]).mean() > 0.97


def test_nearest_neighbours_are_those_of_a_full_sort():
    points = np.random.default_rng(0).normal(size=(300, 7))
    squares = np.square(points[:, None] - points).sum(axis=2)
    near = nearest(points, 9, n_rows=200)
    np.testing.assert_array_equal(near.others, np.argsort(squares, axis=1)[:200, 1:10])
    np.testing.assert_allclose(near.squares, np.sort(squares, axis=1)[:200, 1:10], rtol=1e-4)
