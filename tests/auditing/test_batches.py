"""A batch that is tied to the outcome must not pass for the disease."""

import numpy as np
import pytest
from cohorts import cohort_of, found, metric, numbers

import tumorlab

QUICK = {"target": "cancer", "method": "logistic", "effort": "quick"}


def shifted(tie, signal=0.0, name="batch", levels=("A", "B"), n=400):
    """Markers that move with the batch. `tie` is the share of cases in the second one."""
    rng = np.random.default_rng(0)
    y = np.arange(n) % 2
    batch = (rng.random(n) < np.where(y, tie, 1 - tie)) * 1
    X = rng.normal(size=(n, 8)) + 1.5 * batch[:, None]
    X[:, 0] = rng.normal(signal * y)
    return numbers(X, y, **{name: np.array(levels)[batch]})


@pytest.mark.parametrize(
    ("name", "levels", "options"),
    [
        ("batch", ("A", "B"), {}),
        ("batch", (1, 2), {"drop": "batch"}),
        ("Zentrum", ("Ulm", "Kiel"), {}),
        ("v1", (2011, 2019), {}),
        ("v2", ("2011-03-01", "2011-09-01"), {}),
        ("v3", ("x", "y"), {"site": "v3"}),
    ],
)
def test_the_headline_is_free_of_the_batch_effect(name, levels, options):
    run = tumorlab.train(shifted(0.85, name=name, levels=levels), **QUICK, **options)
    assert metric(run)["low"] < 0.5
    assert run.results["methods"]["logistic"]["pooled"]["auroc"]["value"] > 0.75


def test_a_true_marker_shows_within_batches():
    assert metric(tumorlab.train(shifted(0.8, signal=1.5), **QUICK))["value"] > 0.78


def test_a_batch_that_is_not_tied_changes_nothing():
    assert cohort_of(shifted(0.5), "cancer").batches is None


@pytest.mark.parametrize("options", [{}, {"drop": "batch"}, {"no_validation": True}])
def test_a_confounded_study_stops_whatever_is_dropped(options):
    with pytest.raises(tumorlab.InputError, match=r"'batch'.*confounded.*`site='none'`"):
        tumorlab.train(shifted(0.995), **QUICK, **options)


def test_the_audit_lists_it_and_site_none_answers_it():
    assert found(cohort_of(shifted(1), "cancer"), "confounded") == {"batch"}
    assert metric(tumorlab.train(shifted(1), **QUICK, site="none"))["value"] > 0.95


def test_a_holdout_cannot_hide_that_the_rest_is_confounded():
    frame = shifted(1).assign(part=np.where(np.arange(400) < 120, "test", "train"))
    frame.loc[:119, "batch"] = np.tile(["A", "A", "B", "B"], 30)
    with pytest.raises(tumorlab.InputError, match="confounded"):
        tumorlab.train(frame, **QUICK, holdout="part=test")


def test_a_later_date_and_a_birth_are_no_periods():
    frame, rng = shifted(0.5).drop(columns="batch"), np.random.default_rng(1)
    first = np.datetime64("2010-01-01") + rng.integers(900, size=400)
    later = first + np.where(frame.cancer, rng.integers(900, size=400), 2000)
    born = first - rng.integers(12_000, 30_000, 400) - 3000 * frame.cancer.to_numpy()
    dates = {"d1": first.astype(str), "d2": later.astype(str), "d3": born.astype(str)}
    assert [each.column for each in cohort_of(frame.assign(**dates), "cancer").origins] == ["d1"]


def test_a_site_in_the_identifier_counts_unless_it_only_names_the_class():
    for tie, expected in ((0.85, "the prefix of id"), (1, None)):
        frame = shifted(tie, name="id", levels=("BER-", "MUC-"))
        cohort = cohort_of(frame.assign(id=frame.id + frame.index.astype(str)), "cancer")
        assert (cohort.batches and cohort.batches.column) == expected
        assert not found(cohort, "confounded")
