"""The loss of a hazard in each of a few periods, for the linear solvers and the booster.

It is a Poisson likelihood with each period's level profiled out. As the periods shorten it becomes
Cox's, but it is a plain sum over rows, and lets an effect change with time.
"""

from typing import NamedTuple

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import LOG2_E, exp2, vector_kernel


class Periods(NamedTuple):
    """`exposures` is periods by rows. A row's log hazard ratios are `waves` times its scores."""

    exposures: Floats
    waves: Floats


def waves_at(shares: Floats, drift: float) -> Floats:
    """Periods by outputs: a constant and, with any `drift`, two ever smaller cosines.

    `shares` places each period among the events, from 0 to 1.
    """
    sizes = np.array([1, drift, drift / 2] if drift else [1.0])
    return sizes * np.cos(np.pi * np.outer(shares, np.arange(len(sizes))))


@vector_kernel
def hazard_residuals_in_place(scores: Floats, y: Ints, periods: Periods) -> tuple[float, float]:
    """Turn scores (outputs by rows) into the gradient. Returns the loss and the share of events.

    `y` is the period of each row's event, or negative.
    """
    exposures, waves = periods
    n_outputs, n = scores.shape
    given, logs, ratios = scores.copy(), np.empty(n), np.empty(n)
    scores[:] = 0.0
    loss = all_events = top = 0.0
    for k in range(len(waves)):
        if k == 0 or n_outputs > 1:
            logs[:] = 0.0
            for b in range(n_outputs):
                for i in range(n):
                    logs[i] += waves[k, b] * given[b, i]
            top = logs[0]
            for i in range(n):
                top = logs[i] if logs[i] > top else top
            for i in range(n):
                ratios[i] = exp2(max(logs[i] - top, -100.0) * LOG2_E)
        total, n_events = 1e-200, 0.0
        for i in range(n):
            total += exposures[k, i] * ratios[i]
            n_events += 1.0 if y[i] == k else 0.0
            loss += top - logs[i] if y[i] == k else 0.0
        loss += n_events * np.log(total)
        all_events += n_events
        level = n_events / total
        for b in range(n_outputs):
            wave = waves[k, b]
            for i in range(n):
                observed = 1.0 if y[i] == k else 0.0
                scores[b, i] += wave * (level * exposures[k, i] * ratios[i] - observed)
    return loss, all_events / n
