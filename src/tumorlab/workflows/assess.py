"""Validating an existing risk or marker, which is a column of the table."""

from dataclasses import dataclass, replace
from typing import Any, override

import numpy as np

from tumorlab.auditing.batches import with_batches
from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.columns import audit_new_study
from tumorlab.auditing.scores import Score, read_score
from tumorlab.auditing.subsets import leak_warnings
from tumorlab.errors import InputError, Option
from tumorlab.io.cell_findings import cell_findings
from tumorlab.io.columns import as_predictor
from tumorlab.io.output import check_output_folder
from tumorlab.io.table import Table
from tumorlab.model.model import Model
from tumorlab.options import AssessOptions
from tumorlab.options.declaration import takes
from tumorlab.outcomes import read_targets
from tumorlab.results import CountsAndMetrics
from tumorlab.runtime.arrays import Ints
from tumorlab.runtime.parallel import using_cores
from tumorlab.scoring.columns import Select
from tumorlab.scoring.decision import Rule
from tumorlab.statistics.bootstrap import resamples_for
from tumorlab.validation.baseline import baseline
from tumorlab.validation.evaluation_columns import ranks_of, read_evaluation_columns
from tumorlab.validation.external import external_results, without_unscored
from tumorlab.validation.marker import marker_results
from tumorlab.workflows.prediction_table import PredictionTable
from tumorlab.workflows.provenance import command_for, results_of
from tumorlab.workflows.reading import read_cases, read_study, with_keys, without_keys
from tumorlab.workflows.run import REPORT_ENTRIES, Run


@takes(AssessOptions)
def assess(data: Any, options: AssessOptions) -> Run:
    """Validate an existing risk or marker, as `evaluate` does a model, and fit nothing.

    A risk is judged as given. A marker is judged by how it ranks, and at cut-offs in its own units.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A table with the outcome, and the column that `score` names.

    Returns
    -------
    Run
        The results, tables and figures.
    """
    if out := options.out_path:
        check_output_folder(
            out, REPORT_ENTRIES, [data, *options.with_], overwrite=options.overwrite
        )
    with using_cores(options.jobs):
        run = _assessed(data, options)
        if out:
            run.save(out, overwrite=options.overwrite)
    return run


def _assessed(data: Any, options: AssessOptions) -> Run:
    table = read_cases(data, options)
    cohort, score = _scored_cohort(table, options)
    columns = read_evaluation_columns(table, cohort, options)
    columns.check_comparable(cohort)
    if score.origin.kind == "marker":
        marked, whole = marker_results(score, cohort, columns, options)
        model = _standing_for(
            score, cohort, cohort.outcome.rule_at(marked.assessment.chosen.cutoff)
        )
        part, level, scored = marked, None, MarkerTable.of(data, table, cohort, whole)
    else:
        cutoff = None if options.cutoff is None else score.cutoff(str(options.cutoff))
        prevalence = options.prevalence or float(np.mean(cohort.y == 1))
        rule, risks = cohort.outcome.given(score.risks[cohort.rows], cutoff, prevalence)
        model = _standing_for(score, cohort, rule)
        part, whole = external_results(model, cohort, rule.of_risks(risks), columns, options)
        level = cohort.outcome.calibration_of(whole)["oe_ratio"]
        scored = PredictionTable.of(data, table, cohort, whole)
    score.check_result(part.metrics["auroc"], level, options, table.source)
    cohort = replace(cohort, findings=(*leak_warnings(cohort, "this cohort"), *cohort.findings))
    known = results_of(model, cohort, options)
    results = replace(
        known,
        **vars(part),
        settings=replace(known.settings, cutoff=model.rule.cutoff if options.cutoff else None),
        command=command_for("assess", {"DATA": data}, options),
        development=model.development,
        origin=model.origin,
        resamples=resamples_for(int(cohort.groups.max()) + 1),
        baseline=baseline(cohort, columns.site, []),
    )
    return Run(model, results, cohort, scored)


def _scored_cohort(table: Table, options: AssessOptions) -> tuple[Cohort, Score]:
    """Its one predictor is the score."""
    if options.score is None:
        named = Option("score", choices=tuple(table.cells))
        raise InputError(t"Name the column that holds the risk or the marker with {named}.")
    name, targets = table.require(options.score, "score"), read_targets(table, options)
    if name in targets.outcome.columns:
        raise InputError(t"{name!r} is the outcome, so {Option('score')} cannot name it.")
    targets.outcome.check_options(replace(options, cutoff=None))
    study = read_study(table, targets, None, options)
    others = dict(study.columns)
    kind, values = as_predictor(table, others.pop(name), targets.rows)
    numbers, levels = np.where(targets.y < 0, np.nan, values.numbers), ()
    if kind.levels:
        ranks = ranks_of(kind, table, "score")
        levels = tuple(kind.levels[k] for k in np.argsort(ranks[:-1]))
        numbers = ranks[np.nan_to_num(numbers, nan=-1).astype(np.int64)]
    score = read_score(table, kind, numbers, levels, options)
    lack = f"{name!r} is missing or unreadable in"
    targets = without_unscored(targets, np.isnan(numbers), lack, table)
    if len(np.unique(targets.y[targets.rows])) < 2 or np.ptp(numbers[targets.rows]) == 0:
        raise InputError(
            f"In {table.source}, the rows that have {name!r} all have the same outcome, so it "
            "cannot be judged.",
            "too_few",
            [name],
        )
    # Rows that are alike in one column alone need not be related, so the audit is shown none.
    study = replace(study, targets=targets, columns=others)
    cohort = audit_new_study(study, (), np.empty((len(table), 0)), (), without_keys(table, options))
    is_risk = score.origin.kind != "marker"
    cohort = replace(
        cohort.noting(*cell_findings(table, [(kind, values)]), *score.findings),
        outcome=cohort.outcome.for_score(cohort.dataset.truth, options, is_risk=is_risk),
        predictors=(replace(kind, levels=levels),),
        X=numbers[cohort.rows, None],
        features=(name,),
        identifiers=tuple(filter(None, [cohort.patient_column])),
    )
    return with_batches(with_keys(table, cohort)), score


def _standing_for(score: Score, cohort: Cohort, rule: Rule) -> Model:
    """A run has a model. This one holds the rule, and refuses to predict or to be saved."""
    return Model(
        method=score.origin.name,
        outcome=cohort.outcome,
        predictors=cohort.predictors,
        identifiers=cohort.identifiers,
        prevalence=(),
        rule=rule,
        scorer=Select(np.zeros(1, np.int64)),
        versions={},
        validation=CountsAndMetrics(n_rows=0, n_patients=0, metrics=None),
        summary=None,
        origin=score.origin,
    )


@dataclass(frozen=True, eq=False)
class MarkerTable(PredictionTable):
    """With the marker in place of the ranks that stood in for risks."""

    @override
    def _columns(self, repeats: Ints, rows: Ints, *, typed: bool = False) -> dict[str, Any]:
        columns, [kind] = super()._columns(repeats, rows, typed=typed), self.cohort.predictors
        values, risks = self.cohort.X[rows, 0], self.cohort.outcome.risk_columns
        score = np.array(kind.levels)[values.astype(np.int64)] if kind.levels else values
        return {name: own for name, own in columns.items() if name not in risks} | {"score": score}
