"""A points score: whole points for categories and for bands of each number.

It follows Sullivan, Massaro and D'Agostino (Stat Med 2004), with bands at round quantiles.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.schema import ColumnType
from tumorlab.runtime.arrays import Floats, spread_evenly
from tumorlab.scoring.terms import COMPARISONS, Expression
from tumorlab.statistics.printed import Link, beyond, telling_risks

MAX_PREDICTORS = 15
# The strongest predictor spans ten points, or more where one would be over `MAX_UNIT` in log odds
# or log hazard.
FEWEST_POINTS, MOST_POINTS, MAX_UNIT = 10, 50, 0.2
# A band is split where the effect varies by more within it.
MAX_WITHIN_BAND, N_SPLITS = 4 * MAX_UNIT, 2
SHARES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
MAX_ROWS, N_BACKGROUND = 5000, 40


@dataclass(frozen=True)
class Item:
    """A predictor's `points`: for each category, or for each band. A band starts at its cut."""

    name: str
    cuts: list[float]
    points: list[int]
    if_missing: int

    def __call__(self, values: Floats) -> Floats:
        bands = np.searchsorted(self.cuts, values, side="right")
        return np.where(np.isnan(values), self.if_missing, np.take(self.points, bands))


@dataclass(frozen=True)
class PointsScore:
    """Each linear predictor is a line in the total.

    Outside `usual`, totals are rare or their risks extreme. For 95% of the training rows, the risk
    is within `error` of the equation's.
    """

    items: list[Item]
    intercepts: list[float]
    slopes: list[float]
    usual: list[int]
    error: float = 0.0

    def totals(self, columns: Mapping[str, Floats]) -> Floats:
        return np.sum([item(columns[item.name]) for item in self.items], axis=0)

    def linear(self, totals: Floats) -> Floats:
        return np.outer(totals, self.slopes) + self.intercepts


def points_score(
    terms: Sequence[Expression],
    weights: Floats,
    constants: Floats,
    link: Link,
    kinds: Sequence[ColumnType],
    X: Floats,
) -> PointsScore | None:
    """From an equation and its training rows. The outcomes play no further part."""
    X = X[spread_evenly(len(X), MAX_ROWS)]
    columns = {kind.name: np.ascontiguousarray(X[:, j]) for j, kind in enumerate(kinds)}
    values = np.nan_to_num(np.array([t(columns) + np.zeros(len(X)) for t in terms]).T)
    linear = values @ weights + constants
    middle, risks = np.median(linear, axis=0), link.risks(linear)
    direction, ends = _direction(link, middle), telling_risks(risks.mean())
    weights, (lowest, highest) = weights @ direction, _telling(link, middle, direction, ends)
    banded = {}
    for kind in kinds:
        if js := [j for j, term in enumerate(terms) if kind.name in term.columns]:
            # An outlier earns no more than settles the risk, however the other predictors lie.
            low, high = np.quantile(linear @ direction - values[:, js] @ weights[js], (0.1, 0.9))
            own = [(terms[j], weights[j]) for j in js]
            banded[kind.name] = _band_effects(kind, own, columns, (lowest - high, highest - low))
    widest = max((np.ptp(effects[:-1]) for _, effects in banded.values()), default=0)
    if not (unit := np.clip(MAX_UNIT, widest / MOST_POINTS, widest / FEWEST_POINTS)) > 1e-9:
        return None
    items = []
    for kind in (kind for kind in kinds if kind.name in banded):
        cuts, effects = banded[kind.name]
        *points, if_missing = np.rint((effects - effects[:-1].min()) / unit).astype(int).tolist()
        is_step = (np.diff(points) != 0) | bool(kind.levels)
        kept = np.compress([True, *is_step], points).tolist()
        if any(kept) or if_missing:
            items.append(Item(kind.name, cuts[is_step].tolist(), kept, if_missing))
    totals = PointsScore(items, [], [], []).totals(columns)
    if not np.ptp(totals):
        return None
    # The line must fit where the risk is in doubt.
    doubt = np.sqrt((risks * (1 - risks)).mean(axis=1))
    slopes, intercepts = np.polyfit(totals, linear, 1, w=doubt + 1e-4)
    score = PointsScore(items, intercepts.tolist(), slopes.tolist(), [])
    share = max(0.01, MIN_SHOWN / len(X))
    first, last = np.quantile(totals, [share, 1 - share], method="nearest").astype(int).tolist()
    listed = np.arange(first, last + 1.0)
    n_low, n_high = (
        max(int(own.sum()) - 1, 0) for own in beyond(link.risks(score.linear(listed)), ends)
    )
    error = np.quantile(np.abs(link.risks(score.linear(totals)) - risks).max(axis=1), 0.95)
    return replace(score, usual=[first + n_low, last - n_high], error=float(error))


def _telling(link: Link, middle: Floats, direction: Floats, ends: tuple[float, float]) -> Floats:
    """The linear predictor, along `direction`, at which the risk passes each of the `ends`."""
    shifts = np.linspace(-30, 30, 241)
    linear = middle + np.outer(shifts, direction / max(float(direction @ direction), 1e-300))
    is_low, is_high = beyond(link.risks(linear), ends)
    passed = shifts[is_low].max(initial=-np.inf), shifts[is_high].min(initial=np.inf)
    return np.sort(passed) + middle @ direction


def _direction(link: Link, middle: Floats) -> Floats:
    """How each linear predictor moves an ordinary patient's risk. A competing event lowers it."""
    if len(middle) == 1:
        return np.ones(1)
    risks = link.risks(middle + 0.1 * np.vstack([np.eye(len(middle)), 0 * middle]))[:, 0]
    return (risks[:-1] - risks[-1]) / max(np.abs(risks[:-1] - risks[-1]).max(), 1e-300)


def _band_effects(
    kind: ColumnType,
    own: Sequence[tuple[Expression, float]],
    columns: Mapping[str, Floats],
    bounds: tuple[float, float],
) -> tuple[Floats, Floats]:
    """The cuts, and the mean effect in each band and then where the value is missing.

    An interaction counts with its mean over the other predictors.
    """
    values = np.sort(columns[kind.name])
    values = values[~np.isnan(values)]
    if kind.levels:
        values = np.arange(len(kind.levels), dtype=float)
        cuts = values[1:]
    elif len(values):
        cuts = _cuts(values, [node for term, _ in own for node in term.nodes()])
        # Every band keeps a value.
        values = values[:: min(MIN_SHOWN, 1 + len(values) // 500)]
    else:
        return np.empty(0), np.zeros(2)
    rows = spread_evenly(len(columns[kind.name]), N_BACKGROUND)
    at = {name: cells[rows] for name, cells in columns.items()}
    at[kind.name] = np.append(values, np.nan)[:, None]
    effects = np.sum([weight * np.nan_to_num(term(at)).mean(axis=1) for term, weight in own], 0)
    effects = effects.clip(*bounds)
    for _ in range(0 if kind.levels else N_SPLITS):
        cuts = np.union1d(cuts, list(_splits(values, effects[:-1], cuts)))
    bands = np.append(np.searchsorted(cuts, values, side="right"), len(cuts) + 1)
    return cuts, np.bincount(bands, effects) / np.bincount(bands)


def _splits(ordered: Floats, effects: Floats, cuts: Floats) -> Iterator[float]:
    """A round number within each band that is too wide, about where its effect passes the mean."""
    starts = np.searchsorted(ordered, cuts)
    for values, own in zip(np.split(ordered, starts), np.split(effects, starts), strict=True):
        if (n := len(own)) < 2 * MIN_SHOWN or np.ptp(own) <= MAX_WITHIN_BAND:
            continue
        middle = np.abs(np.cumsum(own - own.mean())).argmax() + 1
        first, last = np.clip([middle - n // 6, middle + n // 6], MIN_SHOWN, n - MIN_SHOWN)
        if (low := values[first - 1]) < (high := values[last]):
            steps = 10 ** np.floor(np.log10(high - low)) * np.array([100, 10, 5, 1, 0.5])
            marks = [float(f"{mark:.12g}") for mark in np.floor(high / steps) * steps]
            yield from [mark for mark in marks if low < mark <= high][:1]


def _cuts(ordered: Floats, nodes: Sequence[Expression]) -> Floats:
    """The formula's own thresholds, and round numbers that leave several rows in every band."""
    is_whole, distinct = not (ordered % 1).any(), np.unique(ordered)
    wanted = [
        node.args[1].value + (is_whole and node.op in (">", "<="))
        for node in nodes
        if node.op in COMPARISONS and [arg.op for arg in node.args] == ["column", "number"]
    ]
    if len(distinct) <= len(SHARES):
        wanted += distinct[1:].tolist()
    else:
        quantiles = ordered[(np.array(SHARES) * len(ordered)).astype(int)]
        # A value that many share, such as zero, is a band of its own.
        is_tied = np.diff(quantiles) == 0
        above = np.searchsorted(distinct, quantiles[1:][is_tied], side="right")
        marks = np.unique([*quantiles, *distinct[above[above < len(distinct)]]])
        for before, mark, after in zip(marks, marks[1:], [*marks[2:], np.inf], strict=False):
            gap = max(min(mark - before, after - mark), is_whole)
            decade = 10 ** np.floor(np.log10(gap))
            step = decade * max(m for m in (1, 2, 5, 10) if m * decade <= 1.5 * gap)
            wanted += [float(f"{round(mark / step) * step:.12g}")] * bool(mark < quantiles[-1])
    cuts: list[float] = []
    for cut in np.ceil(wanted) if is_whole else wanted:
        ends = np.searchsorted(ordered, sorted([*cuts, cut]))
        if np.diff([0, *ends, len(ordered)]).min() >= MIN_SHOWN:
            cuts.append(cut)
    return np.sort(cuts) + 0.0
