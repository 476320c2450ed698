"""Plain regression: as a method, as the rival of `auto`, and as a test of added value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.estimators.regression import CoxRegression, Regression
from tumorlab.formulas.design import design_of
from tumorlab.formulas.syntax import fault
from tumorlab.methods import classifiers, survival
from tumorlab.methods.declaration import DataShape, Method, SearchSpace, linear, step
from tumorlab.methods.preparation import ENOUGH_ROWS, thinned
from tumorlab.methods.settings import FitSettings
from tumorlab.resampling.dataset import Dataset
from tumorlab.statistics.summaries import NestedTest

BASE = "base"
MAX_PARAMETERS = 300
# With more, or with under two events for each, plain regression would be a straw man.
MAX_RIVAL_PARAMETERS = 100
# With fewer for each parameter it overfits, so a ridge shows what shrinkage alone would gain.
AMPLE_EVENTS = 10


def _declared(estimator: type[Regression], summary: str) -> Method:
    def space(shape: DataShape) -> SearchSpace:
        return (step(estimator, formula=shape.formula, is_final=shape.is_final),)

    return linear("regression", summary, space)


FOR_SURVIVAL = replace(
    _declared(CoxRegression, "Cox regression by maximum likelihood"), outcomes=survival.OUTCOMES
)
REGRESSION = replace(
    _declared(Regression, "Logistic regression by maximum likelihood"), for_others=(FOR_SURVIVAL,)
)
METHODS = (REGRESSION,)


def n_parameters(dataset: Dataset, settings: FitSettings) -> int:
    """Those of one linear predictor on all the candidates, less its intercept."""
    if settings.formula:
        return len(design_of(settings.formula, dataset).terms)
    return int(np.maximum(dataset.n_levels - 1, 1).sum())


def _n_fitted(dataset: Dataset, settings: FitSettings) -> int:
    """The most that one fit can have."""
    sizes = np.sort(np.maximum(dataset.n_levels - 1, 1))[::-1]
    return (
        int(sizes[: settings.max_features].sum())
        if settings.max_features
        else n_parameters(dataset, settings)
    )


def _room(dataset: Dataset) -> int:
    return min(MAX_PARAMETERS, len(dataset) // 2)


def check_regression(methods: Sequence[Method], dataset: Dataset, settings: FitSettings) -> None:
    if settings.formula:
        if not any(method.is_linear for method in methods):
            raise InputError(
                t"{listing(method.name for method in methods)} finds its own terms, and takes no "
                t"{Option('formula')}. Name its columns with {Option('predictors')}."
            )
        _check_defined(dataset, settings)
    if REGRESSION in methods and (n := _n_fitted(dataset, settings)) > _room(dataset):
        raise InputError(
            t"Plain regression on {counted(len(dataset), 'row')} can have at most "
            t"{counted(_room(dataset), 'parameter')}, and this one has {n:,}. Choose columns with "
            t"{Option('predictors')} or {Option('max_features')}, or shrink them with "
            t"{Option('method', _ridge(settings).name)}.",
            "limit",
        )


def _check_defined(dataset: Dataset, settings: FitSettings) -> None:
    design = design_of(settings.formula, dataset)
    for term, values in zip(design.terms, design.exact(dataset.X).T, strict=True):
        if n_undefined := np.count_nonzero(~(np.abs(values) < 1e100)):
            raise fault(
                f"{term} has no value in {counted(n_undefined, 'row')}, as with the logarithm of "
                "zero. Correct those values, or add a constant, as in log2(psa + 1).",
                term.columns,
            )


def with_rivals(methods: Sequence[Method], dataset: Dataset, settings: FitSettings) -> list[Method]:
    """Then a plain regression beside `auto`, and any base model."""
    saved, rivals = methods[0], []
    if saved.name == "auto" and not any(method.is_linear for method in methods):
        n, n_events = _n_fitted(dataset, settings), settings.outcome.scarcest(dataset)[0]
        is_plain = dataset.blocks is None and n <= min(MAX_RIVAL_PARAMETERS, n_events // 2)
        needs_ridge = not is_plain or n_events < AMPLE_EVENTS * n
        chosen = [REGRESSION] * is_plain + [_ridge(settings)] * needs_ridge
        rivals += [_quickened(settings.adapted(method, dataset)) for method in chosen]
    if settings.base:
        own = (saved if saved.reads("") else REGRESSION).for_outcome(settings.outcome.kind)
        summary = f"The same method on {listing(settings.base, 20)} alone"
        alone = {"for_images": None, "for_wide": None, "for_others": (), "only": settings.base}
        rivals.append(replace(own, name=BASE, summary=summary, **alone))  # type: ignore[arg-type]
    return [*methods, *rivals]


def _ridge(settings: FitSettings) -> Method:
    known = (*classifiers.METHODS, *survival.METHODS)
    return next(m for m in known if m.is_linear and settings.outcome.kind in m.outcomes)


def _quickened(method: Method) -> Method:
    def members(shape: DataShape) -> dict[str, SearchSpace]:
        first = thinned(shape, ENOUGH_ROWS)
        return {name: (*first, *space) for name, space in method.members(shape).items()}

    return replace(method, members=members, for_others=(), shortlists=True)


def nested_tests(dataset: Dataset, settings: FitSettings, seed: int = 0) -> list[NestedTest]:
    """Whether the other predictors add to the base, in a plain regression on all the rows.

    There is one for each cause, and none where a panel is selected, or the parameters are too many.
    """
    if settings.max_features or dataset.blocks is not None:
        return []
    if n_parameters(dataset, settings) > min(
        _room(dataset), settings.outcome.scarcest(dataset)[0] / 2
    ):
        return []
    [(only,)] = replace(settings, is_final=True).spaces(REGRESSION, dataset).values()
    regression = only.settings()[0].build(seed)
    assert isinstance(regression, Regression)
    regression.fit_step(dataset)
    return regression.tests_beyond(settings.base)
