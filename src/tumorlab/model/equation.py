"""A linear model's equation in the user's own units, read off the very steps that score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tumorlab.io.schema import ColumnType
from tumorlab.outcomes import Outcome
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import IS_MISSING, VALUE, Encode, Select
from tumorlab.scoring.compose import Chain, Concatenate, steps_of
from tumorlab.scoring.incidence import Incidence
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.terms import Expression, Terms
from tumorlab.statistics.printed import Link

# In log hazard ratios.
MAX_FROM_BASELINE = 4


@dataclass(frozen=True, eq=False)
class Equation:
    """`weights` are terms by linear predictors, to which `intercepts` are added.

    There is a predictor for each class but the first, whose log odds it is against that one. For
    a time to event there is one for each cause, with no intercept. `log_hazards` are then causes
    by periods, where every term is zero, and `incidence` turns hazards into risks. A term
    that is undefined takes its place in `stand_ins`.
    """

    terms: tuple[Expression, ...]
    weights: Floats
    intercepts: Floats | None
    log_hazards: Floats | None = None
    incidence: Incidence | None = None
    stand_ins: Floats | None = None

    def linked(
        self, outcome: Outcome, centres: Floats, usual: Floats
    ) -> tuple[Floats, Link | None]:
        """The constants, and the way on to risks, once `centres` are taken from the terms.

        A baseline takes the place of the constants, unless it would lie far from the hazard of a
        patient with the `usual` terms.
        """
        shifts = centres @ self.weights
        if self.log_hazards is None:
            assert self.intercepts is not None
            return shifts + self.intercepts, outcome.link(None, None)
        ordinary = (usual - centres) @ self.weights
        constants = np.where(np.abs(ordinary) > MAX_FROM_BASELINE, -ordinary.round(), 0.0)
        log_hazards = self.log_hazards + (shifts - constants)[:, None]
        return constants, outcome.link(log_hazards, self.incidence)


class _NotLinear(Exception):
    pass


def equation_of(scorer: FittedStep, predictors: Sequence[ColumnType]) -> Equation | None:
    """None unless the scorer is a weighted sum of terms, or has proportional hazards.

    The terms call each predictor by its `heading`.
    """
    steps = list(steps_of(scorer))
    while type(first := steps.pop(0)) is Select and steps:
        predictors = [predictors[j] for j in first.sources]
    if not isinstance(first, Terms | Encode):
        return None
    incidence = steps[-1] if steps and isinstance(steps[-1], Incidence) else None
    rest = Chain(tuple(steps[:-1] if incidence else steps))
    n_terms = len(first.terms if isinstance(first, Terms) else first.sources)
    try:
        weights, bias = _pulled_back(rest, n_terms, np.eye(rest.check(n_terms)))
    except _NotLinear:
        return None
    if isinstance(first, Encode):
        weights = weights / first.scale[:, None]
        terms, weights, bias = _with_references(
            first, predictors, weights, bias - first.centre @ weights
        )
    else:
        terms = first.terms
    if headings := {kind.name: kind.heading for kind in predictors if kind.scale}:
        terms = tuple(term.renamed(headings) for term in terms)
    stand_ins = first.typical if isinstance(first, Terms) else None
    if incidence is None:
        contrasts = weights[:, 1:] - weights[:, :1]
        return Equation(terms, contrasts, bias[1:] - bias[0], stand_ins=stand_ins)
    by_cause = weights.reshape(len(terms), *incidence.n_jumps.shape)
    if not np.allclose(by_cause, by_cause[:, :, :1], rtol=1e-9, atol=0):
        return None
    log_hazards = bias.reshape(by_cause.shape[1:])
    return Equation(terms, by_cause[:, :, 0], None, log_hazards, incidence, stand_ins)


def undefined_terms(scorer: FittedStep, X: Floats) -> Iterator[tuple[int, Expression]]:
    """Each row that gives a term no value, as a zero does a logarithm, with that term."""
    for step in steps_of(scorer):
        if isinstance(step, Terms):
            for row, j in np.argwhere(~np.isfinite(step.exact(X))).tolist():
                yield row, step.terms[j]
        if type(step) is not Select:
            return
        X = step(X)


def _pulled_back(step: FittedStep, n_inputs: int, weights: Floats) -> tuple[Floats, Floats]:
    """From weights on a step's outputs to those on its inputs, and a constant.

    Going backwards, no matrix is wider than the model's outputs.
    """
    bias = np.zeros(weights.shape[1])
    if isinstance(step, Affine):
        return step.weights @ weights, step.bias @ weights
    if isinstance(step, Chain):
        for part, width in zip(step.parts[::-1], step.widths(n_inputs)[-2::-1], strict=True):
            weights, constant = _pulled_back(part, width, weights)
            bias = bias + constant
        return weights, bias
    if isinstance(step, Concatenate):
        own = np.split(weights, np.cumsum([part.check(n_inputs) for part in step.parts])[:-1])
        pulled = [_pulled_back(part, n_inputs, w) for part, w in zip(step.parts, own, strict=True)]
        return np.sum([w for w, _ in pulled], axis=0), np.sum([b for _, b in pulled], axis=0)
    if isinstance(step, Encode) and (step.reads == VALUE).all():
        weights, pulled_weights = weights / step.scale[:, None], np.zeros((n_inputs, len(bias)))
        np.add.at(pulled_weights, step.sources, weights)
        return pulled_weights, -step.centre @ weights
    raise _NotLinear


def _with_references(
    encode: Encode, predictors: Sequence[ColumnType], weights: Floats, bias: Floats
) -> tuple[tuple[Expression, ...], Floats, Floats]:
    """A penalised fit weighs every category. The first one's weight moves to the constant."""
    n_coded = np.bincount(encode.sources[encode.reads >= 0], minlength=len(predictors))
    terms: dict[int, Expression] = {}
    for j in np.argsort(encode.sources, kind="stable").tolist():
        source, code, fill = encode.sources[j], int(encode.reads[j]), float(encode.fill[j])
        name, levels = predictors[source].name, predictors[source].levels
        if code == VALUE:
            terms[j] = Expression("column", name=name, fill=fill)
        elif code == IS_MISSING:
            terms[j] = Expression("missing", name=name)
        elif code == 0 and n_coded[source] == len(levels):
            bias = bias + weights[j]
            weights[(encode.sources == source) & (encode.reads >= 0)] -= weights[j].copy()
        else:
            terms[j] = Expression("level", (), name, levels[code], float(code), fill)
    return tuple(terms.values()), weights[list(terms)], bias
