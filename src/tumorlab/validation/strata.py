"""Results by subgroup and by site, and beside an existing score."""

from dataclasses import replace
from typing import Any

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.io.disclosure import MIN_SHOWN
from tumorlab.options import StudyOptions
from tumorlab.outcomes.base import Assessor
from tumorlab.resampling.splits import MIN_PATIENTS
from tumorlab.results import CountsAndMetrics, LeftOut, Stratified
from tumorlab.runtime.arrays import Mask
from tumorlab.statistics.counting import patients_by_level
from tumorlab.statistics.heterogeneity import Stratum, interactions, summaries
from tumorlab.validation.evaluation_columns import UNNAMED, EvaluationColumns, Strata
from tumorlab.validation.existing_scores import comparison
from tumorlab.validation.fold import CVConfig, Split
from tumorlab.validation.nested import predict_held_out
from tumorlab.validation.results import assessor_of


def stratified_results(
    cohort: Cohort, whole: Assessor, columns: EvaluationColumns
) -> dict[str, Any]:
    """The fields of a `Part` that these columns give."""

    def by_subgroup(strata: Strata) -> Stratified:
        levels, measured = _levels(cohort, whole, strata.rows())
        tests = interactions(measured)
        return Stratified(strata.column, levels, interaction=tests, is_asked=strata.is_asked)

    def by_site(strata: Strata) -> Stratified:
        """In cross-validation the model has seen each site, so they say nothing of a new one."""
        levels, measured = _levels(cohort, whole, strata.rows())
        summary = {} if whole.predictions.n_folds else summaries([*measured.values()])
        return Stratified(strata.column, levels, summary=summary)

    known = {name: ~np.isnan(columns.scores[name]) for name in columns.comparable(cohort.y)}
    return {
        "weighted_to_prevalence": whole.prevalence,
        "subgroups": list(map(by_subgroup, columns.subgroups)),
        "sites": columns.site and by_site(columns.site),
        "compared": [
            comparison(cohort, whole, name, columns.scores[name], columns.units.get(name, ""))
            for name, rows in known.items()
            if whole.predictions.only(rows).weights.any()
        ],
    }


def _levels(
    cohort: Cohort, whole: Assessor | None, strata: dict[str, Mask]
) -> tuple[list[CountsAndMetrics], dict[str, Stratum]]:
    """Each level's results, and the measures of those that are one site or subgroup."""
    levels = []
    measured: dict[str, Stratum] = {}
    for label, rows in strata.items():
        level = _of_rows(cohort, whole, rows, label)
        if whole and level.metrics and (stratum := whole.stratum(rows)):
            more = stratum.calibration(whole.predictions.widening)
            level = replace(level, metrics=level.metrics | more)
            measured |= {} if label in UNNAMED else {label: stratum}
        levels.append(level)
    return levels, measured


def _of_rows(
    cohort: Cohort, whole: Assessor | None, rows: Mask, label: str = ""
) -> CountsAndMetrics:
    counts = CountsAndMetrics(label=label, metrics=None, **cohort.head_count(rows))
    if counts.n_patients < MIN_SHOWN:
        # Counts by class would tell these few patients' outcomes.
        return replace(counts, rows_by_class=(), patients_by_class=())
    if whole is None or not whole.predictions.only(rows).weights.any():
        return counts
    return replace(counts, metrics=whole.metrics_of(rows))


def leave_sites_out(
    cohort: Cohort, sites: Strata, config: CVConfig, options: StudyOptions
) -> LeftOut:
    """Score each site by a model fitted without it, and without its patients' rows elsewhere.

    A site has no result where the others hold too few patients of some class.
    """
    splits, whole, pooled = {}, None, None
    for n, (label, is_held) in enumerate(sites.rows().items(), 1):
        is_free = ~np.isin(cohort.groups, cohort.groups[is_held])
        sizes = patients_by_level(cohort.y[is_free], cohort.groups[is_free], len(cohort.classes))
        if sizes.min() >= MIN_PATIENTS:
            splits[label] = Split(is_free, is_held, options.seed + n)
    if splits:
        held = predict_held_out(
            config, [*splits.values()], options.progress, "Leaving each site out"
        )
        whole = assessor_of(cohort, held, options)
    if len(splits) > 1:
        pooled = _of_rows(cohort, whole, np.any([s.is_held for s in splits.values()], axis=0))
    scored, measured = _levels(cohort, whole, {k: split.is_held for k, split in splits.items()})
    levels = [
        next((s for s in scored if s.label == label), None) or _of_rows(cohort, None, rows, label)
        for label, rows in sites.rows().items()
    ]
    return LeftOut(levels, pooled, summaries([*measured.values()]))
