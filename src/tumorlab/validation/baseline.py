"""Who the patients are, what is missing, and whether there are enough of them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from tumorlab.errors import format_value
from tumorlab.io.cohort import Cohort
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.schema import ColumnType
from tumorlab.model.summary import feature_groups
from tumorlab.resampling.splits import groups_by_class
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.parallel import parallel_map
from tumorlab.statistics.counting import n_distinct, patients_by_level
from tumorlab.statistics.sample_size import max_r_squared, r_squared_for, riley
from tumorlab.validation.evaluation_columns import Strata
from tumorlab.validation.results import Results, head_count

MAX_DESCRIBED = 60
MAX_LEVELS = 12
MAX_SOURCES = 6
# Riley's share of the greatest possible R², for when nothing better is known.
CAUTIOUS_FIT = 0.15
EVENTS_TO_VALIDATE = 100


def baseline(
    cohort: Cohort, site: Strata | None, foremost: Sequence[str], holdout: Cohort | None = None
) -> Results:
    """Each predictor by outcome and by source. Of too many, `foremost` are described first."""
    units = feature_groups(cohort.predictors)
    described = set(list(dict.fromkeys([*foremost, *units]))[:MAX_DESCRIBED])
    in_order = dict.fromkeys([*cohort.features, *units])
    shown = {name: units[name] for name in in_order if name in described and name in units}
    everyone = np.ones(len(cohort.y), bool)
    classes = [
        (format_value(label), cohort, cohort.y == k) for k, label in enumerate(cohort.classes)
    ]
    sources = []
    if site and len(site.labels) <= MAX_SOURCES:
        sources += [(label, cohort, site.codes == k) for k, label in enumerate(site.labels)]
    if holdout:
        sources += [] if sources else [("Development", cohort, everyone)]
        sources.append(("Holdout", holdout, np.ones(len(holdout.y), bool)))
    n_missing = np.isnan(cohort.X).sum(axis=0)
    missing = {name: int(n_missing[columns].max()) for name, columns in units.items()}
    return {
        "n_predictors": len(units),
        "n_columns": sum(not kind.block for kind in cohort.predictors),
        "by_outcome": _describe(cohort, shown, [("All", cohort, everyone), *classes[::-1]]),
        "by_source": _describe(cohort, shown, sources) if sources else None,
        "missing": {
            n: missing[n] for n in sorted(missing, key=lambda n: -missing[n]) if missing[n]
        },
        "n_incomplete_rows": int(np.isnan(cohort.X).any(axis=1).sum()),
    }


def _describe(
    whole: Cohort, units: Mapping[str, Ints], strata: list[tuple[str, Cohort, Mask]]
) -> Results:
    """The values of a few patients would give them away, so such a stratum is left out."""
    counts: list[Results] = [
        {"label": label} | head_count(cohort, rows) for label, cohort, rows in strata
    ]
    is_shown = [count["n_patients"] >= MIN_SHOWN for count in counts]
    strata = [stratum for stratum, shown in zip(strata, is_shown, strict=True) if shown]

    def describe(name: str) -> Results:
        j = units[name][0]
        kind = whole.predictors[j]
        if kind.block:
            return {"name": name, "n_measurements": len(units[name])}
        parts = [(cohort.X[rows, j], cohort.patients[rows]) for _, cohort, rows in strata]
        if kind.levels:
            return {"name": name, "levels": _levels(whole, j, kind, [x for x, _ in parts])}
        known = whole.X[~np.isnan(whole.X[:, j]), j]
        if (
            kind.kind == "number"
            and len(known)
            and all(np.isin(x, (0, 1)).all() for x in (known[:99], known))
        ):
            ones = [[int((x == 1).sum()), int((~np.isnan(x)).sum())] for x, _ in parts]
            return {"name": name, "levels": {"1": ones}}
        quartiles = [_quartiles(*part) for part in parts]
        return {"name": name, "kind": kind.kind, "unit": kind.unit, "quartiles": quartiles}

    return {
        "strata": [count for count, shown in zip(counts, is_shown, strict=True) if shown],
        "predictors": parallel_map(describe, units),
    }


def _quartiles(values: Floats, patients: Ints) -> list[float] | None:
    is_known = ~np.isnan(values)
    if n_distinct(patients[is_known]) < MIN_SHOWN:
        return None
    return np.quantile(values[is_known], [0.25, 0.5, 0.75]).tolist()


def _levels(whole: Cohort, j: int, kind: ColumnType, parts: list[Floats]) -> Results:
    """For each common category: in each stratum, its rows and the rows that have a value."""
    is_known, n_levels = ~np.isnan(whole.X[:, j]), len(kind.levels)
    codes = whole.X[is_known, j].astype(np.int64)
    holders = patients_by_level(codes, whole.patients[is_known], n_levels)
    commonest = np.sort(np.argsort(-holders, kind="stable")[:MAX_LEVELS])
    named = commonest[holders[commonest] >= MIN_SHOWN]
    counts = [np.bincount(x[~np.isnan(x)].astype(np.int64), minlength=n_levels) for x in parts]
    levels = {kind.levels[k]: [[int(c[k]), int(c.sum())] for c in counts] for k in named}
    rest = [[int(c.sum() - c[named].sum()), int(c.sum())] for c in counts]
    return levels | ({"(rare values)": rest} if any(n for n, _ in rest) else {})


def size_for_development(cohort: Cohort, aurocs: Sequence[Results]) -> Results:
    """Riley's criteria for the class that needs most. `aurocs` are those of the reported classes.

    Patients who are copies of one another count once.
    A block of image measurements counts as one parameter, so the result is then a lower bound.
    """
    firsts = [
        cohort.predictors[columns[0]] for columns in feature_groups(cohort.predictors).values()
    ]
    n_parameters = sum(max(len(kind.levels) - 1, 1) for kind in firsts)
    n_groups = n_distinct(cohort.groups)
    events = groups_by_class(cohort.y, cohort.groups)[-len(aurocs) :]
    needs: list[Results] = []
    for label, n_events, auroc in zip(cohort.classes[-len(aurocs) :], events, aurocs, strict=True):
        share = min(int(n_events), n_groups - 1) / n_groups
        is_known = auroc["low"] > 0.5
        fit = (
            r_squared_for(auroc["value"], share)
            if is_known
            else CAUTIOUS_FIT * max_r_squared(share)
        )
        needs.append(
            asdict(riley(n_parameters, fit, share))
            | {
                "label": format_value(label),
                "prevalence": share,
                "r_squared": fit,
                "is_fit_observed": is_known,
            }
        )
    most = max(needs, key=lambda need: need["required"])
    return most | {
        "n_parameters": n_parameters,
        "is_lower_bound": any(kind.block for kind in firsts),
        "n_independent": n_groups,
        "is_enough": n_groups >= most["required"],
    }


def size_for_validation(cohort: Cohort) -> Results:
    fewest = min(head_count(cohort)["patients_by_class"])
    return {
        "required_per_class": EVENTS_TO_VALIDATE,
        "n_in_smallest_class": fewest,
        "is_enough": fewest >= EVENTS_TO_VALIDATE,
    }
