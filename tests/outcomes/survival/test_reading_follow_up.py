"""A status and its time are read as meant, or asked about."""

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, cohort_of, followed, found, message

import tumorlab
from tumorlab import InputError
from tumorlab.options import TrainOptions
from tumorlab.outcomes.survival.horizons import risks_at
from tumorlab.workflows.cohorts import training_cohorts
from tumorlab.workflows.reading import read_cases

FRAME = followed()
TRUTH = FRAME[["months", "status"]].to_numpy()


def read(frame, target="status", time="months", **options):
    return cohort_of(frame, target, time=time, **options)


def settled(frame, **options):
    options = TrainOptions(**{"target": "status", "time": "months"} | options)
    return training_cohorts(read_cases(frame, options), options, [])[1].outcome


def refusal(call, *arguments, **options):
    with pytest.raises(InputError) as raised:
        call(*arguments, **options)
    return raised.value


@pytest.mark.parametrize(
    ("censored", "event"),
    [
        (False, True),
        ("Alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("0:Not Recurred", "1:Recurred"),
        ("censored", "event"),
        ("no", "yes"),
        ("no event", "event"),
        ("alive with tumour", "died"),
    ],
)
def test_plain_statuses_are_understood(censored, event):
    cohort = read(FRAME.assign(status=FRAME.status.map({0: censored, 1: event})))
    assert np.array_equal(cohort.y_extra, TRUTH)


@pytest.mark.parametrize(
    ("name", "censored", "event"),
    [
        ("status", 1, 2),
        ("status", "A", "B"),
        ("CNSR", 1, 0),
        ("alive", "yes", "no"),
        ("status", "died free of disease", "died of cancer"),
    ],
)
def test_a_doubtful_coding_is_asked_about(name, censored, event):
    frame = FRAME.drop(columns="status").assign(**{name: FRAME.status.map({0: censored, 1: event})})
    [option] = refusal(read, frame, name).options
    assert (option.name, set(option.choices)) == ("positive", {str(censored), str(event)})
    for answer in ({"positive": event}, {"censored": censored}):
        assert np.array_equal(read(frame, name, **answer).y_extra, TRUTH)


def test_three_values_need_both_answers_and_the_rest_compete():
    frame = followed(competing=0.5)
    for given, asked in ({}, 2), ({"positive": 1}, 1), ({"censored": 0}, 1):
        assert len(refusal(read, frame, **given).options) == asked
    cohort = read(frame, positive=1, censored=0)
    assert np.array_equal(cohort.y_extra[:, 1], frame.status)
    assert f"({(frame.status == 2).sum()} rows) competes" in message(cohort, "competing_events")
    for given, causes in (
        ({"positive": "1,2", "censored": 0}, [0, 1, 1]),
        ({"censored": [0, 2]}, [0, 1, 0]),
    ):
        assert np.array_equal(read(frame, **given).y_extra[:, 1], np.take(causes, frame.status))
    assert "cannot be both" in str(refusal(read, frame, positive=1, censored=1))


def test_two_dates_give_days_whatever_their_spelling():
    days = (FRAME.months * 30).round()
    start = pd.Timestamp("2001-01-01") + pd.to_timedelta(np.arange(400) * 37 % 900, "D")
    end = start + pd.to_timedelta(days.to_numpy(), "D")
    for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"):
        frame = FRAME.drop(columns="months").assign(
            diagnosed=start.strftime(form), last_seen=end.strftime(form)
        )
        cohort = read(frame, time="diagnosed,last_seen")
        assert np.array_equal(cohort.y_extra[:, 0], days)
        assert cohort.features == ("age", "size", "grade")
    assert settled(frame, time="diagnosed,last_seen", horizon="2y").horizons[0].time == 730.5
    assert "order of START,END" in str(refusal(read, frame, time="last_seen,diagnosed"))
    assert "two columns of dates" in str(refusal(read, frame, time="last_seen"))
    # A date of death alone would leave only the dead.
    assert (
        refusal(
            read,
            frame.assign(last_seen=frame.last_seen.where(frame.status == 1)),
            time="diagnosed,last_seen",
        ).kind
        == "bad_values"
    )


def test_zero_negative_and_missing_times_are_counted():
    frame = FRAME.copy()
    frame.loc[:5, "months"] = [0, 0, -3, np.nan, np.nan, np.nan]
    cohort = read(frame)
    assert np.array_equal(cohort.rows, [0, 1, *range(6, 400)])
    for kind, n in {
        "zero_time": "2 rows",
        "negative_time": "1 row",
        "missing_time": "3 rows",
    }.items():
        assert n in message(cohort, kind)


def test_999_days_is_a_time_unless_it_is_beyond_everyone():
    for scale, n_kept in (30, 400), (1, 392):
        frame = FRAME.assign(months=(FRAME.months * scale).round())
        frame.loc[:7, "months"] = 999
        assert len(read(frame).y) == n_kept


@pytest.mark.parametrize(
    ("target", "time"),
    [
        ("status", "months"),
        ("OS_STATUS", "OS_MONTHS"),
        ("Died", "Follow-up (days)"),
        ("d", "tyears"),
    ],
)
def test_a_status_beside_follow_up_does_not_pass_for_classes(target, time):
    frame = FRAME.rename(columns={"status": target, "months": time})
    error = refusal(tumorlab.train, frame, target=target)
    assert [(each.name, each.value) for each in error.options] == [("time", time), ("time", "none")]
    cohort = read(frame, target, "none")
    assert cohort.outcome.kind == "classes" and time not in cohort.features


def test_a_diagnosis_or_a_marker_beside_follow_up_is_classes():
    assert cohort_of(clinic(400).assign(follow_up_months=FRAME.months)).outcome.kind == "classes"
    strong = followed(signal=2)
    assert cohort_of(strong, "grade", positive="high").outcome.kind == "classes"


@pytest.mark.parametrize(
    ("typed", "months"), [("5y", 60), (60, 60), (2.5, 2.5), ("18 months", 18), ("1.5y", 18)]
)
def test_a_horizon_is_converted_and_named_as_typed(typed, months):
    [horizon] = settled(followed(2000), horizon=typed).horizons
    assert (horizon.name, horizon.time) == (str(typed), months)


def test_horizons_that_follow_up_cannot_support_are_refused():
    assert settled(FRAME).horizons[0].name == "5y"
    short = FRAME.assign(
        months=FRAME.months.clip(upper=30), status=FRAME.status * (FRAME.months <= 30)
    )
    assert settled(short).horizons[0].name == "2y"
    assert "at most 30" in str(refusal(settled, short, horizon="5y"))
    assert "later `horizon`" in str(refusal(settled, FRAME, horizon=0.1))
    unknown = FRAME.rename(columns={"months": "time"})
    assert refusal(settled, unknown, time="time", horizon="5y").kind == "ambiguous"
    for bad in ("soon", "-5", "0", "5kg"):
        assert "takes a time above zero" in str(refusal(settled, FRAME, horizon=bad))
    waves = pd.concat([FRAME.assign(wave=1), followed(seed=1).query("months < 40").assign(wave=2)])
    assert settled(waves, holdout="wave=2").horizons[0].time < 40
    assert "in the holdout" in str(refusal(settled, waves, holdout="wave=2", horizon="5y"))


def with_relapse(seed):
    """A second endpoint, under names that say nothing."""
    frame, rng = followed(600, seed), np.random.default_rng(seed + 100)
    relapse = np.where(
        frame.status == 1, frame.months * rng.uniform(0.3, 1.1, 600), rng.exponential(400, 600)
    )
    return frame.assign(
        a=np.minimum(relapse, frame.months).round(1) * 30,
        marker=rng.normal(size=600),
        b=(relapse < frame.months).astype(int),
    )


@pytest.mark.parametrize("seed", range(5))
def test_another_endpoint_is_found_by_its_values(seed):
    cohort = read(with_relapse(seed))
    assert found(cohort, "follow_up") == {"a", "b"}
    assert cohort.features == ("age", "size", "grade", "marker")
    assert "a" in read(with_relapse(seed), keep="a").features


@pytest.mark.parametrize("n", [60, 300, 3000])
def test_strong_honest_markers_stay(n):
    for seed in range(6):
        frame, rng = followed(n, seed, signal=2), np.random.default_rng(seed)
        frame = frame.assign(
            fitness=(2000 / frame["size"]).round(), symptom_weeks=rng.poisson(9, n)
        )
        assert not found(read(frame), "follow_up")


def test_a_response_that_goes_with_survival_is_left_out():
    rng = np.random.default_rng(0)
    responded = np.where(rng.random(400) < np.clip(FRAME.months / 100, 0.1, 0.9), "PR", "PD")
    assert found(read(FRAME.assign(best_response=responded)), "follow_up") == {"best_response"}


def test_a_late_batch_is_tied_only_if_its_hazard_differs():
    early, late = followed(600), followed(600, seed=1)
    cut_short = late.assign(
        months=late.months.clip(upper=20), status=late.status * (late.months <= 20)
    )
    worse = late.assign(months=late.months / 4)
    for other, is_tied in (cut_short, False), (worse, True):
        frame = pd.concat([early.assign(hospital="North"), other.assign(hospital="South")])
        assert bool(read(frame).batches) == is_tied


LARGE = followed(800)
NOISE = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("qa", (LARGE.age + LARGE.months / 12).round()),
        ("qb", LARGE.months > 60),
        ("qc", np.where((LARGE.months <= 60) & (LARGE.status == 1), "x", "y")),
        ("qd", NOISE.poisson(LARGE.months / 6)),
        ("mets", NOISE.random(800) < np.where(LARGE.status == 1, 0.8, 0.2)),
    ],
)
def test_what_was_read_off_during_follow_up_is_left_out(name, values):
    assert read(LARGE.assign(**{name: values})).features == ("age", "size", "grade")


@pytest.mark.parametrize("seed", range(5))
def test_strong_markers_and_spread_at_diagnosis_stay(seed):
    frame, rng = followed(1500, seed, signal=3), np.random.default_rng(seed)
    frame["mets"] = rng.random(1500) < np.where(frame.status == 1, 0.3, 0.05)
    frame["era"] = np.where(frame.status == 0, frame.months < 60, rng.random(1500) < 0.3)
    assert set(read(frame).features) == {"age", "size", "grade", "mets", "era"}


@pytest.mark.parametrize("time", ["stop", "start,stop"])
def test_intervals_of_one_follow_up_are_refused(time):
    first = FRAME.assign(start=0, stop=FRAME.months / 2, status=0)
    second = FRAME.assign(start=FRAME.months / 2, stop=FRAME.months)
    pieces = pd.concat([first, second], ignore_index=True).drop(columns="months")
    assert "intervals or visits" in str(refusal(read, pieces, time=time))


def test_stacked_endpoints_are_refused_and_lesions_and_landmarks_are_not():
    def both(other):
        return pd.concat([FRAME.assign(kind=1), other.assign(kind=2)], ignore_index=True)

    is_early = FRAME.index % 3 == 0
    relapses = FRAME.assign(months=FRAME.months / (1 + is_early), status=FRAME.status | is_early)
    assert refusal(read, both(relapses)).columns == ("kind",)
    lesions = followed(seed=1).assign(patient_id=FRAME.patient_id)
    for other in (lesions, FRAME.assign(months=FRAME.months / 2)):
        assert len(read(both(other)).y) == 800


@pytest.mark.parametrize(
    "months",
    [
        FRAME.months * FRAME.status,
        FRAME.months.mask((FRAME.status == 1) & (FRAME.index % 7 == 0)),
        (FRAME.months / 12 + 1995).round(),
        (FRAME.months * 30 + 40_000).round(),
    ],
)
def test_times_that_would_distort_the_risks_are_refused(months):
    assert refusal(read, FRAME.assign(months=months)).columns == ("months",)


def test_points_that_may_mark_thousands_are_asked_about(tmp_path):
    days = (FRAME.months * 30).round().astype(int)
    written = FRAME.drop(columns="months").assign(days=[f"{n:,}".replace(",", ".") for n in days])
    written.drop(columns="size").astype({"age": int}).to_csv(
        path := tmp_path / "a.csv", sep=";", index=False
    )
    assert "thousands mark" in str(refusal(read, path, time="days"))
    np.testing.assert_array_equal(read(path, time="days", decimal=",").y_extra[:, 0], days)


@pytest.mark.parametrize("name", ["OSCNSR", "pfscens", "zensiert", "overall_survival", "no_event"])
def test_a_name_that_may_invert_the_status_is_asked_about(name):
    assert refusal(read, FRAME.rename(columns={"status": name}), name).kind == "ambiguous"


def test_a_date_of_death_is_completed_by_the_last_contact_and_placeholders_are_missing():
    start, days = pd.Timestamp("2001-01-13"), (FRAME.months * 30).round()
    end = (start + pd.to_timedelta(days, "D")).astype(str)
    frame = FRAME.drop(columns="months").assign(
        diagdate=str(start.date()),
        death_date=end.where(FRAME.status == 1),
        last_contact=end.where(FRAME.status == 0, "2001-02-15"),
    )
    frame.loc[0, "diagdate"], frame.loc[1, ["death_date", "last_contact"]] = (
        "1900-01-01",
        "9999-12-31",
    )
    time = "diagdate,death_date,last_contact"
    assert time in refusal(cohort_of, frame, "status").values
    np.testing.assert_array_equal(read(frame, time=time).y_extra[:, 0], days[2:])


def test_a_status_is_known_by_the_time_that_shares_its_stem():
    frame = FRAME.rename(columns={"status": "pstat", "months": "ptime"}).assign(death=FRAME.status)
    assert refusal(cohort_of, frame, "pstat").values[0] == "ptime"


@pytest.mark.parametrize(
    "name", ["five_year_survival", "time_from_day_of_surgery", "time_to_today"]
)
def test_a_stray_word_is_no_unit(name):
    assert read(FRAME.rename(columns={"months": name}), time=name).outcome.clock.unit is None


@pytest.mark.parametrize("shape", [0.5, 1, 2])
def test_a_risk_before_the_first_fitted_time_follows_a_weibull_curve(shape):
    def weibull(times):
        return -np.expm1(-np.outer([0.01, 0.03], np.power(times, shape)))

    times = (1.0, 1.5, 2.0, 4.0)
    np.testing.assert_allclose(
        risks_at(0.2, times, weibull(times)), weibull([0.2])[:, 0], rtol=0.12
    )
