"""One term of a published equation, with no data to place a knot or fill a gap."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

from tumorlab.errors import listing, near_match
from tumorlab.formulas.design import Coder
from tumorlab.formulas.formula import resolved
from tumorlab.formulas.syntax import Node, fault, parse
from tumorlab.io.schema import ColumnType
from tumorlab.scoring.terms import Expression


def read_term(
    text: str, kinds: Mapping[str, ColumnType], fills: Mapping[str, float]
) -> list[Expression]:
    """Its columns, of which a spline has several. `fills` are values, or the codes of levels."""

    def find(name: str) -> str:
        if name not in kinds:
            raise fault(
                f"{name!r}{near_match(name, kinds)} is not among the columns, {listing(kinds)}."
            )
        return name

    def columns_of(node: Node) -> list[Expression]:
        if node.op != ":":
            if any(each.op == ":" for each in node.nodes()):
                raise fault("put each side of a colon in brackets, as in (age - 60):(size > 20).")
            return Coder(kinds).basis(node)
        left, right = map(columns_of, node.args)
        return [Expression(":", (a, b)) for b, a in product(right, left)]

    def filled(term: Expression) -> Expression:
        if term.name in fills:
            value = fills[term.name]
            return replace(term, fill=float(value == term.value) if term.op == "level" else value)
        return replace(term, args=tuple(map(filled, term.args)))

    tree = resolved(parse(_with_comparisons(text, kinds), kinds), find)
    if not tree.names:
        raise fault("it names no column.")
    return list(map(filled, columns_of(tree)))


def _with_comparisons(text: str, kinds: Mapping[str, ColumnType]) -> str:
    """A printed equation has `stage=II` where a formula has `(stage == "II")`."""
    for name, kind in kinds.items():
        if kind.levels:
            levels = "|".join(map(re.escape, sorted(kind.levels, key=len, reverse=True)))
            pattern = (
                rf"(?<![^:*(\s])({re.escape(name)}) ?= ?({levels}|[^=:*][^:*]*?)(?= ?(?:[:*)]|$))"
            )
            text = re.sub(pattern, r'(`\1` == "\2")', text)
    return text
