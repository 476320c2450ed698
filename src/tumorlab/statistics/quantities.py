"""What a formula's terms are about: a column, a quantity made of columns, or a threshold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from tumorlab.scoring.terms import COMPARISONS, Expression


def factors_of(term: Expression) -> Iterator[Expression]:
    if term.op == ":":
        for arg in term.args:
            yield from factors_of(arg)
    else:
        yield term


def quantities_in(terms: Sequence[Expression]) -> list[Expression]:
    """Those such as `fpsa / psa`. A product of columns that have terms too is an interaction."""
    alone = {term.columns[0] for term in terms if len(term.columns) == 1}

    def within(node: Expression) -> Iterator[Expression]:
        varying = [arg for arg in node.args if arg.columns]
        is_product = node.op == ":" or (node.op == "*" and alone >= set(node.columns))
        if len(varying) > 1 and len(node.columns) > 1 and not is_product:
            yield node
        elif node.op in COMPARISONS and len(varying) == len(node.columns) == 1 and varying[0].args:
            yield varying[0]
        else:
            for arg in varying:
                yield from within(arg)

    return list(dict.fromkeys(each for term in terms for each in within(term)))


def threshold_of(node: Expression, name: str) -> float | None:
    """The number that this node compares the column with, if that is what it does."""
    if node.op in COMPARISONS:
        for own, other in (node.args, node.args[::-1]):
            if (own.op, own.name) == ("column", name) and not other.columns:
                return float(other({}))
    return None


def thresholds_in(terms: Sequence[Expression], name: str) -> tuple[float, ...]:
    found = (threshold_of(node, name) for term in terms for node in term.nodes())
    return tuple(sorted({each for each in found if each is not None}))


def rewritten(term: Expression, change: Callable[[Expression], Expression | None]) -> Expression:
    """With the outermost nodes replaced for which there is a `change`."""
    return change(term) or replace(term, args=tuple(rewritten(arg, change) for arg in term.args))
