"""Plain regression by maximum likelihood, on the terms of a formula."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from typing import ClassVar, override

import numpy as np

from tumorlab.estimators.base import BaseStep, Seed, Transformer, parameter, with_parameters
from tumorlab.estimators.cox import proportional_hazards
from tumorlab.estimators.survival import MIN_EVENTS, constant_hazard, joined_causes
from tumorlab.formulas.design import design_of
from tumorlab.formulas.formula import Formula
from tumorlab.options.allowed import Between, OneOf
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.periods import causes_of
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.terms import Terms
from tumorlab.solvers import likelihoods
from tumorlab.solvers.chained_equations import imputations
from tumorlab.solvers.cox import RiskSets
from tumorlab.statistics.inference import marking, predictor_tests, uncertainties_of
from tumorlab.statistics.regression import Likelihoods, PooledFit
from tumorlab.statistics.summaries import Inference, NestedTest

SWITCH = OneOf(("auto", True, False))
# A stray copy or two is no reason to give up the likelihood's own errors.
FEW_REPEATS = 0.01
# A fold needs only the coefficients, which a few imputations settle.
FOLD_IMPUTATIONS, MIN_IMPUTATIONS, MAX_IMPUTATIONS = 5, 20, 100


@with_parameters
class FormulaTerms(Transformer):
    """A formula's design, for a penalised model to be fitted to."""

    supervised = False
    allow_nan = True

    formula: Formula | None = None

    @override
    def fit_step(self, dataset: Dataset) -> Terms:
        terms = design_of(self.formula, dataset)
        return terms if terms.terms else design_of(None, dataset)


class Design:
    """The standardised terms of each imputed table, less those that only repeat earlier ones."""

    def __init__(self, terms: Terms, X: Floats, draws: Sequence[Floats]) -> None:
        self._X, self._draws, self.terms = X, draws, terms
        first = next(self._tables())
        is_kept = _independent(first)
        self.aliased = [str(term) for term in compress(terms.terms, ~is_kept)]
        kept = tuple(compress(terms.terms, is_kept))
        self.terms, first = (
            replace(terms, terms=kept, typical=terms.typical[is_kept]),
            first[is_kept],
        )
        self.centre, self.scale = first.mean(axis=1), first.std(axis=1)
        self._first = self._standardised(first)

    def __iter__(self) -> Iterator[Floats]:
        """Terms by rows."""
        yield self._first
        yield from map(self._standardised, self._tables(1))

    def _standardised(self, table: Floats) -> Floats:
        return (table - self.centre[:, None]) / self.scale[:, None]

    def _tables(self, start: int = 0) -> Iterator[Floats]:
        for values in self._draws[start:]:
            X = self._X.copy()
            X[np.isnan(X)] = values
            yield np.ascontiguousarray(self.terms(X).T)


def _independent(table: Floats) -> Mask:
    centred = table - table.mean(axis=1, keepdims=True)
    products, is_kept = centred @ centred.T, np.zeros(len(table), bool)
    least = np.maximum(1e-10 * products.diagonal(), 1e-24 * np.einsum("ij,ij->i", table, table))
    for j in range(len(table)):
        if products[j, j] > least[j]:
            is_kept[j] = True
            products -= np.outer(products[j], products[j] / products[j, j])
    return is_kept


@with_parameters
class Regression(BaseStep):
    """Logistic regression; multinomial for three classes or more.

    `firth` and `robust` are by default used where the data call for them. `is_final` marks the
    fit that is saved, which gets more imputations.
    """

    allow_nan = True
    fits_likelihood = True
    has_intercept: ClassVar[bool] = True

    formula: Formula | None = None
    is_final: bool = False
    firth: bool | str = parameter(SWITCH, default="auto")
    robust: bool | str = parameter(SWITCH, default="auto")
    n_imputations: int = parameter(Between(0, 1000, whole=True), default=0)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> FittedStep:
        design = Design(design_of(self.formula, dataset), dataset.X, self._draws(dataset))
        clusters = np.unique(dataset.groups, return_inverse=True)[1]
        repeats = clusters.max() + 1 < (1 - FEW_REPEATS) * len(dataset)
        self._clusters = clusters if (repeats if self.robust == "auto" else self.robust) else None
        self._design, self._n_rows = design, len(dataset)
        self._fits: list[PooledFit] = []
        return Chain((design.terms, self._fit_design(design, dataset)))

    def _fit_design(self, design: Design, dataset: Dataset) -> FittedStep:
        of_table = partial(likelihoods.Logistic, y=dataset.y, n_classes=dataset.n_classes)
        fit = self._pooled(partial(map, of_table, design))
        own = self._to_units() @ fit.theta.reshape(dataset.n_classes - 1, -1).T
        weights = np.column_stack([np.zeros(len(own)), own])
        return Affine(weights[1:], weights[0])

    def _pooled(self, of_tables: Likelihoods) -> PooledFit:
        tolerance = 1e-14 if self.is_final else 1e-3
        self._fits.append(PooledFit.of(of_tables, self.firth, self._clusters, tolerance))
        return self._fits[-1]

    def _outcome_columns(self, dataset: Dataset) -> Floats:
        """The outcome, as the imputation models see it."""
        return dataset.one_hot()[:, 1:]

    def _draws(self, dataset: Dataset) -> list[Floats]:
        if not dataset.has_missing:
            return [np.empty(0)]
        # As many as the percentage of incomplete rows (White, Royston and Wood, Stat Med 2011).
        percentage = np.ceil(100 * np.isnan(dataset.X).any(axis=1).mean())
        usual = np.clip(percentage, MIN_IMPUTATIONS, MAX_IMPUTATIONS)
        m = max(2, self.n_imputations or int(usual)) if self.is_final else FOLD_IMPUTATIONS
        outcome, spacing = self._outcome_columns(dataset), 3 if self.is_final else 1
        draws = imputations(dataset.X, dataset.n_levels, outcome, self._generator(), spacing)
        return list(islice(draws, m))

    def _to_units(self) -> Floats:
        centre, scale = self._design.centre, self._design.scale
        whole = np.diag(np.append(1, 1 / scale))
        whole[0, 1:] = -centre / scale
        return whole if self.has_intercept else whole[1:, 1:]

    @override
    def inference(self) -> Inference | None:
        terms, fits = self._design.terms.terms, self._fits
        if not (self.is_final and terms and fits):
            return None
        return Inference(
            [
                each
                for fit in fits
                for each in uncertainties_of(fit, self._to_units(), self._n_rows)
            ],
            self.tests_beyond(())[0],
            list(predictor_tests(fits[0], terms, self._n_rows, has_intercept=self.has_intercept)),
            len(fits[0].thetas),
            None if self._clusters is None else int(self._clusters.max()) + 1,
            self._design.aliased,
        )

    def tests_beyond(self, columns: Sequence[str]) -> list[NestedTest]:
        """For each cause: whether the terms that read any other column add to the rest."""
        is_new = [not set(term.columns) <= set(columns) for term in self._design.terms.terms]
        fits = self._fits if any(is_new) else []
        return [fit.test(marking(fit, is_new, has_intercept=self.has_intercept)) for fit in fits]


class CoxRegression(Regression):
    """Cox's model with Efron's ties. Each competing cause has one of its own."""

    has_intercept = False

    @override
    def _fit_design(self, design: Design, dataset: Dataset) -> FittedStep:
        causes, times, parts = causes_of(dataset), np.array(dataset.times), list[FittedStep]()
        for cause in causes:
            if cause.n_events < MIN_EVENTS or not design.terms.terms:
                parts.append(constant_hazard(cause, len(design.scale), times))
                continue
            of_table = partial(likelihoods.Cox, sets=RiskSets(cause.time, cause.is_event))
            fit = self._pooled(partial(map, of_table, design))
            logs = [
                of_table(table).at(fit.theta).strata[0][0].log_baseline(times) for table in design
            ]
            baseline = np.logaddexp.reduce(logs) - np.log(len(logs))
            parts.append(proportional_hazards(fit.theta / design.scale, design.centre, baseline))
        return joined_causes(parts, causes, times)

    @override
    def _outcome_columns(self, dataset: Dataset) -> Floats:
        """Each cause's events and cumulative hazard (White and Royston, Stat Med 2009)."""
        return np.column_stack([x for c in causes_of(dataset) for x in (c.is_event, c.expected)])
