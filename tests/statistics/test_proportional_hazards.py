import numpy as np
import pytest
from follow_ups import awkward

from tumorlab.resampling.follow_up import FollowUp
from tumorlab.solvers.cox import fit_cox
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.proportional_hazards import trend_tests


def on_rows(terms, follow_up):
    return trend_tests(terms, follow_up, Clusters(np.arange(len(follow_up.time))))


def weibull(seed, shape, n=300):
    """The hazard ratio of x rises with time where `shape` is above 1."""
    generator = np.random.default_rng(seed)
    x = generator.integers(2, size=n) * 1.0
    time = generator.exponential(np.exp(-x / 2)) ** (1 / shape**x)
    leaves = generator.uniform(0, 3, n)
    return x[None], FollowUp(np.minimum(time, leaves), (time < leaves) * 1)


def test_it_is_the_score_test_of_a_term_that_changes_with_time():
    generator = np.random.default_rng(0)
    x, follow_up = weibull(0, 1.5, 80)
    X, time = np.vstack([x, generator.normal(size=(2, 80))]).T, follow_up.time
    hazards = np.exp(X @ fit_cox(X, time, follow_up.cause == 1).coefficients)
    score, information, event_free = np.zeros(6), np.zeros((6, 6)), 1.0
    for i in sorted(np.flatnonzero(follow_up.cause), key=time.__getitem__):
        both, weights = np.hstack([X, X * (1 - event_free)]), hazards * (time >= time[i])
        score += both[i] - np.average(both, axis=0, weights=weights)
        information += np.cov(both.T, aweights=weights, ddof=0)
        event_free *= 1 - 1 / (time >= time[i]).sum()
    kept = [0, 1, 2, 3], [0, 1, 2, 4, 5]
    expected = [score[k] @ np.linalg.solve(information[np.ix_(k, k)], score[k]) for k in kept]
    found = on_rows([X.T[:1], X.T[1:]], follow_up)
    assert [test.chi_square for test in found] == pytest.approx(expected, rel=1e-4)
    assert [test.df for test in found] == [1, 2]
    assert found[1].trend is None


@pytest.mark.parametrize(("shape", "sign"), [(2, 1), (0.5, -1)])
def test_a_hazard_ratio_that_changes_is_found_with_its_direction(shape, sign):
    x, follow_up = weibull(1, shape)
    [test] = on_rows([x], follow_up)
    assert test.p < 0.001
    assert sign * test.trend > 0.2


@pytest.mark.parametrize("n_copies", [1, 4])
def test_proportional_hazards_are_rejected_one_time_in_twenty(n_copies):
    groups, p = np.repeat(np.arange(150), n_copies), []
    for seed in range(400):
        x, follow_up = weibull(seed, 1, 150)
        p.append(trend_tests([x[:, groups]], follow_up.only(groups), Clusters(groups))[0].p)
    assert 0.025 < np.mean(np.array(p) < 0.05) < 0.08


def test_a_constant_or_empty_term_has_no_test():
    risks, follow_up = awkward(0)
    constant, empty, varied = on_rows(
        [np.full((1, 60), 0.1), np.empty((0, 60)), risks[None]], follow_up
    )
    assert (constant, empty) == (None, None)
    assert varied.chi_square == pytest.approx(on_rows([risks[None]], follow_up)[0].chi_square)
