"""How many fits a run makes. Budgets are counts, so results never depend on the clock."""

from dataclasses import dataclass

# Past this many held-out rows, more folds or repeats would change little.
ENOUGH_ROWS = 20_000
ENOUGH_EVENTS = 1000


@dataclass(frozen=True)
class Effort:
    name: str
    outer_folds: int
    most_repeats: int
    inner_folds: int

    def repeats(self, n_rows: int) -> int:
        return max(1, min(self.most_repeats, 2000 * self.most_repeats // n_rows))


def rows_to_hold_out(n_rows: int, n_in_rarest_class: int) -> int:
    """How many held-out scores the choices need: on a long table with many events, not all."""
    return min(n_rows, max(ENOUGH_ROWS, ENOUGH_EVENTS * n_rows // n_in_rarest_class))


EFFORTS = {
    "quick": Effort("quick", outer_folds=5, most_repeats=1, inner_folds=3),
    "normal": Effort("normal", outer_folds=5, most_repeats=3, inner_folds=5),
    "thorough": Effort("thorough", outer_folds=10, most_repeats=3, inner_folds=10),
}
