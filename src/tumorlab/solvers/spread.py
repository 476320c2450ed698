"""Finding a PNN's spread by leave-one-patient-out likelihood, in one pass over the distances.

Dividing the spread by the square root of two squares every kernel value. So one exponential for
each pair, and then a multiplication for each rung, scores a whole ladder of spreads.
"""

import numpy as np

from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import exp2, vector_kernel
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import log_softmax
from tumorlab.scoring.density import FAR, smallest
from tumorlab.scoring.distances import Distances

RUNGS = 16
# Rows left out in turn. More would sharpen the estimate very little.
MAX_QUERIES = 4000
CHUNK = 1024


def best_spread(dataset: Dataset) -> tuple[float, float]:
    """The spread, and the leave-one-patient-out log loss there."""
    spreads, losses = spread_ladder(dataset)
    best = int(losses.argmin())
    if best in (0, RUNGS - 1):
        return float(spreads[best]), float(losses[best])
    before, at, after = losses[best - 1 : best + 2]
    shift = (before - after) / (2 * (before - 2 * at + after))
    return float(spreads[best] * 2 ** (-shift / 2)), float(at - (before - after) * shift / 4)


def spread_ladder(dataset: Dataset) -> tuple[Floats, Floats]:
    """Spreads from twice the rows' own scatter downwards, with the log loss at each."""
    widest = 2 * float(np.sqrt(dataset.X.var(axis=0).sum())) or 1.0
    patterns = dataset.rows(np.lexsort((dataset.groups, dataset.y)))
    starts = np.append(0, patterns.class_counts().cumsum())
    exponents = Distances(patterns.X, widest**-2)
    queries = dataset.at_most(MAX_QUERIES, seed=0)

    def own_class_log_probability(block: slice) -> Floats:
        X, groups = queries.X[block], queries.groups[block]
        sums = _log_sums(exponents(X), groups, patterns.groups, starts)
        log_p = log_softmax(sums.reshape(-1, dataset.n_classes)).reshape(sums.shape)
        return log_p[np.arange(len(sums)), :, queries.y[block]]

    block_rows = int(np.clip(2**21 // len(dataset), 4, 256))
    log_p = by_blocks(own_class_log_probability, len(queries), block_rows)
    # Without a floor, one mislabelled row would decide the spread.
    losses = -np.logaddexp(log_p, -np.log(10 * len(dataset))).mean(axis=0)
    return widest * 2 ** (-np.arange(RUNGS) / 2), losses


@vector_kernel
def _log_sums(exponents: Floats, own_groups: Ints, groups: Ints, starts: Ints) -> Floats:
    """Log kernel sums by query, rung and class, without the query's own group."""
    sums = np.zeros((len(exponents), RUNGS, len(starts) - 1))
    values = np.empty(CHUNK)
    for i in range(len(exponents)):
        for k in range(len(starts) - 1):
            row, owners = exponents[i, starts[k] : starts[k + 1]], groups[starts[k] : starts[k + 1]]
            own = np.searchsorted(owners, own_groups[i])
            while own < len(row) and owners[own] == own_groups[i]:
                row[own] = FAR
                own += 1
            low = smallest(row, 1e6)
            for first in range(0, len(row), CHUNK):
                chunk = row[first : first + CHUNK]
                for j in range(len(chunk)):
                    values[j] = exp2(low - chunk[j])
                for rung in range(0, RUNGS, 4):
                    a = b = c = d = 0.0
                    for j in range(len(chunk)):
                        # The floor keeps four squarings clear of slow subnormal numbers.
                        value = max(values[j], 1e-19)
                        a += value
                        value *= value
                        b += value
                        value *= value
                        c += value
                        value *= value
                        d += value
                        values[j] = value * value
                    sums[i, rung, k] += a
                    sums[i, rung + 1, k] += b
                    sums[i, rung + 2, k] += c
                    sums[i, rung + 3, k] += d
            for rung in range(RUNGS):
                total = max(sums[i, rung, k], 1e-300)
                sums[i, rung, k] = np.log(total) - low * 2.0**rung * 0.6931471805599453
    return sums
