import numpy as np
import pytest
from follow_ups import agreement, awkward, pair_weights
from lifelines.utils import concordance_index

from tumorlab.resampling.censoring import LifeTable
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.statistics.concordance import Concordance, harrell_c, uno_c


@pytest.mark.parametrize("seed", range(4))
def test_harrells_c_is_that_of_lifelines(seed):
    risks, follow_up = awkward(seed, 300, n_causes=1)
    expected = concordance_index(follow_up.time, -risks, follow_up.cause)
    assert harrell_c(risks, follow_up) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("horizon", [0, 4, 6.5, np.inf])
@pytest.mark.parametrize("n_causes", [1, 2])
@pytest.mark.parametrize("measure", [harrell_c, uno_c])
def test_every_pair_is_counted_for_both_of_its_rows(measure, n_causes, horizon):
    for seed in range(5):
        risks, follow_up = awkward(seed, 100, n_causes)
        comparable = pair_weights(follow_up, horizon, measure is uno_c)
        concordant = comparable * agreement(risks)
        assert measure(risks, follow_up, horizon) == pytest.approx(
            concordant.sum() / comparable.sum()
        )
        pairs = Concordance(LifeTable(follow_up), horizon, is_weighted=measure is uno_c).pairs(
            risks
        )
        np.testing.assert_allclose(pairs.concordant, [concordant.sum(1), concordant.sum(0)])
        np.testing.assert_allclose(pairs.comparable, [comparable.sum(1), comparable.sum(0)])


@pytest.mark.parametrize(("time", "cause"), [([1], [1]), ([1, 2], [0, 1]), ([3, 3], [1, 1])])
def test_without_a_comparable_pair_there_is_no_concordance(time, cause):
    follow_up, risks = FollowUp(np.array(time, float), np.array(cause)), np.arange(len(time)) / 2
    assert np.isnan([harrell_c(risks, follow_up), uno_c(risks, follow_up)]).all()


def test_censoring_inflates_harrells_c_and_not_unos():
    generator, n = np.random.default_rng(0), 200_000
    risks = generator.normal(size=n)
    time, leaves = generator.exponential(np.exp(-risks)), generator.exponential(0.5, n)
    truth = harrell_c(risks, FollowUp(time, np.ones(n, int)), 1)
    seen = FollowUp(np.minimum(time, leaves), (time <= leaves).astype(int))
    assert uno_c(risks, seen, 1) == pytest.approx(truth, abs=0.003)
    assert harrell_c(risks, seen, 1) > truth + 0.008
