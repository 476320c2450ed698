"""From a formula to the columns of its design: indicators, splines and their products."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from math import isfinite, prod

import numpy as np

from tumorlab.errors import Option, listing, near_match
from tumorlab.formulas.formula import MAX_TERMS, Formula
from tumorlab.formulas.syntax import Node, fault
from tumorlab.io.disclosure import coarse_quantiles
from tumorlab.io.schema import ColumnType
from tumorlab.io.text import key_of
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, spread_evenly
from tumorlab.scoring.terms import BOUNDS, FUNCTIONS, PAIRED, Expression, Terms

MAX_KNOTS, DEFAULT_KNOTS, MAX_DEGREE = 10, 5, 5
MAX_SUMMARY_ROWS = 50_000


def design_of(formula: Formula | None, dataset: Dataset) -> Terms:
    """With no formula, each column is a term. A term whose column is absent is left out."""
    kinds = {kind.name: kind for kind in dataset.column_types()}
    X = dataset.X[spread_evenly(len(dataset), MAX_SUMMARY_ROWS)]
    medians = np.nan_to_num(coarse_quantiles(np.sort(X, axis=0), (0.5,))[0]).tolist()
    coder = Coder(kinds, dict(zip(kinds, X.T, strict=True)), dict(zip(kinds, medians, strict=True)))
    terms = Terms(tuple(kinds), tuple(coder.columns_of(formula or Formula.additive(kinds))), X[0])
    values = np.nan_to_num(terms.exact(X), nan=0, posinf=0, neginf=0)
    return replace(terms, typical=values.mean(axis=0))


@dataclass(frozen=True)
class Coder:
    """Turns a formula's nodes into expressions.

    `observed` values place the knots and give the categories' shares. `fills` stand in for
    missing numbers. A published equation has neither.
    """

    kinds: Mapping[str, ColumnType]
    observed: Mapping[str, Floats] = field(default_factory=dict)
    fills: Mapping[str, float] = field(default_factory=dict)

    def columns_of(self, formula: Formula) -> Iterator[Expression]:
        terms = [t for t in formula.terms if all(n in self.kinds for f in t for n in f.names)]
        # A category that is written plainly takes the reference that it has elsewhere.
        coded = {f.args[0]: f for t in terms for f in t if f.text == "factor" and f.args[1:]}
        terms = [tuple(coded.get(_bare(f), _bare(f)) for f in term) for term in terms]
        present = {frozenset(), *map(frozenset, terms)}
        for term in dict.fromkeys(terms):
            # As in R, a reference level is left out only where a lower term stands for it.
            parts = [self.basis(f, has_reference=frozenset(term) - {f} in present) for f in term]
            if len(parts) > 1 and prod(map(len, parts)) > MAX_TERMS:
                raise fault(f"an interaction has more than {MAX_TERMS:,} parameters.")
            for factors in product(*parts[::-1]):
                yield reduce(lambda a, b: Expression(":", (a, b)), factors[::-1])

    def basis(self, node: Node, *, has_reference: bool = True) -> list[Expression]:
        """The columns of one factor."""
        function = node.text if node.op == "call" else ""
        column = node.args[0] if function == "factor" else node
        if column.op == "name" and (levels := self.kinds[column.text].levels):
            named = node.args[1].text if node.args[1:] else levels[0]
            reference = self.level(column.text, named)
            found = [self.level(column.text, level) for level in levels]
            return [each for each in found if each != reference or not has_reference]
        if function == "rcs":
            x = self.number(node.args[0])
            knots = self._knots(x, _constants(node.args[1:], ("knots", "nk", "parms")))
            bends = range(1, len(knots) - 1)
            return [x, *(Expression("rcs", (x,), value=float(k), knots=knots) for k in bends)]
        if function == "poly":
            x, degree = self.number(node.args[0]), _constants(node.args[1:], ("degree",))
            if len(degree) != 1 or degree[0] not in range(1, MAX_DEGREE + 1):
                raise fault(f"poly takes a column and a degree up to {MAX_DEGREE}.")
            powers = [Expression("number", value=float(k)) for k in range(2, int(degree[0]) + 1)]
            return [x, *(Expression("^", (x, power)) for power in powers)]
        return [self.number(node)]

    def level(self, name: str, label: str) -> Expression:
        levels = self.kinds[name].levels
        if label not in levels:
            by_key = dict(self.kinds[name].aliases) | {key_of(level): level for level in levels}
            if key_of(label) not in by_key:
                raise fault(
                    f"{name!r} has no category {label!r}{near_match(label, levels)}. It has "
                    f"{listing(levels, 12)}.",
                    [name],
                )
            label = by_key[key_of(label)]
        code, share = float(levels.index(label)), None
        if (cells := self.observed.get(name)) is not None:
            share = float((cells == code).sum() / max((~np.isnan(cells)).sum(), 1))
        return Expression("level", name=name, level=label, value=code, fill=share)

    def number(self, node: Node) -> Expression:
        """A node that stands for one number in each row."""
        match node.op, node.args:
            case "number", _:
                return Expression("number", value=_constants([node])[0])
            case "name", _ if self.kinds[node.text].levels:
                raise fault(
                    t"{node.text!r} holds categories, and is used as a number. Compare it, as in "
                    t'({node.text} == "{self.kinds[node.text].levels[0]}"), or read it as numbers '
                    t"with {Option('numeric', node.text)}.",
                    [node.text],
                )
            case "name", _:
                return Expression("column", name=node.text, fill=self.fills.get(node.text))
            case "==" | "!=", (Node("name", text=name), Node("text" | "number", text=label)) if (
                self.kinds[name].levels
            ):
                level, one = self.level(name, label), Expression("number", value=1.0)
                return level if node.op == "==" else Expression("-", (one, level))
            case "sum", parts:
                return _total([self.number(part) for part in parts])
            case "group" | "call", (inner,) if node.text in ("", "I"):
                return self.number(inner)
            case "call", (_,) if node.text in FUNCTIONS:
                return Expression(node.text, tuple(map(self.number, node.args)))
            case "call", (x, base) if node.text == "log":
                logs = self.number(x), Expression("number", value=_constants([base], ("base",))[0])
                if (name := f"log{logs[1]}") in ("log2", "log10"):
                    return Expression(name, logs[:1])
                return Expression("/", tuple(Expression("log", (each,)) for each in logs))
            case "call", (_, _) if node.text in BOUNDS:
                return Expression(node.text, tuple(map(self.number, node.args)))
            case op, args if op == "negative" or op in PAIRED:
                return Expression(op, tuple(map(self.number, args)))
        what = f"{node.text}() with these arguments" if node.op == "call" else repr(node.text)
        raise fault(f"{what} does not give one number for each row, as it must there.")

    def _knots(self, x: Expression, given: list[float]) -> tuple[float, ...]:
        if 2 < len(given) == len(set(given)) <= MAX_KNOTS:
            return tuple(sorted(given))
        [n_knots, *rest] = given or [DEFAULT_KNOTS]
        if rest or n_knots not in range(3, MAX_KNOTS + 1) or not self.observed or not x.columns:
            raise fault(
                f"rcs takes a column and from 3 to {MAX_KNOTS} knots: their number, as in "
                "rcs(age, 4), or their places, as in rcs(age, c(40, 55, 70))."
            )
        is_known = ~np.isnan([self.observed[name] for name in x.columns]).any(axis=0)
        values = x(self.observed)
        return knots_of(values[is_known & np.isfinite(values)], int(n_knots))


def knots_of(values: Floats, n_knots: int) -> tuple[float, ...]:
    """Harrell's quantiles. Where ties would join two, no value counts for more than half a gap."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= n_knots:
        return tuple(distinct.tolist())
    outer = 0.1 if n_knots == 3 else 0.05 if n_knots < 7 else 0.025
    shares = np.linspace(outer, 1 - outer, n_knots)
    knots = np.quantile(values, shares)
    if 5 * n_knots <= len(values) < 100:
        knots[[0, -1]] = np.sort(values)[[4, -5]]
    most = len(values) // n_knots
    while (np.diff(knots) <= 0).any() and most:
        knots = np.quantile(np.repeat(distinct, np.minimum(counts, most)), shares)
        most //= 2
    return tuple(float(f"{knot:.10g}") for knot in np.unique(knots))


def _bare(node: Node) -> Node:
    return (
        node.args[0] if node.op == "call" and node.text == "factor" and not node.args[1:] else node
    )


def _total(parts: Sequence[Expression]) -> Expression:
    if len(parts) > 100:
        raise fault("a sum inside a term has more than 100 parts.")
    total = parts[0]
    for part in parts[1:]:
        is_taken = part.op == "negative"
        total = Expression("-" if is_taken else "+", (total, part.args[0] if is_taken else part))
    return total


def _constants(nodes: Sequence[Node], keywords: tuple[str, ...] = ()) -> list[float]:
    """The numbers among some arguments, which may be in a list or have a keyword."""
    found = []
    for node in nodes:
        if (node.op, node.text) == ("call", "c") or (
            node.op == "keyword" and node.text in keywords
        ):
            found += _constants(node.args)
        elif node.op == "negative":
            found += [-each for each in _constants(node.args)]
        elif node.op == "number" and isfinite(float(node.text)):
            found.append(float(node.text))
        else:
            raise fault(f"a plain number is needed in place of {node.text or node.op!r}.")
    return found
