"""A wide table's samples in a heat map and on their components: singly, and in aggregate."""

from dataclasses import dataclass, replace

import numpy as np

from tumorlab.auditing.batches import tie
from tumorlab.auditing.cohort import Batches, Cohort
from tumorlab.auditing.matrix import measured_in, most_variable
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.table import Table
from tumorlab.results import Cloud, Components, HeatMap, Samples, Signature
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.validation.leading import standardised

MAX_MARKERS = 30
MAX_MEANS = 30
MAX_BATCHES = 7
N_VARIABLE = 1000
MAX_DEVIATIONS = 4


@dataclass(frozen=True)
class _Levels:
    codes: Ints
    labels: list[str]


def with_samples(
    signature: Signature, cohort: Cohort, predictions: CVPredictions, table: Table
) -> tuple[Signature, Samples]:
    """The signature with its aggregates, which hold no patient, and the samples themselves."""
    place = {kind.name: j for j, kind in enumerate(cohort.predictors)}
    markers = sorted(signature.markers[:MAX_MARKERS], key=lambda m: (m.label, not m.is_higher))
    names = [marker.name for marker in markers]
    values = standardised(cohort.X[:, [place[name] for name in names]])
    outcome, a = cohort.outcome, predictions
    said = outcome.output_columns(
        a.probabilities.mean(axis=0), a.predicted[0], a.decided[0], typed=False
    )
    risks = np.asarray(said[outcome.risk_columns[-1]], float)
    scores, shares = _first_components(cohort)
    shown = _Levels(*outcome.pictured(cohort.dataset.truth))
    levels = {outcome.target: shown} | _batch(cohort, scores, table)
    order = np.lexsort((risks, shown.codes))
    sizes = dict(zip(shown.labels, np.bincount(shown.codes).tolist(), strict=False))
    samples = Samples(
        HeatMap(names, sizes, values[order].T.tolist()),
        shares,
        {
            column: {label: scores[own.codes == k] for k, label in enumerate(own.labels)}
            for column, own in levels.items()
        },
    )
    clouds = {column: _clouds(scores, own, cohort.groups) for column, own in levels.items()}
    components = Components(shares, {column: own for column, own in clouds.items() if own})
    heat_map = _averaged(names, values, risks, shown, cohort.groups) if names else None
    return replace(signature, heat_map=heat_map, components=components), samples


def _averaged(
    names: list[str], values: Floats, risks: Floats, shown: _Levels, groups: Ints
) -> HeatMap:
    """Each column is the mean of several patients of one class, who are next in order of risk."""
    least = max(MIN_SHOWN, (int(groups.max()) + 1) // MAX_MEANS)
    sizes, means = {}, []
    for k, label in enumerate(shown.labels):
        rows = shown.codes == k
        own = _by_patient(np.column_stack([risks, values])[rows], groups[rows])
        if len(own) >= MIN_SHOWN:
            sizes[label] = max(len(own) // least, 1)
            ordered = own[np.argsort(own[:, 0], kind="stable"), 1:]
            means += [part.mean(axis=0) for part in np.array_split(ordered, sizes[label])]
    return HeatMap(names, sizes, np.round(means, 1).T.tolist())


def _by_patient(values: Floats, groups: Ints) -> Floats:
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, places, values)
    return sums / sizes[:, None]


def _first_components(cohort: Cohort) -> tuple[Floats, list[float]]:
    """Of the most variable measurements, which are chosen without the outcome."""
    from sklearn.utils.extmath import randomized_svd

    X = cohort.X[:, most_variable(cohort.X, measured_in(cohort), N_VARIABLE)]
    # So that no component is one odd sample.
    X = standardised(standardised(X).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))
    left, lengths, _ = randomized_svd(X, 2, random_state=0)
    return left * lengths, np.round(lengths**2 / max(np.square(X).sum(), 1), 3).tolist()


def _batch(cohort: Cohort, scores: Floats, table: Table) -> dict[str, _Levels]:
    """The one tied to the outcome, or else most to the components. Failing any, the depth."""
    origins = [each for each in cohort.origins if each.kind != "prefix" or tie(each.codes, scores)]
    origins.sort(key=lambda each: -tie(each.codes, scores))
    for batch in (b for b in (cohort.batches, *origins) if b and b.kind != "quality"):
        levels = _named(batch, table, cohort.rows)
        if len(_clouds(scores, levels, cohort.groups)) > 1:
            return {batch.column: levels}
    if cohort.depths is None:
        return {}
    is_deep = cohort.depths > np.median(cohort.depths)
    return {
        "sequencing depth": _Levels(is_deep.astype(np.int64), ["Shallower half", "Deeper half"])
    }


def _named(batch: Batches, table: Table, rows: Ints) -> _Levels:
    """The largest batches. A date or a prefix may be a patient's, and so is not shown."""
    largest = np.sort(np.argsort(-np.bincount(batch.codes), kind="stable")[:MAX_BATCHES])
    largest = largest[np.isin(largest, batch.codes)]
    labels = [f"{'Period' if batch.kind == 'date' else 'Level'} {code + 1}" for code in largest]
    if batch.kind == "site" and batch.column in table.cells:
        distinct = table.distinct(batch.column)
        codes = [distinct.codes[rows[(batch.codes == code).argmax()]] for code in largest]
        labels = [distinct.text[code].as_py() if code >= 0 else "(missing)" for code in codes]
    is_level = batch.codes[:, None] == largest
    return _Levels(np.where(is_level.any(axis=1), is_level.argmax(axis=1), -1), labels)


def _clouds(scores: Floats, levels: _Levels, groups: Ints) -> list[Cloud]:
    clouds = []
    for k, label in enumerate(levels.labels):
        rows = levels.codes == k
        if (n_patients := len(np.unique(groups[rows]))) >= MIN_SHOWN:
            centre, spread = scores[rows].mean(axis=0), np.cov(scores[rows].T)
            clouds.append(
                Cloud(label, n_patients, centre.round(1).tolist(), spread.round().tolist())
            )
    return clouds
