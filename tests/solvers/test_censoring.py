import numpy as np
import pytest
from lifelines import AalenJohansenFitter, KaplanMeierFitter
from numpy.testing import assert_allclose

from tumorlab.resampling.censoring import aalen_johansen, censoring_weights, kaplan_meier
from tumorlab.resampling.follow_up import FollowUp

rng = np.random.default_rng(0)
SMOOTH = FollowUp(rng.exponential(5, 200), rng.integers(3, size=200))
TIED = FollowUp(np.floor(SMOOTH.time), SMOOTH.cause)
TIMES = [0, 1, 2.5, 8]


def test_curves_match_lifelines():
    weights = np.arange(200) % 3 + 1
    theirs = KaplanMeierFitter().fit(TIED.time, TIED.cause > 0, weights=weights)
    assert_allclose(kaplan_meier(TIED, TIMES, weights), theirs.predict(TIMES))
    theirs = AalenJohansenFitter(calculate_variance=False).fit(SMOOTH.time, SMOOTH.cause, 1)
    assert_allclose(aalen_johansen(SMOOTH, TIMES), theirs.predict(TIMES))


@pytest.mark.parametrize("time", TIMES)
def test_weighted_cases_give_the_incidence_despite_ties(time):
    weights, is_case = censoring_weights(TIED, time), (TIED.time <= time) & (TIED.cause == 1)
    assert weights.mean() == pytest.approx(1)
    assert (weights * is_case).mean() == pytest.approx(aalen_johansen(TIED, time))


def test_rows_censored_as_the_study_closes_are_event_free():
    closed = FollowUp(np.array([1.0, 2, 5, 5, 5, 6]), np.array([1, 0, 2, 0, 0, 0]))
    assert_allclose(censoring_weights(closed, 5), [1, 0, 1.25, 1.25, 1.25, 1.25])
    assert_allclose(censoring_weights(closed, 2), [1, 0, 1.25, 1.25, 1.25, 1.25])
