"""What a formula means: which terms it adds, crosses and removes, as in R."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import override

from tumorlab.errors import listing
from tumorlab.formulas.syntax import Node, fault, parse
from tumorlab.scoring.terms import BOUNDS, COMPARISONS, FUNCTIONS

MAX_TERMS = 1000
SYNONYMS = {
    **dict.fromkeys(("C", "as.factor", "relevel", "catg"), "factor"),
    **{"ln": "log", "pmin": "min", "pmax": "max", "minimum": "min", "maximum": "max"},
    "pol": "poly",
}
KNOWN = (*(name for name in FUNCTIONS if name != "negative"), *BOUNDS, "I", "rcs", "poly", "factor")
NEEDS_I = "Put arithmetic inside I(), as in I(weight / height^2)."

# The product of its factors.
type Term = tuple[Node, ...]


@dataclass(frozen=True)
class Formula:
    """`named` are the columns that it asks for by name, and not as part of a `.`."""

    text: str
    terms: tuple[Term, ...]
    named: tuple[str, ...] = ()

    @classmethod
    def additive(cls, columns: Iterable[str]) -> Formula:
        return cls(".", tuple((Node("name", text=name),) for name in columns))

    @classmethod
    def read(cls, text: str, columns: Sequence[str], find: Callable[[str], str]) -> Formula:
        """`find` gives the column that a name means, or refuses it."""
        tree = resolved(parse(text, columns), find)
        for node in tree.args if tree.op == "sum" else (tree,):
            if node.op in COMPARISONS:
                raise fault("put each comparison in brackets, as in (age > 60).")
        terms = sorted(_terms(tree, columns), key=len)
        if not terms:
            raise fault("it has no term.")
        formula = cls(text.strip(), tuple(terms))
        used = set(formula.columns)
        return replace(formula, named=tuple(name for name in tree.names if name in used))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(n for term in self.terms for node in term for n in node.names))

    @property
    def categorical(self) -> list[str]:
        """The columns that it reads as categories, whatever they hold."""
        nodes = (node for term in self.terms for node in term)
        return [n.args[0].text for n in nodes if n.op == "call" and n.text == "factor"]

    def adding(self, columns: Iterable[str]) -> Formula:
        new = [name for name in columns if name not in self.columns]
        terms = (*Formula.additive(new).terms, *self.terms)
        return Formula(" + ".join([*new, self.text]), terms, (*new, *self.named))

    @override
    def __str__(self) -> str:
        return self.text


def resolved(node: Node, find: Callable[[str], str]) -> Node:
    """With the columns' own names, and one name for each function."""
    if node.op == "name":
        return replace(node, text=find(node.text))
    if node.op == "call":
        name = node.text.removeprefix("np.")
        node = replace(node, text=SYNONYMS.get(name, name))
        if node.text == "Q" and node.args[0].op == "text":
            return Node("name", text=find(node.args[0].text))
        if node.text == "factor":
            return _factor(node, find)
        if node.text not in (*KNOWN, "c"):
            raise fault(f"there is no function {name!r}. Those are {listing(KNOWN, 20)}.")
    return replace(node, args=tuple(resolved(arg, find) for arg in node.args))


def _factor(node: Node, find: Callable[[str], str]) -> Node:
    """Its column, and then any reference level as text."""
    column, *rest = resolved(node.args[0], find), *node.args[1:]
    if column.op == "call" and column.text == "factor":
        column = column.args[0]
    # As in ref="II" or Treatment(reference="II").
    while len(rest) == 1 and rest[0].text in ("ref", "reference", "Treatment") and rest[0].args:
        rest = list(rest[0].args)
    if column.op != "name" or len(rest) > 1 or any(each.args for each in rest):
        raise fault('factor takes a column and its reference level, as in factor(stage, "II").')
    return Node("call", (column, *(Node("text", text=each.text) for each in rest)), "factor")


def _terms(node: Node, columns: Sequence[str]) -> list[Term]:
    match node.op, node.args:
        case ".", _:
            return _distinct(Formula.additive(columns).terms)
        case "group", (inner,):
            return _terms(inner, columns)
        case "sum", parts:
            return _sum(parts, columns)
        case ":" | "*", (left, right):
            a, b = _terms(left, columns), _terms(right, columns)
            return _distinct([*a, *b] * (node.op == "*") + _crossed(a, b))
        case "^", (Node("group" | ".") as base, Node("number", text=text)) if text.isdigit():
            terms = own = _terms(base, columns)
            for _ in range(min(int(text[:9]), len(own)) - 1):
                _check_size(len(terms) * len(own) // 20)
                terms = _distinct(terms + [t for a in terms for t in _crossed([a], own)])
            return terms if len(own) > 1 else [(node,)]
        case "^" | "/", (left, right) if not right.names and len(_terms(left, columns)) == 1:
            return [(node,)]
        case op, _ if node.names and op in ("name", "call", *COMPARISONS):
            return [(node,)]
    raise fault(f"{_described(node)} is no term. {NEEDS_I} The intercept is always there.")


def _sum(parts: Sequence[Node], columns: Sequence[str]) -> list[Term]:
    terms: list[Term] = []
    for part in parts[parts[0] == Node("number", text="1") :]:
        if part.op != "negative":
            terms = _distinct(terms + _terms(part, columns))
            continue
        gone = set(map(frozenset, _terms(part.args[0], columns)))
        if not gone <= set(map(frozenset, terms)):
            raise fault(f"a minus removes a term, and {_described(part)} is not there. {NEEDS_I}")
        terms = [term for term in terms if frozenset(term) not in gone]
    return terms


def _described(node: Node) -> str:
    if node.op in ("number", "text"):
        return repr(node.text)
    return f"the part with {listing(node.names)}" if node.names else "a part with no column"


def _crossed(a: list[Term], b: list[Term]) -> list[Term]:
    _check_size(len(a) * len(b) // 4)
    return [tuple(dict.fromkeys(one + other)) for other in b for one in a]


def _distinct(terms: Sequence[Term]) -> list[Term]:
    found: dict[frozenset[Node], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
    _check_size(len(found))
    return list(found.values())


def _check_size(n_terms: int) -> None:
    if n_terms > MAX_TERMS:
        raise fault(f"it has more than {MAX_TERMS:,} terms.")
