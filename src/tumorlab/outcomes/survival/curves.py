"""What some predictions show beyond the headline: at each horizon, over time and by risk group."""

from collections.abc import Iterable

import numpy as np

from tumorlab.io.disclosure import MIN_SHOWN, step_beyond
from tumorlab.outcomes.survival.horizons import RISK_GROUPS, Horizon
from tumorlab.outcomes.survival.performance import AssessedRows, Performance
from tumorlab.outcomes.survival.results import AtHorizon, Band, DecisionCurve, OverTime, RiskGroup
from tumorlab.resampling.censoring import LifeTable, aalen_johansen
from tumorlab.resampling.follow_up import EVENT
from tumorlab.results import Metrics
from tumorlab.runtime.arrays import Floats, Ints, listed
from tumorlab.statistics.counting import n_calibration_points, n_distinct
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.intervals import UNDEFINED, Estimate
from tumorlab.statistics.survival_calibration import smooth_curve
from tumorlab.statistics.thresholds import net_benefit
from tumorlab.statistics.time_dependent import Status

N_TIMES = 101
# A curve ends where fewer than this share of the patients are still followed.
MIN_SHARE_FOLLOWED = 0.01


def at_horizon(horizon: Horizon, own: Performance, metrics: Metrics, seed: int) -> AtHorizon:
    status, clusters = own.status, own.rows.clusters
    curve = smooth_curve(status, own.risks, clusters, seed)
    drawn = [curve.risks, curve.observed, curve.low, curve.high] if curve else [np.empty(0)] * 4
    return AtHorizon(
        horizon.name,
        horizon.time,
        metrics,
        n_events=int(status.is_case.sum()),
        n_at_risk=int(status.is_event_free.sum()),
        # No model has a part in it, so cross-validation does not widen it.
        observed=status.observed(Clusters(clusters.groups)),
        expected=float(own.risks.mean()),
        ici=curve.errors["ici"] if curve else UNDEFINED,
        roc=listed(own.roc()),
        calibration=Band(*map(listed, drawn)),
        points=_points(own),
        decisions=decision_curve(own) if status.is_supported else DecisionCurve([], [], []),
    )


def _points(own: Performance) -> Band:
    """Observed against mean risk, in groups of about equal size. A row recurs in each repeat."""
    rows, risks, n_rows = own.rows, own.risks.ravel(), own.risks.shape[1]
    n_points = n_calibration_points(n_rows)
    places = np.searchsorted(np.quantile(risks, np.arange(1, n_points) / n_points), risks)
    points = []
    for place in np.unique(places):
        members = np.flatnonzero(places == place) % n_rows
        clusters = Clusters(rows.clusters.groups[members], rows.clusters.widening)
        if clusters.n >= MIN_SHOWN:
            status = Status(LifeTable(rows.follow_up.only(members)), own.time)
            points.append((round(risks[places == place].mean(), 6), status.observed(clusters)))
    return _band(points)


def decision_curve(own: Performance) -> DecisionCurve:
    """A row is treated where its risk is at or above the cut-off."""
    overall, risks, n_rows = own.status.incidence.value, own.risks.ravel(), own.risks.shape[1]
    # Past the highest risks, the model treats nobody.
    last = float(np.clip(max(1.1 * np.quantile(risks, 0.999), 2 * overall), 1e-3, 0.99))
    cutoffs = _round_steps(last, 150)
    follow_up, benefits = own.rows.follow_up, []
    for cutoff in cutoffs:
        treated = np.flatnonzero(risks >= cutoff) % n_rows
        found = aalen_johansen(follow_up.only(treated), [own.time])[0] if len(treated) else 0
        benefits.append(len(treated) / len(risks) * net_benefit(1, 1, found, cutoff))
    return DecisionCurve(
        cutoffs.tolist(), listed(benefits), listed(net_benefit(1, 1, overall, cutoffs))
    )


def over_time(rows: AssessedRows, times: tuple[float, ...], risks: Floats) -> OverTime:
    """`risks` are repeats by rows by `times`. A time needs a few cases, and a few who are not."""
    aurocs, briers, averages = [], [], []
    for k, time in enumerate(times):
        own = Performance(rows, time, np.ascontiguousarray(risks[:, :, k]))
        states = own.status.is_case, own.status.is_event_free
        if min(n_distinct(rows.clusters.groups[state]) for state in states) >= MIN_SHOWN:
            aurocs.append((time, own.estimate("auroc")))
            briers.append((time, own.estimate("brier")))
            averages.append(own.status.brier_of_average.value)
    return OverTime(_band(aurocs), _band(briers), listed(averages))


def last_time(rows: AssessedRows, horizons: tuple[Horizon, ...]) -> float:
    """A round time to which enough patients are followed, or the last horizon if that is later."""
    longest = np.zeros(rows.clusters.n)
    np.maximum.at(longest, rows.clusters.groups, rows.follow_up.time)
    n_needed = max(MIN_SHOWN, round(MIN_SHARE_FOLLOWED * len(longest)))
    reached = np.sort(longest)[-n_needed:][:1]
    rounded = step_beyond(reached * (1 + 1e-6), -reached / 20)[0]
    return max(float(rounded), *(horizon.time for horizon in horizons))


def ticks_until(end: float) -> Floats:
    return _round_steps(end, 8)


def risk_groups(
    rows: AssessedRows, groups: Ints, performances: list[Performance], end: float
) -> list[RiskGroup]:
    """`groups` are those of the first repeat, so that the counts are whole."""
    found = []
    for k, label in enumerate(RISK_GROUPS):
        is_member = groups == k
        if n_distinct(rows.clusters.groups[is_member]) < MIN_SHOWN:
            continue
        follow_up = rows.follow_up.only(is_member)
        table = LifeTable(follow_up)
        clusters = Clusters(rows.clusters.groups[is_member], rows.clusters.widening)
        times = np.linspace(0, end, N_TIMES)
        group = RiskGroup(
            label,
            n_rows=int(is_member.sum()),
            n_events=int((follow_up.cause == EVENT).sum()),
            incidence=_band((time, Status(table, time).observed(clusters)) for time in times),
            n_at_risk=[int((follow_up.time >= tick).sum()) for tick in ticks_until(end)],
            observed=[Status(table, own.time).observed(clusters) for own in performances],
            expected=[float(own.risks[0, is_member].mean()) for own in performances],
        )
        found.append(group)
    return found


def _round_steps(last: float, max_count: int) -> Floats:
    """From zero, in the least step of 1, 2 or 5 times a power of ten that gives at most so many."""
    places = 1 - int(np.floor(np.log10(last / max_count)))
    counts = {step: int(last * 10.0**places / step + 1e-9) + 1 for step in (10, 20, 50, 100, 200)}
    step = min(step for step, count in counts.items() if count <= max_count)
    return np.round(
        np.arange(counts[step], dtype=np.float64) * (step * 10.0**-places), max(places, 0)
    )


def _band(estimates: Iterable[tuple[float, Estimate]]) -> Band:
    defined = [(float(x), own.numbers) for x, own in estimates if own.is_defined]
    value, low, high = map(listed, np.reshape([numbers for _, numbers in defined], (-1, 3)).T)
    return Band([x for x, _ in defined], value, low, high)
