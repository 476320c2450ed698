"""How many fits a run makes. Budgets are counts, so results never depend on the clock."""

from dataclasses import dataclass

# Past this many held-out rows, more folds or repeats would change little.
ENOUGH_ROWS = 20_000


@dataclass(frozen=True)
class Effort:
    name: str
    outer_folds: int
    most_repeats: int
    inner_folds: int

    def repeats(self, n_rows: int) -> int:
        return max(1, min(self.most_repeats, 2000 * self.most_repeats // n_rows))

    def inner_folds_fitted(self, n_events_per_fold: float, n_rows_per_fold: float) -> int:
        """On a large table with many events, the first inner folds are enough."""
        needed = max(ENOUGH_ROWS / n_rows_per_fold, 1000 / n_events_per_fold)
        return min(self.inner_folds, int(needed) + 1)


EFFORTS = {
    "quick": Effort("quick", outer_folds=5, most_repeats=1, inner_folds=3),
    "normal": Effort("normal", outer_folds=5, most_repeats=3, inner_folds=5),
    "thorough": Effort("thorough", outer_folds=10, most_repeats=3, inner_folds=10),
}
