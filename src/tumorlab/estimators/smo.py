"""The SVM's dual problem, by working sets.

The unknowns are `coef = y * alpha`, each within [0, C] or [-C, 0] and summing to zero. `slack` is
`y - K @ coef`. At the optimum no row whose coefficient can rise has more slack than a row whose
coefficient can fall; the largest such difference is the gap.

A problem is solved through smaller ones: a part is optimised with the rest held still, and the
rest's slack is then brought up to date from kernel blocks. The part is either every row that may
still move, where that is a minority, or a working set of the worst violators. A working set is
small enough for its whole kernel matrix, on which SMO runs with second-order selection (Fan, Chen
and Lin, JMLR 2005).
"""

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.compiled import vector_kernel
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.machine import Kernel, KernelBlocks, KernelMachine

WORKING_SET = 512
MOST_ROWS_AT_ONCE = 768
CACHE_BYTES = 2**29
ROWS_PER_TASK = 4096
# A kernel that is not positive definite may never close the gap.
MOST_STEPS_PER_ROW = 2000
BLOCKED = 1e100


class Problem:
    def __init__(
        self, kernel: Kernel, X: Floats, low: Floats, high: Floats, coef: Floats, slack: Floats
    ) -> None:
        self.kernel, self.X, self.low, self.high = kernel, X, low, high
        self.coef, self.slack = coef, slack
        self.blocks = KernelBlocks(kernel, X)
        self._forget_rows()

    def solve(self, tolerance: float, budget: int) -> int:
        """Close the gap to `tolerance`, in at most `budget` SMO steps. Returns the steps taken."""
        if len(self.X) <= MOST_ROWS_AT_ONCE:
            matrix = self.blocks.block(self.blocks.extend(self.X)).astype(np.float32)
            return _smo(matrix, self.low, self.high, self.coef, self.slack, tolerance, budget)
        n_steps, recent = 0, np.empty(0, np.int64)
        while n_steps < budget:
            rising, falling = self._movable_slack()
            top, bottom = rising.max(), falling.min()
            if top - bottom < tolerance:
                break
            may_move = (rising >= bottom) | (falling <= top)
            if may_move.sum() < 0.6 * len(may_move):
                rows, aim = np.flatnonzero(may_move), max(tolerance, (top - bottom) / 30)
                self._forget_rows()
            else:
                rows, aim = (
                    _working_set(rising, falling, recent),
                    max(tolerance / 2, (top - bottom) / 20),
                )
            part = Problem(
                self.kernel,
                *(a[rows] for a in (self.X, self.low, self.high, self.coef, self.slack)),
            )
            n_steps += max(1, part.solve(aim, budget - n_steps))
            change = part.coef - self.coef[rows]
            moved = np.flatnonzero(change)
            self.coef[rows] = part.coef
            if len(rows) > WORKING_SET:
                self._update_others(rows, rows[moved], change[moved])
                self.slack[rows] = part.slack
            else:
                self._update_all(rows[moved], change[moved])
            is_free = (self.low[rows] < part.coef) & (part.coef < self.high[rows])
            recent = rows[is_free & ~np.isin(rows, recent)][: WORKING_SET // 2]
        return n_steps

    def offset(self) -> float:
        """The intercept: the slack that the free rows share."""
        is_free = (self.low < self.coef) & (self.coef < self.high)
        rising, falling = self._movable_slack()
        return float(
            self.slack[is_free].mean() if is_free.any() else (rising.max() + falling.min()) / 2
        )

    def _movable_slack(self) -> tuple[Floats, Floats]:
        return (
            np.where(self.coef < self.high, self.slack, -BLOCKED),
            np.where(self.coef > self.low, self.slack, BLOCKED),
        )

    def _forget_rows(self) -> None:
        self._cache = np.empty((0, len(self.X)), np.float32)
        self._slot, self._n_uses = np.full(len(self.X), -1), np.zeros(len(self.X), np.int64)

    def _update_others(self, solved: Ints, moved: Ints, change: Floats) -> None:
        others = np.setdiff1d(np.arange(len(self.X)), solved, assume_unique=True)
        self.slack[others] -= kernel_sums(self.kernel, self.X[moved], change, self.X[others])

    def _update_all(self, moved: Ints, change: Floats) -> None:
        """A row that keeps coming back has its kernel values kept, until the cache is full."""
        if not len(self._cache):
            n_slots = min(len(self.X), CACHE_BYTES // (4 * len(self.X)))
            self._cache = np.empty((n_slots, len(self.X)), np.float32)
        is_cached = self._slot[moved] >= 0
        slots, cached_change = self._slot[moved[is_cached]], change[is_cached]
        self._n_uses[moved] += 1
        order = np.argsort(-self._n_uses[moved[~is_cached]], kind="stable")
        new, new_change = moved[~is_cached][order], change[~is_cached][order]
        first_slot = self._slot.max() + 1
        n_kept = min(np.count_nonzero(self._n_uses[new] > 1), len(self._cache) - first_slot)
        self._slot[new[:n_kept]] = first_slot + np.arange(n_kept)
        extended = self.blocks.extend(self.X[new])

        def update(start: int) -> None:
            stop = min(start + ROWS_PER_TASK, len(self.X))
            _subtract_cached(self._cache, slots, cached_change, start, self.slack[start:stop])
            for first in range(0, len(new), 128):
                part = slice(first, first + 128)
                n_stored = int(np.clip(n_kept - first, 0, 128))
                for run, tile in self.blocks.tiles(extended[part], start, stop):
                    self.slack[run] -= new_change[part] @ tile
                    self._cache[first_slot + first : first_slot + first + n_stored, run] = tile[
                        :n_stored
                    ]

        parallel_map(update, range(0, len(self.X), ROWS_PER_TASK))


def kernel_sums(kernel: Kernel, points: Floats, weights: Floats, X: Floats) -> Floats:
    if not len(points):
        return np.zeros(len(X))
    return KernelMachine(kernel, points, weights[:, None], np.zeros(1), True)(X)[:, 0]


def _working_set(rising: Floats, falling: Floats, recent: Ints) -> Ints:
    """The worst violators at both ends, with the last set's free rows to stop it zigzagging."""
    rising[recent], falling[recent] = -BLOCKED, BLOCKED
    half = (WORKING_SET - len(recent)) // 2
    ends = np.argpartition(-rising, half)[:half], np.argpartition(falling, half)[:half]
    return np.unique(np.concatenate([recent, *ends]))


@vector_kernel
def _subtract_cached(
    cache: np.ndarray, slots: Ints, change: Floats, start: int, slack: Floats
) -> None:
    for i in range(len(slots)):
        row, factor = cache[slots[i], start : start + len(slack)], change[i]
        for j in range(len(slack)):
            slack[j] -= factor * row[j]


@vector_kernel
def _tagged(score: float, index: int) -> int:
    """A non-negative score with the index in its last bits, so that a plain maximum finds both."""
    return (np.float64(score).view(np.int64) & ~0xFFF) | index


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
        cannot_rise[t], cannot_fall[t] = (
            BLOCKED * (coef[t] >= high[t]),
            BLOCKED * (coef[t] <= low[t]),
        )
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
            cannot_rise[t], cannot_fall[t] = (
                BLOCKED * (coef[t] >= high[t]),
                BLOCKED * (coef[t] <= low[t]),
            )
    return budget
