"""The SVM's dual problem, by working sets.

The unknowns are `coef = y * alpha`, each within [0, C] or [-C, 0] and summing to zero. `slack` is
`y - K @ coef`. At the optimum no row whose coefficient can rise has more slack than a row whose
coefficient can fall; the largest such difference is the gap.

A problem is solved through smaller ones: a part is optimised with the rest held still, and the
rest's slack is then brought up to date from kernel sums. The part is either every row that may
still move, where that is a minority, or a working set of the worst violators. A working set is
small enough for its whole kernel matrix, on which SMO runs with second-order selection (Fan, Chen
and Lin, JMLR 2005).
"""

from dataclasses import dataclass

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.compiled import vector_kernel
from tumorlab.scoring.machine import Kernel, KernelBlocks
from tumorlab.solvers.kernel_sums import kernel_sums

WORKING_SET = 768
MAX_ROWS_AT_ONCE = 1024
SHRUNK_SHARE = 0.55
# A kernel that is not positive definite may never close the gap.
MAX_STEPS_PER_ROW = 2000
BLOCKED = 1e100


@dataclass(eq=False)
class DualProblem:
    kernel: Kernel
    X: Floats
    low: Floats
    high: Floats
    coef: Floats
    slack: Floats

    def solve(self, tolerance: float, budget: int) -> int:
        """Close the gap to `tolerance`, in at most `budget` SMO steps. Returns the steps taken."""
        if len(self.X) <= MAX_ROWS_AT_ONCE:
            blocks = KernelBlocks(self.kernel, self.X)
            matrix = blocks.block(blocks.extend(self.X)).astype(np.float32)
            return _smo(matrix, self.low, self.high, self.coef, self.slack, tolerance, budget)
        n_steps, recent = 0, np.empty(0, np.int64)
        sums = kernel_sums(self.kernel, self.X)
        while n_steps < budget:
            rising, falling = self._movable_slack()
            top, bottom = rising.max(), falling.min()
            if top - bottom < tolerance:
                break
            # Bounded rows clear of most free rows' slack will probably stay bounded. If one does
            # not, the next round here finds it.
            free = self.slack[self._is_free()]
            lower, upper = np.quantile(free, [0.3, 0.7]) if len(free) > 20 else (bottom, top)
            may_move = (rising >= lower) | (falling <= upper)
            if may_move.sum() < SHRUNK_SHARE * len(may_move):
                rows, aim = np.flatnonzero(may_move), max(tolerance, (top - bottom) / 10)
                # The part will have a cache of its own, so let go of this one.
                sums = kernel_sums(self.kernel, self.X)
            else:
                rows = _working_set(rising, falling, recent)
                aim = max(tolerance / 2, (top - bottom) / 20)
            arrays = self.X, self.low, self.high, self.coef, self.slack
            part = DualProblem(self.kernel, *(array[rows] for array in arrays))
            n_steps += max(1, part.solve(aim, budget - n_steps))
            change = part.coef - self.coef[rows]
            moved = np.flatnonzero(change)
            self.coef[rows] = part.coef
            if len(rows) > WORKING_SET:
                others = np.setdiff1d(np.arange(len(self.X)), rows, assume_unique=True)
                self.slack[others] -= sums(rows[moved], change[moved], others)
                self.slack[rows] = part.slack
            else:
                self.slack -= sums(rows[moved], change[moved])
            recent = rows[part._is_free() & ~np.isin(rows, recent)][: WORKING_SET // 2]
        return n_steps

    def offset(self) -> float:
        """The intercept: the slack that the free rows share."""
        free, (rising, falling) = self.slack[self._is_free()], self._movable_slack()
        return float(free.mean() if len(free) else (rising.max() + falling.min()) / 2)

    def _is_free(self) -> Mask:
        return (self.low < self.coef) & (self.coef < self.high)

    def _movable_slack(self) -> tuple[Floats, Floats]:
        rising = np.where(self.coef < self.high, self.slack, -BLOCKED)
        return rising, np.where(self.coef > self.low, self.slack, BLOCKED)


def _working_set(rising: Floats, falling: Floats, recent: Ints) -> Ints:
    """The worst violators at both ends, with the last set's free rows to stop it zigzagging."""
    rising[recent], falling[recent] = -BLOCKED, BLOCKED
    half = (WORKING_SET - len(recent)) // 2
    ends = np.argpartition(-rising, half)[:half], np.argpartition(falling, half)[:half]
    return np.unique(np.concatenate([recent, *ends]))


@vector_kernel
def _tagged(score: float, index: int) -> int:
    """A non-negative score with the index in its last bits, so that a plain maximum finds both."""
    return int((np.float64(score).view(np.int64) & ~0xFFF) | index)


@vector_kernel
def _smo(
    matrix: np.ndarray,
    low: Floats,
    high: Floats,
    coef: Floats,
    slack: Floats,
    tolerance: float,
    budget: int,
) -> int:
    n = len(coef)
    cannot_rise, cannot_fall, diagonal = np.empty(n), np.empty(n), np.empty(n)
    for t in range(n):
        cannot_rise[t] = BLOCKED * (coef[t] >= high[t])
        cannot_fall[t] = BLOCKED * (coef[t] <= low[t])
        diagonal[t] = matrix[t, t]
    i = j = 0
    step = 0.0
    for n_steps in range(budget):
        row_i, row_j, bottom = matrix[i], matrix[j], BLOCKED
        for t in range(n):
            slack[t] -= step * (np.float64(row_i[t]) - np.float64(row_j[t]))
            falling = slack[t] + cannot_fall[t]
            bottom = falling if falling < bottom else bottom
        best = 0
        for t in range(n):
            best = max(best, _tagged(max(slack[t] - bottom - cannot_rise[t], 0.0), t))
        i = best & 0xFFF
        if cannot_rise[i] > 0 or slack[i] - bottom < tolerance or n_steps == budget - 1:
            return n_steps
        row_i, top, own, best = matrix[i], slack[i], diagonal[i], 0
        for t in range(n):
            gain = max(top - slack[t] - cannot_fall[t], 0.0)
            best = max(best, _tagged(gain * gain / max(own + diagonal[t] - 2 * row_i[t], 1e-12), t))
        j = best & 0xFFF
        room_i, room_j = high[i] - coef[i], coef[j] - low[j]
        step = min((top - slack[j]) / max(own + diagonal[j] - 2 * row_i[j], 1e-12), room_i, room_j)
        coef[i] = high[i] if step == room_i else coef[i] + step
        coef[j] = low[j] if step == room_j else coef[j] - step
        for t in (i, j):
            cannot_rise[t] = BLOCKED * (coef[t] >= high[t])
            cannot_fall[t] = BLOCKED * (coef[t] <= low[t])
    return budget
