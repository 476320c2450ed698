"""What a model gains over one of the base columns alone, on the same patients."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from tumorlab.auditing.cohort import Cohort
from tumorlab.methods.procedure import fit_final
from tumorlab.methods.regression import BASE, nested_test, with_rivals
from tumorlab.model.summary import feature_groups
from tumorlab.options import TrainOptions
from tumorlab.outcomes.base import Assessor, EventRisks
from tumorlab.results import AddedValue, Benefit, Part
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.thresholds import ROUND_CUTOFFS
from tumorlab.validation.fold import CVConfig
from tumorlab.validation.nested import Validation
from tumorlab.validation.results import assessor_of, method_results

N_OTHER_THRESHOLDS = 4

# No column can have this name, since names are stripped.
BATCH = " batch"


def validated_added_value(
    cohort: Cohort,
    whole: Assessor,
    validation: Validation,
    config: CVConfig,
    cutoff: float | None,
    options: TrainOptions,
) -> AddedValue | None:
    if not (columns := config.settings.base):
        return None
    base = assessor_of(cohort, validation.predictions[BASE], options)
    added = [name for name in feature_groups(cohort.predictors) if name not in columns]
    found = added_value(whole, base, list(columns), added, cutoff)
    dataset, settings, within = config.dataset, config.settings, ""
    if batches := cohort.batches:
        # Otherwise a marker that only shows the batch would add information.
        dataset, name = dataset.with_category(BATCH, batches.codes), (BATCH,)
        formula, within = settings.formula and settings.formula.adding(name), ", adjusted for batch"
        settings = replace(settings, base=columns + name, formula=formula)
    if test := nested_test(dataset, settings, options.seed):
        return replace(
            found, lr_p=test.p, lr_statistic=test.statistic, lr_df=test.df, test=test.test + within
        )
    return found


def with_base_model(
    part: Part,
    cohort: Cohort,
    whole: Assessor,
    developed: AddedValue,
    config: CVConfig,
    cutoff: float | None,
    options: TrainOptions,
) -> Part:
    """A holdout's results, beside those of a base model that is fitted as the saved one was.

    The `cohort` has all the predictors that the development's has.
    """
    *_, method = with_rivals(config.methods, config.dataset, config.settings)
    fitted = fit_final(method, config.dataset, config.settings, options.seed)
    scored = [(0, slice(None), fitted.predict(cohort.X))]
    base = assessor_of(cohort, CVPredictions.of(cohort.dataset, scored), options)
    return replace(
        part,
        methods=part.methods | {BASE: method_results(cohort, base, whole)},
        added_value=added_value(
            whole, base, developed.base_columns, developed.added_columns, cutoff
        ),
    )


def added_value(
    whole: Assessor, base: Assessor, columns: list[str], added: list[str], cutoff: float | None
) -> AddedValue:
    """Without the test, which comes from a fit and not from predictions."""
    found, everyone = whole.against(base), np.ones(len(whole.patients), bool)
    ours, theirs = whole.event(everyone), base.event(everyone)
    clusters = Clusters(whole.predictions.groups, whole.predictions.widening)
    differences: dict[str, Any] = {name: each[2] for name, each in found.items()}
    return AddedValue(
        base_columns=columns,
        added_columns=added,
        lr_p=None,
        model={name: each[0] for name, each in found.items()},
        base={name: each[1] for name, each in found.items()},
        **differences,
        net_benefit=_benefits(ours, theirs, clusters, cutoff) if ours and theirs else (),
        base_curves=theirs.curves() if theirs else None,
    )


def _benefits(
    ours: EventRisks, theirs: EventRisks, clusters: Clusters, cutoff: float | None
) -> list[Benefit]:
    """At the cut-off, or else the overall risk, and at the round thresholds nearest to it."""
    is_case, weights = ours.truth()
    main = cutoff or float(f"{np.average(is_case, weights=weights):.2g}")
    main = float(np.clip(main, 1e-6, 0.999))
    others = [each for each in ROUND_CUTOFFS if abs(each / main - 1) > 0.05]
    nearest = sorted(others, key=lambda each: abs(logit(each) - logit(main)))
    found = []
    for threshold in sorted([main, *nearest[:N_OTHER_THRESHOLDS]]):
        own, other = ours.benefit(threshold), theirs.benefit(threshold)
        gain = clusters.linear(own - other)
        found.append(Benefit(threshold, own.value, other.value, gain, threshold == main))
    return found
