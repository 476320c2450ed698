import json
import tracemalloc
from dataclasses import astuple, replace

import numpy as np
import pytest
from survival_coverage import DESIGNS, Design, assessor_of, coverage, incidence

from tumorlab.io.records import RecordReader, to_record
from tumorlab.outcomes.base import Predictors
from tumorlab.outcomes.survival.performance import MEASURES
from tumorlab.resampling.censoring import aalen_johansen
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.results import Assessment
from tumorlab.statistics.auroc_interval import auroc_estimates
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.sample_size import riley_for_events

TIMES = (0.001, 0.25, 0.5, 0.75, 1.0, 1.25, 2.0)


def cohort(n=600, seed=0, **changes):
    """Predictors, their true risks as one repeat, and the follow-up."""
    design = Design(n, **changes)
    X, follow_up, _ = design.draw(seed)
    return X, incidence(design.hazards(X), TIMES)[None], follow_up


def at_one(risks, follow_up, groups=None, **fields):
    return assessor_of(risks, follow_up, groups, TIMES, (1.0, 0.6), **fields)


def predictors_of(X, n_levels=None):
    dataset = Dataset.of(X, np.zeros(len(X), int))
    dataset = dataset if n_levels is None else replace(dataset, n_levels=np.array(n_levels))
    return Predictors(X.shape[1], False, dataset, [f"x{j}" for j in range(X.shape[1])])


def numbers(metrics):
    return np.array([estimate.numbers for estimate in metrics.values()])


def widths(metrics):
    return np.diff(numbers(metrics)[:, 1:])[:, 0]


@pytest.mark.parametrize("competing_rate", [0, 0.3])
def test_the_true_risks_are_calibrated_and_doubled_hazards_are_not(competing_rate):
    _, risks, follow_up = cohort(20_000, competing_rate=competing_rate)
    for found in at_one(risks, follow_up).assess_frozen().by_horizon:
        assert found.metrics["oe_ratio"].value == pytest.approx(1, abs=0.04)
        assert found.metrics["calibration_slope"].value == pytest.approx(1, abs=0.07)
        assert found.ici.value < 0.012
        x, observed, low, high = np.array(astuple(found.points))
        assert (abs(observed - x) < high - low).all()
        assert (high - low < 0.07).all()
        assert np.all(
            np.array(found.decisions.net_benefit)
            > np.array(found.decisions.net_benefit_of_all) - 0.002
        )
    doubled = at_one(1 - (1 - risks) ** 2, follow_up).assess_frozen().by_horizon[0]
    assert doubled.metrics["oe_ratio"].high < 0.7
    assert doubled.ici.value == pytest.approx(doubled.expected - doubled.observed.value, abs=0.01)


@pytest.mark.parametrize("competing_rate", [0, 0.3])
def test_random_times_score_at_chance(competing_rate):
    _, risks, follow_up = cohort(20_000, competing_rate=competing_rate)
    shuffled = follow_up.only(np.random.default_rng(0).permutation(20_000))
    metrics = at_one(risks, shuffled).method_results().metrics
    assert numbers(metrics)[:3, 0] == pytest.approx(0.5, abs=0.012)
    assert metrics["calibration_slope"].value == pytest.approx(0, abs=0.05)
    assert metrics["ipa"].high < 0


def test_without_censoring_the_measures_are_those_of_classes():
    _, risks, follow_up = cohort(closing=1e9)
    y, p = (follow_up.time <= 1) * 1, risks[0, :, 4]
    as_classes = CVPredictions.blank(1, 2, y, np.arange(600))
    as_classes.probabilities[0, :, 1] = p
    metrics = at_one(risks, follow_up).method_results().metrics
    assert metrics["auroc"].numbers == pytest.approx(
        auroc_estimates(as_classes)[0].numbers, abs=0.004
    )
    assert metrics["brier"].value == pytest.approx(np.mean((y - p) ** 2))
    assert metrics["ipa"].value == pytest.approx(1 - np.mean((y - p) ** 2) / y.var())
    assert metrics["oe_ratio"].value == pytest.approx(y.mean() / p.mean())
    assert metrics["c_index"].numbers == pytest.approx(metrics["harrell_c"].numbers)


def test_rows_censored_as_the_study_closes_are_event_free():
    _, risks, follow_up = cohort()
    closed = FollowUp(follow_up.time.clip(0, 1), follow_up.cause * (follow_up.time <= 1))
    whole, cut = (at_one(risks, own).method_results().metrics for own in (follow_up, closed))
    np.testing.assert_allclose(numbers(cut), numbers(whole))


@pytest.mark.parametrize("competing_rate", [0, 0.3])
def test_copies_of_a_patient_narrow_no_interval(competing_rate):
    _, risks, follow_up = cohort(competing_rate=competing_rate)
    groups = np.repeat(np.arange(600), 4)
    once, copied = (
        at_one(risks, follow_up),
        at_one(risks[:, groups], follow_up.only(groups), 3 * groups),
    )
    assert widths(copied.by_horizon["1y"]) == pytest.approx(widths(once.by_horizon["1y"]), rel=0.02)
    once, copied = once.assess_frozen(), copied.assess_frozen()
    assert copied.risk_groups[2].incidence.high == pytest.approx(once.risk_groups[2].incidence.high)
    assert copied.by_horizon[0].calibration.low == pytest.approx(
        once.by_horizon[0].calibration.low, abs=0.02
    )
    assert copied.sample_size == once.sample_size


def test_repeats_are_averaged_and_cross_validation_widens():
    _, risks, follow_up = cohort(3000)
    repeats = np.concatenate([risks, cohort(3000, signal=0.4)[1]])
    each = [at_one(own[None], follow_up).by_horizon["1y"] for own in repeats]
    fixed, validated = (at_one(repeats, follow_up, n_folds=k).by_horizon["1y"] for k in (None, 5))
    assert numbers(fixed)[:, 0] == pytest.approx(np.mean([numbers(m)[:, 0] for m in each], axis=0))
    assert (widths(fixed) > 0.99 * np.minimum(*map(widths, each))).all()
    assert widths(validated) == pytest.approx(1.8**0.5 * widths(fixed), rel=0.04)


def test_cross_validation_widens_the_observed_risk_only_where_the_model_chose_the_rows():
    _, risks, follow_up = cohort()
    fixed, validated = (at_one(risks, follow_up, n_folds=k).assess_frozen() for k in (None, 5))
    assert validated.by_horizon[0].observed == fixed.by_horizon[0].observed
    assert validated.risk_groups[0].observed[0].high > fixed.risk_groups[0].observed[0].high


def test_a_held_out_score_below_chance_reaches_further_up_than_down():
    _, risks, follow_up = cohort(200)
    fixed, validated = (at_one(1 - risks, follow_up, n_folds=k).by_horizon["1y"] for k in (None, 5))
    for name, least in ("auroc", 1.5), ("calibration_slope", 1.05):
        ratio = np.diff(validated[name].numbers[[1, 0, 2]]) / np.diff(
            fixed[name].numbers[[1, 0, 2]]
        )
        assert ratio[1] > least * ratio[0]


def test_a_batchs_effect_earns_nothing_within_batches():
    generator, batches = np.random.default_rng(0), np.repeat([0, 1], 2000)
    follow_up = FollowUp(generator.exponential(np.where(batches, 0.7, 6)), np.ones(4000, int))
    risks = np.tile((0.2 + 0.5 * batches + generator.uniform(0, 0.1, 4000))[:, None], (1, 1, 7))
    results, plain = (at_one(risks, follow_up, batches=b).method_results() for b in (batches, None))
    assert numbers(results.metrics)[:3, 0] == pytest.approx(0.5, abs=0.025)
    assert results.pooled["auroc"].value > 0.75
    assert plain.pooled is None
    assert results.pooled | {name: results.metrics[name] for name in MEASURES[3:]} == plain.metrics


def test_differences_are_paired():
    X, risks, follow_up = cohort()
    saved, worse = at_one(risks, follow_up), at_one(risks * np.exp(-abs(X[:, 3:]) / 5), follow_up)
    results = worse.method_results(saved)
    assert list(results.difference) == ["auroc", "c_index", "brier", "ipa"]
    assert len(results.roc) == 401
    for name, difference in results.difference.items():
        own, theirs = results.metrics[name], saved.by_horizon["1y"][name]
        assert difference.value == pytest.approx(own.value - theirs.value)
        assert 0 < difference.high - difference.low < (own.high - own.low) / 2
    same = saved.method_results(saved).difference["auroc"]
    assert same.low < same.value == 0 < same.high


def test_a_subgroup_and_an_existing_score_are_assessed_on_their_own_rows():
    X, risks, follow_up = cohort()
    whole, rows = at_one(risks, follow_up), X[:, 3] > 0
    alone = at_one(risks[:, rows], follow_up.only(rows)).by_horizon["1y"]
    assert whole.metrics_of(rows) == {
        name: alone[name] for name in ("auroc", "c_index", "oe_ratio")
    }
    scores = np.where(rows, X[:, 1], np.nan)
    found, backwards = whole.compare(scores, rows), whole.compare(-scores, rows)
    assert (found["is_reversed"], backwards["is_reversed"]) == (False, True)
    assert (found["model"], found["score"]) == (alone["auroc"], backwards["score"])
    assert found["difference"].value == pytest.approx(found["model"].value - found["score"].value)
    for name, curve in found["curves"].items():
        assert np.mean(curve) == pytest.approx(found[name].value, abs=0.003)


def test_risk_groups_and_times_stay_within_the_follow_up():
    _, risks, follow_up = cohort(competing_rate=0.2)
    assessor = at_one(risks, follow_up)
    found = assessor.assess_frozen()
    assert found.over_time.auroc.x == found.over_time.brier.x == list(TIMES[1:-1])
    assert found.over_time.auroc.value[3] == pytest.approx(assessor.auroc().value, abs=1e-6)
    assert np.less(found.over_time.brier.value, found.over_time.brier_of_average).all()
    assert found.ticks == [0, 0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.4]
    assert [group.label for group in found.risk_groups] == ["low", "intermediate", "high"]
    for k, group in enumerate(found.risk_groups):
        own, x = follow_up.only(assessor.predictions.predicted[0] == k), group.incidence.x
        assert 1.3 < x[-1] < 1.6
        assert not np.isin(x, follow_up.time).any()
        assert group.incidence.value == pytest.approx(aalen_johansen(own, x), abs=1e-6)
        assert [e.value for e in group.observed] == pytest.approx(aalen_johansen(own, [1, 0.6]))
        assert group.n_at_risk == [(own.time >= tick).sum() for tick in found.ticks]
        assert (group.n_rows, group.n_events) == (200, (own.cause == 1).sum())


@pytest.mark.parametrize("unit", [1e-4, 12, 365.25, 3e7])
def test_the_unit_of_time_changes_only_the_times(unit):
    _, risks, follow_up = cohort()
    scaled = FollowUp(unit * follow_up.time, follow_up.cause)
    found = assessor_of(
        risks, scaled, None, tuple(unit * t for t in TIMES), (unit,)
    ).assess_frozen()
    expected = at_one(risks, follow_up).by_horizon["1y"]
    np.testing.assert_allclose(numbers(found.by_horizon[0].metrics), numbers(expected))
    assert 4 <= len(found.ticks) <= 8
    assert f"{found.ticks[1]:e}"[:8] in ("1.000000", "2.000000", "5.000000")


def test_a_risk_group_of_four_patients_is_left_out():
    _, risks, follow_up = cohort(100)
    predicted = np.repeat([0, 1, 2], [46, 42, 12])[None]
    groups = np.append(np.arange(88), 88 + np.arange(12) // 3)
    found = at_one(risks, follow_up, groups, predicted=predicted).assess_frozen()
    assert [group.label for group in found.risk_groups] == ["low", "intermediate"]


def test_the_predictor_whose_effect_fades_is_named():
    X, risks, follow_up = cohort(3000, rate=1)
    generator = np.random.default_rng(1)
    fading = generator.normal(size=3000) + ((follow_up.time < 0.2) & (follow_up.cause == 1))
    grade = np.append(generator.integers(3, size=2999), 3.0)
    X = np.c_[X[:, :3], fading, grade, np.ones(3000), np.full(3000, np.nan)]
    X[::7, 3:5] = np.nan
    found = at_one(risks, follow_up).assess_development(predictors_of(X, [0, 0, 0, 0, 4, 0, 2]))
    tests = {test.term: test for test in found.proportional_hazards}
    assert list(tests) == ["model score", "x0", "x1", "x2", "x3", "x4"]
    assert [term for term, test in tests.items() if test.p < 1e-3] == ["x3"]
    assert tests["x3"].trend < -0.2
    assert (tests["x4"].df, tests["x4"].trend) == (2, None)


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_a_term_of_two_levels_has_a_direction_whichever_is_commoner(share):
    _, risks, follow_up = cohort(3000, rate=1)
    is_early = (follow_up.time < 0.2) & (follow_up.cause == 1)
    x = np.random.default_rng(1).uniform(size=3000) < share + 0.2 * is_early
    predictors = replace(predictors_of(x[:, None] * 1.0, [2]), levels=[("no", "yes")])
    test = at_one(risks, follow_up).assess_development(predictors).proportional_hazards[1]
    assert test.trend < 0
    assert test.contrast == "'yes' against 'no'"


def test_rileys_sample_size_is_the_published_one():
    found = riley_for_events(25, 0.051, 0.065, 2.07, 2)
    assert (found.for_shrinkage, found.required) == (4286, 4286)
    assert found.events_per_parameter == pytest.approx(23.07, abs=0.005)
    more = riley_for_events(30, 0.051, 0.065, 2.07, 2)
    assert (more.for_shrinkage, more.for_optimism, more.required) == (5143, 1039, 5143)
    rates = 0.065 + 1.96 * np.sqrt(0.065 / 2.07 / (found.for_overall_risk - np.arange(2)))
    enough, too_few = np.exp(-0.065 * 2) - np.exp(-rates * 2)
    assert enough <= 0.05 < too_few


def test_sample_size_goes_by_events_and_not_by_the_fit():
    X, risks, follow_up = cohort(2000)
    strong = at_one(risks, follow_up).assess_development(predictors_of(X)).sample_size
    assert strong.is_enough
    assert strong.n_events == follow_up.cause.sum()
    assert strong.required_events == pytest.approx(strong.required * strong.n_events / 2000, abs=1)
    many = replace(predictors_of(X), n_parameters=40)
    weak = at_one(risks[:, ::-1], follow_up).assess_development(many).sample_size
    assert not weak.is_enough
    assert weak.r_squared == strong.r_squared
    for n, is_enough in (300, False), (2000, True):
        size = at_one(risks[:, :n], follow_up.only(np.arange(n))).assess_frozen().sample_size
        assert size.is_enough == is_enough
        assert size.n_events == follow_up.cause[:n] @ (follow_up.time[:n] <= 1)


def test_errors_and_examples_are_of_rows_whose_state_is_known():
    follow_up = FollowUp(
        np.array([0.5, 3, 0.5, 0.5, 0.5, 3, 3, 0.7]), np.array([1, 1, 0, 2, 1, 0, 0, 1])
    )
    risks = np.tile(np.array([0.1, 0.95, 0.99, 0.99, 0.8, 0.1, 0.6, 0.3])[:, None], (3, 1, 7))
    predicted = np.tile([0, 2, 2, 2, 2, 0, 1, 1], (3, 1))
    predicted[0, 0], predicted[1, 6], risks[2, 0] = 1, 2, 0.07
    assessor = at_one(risks, follow_up, predicted=predicted)
    assert [each.tolist() for each in assessor.errors()] == [[0, 2], [1, 0], [3, 2]]
    assert [(e.row, e.truth, e.is_wrong) for e in assessor.examples()] == [
        (1, "event-free at 1y", True),
        (0, "event by 1y", True),
        (5, "event-free at 1y", False),
        (4, "event by 1y", False),
        (6, "event-free at 1y", False),
        (7, "event by 1y", False),
    ]


@pytest.mark.parametrize(
    ("change", "undefined"),
    [
        (lambda p, f: (p, replace(f, cause=0 * f.cause)), set(MEASURES) - {"brier"}),
        (lambda p, f: (p, replace(f, time=f.time / 10)), set(MEASURES) - {"c_index", "harrell_c"}),
        (lambda p, f: (0 * p + 0.3, f), {"calibration_slope"}),
        (lambda p, f: (0 * p, f), {"calibration_slope", "oe_ratio"}),
    ],
    ids=["no event", "nobody at risk", "constant risks", "no risk"],
)
def test_what_cannot_be_measured_is_undefined(change, undefined):
    metrics = at_one(*change(*cohort(200)[1:])).method_results().metrics
    assert {name for name, estimate in metrics.items() if not estimate.is_defined} == undefined


@pytest.mark.parametrize("seed", range(84))
def test_any_small_cohort_gives_results_that_can_be_saved(seed):
    generator = np.random.default_rng(seed)
    n, n_repeats = generator.choice([1, 2, 5, 12, 40]), generator.integers(1, 3)
    time = [
        np.zeros(n),
        generator.integers(4, size=n) / 2,
        generator.exponential(size=n),
        generator.exponential(size=n),
    ][seed % 4]
    follow_up = FollowUp(time, generator.choice(3, n, p=generator.dirichlet([0.5, 1, 0.3])))
    noise = generator.uniform(size=(n_repeats, n))
    scores = [noise, noise.round(), 0 * noise + 0.2, 0 * noise + np.exp(-time), noise / 1e7][
        seed % 5
    ]
    risks, X = np.repeat(scores[:, :, None], 7, axis=2), np.c_[time, noise[0].round()]
    batches = generator.integers(3, size=n) if seed % 3 == 0 else None
    groups = generator.integers(n, size=n) if seed % 7 == 0 else None
    assessor = at_one(risks, follow_up, groups, batches=batches, n_folds=5)
    value, low, high = numbers(assessor.method_results(assessor).metrics).T
    assert not ((low > value) | (value > high)).any()
    assert not (high[:4] > 1).any()
    assessor.compare(time, np.ones(n, bool))
    assessor.examples()
    for found in assessor.assess_frozen(), assessor.assess_development(predictors_of(X, [0, 2])):
        record = json.loads(json.dumps(to_record(found, str), allow_nan=False))
        assert to_record(RecordReader().read(Assessment, record), str) == record


def test_memory_does_not_grow_with_rows_times_event_times():
    X, risks, follow_up = cohort(20_000, competing_rate=0.1)
    at_one(risks[:, :99], follow_up.only(np.arange(99))).method_results()
    tracemalloc.start()
    at_one(risks, follow_up).assess_development(predictors_of(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * follow_up.cause.clip(0, 1).sum() / 4


@pytest.mark.parametrize("name", ["60 patients", "150, competing, 1 to 5 rows"])
def test_intervals_cover_the_truth_under_heavy_censoring(name):
    shares = coverage(DESIGNS[name], 0, range(400))
    assert shares.min() >= 0.92
    assert shares.mean() < 0.975
