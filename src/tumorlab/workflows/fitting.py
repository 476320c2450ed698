"""From an audited cohort to a validated model."""

from dataclasses import asdict, replace

import numpy as np

from tumorlab.auditing.rare import without_rarities
from tumorlab.auditing.results import cohort_results
from tumorlab.errors import InputError, Option, counted, format_value, listing
from tumorlab.io.cohort import Cohort
from tumorlab.io.disclosure import coarse_range
from tumorlab.methods.catalogue import methods_of
from tumorlab.methods.procedure import FittedMethod, fit_methods
from tumorlab.methods.settings import FitSettings
from tumorlab.model.model import Model
from tumorlab.model.summary import feature_groups
from tumorlab.options import Progress, TrainOptions
from tumorlab.resampling.dataset import Dataset
from tumorlab.statistics.counting import patients_by_level
from tumorlab.validation.nested import MIN_PATIENTS, validate_and_fit
from tumorlab.validation.results import Results, validation_results
from tumorlab.validation.shift import summarise
from tumorlab.workflows.prediction_table import PredictionTable
from tumorlab.workflows.provenance import model_results, versions
from tumorlab.workflows.run import Run


def train_cohort(
    cohort: Cohort, options: TrainOptions, progress: Progress, *, wants_importance: bool = False
) -> Run:
    """Validate and fit. The results hold the methods' metrics, and not the rest of the report."""
    cohort = without_rarities(cohort)
    check_trainable(cohort, is_split=bool(options.holdout))
    methods, settings = methods_of(options), FitSettings.of(options)
    dataset = Dataset.of_cohort(cohort)
    settings.check(methods, dataset)
    saved = methods[0].name
    results: Results = cohort_results(cohort) | {"saved_method": saved}
    if options.no_validation:
        validation, [fitted] = None, fit_methods(methods, dataset, settings, options.seed)
        results["methods"], scored = {saved: {}}, None
    else:
        units = feature_groups(cohort.predictors) if wants_importance else None
        validation, fitted = validate_and_fit(
            methods, dataset, settings, options.seed, progress, units
        )
        results["validation"], results["methods"] = validation_results(
            cohort, validation, options.seed, options.prevalence
        )
        results["validation"]["inner_folds"] = settings.effort.inner_folds
        scored = PredictionTable(cohort, validation.predictions[saved], validation.folds)
    model = _build_model(cohort, dataset, fitted, results, options.prevalence)
    needed = set(model.features)
    results["features"] = [name for name in cohort.features if name in needed]
    results["model"] = model_results(model) | {"choices": fitted.choices}
    results["settings"] = {
        "seed": options.seed,
        "effort": settings.effort.name,
        "set": dict(settings.fixed),
        "max_features": settings.max_features,
        "drop": list(options.drop),
        "holdout": list(options.holdout),
    } | asdict(settings.goals)
    for method in methods:
        results["methods"][method.name]["summary"] = settings.adapted(method, dataset).summary
    results["versions"] = model.versions
    return Run(model, results, cohort, validation, scored)


def check_trainable(cohort: Cohort, *, is_split: bool = False) -> None:
    counts = patients_by_level(cohort.y, cohort.groups, len(cohort.classes))
    short = [
        f"{format_value(label)!r} has {counted(n, 'patient')}"
        for label, n in zip(cohort.classes, counts, strict=True)
        if n < MIN_PATIENTS
    ]
    if short:
        alike = " (copies count once)" if cohort.groups.max() < cohort.patients.max() else ""
        raise InputError(
            t"Too few patients in column {cohort.target!r} of "
            t"{cohort.source}{', outside the holdout' * is_split}: class "
            t"{listing(short, quote=False)}{alike}, and each class needs at least {MIN_PATIENTS}. "
            t"Add patients, correct a mistyped label, or choose classes with {Option('classes')}."
        )
    if not cohort.predictors:
        reasons = [f.text for f in cohort.findings if f.action == "dropped"]
        raise InputError(
            " ".join([f"{cohort.source} has no column left to predict from.", *reasons[:5]])
        )


def _build_model(
    cohort: Cohort,
    dataset: Dataset,
    fitted: FittedMethod,
    results: Results,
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
    method = results["saved_method"]
    used = np.searchsorted(fitted.columns, fitted.columns_behind_score())
    by_patient = replace(dataset.columns(fitted.columns), groups=cohort.patients)
    return Model(
        method=method,
        target=cohort.target,
        classes=cohort.classes,
        predictors=predictors,
        identifiers=cohort.identifiers,
        prevalence=tuple(shares.tolist()) if prevalence is None else (1 - prevalence, prevalence),
        rule=fitted.rule,
        scorer=fitted.scorer,
        versions=dict(versions()),
        validation={
            "n_rows": results["n_rows"],
            "n_patients": results["n_patients"],
            "metrics": results["methods"][method].get("metrics"),
        },
        summary=summarise(by_patient, predictors, used),
        imaging=cohort.imaging,
    )
