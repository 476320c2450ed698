"""A linear model as a paper prints it: plain numbers, from which every risk follows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tumorlab.io.disclosure import MIN_SHOWN, TOP_OF_A_SCALE
from tumorlab.io.schema import Kind
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.runtime.tagged import Tagged
from tumorlab.scoring.terms import Expression
from tumorlab.statistics.quantities import quantities_in, rewritten

MAX_STEPS_OF_A_SCALE = 4
MIN_SKEW = 4
# A longer equation is left to the table of coefficients, and is not centred.
MAX_TERMS_PRINTED = 100
# No decision turns on a risk this near to none or to all.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Link(Tagged):
    """From linear predictors to risks, in numbers and in words. Its `kind` is the outcome's.

    `ratio` names the exponential of a coefficient. `script` is the calculator's copy of it.
    `penalised` is the method that shrinks such a model. A level that lacks one of the first
    `n_idle_classes` still has a finite coefficient.
    """

    default_kind = "classes"

    ratio: ClassVar[str]
    script: ClassVar[str]
    penalised: ClassVar[str]
    n_idle_classes: ClassVar[int] = 0

    @property
    def subjects(self) -> list[str]:
        """What each linear predictor is about."""
        raise NotImplementedError

    @property
    def headings(self) -> list[str]:
        """Those of the `risks`."""
        raise NotImplementedError

    @property
    def has_one_event(self) -> bool:
        """Whether all the `risks` are of the same thing, so that one scale can rank patients."""
        return True

    @property
    def symbols(self) -> list[str]:
        n = len(self.subjects)
        return [f"LP{k + 1}" for k in range(n)] if n > 1 else ["LP"]

    def scores(self, linear: Floats) -> Floats:
        """What the model's scorer gives, from rows by linear predictors."""
        raise NotImplementedError

    def risks(self, linear: Floats) -> Floats:
        raise NotImplementedError

    def formula(self) -> list[str]:
        """The lines that lead from the `symbols` to the risks."""
        raise NotImplementedError

    def explanation(self) -> str:
        raise NotImplementedError

    def baseline(self) -> dict[str, list[float]]:
        """The columns of any table that the formula refers to."""
        return {}


@dataclass(frozen=True)
class Variable:
    """A predictor. Its values are coarse, and a category's are codes.

    `span` holds nearly all the patients, and `limits` is the training range. `pair` are the values
    of a number that has only two, and `thresholds` those that the formula compares it with.
    """

    name: str
    kind: Kind
    typical: float
    levels: tuple[str, ...] = ()
    unit: str = ""
    quartiles: tuple[float, ...] = ()
    span: tuple[float, ...] = ()
    limits: tuple[float, ...] = ()
    is_whole: bool = False
    pair: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()

    @property
    def steps(self) -> list[float]:
        """Every value, for a category or a short scale."""
        if self.levels:
            return list(map(float, range(len(self.levels))))
        if self.pair:
            return list(self.pair)
        low, high = self.span
        is_scale = self.is_whole and high - low <= MAX_STEPS_OF_A_SCALE
        return np.arange(low, high + 1).tolist() if is_scale else []

    @property
    def settings(self) -> list[float]:
        """The values at which a predictor that interacts with it is shown."""
        if self.steps:
            return self.steps
        usual = {self.typical, *self.quartiles}
        # Both sides of a threshold are shown, however few patients pass it.
        below = [self.span[0] for cut in self.thresholds if cut <= min(usual)]
        above = [self.span[1] for cut in self.thresholds if cut >= max(usual)]
        return sorted({*usual, *below, *above})

    @property
    def is_skewed(self) -> bool:
        """Whether it is better seen on a log scale."""
        return 0 < MIN_SKEW * self.span[0] <= self.typical <= self.span[1] / MIN_SKEW

    def across(self, n: int) -> Floats:
        return (np.geomspace if self.is_skewed else np.linspace)(self.span[0], self.span[1], n)

    def spelled(self, value: float) -> str:
        if self.levels:
            return self.levels[int(value)]
        if self.kind == "date":
            return str(np.datetime64(round(value), "D"))
        return f"{value:z.10g}"


@dataclass(frozen=True)
class PrintedModel:
    """Each linear predictor is its constant, plus its `weights` times `terms` less `centres`.

    `if_missing` is each coefficient's term where its predictors are missing. A wide model has
    more of those than `terms`, which are then only its largest. `n_digits` are enough for a weight.
    `quantities` describe what terms make of the predictors, such as the ratio of two.
    """

    link: Link
    variables: list[Variable]
    terms: list[Expression]
    centres: list[float]
    weights: list[list[float]]
    constants: list[float]
    if_missing: list[float | None]
    n_digits: int
    quantities: list[Variable] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return len(self.terms) == len(self.if_missing)

    @cached_property
    def _typical(self) -> dict[str, Floats]:
        return {each.name: np.array([each.typical]) for each in self.variables}

    @cached_property
    def _columns(self) -> list[set[str]]:
        return [set(term.columns) for term in self.terms]

    def design(self, values: Mapping[str, ArrayLike]) -> Floats:
        """Rows by terms. Those that read none of the `values` are zero, and so are left aside."""
        given = {name: np.atleast_1d(np.asarray(own, float)) for name, own in values.items()}
        design = np.zeros((max(map(len, given.values()), default=1), len(self.terms)))
        for j, term in enumerate(self.terms):
            if not self._columns[j].isdisjoint(given):
                design[:, j] = term(self._typical | given) - self.centres[j]
        return np.where(np.isfinite(design), design, np.nan)

    def effects(self, values: Mapping[str, ArrayLike]) -> Floats:
        """Rows by linear predictors: what the terms of these predictors add."""
        return self.design(values) @ np.array(self.weights).T

    def typical_patient(self) -> Floats:
        """One row of linear predictors."""
        return self.effects(self._typical) + self.constants

    def partners(self, names: Sequence[str]) -> list[Variable]:
        """The other predictors that share a term with these."""
        shared = {name for own in self._columns if not own.isdisjoint(names) for name in own}
        return [each for each in self.variables if each.name in shared and each.name not in names]

    def views(self) -> Iterator[tuple[PrintedModel, Variable]]:
        """Each thing that has an effect of its own, with the model in which to vary it.

        A quantity is a predictor like any other, if some column serves it alone. Otherwise it
        cannot be held fixed, and a column's effect includes its part in that quantity.
        """
        if not self.quantities:
            yield from ((self, each) for each in self.variables)
            return
        names = {each.name for each in self.quantities}
        leaves = {
            each: Expression("column", name=str(each))
            for each in quantities_in(self.terms)
            if str(each) in names
        }
        terms = [rewritten(term, leaves.get) for term in self.terms]
        apart = replace(self, terms=terms, variables=[*self.variables, *self.quantities])
        read = {name for term in terms for name in term.columns}
        tied = {name for each in leaves if read >= set(each.columns) for name in each.columns}
        for each in apart.variables:
            if each.name in read:
                yield self if each.name in tied else apart, each


def two_values(values: Floats) -> tuple[float, ...]:
    """Those of a column that has just two, unless one may be a patient's own."""
    known = values[~np.isnan(values)]
    if len(np.unique(known[:99])) > 2:
        return ()
    pair, counts = np.unique(known, return_counts=True)
    may_show = (counts >= MIN_SHOWN) | ((pair % 1 == 0) & (abs(pair) <= TOP_OF_A_SCALE))
    return tuple(pair.tolist()) if len(pair) == 2 and may_show.all() else ()


def telling_risks(usual: float) -> tuple[float, float]:
    """The range that a scale must resolve. It reaches lower for a rare outcome."""
    usual = float(np.clip(usual, 1e-4, 1 - 1e-4))
    return NEGLIGIBLE * min(1, 5 * usual), 1 - NEGLIGIBLE * min(1, 5 * (1 - usual))


def beyond(risks: Floats, ends: tuple[float, float]) -> tuple[Mask, Mask]:
    """The rows whose risks are all below the `ends`, and those whose risks are all above."""
    return risks.max(axis=1) < ends[0], risks.min(axis=1) > ends[1]


def n_settings(variables: Sequence[Variable]) -> int:
    return prod(len(each.settings) for each in variables)


def settings_of(variables: Sequence[Variable], most: int) -> Iterator[tuple[dict[str, float], str]]:
    """Each combination of their settings and its words, or the typical one if there are more."""
    is_few = n_settings(variables) <= most
    for values in product(*(each.settings if is_few else [each.typical] for each in variables)):
        pairs = list(zip(variables, values, strict=True))
        words = ", ".join(f"{each.name} = {each.spelled(value)}" for each, value in pairs)
        yield {each.name: value for each, value in pairs}, words
