"""What a model gains over one of the base columns alone, on the same patients."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from tumorlab.auditing.cohort import Cohort
from tumorlab.methods.procedure import fit_final
from tumorlab.methods.regression import BASE, nested_tests, with_rivals
from tumorlab.model.summary import feature_groups
from tumorlab.options import TrainOptions
from tumorlab.outcomes.base import Assessor, EventRisks
from tumorlab.results import AddedValue, Benefit, Part
from tumorlab.runtime.arrays import Ints
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.intervals import Estimate
from tumorlab.statistics.predictions import CVPredictions
from tumorlab.statistics.thresholds import ROUND_CUTOFFS
from tumorlab.validation.fold import CVConfig
from tumorlab.validation.nested import Validation
from tumorlab.validation.results import assessor_of, method_results

N_OTHER_THRESHOLDS = 4
# Rows of each class.
MIN_COMPLETE = 10
RANKING = ("auroc", "c_index")

# No column can have this name, since names are stripped.
BATCH = " batch"

# The model's figure, the base model's, and their difference.
type Paired = tuple[Estimate, Estimate, Estimate]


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
    found = added_value(cohort, whole, base, list(columns), added, cutoff, validation.folds)
    dataset, settings, within = config.dataset, config.settings, ""
    if batches := cohort.batches:
        # Otherwise a marker that only shows the batch would add information.
        dataset, name = dataset.with_category(BATCH, batches.codes), (BATCH,)
        formula, within = settings.formula and settings.formula.adding(name), ", adjusted for batch"
        settings = replace(settings, base=columns + name, formula=formula)
    if not (tests := nested_tests(dataset, settings, options.seed)):
        return found
    test, *competing = tests
    return replace(
        found,
        lr_p=test.p,
        lr_statistic=test.statistic,
        lr_df=test.df,
        test=test.test + within,
        lr_p_competing=competing[0].p if competing else None,
    )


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
            cohort, whole, base, developed.base_columns, developed.added_columns, cutoff
        ),
    )


def added_value(
    cohort: Cohort,
    whole: Assessor,
    base: Assessor,
    columns: list[str],
    added: list[str],
    cutoff: float | None,
    folds: Ints | None = None,
) -> AddedValue:
    """Without the test, which comes from a fit and not from predictions."""
    everyone = np.ones(len(whole.patients), bool)
    curves = event.curves() if (event := base.event(everyone)) else None
    # Where a base column is missing, any marker that goes with it would seem to add something.
    rows = ~np.isnan(cohort.X[:, [kind.name in columns for kind in cohort.predictors]]).any(axis=1)
    if rows.all() or not _suffice(whole.predictions.only(rows)):
        rows = everyone
    whole, base = (
        replace(each, predictions=each.predictions.only(rows), patients=each.patients[rows])
        for each in (whole, base)
    )
    found = whole.against(base)
    if folds is not None:
        found |= _ranked_within_folds(whole, base, folds[:, rows])
    ours, theirs = whole.event(everyone[rows]), base.event(everyone[rows])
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
        base_curves=curves,
        n_complete_rows=None if rows.all() else int(rows.sum()),
    )


def _suffice(own: CVPredictions) -> bool:
    sizes = np.bincount(own.y, minlength=2)
    return bool(sizes.min() >= MIN_COMPLETE and own.weights.any())


def _ranked_within_folds(whole: Assessor, base: Assessor, folds: Ints) -> dict[str, Paired]:
    """Pooled folds break a coarse base's ties against the outcome, and so flatter any marker."""

    def within(assessor: Assessor, repeat: int) -> Assessor:
        own = assessor.predictions
        by_row = "probabilities", "predicted", "decided", "cutoffs"
        one: dict[str, Any] = {name: getattr(own, name)[repeat, None] for name in by_row}
        strata = folds[repeat] + (0 if own.batches is None else own.batches * (folds.max() + 1))
        return replace(assessor, predictions=replace(own, batches=strata, **one))

    pairs = [(within(whole, repeat), within(base, repeat)) for repeat in range(len(folds))]
    found = [ours.against(theirs) for ours, theirs in pairs if ours.predictions.weights.any()]
    means = {
        name: np.mean([[each.numbers for each in one[name]] for one in found], axis=0)
        for name in RANKING
        if found and name in found[0]
    }
    return {
        name: (Estimate.spanning(*own), Estimate.spanning(*other), Estimate.spanning(*gain))
        for name, (own, other, gain) in means.items()
        if np.isfinite(gain).all()
    }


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
