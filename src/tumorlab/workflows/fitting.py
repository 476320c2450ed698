"""From an audited cohort to a validated model."""

from dataclasses import replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.rare import without_rarities
from tumorlab.auditing.separation import separation
from tumorlab.errors import InputError, Message, Option, counted, format_value, listing
from tumorlab.io.disclosure import coarse_range
from tumorlab.methods.catalogue import methods_of
from tumorlab.methods.procedure import FittedMethod, fit_final
from tumorlab.methods.regression import check_regression, with_rivals
from tumorlab.methods.settings import FitSettings
from tumorlab.model.coefficients import coefficients_of
from tumorlab.model.gene_inputs import are_genes
from tumorlab.model.model import Model
from tumorlab.options import TrainOptions
from tumorlab.resampling.splits import MIN_PATIENTS
from tumorlab.results import CountsAndMetrics, MethodResults
from tumorlab.statistics.counting import patients_by_level
from tumorlab.validation.nested import Validation, validate_and_fit
from tumorlab.validation.results import design_of, validated_methods
from tumorlab.validation.shift import summarise
from tumorlab.validation.signature import shuffled_together, signature_of
from tumorlab.workflows.provenance import results_of, versions
from tumorlab.workflows.run import Run
from tumorlab.workflows.specification import check_specified


def train_cohort(
    cohort: Cohort, options: TrainOptions, *, wants_importance: bool = False
) -> tuple[Run, Validation | None]:
    """Validate and fit. The results hold the methods' metrics, and not the rest of the report."""
    cohort = without_rarities(cohort)
    check_specified(cohort, options)
    check_trainable(cohort, is_split=bool(options.holdout))
    cohort.outcome.check_options(options)
    methods, settings = methods_of(options), FitSettings.of(options, cohort.outcome)
    dataset, saved = cohort.dataset, methods[0]
    settings.check(methods, dataset)
    check_regression(methods, dataset, settings)
    if options.no_validation:
        validation, design, found = None, None, {saved.name: MethodResults()}
        fitted = fit_final(saved, dataset, settings, options.seed)
    else:
        features = shuffled_together(cohort, options.max_features) if wants_importance else None
        methods = with_rivals(methods, dataset, settings) if wants_importance else methods
        validation, fitted = validate_and_fit(
            methods, dataset, settings, options.seed, options.progress, features
        )
        found = validated_methods(cohort, validation, options)
        design = design_of(cohort, validation, settings.effort.inner_folds)
    model = _build_model(cohort, fitted, saved.name, found[saved.name], options.prevalence)
    results, needed = results_of(model, cohort, options), set(model.features)
    results = replace(
        results,
        findings=separation(cohort, results.model.equation, fitted.inference) + results.findings,
        features=[name for name in cohort.features if name in needed],
        model=replace(
            results.model,
            choices=fitted.choices,
            is_storable=saved.is_storable,
            coefficients=coefficients_of(model, fitted.inference),
            inference=fitted.inference,
        ),
        methods={
            m.name: replace(found[m.name], summary=settings.adapted(m, dataset).summary)
            for m in methods
        },
        validation=design,
        signature=signature_of(cohort, model, validation, options)
        if wants_importance or not validation
        else None,
    )
    return Run(model, results, cohort), validation


def check_trainable(cohort: Cohort, *, is_split: bool = False) -> None:
    counts = patients_by_level(cohort.y, cohort.groups, len(cohort.classes))
    short = [
        f"{format_value(label)!r} has {counted(n, 'patient')}"
        for label, n in zip(cohort.classes, counts, strict=True)
        if n < MIN_PATIENTS
    ]
    if short:
        classes = Option("classes", choices=tuple(cohort.outcome.labels))
        alike = " (copies count once)" if cohort.groups.max() < cohort.patients.max() else ""
        raise InputError(
            t"Too few patients in column {cohort.outcome.target!r} of "
            t"{cohort.source}{', outside the holdout' * is_split}: class "
            t"{listing(short, quote=False)}{alike}, and each class needs at least {MIN_PATIENTS}. "
            t"Add patients, correct a mistyped label, or choose classes with {classes}.",
            "too_few",
            [cohort.outcome.target],
        )
    if not cohort.predictors:
        reasons = [t" {f.message}" for f in cohort.findings if f.action == "dropped"]
        message = Message(f"{cohort.source} has no column left to predict from.", *reasons[:5])
        raise InputError(message, "too_few")


def _build_model(
    cohort: Cohort,
    fitted: FittedMethod,
    method: str,
    found: MethodResults,
    prevalence: float | None,
) -> Model:
    lows, highs = coarse_range(cohort.X)
    predictors = tuple(
        kind
        if (kind := cohort.predictors[j]).levels or kind.block
        else replace(kind, low=float(lows[j]), high=float(highs[j]))
        for j in fitted.columns
    )
    shares = np.bincount(cohort.y) / len(cohort.y)
    used = np.searchsorted(fitted.columns, fitted.columns_behind_score())
    by_patient = replace(cohort.dataset.columns(fitted.columns), groups=cohort.patients)
    return Model(
        method=method,
        outcome=cohort.outcome,
        predictors=predictors,
        identifiers=cohort.identifiers,
        prevalence=tuple(shares.tolist()) if prevalence is None else (1 - prevalence, prevalence),
        rule=fitted.rule,
        scorer=fitted.scorer,
        versions=dict(versions()),
        validation=CountsAndMetrics(
            n_rows=len(cohort.y), n_patients=cohort.n_patients, metrics=found.metrics or None
        ),
        summary=summarise(by_patient, predictors, used),
        imaging=cohort.imaging,
        assay=cohort.assay if are_genes(predictors, cohort.assay).any() else None,
    )
