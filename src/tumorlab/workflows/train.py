"""The main job: audit, validate, fit, report."""

from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tumorlab.auditing.results import cohort_results
from tumorlab.errors import InputError, counted, listing
from tumorlab.io.cohort import Cohort
from tumorlab.io.output import check_output_folder
from tumorlab.io.text import spelled
from tumorlab.methods.procedure import FittedMethod, fit_methods
from tumorlab.model.model import Model
from tumorlab.resampling.sample import Sample
from tumorlab.resampling.splits import groups_by_class
from tumorlab.runtime.parallel import using_cores
from tumorlab.runtime.progress import Progress, silent
from tumorlab.validation.nested import validate_and_fit
from tumorlab.validation.results import Results, validation_results
from tumorlab.workflows.audit import cohort_of, read_cases
from tumorlab.workflows.options import TrainOptions
from tumorlab.workflows.run import RUN_ENTRIES, Run

# One for each outer fold, which leaves four for the inner ones.
FEWEST_PATIENTS = 5
LIBRARIES = ("tumorlab", "numpy", "scipy", "scikit-learn", "numba")


def train(
    data: Any,
    *,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Run:
    """Audit a file or data frame, estimate performance on unseen patients, and fit a model.

    The keywords are the options of `tumorlab train`, such as `target="diagnosis"`. Nothing is
    written unless `out` names a folder. `progress` is called with a stage, and its steps done
    and in all.
    """
    chosen = TrainOptions(**options)
    if out is not None:
        check_output_folder(Path(out), RUN_ENTRIES, [data], overwrite=overwrite)
    with using_cores(chosen.jobs):
        cohort = cohort_of(read_cases(data, chosen), chosen, progress, chosen.methods())
        run = train_cohort(cohort, chosen, progress)
    if out is not None:
        run.save(out, overwrite=overwrite)
    return run


def train_cohort(cohort: Cohort, chosen: TrainOptions, progress: Progress) -> Run:
    check_trainable(cohort)
    methods, settings = chosen.methods(), chosen.fit_settings()
    sample = Sample.of_cohort(cohort)
    settings.check(methods, sample)
    saved = methods[0].name
    results = cohort_results(cohort) | {"saved_method": saved}
    if chosen.no_validation:
        validation, [fitted] = None, fit_methods(methods, sample, settings, chosen.seed)
        results["methods"] = {saved: {}}
    else:
        validation, fitted = validate_and_fit(methods, sample, settings, chosen.seed, progress)
        results["validation"], results["methods"] = validation_results(
            cohort, validation, chosen.seed, chosen.prevalence
        )
    model = _build_model(cohort, fitted, results, chosen.prevalence)
    needed = set(model.features)
    results["features"] = [name for name in cohort.features if name in needed]
    results["model"] = asdict(fitted.rule) | {
        "floors": list(fitted.rule.floors),
        "miss_rates": list(fitted.rule.miss_rates),
        "prevalence": list(model.prevalence),
        "choices": fitted.choices,
        "holds_training_rows": model.scorer.holds_rows,
    }
    results["settings"] = {
        "seed": chosen.seed,
        "effort": settings.effort.name,
        "set": dict(settings.fixed),
        "max_features": settings.max_features,
    } | asdict(settings.goals)
    results["versions"] = model.versions
    return Run(model, results, cohort, validation)


def check_trainable(cohort: Cohort) -> None:
    if not cohort.predictors:
        reasons = [f.message for f in cohort.findings if f.action == "dropped"]
        raise InputError(
            " ".join([f"{cohort.source} has no column left to predict from.", *reasons[:5]])
        )
    counts = groups_by_class(cohort.y, cohort.groups)
    short = [
        f"{spelled(label)!r} has {counted(n, 'patient')}"
        for label, n in zip(cohort.classes, counts, strict=True)
        if n < FEWEST_PATIENTS
    ]
    if short:
        alike = " (copies count once)" if cohort.groups.max() < cohort.patients.max() else ""
        raise InputError(
            f"Too few patients in column {cohort.target!r} of {cohort.source}: class "
            f"{listing(short, quote=False)}{alike}, and each class needs at least "
            f"{FEWEST_PATIENTS}. Add patients, correct a mistyped label, or choose classes with "
            "--classes."
        )


def _build_model(
    cohort: Cohort, fitted: FittedMethod, results: Results, prevalence: float | None
) -> Model:
    lows, highs = np.fmin.reduce(cohort.X), np.fmax.reduce(cohort.X)
    predictors = tuple(
        kind
        if (kind := cohort.predictors[j]).levels
        else replace(kind, low=float(lows[j]), high=float(highs[j]))
        for j in fitted.columns
    )
    shares = np.bincount(cohort.y) / len(cohort.y)
    method = results["saved_method"]
    return Model(
        method=method,
        target=cohort.target,
        classes=cohort.classes,
        predictors=predictors,
        identifiers=cohort.identifiers,
        prevalence=tuple(shares.tolist()) if prevalence is None else (1 - prevalence, prevalence),
        rule=fitted.rule,
        scorer=fitted.scorer,
        versions=dict(_versions()),
        validation={
            "n_rows": results["n_rows"],
            "n_patients": results["n_patients"],
            "metrics": results["methods"][method].get("metrics"),
        },
        imaging=cohort.imaging,
    )


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}
