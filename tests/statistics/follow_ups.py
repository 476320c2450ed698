"""Awkward follow-up, and the measures written out pair by pair."""

import numpy as np

from tumorlab.resampling.follow_up import FollowUp


def awkward(seed, n=60, n_causes=2):
    """Risks and a follow-up, with ties in both, and zero times."""
    generator = np.random.default_rng(seed)
    risks = generator.uniform(0.1, 0.9, n).round(1)
    time = np.floor(generator.exponential(3 / risks))
    return risks, FollowUp(time, generator.integers(n_causes + 1, size=n))


def uncensored_before(follow_up, moment):
    time, cause, chance = follow_up.time, follow_up.cause, 1.0
    for t in np.unique(time[time < moment]):
        n_censored = ((time == t) & (cause == 0)).sum()
        chance *= 1 - n_censored / max(n_censored + (time > t).sum(), 1)
    return chance


def agreement(risks):
    return (1 + np.sign(risks[:, None] - risks)) / 2


def pair_weights(follow_up, horizon, is_weighted):
    """Cases by controls."""
    time, cause = follow_up.time, follow_up.cause
    w = np.array([1 / uncensored_before(follow_up, t) if is_weighted else 1 for t in time])
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & (cause != 1))
    was_taken = (time < time[:, None]) & (cause == 2)
    is_case = (cause == 1) & (time <= horizon)
    return (is_case * w)[:, None] * (outlasts * w[:, None] + was_taken * w)
