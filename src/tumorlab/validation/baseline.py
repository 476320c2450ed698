"""Who the patients are, what is missing, and whether there are enough of them."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import format_value
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.io.schema import ColumnType
from tumorlab.methods.regression import n_parameters
from tumorlab.model.summary import feature_groups
from tumorlab.outcomes.base import Predictors
from tumorlab.results import Baseline, Counts, Description, PredictorSummary
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.runtime.parallel import parallel_map
from tumorlab.statistics.counting import n_distinct, patients_by_level
from tumorlab.statistics.printed import PrintedModel, two_values
from tumorlab.validation.evaluation_columns import Strata
from tumorlab.validation.fold import CVConfig
from tumorlab.validation.leading import sheet_features

MAX_DESCRIBED = 60
MAX_LEVELS = 12
MAX_SOURCES = 6
MAX_LEADING = 12


def baseline(
    cohort: Cohort, site: Strata | None, foremost: Sequence[str], holdout: Cohort | None = None
) -> Baseline:
    """Each predictor by outcome and by source. Of too many, `foremost` are described first.

    A matrix's measurements are not described.
    """
    features = feature_groups(cohort.predictors)
    sheet = sheet_features(cohort)
    described = set([n for n in dict.fromkeys([*foremost, *sheet]) if n in sheet][:MAX_DESCRIBED])
    in_order = dict.fromkeys([*cohort.features, *features])
    shown = {name: features[name] for name in in_order if name in described and name in features}
    everyone = np.ones(len(cohort.y), bool)
    classes = [
        (format_value(label), cohort, cohort.y == k) for k, label in enumerate(cohort.classes)
    ]
    sources = []
    if site and len(site.labels) <= MAX_SOURCES:
        sources += [(label, cohort, rows) for label, rows in site.rows().items()]
    if holdout:
        sources += [] if sources else [("Development", cohort, everyone)]
        sources.append(("Holdout", holdout, np.ones(len(holdout.y), bool)))
    n_missing = np.isnan(cohort.X).sum(axis=0)
    missing = {name: int(n_missing[columns].max()) for name, columns in features.items()}
    return Baseline(
        len(features),
        sum(not kind.block for kind in cohort.predictors),
        _describe(cohort, shown, [("All", cohort, everyone), *classes[::-1]]),
        _describe(cohort, shown, sources) if sources else None,
        {n: missing[n] for n in sorted(missing, key=lambda n: -missing[n]) if missing[n]},
        int(np.isnan(cohort.X).any(axis=1).sum()),
    )


def _describe(
    whole: Cohort, features: Mapping[str, Ints], strata: list[tuple[str, Cohort, Mask]]
) -> Description:
    """The values of a few patients would give them away, so such a stratum is left out."""
    counts = [Counts(label=label, **cohort.head_count(rows)) for label, cohort, rows in strata]
    is_shown = [count.n_patients >= MIN_SHOWN for count in counts]
    strata = list(compress(strata, is_shown))

    def describe(name: str) -> PredictorSummary:
        j = features[name][0]
        kind = whole.predictors[j]
        if kind.block:
            return PredictorSummary(name, n_measurements=len(features[name]))
        parts = [(cohort.X[rows, j], cohort.patients[rows]) for _, cohort, rows in strata]
        if kind.levels:
            return PredictorSummary(name, levels=_levels(whole, j, kind, [x for x, _ in parts]))
        if kind.kind == "number" and (pair := two_values(whole.X[:, j])):
            # A flag needs only its ones.
            levels = {
                f"{value:.10g}": [
                    [int((x == value).sum()), int((~np.isnan(x)).sum())] for x, _ in parts
                ]
                for value in pair[pair == (0, 1) :]
            }
            return PredictorSummary(name, levels=levels)
        quartiles = [_quartiles(*part) for part in parts]
        return PredictorSummary(name, kind=kind.kind, unit=kind.unit, quartiles=quartiles)

    return Description(list(compress(counts, is_shown)), parallel_map(describe, features))


def _quartiles(values: Floats, patients: Ints) -> list[float] | None:
    is_known = ~np.isnan(values)
    if n_distinct(patients[is_known]) < MIN_SHOWN:
        return None
    return np.quantile(values[is_known], [0.25, 0.5, 0.75]).tolist()


def _levels(
    whole: Cohort, j: int, kind: ColumnType, parts: list[Floats]
) -> dict[str, list[list[int]]]:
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


def predictors_of(
    cohort: Cohort, foremost: Sequence[str], config: CVConfig, equation: PrintedModel | None = None
) -> Predictors:
    """Every candidate counts, selected or not. A block of image measurements is one parameter."""
    firsts = {n: cohort.predictors[js[0]] for n, js in feature_groups(cohort.predictors).items()}
    leading = [firsts[n] for n in foremost if n in firsts and not firsts[n].block][:MAX_LEADING]
    candidates = cohort.with_predictors([*firsts.values()]).dataset
    saved = config.settings.adapted(config.methods[0], config.dataset)
    read = {each.name for each in equation.variables} if equation else set()
    return Predictors(
        max(n_parameters(candidates, config.settings), 1),
        not saved.is_linear or any(kind.block for kind in firsts.values()),
        cohort.with_predictors(leading).dataset,
        [kind.name for kind in leading],
        [kind.levels for kind in leading],
        equation,
        {
            kind.name: cohort.X[:, j]
            for j, kind in enumerate(cohort.predictors)
            if kind.name in read
        },
    )
