"""Cox's partial likelihood with Efron's ties, and its maximum by Newton's method.

Every sum over a risk set is a running sum over rows sorted by time, so nothing grows with rows
times event times.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.solvers.logistic import decorrelate
from tumorlab.solvers.newton import maximise

# A risk set this light has run off to infinity, and its reciprocal would soon overflow.
MIN_TOTAL = 1e-150


class RiskSets:
    """Who is at risk at each event of one stratum.

    `order` lists its rows from the latest to the earliest, with the events last among equal times.
    So an event's risk set is all the rows up to the last of its ties. The functions take and give
    arrays in that order.
    """

    def __init__(
        self, time: Floats, is_event: Mask, weights: Floats | None = None, rows: Ints | None = None
    ) -> None:
        rows = np.arange(len(time)) if rows is None else rows
        weights = np.ones(len(time)) if weights is None else weights
        is_event = is_event & (weights > 0)
        self.order = rows[np.lexsort((is_event[rows], -time[rows]))]
        self.weights = weights[self.order]
        self.events = np.flatnonzero(is_event[self.order])
        self.event_times = time[self.order[self.events]]
        _, firsts, self._ties, sizes = np.unique(
            -self.event_times, return_index=True, return_inverse=True, return_counts=True
        )
        self._firsts, self.tie_sizes = firsts[self._ties], sizes[self._ties]
        self._last_rows = self.events[self._firsts + self.tie_sizes - 1]
        # Efron: of d tied events, the k-th sees k / d of each as gone already.
        self._gone = (np.arange(len(self.events)) - self._firsts) / self.tie_sizes
        self._before_ties, self._left = self._last_rows - self.tie_sizes, 1 - self._gone
        self._untied_share = self._gone * (self._before_ties >= 0)
        self.event_weights = self.over_ties(self.weights[self.events]) / self.tie_sizes

    def totals(self, values: Floats) -> Floats:
        """For each event, the sum over its risk set. The last axis runs over rows."""
        running = values.cumsum(axis=-1)
        whole, untied = running.take(self._last_rows, -1), running.take(self._before_ties, -1)
        return whole * self._left + untied * self._untied_share

    def exposures(self, values: Floats) -> Floats:
        """The transpose of `totals`: for each row, the sum over the events it was at risk for."""
        sums = np.bincount(self._last_rows, values, len(self.order))[::-1].cumsum()[::-1]
        sums = sums.astype(float)
        sums[self.events] -= self.over_ties(values * self._gone)
        return sums

    def over_ties(self, values: Floats) -> Floats:
        return np.bincount(self._ties, values)[self._ties]


class Likelihood:
    """One stratum's partial likelihood at some scores, which are the log relative hazards."""

    def __init__(self, sets: RiskSets, scores: Floats) -> None:
        self.sets, self._top = sets, scores.max()
        self._logs = scores - self._top
        self._risks = sets.weights * np.exp(self._logs)
        self._totals = sets.totals(self._risks)

    @cached_property
    def value(self) -> float:
        sets = self.sets
        if not self._totals.min(initial=1.0) > MIN_TOTAL:
            return -np.inf
        own = sets.weights[sets.events] @ self._logs[sets.events]
        return float(own - sets.event_weights @ np.log(self._totals))

    @cached_property
    def _jumps(self) -> Floats:
        return self.sets.event_weights / np.maximum(self._totals, MIN_TOTAL)

    @cached_property
    def expected(self) -> Floats:
        """Each row's expected number of events."""
        return self._risks * self.sets.exposures(self._jumps)

    @cached_property
    def residuals(self) -> Floats:
        """Observed less expected: the martingale residuals, and the gradient in the scores."""
        residuals = -self.expected
        residuals[self.sets.events] += self.sets.weights[self.sets.events]
        return residuals

    def means(self, columns: Floats) -> Floats:
        """Columns by events: the mean over each risk set, weighted by hazard."""
        return self.sets.totals(columns * self._risks) / self._totals

    def information(self, columns: Floats) -> Floats:
        whole = columns * np.sqrt(self.expected)
        means = self.means(columns) * np.sqrt(self.sets.event_weights)
        return whole @ whole.T - means @ means.T

    def firth_shift(self, columns: Floats, inverse: Floats) -> Floats:
        """The gradient of half the log determinant of the information, whose `inverse` is given."""
        sets, means = self.sets, self.means(columns)
        pulls, squares = inverse @ means, ((inverse @ columns) * columns).sum(axis=0)
        shared = sum(
            x * sets.exposures(self._jumps * u) for x, u in zip(columns, pulls, strict=True)
        )
        by_row = self.expected * squares - 2 * self._risks * shared
        by_event = self.means(squares) - 2 * (means * pulls).sum(axis=0)
        return (columns @ by_row - means @ (sets.event_weights * by_event)) / 2

    def schoenfeld_residuals(self, columns: Floats) -> Floats:
        """Columns by events."""
        sets = self.sets
        shared = [sets.over_ties(mean) / sets.tie_sizes for mean in self.means(columns)]
        return columns[:, sets.events] - np.reshape(shared, (len(columns), len(sets.events)))

    def score_residuals(self, columns: Floats) -> Floats:
        """Columns by rows, times each row's weight."""
        sets, residuals = self.sets, -columns * self.expected
        for own, mean in zip(residuals, self.means(columns), strict=True):
            own += self._risks * sets.exposures(self._jumps * mean)
        residuals[:, sets.events] += sets.weights[sets.events] * self.schoenfeld_residuals(columns)
        return residuals

    def log_baseline(self, times: Floats) -> Floats:
        """The log of the cumulative hazard of a row that scores zero; -inf before any event."""
        running = np.append(0.0, self._jumps[::-1].cumsum())
        with np.errstate(divide="ignore"):
            logs = np.log(running[np.searchsorted(self.sets.event_times[::-1], times, "right")])
        return logs - self._top


@dataclass(frozen=True, eq=False)
class CoxPoint:
    """The penalised likelihood at `beta`, from each stratum's own and its columns."""

    beta: Floats
    strata: list[tuple[Likelihood, Floats]]
    penalty: float = 0.0

    @cached_property
    def value(self) -> float:
        return (
            sum(at.value for at, _ in self.strata) - self.penalty * float(self.beta @ self.beta) / 2
        )

    @cached_property
    def gradient(self) -> Floats:
        return sum((x @ at.residuals for at, x in self.strata), -self.penalty * self.beta)

    @cached_property
    def information(self) -> Floats:
        ridge = self.penalty * np.eye(len(self.beta))
        return sum((at.information(x) for at, x in self.strata), ridge)

    def firth_shift(self, inverse: Floats) -> Floats:
        return np.sum([at.firth_shift(x, inverse) for at, x in self.strata], axis=0)

    def score_residuals(self) -> Floats:
        """Rows by columns, times each row's weight. Summed by cluster, they give the meat of a
        robust variance.
        """
        parts = [at.score_residuals(columns).T for at, columns in self.strata]
        return _in_row_order(parts, [at.sets.order for at, _ in self.strata])


@dataclass(frozen=True, eq=False)
class CoxFit:
    """`information` includes the penalty, and `log_likelihood` does not.

    Under separation the coefficients are large but finite, and the information is nearly singular.
    """

    coefficients: Floats
    information: Floats
    log_likelihood: float
    _centre: Floats
    _strata: list[tuple[Likelihood, Floats]]

    def expected(self) -> Floats:
        """Each row's expected number of events, times its weight."""
        parts = [at.expected for at, _ in self._strata]
        return _in_row_order(parts, [at.sets.order for at, _ in self._strata])

    def score_residuals(self) -> Floats:
        return CoxPoint(self.coefficients, self._strata).score_residuals()

    def schoenfeld_residuals(self) -> Floats:
        """Events by columns, unscaled, in the order of the rows that have an event and a weight."""
        parts = [at.schoenfeld_residuals(columns).T for at, columns in self._strata]
        return _in_row_order(parts, [at.sets.order[at.sets.events] for at, _ in self._strata])

    def baseline(self, times: Floats, stratum: int = 0) -> Floats:
        """The cumulative hazard where every column and the offset are zero.

        `stratum` is a place among the sorted strata.
        """
        logs = self._strata[stratum][0].log_baseline(np.asarray(times, float))
        return np.exp(np.minimum(logs - self._centre @ self.coefficients, 700))


def _in_row_order(parts: list[Floats], rows: list[Ints]) -> Floats:
    return np.concatenate(parts)[np.argsort(np.concatenate(rows))]


def fit_cox(
    X: Floats,
    time: Floats,
    is_event: Mask,
    *,
    penalty: float = 0.0,
    weights: Floats | None = None,
    strata: np.ndarray | None = None,
    offset: Floats | None = None,
) -> CoxFit:
    """Maximise the log partial likelihood less `penalty * sum(coefficients**2) / 2`.

    A column that is constant, or that repeats others, gets no more weight than it must have.
    """
    X, is_event = np.asarray(X, float), np.asarray(is_event, bool)
    offset = np.zeros(len(X)) if offset is None else offset
    labels = np.zeros(len(X)) if strata is None else strata
    all_sets = [
        RiskSets(time, is_event, weights, np.flatnonzero(labels == label))
        for label in np.unique(labels)
    ]
    centre = np.where(np.ptp(X, axis=0) > 0, X.mean(axis=0), X[0])
    tables = [np.ascontiguousarray((X[sets.order] - centre).T) for sets in all_sets]
    scale = np.sqrt(sum(np.einsum("ij,ij->i", table, table) for table in tables) + penalty)
    scale[scale == 0] = 1

    def evaluate(beta: Floats) -> CoxPoint:
        parts = [
            (Likelihood(sets, beta @ table + offset[sets.order]), table)
            for sets, table in zip(all_sets, tables, strict=True)
        ]
        return CoxPoint(beta, parts, penalty)

    found = maximise(evaluate, np.zeros(X.shape[1]), scale)
    parts = found.at.strata
    return CoxFit(found.theta, found.at.information, sum(p.value for p, _ in parts), centre, parts)


def cox_path(
    X: Floats, time: Floats, is_event: Mask, penalties: Sequence[float]
) -> Iterator[tuple[Floats, Likelihood]]:
    """The coefficients of centred columns under each penalty, and the likelihood there.

    L-BFGS on uncorrelated components needs no information matrix, which on a wide table would
    cost far more than the fit.
    """
    sets = RiskSets(time, is_event)
    basis, components = decorrelate(X) if any(penalties) else (None, X.T)
    components = components.take(sets.order, axis=1)
    curvatures = np.einsum("ij,ij->i", components, components) * is_event.mean()

    def objective(point: Floats, scale: Floats, penalty: float) -> tuple[float, Floats]:
        beta = point / scale
        at = Likelihood(sets, beta @ components)
        loss = penalty * float(beta @ beta) / 2 - at.value
        return min(loss, 1e100), (penalty * beta - components @ at.residuals) / scale

    beta = np.zeros(len(components))
    for penalty in penalties:
        if penalty == 0 or not len(beta):
            weights = fit_cox(X, time, is_event).coefficients
            yield weights, Likelihood(sets, (X @ weights)[sets.order])
            continue
        scale = np.sqrt(curvatures + penalty)
        # So scaled, the gradient is the distance left to go, in standard errors.
        options = {"gtol": 5e-4, "ftol": 1e-14, "maxiter": 500}
        found = minimize(
            objective, beta * scale, (scale, penalty), "L-BFGS-B", jac=True, options=options
        )
        beta = found.x / scale
        yield beta if basis is None else basis @ beta, Likelihood(sets, beta @ components)
